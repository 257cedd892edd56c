#include "profiler/diagnose/model/Apportion.h"

#include "profiler/diagnose/model/Split.h"

using namespace llvm;

namespace tma::model {
namespace {

/// A region with a smaller share of the samples is one of many, and where
/// bursts saw little of it, it is taken to be like the others.
constexpr double MinorShare = 0.05;
constexpr double InstructionsToTrust = 40;
constexpr double CyclesToTrust = 200;
/// In such code, at most this part of the samples behind accesses are stalls.
constexpr double StallsBehindAccesses = 0.6;
/// Less than this share of the time, or of the misses, earns an instruction no
/// entry of its own.
constexpr double NotableTime = 0.001;
constexpr double NotableMisses = 0.002;
constexpr double NotableRate = 0.002;
/// Among a region's loads, the simulation counts for as much as so many
/// samples.
constexpr double PriorSamples = 8;

double samplesOf(const SampledRegion &R) {
  return sum_of(make_second_range(R.Samples), 0.0);
}

TimeSplit sharesOf(const TimeSplit &Split) {
  TimeSplit Shares;
  if (const double Total = totalOf(Split); Total > 0)
    accumulate(Shares, Split, 1 / Total);
  return Shares;
}

/// The misses of one kind in the whole run.
class MissCounts {
public:
  void add(const Spot &S, double Rate, double Executions) {
    // A rare miss may be no more than the start of a burst.
    if (Rate < NotableRate)
      return;
    Entries.push_back({S.Code, Rate, Rate * Executions});
    Total += Rate * Executions;
  }

  void store(std::optional<Misses> Instruction::*Member, double Cycles,
             CodeModel &Code, const Profile &P) const {
    // Shares of two sources would not add up.
    for (const Module &M : P.Modules)
      for (const Instruction &I : make_second_range(M.Instructions))
        if (I.*Member)
          return;
    for (const Entry &E : Entries)
      if (E.Count > NotableMisses * Total)
        Code.instructionAt(E.Code).*Member =
            Misses{.Share = E.Count / Total, .Rate = E.Rate, .Cycles = Cycles};
  }

private:
  struct Entry {
    CodeAddress Code;
    double Rate, Count;
  };
  std::vector<Entry> Entries;
  double Total = 0;
};

/// Writes one region's time to instructions.
class Charges {
public:
  Charges(const SampledRegion &R, double AllSamples, CodeModel &Code,
          const Sharing &Shared)
      : R(R), Notable(NotableTime * AllSamples), Code(Code), Shared(Shared) {}

  void charge(Bucket B, double Time) {
    const Culprits Blamed = culpritsFor(B);
    const double Weight = sum_of(make_second_range(Blamed), 0.0);
    if (Weight <= 0)
      return spread({{B, Time}});
    TimeSplit Rest;
    for (const auto &[Who, Part] : Blamed) {
      const double Amount = Time * Part / Weight;
      (Amount >= Notable ? Code.instructionAt(Who.first->Code).Time
                         : Rest)[Who.second] += Amount;
    }
    spread(Rest);
  }

  /// With no one to blame, time stays where its samples fell.
  void spread(const TimeSplit &Time) {
    const double Total = samplesOf(R);
    for (const auto &[At, Samples] : R.Samples)
      accumulate(Code.instructionAt(At).Time, Time, Samples / Total);
  }

private:
  using Culprits =
      SmallVector<std::pair<std::pair<const Spot *, Bucket>, double>>;

  Culprits culpritsFor(Bucket B) const {
    Culprits Found;
    for (const Spot *S : R.Traced->Spots) {
      if (B == Bucket::Retiring)
        Found.push_back(
            {{S, S->Op.Slots > 1 || S->Op.Kind == Operation::Repeated
                     ? Bucket::HeavyOperations
                     : B},
             S->Retiring});
      else if (isPartOf(B, Bucket::MemoryBound) && B != Bucket::MemoryBound &&
               Shared.Contenders.contains(S->Code))
        Found.push_back({{S, B}, double(S->Executions)});
    }
    if (!Found.empty())
      return Found;
    for (const auto &Entry : R.Traced->Blame)
      if (isPartOf(Entry.first.second, B))
        Found.push_back(Entry);
    if (B == Bucket::MemoryBound)
      weighBySamples(Found);
    return Found;
  }

