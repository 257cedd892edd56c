// Asks early for memory that a later iteration will read at an address that the
// hardware cannot foresee, so that the misses of many iterations overlap.
//
// Before:  for (i = 0; i < n; ++i)
//            use(table[hash(key[i])]);
// After:   for (i = 0; i < n; ++i) {
//            if (n - i > 16)
//              __builtin_prefetch(&table[hash(key[i + 16])]);
//            use(table[hash(key[i])]);
//          }
#include "rules/advice/Rule.h"
#include "rules/analysis/arrays/HotArrays.h"
#include "rules/analysis/effects/Syntax.h"
#include "rules/analysis/latency/ahead/LookAhead.h"

#include <bit>

using namespace clang;
using namespace tma::latency;
using tma::arrays::Outcome;
using tma::arrays::Workspace;

namespace tma {
namespace {

constexpr llvm::StringLiteral ValidAhead = "valid-ahead";
constexpr unsigned MaxLevels = 3, MaxNotes = 3;

unsigned levelsOf(const Slice &Code) {
  std::set<unsigned> Levels;
  for (const Target &Each : Code.Targets)
    Levels.insert(Each.Level);
  return std::min<unsigned>(Levels.size(), MaxLevels);
}

/// One look at a loop, with this unit alone or with all that have a say.
struct Study {
  Study(const Site &Hot, Workspace &All, bool SeesAll)
      : Hot(Hot), All(All), Memory(All, SeesAll), Does(Hot.Node, Memory),
        Seen(Hot, Does, All, MissedLines::Cache) {}

  Slice slice(bool Trusts) {
    // Short rows need a look into the next ones, which serves long rows too.
    if (const std::optional<Chain> Rows = Chain::of(Hot.Node, All)) {
      Disturbance Around(Rows->Outer, Memory);
      Slice Code = sliceOf({Hot.Node, Rows, Trusts}, Around, Memory, Seen);
      if (!Code.Targets.empty() || isShort())
        return Code;
    }
    Slice Code = sliceOf({Hot.Node, std::nullopt, Trusts}, Does, Memory, Seen);
    if (isShort() && !Code.Targets.empty()) {
      Code.Obstacle = All.Code.noteAt(
          Hot.Node, "a pass of this loop has too few iterations to look ahead "
                    "in; it would take a longer batch of addresses");
      Code.Missed = Code.Targets.front().At;
      Code.Targets.clear();
    }
    return Code;
  }

  bool isShort() const {
    // Unrolling makes a loop look shorter than it is.
    return Seen.tripsOf(Hot.Node).value_or(FewTrips) < FewTrips / 4;
  }

  /// Far enough that the work in between outlasts a miss twice over, but not so
  /// far that more are in flight than the core can hold.
  unsigned distance() const {
    constexpr unsigned Usual = 16, Least = 4, Most = 32;
    if (!Seen.CyclesBetween)
      return Usual;
    const double Latency = All.unitOf(Hot.Node).Host.Limits->MemoryCycles;
    return std::bit_ceil(unsigned(std::clamp<double>(
        2 * Latency / std::max(*Seen.CyclesBetween, 1.0), Least, Most)));
  }

  /// The candidates for one slice: three distances, and one level fewer.
  std::vector<Reach> reachesOf(const Slice &Code) const {
    const unsigned Levels = levelsOf(Code);
    if (Levels == 0)
      return {};
    const unsigned Distance = std::max(distance() / std::bit_floor(Levels), 2U);
    std::vector<Reach> Reaches{
        {Distance, Levels}, {Distance * 2, Levels}, {Distance / 2, Levels}};
    if (Levels > 1)
      Reaches.push_back({Distance * 2, Levels - 1});
    return Reaches;
  }

  Outcome edit(const Slice &Code, Reach How, bool Trusts) {
    Outcome Result = lookAhead(Hot.Node, Code, How, All);
    Result.Made.Justification =
        "the look-ahead changes nothing, and reads only what the loop itself "
        "will read or what a test shows to be there";
    if (Trusts) {
      Result.Made.Level = Safety::Assumed;
      Result.Made.Assumptions = {ValidAhead.str()};
      Result.Made.Justification =
          "all iterations within the loop's bounds have valid data from the "
          "start, and the loop writes none of it under another name";
    }
    return Result;
  }

