// What the standard library promises, which is more than its source shows: a
// vector's pointer, for one, leads to storage that nothing else owns.
#include "rules/analysis/effects/Evaluator.h"

#include "rules/analysis/effects/Builtins.h"

#include "clang/Basic/Builtins.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace clang;

namespace tma::analysis {
namespace {

llvm::StringRef nameOf(const FunctionDecl &Function) {
  if (Function.isOverloadedOperator())
    return getOperatorSpelling(Function.getOverloadedOperator());
  return Function.getIdentifier() ? Function.getName() : "";
}

} // namespace

bool Evaluator::isPure(const FunctionDecl &Callee) const {
  return onlyComputes(Callee, Function);
}

std::optional<Value> Evaluator::libraryFunction(const CallExpr &E) {
  const FunctionDecl &Callee = *E.getDirectCallee();
  const llvm::StringRef Name = nameOf(Callee);
  const QualType Type = E.getType();
  const bool IsStd = Callee.isInStdNamespace() && !isa<CXXMethodDecl>(Callee);

  if (Name == "__builtin_expect")
    return evaluate(E.getArg(0));
  if (IsStd && E.getNumArgs() == 1 &&
      llvm::is_contained({"move", "forward", "as_const", "addressof"}, Name))
    return evaluate(E.getArg(0));

  if (const std::optional<Selection> Picks = selectionOf(E);
      Picks && Type->isArithmeticType()) {
    llvm::SmallVector<Polynomial, 3> Operands;
    for (const Expr *Argument : E.arguments())
      if (const std::optional<Polynomial> Number = read(Argument).Integer)
        Operands.push_back(exact(*Number, Type));
    Value Result;
    if (Operands.size() == E.getNumArgs()) {
      Result.Integer =
          Symbols.apply(Picks == Selection::Min ? Symbol::Min : Symbol::Max,
                        {Operands[0], Operands[1]}, {});
      if (Picks == Selection::Clamp)
        Result.Integer =
            Symbols.apply(Symbol::Min, {*Result.Integer, Operands[2]}, {});
    }
    const Place Copy = temporary(&E, Result);
    Privates.back().IsSnapshot = true;
    return Value::at(Copy);
  }

  // `std::min({a, b, c})`
  const auto *List =
      IsStd && E.getNumArgs() == 1 && llvm::is_contained({"min", "max"}, Name)
          ? dyn_cast<CXXStdInitializerListExpr>(E.getArg(0)->IgnoreImplicit())
          : nullptr;
  if (const auto *Items =
          List ? dyn_cast<InitListExpr>(List->getSubExpr()->IgnoreImplicit())
               : nullptr;
      Items && Type->isArithmeticType()) {
    std::vector<Polynomial> Operands;
    for (const Expr *Item : Items->inits())
      if (const std::optional<Polynomial> Number = evaluate(Item).Integer)
        Operands.push_back(*Number);
    return unknownValue(Type, std::move(Operands));
  }

  // The text of the call is the only way to spell its result.
  if (Callee.getBuiltinID() == Builtin::BIstrlen && Callees.empty()) {
    const Place First = place(E.getArg(0));
    if (First.Root == Place::Private || First.Root == Place::Unknown ||
        First.Steps.empty() || First.Steps.back().Kind == Step::Field ||
        First.varies() || Known.isWritten(First)) {
      obstacle("this measures a string that may change within the loop");
      return unknownValue(Type);
    }
    const Polynomial Length = noted(Symbols.length(First));
    const Polynomial Position = Symbols.unknown();
    const llvm::SaveAndRestore Scanning(Now);
    llvm::append_values(Now.Domain, Position, Length - Position);
    record(offset(First, Position), First.type(), /*Writes=*/false);
    return Value{Length};
  }

  if (!isPure(Callee) || E.isGLValue())
    return std::nullopt;
  std::vector<Polynomial> Operands;
  for (const Expr *Argument : E.arguments())
    if (const std::optional<Polynomial> Number = evaluate(Argument).Integer)
      Operands.push_back(*Number);
  if (Operands.size() == 1 && llvm::is_contained({"abs", "labs"}, Name))
    return Value{Symbols.apply(Symbol::Max, {Operands[0], -Operands[0]}, {})};
  return unknownValue(Type, std::move(Operands));
}

std::optional<std::pair<Place, Polynomial>>
Evaluator::elementsOf(const Place &Container, QualType Type) {
  if (const ConstantArrayType *Array = AST.getAsConstantArrayType(Type))
    return std::pair(Container.indexed(Step::Element, Array->getElementType()),
                     Array->getSExtSize());
  const llvm::StringRef Name = containerName(Type);
  if (Name.empty())
    return std::nullopt;
  const TemplateArgumentList &Arguments =
      llvm::cast<ClassTemplateSpecializationDecl>(Type->getAsCXXRecordDecl())
          ->getTemplateArgs();
  if (Name == "array")
    return std::pair(Container.indexed(Step::Element, Arguments[0].getAsType()),
                     Arguments[1].getAsIntegral().getExtValue());

  const bool Owns =
      Name == "valarray" || Name == "basic_string" ||
      (Name == "unique_ptr" &&
       containerName(Arguments[1].getAsType()) == "default_delete") ||
      (Name == "vector" && !Arguments[0].getAsType()->isBooleanType());
  if (!Owns)
    return std::nullopt;
  QualType Element = Arguments[0].getAsType();
  if (Name == "unique_ptr" && Element->isArrayType())
    Element = AST.getAsArrayType(Element)->getElementType();
  const Place First = Container.indexed(Step::Owned, Element);
  if (Known.ResizesVector && Known.isWritten(First))
    return std::pair(First, Symbols.unknown());
  // This vector could be the one that grows, which only a guard can rule out.
  if (Known.ResizesVector && Element->isArithmeticType())
    record(First, Element, /*Writes=*/false);
  return std::pair(First, noted(Symbols.length(Container)));
}

std::optional<Value> Evaluator::libraryMethod(const CXXMethodDecl &Method,
                                              const Place &Object,
                                              Arguments Args) {
  const auto Elements =
      elementsOf(Object, Method.getFunctionObjectParameterType());
  if (!Elements)
    return std::nullopt;
  const auto &[First, Length] = *Elements;
  const llvm::StringRef Name = nameOf(Method);

  const bool IsNumberVector =
      containerName(Method.getFunctionObjectParameterType()) == "vector" &&
      First.type()->isArithmeticType();
  if (IsNumberVector && Name == "push_back" && Object.Root != Place::Private) {
    read(Args[0]);
    record(offset(First, Symbols.unknown()), First.type(), /*Writes=*/true);
    Out->Accesses.back().Appends = Known.ResizesVector = true;
    return Value{};
  }
  if (Args.size() == 1 && Args[0]->getType()->isIntegerType() &&
      (Name == "[]" || Name == "at")) {
    const Polynomial Index = modular(Args[0]);
    if (Name == "at") {
      failIf({negated(Index)});
      failIf({Index - Length});
    }
    return Value::at(offset(First, Index));
  }
  if (Args.empty()) {
    if (Name == "size" || Name == "length")
      return Value{Length};
    if (Name == "empty")
      return Value{Symbols.select(-Length, 1, 0)};
    if (Name == "back")
      return Value::at(offset(First, Length - 1));
    if (llvm::is_contained({"data", "c_str", "front", "get", "*", "->"}, Name))
      return Value::at(First);
  }
  if (First.Steps.back().Kind != Step::Owned)
    return std::nullopt;
  return unknownCall(Method.getReturnType(), Args,
                     "this calls '" + Method.getNameAsString() +
                         "', whose effect on the container is not modelled");
}

} // namespace tma::analysis
