// Whether an element's address is used for more than that element.
#include "rules/analysis/arrays/flow/ArrayFlow.h"

using namespace clang;

namespace tma::arrays {
namespace {

class EscapeSearch {
public:
  explicit EscapeSearch(const Program &Code) : Code(Code) {}

  /// \p E is the element itself or a part of it.
  const Stmt *fromElement(const Expr *E) {
    if (!E->isGLValue())
      return nullptr;
    if (const Entity *Target = Code.initializedBy(E))
      return throughHolder(*Target, E, /*IsPointer=*/false);
    const auto *Parent = dyn_cast_or_null<Expr>(Code.parentOf(E));
    if (!Parent || isa<UnaryExprOrTypeTraitExpr>(Parent))
      return nullptr;
    if (const auto *Unary = dyn_cast<UnaryOperator>(Parent);
        Unary && Unary->getOpcode() == UO_AddrOf)
      return fromPointer(Unary);
    if (const auto *Cast = dyn_cast<CastExpr>(Parent)) {
      if (Cast->getCastKind() == CK_LValueBitCast)
        return Cast;
      if (Cast->getCastKind() == CK_ArrayToPointerDecay)
        return fromPointer(Cast, /*MayIndex=*/true);
    }
    const std::optional<Call> Made = Call::of(Parent);
    if (!Made)
      return fromElement(Parent);
    if (Made->is({"addressof", "ref", "cref"}) ||
        (!Made->Callee && !Parent->isTypeDependent()))
      return Parent;
    return Made->IsLibrary ? fromElement(Parent) : nullptr;
  }

private:
  /// With \p MayIndex, it points to an array within the element.
  const Stmt *fromPointer(const Expr *E, bool MayIndex = false) {
    if (const Entity *Target = Code.initializedBy(E))
      return throughHolder(*Target, E, /*IsPointer=*/true);
    const auto *Parent = dyn_cast_or_null<Expr>(Code.parentOf(E));
    if (!Parent)
      return nullptr;
    const auto *Cast = dyn_cast<CastExpr>(Parent);
    if (Cast && Cast->getCastKind() == CK_PointerToBoolean)
      return nullptr;
    if (isa<ParenExpr>(Parent) ||
        (Cast && (llvm::is_contained({CK_NoOp, CK_LValueToRValue},
                                     Cast->getCastKind()) ||
                  Cast->getType()->isVoidPointerType())))
      return fromPointer(Parent, MayIndex);
    const std::optional<Subscript> Element = Subscript::of(Parent);
    if (isa<MemberExpr>(Parent) || (Element && (!Element->Index || MayIndex)))
      return fromElement(Parent);
    const std::optional<Call> Made = Call::of(Parent);
    const bool TakesOne =
        Made && Made->IsLibrary &&
        (Made->is({"scanf", "fscanf", "sscanf", "__builtin_prefetch"}) ||
         llvm::StringRef(Made->Name).starts_with("__sync_")) &&
        !E->getType()->getPointeeType()->isCharType();
    return TakesOne || isa<AtomicExpr>(Parent) ? nullptr : Parent;
  }

  const Stmt *throughHolder(const Entity &Holder, const Expr *Given,
                            bool IsPointer) {
    const auto *Function = dyn_cast<FunctionDecl>(&Holder.decl());
    const QualType Type =
        Function ? Function->getReturnType() : Holder.decl().getType();
    if (!IsPointer && !Type->isReferenceType())
      return nullptr;
    if (!Seen.insert(&Holder).second)
      return nullptr;
    // The callers that are out of sight give it arguments, but get none.
    if (hiddenAccessTo(Holder, Code) &&
        !(isa<ParmVarDecl>(Holder.decl()) && !Holder.Mentions.empty()))
      return Given;
    for (const Expr *Mention : mentionsOf(Holder, Code))
      if (const Stmt *Escape =
              IsPointer ? fromPointer(Mention) : fromElement(Mention))
        return Escape;
    return nullptr;
  }

  const Program &Code;
  llvm::DenseSet<const Entity *> Seen;
};

} // namespace

const Stmt *escapeOf(const Expr *Element, const Program &Code) {
  return EscapeSearch(Code).fromElement(Element);
}

} // namespace tma::arrays
