#include "advisor/verify/behaviour/Behaviour.h"

#include "advisor/verify/behaviour/Output.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <csignal>
#include <cstring>

using namespace llvm;

namespace tma {
namespace {

constexpr size_t MaxSamples = 6;

using PathMap = std::map<std::string, std::string>;

/// One stream or file, in each of the samples and in the run being judged.
struct Counterparts {
  std::string Name;
  std::vector<std::string> Samples;
  std::string Seen;
};

/// Pairs the files of a run with those of the samples: by name where the
/// samples agree on it, and in order where they do not, as for "out.PID".
Expected<std::vector<Counterparts>> pairUp(ArrayRef<Observation> Samples,
                                           const Observation &Seen,
                                           PathMap Observation::*Paths) {
  std::map<std::string, size_t> Counts;
  for (const Observation &Sample : Samples)
    for (const auto &[Path, Contents] : Sample.*Paths)
      ++Counts[Path];
  std::erase_if(Counts, [&](auto &C) { return C.second < Samples.size(); });

  std::vector<Counterparts> Pairs;
  for (const auto &[Path, Count] : Counts) {
    const auto Found = (Seen.*Paths).find(Path);
    if (Found == (Seen.*Paths).end())
      return createStringError("it leaves " + Path +
                               " otherwise than the original does");
    Pairs.push_back({Path, {}, Found->second});
    for (const Observation &Sample : Samples)
      Pairs.back().Samples.push_back((Sample.*Paths).at(Path));
  }

  const auto RestOf = [&](const Observation &Run) {
    return to_vector_of<std::pair<std::string, std::string>, 0>(
        make_filter_range(Run.*Paths, [&](const auto &Entry) {
          return !Counts.contains(Entry.first);
        }));
  };
  const auto Rests = to_vector(map_range(Samples, RestOf));
  if (!all_equal(map_range(Rests, [](auto &Rest) { return Rest.size(); })))
    return Pairs;
  const auto Rest = RestOf(Seen);
  if (Rest.size() != Rests.front().size())
    return createStringError(
        Rests.front().empty()
            ? "it changes " + Rest.front().first + ", unlike the original"
            : "it changes another number of files than the original");
  for (const auto &[Index, Entry] : enumerate(Rest)) {
    Pairs.push_back({Entry.first, {}, Entry.second});
    for (const auto &OfSample : Rests)
      Pairs.back().Samples.push_back(OfSample[Index].second);
  }
  return Pairs;
}

std::optional<std::string> differenceInStatus(ArrayRef<Observation> Samples,
                                              int Status) {
  if (any_of(Samples, [&](auto &S) { return S.Ended.ExitStatus == Status; }))
    return std::nullopt;
  constexpr int KilledBySignal = 128;
  if (Status > KilledBySignal && Status < KilledBySignal + NSIG)
    return formatv("it crashes ({0})", strsignal(Status - KilledBySignal));
  return formatv("it exits with status {0} for {1}", Status,
                 Samples.front().Ended.ExitStatus);
}

OutputComparison compareRuns(ArrayRef<Observation> Samples,
                             const Observation &Seen, OutputContext Context,
                             const Metric *Score, bool LookForResults) {
  if (auto Difference = differenceInStatus(Samples, Seen.Ended.ExitStatus))
    return {Difference};

  std::vector<Counterparts> Outputs = {{"stdout", {}, Seen.Stdout.path()},
                                       {"stderr", {}, Seen.Stderr.path()}};
  for (const Observation &Sample : Samples) {
    Outputs[0].Samples.push_back(Sample.Stdout.path());
    Outputs[1].Samples.push_back(Sample.Stderr.path());
  }
  auto Written = pairUp(Samples, Seen, &Observation::Written);
  if (!Written)
    return {toString(Written.takeError())};
  append_range(Outputs, *Written);

  if (Score)
    Context.WithoutScores = std::bind_front(&Metric::withoutScores, Score);
  bool SawResult = false;
  for (const Counterparts &Output : Outputs) {
    if (!LookForResults && sameBytes(Output.Samples.front(), Output.Seen))
      continue;
    const OutputComparison Result =
        compareOutput(Output.Samples, Output.Seen, Context);
    if (Result.Difference)
      return {Output.Name + " differs " + *Result.Difference};
    SawResult |= Result.SawResult;
  }

  auto Others = pairUp(Samples, Seen, &Observation::Others);
  if (!Others)
    return {toString(Others.takeError())};
  for (const Counterparts &Other : *Others)
    if (!is_contained(Other.Samples, Other.Seen))
      return {Other.Name + " is " + Other.Seen + ", not " + Other.Samples[0]};
  return {.SawResult = SawResult};
}

} // namespace

Behaviour::Behaviour(Observation First, const Metric *Score) : Score(Score) {
  learn(std::move(First));
}

void Behaviour::learn(Observation Sample) {
  Slowest = std::max(Slowest, Seconds(Sample.Ended.WallSeconds));
  LongestTiming =
      std::max({LongestTiming, Slowest.count(), Sample.Ended.CpuSeconds});
  ++Runs;
  if (Samples.size() >= MinSamples && !difference(Sample))
    return;
  if (Samples.size() == MaxSamples)
    Samples.pop_back();
  Samples.push_back(std::move(Sample));
}

std::optional<std::string> Behaviour::difference(const Observation &Seen,
                                                 double Tolerance) const {
  return compareRuns(Samples, Seen,
                     {.RunSeconds = LongestTiming, .Tolerance = Tolerance},
                     Score,
                     /*LookForResults=*/false)
      .Difference;
}

bool Behaviour::showsResults() const {
  return compareRuns(Samples, Samples.front(), {LongestTiming}, Score,
                     /*LookForResults=*/true)
      .SawResult;
}

} // namespace tma
