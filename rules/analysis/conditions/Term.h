// An expression without effects, in the call of an inline function in which it
// is evaluated. Since nothing changes, a name can stand for its value.
#pragma once

#include "rules/analysis/conditions/Formula.h"
#include "rules/analysis/conditions/Library.h"

#include <map>

namespace tma::conditions {

struct Scope;

struct Term {
  const clang::Expr *E;
  const Scope *In;

  /// Another expression of the same call.
  Term operator()(const clang::Expr *Other) const { return {Other, In}; }
  clang::QualType type() const { return E->getType(); }
  const clang::ASTContext &context() const;

  /// Without all that keeps the value: parentheses, loads, copies, and the
  /// names of parameters.
  Term resolved() const;
  template <typename Kind> const Kind *as() const {
    return llvm::dyn_cast<Kind>(E);
  }

  std::optional<Number> constant() const;
  /// The text of a constant string, as a pointer or an object.
  std::optional<llvm::StringRef> literal() const;
  /// What an integer may be, going by the types that it came through.
  Values range() const;
  /// Terms with the same key have the same value.
  std::string key() const;
};

struct Scope {
  const clang::ASTContext &AST;
  /// Of the call; empty for the function that holds the condition.
  std::string Key;
  unsigned Depth = 0;
  /// The object of a method, or a pointer to it.
  std::optional<Term> Object;
  std::map<const clang::Decl *, Term> Names;
};

/// What a pointer points to, as an element of something.
struct Element {
  std::string Base;
  Number Index = 0;
  /// The std::string or string_view that it is a character of.
  std::optional<Term> Owner;

  /// \p Start is a pointer, an array, or a string object.
  static Element firstOf(Term Start);
  /// Nothing unless the lvalue is a subscript or a dereference.
  static std::optional<Element> namedBy(Term T);

  Element plus(Number Steps) const { return {Base, Index + Steps, Owner}; }
  std::string key(clang::QualType As) const;
  /// That it may be read.
  Formula exists() const;
};

/// That a string object has one of these sizes.
Formula hasSize(Term String, const Values &Sizes);

/// All that an object of an integer, enumeration or pointer type can hold.
Values valuesOf(clang::QualType Type, const clang::ASTContext &AST);

} // namespace tma::conditions
