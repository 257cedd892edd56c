// Scores a program by what it prints. One that runs for a fixed time takes no
// less when it gets faster; it reports more work done.
#pragma once

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"

#include <memory>
#include <optional>

namespace tma {

class Metric {
public:
  virtual ~Metric() = default;

  /// The user's `--metric`.
  static llvm::Expected<std::unique_ptr<Metric>>
  fromPattern(llvm::StringRef Pattern);
  /// Google Benchmark's times, if one of the files holds its report.
  static std::unique_ptr<Metric> recognise(llvm::ArrayRef<std::string> Outputs);

  /// The geometric mean of the scores in the files, such that less is better.
  /// Absent if there are none.
  virtual std::optional<double>
  cost(llvm::ArrayRef<std::string> Outputs) const = 0;

  /// What is left of a line to compare between runs.
  virtual std::string withoutScores(llvm::StringRef Line) const = 0;
};

} // namespace tma
