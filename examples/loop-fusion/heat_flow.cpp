// Heat flow on a grid class: one nest computes the change, the next adds it. A
// row may be changed only once the row below it has been computed.
#include "../support.h"

#include <vector>

#ifdef SMALL
const int side = 40;
#else
const int side = 2600;
#endif

class Grid {
public:
  Grid(int rows, int columns)
      : rows_(rows), columns_(columns), cells_(size_t(rows) * columns) {}
  int rows() const { return rows_; }
  int columns() const { return columns_; }
  double &operator()(int r, int c) { return cells_[r * columns_ + c]; }

private:
  int rows_, columns_;
  std::vector<double> cells_;
};

struct Plate {
  Grid heat{side, side}, change{side, side};

  void step(double rate) {
    // Hot nest
    for (int r = 1; r < heat.rows() - 1; ++r)
      for (int c = 1; c < heat.columns() - 1; ++c)
        change(r, c) = heat(r - 1, c) + heat(r + 1, c) + heat(r, c - 1) +
                       heat(r, c + 1) - 4 * heat(r, c);
    for (int r = 1; r < heat.rows() - 1; ++r)
      for (int c = 1; c < heat.columns() - 1; ++c)
        heat(r, c) += rate * change(r, c);
  }
};

int main(int argc, char **argv) {
  Plate plate;
  for (int r = 0; r < side; ++r)
    for (int c = 0; c < side; ++c)
      plate.heat(r, c) = noise(r, c);
  for (long round = rounds_to_run(argc, argv, 200000000 / (side * side));
       round > 0; --round)
    plate.step(0.1);
  printf("%a %a\n", plate.heat(5, 7), plate.heat(side - 2, side / 2));
}
