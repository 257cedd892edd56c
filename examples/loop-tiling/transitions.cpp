// The chances of a Markov chain after two steps. The loops have the best order.
// Flags: -O3
#include "../support.h"

#include <vector>

using Chances = std::vector<std::vector<double>>;

Chances compose(const Chances &first, const Chances &second) {
  Chances both(first.size(), std::vector<double>(second[0].size()));
  // Hot nest
  for (size_t from = 0; from < first.size(); ++from)
    for (size_t via = 0; via < second.size(); ++via) {
      const double chance = first[from][via];
      for (size_t to = 0; to < second[0].size(); ++to)
        both[from][to] += chance * second[via][to];
    }
  return both;
}

int main(int argc, char **argv) {
  const size_t states = 1101;
  Chances chain(states, std::vector<double>(states));
  for (size_t from = 0; from < states; ++from)
    for (size_t to = 0; to < states; ++to)
      chain[from][to] = noise(from, to) / (127.5 * states);
  for (long n = rounds_to_run(argc, argv, 1); n > 0; --n)
    chain = compose(chain, chain);
  uint64_t hash = 0;
  for (const std::vector<double> &row : chain)
    hash = checksum(hash, row.data(), row.size() * sizeof(double));
  print_checksum(hash);
  return 0;
}
