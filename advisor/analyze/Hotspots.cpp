#include "advisor/analyze/Hotspots.h"

#include "advisor/analyze/Caveats.h"
#include "advisor/analyze/Charger.h"
#include "profiler/collect/counters/CountedTopDown.h"
#include "profiler/profile/Bottleneck.h"
#include "profiler/profile/RunShares.h"
#include "profiler/profile/Slices.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/STLExtras.h"

#include <cmath>

using namespace llvm;

namespace tma {
namespace {

constexpr size_t MaxHotspots = 100;
constexpr size_t MaxLines = 10;
constexpr size_t MaxLoops = 50;
constexpr size_t MaxMissSites = 50;

/// What some part of the program was charged.
struct Tally {
  double Share = 0;
  Portion Code;

  void add(const Slice &S, double AllSamples) {
    Share += S.Samples / AllSamples;
    Code[S.Code] += S.Fraction;
  }
};

/// The misses of the copies of one load or branch.
struct MissTally {
  double Share = 0;
  /// Each is weighted by Share, and lacks the copies that do not say.
  double Executions = 0, Cycles = 0;
  uint64_t Samples = 0;
  Basis How = Basis::Counted;
  /// The share and address of the worst copy.
  std::pair<double, uint64_t> Worst;

  void add(const Misses &M, const Slice &S) {
    const double Part = M.Share * S.Fraction;
    Share += Part;
    Executions += M.Rate > 0 ? Part / *M.Rate : 0;
    Cycles += Part * M.Cycles.value_or(0);
    Samples += std::llround(static_cast<double>(M.Samples) * S.Fraction);
    How = std::min(How, M.How);
    Worst = std::max(Worst, {Part, S.Code.Address});
  }

  Misses sum() const {
    Misses Sum{.Share = Share, .Samples = Samples, .How = How};
    if (Executions > 0)
      Sum.Rate = std::min(Share / Executions, 1.0);
    if (Cycles > 0)
      Sum.Cycles = Cycles / Share;
    return Sum;
  }
};
using MissTallies = std::map<std::pair<Whereabouts, unsigned>, MissTally>;

/// The entries of a map that have any share, largest first.
template <typename Map> auto largest(const Map &Tallies, size_t Most) {
  std::vector<const typename Map::value_type *> Entries;
  for (const auto &Entry : Tallies)
    if (Entry.second.Share > 0)
      Entries.push_back(&Entry);
  stable_sort(Entries, [](const auto *A, const auto *B) {
    return A->second.Share > B->second.Share;
  });
  Entries.resize(std::min(Entries.size(), Most));
  return Entries;
}

/// Code with no line is told apart by its address.
Whereabouts whereIs(const Account &A, uint64_t Address = 0) {
  return {A.Function.str(), A.File.str(), A.Line, A.Module.str(),
          A.File.empty() ? Address : 0};
}

class Ledger {
public:
  explicit Ledger(const Profile &P)
      : P(P), Charges(P), AllSamples(static_cast<double>(std::max<uint64_t>(
                              P.totalSamples() + P.Recorded.LostSamples, 1))) {
    for (const Slice &S : slicesOf(P))
      enter(S);
  }

  Breakdown close() const {
    const Waiting &Waits = P.Recorded.Waits;
    Breakdown B{.Lost =
                    static_cast<double>(P.Recorded.LostSamples) / AllSamples,
                .Whole = diagnose(P, isLongEnough(P) ? Whole.Code : Portion{},
                                  countedTopDown(P.Counted)),
                .Loads = missSites(Loads),
                .Branches = missSites(Branches),
                .Blocked = kernelSites(Waits.Blocked),
                .Contended = kernelSites(Waits.Contended),
                .InKernel = kernelSites(Waits.InKernel),
                .Faults = kernelSites(Waits.Faults),
                .Events = P.Events,
                .Counted = P.Counted,
                .Host = P.Host};
    for (const StackNode &Node : P.Stacks)
      if (Node.Code.Module == NoIndex)
        B.Unattributed += static_cast<double>(Node.Samples) / AllSamples;
    for (const auto *Entry : largest(Functions, SIZE_MAX))
      if (B.Hotspots.size() < MaxHotspots)
        B.Hotspots.push_back(hotspot(Entry->first, Entry->second));
      else
        B.Elsewhere += Entry->second.Share;
    for (const auto *Entry : largest(Loops, isLongEnough(P) ? MaxLoops : 0))
      B.Loops.push_back(
          hotLoop(Entry->first, Entry->second, B.sharesAreTime()));
    for (const SampledEvent &Event : P.Events)
      B.EventSites.push_back(sitesOf(Event));
    return B;
  }

private:
  /// A function's symbol, file and module.
  using Owner = std::tuple<StringRef, StringRef, StringRef>;
  struct FunctionTally : Tally {
    /// By line, and the library function called there.
    std::map<std::pair<unsigned, StringRef>, Tally> Lines;
  };

