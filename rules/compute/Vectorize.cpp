// Removes what keeps a compiler from running a hot loop in vectors, and gives
// the loop wider ones where the CPU has them.
//
// Before:  for (int i = 0; i < size_; i++) out_[i] = in[i] * gain_;
// After:   const auto size = size_; const auto gain = gain_;
//          auto kernel = [&, size, gain](auto *__restrict out, ...) {
//            for (int i = 0; i < size; i++) out[i] = in_data[i] * gain;
//          };
//          with_avx2(kernel, out_.data(), in.data());
#include "rules/advice/Locations.h"
#include "rules/advice/LoopCode.h"
#include "rules/advice/Rule.h"
#include "rules/analysis/vectors/Callees.h"
#include "rules/analysis/vectors/Cure.h"
#include "rules/analysis/vectors/Prospect.h"

#include "clang/Basic/TargetInfo.h"

using namespace clang;
using namespace tma::analysis;
using llvm::StringRef;

namespace tma {
namespace {

// A compiler unrolls a loop this short, and vectorises the one around it.
constexpr Coefficient TinyTrips = 16;
// With fewer iterations of unknown number, the vector loop would never run.
constexpr double FewTrips = 6;
// In a pass this long, a guard and a test of the CPU cost nothing.
constexpr double LongTrips = 10000;
// Vectors would have to be filled one lane at a time.
constexpr int64_t WideStride = 32;
// Shares of the time of a loop.
constexpr double Troubling = 0.25, Dominant = 0.5;
constexpr size_t MaxRoots = 4;
constexpr size_t MaxFixes = 4;
constexpr size_t MaxEvidence = 4;

/// How the hot loop was compiled.
struct Build {
  bool IsGcc = false, IsOldGcc = false;
  /// As after -O, or "?" if that is not on record.
  std::string Level = "?";
  unsigned VectorBits;

  Build(const CompiledLoop &Code, const UnitContext &Unit) {
    const TargetInfo &Target = Unit.AST.getTargetInfo();
    VectorBits = Target.hasFeature("avx512f") ? 512
                 : Target.hasFeature("avx2")  ? 256
                                              : 128;
    const StringRef Producer =
        Code.Built ? StringRef(Code.Built->Producer) : "";
    unsigned Major = 0;
    Producer.split(' ').second.split(' ').second.consumeInteger(10, Major);
    IsGcc = Producer.starts_with("GNU");
    IsOldGcc = IsGcc && Major < 13;
    if (IsGcc && Producer.contains(" -g"))
      Level = "0";
    std::vector<StringRef> Flags(Unit.Opts.Flags.begin(),
                                 Unit.Opts.Flags.end());
    llvm::append_range(Flags, llvm::split(Producer, ' '));
    for (StringRef Flag : Flags)
      if (Flag.consume_front("-O"))
        Level = Flag;
  }

  bool isOptimized() const { return Level != "0" && Level != "g"; }
  /// It vectorises only what needs no test and leaves no remainder.
  bool isStingy() const { return IsGcc && Level != "3" && Level != "fast"; }
};

bool isTiny(const Site &Loop, const Variables &Vars, const UnitContext &Unit) {
  if (!Loop.isLoop())
    return false;
  const LoopNest Nest(Loop, Vars, Unit);
  const CountedLoop *Counted = Nest.root().Loop;
  return Counted && Counted->Bounds.size() == 2 &&
         (Counted->Bounds[0] + Counted->Bounds[1])
                 .folded()
                 .asConstant()
                 .value_or(TinyTrips) < TinyTrips;
}

/// Whether it calls an algorithm that is a plain loop, and whose result cannot
/// point into a temporary among its arguments.
bool visitsEachElement(const Stmt &S) {
  static constexpr StringRef Names[] = {"accumulate", "adjacent_difference",
                                        "count",      "count_if",
                                        "fill",       "for_each",
                                        "generate",   "inner_product",
                                        "iota",       "reduce",
                                        "replace",    "replace_if",
                                        "transform",  "transform_reduce"};
  if (!isAlgorithmCall(S))
    return false;
  const auto &Call = cast<CallExpr>(S);
  const NamedDecl *Called =
      isa<CXXOperatorCallExpr>(Call)
          ? variableOf(Call.getArg(0))
          : static_cast<const NamedDecl *>(Call.getDirectCallee());
  bool HasTemporary = false;
  forEachStmt(&S, [&](const Stmt *Part) {
    HasTemporary |= isa<CXXBindTemporaryExpr>(Part);
  });
  return Called && !HasTemporary &&
         llvm::is_contained(Names, Called->getNameAsString());
}

/// Whether the trace shows it picking its elements from far apart.
bool jumps(const Site &Hot) {
  return llvm::any_of(Hot.Measured.Accesses, [](const TracedAccess &A) {
    const bool IsLarge = A.Pattern.Span > 64 << 10;
    return A.Pattern.Kind == AccessPattern::Shape::Scattered
               ? IsLarge
               : A.Pattern.Kind == AccessPattern::Shape::Strided &&
                     std::abs(A.Pattern.Stride) > WideStride;
  });
}

/// One hot loop, from its evidence to its finding.
class Case {
public:
  Case(const Site &Loop, const CompiledLoop &Code, const Variables &Vars,
       const UnitContext &Unit)
      : Loop(Loop), Code(Code), Vars(Vars), Unit(Unit), Built(Code, Unit),
        Own(Nests.emplace_back(Loop, Vars, Unit)) {}

