// Sums credits and debits apart. The sums must keep every bit.
#include "../support.h"

#include <vector>

struct Totals {
  double credit = 0, debit = 0;
  long credits = 0;
};

static Totals totalsOf(const std::vector<double> &amounts, double fee) {
  Totals totals;
  // Hot loop
  for (const double amount : amounts) {
    const double net = amount - fee;
    if (net > 0) {
      totals.credit += net;
      ++totals.credits;
    } else {
      totals.debit -= net;
    }
  }
  return totals;
}

int main(int argc, char **argv) {
  std::vector<double> amounts(200000);
  for (size_t i = 0; i < amounts.size(); ++i)
    amounts[i] = (noise(i, i * i) - 120) * 1.01;
  uint64_t sum = 0;
  for (long round = 0; round < rounds_to_run(argc, argv, 400); ++round) {
    const Totals totals = totalsOf(amounts, double(round) / 50);
    sum = checksum(sum, &totals, sizeof totals);
  }
  print_checksum(sum);
}