  /// A timer that fires during a miss finds the next instruction on top.
  void weighBySamples(Culprits &Loads) const {
    DenseMap<const Spot *, double> Simulated;
    for (const auto &[Who, Weight] : Loads)
      Simulated[Who.first] += Weight;
    const double Total = sum_of(make_second_range(Loads), 0.0);
    for (auto &[Who, Weight] : Loads) {
      const Spot &S = *Who.first;
      const auto Behind =
          R.Samples.find({S.Code.Module, S.Code.Address + S.Bytes});
      const double Seen = Behind == R.Samples.end() ? 0 : Behind->second;
      // A load that seldom misses must not inherit its neighbours' samples.
      const double Share = Simulated[&S] / Total;
      const double Believed = std::min(Seen, 10 * Share * samplesOf(R));
      Weight *= (Believed + PriorSamples * Share) / Simulated[&S];
    }
  }

  const SampledRegion &R;
  double Notable;
  CodeModel &Code;
  const Sharing &Shared;
};

/// Work goes with time, so that rates hold for any part of the region.
void storeWork(const SampledRegion &R, double Scale, CodeModel &Code) {
  const double Total = samplesOf(R);
  for (const auto &[At, Samples] : R.Samples) {
    const double Part = Scale * Samples / Total;
    const Work &Traced = R.Traced->Done;
    Code.instructionAt(At).Does = {Traced.Instructions * Part,
                                   Traced.Flops * Part,
                                   Traced.MemoryBytes * Part};
  }
}

double trustIn(const Region &Traced) {
  return std::min(Traced.Done.Instructions / InstructionsToTrust, 1.0);
}

bool isMinor(const SampledRegion &R, double AllSamples) {
  return samplesOf(R) < MinorShare * AllSamples;
}

/// What the minor regions that were traced say about those that were not.
TimeSplit usualShares(ArrayRef<SampledRegion> Regions,
                      ArrayRef<TimeSplit> Splits, double AllSamples) {
  TimeSplit Usual;
  double Untraced = 0, BehindAccesses = 0;
  for (const auto &[R, Split] : zip(Regions, Splits)) {
    if (!isMinor(R, AllSamples))
      continue;
    accumulate(Usual, sharesOf(Split),
               (samplesOf(R) + 1) *
                   std::min(totalOf(Split) / CyclesToTrust, 1.0));
    Untraced += samplesOf(R) * (1 - trustIn(*R.Traced));
    BehindAccesses += R.BehindAccesses * (1 - trustIn(*R.Traced));
  }
  // Short bursts make every line look cold, but samples show where misses end.
  Usual = sharesOf(Usual);
  if (Untraced > 0 && !Usual.empty()) {
    double &Memory = Usual[Bucket::MemoryBound];
    const double Most = StallsBehindAccesses * BehindAccesses / Untraced;
    Memory = std::min(Memory, Most * (1 - Memory) / (1 - Most));
  }
  return sharesOf(Usual);
}

} // namespace

void apportion(ArrayRef<SampledRegion> Regions, const MachineLimits &Limits,
               CodeModel &Code, Profile &P) {
  const auto AllSamples = double(P.totalSamples());
  std::vector<TimeSplit> Splits;
  for (const SampledRegion &R : Regions)
    Splits.push_back(splitOf(*R.Traced, R.Pace, P.Shared));
  const TimeSplit Usual = usualShares(Regions, Splits, AllSamples);

  const TimeSplit Unknown = {{Bucket::Unexplained, 1}};
  MissCounts Loads, Branches;
  for (const auto &[R, Split] : zip(Regions, Splits)) {
    Charges Ledger(R, AllSamples, Code, P.Shared);
    const double Trusted = samplesOf(R) * trustIn(*R.Traced);
    if (Trusted < samplesOf(R)) {
      TimeSplit Guess;
      accumulate(Guess,
                 isMinor(R, AllSamples) && !Usual.empty() ? Usual : Unknown,
                 samplesOf(R) - Trusted);
      Ledger.spread(Guess);
    }
    if (Trusted == 0)
      continue;
    for (const auto &[B, Share] : sharesOf(Split))
      if (Share > 0)
        Ledger.charge(B, Share * Trusted);

    // How often the whole run did what the bursts saw.
    const double Scale =
        Trusted / 1000 * Limits.CyclesPerSecond / totalOf(Split);
    storeWork(R, Scale, Code);
    for (const Spot *S : R.Traced->Spots) {
      const auto Executions = double(S->Executions);
      Loads.add(*S, std::min(double(S->L3Misses) / Executions, 1.0),
                Scale * Executions);
      if (S->Predictions)
        Branches.add(*S, double(S->Mispredicts) / double(S->Predictions),
                     Scale * Executions);
    }
  }
  Loads.store(&Instruction::L3Misses, Limits.MemoryCycles, Code, P);
  Branches.store(&Instruction::Mispredicts, Limits.MispredictCycles, Code, P);
}

} // namespace tma::model
