// Whether a function's parameters and result may change their types.
#include "rules/analysis/columns/walk/Reach.h"
#include "rules/analysis/columns/walk/Walker.h"
#include "rules/analysis/effects/Syntax.h"

using namespace clang;
using llvm::StringRef;

namespace tma::analysis::columns {

bool Walker::takesStandIns(const FunctionDecl &Callee) const {
  return isMovable(&Callee) ||
         llvm::none_of(Callee.redecls(), [&](const FunctionDecl *Each) {
           return isRecord(Each->getLexicalDeclContext());
         });
}

bool Walker::toleratesCopies(const FunctionDecl &Callee) const {
  if (Callee.isDefaulted())
    return true;
  // Any other result might refer to the copy.
  const QualType Result = Callee.getReturnType();
  const StringRef Class = containerName(Result.getNonReferenceType());
  const bool IsValue = Result->isVoidType() || Result->isArithmeticType() ||
                       Result->isEnumeralType() ||
                       (Result->isReferenceType() ? Class.ends_with("stream")
                                                  : Class == "basic_string");
  if (!Callee.hasBody() || !IsValue)
    return false;
  const Reach During(Callee.getBody(), *this);
  return !During.mayWriteElements() &&
         llvm::none_of(During.Code, [&](const Stmt *S) {
           const auto *E = dyn_cast<Expr>(S);
           const auto *Unary = dyn_cast<UnaryOperator>(S);
           return (Unary && Unary->getOpcode() == UO_AddrOf) ||
                  (E && isa<CXXThisExpr>(E) &&
                   !isa_and_nonnull<MemberExpr>(consumerOf(E)));
         });
}

std::vector<Slot> Walker::signatureOf(const FunctionDecl &Function) const {
  std::vector<Slot> Slots{slotOf(Function)};
  for (const ParmVarDecl *Each : Function.parameters())
    Slots.push_back(slotOf(*Each));
  // A container's type changes wherever it is written.
  llvm::erase_if(Slots, [](const Slot &Each) {
    return Each.empty() || isOfContainers(Each);
  });
  return Slots;
}

/// Pointers that pass through function pointers change together.
void Walker::visitFunctionAddress(const Expr &Name,
                                  const FunctionDecl &Function) {
  for (const Slot &Each : signatureOf(Function))
    if (!isReference(Each) && Each != slotOf(Function) &&
        Function.hasPrototype())
      unify(Each, Unnamed);
    else
      block(Each, Name.getSourceRange(),
            "the address of this function is taken, so its type cannot change");
  for (const ParmVarDecl *Each : Function.parameters())
    if (kindOf(Each->getType()) == Kind::Pointer)
      for (const Stmt *Outer = consumerOf(&Name);
           isa_and_nonnull<CastExpr, UnaryOperator>(Outer);
           Outer = consumerOf(Outer))
        if (const auto *Cast = dyn_cast<CastExpr>(Outer);
            Cast && Cast->getCastKind() == CK_BitCast)
          block(Unnamed, Name.getSourceRange(),
                "this function is cast to another type");
}

void Walker::visitIndirectCall(const CallExpr &Call) {
  QualType Type = Call.getCallee()->getType();
  const auto *Prototype =
      (Type->isPointerType() ? Type->getPointeeType() : Type)
          ->getAs<FunctionProtoType>();
  if (!Prototype)
    return;
  for (const auto [Parameter, Value] :
       llvm::zip(Prototype->param_types(), Call.arguments()))
    if (kindOf(Parameter) == Kind::Pointer && !Parameter->isReferenceType())
      bindPointer(Unnamed, Parameter, Value);
}

/// A call that needs a conversion to a stand-in could go to another overload.
void Walker::checkOverloads(const FunctionDecl &Function) {
  for (const ParmVarDecl *Own : Function.parameters()) {
    const Slot Of = slotOf(*Own);
    if (Of.empty() || isOfContainers(Of))
      continue;
    for (const NamedDecl *Each :
         Function.getDeclContext()->getRedeclContext()->lookup(
             Function.getDeclName())) {
      const FunctionDecl *Rival = Each->getAsFunction();
      if (!Rival || isInLibrary(*Rival) ||
          declaresSameEntity(Rival, &Function) ||
          declaresSameEntity(Each, Function.getPrimaryTemplate()) ||
          Rival->getNumParams() != Function.getNumParams())
        continue;
      const QualType Theirs =
          Rival->getParamDecl(Own->getFunctionScopeIndex())->getType();
      if (Theirs.getNonReferenceType()->isTemplateTypeParmType() ||
          (isReference(Of) && kindOf(Theirs) == Kind::Element &&
           !AST.hasSameType(Theirs, Own->getType())))
        block(Of, Rival->getLocation(),
              "calls could come to this overload instead");
    }
  }
}

void Walker::checkFunction(const FunctionDecl &Function) {
  const auto *Member = dyn_cast<CXXMethodDecl>(&Function);
  if (Function.isThisDeclarationADefinition() || Function.isPureVirtual())
    Known.Seeds.insert(definitionOf(Function));
  checkOverloads(Function);
  vouchForComparison(Function);
  vouchForAllocator(Function);
  std::vector<Slot> Slots = signatureOf(Function);
  if (isMovable(&Function)) {
    moveMethod(*Member);
    for (const Slot &Each : Slots)
      flow(Each, thisOf(Function));
    Slots.push_back(thisOf(Function));
  } else if (!Function.isTemplateInstantiation()) {
    for (const ParmVarDecl *Each : Function.parameters())
      if (const Slot Of = slotOf(*Each); isOfContainers(Of))
        Slots.push_back(Of);
  }
  for (const ParmVarDecl *Each : Function.parameters())
    if (Each->getType()->isPointerType())
      Slots.push_back("part " + keyOf(*Each));
  if (!Function.isDefined() && Function.isUsed())
    for (const Slot &Each : Slots) {
      Known.Followed.emplace(Each, nameOf(Function));
      blockWithout(Each, definitionOf(Function), Function.getLocation(),
                   "'" + nameOf(Function) + "' is not defined in the project");
    }
  if (Member)
    for (const CXXMethodDecl *Base : Member->overridden_methods())
      for (const auto &[Own, Theirs] :
           llvm::zip(signatureOf(Function), signatureOf(*Base))) {
        unify(Own, Theirs);
        unify(addressOf(Own), addressOf(Theirs));
      }
}

} // namespace tma::analysis::columns
