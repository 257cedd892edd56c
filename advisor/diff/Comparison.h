// How the time of one profile differs from that of another. Every figure is in
// seconds for one run, since shares mislead: untouched code seems to grow when
// other code shrinks.
#pragma once

#include "advisor/report/Breakdown.h"

#include "llvm/Support/raw_ostream.h"

#include <cmath>

namespace tma {

/// One figure of both profiles.
struct Change {
  double Before = 0, After = 0;
  /// Half the 95% interval of the difference.
  double Noise = 0;

  double difference() const { return After - Before; }
  bool isReal() const { return std::abs(difference()) > Noise; }
};

/// What holds the whole run back.
struct Bottleneck {
  Regime Where = Regime::Cpu;
  TopDown Tree;
};

struct FunctionChange {
  /// As in the later profile, if that has it.
  Whereabouts Where;
  Change Seconds;
  TopDown TreeBefore, TreeAfter;
};

struct WaitChange {
  Whereabouts Where;
  /// "a lock"
  std::string For;
  /// Only the waiting threads were held up, and their times are summed.
  bool WhileOthersRan = false;
  Change Seconds;
};

struct BucketChange {
  Bucket Which;
  Basis How;
  Change Seconds;
};

struct Comparison {
  struct Side {
    std::string Path;
    Run Recorded;
    Bottleneck Limit;
  };
  Side Before, After;

  /// Wall time, less the time spent queued behind other programs.
  Change Time;
  Change Wall;
  /// These are summed over threads.
  Change User, Kernel, LockWaits;
  /// Wall time in which no thread could run.
  Change Waiting;
  /// Of one run's time, as a fraction of it; assumed unless there are several.
  double Deviation = 0;
  bool IsDeviationMeasured = false;

  /// Both lists have the largest difference first, and add up to the time that
  /// was sampled.
  std::vector<BucketChange> Buckets;
  std::vector<FunctionChange> Functions;
  /// Where Waiting and LockWaits went, in the same order.
  std::vector<WaitChange> Waits;
  /// What makes the two hard to compare.
  std::vector<std::string> Warnings;
};

/// A profile, and where it was read.
struct NamedProfile {
  std::string Path;
  Profile Contents;
};

llvm::Expected<Comparison> compare(const NamedProfile &Before,
                                   const NamedProfile &After);

/// Whether the later run is slower than a CI job should allow.
struct Gate {
  enum class Outcome {
    Pass,
    /// It is above the limit, but within the noise of no change at all.
    Inconclusive,
    Fail,
  };
  /// A fraction of the earlier time.
  double Limit = 0;
  Outcome Result = Outcome::Pass;
};

/// An error if the times say nothing about the program's speed.
llvm::Expected<Gate> judge(const Comparison &C, double Limit);

/// Paths below \p Directory are shown relative to it.
void writeText(const Comparison &C, const std::optional<Gate> &Verdict,
               llvm::StringRef Directory, std::optional<unsigned> Columns,
               llvm::raw_ostream &Out);
void writeJson(const Comparison &C, const std::optional<Gate> &Verdict,
               llvm::raw_ostream &Out);
/// "the run is 12% slower, which is above the limit of 5%"
std::string describe(const Gate &Verdict, const Comparison &C);

} // namespace tma
