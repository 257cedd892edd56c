// A contest solution: the cheapest path through a grid, moving right or down,
// asked again after each change of one cell.
#include "../support.h"

#include <algorithm>
#include <vector>
using namespace std;
using vi = vector<int>;
using vvi = vector<vi>;

#ifdef SMALL
const int N = 36, M = 36, Q = 100000;
#else
const int N = 2500, M = 2000, Q = 7;
#endif

int solve(const vvi &a, vvi &dp) {
  int n = (int)a.size(), m = (int)a[0].size();
  dp[0][1] = 0;
  // Hot nest
  for (int j = 1; j <= m; j++)
    for (int i = 1; i <= n; i++)
      dp[i][j] = min(dp[i - 1][j], dp[i][j - 1]) + a[i - 1][j - 1];
  return dp[n][m];
}

int main(int argc, char **argv) {
  vvi a(N, vi(M)), dp(N + 1, vi(M + 1, 1e9));
  for (int i = 0; i < N; i++)
    for (int j = 0; j < M; j++)
      a[i][j] = noise(i, j);

  uint64_t ans = 0;
  for (long q = rounds_to_run(argc, argv, Q); q--;) {
    a[q % N][q % M] ^= 1;
    ans += solve(a, dp);
  }
  for (auto &r : dp)
    ans = checksum(ans, r.data(), r.size() * sizeof(int));
  print_checksum(ans);
}
