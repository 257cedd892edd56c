// Counts the steps between people in a network, with the textbook's search.
#include "../support.h"

#include <queue>
#include <vector>

using Network = std::vector<std::vector<uint32_t>>;

static uint64_t totalSteps(const Network &friends, uint32_t start) {
  std::vector<int> steps(friends.size(), -1);
  std::queue<uint32_t> waiting;
  waiting.push(start);
  steps[start] = 0;
  uint64_t total = 0;
  // Hot nest
  while (!waiting.empty()) {
    const uint32_t person = waiting.front();
    waiting.pop();
    total += uint64_t(steps[person]);
    for (const uint32_t other : friends[person])
      if (steps[other] < 0) {
        steps[other] = steps[person] + 1;
        waiting.push(other);
      }
  }
  return total;
}

int main(int argc, char **argv) {
  const uint32_t people = 1 << 21;
  Network friends(people, std::vector<uint32_t>(4));
  for (size_t link = 0; link < size_t{4} * people; ++link)
    friends[link / 4][link % 4] = scatter(link) % people;

  uint64_t sum = 0;
  for (long round = rounds_to_run(argc, argv, 2); round > 0; --round)
    sum += totalSteps(friends, uint32_t(round));
  print_checksum(sum);
}
