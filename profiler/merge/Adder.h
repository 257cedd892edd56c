// Adds the values of one profile to those of a sum.
#pragma once

#include "profiler/profile/Profile.h"

#include "llvm/Support/MathExtras.h"

namespace tma::merge {

/// Where each entry of one of the part's tables is in the sum's.
class Renumbering : public std::vector<uint32_t> {
public:
  uint32_t operator()(uint32_t Index) const {
    return Index == NoIndex ? NoIndex : (*this)[Index];
  }
};

/// Each add() takes the sum's value, then the part's. Shares and rates must
/// have been turned into totals: see Means.h.
struct Adder {
  uint64_t Weight = 1;
  Renumbering Modules, Functions, Files, Units;

  CodeAddress moved(CodeAddress Code) const {
    return {Modules(Code.Module), Code.Address};
  }
  template <typename Key> Key moved(Key Same) const { return Same; }
  void move(std::vector<CodeAddress> &Stack) const {
    for (CodeAddress &Code : Stack)
      Code = moved(Code);
  }

  void add(uint64_t &Sum, uint64_t Part) const {
    Sum = llvm::SaturatingMultiplyAdd(Part, Weight, Sum);
  }
  void add(double &Sum, double Part) const {
    Sum += Part * static_cast<double>(Weight);
  }
  /// A total that some run lacks is not known.
  void add(std::optional<double> &Sum, std::optional<double> Part) const {
    if (Sum && Part)
      add(*Sum, *Part);
    else
      Sum.reset();
  }
  template <typename Key, typename Value>
  void add(std::map<Key, Value> &Sum, const std::map<Key, Value> &Part) const {
    for (const auto &[Place, Amount] : Part)
      add(Sum[moved(Place)], Amount);
  }
  template <typename T, typename... Members>
  void addEach(T &Sum, const T &Part, Members... Member) const {
    (add(Sum.*Member, Part.*Member), ...);
  }

  void add(Contention &Sum, const Contention &Part) const {
    addEach(Sum, Part, &Contention::False, &Contention::True);
  }
  void add(PlacedCount &Sum, const PlacedCount &Part) const {
    addEach(Sum, Part, &PlacedCount::Count, &PlacedCount::Samples);
  }
  void add(Figure &Sum, const Figure &Part) const {
    add(Sum.Share, Part.Share);
    Sum.How = std::min(Sum.How, Part.How);
  }
  /// A weight makes a run matter more, but not what is known of it surer.
  void add(FlowCount &Sum, const FlowCount &Part) const {
    add(Sum.Executions, Part.Executions);
    Sum.Records = llvm::SaturatingAdd(Sum.Records, Part.Records);
  }
};

} // namespace tma::merge
