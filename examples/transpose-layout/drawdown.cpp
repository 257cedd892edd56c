// The worst fall of each stock, in a table with a row for each day. The loop
// over the stocks is in the caller, so there is no nest to turn.
#include "../support.h"

#include <algorithm>
#include <vector>

using Table = std::vector<std::vector<float>>;

static float drawdown(const Table &prices, size_t stock, float fee) {
  float peak = 0, worst = 0;
  // Hot loop
  for (size_t day = 0; day < prices.size(); ++day) {
    const float price = prices[day][stock] - fee;
    peak = std::max(peak, price);
    worst = std::max(worst, peak - price);
  }
  return worst;
}

int main(int argc, char **argv) {
  const size_t days = 5000, stocks = 1000;
  Table prices(days, std::vector<float>(stocks));
  for (size_t day = 0; day < days; ++day)
    for (size_t stock = 0; stock < stocks; ++stock)
      prices[day][stock] = static_cast<float>(100 + noise(day, stock));

  uint64_t sum = 0;
  for (long round = 0; round < rounds_to_run(argc, argv, 12); ++round)
    for (size_t stock = 0; stock < stocks; ++stock) {
      const float worst = drawdown(prices, stock, static_cast<float>(round));
      sum = checksum(sum, &worst, sizeof worst);
    }
  print_checksum(sum);
}
