// Time in the library, for tests of the rules that spare it:
//
//   // copies   the line calls memcpy and malloc
//   // grows    it makes a vector grow
//
// With --walk=rows, the same lines spend their time in strtod instead.
#include "rules/analysis/effects/Syntax.h"
#include "tests/rules/MadeUpMarks.h"

using namespace clang;

namespace tma {
namespace {

void addCall(CodeAddress From, llvm::StringRef Callee, Profile &P) {
  const auto Function = static_cast<uint32_t>(llvm::find(P.Functions, Callee) -
                                              P.Functions.begin());
  if (Function == P.Functions.size())
    P.Functions.push_back(Callee.str());
  const CodeAddress Code{0, P.Modules.front().Instructions.size()};
  P.Modules.front().Instructions[Code.Address].Frames = {{Function}};
  P.Stacks.push_back({From});
  P.Stacks.push_back({Code, static_cast<uint32_t>(P.Stacks.size() - 1), 1});
}

void addOverhead(llvm::ArrayRef<const ASTContext *> Units, MadeUpWalk Kind,
                 Profile &P) {
  for (const ASTContext *AST : Units) {
    const SourceManager &SM = AST->getSourceManager();
    std::set<std::pair<FileID, unsigned>> Lines;
    analysis::forEachStmt(*AST->getTranslationUnitDecl(), [&](const Stmt *S) {
      const SourceLocation At = SM.getExpansionLoc(S->getBeginLoc());
      if (At.isInvalid() || SM.isInSystemHeader(At) ||
          !Lines.emplace(SM.getFileID(At), SM.getSpellingLineNumber(At)).second)
        return;
      const llvm::StringRef Mark = markAfter(At, SM);
      if (Mark != "copies" && Mark != "grows")
        return;
      const CodeAddress Line = addInstructionAt(At, SM, P);
      if (Kind == MadeUpWalk::Rows) {
        addCall(Line, "strtod", P);
      } else if (Mark == "grows") {
        addCall(Line, "_M_realloc_insert", P);
      } else {
        addCall(Line, "malloc", P);
        addCall(Line, "memcpy", P);
      }
    });
  }
}

const MarkReader Reader(addOverhead);

} // namespace
} // namespace tma
