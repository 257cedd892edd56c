// Gives a loop its locals, and where need be a function of its own: compilers
// heed `restrict` only on parameters, and pick instructions for whole
// functions.
#pragma once

#include "rules/analysis/vectors/Hoisting.h"

namespace tma::analysis {

/// An error is a Refusal.
class Kernel {
public:
  /// \p Code is the new text of the site.
  Kernel(const Site &Where, const Variables &Vars, SourceText &Text,
         std::string Code, llvm::ArrayRef<Local> Locals)
      : Where(Where), AST(Where.Function->getASTContext()), Vars(Vars),
        Text(Text), Code(std::move(Code)), Locals(Locals) {}

  /// Statements, which need a block around them.
  llvm::Expected<std::string> inPlace();
  /// The same, with a lambda that \p Runner calls unless that is empty. For a
  /// site that is an expression, an expression.
  llvm::Expected<std::string> asLambda(llvm::StringRef Runner);

  struct Outlined {
    std::string Definition, Call;
    /// The caller's variables that the function now has for itself.
    std::vector<const clang::VarDecl *> Moved;
  };
  llvm::Expected<Outlined> asFunction(llvm::StringRef Attribute);

private:
  llvm::Error checkMovable() const;
  /// The function's own variables from outside the site that \p Body names.
  std::vector<const clang::VarDecl *> freeVariables(llvm::StringRef Body) const;
  bool isSetBeforeUse(const clang::VarDecl *Var) const;
  /// Whether a handler or another thread may see it before the loop has ended.
  bool isWatched(const clang::VarDecl *Var) const;
  std::string declaration(clang::QualType Type, llvm::StringRef Name,
                          const clang::DeclaratorDecl *Copies);
  std::string definition(const Local &Each);
  /// The code between the loads and the stores of its accumulators.
  std::string body();
  llvm::Error refuse(const llvm::Twine &Reason) const;

  const Site &Where;
  const clang::ASTContext &AST;
  const Variables &Vars;
  SourceText &Text;
  std::string Code;
  llvm::ArrayRef<Local> Locals;
  bool HasNamelessType = false;
};

} // namespace tma::analysis
