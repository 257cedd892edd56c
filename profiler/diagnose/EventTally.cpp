#include "profiler/diagnose/EventTally.h"

#include <cmath>

using namespace llvm;

namespace tma {
namespace {

constexpr uint64_t EnoughSamples = 30;

/// The higher, the closer that its samples follow time.
int likenessToTime(EventRole Role) {
  switch (Role) {
  case EventRole::Time:
    return 5;
  case EventRole::Operation:
    return 4;
  case EventRole::MemoryAccess:
    return 3;
  case EventRole::L3Miss:
    return 2;
  case EventRole::Mispredict:
    return 1;
  case EventRole::Other:
    break;
  }
  return 0;
}

SmallVector<CodeAddress, 32> stackOf(const StackTree &Tree, uint32_t Node) {
  SmallVector<CodeAddress, 32> Stack;
  for (; Node != NoIndex; Node = Tree.nodes()[Node].Caller)
    Stack.push_back(Tree.nodes()[Node].Code);
  return Stack;
}

} // namespace

void EventTally::MissTable::add(CodeAddress Code, bool Missed, uint64_t Period,
                                const SampleOutcome &O) {
  if (!Missed && !O.IsUnbiased)
    return;
  Entry &E = Entries[{Code.Module, Code.Address}];
  E.Tries += O.IsUnbiased;
  if (!Missed)
    return;
  const auto Count = static_cast<double>(Period);
  Total += Count;
  ++Samples;
  E.Count += Count;
  ++E.Samples;
  E.Failures += O.IsUnbiased;
  E.TimedCount += O.Latency ? Count : 0;
  E.Cycles += Count * static_cast<double>(O.Latency);
}

void EventTally::MissTable::store(
    CodeModel &Code, std::optional<Misses> Instruction::*Into) const {
  // In order, so that the profile's tables do not depend on the hash.
  for (const auto &[Key, E] : std::map<std::pair<uint32_t, uint64_t>, Entry>(
           Entries.begin(), Entries.end())) {
    if (Key.first == NoIndex || E.Count == 0)
      continue;
    Misses M{
        .Share = E.Count / Total, .Samples = E.Samples, .How = Basis::Sampled};
    if (E.Tries)
      M.Rate = double(E.Failures) / double(E.Tries);
    if (E.TimedCount > 0)
      M.Cycles = E.Cycles / E.TimedCount;
    Code.instructionAt({Key.first, Key.second}).*Into = M;
  }
}

uint32_t EventTally::addEvent(SampledEvent Described) {
  Sources.push_back({.Totals = std::move(Described), .Stacks = StackTree()});
  return Sources.size() - 1;
}

void EventTally::add(const EventSample &S) {
  Source &From = Sources[S.Event];
  ++From.Totals.Samples;
  From.Totals.ExactSamples += S.IsExact;
  if (S.Stack.empty())
    return;
  From.Totals.Count += S.Period;
  From.Totals.KernelCount += S.InKernel ? S.Period : 0;
  const uint32_t Node = From.Stacks.add(S.Stack, S.Period);
  From.SamplesOfNode.resize(From.Stacks.nodes().size());
  ++From.SamplesOfNode[Node];

  const SampleOutcome &O = S.Befell;
  if (O.MissedL3)
    (S.IsExact ? ExactLoads : SkiddingLoads)
        .add(S.Stack.front(), *O.MissedL3, S.Period, O);
  if (O.Mispredicted)
    (S.IsExact ? ExactBranches : SkiddingBranches)
        .add(S.Stack.front(), *O.Mispredicted, S.Period,
             {.IsUnbiased = O.IsUnbiased});
}

void EventTally::addBranch(uint32_t Event,
                           std::optional<CodeAddress> Mispredicted) {
  ++Sources[Event].Totals.BranchRecords;
  if (Mispredicted)
    RecordedBranches.add(*Mispredicted, /*Missed=*/true, /*Period=*/1, {});
}

std::vector<uint32_t> EventTally::mainEvents() const {
  const auto Best = std::ranges::max_element(Sources, {}, [](const Source &S) {
    return std::tuple(S.Totals.Count > 0, likenessToTime(S.Totals.Role),
                      S.Totals.Samples);
  });
  std::vector<uint32_t> Main;
  for (const auto &[Index, S] : enumerate(Sources))
    if (S.Totals.Count > 0 &&
        (&S == &*Best || (S.Totals.Role == Best->Totals.Role &&
                          S.Totals.Role != EventRole::Other &&
                          S.Totals.IsHardware == Best->Totals.IsHardware)))
      Main.push_back(Index);
  return Main;
}

CountsByCode EventTally::countsOf(uint32_t Event) const {
  CountsByCode Counts;
  const Source &From = Sources[Event];
  for (const auto &[Node, Samples] :
       zip(From.Stacks.nodes(), From.SamplesOfNode))
    if (Samples) {
      PlacedCount &Here = Counts[Node.Code];
      Here.Count += static_cast<double>(Node.Samples);
      Here.Samples += Samples;
    }
  return Counts;
}

void EventTally::supplyStacks(StackTree &Stacks) {
  const std::vector<uint32_t> Main = mainEvents();
  double Periods = 0;
  double Taken = 0;
  for (const uint32_t Event : Main)
    for (const auto &[Place, Here] : countsOf(Event)) {
      Periods += Here.Count;
      Taken += static_cast<double>(Here.Samples);
    }
  // Rounding the running sum loses nothing, however many stacks are rare.
  double Due = 0;
  uint64_t Given = 0;
  for (const uint32_t Event : Main) {
    Source &From = Sources[Event];
    From.IsBehindStacks = true;
    for (const auto &[Index, Node] : enumerate(From.Stacks.nodes())) {
      if (Node.Samples == 0)
        continue;
      Due += static_cast<double>(Node.Samples) / Periods * Taken;
      if (const uint64_t Whole = std::llround(Due); Whole > Given)
        Stacks.add(stackOf(From.Stacks, Index),
                   Whole - std::exchange(Given, Whole));
    }
  }
}

std::vector<SampledEvent> EventTally::store(CodeModel &Code) const {
  // The first that has enough samples, or else the one that has the most.
  const auto BestOf = [](std::initializer_list<const MissTable *> Tables) {
    return std::ranges::max(Tables, {}, [](const MissTable *Table) {
      return std::min(Table->Samples, EnoughSamples);
    });
  };
  BestOf({&ExactLoads, &SkiddingLoads})->store(Code, &Instruction::L3Misses);
  BestOf({&ExactBranches, &RecordedBranches, &SkiddingBranches})
      ->store(Code, &Instruction::Mispredicts);

  std::vector<SampledEvent> Events;
  for (const auto &[Index, From] : enumerate(Sources)) {
    SampledEvent &E = Events.emplace_back(From.Totals);
    if (From.IsBehindStacks)
      continue;
    for (const auto &[Place, Here] : countsOf(Index)) {
      E.CountAt[Place] = static_cast<uint64_t>(std::min(Here.Count, 0x1p63));
      if (Place.Module != NoIndex)
        Code.instructionAt(Place);
    }
  }
  return Events;
}

// Only taken branches are recorded, so a branch that was wrongly expected to be
// taken is never seen, and the rate is a lower bound.
void EventTally::storeBranchRates(Profile &P) const {
  for (const auto &[Key, E] : RecordedBranches.Entries) {
    if (!P.instructionAt({Key.first, Key.second}))
      continue;
    Instruction &Branch = P.Modules[Key.first].Instructions[Key.second];
    if (Branch.Mispredicts && !Branch.Mispredicts->Rate &&
        Branch.Traced >= E.Samples)
      Branch.Mispredicts->Rate = double(E.Samples) / double(Branch.Traced);
  }
}

} // namespace tma
