// Dynamic time warping: each cell needs the one to its left and two above it.
#include "../support.h"

#include <algorithm>
#include <cmath>
#include <vector>

using Series = std::vector<double>;

class Aligner {
public:
  explicit Aligner(size_t length)
      : m_cost(length + 1, Series(length + 1, HUGE_VAL)) {
    m_cost[0][0] = 0;
  }

  double distance(const Series &a, const Series &b) {
    const auto gap = [&](size_t i, size_t j) { return std::fabs(a[i] - b[j]); };
    // Hot nest
    for (size_t i = 1; i <= a.size(); ++i)
      for (size_t j = 1; j <= b.size(); ++j) {
        const double above = std::min(m_cost[i - 1][j], m_cost[i - 1][j - 1]);
        m_cost[i][j] = gap(i - 1, j - 1) + std::min(above, m_cost[i][j - 1]);
      }
    return m_cost[a.size()][b.size()];
  }

private:
  std::vector<Series> m_cost;
};

int main(int argc, char **argv) {
  const size_t length = 301;
  Aligner aligner(length);
  Series first(length), second(length);
  uint64_t hash = 0;
  for (long pair = rounds_to_run(argc, argv, 1500); pair > 0; --pair) {
    for (size_t at = 0; at < length; ++at) {
      first[at] = noise(pair, at) / 3.0;
      second[at] = noise(at, pair) / 3.0;
    }
    const double distance = aligner.distance(first, second);
    hash = checksum(hash, &distance, sizeof distance);
  }
  print_checksum(hash);
  return 0;
}
