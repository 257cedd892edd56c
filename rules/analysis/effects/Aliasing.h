// Whether two places can be the same memory.
#pragma once

#include "rules/analysis/effects/Variables.h"
#include "rules/analysis/symbolic/Place.h"

namespace tma::analysis {

struct Relation {
  enum RelationKind {
    Disjoint,
    /// They are the same exactly if the indices of their shared steps are.
    SameArray,
    /// Likewise, provided that different rows are different memory.
    SameRows,
    /// Only a run-time test can tell.
    MayOverlap,
  };
  RelationKind Kind = Disjoint;
  /// For the same array or rows: how many steps they share.
  size_t SharedSteps = 0;
  /// For an overlap: the places are apart if the storage of these two is. They
  /// are the places themselves, or the containers that own them.
  Place First, Second;

  bool isOneArray() const { return Kind == SameArray || Kind == SameRows; }
};

class Aliasing {
public:
  Aliasing(const clang::ASTContext &AST, const Variables &Vars, bool IsStrict)
      : AST(AST), Vars(Vars), IsStrict(IsStrict) {}

  Relation relate(const Place &A, const Place &B) const;

private:
  Relation relateStorage(const Place &A, const Place &B) const;
  bool mayPointInto(const Place &Behind, const Place &Other) const;
  bool isExclusive(const Place &Behind, const Place &Other) const;
  bool areCompatible(clang::QualType A, clang::QualType B) const;
  bool holds(clang::QualType Outer, clang::QualType Inner) const;

  const clang::ASTContext &AST;
  const Variables &Vars;
  bool IsStrict;
};

} // namespace tma::analysis
