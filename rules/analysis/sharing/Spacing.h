// The two ways to give something a cache line of its own. Alignment says what
// is meant, but all storage must then be aligned too. Padding works with any
// allocator: bytes that lie a line apart are never on the same line.
#pragma once

#include "rules/advice/Plan.h"
#include "rules/analysis/rewrite/SourceText.h"

namespace tma::analysis::sharing {

/// A spelling of alignment that all the units that were seen accept.
class AlignmentSyntax {
public:
  void meet(const clang::LangOptions &Language);
  std::string specifier() const;
  /// Whether it may follow the word `struct`.
  bool appliesToTypes() const { return specifier() != C11; }
  static std::string attribute();

private:
  static const std::string C11;
  bool HasKeyword = true;
  bool HasC11 = true;
};

/// "char padding[64];", with a comment that says why.
std::string paddingField(llvm::StringRef Name, uint64_t Bytes,
                         const SourceText &Text);

/// Whether an array would outgrow a stack, with a line for each element.
bool isTooLongToSpace(clang::QualType Type, const clang::ASTContext &AST);

/// Nothing within a macro.
std::optional<Edit> insertBefore(clang::SourceLocation Token, std::string Code,
                                 const clang::ASTContext &AST);
std::optional<Edit> insertAfter(clang::SourceRange Tokens, std::string Code,
                                const clang::ASTContext &AST);
std::optional<Edit> replace(clang::SourceRange Tokens, std::string Code,
                            const clang::ASTContext &AST);
/// Empty within a macro.
std::string textOf(clang::SourceRange Tokens, const clang::ASTContext &AST);

/// Collects a unit's edits, and the first reason why there can be none.
class EditList {
public:
  explicit EditList(const clang::ASTContext &AST) : AST(AST) {}

  /// An edit that could not be made blocks all.
  void add(std::optional<Edit> Made, clang::SourceRange About);
  void block(clang::SourceRange Where, const llvm::Twine &Reason);

  UnitEdits Result;

private:
  const clang::ASTContext &AST;
};

} // namespace tma::analysis::sharing