  const Site &Hot;
  Workspace &All;
  Storage Memory;
  Disturbance Does;
  MissedLines Seen;
};

bool prefetches(const Stmt *Loop, const Program &Code) {
  const auto IsInLookAhead = [&](const Stmt *Inner) {
    const auto Body = statementsOf(analysis::bodyOf(Loop));
    return !Body.empty() && isa<IfStmt>(Body.front()) &&
           Code.encloses(Body.front(), Inner);
  };
  bool Found = false;
  Code.forEach(Loop, [&](const Stmt *S) {
    Found |= StringRef(Call::of(S).value_or(Call{}).Name)
                 .contains_insensitive("prefetch") &&
             (Code.loopAround(S) == Loop || IsInLookAhead(Code.loopAround(S)));
  });
  return Found;
}

class Prefetch final : public Rule {
  llvm::StringRef explanation() const override {
    return R"(Hardware fetches a stream before it is needed, but it cannot guess an address
that is loaded or hashed. Each such miss costs the whole latency of memory, and
the core overlaps only those that fit in its window. The program can compute the
address of a later iteration, and ask for it early.

    for (i = 0; i < n; ++i)       for (i = 0; i < n; ++i) {
      use(t[hash(k[i])]);    ->     if (n - i > 16)
                                      __builtin_prefetch(&t[hash(k[i + 16])]);
                                    use(t[hash(k[i])]);
                                  }

The rule fires where the model or miss samples show that a loop waits for
scattered misses of the last cache. Streams and cached data get no finding. It
follows addresses into helpers and the methods of your own tables, which get a
small companion function, and through up to three dependent misses. The distance
comes from the latency of memory and the work in an iteration; --verify also
tries twice and half that. A pointer chase, or a standard map, gets advice.

Assumptions that an edit may need:
  valid-ahead  all iterations within the loop's bounds have valid data from the
               start, and the loop writes none of it under another name
)";
  }

  std::optional<Finding> check(const Site &Hot,
                               const UnitContext &Unit) const override {
    if (!hasMisses(Unit.Recorded))
      return std::nullopt;
    Workspace &Own = Units.with(Unit);
    if (!Own.Code.knows(Hot.Node) || prefetches(Hot.Node, Own.Code))
      return std::nullopt;
    Study Local(Hot, Own, /*SeesAll=*/false);
    if (!Local.Seen.matter())
      return std::nullopt;
    const Slice Proven = Local.slice(/*Trusts=*/false);
    if (isServedFromOutside(Local, Proven, Unit))
      return std::nullopt;
    const Slice Trusted = Local.slice(/*Trusts=*/true);
    const bool IsUnseen = Local.Does.Opaque && Local.Memory.WantsMore &&
                          !Hot.Measured.L3Misses.empty();
    if (Trusted.Targets.empty() && Proven.Targets.empty() && !Proven.Obstacle &&
        !IsUnseen)
      return std::nullopt;

    Finding F = findingAt(Hot, "the loop waits for memory at addresses that "
                               "the hardware cannot foresee");
    for (const Target &Each : Trusted.Targets)
      if (const Note Seen = Local.Seen.noteAt(Each.At);
          F.Evidence.size() < MaxNotes &&
          !llvm::is_contained(
              llvm::map_range(F.Evidence, std::mem_fn(&Note::Where)),
              Seen.Where))
        F.Evidence.push_back(Seen);
    if (F.Evidence.empty() && Proven.Missed)
      F.Evidence.push_back(Local.Seen.noteAt(Proven.Missed));
    F.Obstacle = Proven.Obstacle;
    const auto Offer = [&](const Slice &Code, bool Trusts) {
      for (const Reach How : Local.reachesOf(Code))
        if (Outcome Made = Local.edit(Code, How, Trusts); Made.Blocker)
          F.Obstacle = Made.Blocker;
        else
          F.Fixes.push_back(std::move(Made.Made));
    };
    const bool FallsShort = Trusted.Targets.size() > Proven.Targets.size();
    if ((FallsShort || IsUnseen) && Local.Memory.WantsMore &&
        Unit.Opts.CarriesOutPlans)
      addPlans(Hot, Proven.Targets.size(), F);
    Offer(Proven, /*Trusts=*/false);
    if (FallsShort) {
      Offer(Trusted, /*Trusts=*/true);
      if (Proven.Obstacle)
        F.Evidence.push_back(*Proven.Obstacle);
    }
    if (!F.Fixes.empty())
      F.Obstacle.reset();
    else // What a needless copy waits for goes with the copy.
      F.YieldsTo = "avoid-copy";
    if (F.Fixes.empty() && (!F.Obstacle || onlyRepeats(Local, Unit)))
      return std::nullopt;
    return F;
  }

