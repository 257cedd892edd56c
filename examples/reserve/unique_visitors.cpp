// Counts the distinct visitors of each day.
#include "../support.h"

#include <unordered_set>
#include <vector>

static size_t count_distinct(const std::vector<uint64_t> &visits) {
  std::unordered_set<uint64_t> seen;
  // Hot loop
  for (size_t i = 0; i < visits.size(); i++)
    seen.insert(visits[i]);
  return seen.size();
}

int main(int argc, char **argv) {
  std::vector<uint64_t> visits(45000);
  uint64_t sum = 0, state = 1;
  for (long day = rounds_to_run(argc, argv, 99); day > 0; --day) {
    for (uint64_t &visitor : visits) {
      state = state * 6364136223846793005U + 1442695040888963407U;
      visitor = state >> 44;
    }
    sum = sum * 31 + count_distinct(visits);
  }
  print_checksum(sum);
}
