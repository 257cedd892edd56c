// Writes down what a unit has to say: flows, rewrites, needs and blockers.
#pragma once

#include "rules/analysis/columns/Writer.h"

#include "rules/analysis/columns/walk/Handles.h"
#include "llvm/ADT/SmallVectorExtras.h"

namespace tma::analysis::columns {

/// The name of a new type or function, which is thereby asked for.
Code typeCode(Part Which);
Code functionCode(llvm::StringRef Verb);
/// ".get" for "get", and likewise.
Code memberCode(Part Owner, llvm::StringRef Name);
/// ".x", where x is the first column.
Code firstColumn();

class Scribe : protected Handles {
protected:
  Scribe(clang::ASTContext &AST, const Subject &Record, Facts &Known);

  void flow(const Slot &From, const Slot &To);
  void unify(const Slot &A, const Slot &B);
  void when(const Slot &If, std::function<void(Writer &)> Do);
  void need(const Slot &If, Part Owner, llvm::StringRef Member = "");
  void block(const Slot &If, clang::SourceRange Where, const llvm::Twine &Why);
  /// Unless that other slot is converted too.
  void blockWithout(const Slot &If, const Slot &Other, clang::SourceRange Where,
                    const llvm::Twine &Why);

  /// Nothing unless it is whole in a file, or the whole use of a macro.
  std::optional<Region> regionOf(clang::SourceRange Range);
  llvm::StringRef fileOf(const Region &Where) const;
  /// The text, with the rewrites within it, and that of its implicit
  /// conversion.
  Code code(const clang::Stmt *S, bool Converted = true);
  static Code code(const Region &Where);
  /// In parentheses, unless `.x` or `[0]` can follow it as it is.
  Code operand(const clang::Expr *E);

  enum class Edits {
    /// Where the tokens are written, even in the body of a macro.
    Tokens,
    /// The same, around the rewrite of an implicit conversion's operand.
    Around,
    /// Like Around, but never in the body of a macro, which serves other types.
    Use,
  };
  void rewrite(const Slot &If, clang::SourceRange Range, Code New,
               Edits What = Edits::Tokens);
  void rewrite(const Slot &If, const Region &Where, Code New,
               bool IsConversion = false);

  /// Whether a rewrite that is only a nicety may be made here.
  bool isPlain(const clang::Stmt *S) const;
  /// Whether other instantiations share the text of the code in \p Scope.
  bool isShared(const clang::DeclContext *Scope) const;
  /// Whether that text serves this record alone, as far as can be seen.
  bool isDedicated(clang::SourceLocation Loc) const;

  clang::ASTContext &AST;
  const clang::SourceManager &SM;
  const Subject &Record;
  Facts &Known;
  const bool IsCxx;
  /// Where the code that is being read is.
  const clang::DeclContext *Scope = nullptr;

private:
  Region regionOf(clang::CharSourceRange Spelled);

  llvm::DenseMap<clang::FileID, std::string> Paths;
};

} // namespace tma::analysis::columns
