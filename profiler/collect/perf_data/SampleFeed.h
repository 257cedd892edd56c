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
  /// Operation means AMD's ibs_op, whose raw data is read if there is any.
  EventRole Role = EventRole::Other;
};

class SampleFeed {
public:
  SampleFeed(ProfileBuilder &Builder, Unwinder &Stacks)
      : Builder(Builder), Stacks(Stacks) {}

  /// Returns the number by which add() knows the event. Events of one name,
  /// such as one for each CPU, are one event of the profile.
  uint32_t addEvent(const Event &E);
  /// Space is as it was when the sample was taken.
  void add(uint32_t Number, const SampleRecord &S, const AddressSpace &Space);

private:
  struct Source {
    Event Sampled;
    uint32_t InProfile;
  };

  ProfileBuilder &Builder;
  Unwinder &Stacks;
  std::vector<Source> Sources;
};

} // namespace tma::perf
