// From a choice of remedies for one loop to a fix, or to the reason why not.
#pragma once

#include "rules/analysis/nest/LoopNest.h"
#include "rules/analysis/vectors/Versions.h"

namespace tma::analysis {

struct Recipe {
  enum DepthKind {
    /// The text of the loops stays, so they need not be understood.
    AsWritten,
    /// Likewise, but for the bound in the root's test.
    Bounded,
    /// What the compiler loads or computes again moves out.
    Hoisted,
    /// The compiler is also told that the arrays are apart.
    Apart,
    /// The root is also split around its serial part.
    Split,
  };
  DepthKind Depth = AsWritten;
  Version For = Version::AsBuilt;
  /// Nothing that the root of the nest keeps private forbids a pragma.
  bool MayMark = false;
  /// The build is by a GCC older than 13.
  bool ByOldGcc = false;
};

struct Cure {
  Fix Made;
  /// Null if the text of the loops is not touched.
  const Site *Rewrites = nullptr;
  /// What stood in the compiler's way, and no longer does.
  std::vector<Note> Causes;
  /// It takes a call or an accumulator out, which pays without vectors too.
  bool HelpsScalarCode = false;
  /// Compares cures of one loop that start at different loops around it.
  std::pair<size_t, size_t> Reach;
};

/// \p Loop is the one within the nest that should run in vectors. An error is a
/// Refusal.
llvm::Expected<Cure> cure(const LoopNest &Nest, const clang::Stmt &Loop,
                          const Recipe &Chosen);

} // namespace tma::analysis
