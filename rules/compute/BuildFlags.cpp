// Names the compiler flags for want of which a hot loop is slow. They belong to
// the user's build, so the finding has no edit.
//
// Before:  gcc -O2 -g ...
// After:   gcc -O2 -g -O3 -fno-math-errno ...
#include "rules/advice/Locations.h"
#include "rules/advice/LoopCode.h"
#include "rules/advice/Rule.h"
#include "rules/advice/ShortCalls.h"
#include "rules/analysis/effects/Syntax.h"
#include "rules/analysis/vectors/Callees.h"
#include "rules/analysis/vectors/Lanes.h"

#include "clang/Basic/TargetInfo.h"

using namespace clang;
using namespace tma::analysis;
using llvm::formatv;

namespace tma {
namespace {

/// Of a loop's time. More, and faster arithmetic would gain little.
constexpr double MaxStalled = 0.5;
/// Fewer iterations do not make up for the set-up of a vector loop.
constexpr double MinTrips = 12;
/// GCC unrolls a loop with up to so many completely.
constexpr int64_t MaxFixedTrips = 16;
/// So many operations for each that must stay in order make vectors pay.
constexpr uint32_t MinWorkPerLink = 8;
/// Of a loop's time, what short functions of other units must take.
constexpr double MinInCallees = 0.2;

/// One reason to ask for a flag.
struct Want {
  std::string Flag;
  /// A clause that names the flag.
  std::string Reason;
  std::string Price;
  std::optional<Note> Evidence;
};

/// In `a[y * w + x]` with `unsigned`, the next element may be 4 GiB away.
bool isNarrowUnsignedIndex(const Stmt *S, const ASTContext &AST) {
  const Expr *Index = nullptr;
  if (const auto *Element = dyn_cast<ArraySubscriptExpr>(S))
    Index = Element->getIdx();
  else if (const auto *Call = dyn_cast<CXXOperatorCallExpr>(S);
           Call && Call->getOperator() == OO_Subscript &&
           Call->getNumArgs() == 2)
    Index = Call->getArg(1);
  const auto *Sum =
      Index ? dyn_cast<BinaryOperator>(Index->IgnoreParenImpCasts()) : nullptr;
  return Sum && AST.hasSameType(Sum->getType(), AST.UnsignedIntTy);
}

bool hasFewFixedTrips(const Stmt *Loop, const ASTContext &AST) {
  const auto *For = dyn_cast<ForStmt>(Loop);
  const auto *Test =
      For ? dyn_cast_or_null<BinaryOperator>(For->getCond()) : nullptr;
  const Expr *First = Test ? counterOf(*For).second : nullptr;
  Expr::EvalResult From, To;
  return First && First->EvaluateAsInt(From, AST) &&
         Test->getRHS()->EvaluateAsInt(To, AST) &&
         std::abs(To.Val.getInt().getExtValue() -
                  From.Val.getInt().getExtValue()) <= MaxFixedTrips;
}

class Inspector {
public:
  Inspector(const Site &Hot, const UnitContext &Unit, const CompiledLoop &Code)
      : Hot(Hot), Unit(Unit), Mix(Code.Mix),
        IsGcc(Code.Built && Code.Built->Producer.starts_with("GNU")) {
    for (const Stmt *Part : inlinableInto(Hot.Node).Parts) {
      MayWrap |= isNarrowUnsignedIndex(Part, Unit.AST);
      if (const auto *Call = dyn_cast<CallExpr>(Part);
          Call && Call->getDirectCallee() &&
          !Unit.AST.getSourceManager().isInSystemHeader(Call->getExprLoc()))
        Calls.push_back(Call);
    }
  }

  /// The one that costs portability comes last.
  std::vector<Want> wants() const {
    if (llvm::is_contained({"-O0", "-Og"}, level()))
      return {{"-O2", "the program is built without optimisation, so it runs "
                      "far slower than with -O2"}};
    std::vector<Want> Wants;
    if (Mix.Instructions == 0 ||
        isStalledBy({Bucket::L3Bound, Bucket::DramBound, Bucket::DataTlb,
                     Bucket::FalseSharing}))
      return Wants;
    if (std::optional<Want> Inlining = inlining())
      return {*Inlining};
    if (!Hot.Children.empty() && Mix.Packed == 0)
      return Wants;
    if (IsGcc && vectorisesLittle() && Mix.Calls == 0 && Mix.Branches == 1 &&
        Mix.Packed == 0 && hasFewFixedTrips(Hot.Node, Unit.AST))
      return {{"-O3", "the loop counts through a few fixed iterations, which "
                      "GCC unrolls only with -O3"}};
    const bool SetsErrno = Mix.SquareRoots > 0 && Mix.Calls > 0 &&
                           Unit.AST.getLangOpts().MathErrno;
    if (couldBeVectorised(SetsErrno ? Mix.SquareRoots : 0)) {
      if (SetsErrno)
        Wants.push_back(
            {"-fno-math-errno",
             "each square root is tested so that errno can be set, which "
             "-fno-math-errno spares",
             "functions of <math.h> need not set errno", callOf({"sqrt"})});
      if (vectorisesLittle())
        Wants.push_back(
            {"-O3", formatv("the loop takes one element at a time, as {0} {1} "
                            "vectorises far less than -O3",
                            IsGcc ? "GCC's" : "Clang's", level())});
    }
    std::optional<Want> Cpu = missingInstruction();
    if (!Cpu && (!Wants.empty() || isBoundByNarrowVectors()))
      Cpu = newerCpu("the build's vectors have 128 bits, and would have 256");
    if (Cpu)
      Wants.push_back(*Cpu);
    return Wants;
  }

