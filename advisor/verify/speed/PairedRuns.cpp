// Run times are not normally distributed: they drift, have long tails, and one
// binary may have two speeds. And we want to stop as soon as the answer is
// clear, which makes a textbook interval lie: look often enough and it will
// exclude the truth. So the interval here comes from a game of bets.
//
// A pair of runs gives d = log(original / variant). A coin decides which of the
// two runs first. So if the variant is e^m times as fast, d - m is as likely to
// be +x as -x, whatever the noise looks like. A gambler who doubts m starts
// with 1 and, on each pair, multiplies their wealth by
//
//     1 + stake * tanh((d - m) / scale)
//
// If m is the truth this game is fair, and by Ville's inequality the chance
// that the wealth *ever* reaches 40 is at most 1 in 40. So every m at which it
// has is too low. A second gambler bets the other way, and what neither has
// ruled out is an interval that misses in at most 2 of 40 experiments, no
// matter when they stop. tanh caps what one outlier can do.
//
// The best stake depends on how clear the gain is, so the gambler splits the
// starting wealth among several. The boldest doubles on every win, which is why
// six pairs can be enough.
//
// With no change in speed the guarantee is exact. For the size of a gain it
// takes the noise to scale with the run time.
#include "advisor/verify/speed/PairedRuns.h"

#include <algorithm>
#include <cmath>

using namespace llvm;

namespace tma {
namespace {

struct Bet {
  double Share, Stake, Scale;
};
constexpr Bet Bets[] = {
    {0.55, 1.0, 0.002}, {0.2, 0.85, 0.02}, {0.15, 0.6, 0.04}, {0.1, 0.3, 0.02}};
constexpr double ConvincingWealth = 40;

// Moving code about changes its speed this much, so it is no gain of the edit.
constexpr double Negligible = 1.01;
// Smaller gains than this are not worth more runs.
constexpr double Worthwhile = 1.03;
constexpr size_t MaxPairs = 120;
constexpr double UnstableSpread = 1.3;

/// The wealth won by betting that the centre lies on one side of \p Centre.
double wealth(ArrayRef<double> LogRatios, double Centre, int Side) {
  double Total = 0;
  for (const Bet &B : Bets) {
    double Wealth = B.Share;
    for (const double D : LogRatios)
      Wealth *= 1 + B.Stake * std::tanh(Side * (D - Centre) / B.Scale);
    Total += Wealth;
  }
  return Total;
}

/// The lower end of the interval for side +1, the upper end for -1.
double bound(ArrayRef<double> LogRatios, double Median, int Side) {
  double Excluded = Median - Side * 50, Included = Median;
  while (std::abs(Excluded - Included) > 1e-4) {
    const double Middle = (Excluded + Included) / 2;
    (wealth(LogRatios, Middle, Side) >= ConvincingWealth ? Excluded
                                                         : Included) = Middle;
  }
  return Excluded;
}

} // namespace

double quantile(std::vector<double> Values, double Fraction) {
  std::ranges::sort(Values);
  const double Position = Fraction * static_cast<double>(Values.size() - 1);
  const double Below = std::floor(Position);
  return std::lerp(Values[static_cast<size_t>(Below)],
                   Values[static_cast<size_t>(std::ceil(Position))],
                   Position - Below);
}

void PairedRuns::add(double OriginalCost, double VariantCost) {
  OriginalCosts.push_back(OriginalCost);
  VariantCosts.push_back(VariantCost);
  LogRatios.push_back(std::log(OriginalCost / VariantCost));
}

std::optional<Speedup> PairedRuns::speedup() const {
  if (pairs() < MinPairs)
    return std::nullopt;
  const double Median = quantile(LogRatios, 0.5);
  return Speedup{std::exp(Median), std::exp(bound(LogRatios, Median, +1)),
                 std::exp(bound(LogRatios, Median, -1))};
}

bool PairedRuns::settled() const {
  const std::optional<Speedup> S = speedup();
  if (!S)
    return false;
  const bool Unpromising = (pairs() >= 16 && S->Estimate < 1) ||
                           (pairs() >= 40 && S->Estimate < Worthwhile);
  return S->Low > Negligible || S->High < Worthwhile || Unpromising ||
         pairs() >= MaxPairs;
}

Verdict::Kind PairedRuns::result() const {
  const std::optional<Speedup> S = speedup();
  if (!S)
    return Verdict::Kind::NotTried;
  if (S->Low > Negligible)
    return Verdict::Kind::Faster;
  if (S->High < 1 / Negligible)
    return Verdict::Kind::Slower;
  if (S->High >= Worthwhile && spread() > UnstableSpread)
    return Verdict::Kind::Unstable;
  return Verdict::Kind::NoGain;
}

double PairedRuns::spread() const {
  const auto SpreadOf = [](const std::vector<double> &Costs) {
    return quantile(Costs, 0.85) / quantile(Costs, 0.15);
  };
  return std::max(SpreadOf(OriginalCosts), SpreadOf(VariantCosts));
}

} // namespace tma
