// Finds the nearest word of a dictionary by edit distance.
#include "../support.h"

#include <algorithm>
#include <string>
#include <vector>

int main(int argc, char **argv) {
  std::vector<std::string> dictionary(3000);
  for (size_t i = 0; i < dictionary.size(); ++i)
    for (size_t at = 0; at < 3 + i % 4; ++at)
      dictionary[i] += char('a' + noise(i, at) % 26);

  uint64_t sum = 0;
  for (long query = rounds_to_run(argc, argv, 650); query > 0; --query) {
    const std::string typed = dictionary[size_t(query) * 7 % 3000] + 'e';
    int best = 99;
    // Hot loop
    for (const std::string &word : dictionary) {
      const size_t n = word.size(), m = typed.size();
      std::vector<std::vector<int>> cost(n + 1, std::vector<int>(m + 1));
      for (size_t i = 0; i <= n; ++i)
        for (size_t j = 0; j <= m; ++j)
          cost[i][j] =
              i == 0 || j == 0
                  ? int(i + j)
                  : std::min(std::min(cost[i - 1][j], cost[i][j - 1]) + 1,
                             cost[i - 1][j - 1] +
                                 (word[i - 1] != typed[j - 1]));
      best = std::min(best, cost[n][m]);
      sum += uint64_t(cost[n][m]);
    }
    sum = sum * 31 + uint64_t(best);
  }
  print_checksum(sum);
}
