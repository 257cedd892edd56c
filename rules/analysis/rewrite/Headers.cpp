#include "rules/analysis/rewrite/Headers.h"

using namespace clang;
using llvm::formatv;
using llvm::StringRef;

namespace tma::analysis {

std::string headerWith(const CountedLoop &Loop, StringRef Start, StringRef Test,
                       const SourceText &Text, const Speller &Spell,
                       bool Declares) {
  const auto &For = *cast<ForStmt>(Loop.Source);
  const bool DidDeclare = isa<DeclStmt>(For.getInit());
  const Expr *First = counterOf(For).second;
  const std::optional<Span> OldStart = Text.spanOf(First->getSourceRange());
  const std::optional<Span> OldTest =
      Text.spanOf(For.getCond()->getSourceRange());
  if (For.getBeginLoc().isMacroID() || !OldStart || !OldTest || !For.getInc() ||
      isa<InitListExpr>(First) ||
      (DidDeclare ? !cast<DeclStmt>(For.getInit())->isSingleDecl()
                  : Declares) ||
      Loop.Variable->getType()->getContainedAutoType()) {
    return formatv("for ({0}{1} = {2}; {3}; {4}{1})",
                   DidDeclare || Declares ? Spell.typeOf(*Loop.Variable) + " "
                                          : "",
                   Loop.Counter->Name, Start, Test,
                   Loop.Increment > 0 ? "++" : "--")
        .str();
  }
  return Text.code(*Text.header(&For),
                   {{*OldStart, Start.str()}, {*OldTest, Test.str()}});
}

Course courseOf(const CountedLoop &Loop, const Conjunction &Bounds,
                SymbolTable &Symbols) {
  std::optional<Polynomial> Start;
  Conjunction Limits;
  for (const Polynomial &Bound : Bounds) {
    if (Bound.coefficientOf({Loop.Counter}) != Loop.Increment) {
      Limits.push_back(Bound);
      continue;
    }
    const Polynomial First =
        Polynomial::of(Loop.Counter) - Bound * Loop.Increment;
    Start = Start
                ? Symbols.apply(Loop.Increment > 0 ? Symbol::Max : Symbol::Min,
                                {First, *Start}, {})
                : First;
  }
  return {*Start, Limits};
}

std::string testOf(const Conjunction &Limits, const Symbol *Counter,
                   Speller &Spell) {
  return llvm::join(llvm::map_to_vector(Limits,
                                        [&](const Polynomial &Limit) {
                                          return Spell.test(Limit, Counter);
                                        }),
                    " && ");
}

llvm::Expected<std::string> headerFor(const CountedLoop &Loop,
                                      const Conjunction &Bounds,
                                      const LoopNest &Nest,
                                      const SourceText &Text, Speller &Spell) {
  if (Loop.Increment < 0 && Loop.Counter->Type->isUnsignedIntegerType())
    return Nest.refuse(
        Loop.Source,
        "this unsigned loop would need new bounds, and could wrap around");
  const Course New = courseOf(Loop, Bounds, Nest.symbols());
  return headerWith(Loop, Spell.value(New.Start),
                    testOf(New.Limits, Loop.Counter, Spell), Text, Spell);
}

llvm::Error refuseMacro(const LoopNest &Nest, const Stmt *At) {
  return Nest.refuse(
      At, "this is part of a macro, whose text cannot be edited here");
}

} // namespace tma::analysis
