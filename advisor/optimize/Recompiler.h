// Builds the program again, the user's way but for some more compiler flags.
#pragma once

#include "advisor/optimize/Bolt.h"
#include "advisor/optimize/Optimizer.h"
#include "advisor/project/Rebuild.h"

namespace tma {

class Recompiler {
public:
  /// Fails unless it is sure of how \p Target was built.
  static llvm::Expected<Recompiler> create(const std::string &Target,
                                           const OptimizeOptions &Options);

  ExportFormat format() const {
    return IsGcc ? ExportFormat::Gcc : ExportFormat::Clang;
  }

  /// Whether a profile of forTraining() would tell more than one of the target.
  bool wantsTrainingBuild() const { return !IsGcc && !HasTrainingFlags; }
  llvm::Expected<Draft> forTraining();
  /// As it is, but linked so that BOLT can work on it.
  llvm::Expected<Draft> forBolt();
  llvm::Expected<Draft> withProfile(const Exported &Profile, bool ForBolt);

private:
  Recompiler(Rebuilder Builder, std::string Target)
      : Builder(std::move(Builder)), Target(std::move(Target)) {}

  llvm::Expected<Draft> build(Words Flags, bool ForBolt,
                              llvm::StringRef Profile);

  Rebuilder Builder;
  std::string Target;
  bool IsGcc = false;
  std::string Compiler;
  std::vector<std::string> Units;
  bool HasTrainingFlags = false;
  bool HasReadableProbes = false;
};

} // namespace tma
