// The way that control took through a whole module, for a compiler or a
// post-link optimiser to learn from. Bursts and hardware branch records are cut
// into legs, and equal legs are counted together.
#pragma once

#include <compare>
#include <cstdint>
#include <map>

namespace tma {

/// A taken branch, and the straight run from its target to the next taken
/// branch. Each address is that of an instruction's first byte.
struct FlowLeg {
  /// In another module, or not recorded.
  static constexpr uint64_t Elsewhere = 0;

  uint64_t From = Elsewhere;
  uint64_t To = Elsewhere;
  /// The next branch that was taken; Elsewhere if the record ended before it.
  uint64_t End = Elsewhere;
  auto operator<=>(const FlowLeg &) const = default;

  static void fields(auto &Self, auto Field) {
    Field(1, Self.From);
    Field(2, Self.To);
    Field(3, Self.End);
  }
};

struct FlowCount {
  /// An estimate for the whole run. A merge multiplies it by the run's weight.
  uint64_t Executions = 0;
  /// The bursts or branch records that had it, which says how sure that is. A
  /// merge adds these as they are.
  uint64_t Records = 0;

  static void fields(auto &Self, auto Field) {
    Field(1, Self.Executions);
    Field(2, Self.Records);
  }
};

/// A branch between two modules is in the flow of both.
using ControlFlow = std::map<FlowLeg, FlowCount>;

} // namespace tma
