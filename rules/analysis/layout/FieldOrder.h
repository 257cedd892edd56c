// What ties a program to the order in which a record declares its fields, and
// the edits that untie it.
#pragma once

#include "rules/advice/Plan.h"
#include "rules/analysis/layout/Sequence.h"

#include <set>

namespace tma::analysis {

struct InSourceOrder {
  bool operator()(const SourcePosition &A, const SourcePosition &B) const {
    return std::tie(A.File, A.Line, A.Column) <
           std::tie(B.File, B.Line, B.Column);
  }
};

class FieldOrder {
public:
  /// For a template, \p Record is its pattern.
  explicit FieldOrder(Subject Record) : Record(std::move(Record)) {}

  void gather(const UnitContext &Unit);
  std::vector<std::string> namesToFollow() const {
    return {Templates.begin(), Templates.end()};
  }
  /// Why no other order is possible.
  std::optional<Note> blocker() const;
  const KeptOrder &kept() const { return Kept; }

  /// \p Order lists the indices of the fields.
  UnitEdits edit(const UnitContext &Unit, llvm::ArrayRef<unsigned> Order) const;

private:
  Subject Record;
  KeptOrder Kept;
  std::optional<Note> Blocker;
  /// The names of the fields, which every unit must agree on.
  std::optional<std::vector<std::string>> Fields;
  /// Lists in templates, by what their instantiations make of them.
  std::set<SourcePosition, InSourceOrder> OfRecord, OfOtherTypes, Undecided;
  std::set<std::string> Templates;
};

} // namespace tma::analysis
