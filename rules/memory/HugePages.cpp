// Asks the kernel for huge pages where a large array is allocated, so that one
// entry of the TLB, and one page fault, serve 2 MiB instead of 4 KiB.
//
// Before:  table = malloc(bytes);
// After:   table = advise_huge_pages(malloc(bytes), bytes);
#include "profiler/profile/ByteSize.h"
#include "profiler/profile/UserCode.h"
#include "rules/advice/Rule.h"
#include "rules/advice/TextSpan.h"
#include "rules/analysis/arrays/HotArrays.h"
#include "rules/analysis/effects/Syntax.h"
#include "rules/analysis/latency/memory/MissedLines.h"
#include "rules/analysis/latency/pages/PageAdvice.h"

#include "llvm/Support/FormatVariadic.h"

using namespace clang;
using namespace tma::latency;
using tma::arrays::Outcome;
using tma::arrays::Workspace;

namespace tma {
namespace {

/// Of the CPU time, for a finding that rests on faults alone.
constexpr double MinFaultShare = 0.1;
/// Of the misses of the worst line.
constexpr double MinWeight = 0.05;
constexpr size_t MaxNotes = 3;

/// A statement that touches many pages for the first time.
struct FirstTouch {
  const Stmt *At;
  uint64_t Faults;
  double Share;
};

/// The share of the CPU time that each page fault takes.
double costOfFault(const Run &R) {
  double Seconds = 0, Explained = 0;
  for (const KernelEntry &Each : R.Waits.InKernel) {
    Seconds += Each.Why == KernelEntry::Cause::MinorFault ? Each.Seconds : 0;
    Explained += Each.Seconds;
  }
  // A short run has too few samples of the kernel to explain all its time.
  if (Seconds > 0)
    Seconds *= std::max(1.0, R.SystemSeconds / Explained);
  // Where the kernel's time has no causes, a fault is taken to be a quick one.
  const auto Faults = double(R.Waits.MinorFaults);
  if (Seconds == 0)
    Seconds = std::min(R.SystemSeconds, Faults * 0.5e-6);
  return Seconds > 0 && Faults > 0
             ? Seconds / (R.UserSeconds + R.SystemSeconds) / Faults
             : 0;
}

/// The heaviest first.
std::vector<FirstTouch> firstTouchesIn(const Program &Code, const Profile &P) {
  std::vector<FirstTouch> Found;
  std::map<const ASTContext *, TextSpans> Spans;
  for (const KernelEntry &Each : P.Recorded.Waits.Faults) {
    const Instruction *I =
        Each.Stack.empty() ? nullptr : P.instructionAt(Each.Stack.front());
    const Frame *At = I ? userFrame(P, *I) : nullptr;
    if (!At || Each.Why != KernelEntry::Cause::MinorFault ||
        Each.Count * PageBytes < 4 * HugePageBytes)
      continue;
    for (const Stmt *S : Code.statements()) {
      if (!isa<Expr>(S) || isa_and_nonnull<Expr>(Code.parentOf(S)) ||
          Code.isPattern(S))
        continue;
      const ASTContext &AST = Code.contextOf(S);
      const std::optional<TextSpan> Text =
          Spans.try_emplace(&AST, AST.getSourceManager(), P)
              .first->second.of(S->getSourceRange());
      if (Text && Text->contains({.File = At->File, .Line = At->Line}))
        Found.push_back(
            {S, Each.Count, double(Each.Count) * costOfFault(P.Recorded)});
    }
  }
  return Found;
}

/// Whether an index is loaded, hashed or passed in, rather than counted.
bool isWorkedOut(const Expr *Index) {
  bool Found = false;
  analysis::forEachStmt(Index, [&](const Stmt *Part) {
    const auto *Name = dyn_cast<DeclRefExpr>(Part);
    const auto *Var = Name ? dyn_cast<VarDecl>(Name->getDecl()) : nullptr;
    const auto *Operator = dyn_cast<BinaryOperator>(Part);
    Found |=
        isa<ArraySubscriptExpr, CallExpr, UnaryOperator>(Part) ||
        (Operator && !Operator->isAdditiveOp()) ||
        (Var && (isa<ParmVarDecl>(Var) ||
                 (Var->hasInit() &&
                  !isa<IntegerLiteral>(Var->getInit()->IgnoreParenCasts()))));
  });
  return Found;
}

bool mayJump(const Stmt *Loop, const Disturbance &Does) {
  bool Found = !isa<ForStmt, CXXForRangeStmt>(Loop);
  const auto Check = [&](const Stmt *S) {
    if (const auto *Plain = dyn_cast<ArraySubscriptExpr>(S))
      Found |= isWorkedOut(Plain->getIdx());
    if (const auto *Call = dyn_cast<CXXOperatorCallExpr>(S))
      Found |= Call->getOperator() == OO_Subscript && Call->getNumArgs() > 1 &&
               isWorkedOut(Call->getArg(1));
  };
  analysis::forEachStmt(Loop, Check);
  for (const FunctionDecl *Callee : Does.Callees)
    analysis::forEachStmt(Callee->getBody(), Check);
  return Found;
}

/// The arrays that the hot loops jump about in, and those that fault heavily.
/// One edit serves them all.
struct Study {
  Study(Workspace &All, bool SeesAll) : Memory(All, SeesAll), Arrays(Memory) {
    const Profile &P = All.units().front()->Recorded;
    std::vector<const Site *> Hot = All.hotSites();
    llvm::stable_sort(Hot, [](const Site *A, const Site *B) {
      return A->Measured.Share > B->Measured.Share;
    });
    for (const Site *Each : Hot)
      addJumps(*Each, P);
    std::set<uint64_t> Counted;
    for (const FirstTouch &Each : firstTouchesIn(All.Code, P)) {
      All.Code.forEach(Each.At, [&](const Stmt *S) { Arrays.trace(S); });
      if (!Counted.insert(Each.Faults).second)
        continue;
      note(All.Code.noteAt(
          Each.At,
          llvm::formatv("about {0} page faults here bring in {1}", Each.Faults,
                        byteSize(Each.Faults * PageBytes))));
      Faulting.Measured.Share += Each.Share;
      if (!Faulting.Function) {
        Faulting.Node = Each.At;
        Faulting.Function = All.Code.functionOf(Each.At);
      }
    }
  }

