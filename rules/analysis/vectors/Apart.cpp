#include "rules/analysis/vectors/Apart.h"

#include "rules/analysis/vectors/Callees.h"

namespace tma::analysis {
namespace {

// The test of all pairs takes about a second at this size.
constexpr size_t MaxAccesses = 200;

/// Whether it stays where it is, and no proof rests on its value.
bool isMereData(const Access &A, const LoopNest &Nest) {
  const auto Mentions = [&](const Polynomial &Value) {
    return Value.anySymbol([&](const Symbol &S) { return S.Where == A.Where; });
  };
  for (const Node &N : Nest.nodes()) {
    for (const Access &Each : N.Does.Accesses)
      if (llvm::any_of(
              llvm::map_range(Each.Where.Steps, std::mem_fn(&Step::Index)),
              Mentions))
        return false;
    for (const Failure &F : N.Does.Failures)
      if (llvm::any_of(F.When.Domain, Mentions))
        return false;
    if (N.Loop && llvm::any_of(N.Loop->Bounds, Mentions))
      return false;
  }
  return (A.Where.varies() || callsLambda(A.Source)) &&
         !A.Where.type()->isPointerType() && !staysACall(A.Source);
}

} // namespace

llvm::Error keepApart(NestEdit &Edit, bool DataToo) {
  const LoopNest &Nest = Edit.Nest;
  if (Edit.Accesses.size() > MaxAccesses)
    return Nest.refuse(Edit.Root.Source,
                       "the loops have too many accesses to analyse");
  for (const Node &N : Nest.nodes()) {
    if (!N.Does.Obstacles.empty())
      return llvm::make_error<Refusal>(N.Does.Obstacles.front());
    for (const Failure &F : N.Does.Failures)
      if (!Edit.Needs.exclude(F))
        return Nest.refuse(F.Source, "this may throw, abort or go out of "
                                     "range, which ends the loop early");
  }
  for (const auto &[In, Write] : Edit.Accesses) {
    if (Write.Appends)
      return Nest.refuse(Write.Source, "this may have to grow its vector");
    for (const PlacedAccess &Each : Edit.Accesses) {
      const Access &Other = Each.What;
      const Relation Between = Nest.Aliases.relate(Write.Where, Other.Where);
      if (!Write.Writes ||
          (Between.Kind == Relation::SameRows
               ? Edit.Apart->separateRows(Write.Where, Other.Where)
               : Between.Kind != Relation::MayOverlap ||
                     (!DataToo && isMereData(Write, Nest) &&
                      isMereData(Other, Nest)) ||
                     Edit.Apart->separate(Between.First, Between.Second)))
        continue;
      Edit.Agreed.Untestable = {&Write, &Other};
    }
  }
  return llvm::Error::success();
}

bool needsFallback(const NestEdit &Edit) {
  const LoopNest &Nest = Edit.Nest;
  Conjunction Passed;
  for (const Polynomial &Condition : Edit.Needs.conditions()) {
    const Conjunction Fails = Passed + Conjunction{negated(Condition)};
    for (const Node &N : Nest.nodes()) {
      for (const Access &A : N.Does.Accesses)
        if (A.Writes && Nest.solver().mayHold(Fails + A.When.Domain))
          return true;
      for (const Failure &F : N.Does.Failures)
        if (Nest.solver().mayHold(Fails + F.When.Domain))
          return true;
    }
    Passed.push_back(Condition);
  }
  return !Edit.Needs.rowLengths().empty();
}

} // namespace tma::analysis
