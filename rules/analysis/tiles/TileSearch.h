// Which tilings are worth measuring for a hot loop. Whether they are legal is
// for tile().
#pragma once

#include "rules/analysis/nest/Locality.h"
#include "rules/analysis/tiles/Tiling.h"

#include <variant>

namespace tma::analysis {

/// What holds a loop back that tiles can cure.
enum class Ailment {
  Refetches,  ///< It loads again what an outer iteration has just loaded.
  Waits,      ///< Each iteration needs the result of the last.
  Transposes, ///< It goes along one array and across another.
  Sweeps,     ///< Each step of a time loop fetches a whole grid.
};

struct Proposal {
  struct Attempt {
    std::variant<Tiling, Wavefront> Plan;
    std::string Title;
  };
  Ailment Cures;
  /// The first that is legal stands for all.
  std::vector<Attempt> Attempts;
  /// An interchange, if it is legal, does better, and can be tiled in its turn.
  bool IsSecondBest = false;
};

/// For a nest whose root is one to three loops above \p Hot, the most promising
/// first.
std::vector<Proposal> proposeTiles(const LoopNest &Nest, const Site &Hot,
                                   const Rotation &Turns, const Machine &Host);

} // namespace tma::analysis
