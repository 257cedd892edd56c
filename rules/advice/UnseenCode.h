// Code that is in a file but not in its AST: inactive #if branches, and the
// arguments that a macro such as assert() drops. No fix can edit it, so it
// must not refer to what a fix changes.
#pragma once

#include "rules/advice/Codebase.h"

#include "clang/AST/ASTContext.h"

#include <map>

namespace clang {
class Preprocessor;
} // namespace clang

namespace tma {

class UnseenCode {
public:
  /// Text stays unseen only if it is so in every unit that reads its file.
  void add(const clang::ASTContext &AST, clang::Preprocessor &PP);
  /// All of a file that could not be parsed.
  void addUnparsed(const std::string &File, const std::string &Failure);

  /// A place where unseen code may use one of the declarations, or anything
  /// that has one of them in its type. With \p IgnoresFieldAccess, `P->X` is no
  /// use of `P`. Of the unparsed files, only those of \p Units count.
  std::optional<Note> useOf(llvm::ArrayRef<const clang::NamedDecl *> Changed,
                            bool IgnoresFieldAccess,
                            const UnitList &Units) const;

  struct Word {
    /// The identifier, and for a macro those that it stands for.
    std::vector<std::string> Names;
    unsigned Line = 0, Column = 0;
    bool IsDroppedArgument = false;
    /// It is followed by `.` or `->`, perhaps after subscripts.
    bool SelectsField = false;
    /// It follows `.` or `->`, or may do so in a macro.
    bool IsSelected = false;
  };
  /// By offset.
  using Words = std::map<unsigned, Word>;

private:
  std::map<std::string, Words> ByFile;
  std::map<std::string, std::string> Failures;
};

} // namespace tma
