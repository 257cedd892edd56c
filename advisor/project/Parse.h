// Parses the user's code as the user's compiler saw it.
#pragma once

#include "advisor/project/Project.h"

namespace clang {
class ASTContext;
class ASTUnit;
class Preprocessor;
} // namespace clang

namespace tma {

class ParsedUnit {
public:
  ParsedUnit(std::unique_ptr<clang::ASTUnit> Ast, std::string Doubt);
  ParsedUnit(ParsedUnit &&) noexcept;
  ParsedUnit &operator=(ParsedUnit &&) noexcept;
  ~ParsedUnit();

  clang::ASTContext &context() const;
  clang::Preprocessor &preprocessor() const;

  /// Empty if the flags are known, or are a guess that nothing speaks against.
  /// Otherwise a sentence, with the cure, on why this may not be the code that
  /// was compiled. No edit made from it is then proven.
  const std::string &doubt() const { return Doubt; }

private:
  std::unique_ptr<clang::ASTUnit> Ast;
  std::string Doubt;
};

/// Thread-safe. The error is the code's first one, with the cure.
llvm::Expected<ParsedUnit> parseUnit(const Project &P, llvm::StringRef MainFile,
                                     const FileContents &Overrides = {});

/// The same with a command that is taken as it is.
llvm::Expected<ParsedUnit> parseUnit(const Project &P,
                                     const CompileCommand &Command,
                                     const FileContents &Overrides);

/// A guessed command, corrected as parseUnit would; any other as it is.
CompileCommand checkedCommand(const Project &P, CompileCommand Command);

} // namespace tma