  void enter(const Slice &S) {
    Whole.add(S, AllSamples);
    const Account A = Charges.charge(S.Code, S.Caller);
    FunctionTally &Function = Functions[{A.Function, A.File, A.Module}];
    Function.add(S, AllSamples);
    Function.Lines[{A.Line, A.Callee}].add(S, AllSamples);

    if (const auto Latch = Charges.loopAround(S.Code, S.Caller)) {
      const auto [Known, IsNew] = LoopsByLatch.try_emplace(*Latch);
      if (IsNew)
        Known->second = &Loops[whereIs(Charges.charge(*Latch), Latch->Address)];
      Known->second->add(S, AllSamples);
    }

    const Instruction *I = P.instructionAt(S.Code);
    if (I && I->L3Misses)
      Loads[{whereIs(A, S.Code.Address), A.Column}].add(*I->L3Misses, S);
    if (I && I->Mispredicts)
      Branches[{whereIs(A, S.Code.Address), A.Column}].add(*I->Mispredicts, S);
  }

  Diagnosis diagnosisOf(const Tally &T) const {
    // Counts cannot be divided among callers, so they go to the main one.
    std::vector<CodeAddress> Own;
    for (const auto &[Code, Fraction] : T.Code)
      if (Fraction > 0.5)
        Own.push_back(Code);
    return diagnose(P, T.Code, countedTopDown(P.Counted, Own));
  }

  Hotspot hotspot(const Owner &Who, const FunctionTally &T) const {
    const auto &[Function, File, Module] = Who;
    std::map<unsigned, double> ByLine;
    for (const auto &[Place, Part] : T.Lines)
      ByLine[Place.first] += Part.Share;
    Hotspot H{.Where = {Function.str(), File.str(),
                        max_element(ByLine, less_second())->first,
                        Module.str()},
              .Share = T.Share,
              .Why = diagnosisOf(T)};
    for (const auto *Entry : largest(T.Lines, File.empty() ? 0 : MaxLines)) {
      const auto &[Place, Part] = *Entry;
      // The samples of counters skid too far to judge one line by.
      H.Lines.push_back({Place.first, Place.second.str(), Part.Share,
                         diagnose(P, Part.Code, {}).Tree});
    }
    return H;
  }

  HotLoop hotLoop(const Whereabouts &Where, const Tally &T, bool IsTime) const {
    HotLoop L{Where, T.Share, diagnosisOf(T)};
    if (!IsTime)
      return L;
    L.MostSpeedup = speedupWithout(P, T.Share);
    if (bottleneckOf(L.Why.Tree))
      L.UnstalledSpeedup = speedupWithout(P, T.Share * stalledIn(L.Why.Tree));
    return L;
  }

  static std::vector<MissSite> missSites(const MissTallies &Tallies,
                                         size_t Most = MaxMissSites) {
    std::vector<MissSite> Sites;
    for (const auto *Entry : largest(Tallies, Most)) {
      const auto &[Place, T] = *Entry;
      Sites.push_back({Place.first, Place.second, T.sum()});
      Sites.back().Where.Address = T.Worst.second;
    }
    return Sites;
  }

  std::vector<MissSite> sitesOf(const SampledEvent &Event) const {
    const auto Total = static_cast<double>(std::max(
        {Event.Count, sum_of(make_second_range(Event.CountAt)), uint64_t{1}}));
    MissTallies ByLine;
    for (const auto &[Code, Count] : Event.CountAt)
      if (Code.Module != NoIndex)
        ByLine[{whereIs(Charges.charge(Code)), 0}].add(
            {.Share = static_cast<double>(Count) / Total,
             .How = Basis::Sampled},
            {.Code = Code, .Fraction = 1});
    return missSites(ByLine, MaxLines);
  }

  std::vector<KernelSite> kernelSites(ArrayRef<KernelEntry> Entries) const {
    std::vector<KernelSite> Sites;
    for (const KernelEntry &Entry : Entries) {
      Sites.push_back({Entry});
      Whereabouts &Where = Sites.back().Where;
      for (const CodeAddress &Code : Entry.Stack) {
        if (Code.Module == NoIndex || !Where.File.empty())
          break;
        if (const Account A = Charges.charge(Code);
            !A.File.empty() || &Code == Entry.Stack.data())
          Where = whereIs(A);
      }
    }
    return Sites;
  }

  const Profile &P;
  const Charger Charges;
  const double AllSamples;
  Tally Whole;
  std::map<Owner, FunctionTally> Functions;
  /// The copies that the compiler made of a loop are one again here.
  std::map<Whereabouts, Tally> Loops;
  std::map<CodeAddress, Tally *> LoopsByLatch;
  MissTallies Loads, Branches;
};

} // namespace

Breakdown breakDown(const Profile &P) { return Ledger(P).close(); }

std::map<uint32_t, double>
inclusiveShares(const Profile &P,
                function_ref<SmallVector<uint32_t>(CodeAddress)> KeysOf) {
  std::vector<SmallVector<uint32_t>> Keys;
  Keys.reserve(P.Stacks.size());
  for (const StackNode &Node : P.Stacks)
    Keys.push_back(KeysOf(Node.Code));

  const auto Total = static_cast<double>(P.totalSamples());
  std::map<uint32_t, double> Shares;
  for (const auto &[Index, Top] : enumerate(P.Stacks)) {
    if (Top.Samples == 0)
      continue;
    SmallDenseSet<uint32_t> Counted;
    for (size_t I = Index; I != NoIndex; I = P.Stacks[I].Caller)
      for (const uint32_t Key : Keys[I])
        if (Counted.insert(Key).second)
          Shares[Key] += static_cast<double>(Top.Samples) / Total;
  }
  return Shares;
}

} // namespace tma
