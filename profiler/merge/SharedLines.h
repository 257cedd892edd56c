// Two processes share no cache line and no thread, so their lines are matched
// by what goes on in them. The first of a kind shows which threads and bytes
// are involved, and is credited with the accesses of all.
#pragma once

#include "profiler/merge/Adder.h"

#include <set>

namespace tma::merge {

class SharedLineSum {
public:
  void add(SharedLine Line, const Adder &By);
  std::vector<SharedLine> finish();

private:
  /// An instruction, its callers, and whether it writes.
  using Place = std::tuple<CodeAddress, std::vector<CodeAddress>, bool>;
  struct Kind {
    std::set<Place> Places;
    std::set<std::string> Variables;
    bool IsMostlyTrue = false;
    auto operator<=>(const Kind &) const = default;
  };
  static Place placeOf(const LineUse &Use);

  std::map<Kind, SharedLine> Lines;
};

} // namespace tma::merge