  const Site &Loop;
  /// The outermost loop that a fix rewrites.
  const Site *Edited = &Loop;
  std::string Message;
  std::vector<Note> Causes;
  std::vector<Fix> Fixes;
  std::optional<Note> Obstacle;

  /// Finds the fixes, or else an obstacle if that is worth a mention.
  void examine() {
    const bool IsPacked = Code.isVectorized();
    // Wider lanes do not shorten a wait for memory.
    if (!Built.isOptimized() ||
        shareOf(Bucket::DramLatency) + shareOf(Bucket::DataTlb) > Dominant ||
        (IsPacked && (!hasWiderVectors() || Code.Mix.VectorBits > 128)))
      return;
    for (const Site *Outer = Loop.Parent;
         Outer && Nests.size() < MaxRoots && Loop.isLoop() &&
         Loop.Measured.Trips.value_or(0) < LongTrips &&
         !inlinableInto(Outer->Node).Opaque;
         Outer = Outer->Parent)
      Nests.emplace_back(*Outer, Vars, Unit);
    if (!IsPacked)
      return examineScalar();
    Message = llvm::formatv(
        "the loop uses 128-bit vectors, and this CPU has {0}-bit ones",
        widest());
    if (isUnderstood(Own))
      proposeCures();
    else
      proposeVersions(Recipe::AsWritten);
  }

private:
  void examineScalar() {
    Message =
        "the loop computes one element at a time, where it could use vectors";
    Outlook = prospectOf(Own, Code.Mix, Built.IsGcc);
    // Branches go only if the whole loop surely comes to run in vectors.
    const bool IsSure =
        Outlook.Is == Prospect::Parallel
            ? !Outlook.Gathers &&
                  (!Outlook.NeedsMasks || versions().front() == Version::Avx512)
            : Outlook.Is == Prospect::Likely && !Loop.isLoop();
    if (shareOf(Bucket::BadSpeculation) > Troubling && !IsSure)
      return;
    if (jumps(Loop))
      return proposeRegisters();

    if (!isUnderstood(Own)) {
      if (Outlook.Is == Prospect::Likely)
        proposeVersions(Recipe::Bounded);
      if (Outlook.Is == Prospect::Likely || Code.Mix.Calls != 0)
        propose(best(Recipe::Bounded, Version::AsBuilt));
    }
    if (Outlook.Is == Prospect::Parallel)
      proposeCures();
    if (Outlook.Is == Prospect::Likely && Fixes.empty() && isHeldBack())
      proposeVersions(Recipe::AsWritten);
    if (Outlook.Is == Prospect::Serial)
      proposeVersions(Recipe::Split);
    if (Outlook.Is == Prospect::Serial || Outlook.Is == Prospect::Hopeless)
      proposeRegisters();

    if (Fixes.empty())
      Obstacle =
          Outlook.Is == Prospect::Parallel && !Outlook.Gathers && isHeldBack()
              ? Refused
              : Outlook.Why;
    if (Outlook.Is <= Prospect::Likely && isHeldBack() && Causes.empty())
      Causes.push_back(noteAt(
          Loop.Node->getBeginLoc(),
          "below -O3, GCC vectorises only a loop that needs no run-time test "
          "and leaves no iterations over",
          Unit.AST));
  }

