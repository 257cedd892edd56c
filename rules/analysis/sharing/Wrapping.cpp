#include "rules/analysis/sharing/Wrapping.h"

#include "rules/analysis/effects/Syntax.h"
#include "rules/analysis/sharing/Calls.h"
#include "rules/analysis/sharing/WrapDeclarations.h"

using namespace clang;

namespace tma::analysis::sharing {
namespace {

class Wrapper {
public:
  Wrapper(const Wrapping &Change, const ASTContext &AST)
      : Edits(AST), Change(Change), AST(AST), Types(Change, AST, Edits) {}

  void declaration(const Decl &D) {
    const auto *Declared = dyn_cast<DeclaratorDecl>(&D);
    if (Declared && !D.isImplicit() && !isa<FunctionDecl>(D))
      Declarations[D.getBeginLoc()].push_back(Declared);
    if (Declared && isMember(Declared))
      member(*Declared);
    for (const Binding &Each : bindingsOf(D))
      bind(Each);
  }

  void statement(const Spot &At) {
    for (const Binding &Each : bindingsOf(At))
      bind(Each);
    if (const auto Range = wholeRangeOf(*At.Node))
      if (isMember(namedBy((*Range)[0])))
        algorithm(*cast<CallExpr>(At.Node), *Range);
    if (const auto *Loop = dyn_cast<CXXForRangeStmt>(At.Node))
      if (isMember(namedBy(bare(Loop->getRangeInit()))))
        rangeLoop(*Loop);
    if (calleeName(At.Node) == "memset")
      clearing(*cast<CallExpr>(At.Node));
    if (const auto *Literal = dyn_cast<StringLiteral>(At.Node))
      quotation(*Literal);
    const ValueDecl *Named = namedBy(At.Node);
    if (!Named || At.isCapture() || (At.Function && At.Function->isDefaulted()))
      return;
    if (Elements.contains(Named))
      unwrap(At);
    else if (isMember(Named) && !Handled.contains(At.Node))
      use(At);
  }

  void finish() {
    for (const auto &Together : llvm::make_second_range(Declarations))
      if (llvm::any_of(Together, [&](auto *D) { return isMember(D); }))
        for (const DeclaratorDecl *Other : Together)
          if (!isMember(Other))
            Edits.block(Other->getLocation(),
                        "this is declared together with the array");
  }

  EditList Edits;

private:
  bool isMember(const ValueDecl *D) {
    if (!D || (!isa<FunctionDecl>(D) && elementTypeOf(D->getType()).isNull() &&
               !D->getType()->isScalarType()))
      return false;
    const auto [Entry, IsNew] = Members.try_emplace(D);
    if (IsNew)
      Entry->second = Change.Family.contains(keyOf(*D));
    return Entry->second;
  }

  void member(const DeclaratorDecl &D) {
    const auto *Function =
        dyn_cast_or_null<FunctionDecl>(D.getParentFunctionOrMethod());
    const QualType Type = D.getType();
    if (isa<FunctionDecl>(D) || elementTypeOf(Type).isNull() ||
        !D.getTypeSourceInfo())
      return Edits.block(D.getLocation(), "this may stand in for the array");
    if ((Function && Function->isTemplateInstantiation()) ||
        isa<ClassTemplateSpecializationDecl>(D.getDeclContext()))
      return Edits.block(D.getLocation(), "this is in a template");
    if (isTooLongToSpace(Type, AST))
      return Edits.block(D.getLocation(),
                         "this array would grow to a line for each element");
    Edits.Result.Changed.push_back(&D);
    if (Element.isNull() && !Type->isVoidPointerType())
      Element = elementTypeOf(Type);
    if (keyOf(D) == Change.Anchor && !std::exchange(IsDefined, true))
      Types.define(D);
    Types.retypeWhole(D.getTypeSourceInfo()->getTypeLoc());
  }

  void bind(const Binding &Made) {
    if (isMember(Made.Holder))
      source(Made.Value);
  }

  /// Retypes the casts around a value, and returns what is within them.
  const Expr *uncast(const Expr *Value) {
    const Expr *Inner = bare(Value);
    for (const Expr *E = Value->IgnoreParenImpCasts();
         E != Inner && isa<ExplicitCastExpr>(E);
         E = cast<CastExpr>(E)->getSubExpr()->IgnoreParenImpCasts())
      Types.retypeWhole(
          cast<ExplicitCastExpr>(E)->getTypeInfoAsWritten()->getTypeLoc());
    return Inner;
  }

