// The values of integers anywhere in a program, worked out on demand.
//
// A read of a variable walks back through the statements before it, to the last
// that may write it. If that is a plain assignment, the value is its right
// side; if not, it is a symbol for "whatever that statement left". Two reads
// thus have the same polynomial only if they give the same number. At the top
// of a function the walk goes on in the caller, if the Frame has one.
//
// A claim is first tried in its function alone. If that fails, it is tried in
// each caller, then in theirs: `col < cols` in an accessor is proven by the
// loops around its calls.
//
// The parts: Frames.cpp (calls and objects), Reach.cpp (the walk back),
// Values.cpp (expressions) and Facts.cpp (conditions).
#pragma once

#include "rules/analysis/arrays/values/Changes.h"
#include "rules/analysis/symbolic/Solver.h"

namespace tma::arrays {

using analysis::Conjunction;
using analysis::Polynomial;
using analysis::Symbol;

/// One activation of a function.
struct Frame {
  /// Null for an initialiser outside functions.
  const clang::FunctionDecl *Function = nullptr;
  /// The call, or the place where the function's address is taken.
  const Expr *Entry = nullptr;
  /// Null if any caller is meant.
  const Frame *Caller = nullptr;
};

/// An expression in an activation.
struct Framed {
  const Expr *E = nullptr;
  const Frame *In = nullptr;
};

struct Object {
  /// Equal only for the same object.
  std::string Key;
  /// It is no other object that has this set.
  bool IsDistinct = false;
  /// What initialises the whole of which it is a part, if that is known.
  Framed Birth;
  std::vector<const clang::FieldDecl *> Path;
};

class Values {
public:
  /// \p AnyUnit lends its types.
  Values(const Program &Code, const clang::ASTContext &AnyUnit);

  /// Whether \p Claim holds in each way to reach \p At. It must have no effect
  /// where it fails.
  bool always(const Stmt *At, llvm::function_ref<bool(const Frame &)> Claim);
  const Frame &anyCallOf(const clang::FunctionDecl *Function);
  /// Null if the callee is not known, or calls are nested too deeply.
  const Frame *enter(const Expr *Call, const Frame &From);

  Polynomial of(const Expr *E, const Frame &In);
  /// What a variable holds just before \p At.
  Polynomial of(const clang::VarDecl &Var, const Stmt *At, const Frame &In);
  /// A constant expression, under a name.
  Polynomial constant(llvm::StringRef Name, const Expr *Value);
  Polynomial fieldOf(const Object &Whole, const Entity &Field, const Stmt *At,
                     const Frame &In, bool After = false);
  /// The object that an lvalue is, or that a pointer points to.
  Object objectOf(const Expr *E, const Frame &In);
  Object objectOf(const clang::VarDecl &Var, const Stmt *At, const Frame &In);
  Object thisOf(const Frame &In);
  /// What a variable was last given or a call returns, if that is one
  /// expression; else nothing.
  Framed definitionOf(const Expr *E, const Frame &In);
  /// What the caller passes; nothing if that is not known.
  Framed argumentFor(const clang::ParmVarDecl &Parameter, const Frame &In);
  /// The activation around a lambda's, up to that of \p Function.
  const Frame &frameOf(const clang::FunctionDecl *Function, const Frame &In);

  /// With the values of constants, and of fields and globals that have only
  /// one. Sizes are taken to fit their types.
  Polynomial resolved(const Polynomial &Value);
  bool same(const Polynomial &A, const Polynomial &B) {
    return A == B || resolved(A) == resolved(B);
  }
  /// Whether it is one number throughout the run.
  bool isFixed(const Polynomial &Value);
  /// Whether it may differ between the iterations of a loop of \p In.
  bool variesIn(const Polynomial &Value, const Stmt *Loop, const Frame &In);
  /// What an iteration adds to a counter, if it adds in one place.
  std::optional<Polynomial> stepOf(const Symbol *Counter) {
    return Opaques[Counter].Step;
  }
  /// Whether all of \p Goals hold at \p At, if \p Given do.
  bool proves(const Conjunction &Goals, const Stmt *At, const Frame &In,
              const Conjunction &Given = {});
  /// Whether the tests on the way to it contradict each other.
  bool isUnreachable(const Stmt *At, const Frame &In);
  /// A symbol about which nothing is known.
  Polynomial placeholder(const std::string &Key);

  const Changes &changesTo(const Entity &Value);

