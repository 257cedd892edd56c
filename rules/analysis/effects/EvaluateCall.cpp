// Calls, by running the callee's body in place.
#include "rules/analysis/effects/Evaluator.h"

#include "clang/AST/ASTLambda.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace clang;

namespace tma::analysis {
namespace {

constexpr size_t MaxCallDepth = 16;

bool isCopy(const CXXMethodDecl &Method) {
  return Method.isTrivial() && (Method.isCopyAssignmentOperator() ||
                                Method.isMoveAssignmentOperator());
}

/// Whether each capture still is what its name means outside the lambda.
bool capturesAreCurrent(const CXXRecordDecl &Closure,
                        const FunctionDecl &Caller, const Variables &Vars) {
  return llvm::all_of(Closure.captures(), [&](const LambdaCapture &Capture) {
    if (!Capture.capturesVariable())
      return Capture.getCaptureKind() == LCK_This && Caller.Encloses(&Closure);
    const auto *Var = dyn_cast<VarDecl>(Capture.getCapturedVar());
    return Var && Vars.isLocal(Var) && !Var->isInitCapture() &&
           (Capture.getCaptureKind() == LCK_ByRef ||
            (Closure.getLambdaCallOperator()->isConst() &&
             !Var->getType()->isReferenceType() && Vars.isUnchanged(Var)));
  });
}

} // namespace

Value Evaluator::unknownCall(QualType Type, Arguments Args,
                             const llvm::Twine &Why) {
  obstacle(Why);
  for (const Expr *Argument : Args)
    if (Argument->isGLValue() && Argument->getType()->isScalarType())
      read(Argument);
    else
      evaluate(Argument);
  return unknownValue(Type);
}

Value Evaluator::call(const CallExpr &E) {
  Arguments Args(E.getArgs(), E.getNumArgs());
  const FunctionDecl *Callee = E.getDirectCallee();
  if (!Callee)
    return unknownCall(E.getType(), Args,
                       "this calls a function through a pointer, so its "
                       "effects are not known");
  if (Callee->isNoReturn()) {
    if (Callee->getBuiltinID() != Builtin::BI__builtin_unreachable)
      failIf({});
    IsReachable = false;
    return {};
  }
  if (std::optional<Value> Result = libraryFunction(E))
    return *Result;

  const auto *Method = dyn_cast<CXXMethodDecl>(Callee);
  if (!Method || !Method->isImplicitObjectMemberFunction()) {
    if (const auto *Member =
            dyn_cast<MemberExpr>(E.getCallee()->IgnoreImpCasts()))
      evaluate(Member->getBase());
    return inlineCall(*Callee, {}, Args);
  }

  const auto *MemberCall = dyn_cast<CXXMemberCallExpr>(&E);
  const Expr *Receiver = MemberCall ? MemberCall->getImplicitObjectArgument()
                                    : Args.consume_front();
  const Place Object = Receiver->getType()->isPointerType()
                           ? dereference(Receiver, 0)
                           : place(Receiver);
  if (isCopy(*Method)) {
    copyObject(Object, place(Args.front()),
               Method->getFunctionObjectParameterType());
    return Value::at(Object);
  }
  if (std::optional<Value> Result = libraryMethod(*Method, Object, Args))
    return *Result;
  if (Method->isVirtual() &&
      Method->getDevirtualizedMethod(Receiver, false) != Method)
    return unknownCall(E.getType(), Args,
                       "this is a virtual call, so its effects are not known");
  if (!isLambdaCallOperator(Method))
    return inlineCall(*Callee, Object, Args);
  const CXXRecordDecl &Closure = *Method->getParent();
  // A lambda that is kept elsewhere may be from another call or iteration.
  const bool IsLocal =
      Object.Steps.empty() && Object.Declared && Vars.isLocal(Object.Declared);
  if (IsLocal && capturesAreCurrent(Closure, Function, Vars))
    return inlineCall(*Callee, ThisObject, Args);

  llvm::DenseMap<const ValueDecl *, FieldDecl *> Fields;
  FieldDecl *OfThis = nullptr;
  Closure.getCaptureFields(Fields, OfThis);
  BindingMap Captured;
  for (const auto &[Var, Field] : Fields)
    Captured[Var] = referent(Object.field(Field), Field->getType());
  Place Enclosing;
  if (OfThis)
    Enclosing = OfThis->getType()->isPointerType()
                    ? contents(Object.field(OfThis), OfThis->getType()).Target
                    : Object.field(OfThis);
  return inlineCall(*Callee, Enclosing, Args, Captured);
}

void Evaluator::construct(const Place &Where, const CXXConstructExpr &E) {
  const CXXConstructorDecl &Constructor = *E.getConstructor();
  if (Constructor.isTrivial() && Constructor.isCopyOrMoveConstructor())
    copyObject(Where, place(E.getArg(0)), E.getType());
  else if (!Constructor.isTrivial() &&
           E.getType().isDestructedType() == QualType::DK_none)
    inlineCall(Constructor, Where, {E.getArgs(), E.getNumArgs()});
}

void Evaluator::runInitializers(const CXXConstructorDecl &Constructor) {
  for (const CXXCtorInitializer *Init : Constructor.inits()) {
    if (const FieldDecl *Field = Init->getAnyMember()) {
      initialize(ThisObject.field(Field), Field->getType(), Init->getInit());
      continue;
    }
    const QualType Type = Init->getInit()->getType();
    initialize(Init->isDelegatingInitializer()
                   ? ThisObject
                   : ThisObject.indexed(Step::Field, Type),
               Type, Init->getInit());
  }
}

Value Evaluator::inlineCall(const FunctionDecl &Callee, const Place &Object,
                            Arguments Args, const BindingMap &Captured) {
  const QualType Type = Callee.getReturnType();
  const FunctionDecl *Definition = nullptr;
  if (!Callee.hasBody(Definition) || Definition->isWeak() ||
      Definition->isVariadic() || Definition->getNumParams() != Args.size() ||
      Definition == &Function || llvm::is_contained(Callees, Definition) ||
      Callees.size() == MaxCallDepth)
    return unknownCall(Type, Args,
                       "this calls '" + Callee.getNameAsString() +
                           "', whose effects are not known");

  // Arguments may call this very function, so all come before any parameter.
  llvm::SmallVector<Place> Homes;
  for (const auto [Parameter, Argument] :
       llvm::zip(Definition->parameters(), Args)) {
    if (Parameter->getType()->isReferenceType()) {
      Homes.push_back(place(Argument));
      continue;
    }
    Homes.push_back(newPrivate(Parameter, Parameter->getType()));
    initialize(Homes.back(), Parameter->getType(), Argument);
  }
  const llvm::SaveAndRestore OwnNames(Bindings);
  for (const auto [Parameter, Home] :
       llvm::zip(Definition->parameters(), Homes))
    Bindings[Parameter] = Home;
  for (const auto &[Var, Home] : Captured)
    Bindings[Var] = Home;
  const llvm::SaveAndRestore OwnThis(ThisObject, Object);

  Callees.push_back(Definition);
  const Region Body = within(Definition->getBody(), [&] {
    if (const auto *Constructor = dyn_cast<CXXConstructorDecl>(Definition))
      runInitializers(*Constructor);
    run(Definition->getBody());
  });
  Callees.pop_back();

  if (Body.Results.empty())
    return unknownValue(Type);
  if (Body.Results.size() > 1 && Type->isRecordType())
    return Value::at(newPrivate(Definition, Type));
  Value Result = Body.Results.back().second;
  for (const auto &[Condition, Earlier] :
       llvm::drop_begin(llvm::reverse(Body.Results)))
    Result = choose(Condition, Earlier, Result, Symbols);
  return Result;
}

} // namespace tma::analysis