  /// Whether it names a member, or the start of one.
  bool whole(const Expr *Value) {
    const Expr *Object = containerOf(Value, {"data", "get"});
    Object = Object ? Object : bare(Value);
    return isMember(namedBy(Object)) && (Handled.insert(Object), true);
  }

  /// A value that a member is given.
  void source(const Expr *Value) {
    if (isa<ImplicitValueInitExpr>(Value) ||
        (Value->getType()->isPointerType() &&
         Value->IgnoreParenCasts()->isNullPointerConstant(
             const_cast<ASTContext &>(AST), Expr::NPC_NeverValueDependent)))
      return;
    Value = uncast(Value);
    if (whole(Value))
      return;
    if (const auto *List = dyn_cast<InitListExpr>(Value))
      return zeroes(*List);
    if (const auto *Made = dyn_cast<CXXConstructExpr>(Value))
      return construction(*Made);
    if (const auto *New = dyn_cast<CXXNewExpr>(Value); New && New->isArray()) {
      Types.retype(New->getAllocatedTypeSourceInfo()->getTypeLoc());
      if (const auto *List =
              dyn_cast_or_null<InitListExpr>(New->getInitializer()))
        zeroes(*List);
      return;
    }
    const llvm::StringRef Name = calleeName(Value);
    const auto *Call = dyn_cast<CallExpr>(Value);
    if (Name == "make_unique" && Call->getDirectCallee()->isInStdNamespace())
      return Types.retypeWhole(cast<DeclRefExpr>(bare(Call->getCallee()))
                                   ->getTemplateArgs()[0]
                                   .getTypeSourceInfo()
                                   ->getTypeLoc());
    if (llvm::is_contained({"malloc", "calloc", "aligned_alloc"}, Name) &&
        llvm::count_if(Call->arguments(), [&](const Expr *Argument) {
          return resize(Argument);
        }) == 1)
      return;
    Edits.block(Value->getSourceRange(),
                "the array gets its elements here, in a way that cannot be "
                "rewritten");
  }

  void zeroes(const InitListExpr &List) {
    const InitListExpr &Written =
        List.getSyntacticForm() ? *List.getSyntacticForm() : List;
    if (List.isExplicit() && Written.getNumInits() == 0)
      return;
    if (!List.isExplicit() || !isZero(&List, AST) || hasOpenBound(List))
      return Edits.block(List.getSourceRange(),
                         "this initialiser lists the elements");
    Edits.add(replace(Written.getSourceRange(),
                      AST.getLangOpts().CPlusPlus ? "{}" : "{0}", AST),
              List.getSourceRange());
  }

  /// The length of `long a[] = {0, 0}` depends on its list.
  bool hasOpenBound(const InitListExpr &List) const {
    return llvm::any_of(Edits.Result.Changed, [&](const NamedDecl *D) {
      const auto *Var = dyn_cast<VarDecl>(D);
      return Var && Var->getInit() && bare(Var->getInit()) == &List &&
             Var->getTypeSourceInfo()->getType()->isIncompleteArrayType();
    });
  }

  void construction(const CXXConstructExpr &Made) {
    if (const auto *Temporary = dyn_cast<CXXTemporaryObjectExpr>(&Made))
      Types.retypeWhole(Temporary->getTypeSourceInfo()->getTypeLoc());
    llvm::SmallVector<const Expr *> Given(Made.arguments());
    llvm::erase_if(Given, llvm::IsaPred<CXXDefaultArgExpr>);
    if (Given.empty())
      return;
    if (standardName(Made.getType()) == "unique_ptr" && Given.size() == 1)
      return source(Given[0]);
    if (Made.isListInitialization() || Given.size() > 2 ||
        !Given[0]->getType()->isIntegerType())
      return Edits.block(Made.getSourceRange(),
                         "the elements are copied or listed here");
    if (Given.size() == 2)
      wrap(*Given[1]);
  }

  /// Makes a struct of a value for an element.
  void wrap(const Expr &Value) {
    const std::string Code = isZero(&Value, AST)
                                 ? "()"
                                 : "{" + textOf(Value.getSourceRange(), AST) +
                                       (Change.Alignment ? "}" : ", {}}");
    Edits.add(replace(Value.getSourceRange(), Change.Name + Code, AST),
              Value.getSourceRange());
    if (mentionsArray(Value))
      Edits.block(Value.getSourceRange(), "the array is filled from itself");
  }

  bool mentionsArray(const Expr &E) {
    bool Found = false;
    forEachStmt(&E, [&](const Stmt *S) {
      Found |= isMember(namedBy(S)) || Elements.contains(namedBy(S));
    });
    return Found;
  }

