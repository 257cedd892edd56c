#include "tests/rules/MadeUpSharing.h"

#include "rules/advice/Locations.h"
#include "rules/analysis/effects/Syntax.h"

using namespace clang;

namespace tma {
namespace {

constexpr uint64_t Accesses = 1000;

llvm::StringRef markAfter(SourceLocation Loc, const SourceManager &SM) {
  const auto [File, Offset] = SM.getDecomposedExpansionLoc(Loc);
  const llvm::StringRef Line =
      SM.getBufferData(File).substr(Offset).split('\n').first;
  return Line.split("// ").second.trim();
}

LineUse useBy(uint32_t Thread, CodeAddress Code, bool IsTrue) {
  const ByteMask Bytes = ByteMask{0xff} << (IsTrue ? 0 : 8 * (Thread - 1));
  return {Code, {}, Thread, Bytes, Bytes, Accesses, IsTrue ? Accesses : 0};
}

} // namespace

void addMadeUpSharing(llvm::ArrayRef<const ASTContext *> Units, Profile &P) {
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
      const SourcePosition At = positionOf(cast<Expr>(S)->getExprLoc(), SM);
      const auto File = std::ranges::find(P.Files, At.File, &SourceFile::Path);
      uint32_t Thread = 0;
      if ((!IsTrue && Mark != "apart" &&
           (!Mark.consume_front("thread ") || Mark.getAsInteger(10, Thread))) ||
          File == P.Files.end() || !Done.emplace(At.File, At.Line).second)
        return;

      auto &Instructions = P.Modules.front().Instructions;
      const CodeAddress Code{0, Instructions.size()};
      Instructions[Code.Address].Frames = {
          {NoIndex, uint32_t(File - P.Files.begin()), At.Line, At.Column}};
      P.Shared.Contenders[Code] = {double(!IsTrue), double(IsTrue)};
      if (Thread != 0)
        Common.Uses.push_back(useBy(Thread, Code, IsTrue));
      else
        P.Shared.Lines.push_back(
            {.Uses = {useBy(1, Code, IsTrue), useBy(2, Code, IsTrue)}});
    });
  P.Shared.Lines.push_back(std::move(Common));
}

} // namespace tma
