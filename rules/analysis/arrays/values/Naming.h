// Finds how to write a number at some place in the program, by comparing it
// with all that has a name there.
#pragma once

#include "rules/analysis/arrays/flow/Patch.h"
#include "rules/analysis/arrays/values/Values.h"

namespace tma::arrays {

struct Spelling {
  std::string Text;
  /// Lower for a name that would stay right if the program's constants changed.
  int Rank = 0;
  unsigned Bits = 0;
  bool IsTight = true;
  /// For a counter that runs up to it.
  std::string Type = "long";

  std::string operand() const { return IsTight ? Text : "(" + Text + ")"; }
};

/// The spellings that are right for every caller and instantiation so far.
class Spellings {
public:
  /// False if none is left.
  bool keep(std::vector<Spelling> Right);
  /// Null if there is none.
  const Spelling *best() const;
  std::vector<Spelling> all() const {
    return Left.value_or(std::vector<Spelling>());
  }

private:
  std::optional<std::vector<Spelling>> Left;
};

class Naming {
public:
  Naming(Values &Vals, Patch &Text) : Vals(Vals), Code(Vals.Code), Text(Text) {}

  struct Where {
    const Stmt *At;
    const Frame &In;
    Level Macro;
    /// The objects whose members these are may have other members that do.
    llvm::SmallVector<const Expr *, 2> Beside;
    /// A name to take only if there is no other.
    const Expr *Stale = nullptr;
  };

  std::vector<Spelling> spell(const Polynomial &Value, const Where &Place);
  std::vector<Spelling> spell(llvm::ArrayRef<Polynomial> Factors,
                              const Where &Place);

private:
  struct Candidate {
    std::string Text;
    Polynomial Value;
    clang::QualType Type;
  };
  struct Constant {
    std::string Name;
    const Expr *Mention;
    clang::SourceLocation Declared;
    const clang::DeclContext *Scope;
  };

  std::vector<Candidate> candidatesAt(const Where &Place);
  void addFields(const Object &Whole, clang::QualType Type,
                 const std::string &Prefix, const Where &Place,
                 std::vector<Candidate> &Found);
  const std::vector<Constant> &constantsOf(const clang::ASTContext &AST);

  Values &Vals;
  const Program &Code;
  Patch &Text;
  std::map<const clang::ASTContext *, std::vector<Constant>> Constants;
};

/// The variables of its function that are in scope at \p At, innermost first.
std::vector<const clang::VarDecl *> variablesAt(const Stmt *At,
                                                const Program &Code);

/// The statement of a block that holds \p S; null if there is none.
const Stmt *statementAround(const Stmt *S, const Program &Code);

} // namespace tma::arrays
