// Conway's Game of Life, from random starts.
#include "../support.h"

#include <vector>

class Board {
public:
  explicit Board(int size)
      : size_(size), cells_(size_t(size) * size), next_(cells_) {}

  void seed(size_t which) {
    for (size_t i = 0; i < cells_.size(); ++i)
      cells_[i] = noise(which + i, i * i) < 90;
  }

  void step() {
    for (int y = 1; y + 1 < size_; ++y) {
      const uint8_t *above = &cells_[size_t(y - 1) * size_];
      const uint8_t *row = above + size_, *below = row + size_;
      uint8_t *out = &next_[size_t(y) * size_];
      // Hot loop
      for (int x = 1, last = size_ - 1; x < last; ++x) {
        const int neighbours = above[x - 1] + above[x] + above[x + 1] +
                               row[x - 1] + row[x + 1] + below[x - 1] +
                               below[x] + below[x + 1];
        if (row[x]) {
          if (neighbours < 2 || neighbours > 3)
            out[x] = 0;
          else
            out[x] = 1;
        } else if (neighbours == 3) {
          out[x] = 1;
        } else {
          out[x] = 0;
        }
      }
    }
    cells_.swap(next_);
  }

  uint64_t hash(uint64_t sum) const {
    return checksum(sum, cells_.data(), cells_.size());
  }

private:
  int size_;
  std::vector<uint8_t> cells_, next_;
};

int main(int argc, char **argv) {
  Board board(512);
  uint64_t sum = 0;
  for (long round = 0; round < rounds_to_run(argc, argv, 30); ++round) {
    board.seed(size_t(round));
    for (int generation = 0; generation < 12; ++generation)
      board.step();
    sum = board.hash(sum);
  }
  print_checksum(sum);
}
