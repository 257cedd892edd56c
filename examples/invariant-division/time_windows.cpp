// Counts events by the window of time that they fall into, with signed 64-bit
// time stamps and a lambda.
#include "../support.h"

#include <algorithm>
#include <vector>

struct Event {
  int64_t nanoseconds;
  int weight;
};

static void tally(const std::vector<Event> &events, int64_t start,
                  int64_t width, std::vector<int> &windows) {
  // Hot loop
  std::for_each(events.begin(), events.end(), [&](const Event &event) {
    windows[(event.nanoseconds - start) / width] += event.weight;
  });
}

int main(int argc, char **argv) {
  const int64_t start = 1700000000000000000;
  std::vector<Event> events(2000);
  for (size_t i = 0; i < events.size(); ++i)
    events[i] = {start + int64_t{scatter(i)} * 1000, noise(i, 0) % 4};
  std::vector<int> windows(1000);
  for (long round = rounds_to_run(argc, argv, 70000); round > 0; --round)
    tally(events, start, 5000000000 + round, windows);
  print_checksum(checksum(0, windows.data(), windows.size() * sizeof(int)));
}