  const Program &Code;

private:
  /// A variable, or a field of an object.
  struct Cell {
    const Entity *Of;
    std::optional<Object> Within;
  };
  struct Reached {
    enum ReachedKind {
      Written,  ///< By the assignment or the call At.
      Born,     ///< From the initialiser At.
      Left,     ///< By the statement At, in some way.
      Unsure,   ///< By something on the way into At.
      Iterated, ///< At the start of an iteration of the loop At.
      Entered,  ///< At the start of the function.
    };
    ReachedKind Kind;
    const Stmt *At;
    const Frame *In;
    bool operator==(const Reached &) const = default;
  };
  /// Where a symbol gets its value, and what is known of it.
  struct Opaque {
    const Stmt *At = nullptr;
    const Frame *In = nullptr;
    const Entity *Of = nullptr;
    bool IsFinal = false;
    Conjunction Axioms;
    std::optional<Polynomial> Step;
  };

  // Frames.cpp
  const Frame &frame(Frame Wanted);
  bool alwaysFrom(const clang::FunctionDecl *Top, std::vector<Frame> Below,
                  llvm::function_ref<bool(const Frame &)> Claim);
  bool isCalled(const Frame &In) const;
  const Expr *lambdaOf(const clang::FunctionDecl *Function) const;
  Framed resultOf(const Expr *Call, const Frame &In);
  Framed definitionOf(const clang::VarDecl &Var, const Stmt *At,
                      const Frame &In);
  bool runsOnce(const Stmt *S, const Frame &In) const;

  // Reach.cpp
  bool mayWrite(const Cell &C, const Stmt *S, const Frame &In);
  bool writesItself(const Cell &C, const Stmt *S, const Frame &In);
  Framed birthOf(const Cell &C, const Frame &In);
  Reached before(const Cell &C, const Stmt *S, const Frame &In);
  Reached after(const Cell &C, const Stmt *S, const Frame &In);
  Reached afterCall(const Cell &C, const Expr *Call, const Frame &In);
  Reached atEntry(const Cell &C, const Frame &In);
  std::optional<Reached> withinParent(const Cell &C, const Stmt *S,
                                      const Frame &In);
  bool isFinalAt(const Entity &Var, const Stmt *S, unsigned Depth = 0);

  // Values.cpp
  Polynomial compute(const Expr *E, const Frame &In);
  Polynomial arithmetic(const clang::BinaryOperator &E, const Frame &In);
  Polynomial ofCall(const Expr *E, const Call &Made, const Frame &In);
  Polynomial converted(const Polynomial &Value, const Expr *From,
                       const Expr *To);
  Polynomial exact(const Polynomial &Value, const Expr *E);
  Polynomial valueOf(const Cell &C, const Reached &From);
  Polynomial written(const Cell &C, const Reached &From);
  std::optional<Polynomial> initial(const Cell &C, Framed Init,
                                    llvm::ArrayRef<const clang::FieldDecl *>);
  Polynomial opaque(const Cell &C, const Reached &From);
  Polynomial opaque(const Expr *E, const Frame &In, bool IsNatural = false);
  Polynomial symbol(const std::string &Key, clang::QualType Type, Opaque About);
  std::optional<Polynomial> onlyValueOf(const Entity &Value);
  /// With \p KeepsWrapping, fit for the solver.
  Polynomial resolved(const Polynomial &Value, bool KeepsWrapping);

  // Facts.cpp
  Polynomial condition(const Expr *E, bool Truth, const Frame &In);
  Polynomial comparison(const clang::BinaryOperator &E, bool Truth,
                        const Frame &In);
  void addFacts(const Stmt *At, const Frame &In, Conjunction &Facts);
  void addSurvival(const Stmt *Earlier, const Frame &In, Conjunction &Facts);
  Conjunction progressOf(const Cell &C, const Polynomial &Now, const Stmt *Loop,
                         const Frame &In);

  const clang::ASTContext &Types;
  analysis::SymbolTable Symbols;
  analysis::Solver Solve;
  std::map<std::tuple<const void *, const Expr *, const Frame *>, Frame> Frames;
  std::map<const Entity *, Changes> KnownChanges;
  std::map<std::pair<const Expr *, const Frame *>, Polynomial> KnownValues;
  std::map<const Entity *, std::optional<Polynomial>> OnlyValues;
  std::map<std::string, const Symbol *> SymbolsByKey;
  std::map<const Symbol *, Opaque> Opaques;
  /// Bounds the recursion through definitions, and the attempts at one claim.
  unsigned Depth = 0;
  unsigned Attempts = 0;
};

/// The name of the macro, the constant or the template parameter that \p E is;
/// else empty.
std::string constantNameOf(const Expr *E, const clang::ASTContext &AST);

/// Unless the signs and the types in it rule that out.
bool mayBeNegative(const Polynomial &Value);

/// Unique to an address.
std::string tagOf(const void *Address);

} // namespace tma::arrays
