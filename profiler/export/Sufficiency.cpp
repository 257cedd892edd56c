// A count that rests on N independent sightings is off by about one part in
// the root of N. Averaged over all counts by their sizes, that gives the share
// of the profile that is in the wrong place, and it falls with the root of the
// run's length.
#include "profiler/export/Sufficiency.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <cmath>

using namespace llvm;

namespace tma {
namespace {

/// Half of a normal variable's mean deviation: what one count has too much,
/// another has too little.
constexpr double MisplacedPerDeviation = 0.4;
constexpr double Tolerable = 0.04;
/// Samples count together within about a basic block.
constexpr uint64_t BlockBytes = 32;

std::vector<FlowCount> countsOf(const Module &M) {
  if (!M.Flow.empty())
    return {make_second_range(M.Flow).begin(), make_second_range(M.Flow).end()};
  std::map<uint64_t, uint64_t> Blocks;
  for (const auto &[Address, Code] : M.Instructions)
    Blocks[Address / BlockBytes] += Code.Samples;
  std::vector<FlowCount> Counts;
  for (const uint64_t Samples : make_second_range(Blocks))
    Counts.push_back({Samples, Samples});
  return Counts;
}

} // namespace

double runsNeeded(ArrayRef<const Module *> Modules) {
  double Total = 0, Deviation = 0;
  for (const Module *M : Modules)
    for (const auto [Executions, Records] : countsOf(*M)) {
      Total += double(Executions);
      Deviation +=
          double(Executions) / std::sqrt(std::max(1.0, double(Records)));
    }
  const double Misplaced = MisplacedPerDeviation * Deviation / Total;
  return Misplaced > Tolerable ? std::pow(Misplaced / Tolerable, 2) : 1;
}

std::optional<std::string> adviseLongerRun(const Run &Recorded,
                                           ArrayRef<const Module *> Modules) {
  const double Times = std::ceil(runsNeeded(Modules));
  if (Times == 1)
    return std::nullopt;
  const double Seconds = std::ceil(Times * Recorded.WallSeconds);
  return formatv("There is too little data for a good profile; run about {0} "
                 "times as long{1}, or merge that many runs.",
                 uint64_t(Times),
                 Seconds > 0 ? formatv(" ({0} s)", uint64_t(Seconds)).str()
                             : "");
}

} // namespace tma
