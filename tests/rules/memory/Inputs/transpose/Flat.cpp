// Flat matrices in C++. Each namespace is a program of its own.
#include <algorithm>
#include <array>
#include <cassert>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <numeric>
#include <stdexcept>
#include <vector>

namespace accessor {
class Matrix {
public:
  Matrix(int rows, int cols) : data_(rows * cols), rows_(rows), cols_(cols) {}
  // FIXED: int &at(int row, int col) { return data_[col * rows_ + row]; }
  int &at(int row, int col) { return data_[row * cols_ + col]; }
  int rows() const { return rows_; }
  int cols() const { return cols_; }

private:
  std::vector<int> data_;
  int rows_, cols_;
};

void run(int height, int width) {
  Matrix m(height, width);
  // FIXED: for (int j = 0; j < width; ++j)
  // FIXED-NEXT: for (int i = 0; i < height; ++i)
  for (int i = 0; i < height; ++i)
    for (int j = 0; j < width; ++j)
      m.at(i, j) = i * 3 + j;
  volatile long sum = 0;
  for (int j = 0; j < m.cols(); ++j)
    // CHECK: [[@LINE+1]]: proven: store 'data_' column by column
    for (int i = 0; i < m.rows(); ++i) // hot
      sum = sum * 3 % 1001 + m.at(i, j);
  std::printf("%ld\n", sum);
}
} // namespace accessor

namespace generic {
template <typename T> class Grid {
public:
  Grid(std::size_t h, std::size_t w) : h_(h), w_(w), cells_(new T[h * w]()) {}
  Grid(const Grid &other)
      : h_(other.h_), w_(other.w_), cells_(new T[h_ * w_]) {
    std::copy(other.cells_, other.cells_ + h_ * w_, cells_);
  }
  Grid &operator=(const Grid &) = delete;
  ~Grid() { delete[] cells_; }
  T &operator()(std::size_t y, std::size_t x) {
    assert(y < h_ && x < w_);
    return cells_[y * w_ + x];
  }
  // Never instantiated, and yet it must keep its meaning.
  // FIXED: T peek(std::size_t y, std::size_t x) const { return cells_[x * h_ + y]; }
  T peek(std::size_t y, std::size_t x) const { return cells_[y * w_ + x]; }
  std::size_t height() const { return h_; }
  std::size_t width() const { return w_; }
  void randomize() {
    // FIXED: for (std::size_t row = 0; row < h_; ++row)
    for (std::size_t k = 0; k < h_ * w_; ++k)
      cells_[k] = static_cast<T>(std::rand() % 100);
  }

private:
  std::size_t h_, w_;
  T *cells_;
};

template <typename T> void smooth(Grid<T> &g, std::size_t x) {
  // CHECK: [[@LINE+1]]: proven
  for (std::size_t y = 1; y < g.height(); ++y) // hot
    g(y, x) += g(y - 1, x) / 2;
}

void run() {
  Grid<float> a(30, 17);
  Grid<int> b(5, 9);
  a.randomize();
  b.randomize();
  Grid<float> c = a;
  for (std::size_t x = 0; x < c.width(); ++x)
    smooth(c, x);
  smooth(b, 3);
  std::printf("%f %f %d\n", c(29, 4), a(7, 16), b(4, 3));
}
} // namespace generic

namespace sweeps {
constexpr int Rows = 24, Cols = 19;
void run() {
  std::vector<int> a(Rows * Cols);
  std::iota(a.begin(), a.end(), 5);
  for (int &x : a)
    x = x * 3 % 17;
  for (auto &x : a) {
    x += std::rand() % 3;
  }
  for (std::size_t k = 0; k < a.size(); ++k)
    a[k] += static_cast<int>(k % 7);
  std::vector<int> before = a;
  for (int j = 0; j < Cols; ++j)
    // CHECK: [[@LINE+1]]: proven
    for (int i = 1; i < Rows; ++i) // hot
      a[i * Cols + j] ^= a[(i - 1) * Cols + j] >> 1;
  unsigned hash = 0;
  for (const int x : a)
    hash = hash * 31 + x;
  std::generate(before.begin(), before.end(), std::rand);
  int k = 0;
  while (before[k] % 50 != 0 && k < 200)
    ++k;
  std::printf("%u %ld %d %d %d\n", hash, std::accumulate(a.begin(), a.end(), 0L),
              *std::max_element(a.begin(), a.end()), a[0] + a[3], k);
}
} // namespace sweeps

