// Names for declarations that mean the same in every translation unit.
#pragma once

#include "rules/advice/Finding.h"

#include "clang/AST/ASTContext.h"

namespace tma {

/// Equal for all declarations of one function, variable, field or type, in any
/// unit. A parameter goes by its function and its position.
std::string keyOf(const clang::Decl &D);

/// A type, variable, field or function that a fix is about.
struct Subject {
  explicit Subject(const clang::NamedDecl &D);

  /// Its declaration in another unit: for a type, the definition. Null if that
  /// unit has none.
  const clang::NamedDecl *in(const clang::ASTContext &AST) const;

  std::string Key;
  /// The identifier, which for an unnamed struct is that of its typedef.
  std::string Name;
  /// For a type, its definition; else its first declaration.
  SourcePosition Where;
  /// Whether a unit that does not include that file could still refer to it.
  bool HasLinkage = false;
};

/// The identifier by which the user knows a declaration.
std::string nameOf(const clang::NamedDecl &D);

/// The definition in the template that a record comes from; else the record.
const clang::RecordDecl &patternOf(const clang::RecordDecl &Record);

/// Whether \p Type is made from \p Record or an instantiation of it: by
/// pointers, arrays, functions and template arguments.
bool mentions(clang::QualType Type, const clang::RecordDecl &Record);

/// The same, or through the fields and bases of the records in it.
bool reaches(clang::QualType Type, const clang::RecordDecl &Record);

} // namespace tma