  /// New instructions include fused multiply-adds, which round differently.
  bool wouldStartToFuse() const {
    return !Unit.AST.getTargetInfo().hasFeature("fma") &&
           !Unit.AST.getLangOpts().AllowFPReassoc &&
           lastFlag("-ffp-contract=").empty();
  }

private:
  using enum AccessPattern::Shape;

  StringRef lastFlag(StringRef Prefix) const {
    for (const StringRef Flag : llvm::reverse(Unit.Opts.Flags))
      if (Flag.starts_with(Prefix))
        return Flag;
    return "";
  }

  /// Empty if it is not known.
  StringRef level() const {
    return !lastFlag("-O").empty()   ? lastFlag("-O")
           : Unit.Opts.Flags.empty() ? ""
                                     : "-O0";
  }

  bool isStalledBy(std::initializer_list<Bucket> Causes) const {
    double Time = 0;
    for (const Bucket Cause : Causes)
      Time += timeIn(Hot.Measured.Time, Cause);
    return Time > MaxStalled * totalOf(Hot.Measured.Time);
  }

  /// A user who names the vectoriser has thought about it.
  bool vectorisesLittle() const {
    return (llvm::is_contained({"-O", "-O1", "-Oz"}, level()) ||
            (IsGcc && llvm::is_contained({"-O2", "-Os"}, level()))) &&
           llvm::none_of(Unit.Opts.Flags,
                         [](StringRef Flag) { return Flag.contains("vect"); });
  }

  bool hasAccess(AccessPattern::Shape Kind) const {
    return llvm::any_of(Hot.Measured.Accesses, [&](const TracedAccess &A) {
      return A.Pattern.Kind == Kind;
    });
  }

  bool walksInOrder() const {
    return hasAccess(Sequential) && !hasAccess(Scattered) &&
           !hasAccess(Strided);
  }

  /// GCC can compute the terms of a sum in vectors, and add them one by one.
  bool maySumInOrder() const {
    return IsGcc && Mix.FloatChain == 1 && Mix.ScalarFloat >= MinWorkPerLink;
  }

  /// Whether its iterations must run in turn, or do what is not understood.
  bool isSerial() const {
    const Variables Vars(*Hot.Function);
    const LoopNest Nest(Hot, Vars, Unit);
    if (!Nest.root().Loop)
      return isa<WhileStmt, DoStmt>(Hot.Node);
    if (llvm::any_of(Nest.nodes(),
                     [](const Node &N) { return !N.Does.Obstacles.empty(); }))
      return true;
    Preconditions Needs(Nest);
    const Lanes Side = lanesOf(Nest, Nest.root(), Needs);
    return Side.Follows || (Side.Rounds && !maySumInOrder());
  }

  /// Once so many calls, each with the test before it, are gone. A loop that
  /// loads a member again and again fears an alias, and no flag cures that.
  bool couldBeVectorised(uint32_t Removed) const {
    return Mix.Packed == 0 && Mix.Calls <= Removed &&
           Mix.Branches <= 1 + Removed && !MayWrap &&
           (Mix.FloatChain == 0 || maySumInOrder()) &&
           Mix.IntegerDivisions == 0 &&
           Hot.Measured.Trips.value_or(0) >= MinTrips && walksInOrder() &&
           (Removed != 0 || !hasAccess(Fixed)) &&
           !isStalledBy({Bucket::DependencyChain}) && !isSerial();
  }

  bool isBoundByNarrowVectors() const {
    return Mix.VectorBits == 128 && 2 * Mix.Packed >= Mix.Instructions &&
           Mix.Calls == 0 && Mix.FloatChain == 0 && walksInOrder() &&
           !isStalledBy({Bucket::MemoryBound, Bucket::DependencyChain});
  }

  /// A user who names a CPU has thought about where the program must run.
  std::optional<Want> newerCpu(const Twine &Reason) const {
    if (Unit.Host.VectorBits < 256 ||
        Unit.AST.getTargetInfo().hasFeature("avx") ||
        !llvm::is_contained({"", "-march=x86-64"}, lastFlag("-march=")))
      return std::nullopt;
    return Want{"-march=x86-64-v3", (Reason + " with -march=x86-64-v3").str(),
                "the program needs a CPU with AVX2"};
  }

