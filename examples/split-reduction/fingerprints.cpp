// Finds duplicate documents by a polynomial hash, with iterators. Unsigned
// arithmetic wraps, so the edit is exact.
#include "../support.h"

#include <string>
#include <vector>

struct Fingerprint {
  static constexpr uint64_t base = 1000003;

  uint64_t operator()(const std::string &text) const {
    uint64_t hash = 5381;
    // Hot loop
    for (auto it = text.begin(); it != text.end(); ++it)
      hash = hash * base + static_cast<unsigned char>(*it);
    return hash;
  }
};

int main(int argc, char **argv) {
  std::vector<std::string> documents(64);
  for (size_t id = 0; id < documents.size(); ++id)
    for (size_t at = 0; at < 2000 + 37 * id; ++at)
      documents[id] += static_cast<char>(noise(id, at));
  uint64_t sum = 0;
  for (long round = rounds_to_run(argc, argv, 1500); round > 0; --round) {
    documents[round % 64][round % 2000] ^= 1;
    for (const std::string &document : documents)
      sum += Fingerprint()(document) >> 3;
  }
  print_checksum(sum);
}
