// When a condition without effects holds, and when it may be evaluated at all.
// Whatever is not understood becomes an unknown of its own, which forgets facts
// but invents none.
#pragma once

#include "rules/analysis/conditions/Term.h"

#include <deque>

namespace tma::conditions {

/// That every field of an object that exists has been set, and is there.
Formula objectsAreWhole();

class Interpreter {
public:
  explicit Interpreter(const clang::ASTContext &AST) : Scopes{Scope{AST}} {}

  Formula holds(const clang::Expr *Condition) { return truth(top(Condition)); }
  Formula isAmong(const clang::Expr *Integer, const Values &Wanted) {
    return isAmong(top(Integer), Wanted);
  }
  /// That its evaluation has no undefined behaviour.
  Formula isDefined(const clang::Expr *Condition) {
    return defined(top(Condition));
  }

  /// A comparison of a string, named in the condition's own text, with a
  /// literal.
  struct Keyword {
    const clang::Expr *String;
    char Initial;
    /// That the string has a first character, and that it is the literal's.
    Formula HasInitial, StartsAlike;
  };
  /// What was met since the caller last cleared them.
  std::vector<Keyword> Keywords;
  /// Each with whether it is reached through a pointer.
  std::vector<std::pair<const clang::FieldDecl *, bool>> Fields;

private:
  using Reading = llvm::function_ref<Formula(Term)>;
  struct Comparison {
    Formula IsEqual, IsDefined;
  };

  Term top(const clang::Expr *E) const { return {E, &Scopes.front()}; }

  // Meaning.cpp
  Formula truth(Term T) { return isAmong(T, ~Values::only(0)); }
  Formula isAmong(Term T, const Values &Wanted);
  std::optional<Formula> truthOf(Term T);
  Formula compares(Term Left, clang::BinaryOperatorKind Op, Term Right);
  std::optional<Formula> convertsTo(Term T, const Values &Wanted);
  std::optional<Formula> computes(Term T, const Values &Wanted);
  /// \p OfResult of what an inline function returns, and \p OfStep of all that
  /// it evaluates on the way. Nothing if it has a loop or an assignment.
  std::optional<Formula> inCall(Term T, Reading OfResult, Reading OfStep);
  std::optional<Formula> inBody(std::vector<const clang::Stmt *> Rest,
                                Scope &In, Reading OfResult, Reading OfStep);

  // Definedness.cpp
  Formula defined(Term T);
  Formula ownNeeds(Term T);
  Formula needsOfLibrary(Term T, const LibraryCall &Call);
  Formula needsOfOpaque(Term T);
  Formula needsOfMember(Term T, const clang::MemberExpr &Member);

  // Text.cpp
  std::optional<Formula> libraryGives(Term T, const LibraryCall &Call,
                                      const Values &Wanted);
  Formula isInClass(Term Character, llvm::StringRef Test);
  std::optional<Comparison> comparisonOf(Term T, const LibraryCall &Call);

  /// The first is that of the function with the condition.
  std::deque<Scope> Scopes;
  /// Bounds the work on functions with many ways through them.
  unsigned Statements = 0;
};

} // namespace tma::conditions
