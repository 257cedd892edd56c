// Turns a tree of paths into one expression: a sum of tests or a table where
// all the values are constants, and otherwise selects.
#pragma once

#include "rules/analysis/selects/Speculator.h"

namespace tma::selects {

/// One value for each leaf of a tree.
struct Values {
  /// Null stands for 1.
  std::function<const Expr *(const Node &)> Pick;
  /// What they are all converted to, and code that has that type.
  QualType Type;
  std::string Like;
  /// The value where nothing happens. If it is empty, any will do.
  std::string Otherwise;
  bool IsOtherwiseConstant = false;
  /// In place of the expression's own value.
  std::function<std::string(const Expr *, const Guard &)> Write;

  bool areAllSame(const Tree &Paths) const;
};

class Chooser {
public:
  Chooser(Script &Out, Speculator &Spec, const Surroundings &Around)
      : Out(Out), Spec(Spec), Around(Around), AST(Around.AST) {}

  /// Evaluates the condition of an `if` or a `switch`, for later trees.
  void ask(const Expr *Condition, const Guard &When);
  void forget(const Changes &Made);

  /// Holds on the paths that have a leaf.
  Guard where(const Tree &Paths);
  std::string choose(const Tree &Paths, const Values &Wanted);

  bool MadeTable = false;

private:
  /// The value of a test's subject, at the time of the test.
  struct Key {
    const Expr *Subject = nullptr;
    std::string Name;
  };

  Guard nameOf(const Test &Asks);
  std::optional<Guard> truthOf(const Tree &Paths, const Values &Wanted);
  std::string select(const Tree &Paths, const Guard &When, const Values &Wanted,
                     QualType Common);
  std::string operand(const Expr *E, const Guard &When, const Values &Wanted,
                      QualType Common);
  QualType commonTypeOf(const Tree &Paths, const Values &Wanted) const;

  // Tables.cpp
  const Expr *subjectOf(const Expr *Condition) const;
  std::optional<std::string> lookUp(const Tree &Paths, const Values &Wanted);
  struct Index {
    std::string Number;
    /// One for each of its values.
    std::vector<const Node *> Leaves;
    /// Of the table, if it goes on with zeros after those.
    std::string Size;
  };
  std::optional<Index> rungOf(const Tree &Paths, const Key &By);
  std::optional<Index> offsetOf(const Tree &Paths, const Key &By,
                                bool IsOtherZero);

  Script &Out;
  Speculator &Spec;
  const Surroundings &Around;
  const clang::ASTContext &AST;
  llvm::DenseMap<const Expr *, Key> Keys;
  /// Those whose subjects have not changed since.
  std::vector<Key> Current;
  llvm::DenseMap<const clang::CaseStmt *, Guard> CaseNames;
  llvm::StringMap<std::string> Offsets;
};

} // namespace tma::selects
