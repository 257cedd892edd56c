// Adds up the samples of events other than the recorder's own timer. Its size
// follows the code that they fall in, and it keeps no data addresses.
#pragma once

#include "profiler/diagnose/CodeModel.h"
#include "profiler/diagnose/StackTree.h"

namespace tma {

/// What befell a sampled instruction.
struct SampleOutcome {
  /// Each is absent if the sample does not tell, or is not of a load or branch.
  std::optional<bool> MissedL3;
  std::optional<bool> Mispredicted;
  /// Of a load, in cycles; 0 if unknown.
  uint64_t Latency = 0;
  /// It was picked whatever its outcome, so such samples give a rate.
  bool IsUnbiased = false;
};

struct EventSample {
  uint32_t Event;
  /// Innermost first; empty if the CPU was idle.
  llvm::ArrayRef<CodeAddress> Stack;
  uint64_t Period;
  bool InKernel = false;
  bool IsExact = false;
  SampleOutcome Befell;
};

class EventTally {
public:
  uint32_t addEvent(SampledEvent Described);
  void add(const EventSample &S);
  /// A taken branch that came with a sample, and its place if it was
  /// mispredicted.
  void addBranch(uint32_t Event, std::optional<CodeAddress> Mispredicted);

  /// The events that best show where time goes: one, or one for each kind of
  /// core.
  std::vector<uint32_t> mainEvents() const;
  CountsByCode countsOf(uint32_t Event) const;

  /// Fills an empty tree from the main events. Samples count by their periods,
  /// scaled so that there are as many as were taken.
  void supplyStacks(StackTree &Stacks);
  /// Sets the instructions' misses, and returns Profile::Events.
  std::vector<SampledEvent> store(CodeModel &Code) const;
  /// Needs Instruction::Traced, and so comes after CodeModel::finish().
  void storeBranchRates(Profile &P) const;

private:
  struct Source {
    SampledEvent Totals;
    /// With periods for samples.
    StackTree Stacks;
    std::vector<uint64_t> SamplesOfNode;
    bool IsBehindStacks = false;
  };

  /// The misses of one kind, as one kind of sample shows them.
  struct MissTable {
    struct Entry {
      double Count = 0;
      uint64_t Samples = 0;
      /// Of the samples that were unbiased.
      uint64_t Tries = 0, Failures = 0;
      /// Of those that had a latency.
      double TimedCount = 0, Cycles = 0;
    };
    void add(CodeAddress Code, bool Missed, uint64_t Period,
             const SampleOutcome &O);
    void store(CodeModel &Code, std::optional<Misses> Instruction::*Into) const;

    llvm::DenseMap<std::pair<uint32_t, uint64_t>, Entry> Entries;
    double Total = 0;
    uint64_t Samples = 0;
  };

  std::vector<Source> Sources;
  /// A sample that skids is used only where there is nothing better.
  MissTable ExactLoads, SkiddingLoads;
  MissTable ExactBranches, RecordedBranches, SkiddingBranches;
};

} // namespace tma
