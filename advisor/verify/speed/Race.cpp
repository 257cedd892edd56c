#include "advisor/verify/speed/Race.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"

#include <algorithm>

using namespace llvm;
using namespace std::chrono_literals;

namespace tma {
namespace {

// A gain that is certain but vague is worth a little longer.
constexpr double SharpInterval = 1.1;
constexpr auto TimeToSharpen = 2s;

// How far behind the leader a candidate may be after each round. The first is
// wide, since a single run may have been unlucky.
constexpr double Leeway[] = {1.6, 1.25, 1.1, 1.05, 1.0};
// What a candidate must gain over the one that its rule ranked above it.
constexpr double RankHandicap = 0.01;

} // namespace

Expected<PairedRuns> compareSpeed(Runner Original, Runner Variant,
                                  Deadlines Until, std::mt19937 &Random) {
  const Clock::time_point Start = Clock::now();
  PairedRuns Result;
  const auto Done = [&] {
    const Clock::time_point Now = Clock::now();
    const std::optional<Speedup> S = Result.speedup();
    if (Now >= Until.Hard || (S && Now >= Until.Soft))
      return true;
    return Result.settled() &&
           (Result.result() != Verdict::Kind::Faster ||
            S->High < S->Low * SharpInterval || Now > Start + TimeToSharpen);
  };
  while (!Done()) {
    const Runner Runners[] = {Original, Variant};
    double Costs[2] = {};
    const unsigned First = Random() % 2;
    for (const unsigned Side : {First, 1 - First})
      if (Error Failure = Runners[Side]().moveInto(Costs[Side]))
        return Failure;
    Result.add(Costs[0], Costs[1]);
  }
  return Result;
}

std::vector<size_t>
rankCandidates(size_t Count, function_ref<std::optional<double>(size_t)> Run,
               Clock::time_point Deadline, std::mt19937 &Random) {
  std::vector<std::vector<double>> Costs(Count);
  const auto Typical = [&](size_t I) {
    return quantile(Costs[I], 0.5) *
           (1 + RankHandicap * static_cast<double>(I));
  };
  std::vector<size_t> Live(seq(Count).begin(), seq(Count).end()), Behind;
  for (const double Limit : Leeway) {
    if (Live.size() <= 1)
      break;
    std::ranges::shuffle(Live, Random);
    erase_if(Live, [&](size_t I) {
      const std::optional<double> Cost = Run(I);
      if (Cost)
        Costs[I].push_back(*Cost);
      return !Cost;
    });
    std::ranges::sort(Live, {}, Typical);
    while (Live.size() > 1 &&
           Typical(Live.back()) > Typical(Live.front()) * Limit) {
      Behind.push_back(Live.back());
      Live.pop_back();
    }
    if (Clock::now() >= Deadline)
      break;
  }
  append_range(Live, reverse(Behind));
  return Live;
}

} // namespace tma