  double shareOf(Bucket Cause) const {
    const TimeSplit &Time = Loop.Measured.Time;
    return Time.empty() ? 0 : timeIn(Time, Cause) / totalOf(Time);
  }
  unsigned widest() const {
    // An imported profile does not say, and the edit asks the CPU in any case.
    return Unit.Host.VectorBits ? Unit.Host.VectorBits : 256;
  }
  bool hasWiderVectors() const {
    return !HasVersions && Unit.AST.getTargetInfo().getTriple().isX86_64() &&
           Built.VectorBits == 128 && widest() > 128;
  }
  bool isHeldBack() const { return Built.isStingy() && !HasVersions; }

  /// The most promising first.
  std::vector<Version> versions() const {
    if (!hasWiderVectors())
      return {isHeldBack() ? Version::Optimized : Version::AsBuilt};
    if (widest() == 256 || Unit.AST.getTargetInfo().hasFeature("fma"))
      return {Version::Avx2};
    if (Outlook.NeedsMasks)
      return {Version::Avx512, Version::Avx2};
    return {Version::Avx2, Version::Avx512};
  }

  /// Starts at the loop around it that cures most, or else at the outermost.
  std::optional<Cure> best(Recipe::DepthKind Depth, Version For) {
    std::optional<Cure> Best;
    const auto Merit = [](const Cure &C) {
      return std::pair(!llvm::is_contained(C.Made.Assumptions, "no-overlap"),
                       C.Reach);
    };
    for (const LoopNest &Nest : Nests) {
      if (llvm::is_contained({Recipe::Split, Recipe::Bounded}, Depth) &&
          &Nest != &Own)
        break;
      Cure Made;
      llvm::handleAllErrors(
          cure(Nest, *Loop.Node, {Depth, For, Outlook.MayMark, Built.IsOldGcc})
              .moveInto(Made),
          [&](const Refusal &Why) { Refused = Refused.value_or(Why.Reason); });
      if (!Made.Made.Edits.empty() && (!Best || Merit(Made) >= Merit(*Best)))
        Best = std::move(Made);
    }
    return Best;
  }

  void propose(const std::optional<Cure> &New) {
    if (!New || Fixes.size() == MaxFixes ||
        llvm::is_contained(llvm::map_range(Fixes, std::mem_fn(&Fix::Edits)),
                           New->Made.Edits))
      return;
    Fixes.push_back(New->Made);
    if (New->Rewrites &&
        isWithin(Edited->Node->getBeginLoc(), New->Rewrites->Node,
                 Unit.AST.getSourceManager()))
      Edited = New->Rewrites;
    if (Causes.empty())
      Causes = New->Causes;
  }

  void proposeVersions(Recipe::DepthKind Depth) {
    for (const Version For : versions())
      if (For != Version::AsBuilt || Depth != Recipe::AsWritten)
        propose(best(Depth, For));
  }

  void proposeCures() {
    // Where a version cannot be written, the rest still can.
    std::vector<Version> Choices = versions();
    Choices.push_back(Version::AsBuilt);
    std::optional<Cure> Apart, Hoisted;
    Version For = Version::AsBuilt;
    for (size_t Next = 0; Next < Choices.size() && !Apart; ++Next)
      Apart = best(Recipe::Apart, For = Choices[Next]);
    Hoisted = best(Recipe::Hoisted, Apart ? For : Choices.front());
    const bool HasCause = (Apart && !Apart->Causes.empty()) ||
                          (Hoisted && !Hoisted->Causes.empty());
    if (!HasCause && (Outlook.Gathers || HasVersions))
      return;
    // With no cause in the source, the smallest edit may well do.
    if (!HasCause && (Code.isVectorized() || isHeldBack()))
      proposeVersions(Recipe::AsWritten);
    propose(Apart);
    if (HasCause && For != Version::AsBuilt)
      proposeVersions(Recipe::Apart);
    // The arrays may overlap after all, as when a filter works in place.
    if (!Apart || Apart->Made.Level != Safety::Proven) {
      propose(Hoisted);
      proposeVersions(Recipe::AsWritten);
    }
    if (HasCause && !Code.isVectorized() && !isHeldBack())
      propose(best(Recipe::Hoisted, Version::AsBuilt));
    std::ranges::stable_partition(
        Fixes, [](const Fix &F) { return F.Level != Safety::Assumed; });
  }

  /// Even a loop that stays scalar need not go through memory or repeat a call.
  void proposeRegisters() {
    const std::optional<Cure> Hoisted = best(Recipe::Hoisted, Version::AsBuilt);
    // The captures of a version only look as if they were in memory.
    if (!Hoisted || !Hoisted->HelpsScalarCode || HasVersions)
      return;
    if (Fixes.empty())
      Message = "the loop repeats work that it could keep in registers";
    propose(Hoisted);
  }

