#include "rules/analysis/sharing/Calls.h"

using namespace clang;

namespace tma::analysis::sharing {
namespace {

using Arguments = llvm::ArrayRef<const Expr *>;

bool isThread(QualType Type) {
  return llvm::is_contained({"thread", "jthread"}, standardName(Type));
}

/// The first argument says what to run, as for std::thread.
Invocation threadOf(Arguments All) {
  Invocation Result{.Callee = functionOf(*All.front()), .Entry = All.front()};
  All.consume_front();
  const auto *Method = dyn_cast_or_null<CXXMethodDecl>(Result.Callee);
  if (Method && Method->isInstance() && !All.empty() &&
      Result.Entry->getType()->isMemberPointerType())
    Result.Object = All.consume_front();
  // A jthread passes a stop_token of its own.
  if (Result.Callee && Result.Callee->getNumParams() == All.size() + 1)
    Result.Arguments.push_back(nullptr);
  llvm::append_range(Result.Arguments, All);
  return Result;
}

/// The type that a library function constructs from its arguments.
QualType constructedBy(const CallExpr &Call) {
  const llvm::StringRef Name = calleeName(&Call);
  if (Name == "make_unique" || Name == "make_shared")
    return firstArgument(Call.getType());
  const auto *Member = dyn_cast<CXXMemberCallExpr>(&Call);
  return Member && Name == "emplace_back"
             ? firstArgument(Member->getObjectType())
             : QualType();
}

/// Null unless exactly one takes so many arguments.
const FunctionDecl *constructorFor(QualType Type, size_t Count) {
  const CXXRecordDecl *Class = Type->getAsCXXRecordDecl();
  if (!Class || !Class->hasDefinition() || isFromLibrary(*Class))
    return nullptr;
  llvm::SmallVector<const FunctionDecl *> Fitting;
  for (const CXXConstructorDecl *Each : Class->ctors())
    if (!Each->isCopyOrMoveConstructor() && Each->getNumParams() == Count)
      Fitting.push_back(Each);
  return Fitting.size() == 1 ? Fitting.front() : nullptr;
}

std::optional<Invocation> onBehalf(const CallExpr &Call, Arguments All) {
  const llvm::StringRef Name = calleeName(&Call);
  if (Name == "pthread_create" && All.size() == 4)
    return threadOf(All.drop_front(2));
  if (Name == "thrd_create" && All.size() == 3)
    return threadOf(All.drop_front());
  if (All.empty() || !Call.getDirectCallee() ||
      !isFromLibrary(*Call.getDirectCallee()))
    return std::nullopt;
  if (Name == "async")
    return threadOf(All.drop_front(All.front()->getType()->isEnumeralType()));
  const QualType Made = constructedBy(Call);
  if (Made.isNull() ||
      ASTContext::hasSameUnqualifiedType(Made, All.front()->getType()))
    return std::nullopt;
  if (isThread(Made))
    return threadOf(All);
  if (const FunctionDecl *Constructor = constructorFor(Made, All.size()))
    return Invocation{Constructor, nullptr, llvm::to_vector(All)};
  return std::nullopt;
}

void bindFields(const Expr &List, Arguments Values,
                llvm::SmallVectorImpl<Binding> &Found) {
  const RecordDecl *Record = List.getType()->getAsRecordDecl();
  if (!Record || Record->isUnion() || isFromLibrary(*Record) ||
      List.isGLValue())
    return;
  if (const auto *Class = dyn_cast<CXXRecordDecl>(Record))
    Values = Values.drop_front(
        std::min<size_t>(Values.size(), Class->getNumBases()));
  for (const FieldDecl *Field : Record->fields())
    if (!Field->isUnnamedBitField() && !Values.empty())
      if (const Expr *Value = Values.consume_front();
          Value && !isa<CXXDefaultInitExpr>(Value))
        Found.push_back({Field, Value});
}

} // namespace

bool Invocation::isFollowed() const {
  return Callee && !isFromLibrary(*Callee) &&
         Callee->getNumParams() == Arguments.size();
}

QualType Binding::type() const {
  const auto *Function = dyn_cast<FunctionDecl>(Holder);
  return Function ? Function->getReturnType() : Holder->getType();
}

llvm::SmallVector<Binding> bindingsOf(const Decl &D) {
  llvm::SmallVector<Binding> Found;
  if (const auto *Field = dyn_cast<FieldDecl>(&D))
    if (const Expr *Init = Field->getInClassInitializer())
      Found.push_back({Field, Init});
  if (const auto *Var = dyn_cast<VarDecl>(&D))
    if (Var->getInit() && !isa<ParmVarDecl>(Var) && !Var->isCXXForRangeDecl() &&
        !Var->isImplicit())
      Found.push_back({Var, Var->getInit()});
  if (const auto *Constructor = dyn_cast<CXXConstructorDecl>(&D))
    for (const CXXCtorInitializer *Init : Constructor->inits())
      if (Init->getAnyMember() && Init->isWritten())
        Found.push_back({Init->getAnyMember(), Init->getInit()});
  return Found;
}

llvm::SmallVector<Binding> bindingsOf(const Spot &At) {
  llvm::SmallVector<Binding> Found;
  const Stmt *S = At.Node;
  if (const auto *Return = dyn_cast<ReturnStmt>(S))
    if (At.Function && Return->getRetValue())
      Found.push_back({At.Function, Return->getRetValue()});
  if (const auto *List = dyn_cast<InitListExpr>(S))
    bindFields(*List, List->inits(), Found);
  if (const auto *List = dyn_cast<CXXParenListInitExpr>(S))
    bindFields(*List, List->getInitExprs(), Found);
  if (const auto *Assign = dyn_cast<BinaryOperator>(S);
      Assign && Assign->getOpcode() == BO_Assign)
    if (const ValueDecl *Target = namedBy(bare(Assign->getLHS()));
        Target && !Target->getType()->isReferenceType())
      Found.push_back({cast<DeclaratorDecl>(Target), Assign->getRHS()});
  if (const std::optional<Invocation> Call = invocationAt(*S))
    if (Call->isFollowed() && !Call->Callee->isDefaulted())
      for (const auto [Parameter, Argument] :
           llvm::zip(Call->Callee->parameters(), Call->Arguments))
        if (Argument)
          Found.push_back({Parameter, Argument});
  return Found;
}

std::optional<Invocation> invocationAt(const Stmt &S) {
  if (const auto *Construction = dyn_cast<CXXConstructExpr>(&S)) {
    const Arguments All(Construction->getArgs(), Construction->getNumArgs());
    if (isThread(Construction->getType()) && !All.empty() &&
        !isThread(All.front()->getType()))
      return threadOf(All);
    return Invocation{Construction->getConstructor(), nullptr,
                      llvm::to_vector(All)};
  }
  const auto *Call = dyn_cast<CallExpr>(&S);
  if (!Call)
    return std::nullopt;
  Arguments All(Call->getArgs(), Call->getNumArgs());
  if (std::optional<Invocation> Indirect = onBehalf(*Call, All))
    return Indirect;
  Invocation Result{Call->getDirectCallee()};
  if (const auto *Member = dyn_cast<CXXMemberCallExpr>(Call))
    Result.Object = Member->getImplicitObjectArgument();
  else if (isa<CXXOperatorCallExpr>(Call) &&
           isa_and_nonnull<CXXMethodDecl>(Result.Callee))
    Result.Object = All.consume_front();
  llvm::append_range(Result.Arguments, All);
  return Result;
}

const FunctionDecl *functionOf(const Expr &E) {
  const Expr *Value = bare(&E);
  if (const auto *Address = dyn_cast<UnaryOperator>(Value);
      Address && Address->getOpcode() == UO_AddrOf)
    Value = bare(Address->getSubExpr());
  if (const auto *Use = dyn_cast<DeclRefExpr>(Value))
    if (const auto *Named = dyn_cast<FunctionDecl>(Use->getDecl()))
      return Named;
  const CXXRecordDecl *Class = Value->getType()->getAsCXXRecordDecl();
  if (!Class || !Class->hasDefinition() || isFromLibrary(*Class))
    return nullptr;
  if (Class->isLambda())
    return Class->getLambdaCallOperator();
  const auto Found = Class->lookup(
      Class->getASTContext().DeclarationNames.getCXXOperatorName(OO_Call));
  return Found.isSingleResult() ? Found.front()->getAsFunction() : nullptr;
}

bool isAccessor(const Stmt &Call) {
  const auto *Operator = dyn_cast<CXXOperatorCallExpr>(&Call);
  return (Operator && llvm::is_contained({OO_Subscript, OO_Arrow, OO_Star},
                                         Operator->getOperator())) ||
         llvm::is_contained(
             {"at", "data", "get", "front", "back", "ref", "cref"},
             calleeName(&Call));
}

const Expr *bare(const Expr *E) {
  E = E->IgnoreImplicit()->IgnoreParenImpCasts();
  if (const auto *Default = dyn_cast<CXXDefaultArgExpr>(E))
    return bare(Default->getExpr());
  if (const auto *Cast = dyn_cast<ExplicitCastExpr>(E)) {
    const QualType From = Cast->getSubExpr()->getType();
    if (Cast->getCastKind() == CK_NoOp ||
        (Cast->getCastKind() == CK_BitCast &&
         (From->isVoidPointerType() || Cast->getType()->isVoidPointerType())))
      return bare(Cast->getSubExpr());
  }
  if (standardName(E->getType()) == "reference_wrapper" &&
      llvm::is_contained({"ref", "cref"}, calleeName(E)))
    return bare(cast<CallExpr>(E)->getArg(0));
  const auto *List = dyn_cast<InitListExpr>(E);
  if (List && List->getNumInits() == 1 &&
      (List->isGLValue() || List->getType()->isScalarType()))
    return bare(List->getInit(0));
  return isa<ParenExpr, FullExpr, MaterializeTemporaryExpr>(E) ? bare(E) : E;
}

const Expr *containerOf(const Expr *E, llvm::ArrayRef<llvm::StringRef> Names) {
  E = bare(E);
  if (!llvm::is_contained(Names, calleeName(E)))
    return nullptr;
  const Invocation Call = *invocationAt(*E);
  if (!isFromLibrary(*Call.Callee) || (!Call.Object && Call.Arguments.empty()))
    return nullptr;
  return bare(Call.Object ? Call.Object : Call.Arguments.front());
}

std::optional<std::array<const Expr *, 2>> wholeRangeOf(const Stmt &S) {
  const llvm::StringRef Name = calleeName(&S);
  const auto *Call = dyn_cast<CallExpr>(&S);
  if ((Name != "accumulate" && Name != "fill") || Call->getNumArgs() != 3 ||
      !Call->getDirectCallee()->isInStdNamespace())
    return std::nullopt;
  const Expr *Begin = containerOf(Call->getArg(0), {"begin", "cbegin"});
  const Expr *End = containerOf(Call->getArg(1), {"end", "cend"});
  if (const auto *Sum = dyn_cast<BinaryOperator>(bare(Call->getArg(1)))) {
    Begin = bare(Call->getArg(0));
    End = Sum->getOpcode() == BO_Add ? bare(Sum->getLHS()) : nullptr;
  }
  if (!namedBy(Begin) || namedBy(Begin) != namedBy(End))
    return std::nullopt;
  return std::array{Begin, End};
}

llvm::StringRef standardName(QualType Type) {
  const CXXRecordDecl *Class =
      Type.isNull() ? nullptr : Type->getAsCXXRecordDecl();
  return Class && Class->isInStdNamespace() && Class->getIdentifier()
             ? Class->getName()
             : "";
}

QualType firstArgument(QualType Type) {
  const auto *Class = dyn_cast_or_null<ClassTemplateSpecializationDecl>(
      Type->getAsCXXRecordDecl());
  return Class &&
                 Class->getTemplateArgs()[0].getKind() == TemplateArgument::Type
             ? Class->getTemplateArgs()[0].getAsType()
             : QualType();
}

} // namespace tma::analysis::sharing
