// Edits that may nest, and that may lie in the body of a macro.
//
// A replacement can quote other text, which then appears with the edits that
// lie in it, whenever those are made. One piece of text may be many statements,
// through templates, macros and headers; an edit is made only if each of them
// asks for it.
#pragma once

#include "rules/analysis/arrays/flow/Program.h"
#include "rules/analysis/rewrite/SourceText.h"

namespace tma::arrays {

/// Where text is read: in the body of the macro with this expansion, or else in
/// the file.
using Level = clang::FileID;

struct Region {
  std::string File;
  llvm::StringRef Buffer;
  analysis::Span Where;

  llvm::StringRef text() const { return Buffer.slice(Where.Begin, Where.End); }
  Region start() const { return {File, Buffer, {Where.Begin, Where.Begin}}; }
  Region end() const { return {File, Buffer, {Where.End, Where.End}}; }
  Region with(analysis::Span Other) const { return {File, Buffer, Other}; }
  std::pair<std::string, analysis::Span> key() const { return {File, Where}; }
};

std::optional<Region> regionOf(clang::SourceRange Range,
                               const clang::ASTContext &AST, Level In = {});

class Patch {
public:
  explicit Patch(const Program &Code) : Code(Code) {}

  std::optional<Region> regionOf(const Stmt *S, Level In = {}) const;
  /// The macros that \p E is written in, innermost first, and then the file.
  std::vector<Level> levelsOf(const Expr *E) const;
  /// The statements of the same kind that have the same text at that level.
  std::vector<const Stmt *> copiesOf(const Stmt *S, Level In);

  /// Stands for the text in a replacement, with \p Indent before each line but
  /// the first.
  std::string quote(const Region &Text, llvm::StringRef Indent = "");
  std::optional<std::string> quote(const Stmt *S, Level In = {});
  /// The same, in parentheses unless it binds as tightly as a name does.
  std::optional<std::string> operand(const Expr *E, Level In = {});
  /// With its quotations written out, as they are before any edit.
  std::string plain(llvm::StringRef New) const;

  /// False if it has no text of its own at that level.
  [[nodiscard]] bool replace(const Stmt *S, std::string New, Level In = {});
  /// For text that is no statement. Insertions at one place keep their order.
  void replace(const Region &Old, std::string New);
  /// Statements before one of a block, on lines of their own if that is.
  bool insertBefore(const Stmt *S, llvm::StringRef New);
  /// Takes a statement of a block out, with its line if it fills that.
  [[nodiscard]] bool remove(const Stmt *S);
  void remove(const Region &Statement);
  /// Takes items out of lists with commas, none of them to the last item.
  void unlist(std::vector<Region> Items);
  /// Makes a statement the first of a loop's body.
  [[nodiscard]] bool prepend(const Stmt *Loop, const std::string &New);
  /// With its semicolon.
  std::optional<Region> statement(const Stmt *S) const;
  /// Makes two pieces of text change places.
  [[nodiscard]] bool exchange(const Stmt *A, const Stmt *B, Level In = {});
  void exchange(const Region &A, const Region &B);

  /// The first obstacle counts. Always false.
  bool block(const Stmt *At, const llvm::Twine &Why);
  bool block(const clang::Decl &At, const llvm::Twine &Why);
  bool block(Note Why);
  bool blockInMacro(const Stmt *At);
  const std::optional<Note> &blocker() const { return Blocker; }

  /// Nothing if there is a blocker.
  std::optional<std::vector<Edit>> finish();

private:
  struct Change {
    Region Old;
    std::string New;
    bool Moves = false;
  };
  struct Claim {
    const Stmt *S;
    Level In;
  };
  std::string expand(llvm::StringRef New, const Change *Self) const;
  std::vector<const Change *> outermostIn(const Region *Text,
                                          const Change *Self) const;

  const Program &Code;
  std::vector<Change> Changes;
  std::vector<Region> Quoted;
  std::vector<Claim> Claims;
  std::map<Stmt::StmtClass, std::map<std::pair<std::string, analysis::Span>,
                                     std::vector<const Stmt *>>>
      ByRegion;
  std::optional<Note> Blocker;
};

/// The style of the code around a statement.
analysis::SourceText styleAround(const Stmt *S, const Program &Code);

/// Whether it needs no parentheses as an operand.
bool isTight(const Expr *E);

/// Whether evaluating it changes nothing, as far as the callees show.
bool isPure(const Expr *E, const Program &Code);

} // namespace tma::arrays
