// Turns samples and traces into a profile as they arrive. The slow part,
// reading debug info and replaying traces, runs on a thread of its own, so that
// it neither holds up the recording nor is left for the end.
#pragma once

#include "profiler/diagnose/AccessTally.h"
#include "profiler/diagnose/CodeModel.h"
#include "profiler/diagnose/EventTally.h"
#include "profiler/diagnose/FlowTally.h"
#include "profiler/diagnose/SharingTally.h"
#include "profiler/diagnose/StackTree.h"
#include "profiler/diagnose/Trace.h"
#include "profiler/diagnose/model/Model.h"

#include "llvm/ADT/FunctionExtras.h"
#include "llvm/Support/ThreadPool.h"

#include <atomic>

namespace tma {

class ProfileBuilder {
public:
  /// Directory is where the program runs.
  explicit ProfileBuilder(std::string Directory);

  /// Returns the module's index. Image is null if the file could not be read.
  uint32_t addModule(std::string Path, std::shared_ptr<const ElfImage> Image);
  /// The stack is innermost first, and not empty.
  void addSample(llvm::ArrayRef<CodeAddress> Stack, uint64_t Weight);
  void addTrace(Trace T);
  /// A burst that serves only Module::Flow, which costs next to nothing.
  void addBranchBurst(Trace T);
  /// Those of a timer sample, from which the model reads loop counters.
  void addRegisters(pid_t Thread, CodeAddress At,
                    const model::RegisterValues &Values, uint32_t Weight);
  /// The sooner the model has them, the less is left for the end.
  void setLimits(const MachineLimits &Limits);
  /// A few dozen branches that the hardware recorded, with no accesses. Each
  /// stands for Weight executions in Module::Flow, where 0 leaves them out.
  void addBranchTrace(Trace T, double Weight);
  /// In the order of time.
  void addAccess(SampledAccess Access);
  /// Gives these instructions entries in the profile, though no samples.
  void locate(llvm::ArrayRef<CodeAddress> Places);
  /// For the samples of other events. They stand in for the timer's if there
  /// are none of those.
  EventTally &events() { return Events; }

  /// Starts on the source positions of the samples added since the last call.
  void flush();
  /// Traces come faster than they are replayed.
  bool isBehind() const { return WaitingTraces > 1; }

  /// Of Profile::Recorded, sets only the directory and some limitations.
  Profile finish();

private:
  /// Hands the worker a task that is too small to wake it for, with many more.
  void addToBatch(llvm::unique_function<void()> Task);
  std::shared_future<void> startBatch();

  // These belong to the worker.
  Profile P;
  CodeModel Code{P};
  AccessTally Tally;
  FlowTally Legs;
  SharingTally Shared{Code};
  model::Model Simulated{Code};

  StackTree Stacks;
  BurstShares Shares;
  EventTally Events;
  std::shared_future<void> LastFullBatch;
  std::vector<llvm::unique_function<void()>> Batch;
  size_t FlushedNodes = 0;
  uint32_t Modules = 0;
  std::atomic<unsigned> WaitingTraces = 0;
  /// One thread, so that tasks run in order. Last, so that it stops first.
  llvm::StdThreadPool Worker{llvm::hardware_concurrency(1)};
};

} // namespace tma
