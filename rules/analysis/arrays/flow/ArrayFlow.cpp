#include "rules/analysis/arrays/flow/ArrayFlow.h"

#include "rules/analysis/effects/Syntax.h"

#include "clang/AST/StmtOpenMP.h"

using namespace clang;
using tma::analysis::containerName;

namespace tma::arrays {
namespace {

const TemplateArgumentList &argumentsOf(QualType Container) {
  return cast<ClassTemplateSpecializationDecl>(Container->getAsCXXRecordDecl())
      ->getTemplateArgs();
}

bool isContainer(QualType Type) {
  return Type->isRecordType() && !elementTypeOf(Type).isNull();
}

/// Without what points to or refers to a container.
QualType containerIn(QualType Type) {
  Type = Type.getNonReferenceType();
  return Type->isPointerType() && isContainer(Type->getPointeeType())
             ? Type->getPointeeType()
             : Type;
}

bool isZero(const Expr *E) {
  const auto *Literal = dyn_cast<IntegerLiteral>(bare(E));
  return Literal && Literal->getValue().isZero();
}

/// What a cast hands on with elements of the same type, or of none.
const Expr *operandOf(const CastExpr &Cast) {
  const Expr *From = Cast.getSubExpr();
  switch (Cast.getCastKind()) {
  case CK_NoOp:
  case CK_LValueToRValue:
  case CK_ArrayToPointerDecay:
  case CK_ConstructorConversion:
    return From;
  case CK_BitCast: {
    const QualType Old = From->getType()->getPointeeType();
    const QualType New = Cast.getType()->getPointeeType();
    const auto Leaf = [](QualType Type) {
      return Type->getBaseElementTypeUnsafe()->getCanonicalTypeUnqualified();
    };
    const bool Keeps =
        !Old.isNull() && !New.isNull() &&
        (Old->isVoidType() || New->isVoidType() ||
         (Old->isArrayType() == New->isArrayType() && Leaf(Old) == Leaf(New)));
    return Keeps ? From : nullptr;
  }
  default:
    return nullptr;
  }
}

const Expr *operandOf(const Call &Made, const Expr &E) {
  if (!Made.IsLibrary)
    return nullptr;
  if (Made.Object)
    return Made.Arguments.empty() &&
                   Made.is({"data", "get", "begin", "cbegin"}) &&
                   (Made.Object->isTypeDependent() ||
                    isContainer(containerIn(Made.Object->getType())))
               ? Made.Object
               : nullptr;
  if (Made.is({"exchange"}))
    return Made.Arguments.front();
  if (Made.written() != 1)
    return nullptr;
  const QualType From = Made.Arguments.front()->getType();
  const bool Copies =
      isa<CXXConstructExpr>(E) &&
      (isContainer(E.getType()) ||
       E.getType()->getAsRecordDecl()->getName() == "__normal_iterator") &&
      !From->isArithmeticType() && !From->isEnumeralType() &&
      containerName(From) != "initializer_list";
  return Copies || Made.is({"move", "forward", "as_const", "data", "begin",
                            "cbegin"})
             ? Made.Arguments.front()
             : nullptr;
}

/// The part of \p S that stands for the same array, or for a copy of it.
const Expr *passedOn(const Stmt *S) {
  if (const auto *Cast = dyn_cast<CastExpr>(S))
    return operandOf(*Cast);
  if (isa<ParenExpr, FullExpr, MaterializeTemporaryExpr, CXXBindTemporaryExpr>(
          S))
    return cast<Expr>(*S->child_begin());
  if (const auto *List = dyn_cast<InitListExpr>(S))
    return List->getNumInits() == 1 &&
                   (List->getType()->isPointerType() || List->isTransparent())
               ? List->getInit(0)
               : nullptr;
  if (const auto *Unary = dyn_cast<UnaryOperator>(S)) {
    const Expr *Operand = Unary->getSubExpr();
    if (Unary->getOpcode() == UO_Deref)
      return isContainer(Unary->getType()) ? Operand : nullptr;
    if (Unary->getOpcode() != UO_AddrOf)
      return nullptr;
    const std::optional<Subscript> First = Subscript::of(bare(Operand));
    if (First && First->Index && isZero(First->Index))
      return First->Base;
    return !First && isContainer(Operand->getType()) ? Operand : nullptr;
  }
  const std::optional<Call> Made = Call::of(S);
  return Made ? operandOf(*Made, *cast<Expr>(S)) : nullptr;
}

/// The call, if \p Parent is the name of a method.
const Stmt *userOf(const Expr *E, const Program &Code) {
  const Stmt *Parent = Code.parentOf(E);
  const auto *Member = dyn_cast_or_null<MemberExpr>(Parent);
  return isa_and_nonnull<CXXDependentScopeMemberExpr>(Parent) ||
                 (Member && isa<CXXMethodDecl>(Member->getMemberDecl()))
             ? Code.parentOf(Parent)
             : Parent;
}

/// With what passes it on, or with the `&x[0]` or `?:` that it is in.
const Expr *outwards(const Expr *E, const Program &Code) {
  while (!Code.initializedBy(E)) {
    const Stmt *Outer = userOf(E, Code);
    if (const auto Element = Subscript::of(Outer);
        Element && Element->Base == E &&
        isa_and_nonnull<UnaryOperator>(Code.parentOf(Outer)) &&
        passedOn(Code.parentOf(Outer)) == E)
      Outer = Code.parentOf(Outer);
    const auto *Choice = dyn_cast_or_null<ConditionalOperator>(Outer);
    if (!Outer || (Choice ? Choice->getCond() == E : passedOn(Outer) != E))
      break;
    E = cast<Expr>(Outer);
  }
  return E;
}

Use::UseKind kindOfCall(const Call &Made, const Expr *Array) {
  if (Made.is({"size", "ssize"}))
    return Use::Length;
  if (Made.is({"end", "cend"}))
    return Use::End;
  if (Made.is({"empty", "reserve", "shrink_to_fit"}) ||
      isa_and_nonnull<CXXConversionDecl>(Made.Callee))
    return Use::Test;
  if (Made.is({"free", "clear"}) || (Made.is({"reset"}) && !Made.written()))
    return Use::Release;
  if (Made.is({"swap"}) ||
      (Made.Object == Array && Made.is({"=", "assign", "resize", "reset"})))
    return Use::Refill;
  if (Made.is({"+", "-"}))
    return Use::Offset;
  if (!Made.IsLibrary)
    return Use::Other;
  return Made.Object == Array ? Use::Method : Use::Library;
}

Use::UseKind kindOfOperation(const Stmt &By, const Expr *Array) {
  if (const auto *Binary = dyn_cast<BinaryOperator>(&By)) {
    if (Binary->isEqualityOp() || Binary->isLogicalOp())
      return Use::Test;
    if (Binary->getOpcode() == BO_Assign && Binary->getLHS() == Array)
      return Use::Refill;
    return Binary->isAdditiveOp() && !Binary->getType()->isIntegerType()
               ? Use::Offset
               : Use::Other;
  }
  if (const auto *Cast = dyn_cast<CastExpr>(&By))
    return Cast->getCastKind() == CK_PointerToBoolean ? Use::Test
           : Cast->getCastKind() == CK_ToVoid         ? Use::Named
                                                      : Use::Other;
  if (const auto *Unary = dyn_cast<UnaryOperator>(&By))
    return Unary->getOpcode() == UO_LNot ? Use::Test : Use::Other;
  if (isa<CXXDeleteExpr>(By))
    return Use::Release;
  if (isa<UnaryExprOrTypeTraitExpr>(By))
    return Use::Size;
  if (isa<CXXForRangeStmt>(By) &&
      cast<CXXForRangeStmt>(By).getRangeInit() == Array)
    return Use::RangeFor;
  if (isa<IfStmt, ConditionalOperator>(By))
    return Use::Test;
  return isa<LambdaExpr, OMPExecutableDirective, CompoundStmt>(By) ? Use::Named
                                                                   : Use::Other;
}

/// The two sides of an assignment, built in or of the library's.
std::pair<const Expr *, const Expr *> sidesOf(const Stmt *S) {
  if (const auto *Assign = dyn_cast<BinaryOperator>(S))
    if (Assign->getOpcode() == BO_Assign)
      return {Assign->getLHS(), Assign->getRHS()};
  const std::optional<Call> Made = Call::of(S);
  if (Made && Made->Object && Made->is({"=", "reset"}) && Made->written() == 1)
    return {Made->Object, Made->Arguments.front()};
  return {};
}

Source allocation(const Expr *E, llvm::ArrayRef<const Expr *> Counts,
                  bool CountsBytes = false) {
  return {.Kind = Source::Allocation,
          .Value = E,
          .Counts = llvm::to_vector<2>(Counts),
          .CountsBytes = CountsBytes};
}

/// `(count)` or `(count, value)`, for a vector.
Source filled(const Expr *E, const Call &Made) {
  const Expr *Count = Made.Arguments.front();
  if (Made.written() > 2 ||
      !(Count->isTypeDependent() || Count->getType()->isIntegerType()))
    return {.Value = E};
  Source Result = allocation(E, {Count});
  Result.Fill = Made.written() == 2 ? Made.Arguments[1] : nullptr;
  Result.Keeps = Made.Name == "resize";
  return Result;
}

/// Whether an initialiser gives all elements one value.
bool isUniform(const Expr *Init) {
  Init = Init ? bare(Init) : nullptr;
  if (const auto *List = dyn_cast_or_null<InitListExpr>(Init))
    return llvm::all_of(List->inits(), isUniform);
  if (const auto *Number = dyn_cast_or_null<FloatingLiteral>(Init))
    return Number->getValue().isPosZero();
  // A constructor of the user's could count its calls.
  if (const auto *Construct = dyn_cast_or_null<CXXConstructExpr>(Init))
    return Construct->getNumArgs() == 0 &&
           !(Construct->getConstructor()->isUserProvided() &&
             !Call::of(Init)->IsLibrary);
  return !Init || isa<ImplicitValueInitExpr, CXXScalarValueInitExpr>(Init) ||
         isZero(Init);
}

Source originOfCall(const Expr *E, const Call &Made, const Program &Code) {
  const llvm::ArrayRef<const Expr *> Given = Made.Arguments;
  if (Made.is({"malloc", "calloc"}))
    return allocation(E, Given, /*CountsBytes=*/true);
  if (Made.is({"aligned_alloc", "memalign"}))
    return allocation(E, Given.back(), /*CountsBytes=*/true);
  if (Made.is({"make_unique", "make_unique_for_overwrite"}) &&
      isContainer(E->getType()))
    return allocation(E, Given);
  if (Made.is({"+", "-"}))
    return {Source::Offset, E};
  if (isa<CXXConstructExpr>(E)) {
    if (Made.IsLibrary && Made.written() == 0)
      return {Source::Nothing, E};
    return containerName(E->getType()) == "vector" ? filled(E, Made)
                                                   : Source{.Value = E};
  }
  if (Made.Callee && !Made.IsLibrary)
    return {Source::Held, E, &Code.entity(Made.Callee)};
  return {.Value = E};
}

void addSources(const Source &Given, const Expr *Value, const Program &Code,
                std::vector<Source> &All) {
  Source Found = originOf(Value, Code);
  if (const auto *Choice = dyn_cast<ConditionalOperator>(Found.Value)) {
    addSources(Given, Choice->getTrueExpr(), Code, All);
    return addSources(Given, Choice->getFalseExpr(), Code, All);
  }
  Found.Giver = Given.Giver;
  Found.Receiver = Given.Receiver;
  All.push_back(std::move(Found));
}

} // namespace

QualType elementTypeOf(QualType Holder) {
  Holder = containerIn(Holder);
  if (Holder->isPointerType())
    return Holder->getPointeeType();
  if (const ArrayType *Array = Holder->getAsArrayTypeUnsafe())
    return Array->getElementType();
  const llvm::StringRef Name = containerName(Holder);
  if (!llvm::is_contained({"vector", "array", "span", "unique_ptr"}, Name))
    return {};
  const QualType First = argumentsOf(Holder)[0].getAsType();
  if (Name != "unique_ptr")
    return First;
  return First->isArrayType() ? elementTypeOf(First) : QualType();
}

std::optional<uint64_t> fixedLengthOf(QualType Holder) {
  Holder = containerIn(Holder);
  if (const auto *Array =
          dyn_cast_or_null<ConstantArrayType>(Holder->getAsArrayTypeUnsafe()))
    return Array->getZExtSize();
  if (containerName(Holder) == "array")
    return argumentsOf(Holder)[1].getAsIntegral().getZExtValue();
  return std::nullopt;
}

QualType heldType(const Entity &Holder) {
  const auto *Function = dyn_cast<FunctionDecl>(&Holder.decl());
  // `extern int a[];` says less than the definition.
  const auto Complete =
      llvm::find_if(Holder.Declarations, [](const ValueDecl *D) {
        return !D->getType()->isIncompleteArrayType();
      });
  return containerIn(Function ? Function->getReturnType()
                     : Complete == Holder.Declarations.end()
                         ? Holder.decl().getType()
                         : (*Complete)->getType());
}

std::optional<Subscript> Subscript::of(const Stmt *S) {
  if (const auto *BuiltIn = dyn_cast_or_null<ArraySubscriptExpr>(S))
    return BuiltIn->isTypeDependent()
               ? Subscript{BuiltIn->getLHS(), BuiltIn->getRHS()}
               : Subscript{BuiltIn->getBase(), BuiltIn->getIdx()};
  if (const auto *Unary = dyn_cast_or_null<UnaryOperator>(S);
      Unary && Unary->getOpcode() == UO_Deref && !isContainer(Unary->getType()))
    return Subscript{Unary->getSubExpr()};
  const std::optional<Call> Made = Call::of(S);
  if (Made && Made->Object && Made->is({"[]", "at"}) &&
      Made->Arguments.size() == 1 &&
      (Made->Object->isTypeDependent() ||
       isContainer(containerIn(Made->Object->getType()))))
    return Subscript{Made->Object, Made->Arguments.front(), Made->Name == "at"};
  return std::nullopt;
}

Use useOf(const Expr *Array, const Program &Code) {
  Use Result{.Whole = outwards(Array, Code)};
  Result.By = userOf(Result.Whole, Code);
  Result.Target = Code.initializedBy(Result.Whole);
  if (!Result.Target && Result.By)
    if (const auto [Left, Right] = sidesOf(Result.By); Right == Result.Whole)
      if (const Source Receiver = originOf(Left, Code);
          Receiver.Kind == Source::Held && Code.named(Receiver.Value))
        Result.Target = Receiver.Holder;

  // `posix_memalign((void **)&a, ...)` is an assignment.
  const Stmt *Taker =
      isa_and_nonnull<UnaryOperator>(Result.By) &&
              cast<UnaryOperator>(Result.By)->getOpcode() == UO_AddrOf
          ? Code.parentOf(Result.By)
          : nullptr;
  while (isa_and_nonnull<CastExpr, ParenExpr>(Taker))
    Taker = Code.parentOf(Taker);
  if (Call::of(Taker).value_or(Call{}).is({"posix_memalign"}))
    return {Use::Refill, Result.Whole, Taker};

  const std::optional<Subscript> Element = Subscript::of(Result.By);
  const std::optional<Call> Made = Call::of(Result.By);
  if (Result.Target)
    Result.Kind = Use::Flow;
  else if (Element && Element->Base == Result.Whole)
    Result.Kind = Use::Element;
  else if (Made)
    Result.Kind = kindOfCall(*Made, Result.Whole);
  else if (Result.By)
    Result.Kind = kindOfOperation(*Result.By, Result.Whole);
  if (!Result.By)
    Result.By = Result.Whole;
  return Result;
}

const Stmt *callTaking(const Use &Part, const Program &Code) {
  if (Part.Kind != Use::End && Part.Kind != Use::Offset)
    return Part.By;
  const Stmt *By = Code.parentOf(Part.By);
  while (isa_and_nonnull<ImplicitCastExpr, MaterializeTemporaryExpr, ParenExpr,
                         CXXConstructExpr>(By))
    By = Code.parentOf(By);
  return By;
}

Source originOf(const Expr *Array, const Program &Code) {
  const Expr *E = Array;
  while (const Expr *Inner = passedOn(E))
    E = Inner;
  if (const Entity *Named = Code.named(E))
    return {Source::Held, E, Named};
  if (isa<CXXNullPtrLiteralExpr, GNUNullExpr, ImplicitValueInitExpr>(
          E->IgnoreParenCasts()) ||
      isZero(E->IgnoreParenCasts()) ||
      (isa<InitListExpr, CXXConstructExpr>(E) && isUniform(E)))
    return {Source::Nothing, E};
  if (const auto *New = dyn_cast<CXXNewExpr>(E))
    return New->getArraySize() && isUniform(New->getInitializer()) &&
                   New->getOperatorNew() &&
                   New->getOperatorNew()
                       ->isReplaceableGlobalAllocationFunction()
               ? allocation(E, {*New->getArraySize()})
               : Source{.Value = E};
  if (const std::optional<Call> Made = Call::of(E); Made && !Subscript::of(E))
    return originOfCall(E, *Made, Code);
  const auto *Unary = dyn_cast<UnaryOperator>(E);
  const auto *Binary = dyn_cast<BinaryOperator>(E);
  if ((Unary && Unary->getOpcode() == UO_AddrOf &&
       Subscript::of(bare(Unary->getSubExpr())).value_or(Subscript{}).Index) ||
      (Binary && Binary->isAdditiveOp()))
    return {Source::Offset, E};
  return {.Value = E};
}

std::vector<Source> refillOf(const Use &Refill, const Program &Code) {
  std::vector<Source> All;
  const Source Given{.Giver = cast<Expr>(Refill.By),
                     .Receiver = originOf(Refill.Whole, Code).Value};
  const std::optional<Call> Made = Call::of(Refill.By);
  if (const Expr *Value = sidesOf(Refill.By).second) {
    addSources(Given, Value, Code, All);
  } else if (Made->Name == "swap") {
    const Expr *First = Made->Object ? Made->Object : Made->Arguments.front();
    addSources(Given, First == Refill.Whole ? Made->Arguments.back() : First,
               Code, All);
  } else {
    Source &Added =
        All.emplace_back(Made->Name == "posix_memalign"
                             ? allocation(Given.Giver, Made->Arguments.back(),
                                          /*CountsBytes=*/true)
                             : filled(Given.Giver, *Made));
    Added.Giver = Given.Giver;
    Added.Receiver = Given.Receiver;
  }
  return All;
}

std::vector<Source> sourcesOf(const Entity &Holder, const Program &Code) {
  std::vector<Source> All;
  for (const Expr *Init : Holder.Initializers)
    if (!Code.isPattern(Init))
      addSources({.Giver = Init}, Init, Code, All);
  for (const Expr *Mention : mentionsOf(Holder, Code))
    if (const Use Each = useOf(Mention, Code);
        Each.Kind == Use::Refill && !Code.isPattern(Mention))
      llvm::append_range(All, refillOf(Each, Code));
  return All;
}

} // namespace tma::arrays
