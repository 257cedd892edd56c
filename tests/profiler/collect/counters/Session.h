// The part of a recording that counters need, without a timer.
#pragma once

#include "profiler/collect/counters/Counters.h"

#include <gmock/gmock.h>
#include <unistd.h>

namespace tma::pmu {

class Session {
public:
  explicit Session(Kernel &System) : System(System) {
    Spaces.of(getpid(), getpid());
    // Without a sample of the timer, another event would take its place.
    Builder.addSample(CodeAddress(), 1);
  }

  /// The error's message; empty if there is none.
  std::string prepare(const CounterOptions &Options) {
    auto Prepared = Counters::prepare(Options, Feed, Spaces, System);
    if (!Prepared)
      return toString(Prepared.takeError());
    Live = std::move(*Prepared);
    return "";
  }

  CodeAddress codeAt(uint64_t Address) {
    return Spaces.of(getpid(), getpid()).resolve(Address);
  }

  Profile finish(double UserSeconds) {
    Live->collect(System.now().count());
    Profile P = Builder.finish();
    P.Recorded.UserSeconds = UserSeconds;
    P.Recorded.Limitations.clear();
    Live->finish(P);
    return P;
  }

private:
  Kernel &System;
  ProfileBuilder Builder{"."};
  Binaries Files{Builder};
  AddressSpaces Spaces{Files};
  Unwinder Stacks{Files};
  perf::SampleFeed Feed{Builder, Stacks};

public:
  std::unique_ptr<Counters> Live;
};

} // namespace tma::pmu
