// A Bloom filter whose size is known only at run time. The remainder is in a
// private method, and the divisor is a size().
#include "../support.h"

#include <vector>

class BloomFilter {
public:
  explicit BloomFilter(size_t cells) : cells_(cells) {}

  void insert(uint64_t key) {
    for (uint64_t probe = 1; probe <= 4; ++probe)
      cells_[cell_of(key, probe)] = 1;
  }

  size_t count_hits(const std::vector<uint64_t> &keys) const {
    size_t hits = 0;
    // Hot loop
    for (const uint64_t key : keys)
      hits += cells_[cell_of(key, 1)] & cells_[cell_of(key, 2)] &
              cells_[cell_of(key, 3)] & cells_[cell_of(key, 4)];
    return hits;
  }

private:
  size_t cell_of(uint64_t key, uint64_t probe) const {
    return (key + probe * (key >> 17)) % cells_.size();
  }

  std::vector<uint8_t> cells_;
};

int main(int argc, char **argv) {
  BloomFilter filter(20010 + argc);
  std::vector<uint64_t> keys(2000);
  for (size_t i = 0; i < keys.size(); ++i) {
    keys[i] = uint64_t{scatter(i)} << 32 | scatter(~i);
    if (i % 2 == 0)
      filter.insert(keys[i]);
  }
  size_t hits = 0;
  for (long round = rounds_to_run(argc, argv, 18000); round > 0; --round) {
    keys[round % keys.size()] += round;
    hits += filter.count_hits(keys);
  }
  printf("%zu\n", hits);
}
