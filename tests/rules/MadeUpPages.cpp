// What a test says about pages, by comments:
//
//   // pages: never, // pages: always   the kernel's setting, on the first line
//   // pages: few faults                the memory is on huge pages already
//   // faults                           on a line: it takes half of the time
#include "rules/analysis/effects/Syntax.h"
#include "tests/rules/MadeUpMarks.h"

using namespace clang;

namespace tma {
namespace {

constexpr uint64_t Faults = 100'000;

void addPages(llvm::ArrayRef<const ASTContext *> Units, MadeUpWalk /*Kind*/,
              Profile &P) {
  const ASTContext &AST = *Units.front();
  const SourceManager &SM = AST.getSourceManager();
  const llvm::StringRef Setting =
      markAfter(SM.getLocForStartOfFile(SM.getMainFileID()), SM);
  Waiting &Waits = P.Recorded.Waits;
  if (Setting == "pages: never")
    P.Host.Transparent = HugePages::Never;
  if (Setting == "pages: always")
    P.Host.Transparent = HugePages::Always;
  if (Setting == "pages: few faults") {
    Waits.MinorFaults = 100;
    for (auto &[Address, I] : P.Modules.front().Instructions)
      I.Accesses = {{.Kind = AccessPattern::Shape::Scattered, .Span = 1 << 30}};
  }
  analysis::forEachStmt(*AST.getTranslationUnitDecl(), [&](const Stmt *S) {
    if (!Waits.Faults.empty() || S->getBeginLoc().isInvalid() ||
        markAfter(S->getBeginLoc(), SM) != "faults")
      return;
    const KernelEntry Touch{
        .Why = KernelEntry::Cause::MinorFault,
        .Stack = {addInstructionAt(S->getBeginLoc(), SM, P)},
        .Seconds = 1,
        .Count = Faults};
    Waits.Faults = Waits.InKernel = {Touch};
    Waits.MinorFaults = Faults;
    P.Recorded.UserSeconds = P.Recorded.SystemSeconds = 1;
  });
}

const MarkReader Reader(addPages);

} // namespace
} // namespace tma
