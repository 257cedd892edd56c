// The part of a Wrapping that is about types as they are written.
#pragma once

#include "rules/analysis/sharing/Wrapping.h"

namespace tma::analysis::sharing {

/// Of an array, a pointer or a container, or a reference to one; else null.
clang::QualType elementTypeOf(clang::QualType Whole);

/// Whether a value or an initialiser is all zeroes.
bool isZero(const clang::Expr *E, const clang::ASTContext &AST);

class TypeWrapper {
public:
  TypeWrapper(const Wrapping &Change, const clang::ASTContext &AST,
              EditList &Edits)
      : Change(Change), AST(AST), Edits(Edits) {}

  /// "Padded" or "struct padded".
  std::string spelling() const;
  /// Puts the struct in the place of the elements of an array, a pointer or a
  /// container.
  void retypeWhole(clang::TypeLoc Whole);
  /// Puts it in the place of this type.
  void retype(clang::TypeLoc Element);
  /// Defines the struct before a member, or before the code around that.
  void define(const clang::DeclaratorDecl &Anchor);

private:
  std::string fieldFor(const clang::DeclaratorDecl &Anchor) const;
  clang::SourceRange rangeOf(clang::TypeLoc Base) const;

  const Wrapping &Change;
  const clang::ASTContext &AST;
  EditList &Edits;
};

} // namespace tma::analysis::sharing
