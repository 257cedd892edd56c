// Shared cache lines that a test asks for, by comments on the lines that write:
//
//   // apart      two threads write different bytes here
//   // same       two threads write the same bytes here
//   // thread N   that thread alone does; all of these share one cache line
#include "rules/advice/Locations.h"
#include "rules/analysis/effects/Syntax.h"
#include "tests/rules/MadeUpMarks.h"

using namespace clang;

namespace tma {
namespace {

constexpr uint64_t Accesses = 1000;

LineUse useBy(uint32_t Thread, CodeAddress Code, bool IsTrue) {
  const ByteMask Bytes = ByteMask{0xff} << (IsTrue ? 0 : 8 * (Thread - 1));
  return {Code, {}, Thread, Bytes, Bytes, Accesses, IsTrue ? Accesses : 0};
}

void addSharing(llvm::ArrayRef<const ASTContext *> Units, MadeUpWalk Kind,
                Profile &P) {
  if (Kind != MadeUpWalk::Shared)
    return;
  std::set<std::pair<std::string, unsigned>> Done;
  SharedLine Common;
  for (const ASTContext *AST : Units)
    analysis::forEachStmt(*AST->getTranslationUnitDecl(), [&](const Stmt *S) {
      const SourceManager &SM = AST->getSourceManager();
      if ((!analysis::assignmentTarget(S) && !isa<CallExpr, AtomicExpr>(S)) ||
          S->getBeginLoc().isInvalid())
        return;
      llvm::StringRef Mark = markAfter(S->getBeginLoc(), SM);
      const bool IsTrue = Mark == "same";
      const SourceLocation Loc = cast<Expr>(S)->getExprLoc();
      const SourcePosition At = positionOf(Loc, SM);
      uint32_t Thread = 0;
      if ((!IsTrue && Mark != "apart" &&
           (!Mark.consume_front("thread ") || Mark.getAsInteger(10, Thread))) ||
          !Done.emplace(At.File, At.Line).second)
        return;

      const CodeAddress Code = addInstructionAt(Loc, SM, P);
      P.Shared.Contenders[Code] = {double(!IsTrue), double(IsTrue)};
      if (Thread != 0)
        Common.Uses.push_back(useBy(Thread, Code, IsTrue));
      else
        P.Shared.Lines.push_back(
            {.Uses = {useBy(1, Code, IsTrue), useBy(2, Code, IsTrue)}});
    });
  P.Shared.Lines.push_back(std::move(Common));
}

const MarkReader Reader(addSharing);

} // namespace
} // namespace tma
