// The statements that take the place of branching code, as text.
#pragma once

#include "rules/analysis/rewrite/SourceText.h"
#include "rules/analysis/selects/Forms.h"

namespace tma::selects {

/// Compilers turn a plain `?:` back into a branch when they see fit. Each style
/// is a macro that hinders them in another way, and none is best everywhere.
enum class Style { Hinted, Pinned, Masked, Indexed };

/// "with masks"
llvm::StringRef describe(Style How);

/// A truth value as text. Empty for one that always holds.
using Guard = std::string;
Guard both(const Guard &A, const Guard &B);
Guard either(const Guard &A, const Guard &B);
Guard negated(const Guard &G);

/// With parentheses, unless it binds as tightly as a name.
std::string tight(llvm::StringRef Code);

/// `&Object`, or `p` for `*p`.
std::string addressOf(llvm::StringRef Object);

class Script {
public:
  /// New names end in \p Suffix, so that the edits of one function go together.
  Script(const clang::FunctionDecl &Function, const Stmt *Loop,
         std::string Suffix);

  /// The first one stands. What is written after it means nothing.
  std::string refuse(const Stmt *S, const llvm::Twine &Why);
  std::optional<Note> Obstacle;

  void add(std::string Statement);
  /// Declares something new, which is left out if nothing comes to use it.
  /// \p Write is given its name.
  std::string declare(llvm::StringRef Stem,
                      llvm::function_ref<std::string(std::string)> Write);
  std::string constant(llvm::StringRef Stem, QualType Type,
                       const std::string &Value);
  Guard flag(llvm::StringRef Stem, const std::string &Value);
  /// Keeps the latest declaration for the sake of its effects.
  void pin() { Lines.back().Declares.clear(); }
  std::string freshName(llvm::StringRef Stem);

  /// `If ? Then : Else`, with all three evaluated.
  std::string select(const Guard &If, std::string Then, std::string Else,
                     QualType Type);
  std::string cast(QualType Type, const std::string &Value,
                   llvm::StringRef Like = "") const;
  /// `Type Name`. A type that is hard to spell is that of the code \p Like.
  std::string typed(QualType Type, llvm::StringRef Name,
                    llvm::StringRef Like = "") const;
  bool isInTemplate() const;
  /// Then it can have neither `asm` nor static variables.
  bool isConstexpr() const;
  /// The same for a constant, which is static where the function allows it.
  std::string staticConstant(QualType Type, llvm::StringRef Name,
                             llvm::StringRef Like) const;
  /// The text in which names may clash.
  analysis::Span scope() const;

  /// The statements, without a margin.
  std::string code(Style How) const;
  /// The definition of the macro that they use, if the file lacks it.
  std::optional<Edit> definition(Style How, bool ForClang) const;
  size_t selects() const;

  const clang::FunctionDecl &Function;
  const clang::ASTContext &AST;
  analysis::SourceText Text;
  bool SelectsFloats = false;

private:
  struct Line {
    std::string Code;
    std::string Declares;
  };
  std::string joined() const;

  std::string Suffix;
  std::vector<Line> Lines;
};

} // namespace tma::selects
