// The text of one file, and the style in which it is laid out.
#pragma once

#include "rules/advice/Finding.h"

#include "clang/AST/ASTContext.h"
#include "clang/Lex/Token.h"

namespace tma::analysis {

/// Offsets into a file.
struct Span {
  unsigned Begin = 0, End = 0;
  auto operator<=>(const Span &) const = default;
};

/// Changes to bits of a text that is copied.
using Touchups = std::map<Span, std::string>;

/// New code is built without a margin and with plain line ends, until placed().
class SourceText {
public:
  /// Takes its file and its style from \p Loop, or from a block.
  SourceText(const clang::ASTContext &AST, const clang::Stmt &Loop);
  /// Takes its file, line ends and indentation from the line of \p Near, which
  /// is best one level deep, as a field is.
  SourceText(const clang::ASTContext &AST, clang::SourceLocation Near);

  /// Nothing if it is only a part of a macro's body, or in another file.
  std::optional<Span> spanOf(clang::SourceRange Range) const;
  /// With its semicolon.
  std::optional<Span> statement(const clang::Stmt *S) const;
  /// From `for` to the closing parenthesis.
  std::optional<Span> header(const clang::Stmt *Loop) const;

  llvm::StringRef operator[](Span S) const {
    return Text.slice(S.Begin, S.End);
  }
  llvm::StringRef marginAt(unsigned Offset) const;
  unsigned startOfLine(unsigned Offset) const;
  /// The comments that follow an offset on its line, with the space before.
  Span commentAfter(unsigned Offset) const;
  /// The comments between two pieces of code, each on a line of its own.
  std::string commentsIn(Span Gap) const;
  std::vector<Span> identifiersIn(Span Code) const;
  /// The directive, if any, on the line of code before an offset.
  llvm::StringRef directiveBefore(unsigned Offset) const;

  /// A copy, without the margin of the line on which it starts.
  std::string code(Span S, const Touchups &Changes = {}) const;
  std::string touchedUp(Span S, const Touchups &Changes) const;
  std::string indented(llvm::StringRef Code) const;
  /// `Head { Body }`, in the file's style.
  std::string block(llvm::StringRef Head, llvm::StringRef Body,
                    llvm::StringRef Comment = "") const;
  std::string ifElse(llvm::StringRef Condition, llvm::StringRef Then,
                     llvm::StringRef Else) const;
  std::string comment(llvm::StringRef Sentence) const;
  /// A name that starts with \p Stem and clashes with none that is in use.
  std::string freshName(llvm::StringRef Stem, Span Within);

  Edit replace(Span Old, std::string Replacement) const;
  /// For the body of a statement that has no braces yet.
  Edit replaceWithBlock(Span Old, llvm::StringRef Code) const;
  /// Takes the chosen variables out of a declaration.
  std::vector<Edit>
  remove(const clang::DeclStmt &Declaration,
         llvm::function_ref<bool(const clang::Decl *)> IsChosen) const;
  /// \p Code with the margin and the line ends that it needs at that offset.
  std::string placed(llvm::StringRef Code, unsigned Offset) const;
  /// Makes sure that a header is included ahead of an offset. False if there is
  /// no good place for it.
  bool include(llvm::ArrayRef<llvm::StringRef> AnyOf, unsigned Before,
               std::vector<Edit> &Edits) const;
  /// Puts whole lines after the last #include that is always seen ahead of an
  /// offset, or else at the top.
  Edit insertAfterIncludes(llvm::StringRef Lines, unsigned Before) const;

private:
  /// Calls \p Visit with each token of the span, macros unexpanded.
  void lex(Span Code,
           llvm::function_ref<void(const clang::Token &, Span)> Visit) const;
  void learnStyle(const clang::Stmt &Loop);

  const clang::ASTContext &AST;
  const clang::SourceManager &SM;
  clang::FileID File;
  llvm::StringRef Text;
  llvm::StringRef LineEnd = "\n";
  llvm::StringRef Indent = "  ";
  bool BracesOnOwnLine = false;
  std::set<std::string> NewNames;
};

} // namespace tma::analysis
