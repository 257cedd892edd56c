#include "profiler/merge/Runs.h"

#include "profiler/profile/UserCode.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

#include <cmath>

using namespace llvm;

namespace tma::merge {
namespace {

/// The entry that has the same \p Name as \p Like, and whether it is new.
template <typename T>
std::pair<T &, bool> entryLike(std::vector<T> &All, const T &Like,
                               std::string T::*Name) {
  const auto Known = std::ranges::find(All, Like.*Name, Name);
  if (Known != All.end())
    return {*Known, false};
  All.emplace_back().*Name = Like.*Name;
  return {All.back(), true};
}

void addEvent(std::vector<SampledEvent> &All, const SampledEvent &Part,
              const Adder &By) {
  const auto [Sum, IsNew] = entryLike(All, Part, &SampledEvent::Name);
  if (IsNew) {
    Sum.Role = Part.Role;
    Sum.IsHardware = Part.IsHardware;
  }
  By.addEach(Sum, Part, &SampledEvent::Samples, &SampledEvent::Count,
             &SampledEvent::KernelCount, &SampledEvent::ExactSamples,
             &SampledEvent::BranchRecords, &SampledEvent::CountAt);
}

void addCore(std::vector<CoreCounts> &All, const CoreCounts &Part,
             const Adder &By) {
  const auto [Sum, IsNew] = entryLike(All, Part, &CoreCounts::Core);
  if (IsNew) {
    Sum.TimeShare = 0;
    Sum.Constants = Part.Constants;
    for (const auto &[B, F] : Part.Tree)
      Sum.Tree[B].How = F.How;
  }
  // These end up in ratios, which mean nothing unless all runs counted both.
  const auto AddCommon = [&, IsNew = IsNew](auto &Known, const auto &New) {
    for (const auto &[Key, Amount] : New)
      if (IsNew || Known.contains(Key))
        By.add(Known[Key], Amount);
    std::erase_if(Known, [&](auto &E) { return !New.contains(E.first); });
  };
  AddCommon(Sum.Tree, Part.Tree);
  AddCommon(Sum.Events, Part.Events);
  AddCommon(Sum.Placed, Part.Placed);
  By.add(Sum.TimeShare, Part.TimeShare);
  Sum.Coverage = std::min(Sum.Coverage, Part.Coverage);
}

void addThrottling(std::optional<Throttling> &Sum, const Throttling &Part,
                   const Adder &By) {
  if (!Sum)
    Sum = {.QuotaCpus = Part.QuotaCpus};
  Sum->QuotaCpus = std::min(Sum->QuotaCpus, Part.QuotaCpus);
  By.addEach(*Sum, Part, &Throttling::Periods, &Throttling::ThrottledPeriods,
             &Throttling::Seconds);
}

/// Enough to know their spread.
void listRuns(std::vector<RunTimes> &All, const Run &Part) {
  constexpr size_t MaxListed = 100;
  append_range(All, Part.Each);
  if (Part.Each.empty() && Part.Runs == 1)
    All.push_back({Part.WallSeconds, Part.UserSeconds + Part.SystemSeconds,
                   Part.Waits.RunQueueSeconds,
                   Part.Waits.BlockedSeconds.value_or(0)});
  All.resize(std::min(All.size(), MaxListed));
}

Frame lineOf(const Profile &P, const KernelEntry &Entry) {
  const Instruction *Code =
      Entry.Stack.empty() ? nullptr : P.instructionAt(Entry.Stack.front());
  const Frame *Line = Code ? userFrame(P, *Code) : nullptr;
  return Line ? *Line : Frame{};
}

} // namespace

void RunSum::addLimitation(const std::string &Sentence) {
  std::string Words = Sentence;
  erase_if(Words, [](char C) { return !isAlpha(C); });
  Limitations.try_emplace(std::move(Words), Sentence);
}

void RunSum::addHost(Machine &Sum, const Machine &Part) {
  if (!Sum.Cpu.empty() && !Part.Cpu.empty() && Sum.Cpu != Part.Cpu)
    addLimitation("These runs were on several kinds of CPU, but are held "
                  "against the caches and limits of one; to see each kind for "
                  "itself, merge its profiles apart.");
  const auto Detail = [](const Machine &M) {
    return std::pair(!M.Cpu.empty(), M.Limits.has_value());
  };
  // An edit tests the CPU for itself, so the widest is the one to offer for.
  const uint32_t VectorBits = std::max(Sum.VectorBits, Part.VectorBits);
  if (Detail(Part) > Detail(Sum))
    Sum = Part;
  Sum.VectorBits = VectorBits;
}

void RunSum::addWaits(Profile &Sum, Waiting &Part, const Adder &By) {
  Waiting &All = Sum.Recorded.Waits;
  By.addEach(All, Part, &Waiting::RunQueueSeconds, &Waiting::BlockedSeconds,
             &Waiting::MinorFaults, &Waiting::MajorFaults, &Waiting::BytesRead,
             &Waiting::BytesWritten);
  All.SwappedBytes = std::max(All.SwappedBytes, Part.SwappedBytes);
  if (Part.Throttled)
    addThrottling(All.Throttled, *Part.Throttled, By);
  for (const auto &[Kind, Sites] : zip(Lists, Entries))
    for (KernelEntry &New : Part.*Kind) {
      By.move(New.Stack);
      const Frame Line = lineOf(Sum, New);
      KernelEntry &Known =
          Sites
              .try_emplace({New.Why, New.Call, Line.File, Line.Line},
                           KernelEntry{New.Why, New.Call, New.File, New.Stack})
              .first->second;
      By.addEach(Known, New, &KernelEntry::Seconds, &KernelEntry::Count);
      if (Known.File != New.File)
        Known.File.clear();
    }
}

void RunSum::add(Profile &Sum, Profile &Part, const Adder &By) {
  Run &All = Sum.Recorded, &New = Part.Recorded;
  if (All.Command.empty()) {
    All.Command = New.Command;
    All.Directory = New.Directory;
    All.Cpus = New.Cpus;
  }
  if (All.ExitStatus == 0)
    All.ExitStatus = New.ExitStatus;
  if (All.AttachedTo == 0)
    All.AttachedTo = New.AttachedTo;
  listRuns(All.Each, New);
  By.addEach(All, New, &Run::Runs, &Run::WallSeconds, &Run::UserSeconds,
             &Run::SystemSeconds, &Run::TimerInterrupts, &Run::LostSamples);
  Adder().addEach(All, New, &Run::Bursts, &Run::FullBursts, &Run::BranchBursts);
  for (const std::string &Sentence : New.Limitations)
    addLimitation(Sentence);
  addWaits(Sum, New.Waits, By);
  addHost(Sum.Host, Part.Host);

  for (const SampledEvent &Event : Part.Events)
    addEvent(Sum.Events, Event, By);
  for (const CoreCounts &Core : Part.Counted.Cores)
    addCore(Sum.Counted.Cores, Core, By);
  By.add(Sum.Counted.Requested, Part.Counted.Requested);
}

void RunSum::finish(Profile &Sum) {
  append_range(Sum.Recorded.Limitations, make_second_range(Limitations));
  for (const auto &[Kind, Sites] : zip(Lists, Entries)) {
    std::vector<KernelEntry> &All = Sum.Recorded.Waits.*Kind;
    append_range(All, make_second_range(Sites));
    // In microseconds, so that the order of additions cannot break a tie.
    std::ranges::stable_sort(All, std::greater(), [](const KernelEntry &E) {
      return std::pair(std::round(E.Seconds * 1e6), E.Count);
    });
  }
}

} // namespace tma::merge
