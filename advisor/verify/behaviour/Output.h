// Compares one output of a program, a stream or a file, with samples of what
// the original writes there. Outputs are named by the files that hold them.
#pragma once

#include "llvm/ADT/ArrayRef.h"

#include <functional>
#include <optional>
#include <string>

namespace tma {

struct OutputContext {
  /// The longest time that the program could have measured of itself.
  double RunSeconds = 0;
  /// Takes out of a line what is known to be a score. May be empty.
  std::function<std::string(llvm::StringRef Line)> WithoutScores;
  /// The relative error allowed in numbers with a point or an exponent.
  double Tolerance = 0;
};

struct OutputComparison {
  /// How the output departs from what all samples agree on: "at line 3: ...".
  std::optional<std::string> Difference;
  /// The samples agree on something that looks like a result.
  bool SawResult = false;
};

OutputComparison compareText(llvm::ArrayRef<std::string> Samples,
                             const std::string &Output,
                             const OutputContext &Context);
OutputComparison compareBinary(llvm::ArrayRef<std::string> Samples,
                               const std::string &Output);

bool sameBytes(const std::string &A, const std::string &B);

/// As text or as binary, whichever the samples are.
OutputComparison compareOutput(llvm::ArrayRef<std::string> Samples,
                               const std::string &Output,
                               const OutputContext &Context);

} // namespace tma
