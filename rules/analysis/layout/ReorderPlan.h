// The plan that puts the fields of a record in another order.
#pragma once

#include "rules/analysis/layout/FieldOrder.h"
#include "rules/analysis/layout/Packing.h"

namespace tma::analysis {

class ReorderPlan : public Plan {
public:
  /// For a template, \p Record is the instantiation whose sizes count.
  explicit ReorderPlan(const clang::RecordDecl &Record);

  bool keepsFieldAccesses() const override { return true; }
  void gather(const UnitContext &Unit) override;
  std::vector<std::string> namesToFollow() const override;
  std::optional<Note> settle(Fix &Draft) override;
  UnitEdits edit(const UnitContext &Unit) override;

protected:
  /// The most important first.
  virtual std::vector<Demand> demands() const = 0;
  /// The title of the fix; empty if the change is not worth making.
  virtual std::string titleFor(const Packed &Old, const Packed &New) const = 0;

private:
  Note whatHoldsBack(llvm::ArrayRef<Demand> Demands) const;

  Exposure Seen;
  FieldOrder Ties;
  Packing Model;
  std::vector<unsigned> Order;
};

} // namespace tma::analysis
