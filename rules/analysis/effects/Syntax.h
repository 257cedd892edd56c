// Small questions about the AST as it is written.
#pragma once

#include "clang/AST/Expr.h"

namespace tma::analysis {

/// Calls \p Visit for \p Root and everything in it, outer before inner.
void forEachStmt(const clang::Stmt *Root,
                 llvm::function_ref<void(const clang::Stmt *)> Visit);

/// The same for the user's code in \p Root, with what the compiler adds to it.
void forEachStmt(const clang::Decl &Root,
                 llvm::function_ref<void(const clang::Stmt *)> Visit);

/// The variable that an expression names, parentheses and implicit casts aside.
const clang::VarDecl *variableOf(const clang::Expr *E);

/// Every use of a variable in \p Root, also in types, in source order.
std::vector<const clang::DeclRefExpr *> usesIn(const clang::Stmt *Root);

/// How often \p Root names \p Var.
size_t countUses(const clang::Decl *Var, const clang::Stmt *Root);

/// The variables that \p Root assigns to by name.
std::vector<const clang::VarDecl *> assignedIn(const clang::Stmt *Root);

/// What an assignment, an increment or a decrement changes; else null.
const clang::Expr *assignmentTarget(const clang::Stmt *S);

/// "vector" for a std::vector; empty for a type that is no standard template.
llvm::StringRef containerName(clang::QualType Type);

/// The functions of <algorithm> that return one of their arguments.
enum class Selection { Min, Max, Clamp };
/// Nothing for the overloads that take a comparison or a list.
std::optional<Selection> selectionOf(const clang::CallExpr &Call);

bool isWithin(clang::SourceLocation Loc, const clang::Stmt *Outer,
              const clang::SourceManager &SM);

/// Null unless \p Loop is a loop.
const clang::Stmt *bodyOf(const clang::Stmt *Loop);

/// The variable that a loop's header sets to count with, and its first value.
std::pair<const clang::VarDecl *, const clang::Expr *>
counterOf(const clang::ForStmt &For);

} // namespace tma::analysis
