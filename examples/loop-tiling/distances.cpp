// The distances between all pairs of points, each computed once.
#include "../support.h"

#include <cmath>
#include <vector>

template <class T> class Table {
public:
  Table(int rows, int columns)
      : m_rows(rows), m_columns(columns), m_cells(rows * columns) {}

  int rows() const { return m_rows; }
  int columns() const { return m_columns; }
  T &operator()(int r, int c) { return m_cells[r * m_columns + c]; }
  const T &operator()(int r, int c) const { return m_cells[r * m_columns + c]; }
  const std::vector<T> &cells() const { return m_cells; }

private:
  int m_rows, m_columns;
  std::vector<T> m_cells;
};

template <class T> Table<T> distances(const Table<T> &points) {
  Table<T> result(points.rows(), points.rows());
  // Hot nest
  for (int a = 0; a < points.rows(); ++a)
    for (int b = 0; b < a; ++b) {
      T squares = 0;
      for (int axis = 0; axis < points.columns(); ++axis) {
        const T difference = points(a, axis) - points(b, axis);
        squares += difference * difference;
      }
      result(a, b) = std::sqrt(squares);
    }
  return result;
}

int main(int argc, char **argv) {
  Table<double> points(901, 500);
  for (int r = 0; r < points.rows(); ++r)
    for (int c = 0; c < points.columns(); ++c)
      points(r, c) = noise(r, c) / 7.0;
  uint64_t hash = 0;
  for (long n = rounds_to_run(argc, argv, 2); n > 0; --n) {
    points(0, 0) += 1;
    const Table<double> all = distances(points);
    hash = checksum(hash, all.cells().data(), all.cells().size() * 8);
  }
  print_checksum(hash);
  return 0;
}
