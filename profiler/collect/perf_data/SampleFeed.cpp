#include "profiler/collect/perf_data/SampleFeed.h"

#include "profiler/collect/perf_data/Outcomes.h"

using namespace llvm;

namespace tma::perf {
namespace {

bool isHardware(const perf_event_attr &Event) {
  return !is_contained<uint32_t>(
      {PERF_TYPE_SOFTWARE, PERF_TYPE_TRACEPOINT, PERF_TYPE_BREAKPOINT},
      Event.type);
}

/// Whether no branch is left out, so that the code between two of them ran
/// straight through.
bool recordsEveryBranch(const perf_event_attr &Event) {
  constexpr uint64_t Filters =
      PERF_SAMPLE_BRANCH_ANY_CALL | PERF_SAMPLE_BRANCH_ANY_RETURN |
      PERF_SAMPLE_BRANCH_IND_CALL | PERF_SAMPLE_BRANCH_COND |
      PERF_SAMPLE_BRANCH_IND_JUMP | PERF_SAMPLE_BRANCH_CALL |
      PERF_SAMPLE_BRANCH_ABORT_TX;
  return (Event.branch_sample_type & PERF_SAMPLE_BRANCH_ANY) ||
         !(Event.branch_sample_type & Filters);
}

bool recordsCallStack(const perf_event_attr &Event) {
  return Event.branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK;
}

/// The executions that each branch of the sample stands for. That is exact if
/// the event is taken branches, or is cycles and the branches are timed.
double weightOfBranches(const Event &E, const SampleRecord &S) {
  // The way to a miss is not the program's usual way.
  if (E.Role == EventRole::L3Miss || E.Role == EventRole::Mispredict)
    return 0;
  uint64_t Spanned = 0;
  for (const BranchEntry &B : S.Branches)
    Spanned +=
        E.Role == EventRole::Time ? std::max<uint64_t>(B.cycles(), 1) : 1;
  return double(S.Period) / double(Spanned);
}

/// The part of a call chain that is in the process, from where it was stopped.
ArrayRef<Word> userPart(ArrayRef<Word> Calls) {
  const auto *Mark = find(Calls, uint64_t{PERF_CONTEXT_USER});
  return Mark == Calls.end() ? ArrayRef<Word>()
                             : ArrayRef(Mark + 1, Calls.end());
}

} // namespace

uint32_t SampleFeed::addEvent(const Event &E) {
  const auto Same = find_if(Sources, [&](const Source &Old) {
    return Old.Sampled.Copy == E.Copy && Old.Sampled.Name == E.Name;
  });
  const uint32_t InProfile =
      Same != Sources.end()
          ? Same->InProfile
          : Builder.events().addEvent({.Name = E.Name,
                                       .Role = E.Role,
                                       .IsHardware = isHardware(E.Attributes)});
  Sources.push_back({E, InProfile});
  return Sources.size() - 1;
}

void SampleFeed::addCallers(const Event &E, const SampleRecord &S,
                            const AddressSpace &Space,
                            SmallVectorImpl<CodeAddress> &Stack) {
  // Each list begins where the process was stopped. For a sample in its own
  // code, the sample's address is the better one: it may be precise.
  const size_t Known = S.InKernel ? 0 : 1;
  if (const auto State = E.IsX86 && !S.Stack.empty()
                             ? userState(E.Attributes, S)
                             : std::nullopt) {
    const auto Unwound = Stacks.unwind(*State, Space);
    return append_range(Stack, drop_begin(Unwound, Known));
  }
  // Without frame pointers, a chain soon leads to what is not code.
  const auto Add = [&](uint64_t Address) {
    const bool IsCode = Space.regionAt(Address);
    if (IsCode)
      Stack.push_back(Space.resolve(Address));
    return IsCode;
  };
  const ArrayRef<Word> Chain = userPart(S.Calls);
  if (!Known && !Chain.empty())
    Add(Chain.front());
  if (recordsCallStack(E.Attributes) && !S.Branches.empty()) {
    for (const BranchEntry &Call : S.Branches)
      if (!Add(Call.From))
        return;
  } else if (!Chain.empty()) {
    for (const uint64_t ReturnAddress : Chain.drop_front())
      if (!Add(ReturnAddress - 1))
        return;
  }
}

void SampleFeed::addBranches(const Source &From, const SampleRecord &S,
                             const AddressSpace &Space) {
  Burst Path{.Process = S.Process, .Thread = S.Thread};
  Path.Branches.reserve(S.Branches.size());
  for (const BranchEntry &B : reverse(S.Branches)) {
    if ((B.From == 0 && B.To == 0) || B.wasAbandoned())
      continue;
    Builder.events().addBranch(From.InProfile,
                               B.wasMispredicted()
                                   ? std::optional(Space.resolve(B.From))
                                   : std::nullopt);
    // The oldest branch is all that is known of the way to it.
    if (Path.Branches.empty())
      Path.Start = B.From;
    Path.Branches.push_back({B.From, B.To});
  }
  if (Path.Branches.size() > 1 && recordsEveryBranch(From.Sampled.Attributes))
    Builder.addBranchTrace(
        Trace(std::move(Path),
              [&](uint64_t Address) { return Space.resolve(Address); }),
        weightOfBranches(From.Sampled, S));
}

void SampleFeed::add(uint32_t Number, const SampleRecord &S,
                     const AddressSpace &Space, CodeAddress Kernel) {
  const Source &From = Sources[Number];
  const Event &E = From.Sampled;
  SmallVector<CodeAddress, 32> Stack;
  if (!S.isIdle()) {
    Stack.push_back(S.InKernel ? Kernel : Space.resolve(S.Ip));
    addCallers(E, S, Space, Stack);
  }
  Builder.events().add({.Event = From.InProfile,
                        .Stack = Stack,
                        .Period = S.Period,
                        .InKernel = S.InKernel,
                        .IsExact = S.IsExact,
                        .Befell = outcomeOf(E, S)});
  if (const auto Access = S.InKernel ? std::nullopt : accessOf(E, S))
    Builder.addAccess({.Process = S.Process,
                       .Thread = S.Thread,
                       .Stack = {Stack.begin(), Stack.end()},
                       .Bias = S.Ip - Stack.front().Address,
                       .Address = Access->Address,
                       .Writes = Access->Writes});
  if (!S.Branches.empty() && !recordsCallStack(E.Attributes))
    addBranches(From, S, Space);
}

} // namespace tma::perf