  /// Keeps a size in bytes in step. False unless one factor is the size of an
  /// element, or of the array.
  bool resize(const Expr *Bytes) {
    Bytes = bare(Bytes);
    if (const auto *Product = dyn_cast<BinaryOperator>(Bytes))
      return Product->getOpcode() == BO_Mul &&
             resize(Product->getLHS()) != resize(Product->getRHS());
    const auto *Size = dyn_cast<UnaryExprOrTypeTraitExpr>(Bytes);
    if (!Size || Size->getKind() != UETT_SizeOf || Element.isNull())
      return false;
    if (Size->isArgumentType()) {
      if (!AST.hasSameUnqualifiedType(Size->getArgumentType(), Element))
        return false;
      Types.retype(Size->getArgumentTypeInfo()->getTypeLoc());
      return true;
    }
    const Expr *Of = bare(Size->getArgumentExpr());
    if (const auto *Subscript = dyn_cast<ArraySubscriptExpr>(Of))
      return whole(Subscript->getBase());
    if (const auto *Unary = dyn_cast<UnaryOperator>(Of))
      return Unary->getOpcode() == UO_Deref && whole(Unary->getSubExpr());
    return Of->getType()->isArrayType() && whole(Of);
  }

  void clearing(const CallExpr &Call) {
    if (whole(Call.getArg(0)) && !resize(Call.getArg(2)))
      Edits.block(Call.getSourceRange(), "this counts the array's bytes");
  }

  void algorithm(const CallExpr &Call, std::array<const Expr *, 2> Range) {
    Handled.insert_range(Range);
    const Expr &Last = *Call.getArg(2);
    if (calleeName(&Call) == "fill")
      return wrap(Last);
    if (!AST.getLangOpts().CPlusPlus14)
      return Edits.block(Call.getSourceRange(), "this sums the elements");
    SourceText Text(AST, Call.getBeginLoc());
    const Span File{0, UINT_MAX};
    const std::string Sum = Text.freshName("running", File);
    const std::string Each = Text.freshName("each", File);
    Edits.add(insertAfter(
                  Last.getSourceRange(),
                  llvm::formatv(", [](auto {0}, const {1} &{2}) {{ return {0} "
                                "+ {2}.value; }",
                                Sum, Change.Name, Each),
                  AST),
              Call.getSourceRange());
  }

  void rangeLoop(const CXXForRangeStmt &Loop) {
    const VarDecl &Var = *Loop.getLoopVariable();
    Handled.insert(bare(Loop.getRangeInit()));
    Elements.insert(&Var);
    const QualType Own = elementTypeOf(Loop.getRangeInit()->getType());
    if (isa<DecompositionDecl>(Var) ||
        !AST.hasSameUnqualifiedType(Var.getType().getNonReferenceType(), Own))
      return Edits.block(Var.getLocation(), "this converts the elements");
    if (Var.getType()->getContainedAutoType())
      return;
    const TypeLoc Loc = Var.getTypeSourceInfo()->getTypeLoc();
    const auto Reference = Loc.getAs<ReferenceTypeLoc>();
    Types.retype(Reference ? Reference.getPointeeLoc() : Loc);
    // A constant copy of a whole line would draw a warning.
    if (!Reference && Var.getType().isConstQualified())
      Edits.block(Var.getLocation(), "this copies the elements");
  }

  /// A macro that prints its argument would print the new text.
  void quotation(const StringLiteral &Literal) {
    const SourceManager &SM = AST.getSourceManager();
    const bool IsMade = std::any_of(
        Literal.tokloc_begin(), Literal.tokloc_end(), [&](SourceLocation Loc) {
          return SM.isWrittenInScratchSpace(SM.getSpellingLoc(Loc));
        });
    if (!IsMade ||
        textOf(SM.getExpansionLoc(Literal.getBeginLoc()), AST) == "assert")
      return;
    for (const NamedDecl *Member : Edits.Result.Changed)
      if (Literal.getBytes().contains(nameOf(*Member) + "["))
        Edits.block(Literal.getSourceRange(),
                    "this macro quotes a use of the array");
  }

  void unwrap(const Spot &Element) {
    Edits.add(insertAfter(Element.Node->getSourceRange(), ".value", AST),
              Element.Node->getSourceRange());
  }

