// How often a loop runs, as text that can be evaluated before it.
#pragma once

#include "rules/analysis/copies/Waste.h"

namespace tma::copies {

/// So many bytes may be reserved in vain for each that the input has,
constexpr int64_t MaxExcess = 4;
/// and so many whatever the input.
constexpr int64_t SmallBytes = 1 << 20;

struct Factor {
  /// As it is written, and as an operand of type size_t.
  std::string Plain, Operand;
  /// That it is positive. Only a signed one must be tested.
  std::string Guard;
  bool NeedsGuard = false;
  llvm::SmallVector<const Expr *, 2> Sources;
  /// The memory that is known to exist for each unit of it.
  int64_t Bytes = 0;
  /// The subscript that shows as much, if one does.
  const Expr *Witness = nullptr;
};

class TripCounter {
protected:
  /// \p Top is where the text will go, and \p Target the container that grows.
  TripCounter(Cure &C, const Stmt &Top, const Expr *Target)
      : C(C), Code(C.Code), AST(Code.contextOf(&Top)), Top(Top),
        Target(Target) {}

  /// Of a loop that counts. Sets its counter, and whether it may end sooner.
  std::optional<Factor> tripsOf(const Stmt &Loop, const VarDecl *&Var,
                                bool &Leaves);
  std::optional<Factor> sizeOf(const Expr *Range);
  std::optional<Factor> sizeOf(const Expr *Begin, const Expr *End);
  /// The integers from \p Low, or from zero, up to \p High.
  std::optional<Factor> distance(const Expr *Low, const Expr *High);
  int64_t bytesOf(QualType Type) const;
  std::string textOf(const Expr *E);

  Cure &C;
  const arrays::Program &Code;
  const clang::ASTContext &AST;
  const Stmt &Top;
  const Expr *Target;

private:
  std::optional<int64_t> valueOf(const Expr *E) const;
  std::string operandOf(const Expr *E);
  /// A name that the loops themselves give to a bound stands for that.
  const Expr *resolved(const Expr *E) const;
  /// What an expression adds to a counter; zero if that is unclear.
  int64_t stepOf(const Expr *Step, const VarDecl *Var) const;
};

} // namespace tma::copies
