// Work on memory that a program need not do, and the edits that spare it.
#pragma once

#include "rules/advice/Overhead.h"
#include "rules/advice/Rule.h"
#include "rules/analysis/copies/facts/Survey.h"

namespace tma::copies {

/// The name by which --assume admits that a class's own copies are just that.
constexpr llvm::StringLiteral PlainCopies = "plain-copies";

/// One attempt at an edit. Each check returns false if it fails, and the first
/// such failure is the obstacle.
class Cure {
public:
  Cure(Survey &Facts, const Stmt &At)
      : Facts(Facts), Code(Facts.Code), Text(Code), At(&At) {}

  Survey &Facts;
  const arrays::Program &Code;
  arrays::Patch Text;
  Fix Made;
  /// What no unseen code may use.
  arrays::Entities Changed;
  /// Identifiers whose units must be seen.
  std::vector<std::string> Follows;
  /// Whether other units must be edited, or the edit be compiled to be sure.
  bool NeedsPlan = false;

  /// A variable that one edit claims may not be one that another rests on.
  void claim(const VarDecl &Var);
  void restOn(const VarDecl &Var);
  std::set<std::string> Claimed, RestsOn;

  /// An empty reason says that there is nothing to gain.
  bool refuse(const Stmt *Where, const llvm::Twine &Why);
  bool isPlain(QualType Type, Skipped Step);
  /// Whether no code asks for the capacity of anything in \p Type.
  bool hidesCapacity(QualType Type);

  /// Nothing, and an obstacle, for what is in a macro.
  std::optional<arrays::Region> regionOf(clang::SourceRange Range,
                                         const clang::ASTContext &AST);
  std::optional<arrays::Region> regionOf(const Stmt *S) {
    return regionOf(S->getSourceRange(), Code.contextOf(At));
  }
  /// Puts lines before and after a statement, with braces if it needs them.
  bool surround(const Stmt *S, const std::string &Before,
                const std::string &After = "");
  bool include(llvm::ArrayRef<llvm::StringRef> AnyOf, const Stmt *For);
  std::vector<Edit> Includes;

private:
  const Stmt *At;
};

struct Waste {
  const Stmt *At;
  /// The variable or function that it is about.
  const clang::NamedDecl *Subject;
  /// "'row' is a copy of each element"
  std::string What;
  /// Where its time shows, and as which kinds of Overhead.
  std::vector<std::pair<clang::SourceRange, unsigned>> Costs;
  std::function<bool(Cure &)> Treat;
  /// Some of the time must be of these kinds.
  unsigned Needs = ~0U;
};

/// Adds the waste that a statement may be, whatever it costs.
using Spotter = void(const Stmt &S, Survey &Facts, std::vector<Waste> &Found);

Spotter spotCopiedVariable, spotCopiedArguments, spotCopiedResult, spotLastCopy,
    spotRebuiltString, spotComparedSubstring, spotFreshContainer,
    spotFreshBlock, spotGrowth, spotExactReserve;

/// A rule whose sites are wherever its spotters find time wasted. All the waste
/// in one nest of loops makes one finding.
class WasteRule : public Rule {
protected:
  /// Where two would edit the same, the earlier spotter wins.
  explicit WasteRule(std::vector<Spotter *> Spotters)
      : Spotters(std::move(Spotters)) {}

private:
  struct Priced {
    Waste Seen;
    Bill Items;
    Spotter *By;
  };
  std::optional<std::vector<std::unique_ptr<Site>>>
  ownSites(const UnitContext &Unit) const final;
  std::optional<Finding> check(const Site &Hot,
                               const UnitContext &Unit) const final;
  std::vector<Priced> price(const Bill &All, const UnitContext &Unit) const;

  std::vector<Spotter *> Spotters;
  mutable std::unique_ptr<arrays::Workspace> Own;
  mutable std::unique_ptr<Survey> Facts;
  mutable std::map<const Stmt *, std::vector<Priced>> BySite;
};

/// What a copy is made of, if \p Initializer makes one of an lvalue.
const Expr *originalOf(const Expr *Initializer);
/// The operands of a sum of strings; else just \p Sum.
std::vector<const Expr *> termsOf(const Expr *Sum);
/// The kinds of Overhead as which a copy of it would show; none if it is cheap.
unsigned costOfCopying(QualType Type, const clang::ASTContext &AST);
/// The innermost that is no expression, or is one that stands alone.
const Stmt *statementAround(const Stmt *S, const arrays::Program &Code);
/// Null unless \p S is in a block and is not its last statement.
const Stmt *statementAfter(const Stmt *S, const arrays::Program &Code);
/// Whether they are written alike, and name the same things.
bool areAlike(const Expr *A, const Expr *B, const clang::ASTContext &AST);
/// Whether \p E has no effects, and has one value before and throughout a loop
/// that does \p Done. It may depend on \p Excepted.
bool isSteady(const Expr *E, const Stmt *Loop, const Effects &Done,
              Survey &Facts, const VarDecl *Excepted = nullptr);
/// A declaration by which findings about \p E go.
const clang::NamedDecl *subjectOf(const Expr *E, const arrays::Program &Code);
/// Its name, or for a structured binding "[a, b]".
std::string spelled(const clang::NamedDecl &D);
/// In quotes, for a message.
std::string quoted(const Expr *E, const arrays::Program &Code);
std::string quoted(const clang::NamedDecl &D);

} // namespace tma::copies
