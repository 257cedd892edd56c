// Reruns of a program in which some of its code seems faster than it is.
#pragma once

#include "advisor/causal/Clocks.h"
#include "advisor/causal/Target.h"
#include "advisor/verify/rerun/Rerun.h"
#include "profiler/collect/timer/Unwinder.h"

namespace tma {

struct Experiment {
  /// Null for the program as it is.
  const Target *Faster = nullptr;
  double Factor = 1;
  /// The CPU time after which a thread is looked at, and held if it is ahead.
  Seconds Step{};
};

struct Measurement {
  /// How long the faster program would have taken.
  double VirtualSeconds = 0;
  Clocks::Totals Seen;
};

class Laboratory {
public:
  /// The arguments must outlive it. \p Program reruns what \p P recorded.
  Laboratory(const Profile &P, const Rerunner &Program, double Cpus)
      : P(P), Program(Program), Cpus(Cpus) {}

  /// It is an error if the run ends otherwise than the recorded one did.
  llvm::Expected<Measurement> run(const Experiment &E, Seconds Timeout);

private:
  class Delayer;
  /// The profile's index for a module of Files, or NoIndex.
  uint32_t recordedModule(uint32_t Module);

  const Profile &P;
  const Rerunner &Program;
  double Cpus;
  /// What is read of the binaries serves all runs.
  ProfileBuilder Unused{P.Recorded.Directory};
  Binaries Files{Unused};
  Unwinder Stacks{Files};
  std::map<uint32_t, uint32_t> RecordedModules;
  /// A binary that is not as it was recorded.
  std::string Rebuilt;
};

} // namespace tma
