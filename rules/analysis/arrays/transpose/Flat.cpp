// Finds all that shares the layout of a flat matrix, and sorts its uses into
// subscripts and sweeps.
#include "rules/analysis/arrays/transpose/Sweeps.h"

#include "rules/analysis/effects/Syntax.h"

using namespace clang;

namespace tma::arrays {
namespace {

bool isAboutStorage(const Use &Each) {
  return llvm::is_contained({Use::Refill, Use::Release, Use::Test, Use::Length,
                             Use::Size, Use::Named},
                            Each.Kind);
}

class FlatTransposer {
public:
  explicit FlatTransposer(Family &Arrays)
      : Arrays(Arrays), Code(Arrays.Code), Indices(Arrays, Interior) {}

  bool run(Transposed &Done) {
    if (!Arrays.grow([&](const Entity &Holder) { return examine(Holder); }))
      return false;
    findInterior();
    std::vector<const Expr *> Elements;
    llvm::MapVector<const Stmt *, Sweep> Sweeps;
    for (const auto &[Each, Whole] : Uses) {
      const bool IsInside = isInterior(Each.Whole);
      if (Whole && !IsInside)
        Sweeps.insert({Whole->By, *Whole});
      else if (Each.Kind == Use::Element)
        Elements.push_back(cast<Expr>(Each.By));
      else
        return Arrays.refuse(Each);
    }
    llvm::copy_if(Offsets, std::back_inserter(Elements),
                  [&](const Expr *Offset) {
                    return isUncalled(Code.functionOf(Offset), Code) &&
                           !Code.isPattern(Offset) &&
                           isa<ReturnStmt>(useOf(Offset, Code).By);
                  });
    if (!Indices.plan(Elements))
      return false;
    const size_t Planned = Elements.size();
    for (const Sweep &Each : llvm::make_second_range(Sweeps))
      if (!settle(Each, Elements, Done))
        return false;
    if (Elements.size() > Planned && !Indices.plan(Elements))
      return false;
    for (const Expr *Offset : Offsets)
      if (!Indices.covers(Offset))
        return Arrays.Text.block(
            Offset, "nothing shows which elements this pointer is meant for");
    return Indices.write(Done);
  }

private:
  /// A loop that cannot be rewritten as a whole leaves its subscripts.
  bool settle(const Sweep &Each, std::vector<const Expr *> &Elements,
              Transposed &Done) {
    if (Each.IsBlind && llvm::all_of(Each.Arrays, [&](const Expr *Other) {
          return Arrays.has(Other) && !isInterior(Other) &&
                 (Other == Each.Arrays.front() || Code.isPattern(Other) ||
                  Indices.haveOneShape(Each.Arrays.front(), Other));
        })) {
      Done.Unaffected.insert(Each.By);
      return true;
    }
    if (llvm::none_of(Each.Arrays, [&](auto *E) { return isInterior(E); }) &&
        rewriteSweep(Each, Arrays, Indices, Done))
      return true;
    for (const auto &[Array, Element] : llvm::zip(Each.Arrays, Each.Elements))
      if (Arrays.has(Array) && !isInterior(Array))
        Elements.push_back(Element);
    return !Each.Elements.empty() || Arrays.refuse({.By = Each.By});
  }

  /// Whether a holder treats its array the same in any layout, so that it may
  /// serve transposed arrays and others.
  bool isIndifferent(const Entity &Holder, const Entity *Result = nullptr) {
    if (const auto [Known, IsNew] = Indifferent.try_emplace(&Holder, false);
        !IsNew)
      return Known->second;
    const auto IsBlind = [&](const Expr *Mention) {
      const Use Each = useOf(Mention, Code);
      if (Each.Kind == Use::Flow)
        return Each.Target == Result || (isAutomatic(*Each.Target) &&
                                         isIndifferent(*Each.Target, Result));
      if (isAboutStorage(Each))
        return Each.Kind != Use::Refill || Result;
      const std::optional<Sweep> Whole = sweepOf(Each, Arrays.All);
      return Whole && Whole->IsBlind &&
             llvm::all_of(Whole->Arrays, [&](const Expr *Array) {
               return originOf(Array, Code).Holder == &Holder;
             });
    };
    return Indifferent[&Holder] =
               isAutomatic(Holder) && !hiddenAccessTo(Holder, Code) &&
               llvm::all_of(mentionsOf(Holder, Code), IsBlind);
  }

  /// Whether each call gives new storage whose layout is yet to be chosen.
  bool isFactory(const Entity &Function, const Entity &Holder,
                 unsigned Depth = 0) {
    constexpr unsigned MaxDepth = 4;
    return Depth < MaxDepth && !hiddenAccessTo(Holder, Code) &&
           llvm::all_of(
               sourcesOf(Holder, Code),
               [&](const Source &From) {
                 if (From.Kind != Source::Held)
                   return From.Kind == Source::Nothing ||
                          (From.Kind == Source::Allocation && !From.Keeps);
                 if (isa<FunctionDecl>(From.Holder->decl()))
                   return isFactory(*From.Holder, *From.Holder, Depth + 1);
                 return !isa<ParmVarDecl>(From.Holder->decl()) &&
                        isIndifferent(*From.Holder, &Function) &&
                        isFactory(Function, *From.Holder, Depth + 1);
               });
  }

