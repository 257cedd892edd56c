// Quantises signed audio coefficients by a step that is a member, and keeps
// what is left over.
#include "../support.h"

#include <vector>

struct Block {
  std::vector<short> levels, residues;
};

class Quantizer {
public:
  explicit Quantizer(int step) : step_(step) {}

  void encode(const std::vector<int> &coefficients, Block &out) const {
    // Hot loop
    for (size_t i = 0; i < coefficients.size(); ++i) {
      out.levels[i] = static_cast<short>(coefficients[i] / step_);
      out.residues[i] = static_cast<short>(coefficients[i] % step_);
    }
  }

private:
  int step_;
};

int main(int argc, char **argv) {
  std::vector<int> coefficients(4000);
  for (size_t i = 0; i < coefficients.size(); ++i)
    coefficients[i] = static_cast<int>(scatter(i) % 2000000) - 1000000;
  Block block{std::vector<short>(4000), std::vector<short>(4000)};
  uint64_t sum = 0;
  for (long round = rounds_to_run(argc, argv, 40000); round > 0; --round) {
    Quantizer(static_cast<int>(40 + round % 300)).encode(coefficients, block);
    sum = sum * 31 + block.levels[round % 4000] + block.residues[round % 3000];
  }
  print_checksum(sum);
}