  void use(const Spot &At) {
    const Spot Outer = At.wrapped();
    const Spot User = Outer.parent();
    const SourceRange Range = At.Node->getSourceRange();
    if (const auto *Subscript = dyn_cast_or_null<ArraySubscriptExpr>(User.Node))
      return Subscript->getLHS() == Outer.Node
                 ? unwrap(User)
                 : Edits.block(Range, "this subscript is written backwards");
    if (const auto *Operator = dyn_cast_or_null<CXXOperatorCallExpr>(User.Node))
      if (Operator->getArg(0) == Outer.Node) {
        if (Operator->getOperator() == OO_Subscript)
          return unwrap(User);
        if (Operator->getOperator() == OO_Equal)
          return source(Operator->getArg(1));
      }
    if (isa_and_nonnull<MemberExpr>(User.Node))
      if (const auto *Call = dyn_cast<CXXMemberCallExpr>(User.parent().Node))
        if (!elementTypeOf(Call->getObjectType()).isNull() &&
            method(*Call, User.parent()))
          return;
    if (!pointerUse(Outer, User))
      Edits.block(Range,
                  "this use of the array as a whole cannot be rewritten");
  }

  bool method(const CXXMemberCallExpr &Call, const Spot &At) {
    const llvm::StringRef Name = calleeName(&Call);
    const unsigned Count = Call.getNumArgs();
    if (llvm::is_contained({"at", "front", "back"}, Name))
      unwrap(At);
    else if ((Count == 2 && (Name == "resize" || Name == "assign") &&
              Call.getArg(0)->getType()->isIntegerType()) ||
             Name == "fill")
      wrap(*Call.getArg(Count - 1));
    else if (Name == "reset" && Count == 1)
      source(Call.getArg(0));
    else
      return llvm::is_contained({"size", "empty", "clear", "reserve", "resize"},
                                Name);
    return true;
  }

  bool pointerUse(const Spot &Outer, const Spot &User) {
    if (calleeName(User.Node) == "free" ||
        isa_and_nonnull<CXXDeleteExpr, IfStmt>(User.Node))
      return true;
    if (const auto *Choice = dyn_cast_or_null<ConditionalOperator>(User.Node))
      return Choice->getCond() == Outer.Node;
    if (cast<Expr>(Outer.Node)->getType()->isBooleanType())
      return true;
    if (const auto *Unary = dyn_cast_or_null<UnaryOperator>(User.Node))
      return Unary->getOpcode() == UO_LNot;
    if (isa_and_nonnull<UnaryExprOrTypeTraitExpr>(User.Node)) {
      const auto *Count =
          dyn_cast_or_null<BinaryOperator>(User.wrapped().parent().Node);
      return Count && Count->getOpcode() == BO_Div &&
             bare(Count->getLHS()) == User.Node && resize(Count->getRHS());
    }
    const auto *Binary = dyn_cast_or_null<BinaryOperator>(User.Node);
    if (!Binary)
      return false;
    if (Binary->getOpcode() == BO_Add && Binary->getLHS() == Outer.Node) {
      const SourceRange Range = Binary->getSourceRange();
      std::optional<Edit> Plus =
          insertAfter(Binary->getLHS()->getSourceRange(), "[", AST);
      const std::optional<Edit> Index =
          insertBefore(Binary->getRHS()->getBeginLoc(), "", AST);
      if (!Plus || !Index || Index->Offset <= Plus->Offset)
        return false;
      Plus->Length = Index->Offset - Plus->Offset;
      Edits.add(insertBefore(Range.getBegin(), "&", AST), Range);
      Edits.add(Plus, Range);
      Edits.add(insertAfter(Range, "].value", AST), Range);
      // An edit within the index could end where this one does.
      return !mentionsArray(*Binary->getRHS());
    }
    return Binary->isLogicalOp() ||
           (Binary->getOpcode() == BO_Assign &&
            Binary->getLHS() == Outer.Node) ||
           (Binary->isEqualityOp() &&
            isZero(Binary->getRHS()->IgnoreParenCasts(), AST)) ||
           (Binary->isEqualityOp() &&
            isa<CXXNullPtrLiteralExpr, GNUNullExpr>(bare(Binary->getRHS())));
  }

  const Wrapping &Change;
  const ASTContext &AST;
  TypeWrapper Types;
  QualType Element;
  bool IsDefined = false;
  llvm::DenseMap<const Decl *, bool> Members;
  std::map<SourceLocation, std::vector<const DeclaratorDecl *>> Declarations;
  /// Uses that the code around them has seen to.
  llvm::DenseSet<const Stmt *> Handled;
  /// The variables of loops over the array.
  llvm::DenseSet<const Decl *> Elements;
};

} // namespace

UnitEdits Wrapping::editsIn(const ASTContext &AST) const {
  Wrapper Unit(*this, AST);
  walk(
      *AST.getTranslationUnitDecl(),
      [&](const Spot &At) { Unit.statement(At); },
      [&](const Decl &D) { Unit.declaration(D); });
  Unit.finish();
  return Unit.Edits.Result;
}

} // namespace tma::analysis::sharing
