// From a training run to a faster binary. See docs/optimize.md.
#pragma once

#include "advisor/verify/Verify.h"

namespace tma {

struct OptimizeOptions {
  std::vector<std::string> Command;
  /// The program or library to optimise. If empty, the one that Command names.
  std::string Binary;
  std::string Output;
  /// To learn from, in place of the command's run.
  std::optional<Profile> Training;

  bool Pgo = false;
  std::string BuildDirectory;
  bool UseBolt = true;
  /// A program and its flags, as a shell would split them. May be empty.
  std::string BoltCommand;

  VerifyOptions Verifying;
  std::function<void(llvm::StringRef)> Warn;
};

struct Optimized {
  /// "PGO and BOLT". Empty if all was slower, and the output is a plain copy.
  std::string Means;
  Verdict Outcome;
  /// The program showed no results to compare.
  bool EmptyCheck = false;
};

class Optimizer {
public:
  /// Finds all that would waste the training run. The options must outlive the
  /// result.
  static llvm::Expected<Optimizer> prepare(const OptimizeOptions &Options);
  Optimizer(Optimizer &&) noexcept;
  ~Optimizer();

  /// \p First is the profile of the command, which began from \p Start. No file
  /// but the output changes, and that one only if there is no error.
  llvm::Expected<Optimized> run(const Profile &First,
                                const StartingState &Start);

private:
  class Pipeline;
  explicit Optimizer(std::unique_ptr<Pipeline> Impl);
  std::unique_ptr<Pipeline> Impl;
};

} // namespace tma
