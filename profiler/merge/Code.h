#pragma once

#include "profiler/merge/Adder.h"

namespace tma::merge {

/// Adds up what runs know of one build of an executable or library.
class ModuleSum {
public:
  void add(Module &Sum, Module Part, const Adder &By);
  /// Puts the most frequent first, and picks the patterns with the most votes.
  static void finish(Module &Sum);

private:
  Renumbering addLoops(Module &Sum, const Module &Part, const Adder &By);

  std::map<uint64_t, uint32_t> LoopAt;
};

} // namespace tma::merge
