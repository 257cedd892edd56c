#include "rules/analysis/rewrite/Headers.h"

using namespace clang;
using llvm::formatv;
using llvm::StringRef;

namespace tma::analysis {

std::string headerWith(const CountedLoop &Loop, StringRef Start, StringRef Test,
                       const SourceText &Text, const Speller &Spell) {
  const auto &For = *cast<ForStmt>(Loop.Source);
  const Expr *First = counterOf(For).second;
  const std::optional<Span> OldStart = Text.spanOf(First->getSourceRange());
  const std::optional<Span> OldTest =
      Text.spanOf(For.getCond()->getSourceRange());
  if (For.getBeginLoc().isMacroID() || !OldStart || !OldTest || !For.getInc() ||
      isa<InitListExpr>(First) ||
      (isa<DeclStmt>(For.getInit()) &&
       !cast<DeclStmt>(For.getInit())->isSingleDecl()) ||
      Loop.Variable->getType()->getContainedAutoType()) {
    const bool Declares = isa<DeclStmt>(For.getInit());
    return formatv("for ({0}{1} = {2}; {3}; {4}{1})",
                   Declares ? Spell.typeOf(*Loop.Variable) + " " : "",
                   Loop.Counter->Name, Start, Test,
                   Loop.Increment > 0 ? "++" : "--")
        .str();
  }
  return Text.code(*Text.header(&For),
                   {{*OldStart, Start.str()}, {*OldTest, Test.str()}});
}

llvm::Expected<std::string> headerFor(const CountedLoop &Loop,
                                      const Conjunction &Bounds,
                                      const LoopNest &Nest,
                                      const SourceText &Text, Speller &Spell) {
  const Polynomial Counter = Polynomial::of(Loop.Counter);
  if (Loop.Increment < 0 && Loop.Counter->Type->isUnsignedIntegerType())
    return Nest.refuse(
        Loop.Source,
        "this unsigned loop would need new bounds, and could wrap around");
  std::optional<Polynomial> Start;
  std::vector<std::string> Tests;
  for (const Polynomial &Bound : Bounds) {
    if (Bound.coefficientOf({Loop.Counter}) != Loop.Increment) {
      Tests.push_back(Spell.test(Bound, Loop.Counter));
      continue;
    }
    const Polynomial First = Counter - Bound * Loop.Increment;
    Start = Start ? Nest.symbols().apply(Loop.Increment > 0 ? Symbol::Max
                                                            : Symbol::Min,
                                         {First, *Start}, {})
                  : First;
  }
  return headerWith(Loop, Spell.value(*Start), llvm::join(Tests, " && "), Text,
                    Spell);
}

llvm::Error refuseMacro(const LoopNest &Nest, const Stmt *At) {
  return Nest.refuse(
      At, "this is part of a macro, whose text cannot be edited here");
}

} // namespace tma::analysis
