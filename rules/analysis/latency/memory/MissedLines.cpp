#include "rules/analysis/latency/memory/MissedLines.h"

#include "profiler/profile/ByteSize.h"
#include "rules/advice/MissEvidence.h"
#include "rules/analysis/effects/Syntax.h"

#include "llvm/Support/FormatVariadic.h"

using namespace clang;

namespace tma::latency {
namespace {

/// A load that misses more rarely is as good as cached.
constexpr double MinRate = 0.01;
/// Of the loop's time. With less, the misses hide behind other work.
constexpr double MinStall = 0.1;
/// What a TLB of some 2,000 entries covers in small pages, and as much again.
constexpr uint64_t TlbReach = 16 << 20;

uint64_t spanOfJumps(const Instruction &I, MissedLines::Concern About) {
  uint64_t Span = 0;
  for (const AccessPattern &A : I.Accesses)
    if (A.Kind == AccessPattern::Shape::Scattered ||
        (About == MissedLines::Pages &&
         std::cmp_greater_equal(std::abs(A.Stride), PageBytes)))
      Span = std::max(Span, A.Span);
  return Span;
}

double stallIn(const TimeSplit &Time, MissedLines::Concern About) {
  const double All = timeIn(Time, Bucket::MemoryBound);
  return About == MissedLines::Pages ? All
                                     : All - timeIn(Time, Bucket::L1Bound) -
                                           timeIn(Time, Bucket::L2Bound) -
                                           timeIn(Time, Bucket::L3Bound);
}

} // namespace

std::optional<TextSpan> MissedLines::spanOf(const Stmt *S) const {
  const ASTContext &AST = All.Code.contextOf(S);
  return Spans.try_emplace(&AST, AST.getSourceManager(), P)
      .first->second.of(S->getSourceRange());
}

bool hasMisses(const Profile &P) {
  constexpr double MinShare = 0.01;
  double Stall = 0;
  for (const Module &M : P.Modules)
    for (const Instruction &I : llvm::make_second_range(M.Instructions)) {
      if (I.L3Misses && I.L3Misses->Samples > 0)
        return true;
      if (I.L3Misses || spanOfJumps(I, MissedLines::Pages) >= TlbReach)
        Stall += timeIn(I.Time, Bucket::MemoryBound);
    }
  return Stall > MinShare * double(P.totalSamples());
}

MissedLines::MissedLines(const Site &Hot, const Disturbance &Does,
                         const arrays::Workspace &All, Concern About)
    : All(All), P(All.unitOf(Hot.Node).Recorded) {
  const std::optional<TextSpan> Loop = spanOf(Hot.Node);
  if (!Loop)
    return;
  std::vector<TextSpan> Texts{*Loop};
  for (const FunctionDecl *Callee : Does.Callees)
    if (const auto Text = spanOf(Callee->getBody()))
      Texts.push_back(*Text);
  const auto IsOurs = [&](const Frame &At) {
    return llvm::any_of(Texts,
                        [&](const TextSpan &T) { return T.contains(At); });
  };

  Misses Total;
  TimeSplit Time;
  double Stall = 0, Fetched = 0;
  for (const Module &M : P.Modules)
    for (const Instruction &I : llvm::make_second_range(M.Instructions)) {
      // A callee that is inlined elsewhere is none of this loop's.
      if (I.Frames.empty() ||
          (Loop->frameOf(I).Line == 0 && !IsOurs(I.Frames.back())))
        continue;
      accumulate(Time, I.Time);
      Fetched += I.Does.MemoryBytes / CacheLineBytes;
      const uint64_t Jumps = spanOfJumps(I, About);
      Misses Seen = I.L3Misses.value_or(Misses{});
      // To fill an array takes page faults, which look like misses.
      const bool Streams =
          !I.Accesses.empty() &&
          llvm::none_of(I.Accesses, [](const AccessPattern &A) {
            return A.Reads || A.Kind != AccessPattern::Shape::Sequential;
          });
      if (Streams ||
          (Seen.Rate.value_or(1) < MinRate && Seen.How == Basis::Modelled))
        Seen = {};
      // Walks of the page table weigh as the time that they take. So do jumps
      // far past the last cache, which a few short bursts make look cached.
      const bool LeavesAllCaches =
          P.Host.Limits && Jumps > 2 * P.Host.Limits->L3Bytes;
      if (About == Pages ? Jumps >= TlbReach
                         : LeavesAllCaches && Seen.Share == 0)
        Seen.Share +=
            timeIn(I.Time, Bucket::MemoryBound) / double(P.totalSamples());
      const bool LeavesSecondCache = Jumps > 4 * P.Host.L2Bytes;
      if (Seen.Share == 0 && !LeavesSecondCache)
        continue;
      const Frame &At = *llvm::find_if(I.Frames, IsOurs);
      Tally &Line = Lines[{At.File, At.Line}];
      Line.Seen.Share += Seen.Share;
      Line.Seen.Samples += Seen.Samples;
      Line.Span = std::max(Line.Span, Jumps);
      Line.Jumps = std::max(Line.Jumps, LeavesSecondCache ? I.Traced : 0);
      MostJumps = std::max(MostJumps, Line.Jumps);
      Span = std::max(Span, Jumps);
      Total.Share += Seen.Share;
      Total.Samples += Seen.Samples;
      Stall += Seen.Share > 0 ? stallIn(I.Time, About) : 0;
      if (About == Cache && LeavesAllCaches)
        Stall += timeIn(I.Time, Bucket::L3Bound);
    }

  // The site also knows of code without lines, and of the library's.
  std::map<unsigned, Misses> ByLine;
  for (const MissingLoad &Load : Hot.Measured.L3Misses)
    if (Load.Seen.Rate.value_or(1) >= MinRate) {
      ByLine[Load.Line].Share += Load.Seen.Share;
      ByLine[Load.Line].Samples += Load.Seen.Samples;
    }
  Unplaced.Seen = ByLine[0];
  const bool Jumps =
      Hot.Measured.Accesses.empty() ||
      llvm::any_of(Hot.Measured.Accesses, [](const TracedAccess &A) {
        return A.Pattern.Kind == AccessPattern::Shape::Scattered;
      });
  if (Total.Share < MinMissShare && Jumps) {
    Total = {};
    for (const auto &[Line, Seen] : ByLine) {
      Lines[{Loop->File, Line}].Seen = Seen;
      Total.Share += Seen.Share;
      Total.Samples += Seen.Samples;
    }
    Time = Hot.Measured.Time;
    Stall = stallIn(Time, About);
  }
  for (const auto &[Line, Each] : Lines)
    Worst = std::max(Worst, Each.Seen.Share);

  Matter = areSampledOften(Total) ||
           (Total.Share >= MinMissShare && Stall > MinStall * totalOf(Time));
  Matter &= About == Cache || Span == 0 || Span >= TlbReach;
  if (P.Host.Limits && Fetched > 0)
    CyclesBetween = (totalOf(Time) - timeIn(Time, Bucket::MemoryBound)) / 1000 *
                    P.Host.Limits->CyclesPerSecond / Fetched;
}

MissedLines::Tally MissedLines::tallyOf(const Stmt *S) const {
  while (isa<Expr>(S) &&
         isa_and_nonnull<Expr, DeclStmt, ReturnStmt>(All.Code.parentOf(S)))
    S = All.Code.parentOf(S);
  const std::optional<TextSpan> Text = spanOf(S);
  Tally Sum;
  if (!Text)
    return Sum;
  for (auto Each = Lines.lower_bound({Text->File, Text->Begin.first});
       Each != Lines.upper_bound({Text->File, Text->End.first}); ++Each) {
    Sum.Seen.Share += Each->second.Seen.Share;
    Sum.Seen.Samples += Each->second.Seen.Samples;
    Sum.Span = std::max(Sum.Span, Each->second.Span);
    Sum.Jumps = std::max(Sum.Jumps, Each->second.Jumps);
  }
  return Sum;
}

double MissedLines::weightOf(const Stmt *S) const {
  const Tally Own = tallyOf(S);
  const double Share = Own.Seen.Share + Unplaced.Seen.Share;
  return std::max(Share > 0 ? Share / std::max(Worst, Share) : 0,
                  double(Own.Jumps) / double(MostJumps));
}

Note MissedLines::noteAt(const Stmt *S) const {
  const auto [Seen, Bytes, Jumps] = tallyOf(S);
  std::string Words = "this waits for memory";
  if (Seen.Samples > 0)
    Words = llvm::formatv("{0:P0} of the L3 misses are here ({1} samples)",
                          std::min(1.0, Seen.Share), Seen.Samples);
  else if (Bytes > 0)
    Words = "this jumps about in at least " + byteSize(Bytes);
  return All.Code.noteAt(S, Words);
}

std::optional<double> MissedLines::tripsOf(const Stmt *Loop) const {
  const std::optional<TextSpan> Text = spanOf(Loop);
  // With two ways in, it has no machine loop, and those within are not its own.
  std::vector<TextSpan> Inner;
  All.Code.forEach(analysis::bodyOf(Loop), [&](const Stmt *S) {
    if (const auto Own = analysis::bodyOf(S) ? spanOf(S) : std::nullopt)
      Inner.push_back(*Own);
  });
  // Of the outermost machine loops that close within it, the one that runs
  // most.
  const MachineLoop *Busiest = nullptr;
  for (const Module &M : P.Modules) {
    const auto IsWithin = [&](const MachineLoop &Each) {
      const auto Latch = M.Instructions.find(Each.Latch);
      return Text && Latch != M.Instructions.end() &&
             Text->frameOf(Latch->second).Line != 0 &&
             llvm::none_of(Inner, [&](const TextSpan &T) {
               return T.frameOf(Latch->second).Line != 0;
             });
    };
    // The loop around it may close with this one's first test. Within a burst,
    // that one then hardly repeats.
    const auto IsOwn = [&](uint32_t Index) {
      return Index != NoIndex && IsWithin(M.Loops[Index]) &&
             2 * M.Loops[Index].Iterations > 3 * M.Loops[Index].Entries;
    };
    for (const MachineLoop &Each : M.Loops)
      if (Each.Entries > 0 && IsWithin(Each) && !IsOwn(Each.Parent) &&
          (!Busiest || Each.Iterations > Busiest->Iterations))
        Busiest = &Each;
  }
  if (!Busiest)
    return std::nullopt;
  return double(Busiest->Iterations) / double(Busiest->Entries);
}

} // namespace tma::latency
