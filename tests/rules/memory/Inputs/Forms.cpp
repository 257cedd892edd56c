// Nests that can be reordered, in the forms that C++ programs have.
#include "Harness.h"

#include <algorithm>
#include <array>
#include <cassert>
#include <complex>
#include <memory>
#include <span>
#include <stdexcept>
#include <vector>

using Table = std::vector<std::vector<double>>;

std::vector<double> columnSums(const Table &t) {
  std::vector<double> sums(t.empty() ? 0 : t[0].size());
  // CHECK: [[@LINE+1]]: proven
  for (size_t c = 0; c < sums.size(); ++c)
    for (const auto &row : t)
      sums[c] += row[c];
  return sums;
}

void appendMeans(const Table &t, size_t cols, std::vector<double> &means) {
  // CHECK: [[@LINE+1]]: guarded
  for (size_t c = 0; c < cols; ++c) {
    double sum = 0;
    for (size_t r = 0; r < t.size(); ++r)
      sum += t[r][c] + t[r].back();
    means.push_back(sum / 3);
  }
}

void intoArgument(const Table &t, std::vector<double> &sums) {
  // CHECK: [[@LINE+1]]: guarded
  for (size_t c = 0; c < sums.size(); ++c)
    for (size_t r = 0; r < t.size(); ++r)
      sums[c] += t[r][c];
}

void tableProduct(const Table &a, const Table &b, Table &c) {
  for (size_t i = 0; i < a.size(); ++i)
    // CHECK: [[@LINE+1]]: guarded: {{.*}}'a' is not 'c' and 'b' is not 'c'
    for (size_t j = 0; j < c[i].size(); ++j)
      for (size_t k = 0; k < b.size(); ++k)
        c[i][j] += a[i][k] * b[k][j];
}

void firstRowAsBound(Table &t, const Table &other, size_t cols) {
  // CHECK: [[@LINE+1]]: proven
  for (size_t c = 0; c < cols; ++c)
    for (size_t r = 0; r < other[0].size() && r < t.size(); ++r)
      t[r][c] += 1;
}

void checked(Table &t, size_t rows, size_t cols) {
  // CHECK: [[@LINE+1]]: guarded: {{.*}}long enough
  for (size_t c = 0; c < cols; ++c)
    for (size_t r = 0; r < rows; ++r)
      t.at(r).at(c) *= 1.5;
}

constexpr int Side = 30;
using Square = std::array<std::array<float, Side>, Side>;

void squareProduct(Square &result, const Square &a, const Square &b) {
  for (int i = 0; i < Side; i++) {
    // CHECK: [[@LINE+1]]: guarded
    for (int j = 0; j < Side; j++) {
      for (int k = 0; k < Side; k++) {
        result[i][j] += a[i][k] * b[k][j];
      }
    }
  }
}

template <typename T> class Matrix {
public:
  Matrix(size_t rows, size_t cols)
      : rows_(rows), cols_(cols), data_(rows * cols) {
    FILL(data_, data_.size());
  }
  size_t rows() const { return rows_; }
  size_t cols() const { return cols_; }
  T &operator()(size_t r, size_t c) { return data_[r * cols_ + c]; }
  T operator()(size_t r, size_t c) const { return data_[r * cols_ + c]; }
  T &at(size_t r, size_t c) {
    if (r >= rows_ || c >= cols_)
      throw std::out_of_range("Matrix::at");
    return data_[r * cols_ + c];
  }
  std::span<T> row(size_t r) { return {data_.data() + r * cols_, cols_}; }
  void print() const { show("matrix", data_.data(), data_.size() * sizeof(T)); }

  void accumulate() {
    // CHECK: [[@LINE+1]]: proven
    for (size_t c = 0; c < cols_; ++c)
      for (size_t r = 1; r < rows_; ++r)
        (*this)(r, c) += (*this)(r - 1, c);
  }

private:
  size_t rows_, cols_;
  std::vector<T> data_;
};

template <typename T>
Matrix<T> operator*(const Matrix<T> &a, const Matrix<T> &b) {
  Matrix<T> c(a.rows(), b.cols());
  for (size_t i = 0; i < a.rows(); ++i)
    // CHECK: [[@LINE+1]]: proven: {{.*}}kept in its destination
    for (size_t j = 0; j < b.cols(); ++j) {
      T sum{};
      for (size_t k = 0; k < a.cols(); ++k)
        sum += a(i, k) * b(k, j);
      c(i, j) = sum;
    }
  return c;
}

void throughLocals(Matrix<double> &m) {
  const size_t rows = m.rows(), cols = m.cols();
  // CHECK: [[@LINE+1]]: proven
  for (size_t c = 0; c < cols; ++c)
    for (size_t r = 0; r < rows; ++r)
      m.at(r, c) -= static_cast<double>(r);
}

void mayThrow(Matrix<double> &m, int rows, int cols) {
  // CHECK: [[@LINE+1]]: guarded
  for (int c = 0; c < cols; ++c)
    for (int r = 0; r < rows; ++r)
      m.at(r, c) += 2;
}

void throughSpan(Matrix<double> &m) {
  // CHECK: [[@LINE+1]]: proven
  for (size_t c = 0; c < m.cols(); ++c)
    for (size_t r = m.rows(); r-- > 0;)
      m.row(r)[c] *= 0.75;
}

