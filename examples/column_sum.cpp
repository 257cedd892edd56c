// Sums the columns of a table of readings, one column at a time. The table is
// stored row by row, so each step of the inner loop lands 16 KiB further on.
#include <cstddef>
#include <cstdio>
#include <vector>

class Table {
public:
  Table(std::size_t rows, std::size_t columns)
      : rows_(rows), columns_(columns), cells_(rows * columns) {}

  std::size_t rows() const { return rows_; }
  std::size_t columns() const { return columns_; }
  float &at(std::size_t r, std::size_t c) { return cells_[r * columns_ + c]; }
  float at(std::size_t r, std::size_t c) const {
    return cells_[r * columns_ + c];
  }

private:
  std::size_t rows_, columns_;
  std::vector<float> cells_;
};

std::vector<double> column_sums(const Table &table) {
  std::vector<double> sums(table.columns());
  for (std::size_t c = 0; c < table.columns(); ++c)
    for (std::size_t r = 0; r < table.rows(); ++r)
      sums[c] += table.at(r, c);
  return sums;
}

int main() {
  Table table(2048, 4096);
  for (std::size_t r = 0; r < table.rows(); ++r)
    for (std::size_t c = 0; c < table.columns(); ++c)
      table.at(r, c) = static_cast<float>((r * 31 + c * 17) % 101) / 8;

  for (std::size_t day = 0; day < 12; ++day) {
    table.at(day, day) += 1;
    std::printf("%.3f%c", column_sums(table)[day], day % 6 == 5 ? '\n' : ' ');
  }
}
