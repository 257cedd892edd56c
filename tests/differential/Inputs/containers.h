// The classes that generated C++ kernels keep their arrays in.
#pragma once

#include "harness.h"

#include <algorithm>
#include <array>
#include <cassert>
#include <cstddef>
#include <memory>
#include <span>
#include <vector>

template <class T> class Matrix {
public:
  Matrix(long rows, long columns)
      : rows_(rows), columns_(columns), cells_(rows * columns) {}
  std::size_t rows() const { return rows_; }
  std::size_t columns() const { return columns_; }
  T *data() { return cells_.data(); }
  T &operator()(std::size_t r, std::size_t c) {
    return cells_[r * columns_ + c];
  }
  T *operator[](std::size_t r) { return cells_.data() + r * columns_; }
  T &at(std::size_t r, std::size_t c) {
    if (r >= rows_ || c >= columns_)
      throw 1;
    return cells_.at(r * columns_ + c);
  }

private:
  std::size_t rows_, columns_;
  std::vector<T> cells_;
};

// A view of memory that others may see too.
template <class T> struct Image {
  struct Row {
    T *first;
    T &operator[](int x) const { return first[x]; }
  };
  T &operator()(int y, int x) const { return pixels[y * stride + x]; }
  Row operator[](int y) const { return {pixels + y * stride}; }
  T &at(int y, int x) const {
    assert(0 <= y && y < height && 0 <= x && x < width);
    return (*this)(y, x);
  }

  T *pixels;
  int height, width, stride;
};

template <class T> Image<T> image(long height, long width) {
  void *pixels = block(KIND(T), strided_count(height, width), width);
  return {static_cast<T *>(pixels), static_cast<int>(height),
          static_cast<int>(width), static_cast<int>(stride_for(width))};
}

template <class T> std::span<T> span_of(long rows, long columns) {
  return {static_cast<T *>(block(KIND(T), rows * columns, columns)),
          static_cast<std::size_t>(rows * columns)};
}

template <class T> void create(std::vector<T> *&made, long rows, long columns) {
  made = new std::vector<T>(rows * columns);
  watch(made->data(), KIND(T), rows * columns, columns);
}

template <class T>
void create(std::vector<std::vector<T>> *&made, long rows, long columns) {
  made = new std::vector<std::vector<T>>(rows);
  for (std::vector<T> &row : *made) {
    row = std::vector<T>(columns);
    watch(row.data(), KIND(T), columns, columns);
  }
}

template <class T>
void create(std::unique_ptr<T[]> *&made, long rows, long columns) {
  made = new std::unique_ptr<T[]>(new T[rows * columns]);
  watch(made->get(), KIND(T), rows * columns, columns);
}

template <class T> void create(Matrix<T> *&made, long rows, long columns) {
  made = new Matrix<T>(rows, columns);
  watch(made->data(), KIND(T), rows * columns, columns);
}

template <class Container> void destroy(void *object) {
  delete static_cast<Container *>(object);
}

// A filled container, which may be one that was handed out before.
template <class Container> Container &filled(long rows, long columns) {
  const long shape = rows << 32 | columns;
  auto *made = static_cast<Container *>(kept(destroy<Container>, shape));
  if (!made) {
    create(made, rows, columns);
    keep(made, destroy<Container>, shape);
  }
  return *made;
}