void clamped(Matrix<double> &out, const Matrix<double> &in, int reach) {
  const int rows = static_cast<int>(in.rows());
  const auto weight = [&](int distance) {
    return 1.0 / (1 + std::abs(distance) + reach);
  };
  // CHECK: [[@LINE+1]]: guarded
  for (size_t c = 0; c < out.cols(); ++c)
    for (int r = 0; r < rows; ++r) {
      double sum = 0;
      for (int k = std::max(0, r - reach); k < std::min(rows, r + reach + 1);
           ++k)
        sum += in(k, c) * weight(k - r);
      out(r, c) = sum / 3;
    }
}

class Buffer {
public:
  Buffer(int w, int h) : width(w), height(h), cells(new float[w * h + 1]()) {}
  ~Buffer() { delete[] cells; }
  float &at(int y, int x) { return cells[y * width + x]; }
  const float &at(int y, int x) const { return cells[y * width + x]; }
  const int width, height;

private:
  float *cells;
};

void privatePointer(Buffer &to, const Buffer &from) {
  // CHECK: [[@LINE+1]]: guarded
  for (int x = 0; x < to.width; ++x)
    for (int y = 0; y < to.height; ++y)
      to.at(y, x) += from.at(y, x) + static_cast<float>(x);
}

struct Colour {
  float r, g, b;
  Colour operator*(float f) const { return {r * f, g * f, b * f}; }
};

struct Canvas {
  int w, h;
  std::unique_ptr<Colour[]> pixels;
  std::vector<std::complex<double>> waves;

  void fade(float f) {
    // CHECK: [[@LINE+1]]: proven
    for (int x = 0; x != w; ++x)
      for (int y = 0; y != h; ++y) {
        Colour &here = pixels[y * w + x];
        here = here * f;
        waves[y * w + x] += std::complex<double>(here.r, 1) * 2.0;
      }
  }
};

struct Moments {
  double sum, squares;
};

void structAccumulators(Table &t, size_t rows, size_t cols) {
  // CHECK: [[@LINE+1]]: proven: {{.*}}'moments' and 'wave' as arrays
  for (size_t c = 0; c < cols; ++c) {
    Moments moments{1, 0};
    std::complex<double> wave = 2;
    for (size_t r = rows; r--;) {
      moments.sum += t[r][c];
      moments.squares += t[r][c] * t[r][c];
      wave += std::complex<double>(t[r][c], 1);
    }
    if (rows > 0)
      t[0][c] = moments.squares / moments.sum + wave.real();
  }
}

bool anyLarge(const Table &t, size_t cols) {
  bool found = false;
  // CHECK: [[@LINE+1]]: proven
  for (size_t c = 0; c < cols; ++c)
    for (size_t r = 0, rows = t.size(); r < rows; ++r)
      found = t[r][c] > 140 || found;
  return found;
}

template <typename Function> void transform(Table &t, size_t cols, Function f) {
  // CHECK: [[@LINE+1]]: proven
  for (size_t c = 0; c < cols; ++c)
    for (auto &row : t)
      row[c] = f(row[c]);
}

void inLambda(Table &t, size_t cols) {
  [&](auto factor) {
    // CHECK: [[@LINE+1]]: proven
    for (size_t c = 0; c < cols; ++c)
      for (auto &row : t)
        row[c] = std::min(row[c] * factor, 100.0);
  }(1.25);
}

void print(const Table &t) {
  for (const auto &row : t)
    show("row", row.data(), row.size() * sizeof(double));
}

int main() {
  const int sizes[][2] = {{0, 0}, {0, 4}, {4, 0}, {1, 1}, {9, 9}, {5, 1500}};
  for (const auto &size : sizes) {
    const int n = size[0], m = size[1];
    Table t(n, std::vector<double>(m));
    for (auto &row : t)
      FILL(row, m);
    Table other = t;
    std::vector<double> sums = columnSums(t);
    intoArgument(t, sums);
    if (n > 1)
      intoArgument(t, t[1]);
    std::vector<double> means;
    appendMeans(t, m, means);
    Table grown = t;
    if (n > 0)
      appendMeans(grown, m, grown[0]);
    print(grown);
    print({means});
    if (n <= m) {
      tableProduct(t, Table(t), other);
      tableProduct(t, t, t);
    }
    firstRowAsBound(t, n && m ? other : Table(), n ? m : 0);
    inLambda(t, m);
    transform(t, m, [n](double x) { return x + n; });
    structAccumulators(t, n, m);
    puts(anyLarge(t, m) ? "large" : "small");
    Matrix<double> a(n, m), b(m, 3), out(n, m);
    for (int extra = 0; extra < 2; ++extra)
      try {
        mayThrow(a, n + extra, m);
      } catch (const std::out_of_range &) {
        puts("thrown");
      }
    for (int extra = 0; extra < 2; ++extra)
      try {
        checked(t, n, m + extra);
      } catch (const std::out_of_range &) {
        puts("thrown");
      }
    a.accumulate();
    throughLocals(a);
    throughSpan(a);
    clamped(out, a, 2);
    clamped(a, a, 1);
    (a * b).print();
    (Matrix<float>(3, n) * Matrix<float>(n, m)).print();
    out.print();
    a.print();
    print(t);
    print(other);
    print({sums});

    Buffer to(m, n), from(m, n);
    privatePointer(from, from);
    privatePointer(to, from);
    show("buffer", &to.at(0, 0), sizeof(float) * n * m);
    Canvas canvas{m, n, std::make_unique<Colour[]>(n * m), {}};
    canvas.waves.resize(n * m);
    canvas.fade(0.5F);
    show("waves", canvas.waves.data(), 16 * canvas.waves.size());
  }
  Square x{}, y{};
  for (auto &row : x)
    FILL(row, Side);
  squareProduct(y, x, x);
  squareProduct(x, x, y);
  show("x", &x, sizeof x);
}
