#pragma once

#include <string>
#include <vector>

namespace tma {

struct Options {
  /// Comma-separated globs, as in clang-tidy: "*,-loop-*".
  std::string Rules = "*";
  /// Code with a smaller share of the samples gets no finding.
  double MinShare = 0.03;
  /// False for a unit built with -fno-strict-aliasing; the AST does not say.
  bool StrictAliasing = true;
  /// Whether the host goes on to carryOutPlans(). If not, a fix that spans
  /// units is a note.
  bool CarriesOutPlans = false;
  /// Those that the unit had in the profiled build, as far as they are on
  /// record.
  std::vector<std::string> Flags;
};

} // namespace tma
