// What each sensor read at each tick.
#pragma once

#include <cstddef>
#include <vector>

template <typename T> class Grid {
public:
  Grid(std::size_t rows, std::size_t cols)
      : rows_(rows), cols_(cols), cells_(rows * cols) {}

  std::size_t rows() const { return rows_; }
  std::size_t cols() const { return cols_; }
  T &operator()(std::size_t r, std::size_t c) { return cells_[r * cols_ + c]; }
  const T &operator()(std::size_t r, std::size_t c) const {
    return cells_[r * cols_ + c];
  }

private:
  std::size_t rows_, cols_;
  std::vector<T> cells_;
};

using Readings = Grid<int>;

Readings simulate(std::size_t ticks, std::size_t sensors);
long count_alarms(const Readings &readings, std::size_t sensor, int limit);
