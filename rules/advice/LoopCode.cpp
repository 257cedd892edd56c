#include "rules/advice/LoopCode.h"

#include "rules/advice/TextSpan.h"

namespace tma {

std::vector<CompiledLoop> compiledLoops(const Site &Loop,
                                        const UnitContext &Unit) {
  const Profile &P = Unit.Recorded;
  TextSpans Spans(Unit.AST.getSourceManager(), P);
  const std::optional<TextSpan> Own = Spans.of(Loop.Node->getSourceRange());
  if (!Own)
    return {};
  std::vector<TextSpan> Others;
  for (const auto &Each : Unit.Sites)
    if (const auto Span = Each->isLoop() || isAlgorithmCall(*Each->Node)
                              ? Spans.of(Each->Node->getSourceRange())
                              : std::nullopt;
        Span && Span != Own &&
        !Span->contains(
            {NoIndex, Own->File, Own->Begin.first, Own->Begin.second}))
      Others.push_back(*Span);
  // Frames go from the innermost callee outwards.
  const auto Closes = [&](const Instruction &Latch) {
    for (const Frame &At : Latch.Frames) {
      if (llvm::any_of(Others, [&](const auto &S) { return S.contains(At); }))
        return false;
      if (Own->contains(At))
        return true;
    }
    return false;
  };

  std::map<std::pair<uint32_t, uint32_t>, CompiledLoop> Found;
  for (const auto [InModule, M] : llvm::enumerate(P.Modules))
    for (const auto [Index, L] : llvm::enumerate(M.Loops)) {
      const Instruction *Latch = P.instructionAt({uint32_t(InModule), L.Latch});
      if (L.Mix.Instructions == 0 || !Latch || !Closes(*Latch))
        continue;
      CompiledLoop &New = Found[{InModule, Index}] = {L.Mix};
      if (L.Entries != 0)
        New.Trips = double(L.Iterations) / double(L.Entries);
      if (Latch->Unit != NoIndex)
        New.Built = &P.Units[Latch->Unit];
    }
  const auto Total = static_cast<double>(P.totalSamples());
  for (const StackNode &Top : P.Stacks)
    if (const Instruction *I =
            Top.Samples ? P.instructionAt(Top.Code) : nullptr)
      if (const auto In = Found.find({Top.Code.Module, I->Loop});
          In != Found.end())
        In->second.Share += double(Top.Samples) / Total;

  auto Loops = llvm::to_vector(llvm::make_second_range(Found));
  std::ranges::stable_sort(Loops, std::greater(), &CompiledLoop::Share);
  return {Loops.begin(), Loops.end()};
}

} // namespace tma