  void addJumps(const Site &Loop, const Profile &P) {
    auto Does = std::make_unique<Disturbance>(Loop.Node, Memory);
    const MissedLines Seen(Loop, *Does, Memory.All, MissedLines::Pages);
    // With so few faults, the memory is small or on huge pages already.
    const uint64_t Faults = P.Recorded.Waits.MinorFaults;
    const uint64_t Expected =
        std::clamp<uint64_t>(Seen.Span / 4, 8 << 20, 16 << 20);
    if (!Seen.matter() || (Faults > 0 && Faults * PageBytes < Expected))
      return;
    // Without a trace, samples of misses look the same for a stream.
    if (Seen.Span == 0 && !mayJump(Loop.Node, *Does))
      return;
    addAccesses(Loop.Node, Seen, /*AllCount=*/false);
    for (const FunctionDecl *Callee : Does->Callees)
      addAccesses(
          Callee->getBody(), Seen,
          llvm::any_of(Memory.Code.entity(Callee).Calls, [&](const Expr *Each) {
            return Seen.weightOf(Each) >= MinWeight;
          }));
    // The finding is at the innermost loop that has most of the time, unless
    // that is a short one.
    if (!Jumping || (Around->reaches(Loop) &&
                     Loop.Measured.Share > Jumping->Measured.Share / 2 &&
                     Seen.tripsOf(Loop.Node).value_or(FewTrips) >= FewTrips)) {
      Jumping = &Loop;
      Around = std::move(Does);
    }
  }

  void addAccesses(const Stmt *Text, const MissedLines &Seen, bool AllCount) {
    Memory.Code.forEach(Text, [&](const Stmt *S) {
      const bool Counts = isa<Expr>(S) && Seen.weightOf(S) >= MinWeight;
      if ((Counts || AllCount) && !isa<CXXNewExpr, CXXConstructExpr>(S))
        Arrays.trace(S);
      if (Counts && !isa_and_nonnull<Expr>(Memory.Code.parentOf(S)))
        note(Seen.noteAt(S));
    });
  }

  void note(Note New) {
    if (Evidence.size() < MaxNotes &&
        llvm::none_of(Evidence, [&](const Note &Old) {
          return Old.Where.Line == New.Where.Line;
        }))
      Evidence.push_back(std::move(New));
  }