  const CompiledLoop &Code;
  const Variables &Vars;
  const UnitContext &Unit;
  const Build Built;
  const bool HasVersions = hasVersions(Loop);
  /// Of the loop, and then of those around it.
  std::deque<LoopNest> Nests;
  const LoopNest &Own;
  Prospect Outlook;
  std::optional<Note> Refused;
};

class Vectorize final : public Rule {
  StringRef explanation() const override {
    return R"(A vector instruction computes 2 to 64 elements at once. A compiler uses them
only if it can count a loop's iterations and tell that they do not disturb each
other. A store of a byte may change anything, for all it knows, so it loads every
member, bound and container pointer again after each one, and gives up.

    for (size_t i = 0; i < out.size(); i++)      auto *out_data = out.data();
      out[i] = in[i] * gain_;               ->   const auto out_size = out.size();
                                                 const auto gain = gain_; ...

The rule fires where the machine code of a hot loop is scalar, or uses narrower
vectors than the CPU has. It moves invariant loads, calls and tests out, keeps
accumulators in locals, widens indices that might wrap, passes arrays as
'restrict' pointers, and splits a loop around its serial part. What may overlap
is tested at run time, with the original loop as the fallback. The loop also gets
a version for AVX2 or AVX-512 that is chosen at run time, so the program still
runs on any CPU. No version fuses a multiplication with an addition, so results
keep their bits.

Assumptions that an edit may need:
  no-overlap      arrays do not overlap, where no cheap test can tell
  fp-contraction  the build has FMA, and GCC may round the new loop differently
)";
  }

  bool checksLooplessSites() const override { return true; }

  std::optional<Finding> check(const Site &Hot,
                               const UnitContext &Unit) const override {
    if (!Hot.isLoop() && !visitsEachElement(*Hot.Node))
      return std::nullopt;
    // Samples of loads or of misses do not tell where arithmetic takes time.
    if (const std::vector<SampledEvent> &Events = Unit.Recorded.Events;
        !Events.empty() &&
        llvm::is_contained(
            {EventRole::L3Miss, EventRole::Mispredict, EventRole::MemoryAccess},
            Events.front().Role))
      return std::nullopt;
    const std::vector<CompiledLoop> Copies = compiledLoops(Hot, Unit);
    double Share = Hot.Children.empty() ? Hot.Measured.Share : 0;
    double Own = 0;
    for (const CompiledLoop &Each : Copies)
      Own += Each.Share;
    if (Copies.empty() || std::max(Share, Own) < Unit.Opts.MinShare ||
        (!Hot.Children.empty() && Own < Hot.Measured.Share / 2))
      return std::nullopt;
    const CompiledLoop &Code = Copies.front();
    // Time in the user's own functions is a matter for their loops.
    if (const Inlinable All = inlinableInto(Hot.Node);
        Own < Hot.Measured.Share / 2 &&
        (Code.isVectorized() || llvm::count_if(All.Parts, bodyOf) > 1 ||
         (!All.Opaque && llvm::none_of(All.Parts, staysACall))))
      return std::nullopt;

    const Variables Vars(*Hot.Function);
    const Site *Loop = &Hot;
    while (Loop->Parent && isTiny(*Loop, Vars, Unit))
      Loop = Loop->Parent;
    if (!Code.isVectorized() && Loop == &Hot &&
        Code.Trips.value_or(FewTrips) < FewTrips)
      return std::nullopt;

    Case Examined(*Loop, Code, Vars, Unit);
    Examined.examine();
    if (Examined.Fixes.empty() && !Examined.Obstacle)
      return std::nullopt;
    Finding F = findingAt(*Examined.Edited, Examined.Message);
    for (const Note &Cause : Examined.Causes)
      if (F.Evidence.size() < MaxEvidence &&
          llvm::none_of(F.Evidence, [&](const Note &Old) {
            return Old.Where == Cause.Where;
          }))
        F.Evidence.push_back(Cause);
    if (jumps(*Loop))
      F.YieldsTo = "loop-interchange";
    F.Fixes = std::move(Examined.Fixes);
    F.Obstacle = Examined.Obstacle;
    return F;
  }
};

const RuleRegistry::Add<Vectorize>
    Entry("vectorize", "Let a loop run in vectors, and in wider ones");

} // namespace
} // namespace tma
