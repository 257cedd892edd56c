// Writes each action of a region as statements that run on every path, and
// that do nothing on the paths that are not the action's.
#pragma once

#include "rules/analysis/selects/Batch.h"
#include "rules/analysis/selects/Chooser.h"

namespace tma::selects {

class Straightener {
public:
  Straightener(const Region &Code, const Surroundings &Around, Script &Out);

  std::vector<Batch> Batches;
  bool UsesDummy = false;
  /// A product and the sum that it went into are now apart.
  bool SplitsProduct = false;

  Facts Known;
  Speculator Spec;
  Chooser Choose;

private:
  void prepare();
  void write(const Action &Next);
  void declare(const Tree &Paths);
  void append(const Tree &Paths);
  void keep(const Tree &Paths);
  void finish(const Stmt *Source);
  void giveBack(const Tree &Paths);

  // Stores.cpp
  void assign(const Tree &Paths, clang::BinaryOperatorKind Op);
  void assignToEither(const Tree &Paths, clang::BinaryOperatorKind Op);
  void swap(const Tree &Paths);
  bool isAtHand(const Expr *Target) const;
  std::string valueOf(const Tree &Paths, Values Wanted);
  std::string operandOf(const Tree &Paths, clang::BinaryOperatorKind Op,
                        bool MustBeNeutral);

  static const Expr *valueIn(const Node &Leaf) { return Leaf.Value; }
  static const Node &firstOf(const Tree &Paths) {
    return *leavesOf(Paths).front();
  }

  const Region &Code;
  const Surroundings &Around;
  const clang::ASTContext &AST;
  Script &Out;
};

} // namespace tma::selects
