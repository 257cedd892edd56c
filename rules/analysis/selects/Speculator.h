// Rewrites an expression that ran only on some paths so that it can run on all.
// Where its guard holds it has the value that it had. Elsewhere it has any
// value, but does no harm: it loads from a dummy, divides by one, and wraps
// around where it might have overflowed.
#pragma once

#include "rules/analysis/selects/Actions.h"
#include "rules/analysis/selects/Facts.h"
#include "rules/analysis/selects/Script.h"

namespace tma::selects {

/// In operations of the cheapest kind.
constexpr unsigned DivisionWork = 10;

class Speculator {
public:
  Speculator(Script &Out, Facts &Known, const Surroundings &Around)
      : Out(Out), Known(Known), Around(Around), AST(Around.AST) {}

  std::string value(const Expr *E, const Guard &When);
  /// As 0 or 1.
  Guard truth(const Expr *E, const Guard &When);
  /// Evaluates a condition now, and keeps its name for nameOf().
  void ask(const Expr *Condition, const Guard &When);
  /// As it is written, but for the Touchups.
  std::string verbatim(const Stmt *S);

  // Slots.cpp
  enum class Use { Read, Overwrite, Update };
  /// An lvalue: the object where the guard holds, and elsewhere a dummy.
  std::string slot(const Expr *Object, const Guard &When, Use How,
                   llvm::StringRef DummyValue = "0");
  std::string dummy(const Expr *Like, QualType Type, Use How,
                    llvm::StringRef Value = "0");
  /// The object itself if it may be read in any case; else its slot.
  std::string readable(const Expr *Object, const Guard &When,
                       llvm::StringRef DummyValue = "0");
  /// The pointer to the first element of an array or a container.
  std::string start(const Expr *Base, const Guard &When);
  /// An lvalue for it that names some object in any case, if there is one.
  std::optional<std::string> existing(const Expr *Object, const Guard &When);

  /// The steps that are taken out, and the variables that have new names.
  analysis::Touchups Always;
  llvm::SmallPtrSet<const Stmt *, 4> TakenOut;
  llvm::DenseMap<const Expr *, std::string> Names;
  /// The variables of the arms, which always have a value now.
  llvm::SmallPtrSet<const clang::VarDecl *, 4> Declared;
  /// The operations that now run on every path.
  unsigned Work = 0;
  bool ComputesFloats = false;

  /// Whether it has no effect, once the steps are taken out.
  bool isPure(const Stmt *S) const;
  /// The text of \p S with that of some parts replaced.
  using Parts = llvm::SmallVector<std::pair<const Stmt *, std::string>, 3>;
  std::string rewritten(const Stmt *S, const Parts &New);

private:
  std::string choice(const clang::ConditionalOperator &E, const Guard &When,
                     bool Reads);
  std::string operation(const Expr *E, const Guard &When);
  std::string wrapping(const Expr *E, QualType Unsigned, const Guard &When);
  std::string harmless(const Expr *Operand, llvm::StringRef Otherwise,
                       const Guard &When);
  bool mayGoFirst(const Stmt *Operand, const Expr *Of) const;
  std::string argument(const Expr *E, const Guard &When);

  Script &Out;
  Facts &Known;
  const Surroundings &Around;
  const clang::ASTContext &AST;
  std::map<std::tuple<void *, Use, std::string>, std::string> Dummies;
};

/// Whether a `?:`, `&&` or `||` is written in it, outside macros and lambdas.
bool hasChoice(const Stmt *S);

} // namespace tma::selects