  bool examine(const Entity &Holder) {
    const QualType Element = elementTypeOf(heldType(Holder));
    if (!heldType(Holder)->isDependentType() &&
        (Element.isNull() || !elementTypeOf(Element).isNull() ||
         Element.isVolatileQualified()) &&
        !(!Element.isNull() && Element->isPointerType()))
      return Arrays.Text.block(Holder.decl(),
                               "'" + Holder.name() +
                                   "' sees the elements as something else");
    for (const Source &From : sourcesOf(Holder, Code))
      if (!examine(From, Holder))
        return false;
    return llvm::all_of(mentionsOf(Holder, Code), [&](const Expr *Mention) {
      return examine(useOf(Mention, Code), Holder);
    });
  }

  bool examine(const Source &From, const Entity &Holder) {
    switch (From.Kind) {
    case Source::Offset:
      Interior.insert(&Holder);
      return examine(originOf(Advance::of(From.Value).Pointer, Code), Holder);
    case Source::Held:
      if (!isa<FunctionDecl>(From.Holder->decl()) ||
          !isFactory(*From.Holder, *From.Holder))
        Arrays.join(*From.Holder);
      return true;
    case Source::Allocation:
      checkResize(From, Holder, Arrays);
      return true;
    case Source::Nothing:
      return true;
    default:
      return Arrays.refuse(From, Holder);
    }
  }

  bool examine(const Use &Each, const Entity &Holder) {
    if (isAboutStorage(Each))
      return true;
    if (Each.Kind == Use::Flow) {
      if (isa<ParmVarDecl>(Each.Target->decl()) && isIndifferent(*Each.Target))
        Loans.push_back(Each);
      else if (heldType(*Each.Target)->isVoidPointerType())
        return Arrays.refuse(Each);
      else
        Arrays.join(*Each.Target);
      return true;
    }
    if (isa<CompoundAssignOperator>(Each.By) && isAutomatic(Holder) &&
        !isa_and_nonnull<ImplicitCastExpr>(Code.parentOf(Each.By))) {
      Interior.insert(&Holder);
      return true;
    }
    const std::optional<Sweep> Whole = sweepOf(Each, Arrays.All);
    const Expr *Onward = nullptr;
    if (Each.Kind == Use::Offset && !Whole)
      Onward = cast<Expr>(Each.By);
    if (Each.Kind == Use::Element)
      if (const Stmt *Escape = escapeOf(cast<Expr>(Each.By), Code)) {
        Onward = dyn_cast_or_null<UnaryOperator>(Code.parentOf(Each.By));
        if (!Onward || originOf(Onward, Code).Kind != Source::Offset)
          return Arrays.Text.block(Escape, "this may reach the elements beside "
                                           "the one whose address it is given");
      }
    if (Onward) {
      Offsets.push_back(Onward);
      return examine(useOf(Onward, Code), Holder);
    }
    // What a copy reads and what it writes have one layout.
    if (Whole && Whole->IsBlind && Call::of(Whole->By))
      for (const Expr *Other : Whole->Arrays)
        if (const Entity *Partner = originOf(Other, Code).Holder)
          Arrays.join(*Partner);
    Uses.emplace_back(Each, Whole);
    return Whole || Each.Kind == Use::Element || Arrays.refuse(Each);
  }

  bool isInterior(const Expr *Array) const {
    const Source From = originOf(Array, Code);
    return From.Kind == Source::Offset || Interior.contains(From.Holder);
  }

  void findInterior() {
    for (size_t Before = SIZE_MAX;
         std::exchange(Before, Interior.size()) != Interior.size();)
      for (const Entity *Holder : Arrays.Holders)
        for (const Source &From : sourcesOf(*Holder, Code))
          if (Interior.contains(From.Holder))
            Interior.insert(Holder);
    for (const Use &Loan : Loans)
      if (isInterior(Loan.Whole))
        Uses.emplace_back(Loan, std::nullopt);
  }

  Family &Arrays;
  const Program &Code;
  Entities Interior;
  Subscripts Indices;
  std::vector<std::pair<Use, std::optional<Sweep>>> Uses;
  std::vector<Use> Loans;
  std::vector<const Expr *> Offsets;
  std::map<const Entity *, bool> Indifferent;
};

} // namespace

bool transposeFlat(Family &Arrays, Transposed &Done) {
  return FlatTransposer(Arrays).run(Done);
}

} // namespace tma::arrays
