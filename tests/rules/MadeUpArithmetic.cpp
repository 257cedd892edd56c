// What a test says about the units that its hot loops wait for, by a comment on
// the file's first line:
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
  const SourceManager &SM = Units.front()->getSourceManager();
  const llvm::StringRef Mark =
      markAfter(SM.getLocForStartOfFile(SM.getMainFileID()), SM);
  if (!Mark.starts_with("waits:"))
    return;
  // The opposite profile: with scattered accesses, all time goes to memory.
  const Bucket Cause = Kind == MadeUpWalk::Scattered ? Bucket::DramLatency
                       : Mark.contains("chain")      ? Bucket::DependencyChain
                                                     : Bucket::Divider;
  Module &Code = P.Modules.front();
  for (const MachineLoop &Loop : Code.Loops)
    Code.Instructions[Loop.Latch].Time[Cause] = 1;
  analysis::forEachStmt(*Units.front()->getTranslationUnitDecl(), [&](const Stmt
                                                                          *S) {
    const auto *Op = dyn_cast<BinaryOperator>(S);
    if (Op && Cause == Bucket::Divider &&
        llvm::is_contained({'/', '%'}, Op->getOpcodeStr().front()))
      Code.Instructions[addInstructionAt(Op->getOperatorLoc(), SM, P).Address]
          .Time[Cause] = 1;
  });
}

const MarkReader Reader(addWaits);

} // namespace
} // namespace tma
