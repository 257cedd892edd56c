// The compiler may not store a sum that the code might leave alone, so it
// updates the sum in memory.
#include "../support.h"

#include <numeric>
#include <thread>
#include <vector>

constexpr int thread_count = 2;

static void add_up(const std::vector<long> &samples, size_t begin, size_t end,
                   long &sum) {
  // Hot loop
  for (size_t i = begin; i < end; ++i)
    if (samples[i] != 0)
      sum += samples[i];
}

int main() {
  std::vector<long> samples(1 << 15);
  for (size_t i = 0; i < samples.size(); ++i)
    samples[i] = noise(2, i) + 1;

  std::vector<long> sums(thread_count);
  std::vector<std::thread> pool(thread_count);
  const size_t share = samples.size() / thread_count;
  for (int t = 0; t < thread_count; ++t)
    pool[t] = std::thread([&, t] {
      for (int pass = 0; pass < 10000; ++pass)
        add_up(samples, t * share, (t + 1) * share, sums[t]);
    });
  for (std::thread &thread : pool)
    thread.join();
  printf("%ld\n", std::accumulate(sums.begin(), sums.end(), 0L));
}
