// Smooths a height map whose sizes and coordinates are 32-bit unsigned numbers.
#include "../support.h"

#include <cstdint>
#include <utility>
#include <vector>

template <typename Cell> class Grid {
public:
  Grid(uint32_t Width, uint32_t Height)
      : Columns(Width), Rows(Height), Cells(size_t(Width) * Height) {}

  uint32_t width() const { return Columns; }
  uint32_t height() const { return Rows; }
  Cell &operator()(uint32_t X, uint32_t Y) { return Cells[Y * Columns + X]; }
  const Cell &operator()(uint32_t X, uint32_t Y) const {
    return Cells[Y * Columns + X];
  }

private:
  uint32_t Columns, Rows;
  std::vector<Cell> Cells;
};

__attribute__((noinline)) static void erode(const Grid<float> &Old,
                                            Grid<float> &New) {
  for (uint32_t Y = 1; Y < Old.height() - 1; ++Y)
    // Hot loop
    for (uint32_t X = 1; X < Old.width() - 1; ++X)
      New(X, Y) = 0.6F * Old(X, Y) + 0.1F * (Old(X - 1, Y) + Old(X + 1, Y) +
                                             Old(X, Y - 1) + Old(X, Y + 1));
}

int main(int Argc, char **Argv) {
  Grid<float> Land(300 + Argc, 200);
  for (uint32_t Y = 0; Y < Land.height(); ++Y)
    for (uint32_t X = 0; X < Land.width(); ++X)
      Land(X, Y) = float(noise(Y, X));
  Grid<float> Next = Land;
  for (long Year = rounds_to_run(Argc, Argv, 5000); Year > 0; --Year) {
    erode(Land, Next);
    std::swap(Land, Next);
  }
  print_checksum(checksum(0, &Land(0, 0), sizeof(float) * Land.width() * 200));
}
