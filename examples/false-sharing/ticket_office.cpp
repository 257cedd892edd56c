// Both threads draw from one counter. That is true sharing: no layout helps.
// Expect: advice
#include <atomic>
#include <cstdio>
#include <thread>

std::atomic<long> next_ticket{0};

static void sell() {
  // Hot loop
  while (next_ticket.fetch_add(1) < 40'000'000) {
  }
}

int main() {
  std::thread other(sell);
  sell();
  other.join();
  printf("%ld\n", next_ticket.load());
}