  std::optional<Note> callOf(llvm::ArrayRef<StringRef> Stems) const {
    for (const CallExpr *Call : Calls) {
      const FunctionDecl &Callee = *Call->getDirectCallee();
      StringRef Name = Callee.getIdentifier() ? Callee.getName() : "";
      Name.consume_front("__builtin_");
      if ((Callee.getBuiltinID() != 0 || Callee.isInStdNamespace()) &&
          llvm::any_of(Stems, [&](StringRef Stem) {
            return Name.starts_with(Stem) &&
                   llvm::is_contained({"", "f", "l", "ll"},
                                      Name.drop_front(Stem.size()));
          }))
        return noteAt(Call->getSourceRange(),
                      ("the loop calls " + Name + " here").str(), Unit.AST);
    }
    return std::nullopt;
  }

  std::optional<Want> missingInstruction() const {
    const std::optional<Note> Call =
        callOf({"popcount", "floor", "ceil", "trunc", "nearbyint", "fma"});
    std::optional<Want> Newer =
        Call && Mix.Calls > 0 && Hot.Children.empty()
            ? newerCpu("the loop calls a library for what would be one "
                       "instruction")
            : std::nullopt;
    if (Newer)
      Newer->Evidence = Call;
    return Newer;
  }

  std::optional<Want> inlining() const {
    if (Mix.Calls == 0 || !lastFlag("-flto").empty())
      return std::nullopt;
    const std::vector<ShortCall> Found = shortCallsElsewhere(Hot, Calls, Unit);
    if (llvm::sum_of(llvm::map_range(Found, std::mem_fn(&ShortCall::Share)),
                     0.0) <= MinInCallees * Hot.Measured.Share)
      return std::nullopt;
    const auto [Busiest, Most] =
        *std::ranges::max_element(Found, {}, &ShortCall::Share);
    return Want{
        IsGcc ? "-flto=auto" : "-flto=thin",
        "the loop calls short functions in other files, which only -flto lets "
        "the compiler inline",
        "linking takes longer",
        noteAt(Busiest->getSourceRange(),
               formatv("{0:P0} of the time is in '{1}'", Most,
                       Busiest->getDirectCallee()->getQualifiedNameAsString()),
               Unit.AST)};
  }

  const Site &Hot;
  const UnitContext &Unit;
  const InstructionMix Mix;
  const bool IsGcc;
  bool MayWrap = false;
  /// Those that the user wrote in the loop, or in what may be inlined there.
  std::vector<const CallExpr *> Calls;
};

class BuildFlags final : public Rule {
  llvm::StringRef explanation() const override {
    return R"(Some hot loops are slow for want of a compiler flag. The rule names it and the
line to add to your build. --verify rebuilds with it, checks and times it;
--fix never edits a build file.

    gcc -O2 -g ...    ->    gcc -O2 -g -O3 -fno-math-errno ...

  -O2               The hot code was compiled without optimisation.
  -O3               A plain loop walks arrays one element at a time, and the
                    level of optimisation leaves such loops scalar. Or GCC has
                    not unrolled a loop of a few fixed iterations.
  -fno-math-errno   Such a loop takes square roots, each with a test and a call
                    that only serve to set errno.
  -march=x86-64-v3  The loop is busy with 128-bit vectors on a CPU that has 256,
                    or calls a library for popcount, floor or fma. It comes with
                    -ffp-contract=off, which keeps results bit for bit.
  -flto             The loop spends its time in short functions of other files.

Loops that wait for memory get none but the first. The loops that want the same
flags must take a fifth of the time together.
)";
  }

  bool checksLooplessSites() const override { return true; }

  std::optional<Finding> check(const Site &Hot,
                               const UnitContext &Unit) const override {
    const std::vector<CompiledLoop> Loops = compiledLoops(Hot, Unit);
    const Inspector Loop(Hot, Unit,
                         Loops.empty() ? CompiledLoop() : Loops.front());
    const std::vector<Want> Wants = Loop.wants();
    if (Wants.empty())
      return std::nullopt;

    Finding F = findingAt(Hot, Wants.front().Reason);
    // Without inner loops, so that the shares of several findings add up.
    const double Own = std::max(totalOf(Hot.Measured.Time) /
                                    double(Unit.Recorded.totalSamples()),
                                Loops.empty() ? 0 : Loops.front().Share);
    if (Own < Unit.Opts.MinShare)
      return std::nullopt;
    F.Share = std::min(F.Share, Own);
    BuildChange All;
    for (const Want &Each : Wants) {
      if (&Each != &Wants.front())
        F.Evidence.push_back({F.Where, 0, Each.Reason});
      if (Each.Evidence)
        F.Evidence.push_back(*Each.Evidence);
      // The portable flags get a trial of their own, and win a tie.
      const bool NamesCpu = Each.Flag.starts_with("-march");
      if (NamesCpu && !All.Flags.empty())
        F.Builds.push_back(All);
      All.Flags.push_back(Each.Flag);
      if (NamesCpu && Loop.wouldStartToFuse())
        All.Flags.emplace_back("-ffp-contract=off");
      All.Price +=
          (All.Price.empty() || Each.Price.empty() ? "" : "; ") + Each.Price;
    }
    F.Builds.push_back(All);
    return F;
  }
};

const RuleRegistry::Add<BuildFlags>
    Entry("build-flags", "Name the compiler flags that the hot code lacks");

} // namespace
} // namespace tma
