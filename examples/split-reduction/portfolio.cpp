// The value of the open positions of a portfolio: a conditional sum over
// structs, in a lambda.
// Assume: reassociation
#include "../support.h"

#include <vector>

struct Position {
  float quantity;
  unsigned short instrument;
  bool is_open;
};

int main(int argc, char **argv) {
  std::vector<Position> positions(3000 + argc);
  for (size_t i = 0; i < positions.size(); ++i)
    positions[i] = {noise(i, 0) / 3.0f,
                    static_cast<unsigned short>(noise(i, 1)), i % 256 != 0};
  std::vector<double> prices(256, 1.1);

  const auto value_of = [&prices](const std::vector<Position> &held) {
    double value = 0;
    // Hot loop
    for (const auto &position : held)
      if (position.is_open)
        value += position.quantity * prices[position.instrument];
    return value;
  };
  double total = 0;
  for (long round = rounds_to_run(argc, argv, 120000); round > 0; --round) {
    prices[round % 256] += 0.01;
    total += value_of(positions);
  }
  printf("%.7g\n", total);
}
