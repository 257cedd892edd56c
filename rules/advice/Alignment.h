// Lays a function's machine branches over the tests in its text.
//
// A compiler inverts, merges and copies tests, so "taken" says nothing of the
// source. Where a branch leads does: one way meets code that can follow only if
// the test holds, or the other way code that can follow only if it fails.
#pragma once

#include "rules/advice/Branches.h"
#include "rules/advice/SourceFlow.h"

#include <set>

namespace tma {

class Alignment {
public:
  using Node = SourceFlow::Node;

  struct Branch {
    CodeAddress At;
    const Instruction *Code;
    /// The test that it makes, or the statement that it is inlined in.
    const Node *Owner;
    /// Whether each way means that the test holds. Nothing for a way that stays
    /// within the test.
    std::array<std::optional<bool>, 2> Means;
    bool IsUnclear = false;
  };

  Alignment(const SourceFlow &Flow, const Profile &P);

  /// Conditional and indirect ones, and whatever else was seen to mispredict.
  llvm::ArrayRef<Branch> branches() const { return All; }
  bool hasBranches(const Node *Test) const { return Branching.contains(Test); }
  /// Nothing if it is unclear what the test's branches mean.
  std::optional<Outcomes> outcomesOf(const Node *Test,
                                     bool OnlyJumps = false) const;
  /// How often control entered the blocks that have code of these nodes.
  /// \p Repeats says that a turn of a loop does not enter them anew.
  std::optional<double>
  entriesTo(llvm::function_ref<bool(const Node *)> IsWithin,
            bool Repeats) const;

private:
  /// What one way meets, up to and with the next branch.
  struct Lead {
    llvm::SmallVector<const Node *> Passed;
    const Node *Last = nullptr;
    const Instruction *End = nullptr;
    bool Accesses = false;
  };
  using Nodes = llvm::SmallPtrSet<const Node *, 16>;

  const Node *nodeOf(CodeAddress At) const;
  const Node *ownerOf(CodeAddress At) const;
  Lead follow(CodeAddress At) const;
  Nodes comingAfter(const Node *First) const;
  bool isInAnotherCall(const Instruction &A, const Instruction &B) const;
  bool staysWithin(const Branch &From, const Lead &Next) const;
  void interpret(Branch &B, bool Guesses);

  const SourceFlow &Flow;
  const Profile &P;
  std::vector<Branch> All;
  /// The function's instructions.
  std::map<CodeAddress, const Node *> Placed;
  Nodes Branching;
  /// The outcomes of tests that the code after a branch has shown.
  std::set<std::pair<const Node *, bool>> Shown;
  /// Machine code at which a branch is known to arrive at a node.
  std::set<std::pair<CodeAddress, const Node *>> Arrivals;
};

} // namespace tma
