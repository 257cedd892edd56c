// Writes one loop as several, each of which a compiler can vectorise.
#pragma once

#include "rules/analysis/vectors/Hoisting.h"
#include "rules/analysis/vectors/Lanes.h"

namespace tma::analysis {

class Pieces {
public:
  Pieces(NestEdit &Edit, const Node &Loop, Hoisting &Hoisted)
      : Edit(Edit), Text(Edit.Text), Loop(Loop), Hoisted(Hoisted) {}

  /// Makes a loop for each outcome of a test that never changes. The test, or
  /// null if there is none.
  const clang::Expr *unswitch();
  /// Gives the iteration with that counter a loop to itself.
  bool splitAt(const Polynomial &Pivot);
  bool takesPragma() const;
  void mark(llvm::StringRef Name) { Pragma = Name.str() + "\n"; }
  /// Whether the code needs a scope of its own.
  bool declares() const { return !At.empty(); }

  /// The statements that replace the loop; empty if it stays one.
  std::string code() const;

private:
  std::string loops(const Touchups &Changes) const;
  /// Of the loop with another statement, or none, in place of the test.
  std::string loopsWith(llvm::ArrayRef<const clang::Stmt *> Arm) const;
  std::string branches(const clang::IfStmt &If) const;

  NestEdit &Edit;
  SourceText &Text;
  const Node &Loop;
  Hoisting &Hoisted;

  const clang::Stmt *Choice = nullptr;
  /// For a switch: the labels, and what follows them up to the break.
  std::vector<std::pair<std::string, std::vector<const clang::Stmt *>>> Cases;
  /// For a split: the tests of the loop before the pivot and the one at it.
  std::string Before, At;
  std::string Pragma;
};

} // namespace tma::analysis
