// The ways in which an operation can be undefined for operands that the
// original code never gave it.
#pragma once

#include "rules/analysis/selects/Forms.h"

namespace tma::selects {

struct Hazard {
  enum HazardKind {
    None,
    /// Signed arithmetic, which is harmless in the unsigned type.
    Overflow,
    /// It is harmless where Operand is Harmless.
    BadOperand,
    /// A difference of pointers, which may be into different arrays.
    Unrelated,
    Unknown,
  };
  HazardKind Kind = None;
  const Expr *Operand = nullptr;
  llvm::StringRef Harmless = "0";
};

/// Of the operation itself: neither of its operands, nor of what it reads.
Hazard hazardOf(const Expr *E, const clang::ASTContext &AST);

/// The lvalue that it loads or copies; else null.
const Expr *readBy(const Expr *E);

/// Whether a member is, or the index of an element is, within its whole.
bool isInBounds(const Expr *Part, const clang::ASTContext &AST);

/// Whether it is in a constant that lasts as long as the program.
bool isConstant(const Expr *Object, const clang::ASTContext &AST);

/// Whether a function can take any arguments: it has no effect and no hazard,
/// and it reads only the objects that it is given.
bool isTotal(const clang::FunctionDecl &Function);

/// Nothing unless it is an integer constant that fits.
std::optional<int64_t> integerOf(const Expr *E, const clang::ASTContext &AST);

} // namespace tma::selects