namespace spilling {
struct Image {
  Image(unsigned w, unsigned h) : w(w), h(h), pixels(w * h, 1) {}
  long &at(unsigned x, unsigned y) { return pixels[y * w + x]; }
  unsigned w, h;
  std::vector<long> pixels;
};

void run() {
  Image image(13, 21);
  for (unsigned x = 0; x < image.w; ++x)
    // CHECK: [[@LINE+1]]: guarded: {{.*}} its column may leave the row
    for (unsigned y = 1; y + 1 < image.h; ++y) // hot
      image.at(x, y) += (image.at(x - 1, y) + 2 * image.at(x + 1, y)) % 97;
  std::printf("%ld %ld\n", image.at(0, 19), image.at(12, 7));
}
} // namespace spilling

namespace checked {
template <int R, int C> struct Table {
  double &at(int r, int c) {
    if (r < 0 || r >= R || c < 0 || c >= C)
      throw std::out_of_range("Table");
    return cells[r * C + c];
  }
  std::array<double, R * C> cells{};
};

void run(int anywhere) {
  auto table = std::make_unique<Table<12, 7>>();
  table->cells.fill(1.5);
  table->at(3, anywhere) = 4;
  double sum = 0;
  for (int c = 0; c < 7; ++c)
    // CHECK: [[@LINE+1]]: proven
    for (int r = 0; r < 12; ++r) // hot
      sum = sum / 2 + table->at(r, c);
  std::printf("%f\n", sum);
}
} // namespace checked

namespace helpers {
class Field {
public:
  Field(int nx, int ny) : nx(nx), ny(ny) {
    now.resize(nx * ny, 1.0);
    then.assign(nx * ny, 0.0);
  }
  void step() {
    for (int x = 1; x < nx - 1; x++)
      // CHECK: [[@LINE+1]]: proven
      for (int y = 1; y < ny - 1; y++) { // hot
        const int k = index(x, y);
        then[k] = then[k - nx] / 2 + now[k - 1] + now[k + 1] + now[k + nx] + x;
      }
    std::swap(now, then);
  }
  double get(int x, int y) const { return now[index(x, y)]; }

private:
  // FIXED: int index(int x, int y) const { return x * ny + y; }
  int index(int x, int y) const { return x + nx * y; }
  int nx, ny;
  std::vector<double> now, then;
};

void run() {
  Field field(11, 16);
  field.step();
  field.step();
  std::printf("%f %f\n", field.get(3, 9), field.get(9, 14));
}
} // namespace helpers

namespace unnamed {
// It does not keep its number of rows.
class Sheet {
public:
  Sheet(std::size_t rows, std::size_t cols) : cols_(cols), v_(rows * cols) {}
  int &operator()(std::size_t r, std::size_t c) { return v_[r * cols_ + c]; }

private:
  std::size_t cols_;
  std::vector<int> v_;
};

void run(std::size_t rows, std::size_t cols) {
  Sheet sheet(rows, cols);
  const auto column = [&](std::size_t c) {
    // CHECK: [[@LINE+1]]: guarded
    for (std::size_t r = 0; r < rows; ++r) // hot
      sheet(r, c) = std::rand() % 10;
  };
  for (std::size_t c = 0; c < cols; ++c)
    column(c);
  std::printf("%d\n", sheet(rows - 1, 0) + 10 * sheet(0, cols - 1));
}
} // namespace unnamed

namespace proxy {
struct Mat {
  Mat(std::size_t height, std::size_t width)
      : n(height), m(width), v(height * width) {}
  // FIXED: double *operator[](std::size_t i) { return &v[i * n]; }
  double *operator[](std::size_t i) { return &v[i * m]; }
  const double *operator[](std::size_t i) const { return v.data() + i * m; }
  std::size_t n, m;
  std::vector<double> v;
};

void run(std::size_t n) {
  Mat a(n, n / 2);
  for (std::size_t k = 0; k < a.m; k++)
    // CHECK: [[@LINE+1]]: proven
    for (std::size_t i = 0; i < a.n; i++) // hot
      // FIXED: a[k][i] = std::rand() / 7.0;
      a[i][k] = std::rand() / 7.0;
  std::printf("%a\n", std::accumulate(a.v.begin(), a.v.end(), 0.0));
}
} // namespace proxy

int main(int argc, char **) {
  accessor::run(20 + argc, 33);
  generic::run();
  sweeps::run();
  spilling::run();
  checked::run(argc);
  helpers::run();
  proxy::run(argc + 12);
  unnamed::run(9, 14);
  unnamed::run(argc + 5, 3);
}
