// What the original code does whichever way a branch goes. Only that may be
// done again without regard to the branch: it cannot fault or overflow, it
// reads nothing that is uninitialised, and no other thread can be racing with
// it, since it would have raced with the original.
#pragma once

#include "rules/analysis/selects/Changes.h"

namespace tma::selects {

class Facts {
public:
  enum Kind {
    Computed,     ///< The expression is evaluated.
    Dereferenced, ///< The pointer points to an object.
    Exists,       ///< The lvalue names an object.
    Readable,
    Writable,
  };

  /// Those that hold as \p Here starts.
  Facts(const Surroundings &Around, const Stmt &Here);

  /// \p S has just run.
  void learnFrom(const Stmt &S);
  /// \p S is about to run.
  void foresee(const Stmt &S);
  /// It has been read.
  void learnOf(const Expr *Object);
  void forget(const Changes &Made);

  bool holds(Kind What, const Expr *E) const;
  bool exists(const Expr *Object) const;
  bool mayRead(const Expr *Object) const;
  bool mayWrite(const Expr *Object) const;

private:
  struct Fact {
    Kind What;
    const Expr *Of;
  };
  using List = std::vector<Fact>;

  List factsOf(const Stmt *S, bool HasRun) const;
  List factsOfCall(const clang::CallExpr &Call) const;
  void add(List More, const Changes &Since);
  void drop(List &From, const Changes &Made) const;
  bool isInitialised(const Expr *Object) const;

  const Surroundings &Around;
  List Known;
};

/// Whether control may leave it by a `return`, `break`, `continue` or `goto`.
bool mayJumpOut(const Stmt *S);
/// Whether it has a label, or a case of a switch around it.
bool mayJumpIn(const Stmt *S);

} // namespace tma::selects
