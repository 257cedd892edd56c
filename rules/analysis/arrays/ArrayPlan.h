// A fix that follows arrays through the whole program, with all its units at
// hand at once.
#pragma once

#include "rules/advice/Plan.h"
#include "rules/analysis/arrays/flow/Patch.h"
#include "rules/analysis/arrays/values/Lengths.h"

namespace tma::arrays {

/// Some units, and what is known of them.
class Workspace {
public:
  /// The unit must outlive this.
  void add(const UnitContext &Unit);

  Values &values() { return *Vals; }
  llvm::ArrayRef<const UnitContext *> units() const { return Units; }
  const UnitContext &unitOf(const Stmt *S) const;
  bool hasIdentifier(llvm::StringRef Name) const;
  /// Those that are hot, one for each text and instantiation.
  std::vector<const Site *> hotSites() const;

  Program Code;

private:
  std::vector<const UnitContext *> Units;
  std::unique_ptr<Values> Vals;
};

struct Outcome {
  /// With its edits, unless there is a blocker.
  Fix Made;
  Entities Changed;
  /// One without a message says that the change would not pay.
  std::optional<Note> Blocker;
  /// More identifiers whose units must be seen.
  std::vector<std::string> Follows;
};

/// Takes the edits from \p Text, or its blocker.
Outcome conclude(Patch &Text, Fix Made, Entities Changed);

class ArrayPlan final : public Plan {
public:
  /// It is given each instantiation of the hot loop.
  using Work =
      std::function<Outcome(llvm::ArrayRef<const Site *>, Workspace &)>;

  ArrayPlan(std::vector<Subject> Subjects, SourcePosition Loop, Work Solve);
  /// For work that finds its own way.
  ArrayPlan(std::vector<Subject> Subjects,
            std::function<Outcome(Workspace &)> Solve)
      : Plan(std::move(Subjects)), Solve(std::move(Solve)) {}

  bool keepsUnits() const override { return true; }
  void gather(const UnitContext &Unit) override;
  std::vector<std::string> namesToFollow() const override;
  std::optional<Note> settle(Fix &Draft) override;
  UnitEdits edit(const UnitContext &Unit) override;

private:
  struct Build {
    Workspace All;
    Outcome Result;
  };
  /// A file may come in several ways, as with and without assertions. Each
  /// build has one way of each file.
  const std::deque<Build> &builds() const;

  std::function<Outcome(Workspace &)> Solve;
  std::map<std::string, std::vector<const UnitContext *>> UnitsByFile;
  mutable std::deque<Build> Known;
  std::vector<Edit> Edits;
};

/// A subject for each of them.
std::vector<Subject> subjectsOf(const Entities &Holders);

/// "'a'", "'a' and 'b'", or "'a', 'b' and 'c'".
std::string listOf(const Entities &Holders);

} // namespace tma::arrays
