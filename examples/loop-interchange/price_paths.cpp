// Simulates share prices one path at a time, in a table that is stored one day
// at a time.
#include "../support.h"

#include <vector>

int main(int argc, char **argv) {
#ifdef SMALL
  const size_t numPaths = 32, numDays = 32, numScenarios = 300000;
#else
  const size_t numPaths = 4000, numDays = 1000, numScenarios = 20;
#endif
  std::vector<double> shocks(numDays * numPaths);
  std::vector<double> prices(numDays * numPaths, 100.0);
  for (size_t i = 0; i < shocks.size(); ++i)
    shocks[i] = (noise(0, i) - 127.5) / 74;

  const auto cell = [&](size_t day, size_t path) {
    return day * numPaths + path;
  };
  const auto simulate = [&](double drift, double volatility) {
    // Hot nest
    for (size_t path = 0; path != numPaths; ++path)
      for (size_t day = 1; day != numDays; ++day)
        prices[cell(day, path)] =
            prices[cell(day - 1, path)] *
            (1 + drift + volatility * shocks[cell(day, path)]);
  };

  uint64_t digest = 0;
  const long scenarios = rounds_to_run(argc, argv, numScenarios);
  for (long scenario = 0; scenario < scenarios; ++scenario) {
    simulate(0.0002, 0.001 * static_cast<double>(1 + scenario % 20));
    digest = checksum(digest, &prices[cell(numDays - 1, 0)],
                      numPaths * sizeof(double));
  }
  print_checksum(
      checksum(digest, prices.data(), prices.size() * sizeof(double)));
}
