// Where an lvalue is: a root, and the steps that lead from it. Whether the
// source says `m(r, c)`, `m.data[r * m.cols + c]` or `row[c]`, the place is
//
//   m -> Field data -> Owned [r * cols + c]
#pragma once

#include "rules/analysis/symbolic/Polynomial.h"

#include "clang/AST/Decl.h"

namespace tma::analysis {

struct Step {
  enum StepKind {
    Field,   ///< A member, or a base class if Member is null.
    Element, ///< Of an array that lies in place, std::array too.
    Owned,   ///< Of storage that only this container reaches.
    Pointee, ///< Behind a pointer or a reference.
  };
  StepKind Kind;
  /// Of the object that the step reaches: canonical, without qualifiers.
  clang::QualType Type;
  Polynomial Index;
  const clang::FieldDecl *Member = nullptr;

  bool leavesObject() const { return Kind == Owned || Kind == Pointee; }
  /// Equal but for the index.
  bool isLike(const Step &Other) const {
    return Kind == Other.Kind && Type == Other.Type && Member == Other.Member;
  }
  bool operator==(const Step &) const = default;
};

struct Place {
  enum RootKind {
    Unknown,  ///< Could be anywhere.
    Variable, ///< One that outlives an iteration.
    This,     ///< The pointer `this`.
    Private,  ///< A local or a temporary that no other iteration sees.
  };
  RootKind Root = Unknown;
  const clang::VarDecl *Declared = nullptr;
  unsigned PrivateId = 0;
  std::vector<Step> Steps;

  static Place of(const clang::VarDecl *Var) {
    return {Variable, Var->getCanonicalDecl()};
  }

  Place then(Step Next) const;
  Place field(const clang::FieldDecl *Member) const;
  Place indexed(Step::StepKind Kind, clang::QualType Type,
                Polynomial Index = 0) const;
  Place prefix(size_t Length) const;

  bool hasRootOf(const Place &Other) const;
  /// Equal but for the indices.
  bool isLike(const Place &Other) const;
  /// Whether, for some indices, one is the other or a part of it.
  bool mayNestWith(const Place &Other) const;
  bool varies() const;

  /// The number of steps up to and including the last one that leaves an
  /// object; zero for a place within its root.
  size_t storageDepth() const;
  /// The same for the last pointer or reference.
  size_t pointerDepth() const;
  /// Canonical and without qualifiers; null for a root that is no variable.
  clang::QualType type() const;
  /// Whether merely computing this place's value may fault, were the code that
  /// does so not meant to run.
  bool mayBeInvalid() const;

  bool operator==(const Place &) const = default;
};

/// The form in which steps hold types.
clang::QualType plain(clang::QualType Type);

} // namespace tma::analysis
