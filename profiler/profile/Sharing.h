// The cache lines that several threads fight over.
#pragma once

#include "profiler/profile/CodeAddress.h"

#include <vector>

namespace tma {

struct SharedLine {
  /// The instructions that touch it.
  std::vector<CodeAddress> Users;

  static void fields(auto &Self, auto Field) { Field(1, Self.Users); }
};

struct Sharing {
  std::vector<SharedLine> Lines;

  static void fields(auto &Self, auto Field) { Field(1, Self.Lines); }
};

} // namespace tma
