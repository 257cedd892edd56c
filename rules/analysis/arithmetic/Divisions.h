// The divisions that some code repeats, in its own text and in what it calls.
#pragma once

#include "rules/analysis/arithmetic/HotLoop.h"

namespace tma::arithmetic {

struct Division {
  const clang::BinaryOperator *Op = nullptr;
  /// The function whose text holds it.
  const clang::FunctionDecl *In = nullptr;
  /// Its divisor seems to be the same each time. That is a guess at the gain:
  /// no edit's safety rests on it.
  bool LooksSteady = false;

  const clang::Expr *divisor() const { return Op->getRHS(); }
  bool isRemainder() const {
    return llvm::is_contained({clang::BO_Rem, clang::BO_RemAssign},
                              Op->getOpcode());
  }
  /// In which it is computed.
  clang::QualType type() const;
  bool isFloating() const { return type()->isRealFloatingType(); }
  /// The remainder of a plain sum, which may hardly exceed the divisor.
  bool mayWrap() const;
  /// It is one of the ways to step around a ring: `(i + 1) % n`.
  bool stepsAround() const;
};

/// Those of \p Hot but not of the loops within it, judged over all iterations
/// of \p Scope, which is \p Hot or a loop around it. Integer divisions by a
/// constant are left to the compiler.
std::vector<Division> divisionsIn(const Site &Hot, const Site &Scope);

} // namespace tma::arithmetic
