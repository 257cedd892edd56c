// Adds up the profiles of many runs. See docs/fleets.md.
#pragma once

#include "profiler/profile/Profile.h"

#include "llvm/Support/Error.h"

#include <memory>

namespace tma {

/// Holds the sum and nothing of its parts. Merging some of them beforehand
/// gives the same result, up to the last bits of a double.
class Merger {
public:
  Merger();
  ~Merger();

  /// Counts \p Part as \p Weight runs. An error is a clause on why it does not
  /// go with the earlier ones, and leaves the sum as it was.
  llvm::Error add(Profile Part, uint64_t Weight = 1);

  /// Call it once, after at least one part.
  Profile finish();

private:
  class Sum;
  std::unique_ptr<Sum> Impl;
};

/// What tells the builds of a module apart, wherever they are installed.
std::string identityOf(const Module &M);

} // namespace tma
