// When a loop's body is split among copies of the root loop, a variable that
// one part sets and another uses needs a new home. If it is a mere name for
// something (`row = a + i * n`), each part defines it again. Otherwise it
// becomes an array with an element for each iteration of the root loop, or it
// moves into the element that it ends up in (`c[i][j] = sum`).
#pragma once

#include "rules/analysis/nest/Dependence.h"
#include "rules/analysis/nest/Names.h"

namespace tma::analysis {

struct Expansion {
  const clang::VarDecl *Var = nullptr;
  /// The loop whose body it belongs to.
  const Node *Level = nullptr;
  /// The statement that it makes needless by taking that statement's target as
  /// its home. Null if it becomes an array.
  const Node *FinalStore = nullptr;

  const clang::Expr *home() const;
};

/// What a statement declares, or assigns to as a whole.
std::vector<const clang::VarDecl *> definedBy(const Node &N);

class Temporaries {
public:
  /// With \p InPlace, variables move into their destinations where they can.
  Temporaries(const LoopNest &Nest, const LoopSet &Crossed, bool InPlace,
              Preconditions &Needs)
      : Nest(Nest), Crossed(Crossed), InPlace(InPlace), Needs(Needs) {}

  /// Finds the definitions and the variables to expand, and adjusts the
  /// accesses to those that the new code makes.
  llvm::Error analyse(std::vector<PlacedAccess> &Accesses);
  /// Whether the header of a loop needs the root's counter, even indirectly.
  bool namesRoot(const Node &Loop) const;
  /// Moves the definitions to where they are needed.
  llvm::Error arrange(Schedule &Order);

  std::vector<Expansion> Expansions;
  /// The statements that only give a name to something, in source order.
  std::vector<const Node *> Definitions;
  /// Those that now run even if the root loop is empty.
  std::vector<const Node *> Hoisted;

private:
  llvm::Error analyseLevel(const Node &Level,
                           std::vector<PlacedAccess> &Accesses);
  bool isDefinition(const Node &Statement, const VarSet &Locals,
                    llvm::ArrayRef<PlacedAccess> Accesses);
  llvm::Error expand(const clang::VarDecl *Var, const Node &Level,
                     std::vector<PlacedAccess> &Accesses);
  const Node *finalStoreOf(const clang::VarDecl *Var, const Node &Level,
                           llvm::ArrayRef<PlacedAccess> Accesses) const;
  /// Those that the variables need, in source order.
  std::vector<const Node *> definitionsFor(VarSet Wanted,
                                           const Node &User) const;
  llvm::Error arrangePiece(Scheduled &Piece);

  const LoopNest &Nest;
  const LoopSet &Crossed;
  bool InPlace;
  Preconditions &Needs;
  /// The locals of split bodies that are more than names.
  VarSet Mutable;
};

} // namespace tma::analysis
