#include "profiler/merge/Code.h"

#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace tma::merge {
namespace {

using Patterns = std::vector<AccessPattern>;

/// Strides may differ, as they do over matrices of several sizes.
bool agree(const Patterns &A, const Patterns &B) {
  return std::ranges::equal(A, B, [](const auto &X, const auto &Y) {
    return std::tie(X.Kind, X.Reads, X.Writes) ==
           std::tie(Y.Kind, Y.Reads, Y.Writes);
  });
}

/// The widest pass speaks for the rest, as it does within one run.
void widen(Patterns &Sum, const Patterns &Part) {
  for (const auto &[Known, New] : zip(Sum, Part)) {
    const uint64_t Footprint = std::max(Known.Footprint, New.Footprint);
    if (New.Span > Known.Span)
      Known = New;
    Known.Footprint = Footprint;
  }
}

void addBallots(Instruction &Sum, Instruction &Part, const Adder &By) {
  if (Part.Ballots.empty() &&
      !(Part.Accesses.empty() && Part.CalleeAccesses.empty()))
    Part.Ballots.push_back({std::move(Part.Accesses),
                            std::move(Part.CalleeAccesses),
                            std::max<uint64_t>(Part.Traced, 1)});
  for (const Ballot &New : Part.Ballots) {
    auto Known = find_if(Sum.Ballots, [&](const Ballot &B) {
      return agree(B.Accesses, New.Accesses) &&
             agree(B.CalleeAccesses, New.CalleeAccesses);
    });
    if (Known == Sum.Ballots.end())
      Known = Sum.Ballots.insert(Known, {New.Accesses, New.CalleeAccesses});
    widen(Known->Accesses, New.Accesses);
    widen(Known->CalleeAccesses, New.CalleeAccesses);
    By.add(Known->Votes, New.Votes);
  }
}

void addMisses(std::optional<Misses> &Sum, const std::optional<Misses> &Part,
               const Adder &By) {
  if (!Part)
    return;
  if (!Sum)
    Sum = {.Rate = 0, .Cycles = 0, .How = Part->How};
  By.addEach(*Sum, *Part, &Misses::Share, &Misses::Rate, &Misses::Cycles,
             &Misses::Samples);
  Sum->How = std::min(Sum->How, Part->How);
}

void addWays(Instruction &Sum, const Instruction &Part, const Adder &By) {
  if (Sum.Leaves == Exit::None)
    Sum.Leaves = Part.Leaves;
  if (!Sum.JumpsIfEqual)
    Sum.JumpsIfEqual = Part.JumpsIfEqual;
  for (const auto &[Index, New] : enumerate(Part.Ways)) {
    const CodeAddress To = By.moved(New.To);
    // Both ways of a branch may lead to one place.
    auto Known =
        Sum.Leaves == Exit::Conditional
            ? std::ranges::next(Sum.Ways.begin(), int(Index), Sum.Ways.end())
            : std::ranges::find(Sum.Ways, To, &Way::To);
    if (Known == Sum.Ways.end())
      Known = Sum.Ways.insert(Known, {To});
    By.add(Known->Count, New.Count);
  }
}

/// A host may run a stripped copy of the build.
int detailOf(const Instruction &I) {
  if (I.Frames.empty())
    return 0;
  return 1 + (I.Frames.back().Function != NoIndex) +
         2 * (I.Frames.back().File != NoIndex);
}

void addInstruction(Instruction &Sum, Instruction &Part, const Adder &By) {
  if (detailOf(Part) > detailOf(Sum)) {
    Sum.Frames = Part.Frames;
    for (Frame &F : Sum.Frames) {
      F.Function = By.Functions(F.Function);
      F.File = By.Files(F.File);
    }
    Sum.Unit = By.Units(Part.Unit);
  }
  By.addEach(Sum, Part, &Instruction::Samples, &Instruction::Traced,
             &Instruction::Taken, &Instruction::Time);
  By.addEach(Sum.Does, Part.Does, &Work::Instructions, &Work::Flops,
             &Work::MemoryBytes);
  addMisses(Sum.L3Misses, Part.L3Misses, By);
  addMisses(Sum.Mispredicts, Part.Mispredicts, By);
  addWays(Sum, Part, By);
  addBallots(Sum, Part, By);
}

} // namespace

Renumbering ModuleSum::addLoops(Module &Sum, const Module &Part,
                                const Adder &By) {
  Renumbering Loops;
  for (const MachineLoop &Loop : Part.Loops) {
    const auto [Known, IsNew] =
        LoopAt.try_emplace(Loop.Header, Sum.Loops.size());
    if (IsNew)
      Sum.Loops.push_back({.Header = Loop.Header,
                           .Parent = Loops(Loop.Parent),
                           .Latch = Loop.Latch});
    Loops.push_back(Known->second);
    if (Loop.Mix.Instructions != 0)
      Sum.Loops[Known->second].Mix = Loop.Mix;
    By.addEach(Sum.Loops[Known->second], Loop, &MachineLoop::Entries,
               &MachineLoop::Iterations);
  }
  return Loops;
}

void ModuleSum::add(Module &Sum, Module Part, const Adder &By) {
  if (Part.HasDebugInfo && !Sum.HasDebugInfo) {
    Sum.Path = Part.Path;
    Sum.HasDebugInfo = true;
  }
  const Renumbering Loops = addLoops(Sum, Part, By);
  for (auto &[Address, New] : Part.Instructions) {
    Instruction &Known = Sum.Instructions[Address];
    if (Known.Loop == NoIndex)
      Known.Loop = Loops(New.Loop);
    addInstruction(Known, New, By);
  }
  By.add(Sum.Flow, Part.Flow);
}

void ModuleSum::finish(Module &Sum) {
  for (Instruction &I : make_second_range(Sum.Instructions)) {
    if (I.Leaves != Exit::Conditional)
      std::ranges::sort(I.Ways, std::greater(),
                        [](const Way &W) { return std::pair(W.Count, W.To); });
    if (!I.Ballots.empty()) {
      const Ballot Winner = std::ranges::max(I.Ballots, {}, &Ballot::Votes);
      I.Accesses = Winner.Accesses;
      I.CalleeAccesses = Winner.CalleeAccesses;
    }
  }
}

} // namespace tma::merge
