// Each thread counts its own events, but the counters lie side by side.
#include "../support.h"

#include <atomic>
#include <thread>
#include <vector>

constexpr int kThreads = 2;
constexpr long kEvents = 30'000'000;

struct Counter {
  std::atomic<long> hits{0};
#ifdef SMALL
  char apart[120];
#endif
};

int main(int argc, char **argv) {
  const long events = rounds_to_run(argc, argv, kEvents);
  std::vector<Counter> counters(kThreads);
  std::vector<std::thread> threads;
  threads.reserve(kThreads);
  for (int t = 0; t < kThreads; ++t)
    threads.emplace_back([&counters, events, t] {
      // Hot loop
      for (long event = 0; event < events; ++event)
        counters[t].hits.fetch_add(noise(t, event), std::memory_order_relaxed);
    });
  for (std::thread &thread : threads)
    thread.join();

  long total = 0;
  for (const Counter &counter : counters)
    total += counter.hits;
  printf("%ld\n", total);
}
