// An OpenMP loop that adds to an atomic of each thread.
// Flags: -fopenmp -std=c++14
#include "../support.h"

#include <atomic>
#include <omp.h>
#include <vector>

constexpr int team_size = 2;

static unsigned long tally(const std::vector<unsigned char> &ballots) {
  std::vector<std::atomic<unsigned long>> votes(team_size);
  // Hot loop
#pragma omp parallel for num_threads(team_size) schedule(static)
  for (size_t i = 0; i < ballots.size(); ++i) {
    const int me = omp_get_thread_num();
    votes[me] += ballots[i] % 7;
  }

  unsigned long total = 0;
  for (const auto &part : votes)
    total += part;
  return total;
}

int main() {
  std::vector<unsigned char> ballots(4 << 20);
  for (size_t i = 0; i < ballots.size(); ++i)
    ballots[i] = noise(1, i);
  unsigned long total = 0;
  for (int recount = 0; recount < 12; ++recount)
    total += tally(ballots);
  printf("%lu\n", total);
}