  /// Whether most of its time is in a long loop, which speaks for itself.
  static bool onlyRepeats(const Study &Outer, const UnitContext &Unit) {
    return llvm::any_of(Unit.Sites, [&](const std::unique_ptr<Site> &Other) {
      return Other->isLoop() && Outer.Does.reaches(*Other) &&
             Other->Measured.Share > Outer.Hot.Measured.Share / 2 &&
             Outer.Seen.tripsOf(Other->Node).value_or(FewTrips) >= FewTrips;
    });
  }

  /// Other units may show that the arrays are apart, or what a callee does.
  static void addPlans(const Site &Hot, size_t Known, Finding &F) {
    constexpr size_t Candidates = 3;
    for (size_t Rank = 0; Rank < Candidates; ++Rank)
      F.Fixes.push_back(
          {.Level = Known > 0 ? Safety::Proven : Safety::Assumed,
           .Pending = std::make_shared<arrays::ArrayPlan>(
               std::vector{anchorOf(Hot)}, F.Where,
               [Rank, Known, Otherwise = F.Obstacle](
                   llvm::ArrayRef<const Site *> Copies, Workspace &All) {
                 Study Whole(*Copies.front(), All, /*SeesAll=*/true);
                 const Slice Code = Whole.slice(/*Trusts=*/false);
                 if (Copies.size() > 1 ||
                     Whole.Hot.Function->isTemplateInstantiation() ||
                     Code.Targets.size() <= Known || levelsOf(Code) == 0)
                   return Outcome{.Blocker = Code.Obstacle.value_or(
                                      Otherwise.value_or(Note{}))};
                 Outcome Result = Whole.edit(Code, Whole.reachesOf(Code)[Rank],
                                             /*Trusts=*/false);
                 // The proof rests on knowing its callers.
                 Result.Changed.insert(&All.Code.entity(Whole.Hot.Function));
                 return Result;
               })});
  }

  /// Whether it is a short loop, such as a probe sequence, whose first misses
  /// a loop around it can ask for.
  static bool isServedFromOutside(Study &Inner, const Slice &Own,
                                  const UnitContext &Unit) {
    const Program &Code = Inner.All.Code;
    if (Chain::of(Inner.Hot.Node, Inner.All) ||
        Inner.Seen.tripsOf(Inner.Hot.Node).value_or(0) > FewTrips)
      return false;
    for (const std::unique_ptr<Site> &Other : Unit.Sites) {
      if (Other.get() == &Inner.Hot || !Other->isLoop() ||
          Other->Measured.Share < Unit.Opts.MinShare ||
          !Code.knows(Other->Node))
        continue;
      if (Other->Function == Inner.Hot.Function &&
          !Code.encloses(Other->Node, Inner.Hot.Node))
        continue;
      Study Outer(*Other, Inner.All, /*SeesAll=*/false);
      if (!Outer.Does.reaches(Inner.Hot))
        continue;
      if (prefetches(Other->Node, Code) ||
          llvm::any_of(Outer.slice(/*Trusts=*/Own.Targets.empty()).Targets,
                       [&](const Target &Each) {
                         return Code.encloses(Inner.Hot.Node, Each.At);
                       }))
        return true;
    }
    return false;
  }

  mutable arrays::LastUnit Units;
};

const RuleRegistry::Add<Prefetch>
    Entry("prefetch", "Ask early for memory that later iterations will miss");

} // namespace
} // namespace tma
