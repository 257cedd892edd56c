// The machine code that a source loop was compiled to.
#pragma once

#include "rules/advice/Site.h"

namespace tma {

/// One copy of the loop: inlining, versioning and remainders make several.
struct CompiledLoop {
  InstructionMix Mix;
  /// Of all samples, without inner loops and callees.
  double Share = 0;
  /// The iterations of a typical pass of the machine's loop, if it was traced.
  std::optional<double> Trips;
  /// Null if the debug info does not say.
  const Unit *Built = nullptr;

  /// Whether most of its work is done in vectors.
  bool isVectorized() const {
    return Mix.Packed > Mix.ScalarFloat && 8 * Mix.Packed >= Mix.Instructions;
  }
};

/// The machine loops that a branch in the site's own text closes, not one in a
/// loop or an algorithm within it. The hottest comes first.
std::vector<CompiledLoop> compiledLoops(const Site &Loop,
                                        const UnitContext &Unit);

} // namespace tma
