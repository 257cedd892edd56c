// From a statement that branches to the fixes that do the same without.
#pragma once

#include "rules/advice/Site.h"
#include "rules/analysis/selects/Actions.h"

namespace tma::selects {

struct Flattened {
  /// One for each way to write a select, the most promising first.
  std::vector<Fix> Fixes;
  std::optional<Note> Obstacle;
};

/// New names end in \p Suffix.
Flattened flatten(const Region &Code, const Surroundings &Around,
                  const UnitContext &Unit, std::string Suffix);

} // namespace tma::selects
