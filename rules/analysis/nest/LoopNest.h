// A counted loop and all that is in it, as a tree of loops and statements.
// Loops around it are not part of the nest: their counters are constants here.
#pragma once

#include "rules/advice/Site.h"
#include "rules/analysis/effects/Aliasing.h"
#include "rules/analysis/effects/Evaluator.h"
#include "rules/analysis/symbolic/Solver.h"

namespace tma::analysis {

struct Node {
  const clang::Stmt *Source = nullptr;
  /// Null for a statement, which is moved as a whole, whatever is inside it.
  const CountedLoop *Loop = nullptr;
  const Node *Parent = nullptr;
  std::vector<const Node *> Children;
  /// For a loop, those of its header alone.
  Effects Does;
  Occasion When;
  /// For a loop, the variables that each iteration sets before it uses them.
  std::vector<const clang::VarDecl *> Temporaries;

  bool isWithin(const Node &Outer) const {
    return this == &Outer || (Parent && Parent->isWithin(Outer));
  }
};

/// Why code cannot be changed as asked.
class Refusal : public llvm::ErrorInfo<Refusal> {
public:
  explicit Refusal(Note Reason) : Reason(std::move(Reason)) {}
  void log(llvm::raw_ostream &OS) const override { OS << Reason.Message; }
  std::error_code convertToErrorCode() const override {
    return llvm::inconvertibleErrorCode();
  }

  static inline char ID = 0;
  Note Reason;
};

class LoopNest {
public:
  /// \p Vars must be those of the site's function. The statements in \p Skipped
  /// get nodes that do nothing: the caller must account for them.
  LoopNest(const Site &Root, const Variables &Vars, const UnitContext &Unit,
           llvm::ArrayRef<const clang::Stmt *> Skipped = {});

  /// A statement, if the site is not a counted loop. A block has its
  /// statements as children.
  const Node &root() const { return Nodes.front(); }
  /// In source order.
  const std::deque<Node> &nodes() const { return Nodes; }
  const Node *find(const clang::Stmt *Source) const;
  /// Whether the code must remain fit for constant evaluation.
  bool isConstexpr() const;
  bool isDeclaredInside(const clang::Decl *D) const;
  /// Null for a symbol that the code does not compute by itself.
  const Origin *originOf(const Symbol *S) const;

  llvm::Error refuse(const clang::Stmt *At, const llvm::Twine &Reason) const;

  const Site &Where;
  const clang::ASTContext &AST;
  const Variables &Vars;
  const Aliasing Aliases;
  const bool FusesFreely;
  Foresight Known;
  SymbolTable &symbols() const { return Words->Symbols; }
  Solver &solver() const { return *Solve; }

private:
  const Node &add(const clang::Stmt *Source, const Node *Parent,
                  Evaluator &Code);

  std::vector<const clang::Stmt *> Skipped;
  std::unique_ptr<Vocabulary> Words;
  std::unique_ptr<Solver> Solve;
  std::deque<Node> Nodes;
};

} // namespace tma::analysis
