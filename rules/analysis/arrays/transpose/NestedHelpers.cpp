// Functions that allocate or free any matrix stay as they are, and are called
// with the sizes turned.
#include "rules/analysis/arrays/transpose/Nested.h"

#include "rules/analysis/effects/Syntax.h"

using namespace clang;

namespace tma::arrays {
namespace {

/// The parameter that \p E is, if the function uses it only as \p Allowed says.
const ParmVarDecl *onlyAs(const Expr *E, const Program &Code,
                          llvm::function_ref<bool(const Expr *)> IsAllowed) {
  const auto *Parameter = dyn_cast_or_null<ParmVarDecl>(
      E ? analysis::variableOf(E->IgnoreParenCasts()) : nullptr);
  return Parameter && llvm::all_of(Code.entity(Parameter).Mentions, IsAllowed)
             ? Parameter
             : nullptr;
}

} // namespace

bool NestedTransposer::rewriteFactory(const Source &From) {
  const FunctionDecl *Factory =
      HasFixedRows ? nullptr : Code.definitionOf(From.Value);
  const Framed Result =
      Factory ? Vals.definitionOf(From.Value,
                                  Vals.anyCallOf(Code.functionOf(From.Value)))
              : Framed{};
  const Entity *Local = Result.E ? originOf(Result.E, Code).Holder : nullptr;
  if (!Local || !isAutomatic(*Local) || isa<ParmVarDecl>(Local->decl()))
    return false;
  std::vector<Source> Made = sourcesOf(*Local, Code);
  std::erase_if(Made,
                [](const Source &S) { return S.Kind == Source::Nothing; });
  if (Made.size() != 1 || Made.front().Kind != Source::Allocation)
    return false;
  // It must do nothing but allocate, so that it treats both sizes alike.
  const RowLoop Loop = rowLoopAfter(Made.front());
  const Expr *Rows = countOf(Made.front(), elementTypeOf(heldType(*Local)));
  const Expr *Columns = rowLengthOf(Made.front(), *Result.In).E;
  const bool OnlyAllocates =
      llvm::all_of(Local->Mentions, [&](const Expr *Mention) {
        const Use Each = useOf(Mention, Code);
        const Use::UseKind Kind = Each.Kind == Use::Element
                                      ? useOf(cast<Expr>(Each.By), Code).Kind
                                      : Each.Kind;
        return Each.Target == From.Holder || Kind == Use::Test ||
               Kind == Use::Size ||
               isa<UnaryExprOrTypeTraitExpr>(
                   Code.parentOf(Code.parentOf(Each.By))
                       ? Code.parentOf(Code.parentOf(Each.By))
                       : Each.By) ||
               (Kind == Use::Refill &&
                (Each.Kind == Use::Refill ||
                 Code.encloses(Loop.Statement, Mention)));
      });
  const auto IsSize = [&](const Expr *Mention) {
    return llvm::any_of(
        std::array{Rows, Columns, Loop.Limit},
        [&](const Expr *Size) { return Size && Code.encloses(Size, Mention); });
  };
  const ParmVarDecl *First = onlyAs(Rows, Code, IsSize);
  const ParmVarDecl *Second = onlyAs(Columns, Code, IsSize);
  if (!OnlyAllocates || !First || !Second ||
      (Loop.Limit && onlyAs(Loop.Limit, Code, IsSize) != First))
    return false;
  const Call Making = *Call::of(From.Value);
  const Expr *A = Making.Arguments[First->getFunctionScopeIndex()];
  const Expr *B = Making.Arguments[Second->getFunctionScopeIndex()];
  return A == B || (isPure(A, Code) && isPure(B, Code) && Text.exchange(A, B));
}

bool NestedTransposer::rewriteRelease(const Use &Loan) {
  if (HasFixedRows || !isa<ParmVarDecl>(Loan.Target->decl()) ||
      hiddenAccessTo(*Loan.Target, Code))
    return false;
  const Expr *Limit = nullptr;
  for (const Expr *Mention : mentionsOf(*Loan.Target, Code)) {
    const Use Each = useOf(Mention, Code);
    if (Each.Kind == Use::Release || Each.Kind == Use::Test)
      continue;
    const Use OfRow =
        Each.Kind == Use::Element ? useOf(cast<Expr>(Each.By), Code) : Use{};
    if (OfRow.Kind != Use::Release || Limit)
      return false;
    Limit = rowLoopOf(OfRow).Limit;
    if (!Limit)
      return false;
  }
  const Expr *Array = originOf(Loan.Whole, Code).Value;
  const ParmVarDecl *Rows = onlyAs(Limit, Code, [&](const Expr *Mention) {
    return Code.encloses(Limit, Mention);
  });
  return Limit &&
         (isSquare(Array) ||
          (Rows &&
           turn(Call::of(Loan.By)->Arguments[Rows->getFunctionScopeIndex()],
                Side::Rows, Array)));
}

} // namespace tma::arrays