  /// A blocker without a message says that there is nothing left to do.
  Outcome edit(const SourcePosition &Where) {
    Outcome Result = adviseHugePages(Arrays, Memory.All);
    if (Result.Blocker && Result.Blocker->Message.empty() && !Arrays.IsAdvised)
      Result.Blocker = {Where, 0,
                        "no one large allocation holds this memory; with glibc "
                        "2.35 or later, "
                        "GLIBC_TUNABLES=glibc.malloc.hugetlb=1 in the "
                        "environment gives the whole heap huge pages"};
    return Result;
  }

  Storage Memory;
  Allocations Arrays;
  std::vector<Note> Evidence;
  const Site *Jumping = nullptr;
  std::unique_ptr<Disturbance> Around;
  /// The heaviest first touch, with the share of all.
  Site Faulting;
};

class HugePagesRule final : public Rule {
  llvm::StringRef explanation() const override {
    return R"(The TLB holds some 2,000 pages, which is 8 MiB of small ones. An access that
jumps about in more has to walk the page table first, and in a virtual machine
two of them. Each small page also costs a fault when it is first touched. A huge
page does the work of 512, but many kernels give them only when asked.

    std::vector<Slot> t(n);   ->   std::vector<Slot> t(huge_vector<Slot>(n));

The rule fires where a loop misses the caches at scattered addresses over 16 MiB
or more, or where first touches take a tenth of the time. It follows the arrays
back to their allocations, in any unit, and puts madvise(MADV_HUGEPAGE) between
the allocation and the first touch. On other systems the new code does nothing.
An array that is only sparsely touched may come to take more memory.

There is no finding where the kernel uses huge pages anyway. Where it never does,
the finding says how to allow them.
)";
  }

  /// The loop that jumps about most, or else the heaviest first touch.
  std::optional<std::vector<std::unique_ptr<Site>>>
  ownSites(const UnitContext &Unit) const override {
    std::vector<std::unique_ptr<Site>> Sites;
    const Run &R = Unit.Recorded.Recorded;
    const bool Faults =
        costOfFault(R) * double(R.Waits.MinorFaults) >= MinFaultShare;
    if (Unit.Host.Transparent == HugePages::Always ||
        !(Faults || hasMisses(Unit.Recorded)))
      return Sites;
    const Study Local(Units.with(Unit), /*SeesAll=*/false);
    const double Faulting =
        Local.Faulting.Function ? Local.Faulting.Measured.Share : 0;
    if (Local.Jumping && Local.Jumping->Measured.Share >= Faulting / 2)
      Sites.push_back(std::make_unique<Site>(*Local.Jumping));
    else if (Local.Jumping || Faulting >= MinFaultShare)
      Sites.push_back(std::make_unique<Site>(Local.Faulting));
    return Sites;
  }

  std::optional<Finding> check(const Site &Hot,
                               const UnitContext &Unit) const override {
    Study Local(Units.with(Unit), /*SeesAll=*/false);
    Finding F = findingAt(
        Hot,
        Hot.isLoop()
            ? "the loop jumps about in far more small pages than the TLB holds"
            : "memory is brought in one small page at a time, each by a fault");
    // A walk down columns stops jumping once its loops change places.
    F.YieldsTo = "loop-interchange";
    F.Evidence = Local.Evidence;
    Outcome Made = Local.edit(F.Where);
    if (Made.Blocker && Made.Blocker->Message.empty())
      return std::nullopt;
    if (Unit.Host.Transparent == HugePages::Never) {
      F.Obstacle = {F.Where, 0,
                    "this kernel is set to give no transparent huge pages; "
                    "allow them with `echo madvise | "
                    "sudo tee /sys/kernel/mm/transparent_hugepage/enabled`, "
                    "and run again"};
      return F;
    }
    if (Local.Arrays.IsIncomplete && Local.Memory.WantsMore &&
        Unit.Opts.CarriesOutPlans)
      F.Fixes.push_back(
          {.Pending = std::make_shared<arrays::ArrayPlan>(
               std::vector{anchorOf(Hot)}, [Where = F.Where](Workspace &All) {
                 return Study(All, /*SeesAll=*/true).edit(Where);
               })});
    if (!Made.Blocker)
      F.Fixes.push_back(std::move(Made.Made));
    if (F.Fixes.empty())
      F.Obstacle = Made.Blocker;
    return F;
  }

  mutable arrays::LastUnit Units;
};

const RuleRegistry::Add<HugePagesRule>
    Entry("huge-pages", "Ask for huge pages where large arrays are allocated");

} // namespace
} // namespace tma
