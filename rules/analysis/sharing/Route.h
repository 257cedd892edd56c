// Where an lvalue is, in terms that mean the same in every translation unit.
// `w->hits`, where `w` was given `&workers[t]`, is
//
//   Behind w -> Field hits          as it is written, and
//   Variable workers -> Element -> Field hits          once Flows resolves it.
#pragma once

#include "rules/advice/Subject.h"
#include "rules/analysis/symbolic/Place.h"

#include <map>
#include <set>

namespace tma::analysis::sharing {

struct Leg {
  enum LegKind {
    Field,
    Element, ///< Of an array that lies in place, or of a block of the heap.
    Owned,   ///< Of a vector, or of what a unique_ptr holds.
    Offset,  ///< Pointer arithmetic, which resolving folds into an element.
  };
  /// Ordered so that the sum of two indices is the greater.
  enum Choice {
    First,
    Constant,
    Steady,  ///< The same throughout the hot loop, like a thread's number.
    Varying, ///< With its iterations.
  };
  LegKind Kind;
  Choice Index = First;
  /// The field; or else the array, container or pointer that is indexed, if
  /// that is a variable or a field.
  std::string Key;

  bool operator==(const Leg &) const = default;
};

struct Route {
  enum RootKind {
    Unknown,
    Variable,
    Heap,   ///< What one call or `new` in the source allocates.
    Behind, ///< The target of a pointer, a reference, `this` or a result.
    Nowhere ///< A null pointer, or a temporary.
  };
  RootKind Root = Unknown;
  std::string Key;
  std::vector<Leg> Legs;

  bool operator==(const Route &) const = default;
  Route then(Leg Next) const;
  /// The variable or field that holds the whole of what this route reaches or
  /// points to the start of; else empty.
  std::string holder() const;
  /// The legs within the last block of storage.
  llvm::ArrayRef<Leg> lastBlock() const;
  /// The last index in that block that may be a thread's number; else null.
  const Leg *threadLeg() const;
};

/// Of resolved routes. An unknown root may be any object of the right type.
bool mayOverlap(const Route &A, const Route &B);

/// Makes routes, and remembers the declarations that their keys stand for.
class Router {
public:
  /// Indices within \p Loop may vary; all others are steady.
  explicit Router(const clang::Stmt &Loop, const clang::ASTContext &AST);

  /// Of an lvalue.
  Route locate(const clang::Expr *E, const clang::ASTContext &AST);
  /// Of what a pointer points to.
  Route follow(const clang::Expr *E, const clang::ASTContext &AST);
  /// \p This is the key of the object that `this` points to.
  Route locate(const Place &Where, const std::string &This);

  std::string keyFor(const clang::NamedDecl &D);
  /// The key under which `this` is held in a method, or in its lambdas.
  std::string keyOfThis(const clang::FunctionDecl &Method);
  /// The key must be one of theirs.
  const Subject &subjectOf(const std::string &Key) const;
  /// A parameter's function, a field's record, or else the same.
  const Subject &ownerOf(const std::string &Key) const;
  /// The identifiers by which other units can reach these.
  std::vector<std::string> namesOf(const std::set<std::string> &Keys) const;

  /// The function whose `this` the next expressions mean.
  const clang::FunctionDecl *Within = nullptr;

private:
  Route name(const clang::ValueDecl &Named, const Route &Object);
  Route callResult(const clang::CallExpr &Call, const clang::ASTContext &AST);
  Leg::Choice choiceOf(const clang::Expr *Index,
                       const clang::ASTContext &AST) const;

  SourcePosition LoopBegin, LoopEnd;
  /// Of the variables whose values change from one iteration to the next.
  std::set<std::string> Changing;
  std::map<std::string, Subject> Subjects;
  /// The key of a parameter's function, or of a field's record.
  std::map<std::string, std::string> Parents;
};

} // namespace tma::analysis::sharing
