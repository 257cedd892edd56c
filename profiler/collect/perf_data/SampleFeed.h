// From the samples of any event, live or imported, to a profile's evidence:
// where the event falls, which loads miss, which branches are mispredicted, and
// the paths that branch records show.
#pragma once

#include "profiler/collect/perf_data/Records.h"
#include "profiler/collect/timer/Unwinder.h"

namespace tma::perf {

struct Event {
  std::string Name;
  perf_event_attr Attributes = {};
  EventRole Role = EventRole::Other;
  /// Tells apart the events of one name in one recording.
  unsigned Copy = 0;
  /// It was recorded on x86, whose stacks the Unwinder can read.
  bool IsX86 = true;
};

class SampleFeed {
public:
  SampleFeed(ProfileBuilder &Builder, Unwinder &Stacks)
      : Builder(Builder), Stacks(Stacks) {}

  /// Returns the number by which add() knows the event. Events of one name,
  /// such as one for each CPU, are one event of the profile.
  uint32_t addEvent(const Event &E);
  /// Space is as it was when the sample was taken. All code in the kernel is
  /// the one place that is given.
  void add(uint32_t Number, const SampleRecord &S, const AddressSpace &Space,
           CodeAddress Kernel = {});

private:
  struct Source {
    Event Sampled;
    uint32_t InProfile;
  };

  void addCallers(const Event &E, const SampleRecord &S,
                  const AddressSpace &Space,
                  llvm::SmallVectorImpl<CodeAddress> &Stack);
  void addBranches(const Source &From, const SampleRecord &S,
                   const AddressSpace &Space);

  ProfileBuilder &Builder;
  Unwinder &Stacks;
  std::vector<Source> Sources;
};

} // namespace tma::perf
