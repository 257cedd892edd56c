// What a test says about the units that its hot loops wait for, by a comment
// anywhere in a source file:
//
//   // waits: chain     a chain of dependent operations
//   // waits: divider   the divisions, wherever they are
#include "rules/analysis/effects/Syntax.h"
#include "tests/rules/MadeUpMarks.h"

using namespace clang;

namespace tma {
namespace {

void addWaits(llvm::ArrayRef<const ASTContext *> Units, MadeUpWalk Kind,
              Profile &P) {
  const auto Says = [&](llvm::StringRef Mark) {
    return llvm::any_of(Units, [&](const ASTContext *AST) {
      const SourceManager &SM = AST->getSourceManager();
      return SM.getBufferData(SM.getMainFileID()).contains(Mark);
    });
  };
  const bool Divides = Says("// waits: divider");
  if (!Divides && !Says("// waits: chain"))
    return;
  // The opposite profile: with scattered accesses, all time goes to memory.
  const Bucket Cause = Kind == MadeUpWalk::Scattered ? Bucket::DramLatency
                       : Divides                     ? Bucket::Divider
                                                     : Bucket::DependencyChain;
  Module &Code = P.Modules.front();
  for (const MachineLoop &Loop : Code.Loops)
    Code.Instructions[Loop.Latch].Time[Cause] = 1;
  for (const ASTContext *AST : Units)
    analysis::forEachStmt(*AST->getTranslationUnitDecl(), [&](const Stmt *S) {
      const auto *Op = dyn_cast<BinaryOperator>(S);
      if (!Op || Cause != Bucket::Divider ||
          !llvm::is_contained({'/', '%'}, Op->getOpcodeStr().front()))
        return;
      const CodeAddress At =
          addInstructionAt(Op->getOperatorLoc(), AST->getSourceManager(), P);
      Code.Instructions[At.Address].Time[Cause] = 1;
    });
}

const MarkReader Reader(addWaits);

} // namespace
} // namespace tma
