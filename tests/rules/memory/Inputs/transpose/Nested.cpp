// Arrays of rows in C++. Each namespace is a program of its own.
#include <array>
#include <cstdio>
#include <cstdlib>
#include <vector>

namespace vectors {
using Table = std::vector<std::vector<double>>;

double drawdown(const Table &prices, std::size_t stock) {
  double peak = 0, worst = 0;
  // CHECK: [[@LINE+1]]: proven
  for (const auto &day : prices) { // hot
    peak = day[stock] > peak ? day[stock] : peak;
    worst += peak - day[stock];
  }
  return worst;
}

void run() {
  const int days = 14, stocks = 6;
  // FIXED: Table prices(stocks, std::vector<double>(days));
  Table prices(days, std::vector<double>(stocks));
  for (auto &row : prices)
    for (double &price : row)
      price = std::rand() % 100;
  for (auto &row : prices)
    for (double &price : row)
      price *= 2;
  for (std::size_t s = 0; s < prices[0].size(); ++s)
    std::printf("%g ", drawdown(prices, s));
  std::printf("%zu\n", prices.size());
}
} // namespace vectors

namespace member {
class Board {
public:
  Board(int h, int w) : h_(h), w_(w) {
    cells_.resize(h);
    for (auto &row : cells_)
      row.resize(w, 1);
  }
  std::vector<int> &operator[](int y) { return cells_[y]; }
  void drop(int x) {
    // CHECK: [[@LINE+1]]: proven
    for (int y = h_ - 1; y > 0; --y) // hot
      cells_[y][x] += cells_[y - 1][x] * y;
  }
  int width() const { return w_; }

private:
  int h_, w_;
  std::vector<std::vector<int>> cells_;
};

void run(int h) {
  Board board(h, 5);
  board[2][4] = 7;
  for (int x = 0; x < board.width(); ++x)
    board.drop(x);
  std::printf("%d\n", board[3][4] + board[h - 1][0]);
}
} // namespace member

namespace fixed {
constexpr int Height = 9, Width = 20;
// FIXED: using Grid = std::array<std::array<char, Height>, Width>;
using Grid = std::array<std::array<char, Width>, Height>;
Grid now, before;

void run() {
  for (int x = 0; x < Width; ++x)
    // CHECK: [[@LINE+1]]: proven
    for (int y = 0; y < Height; ++y) // hot
      now[y][x] = static_cast<char>('a' + std::rand() % 26);
  before = now;
  for (std::size_t y = 0; y < before.size(); ++y) {
    for (char c : before[y])
      std::putchar(c);
    std::putchar('\n');
  }
}
} // namespace fixed

namespace pointers {
struct Matrix {
  Matrix(int r, int c) : rows(r), cols(c) {
    data = new int *[rows];
    for (int i = 0; i < rows; ++i)
      data[i] = new int[cols]();
  }
  Matrix(const Matrix &) = delete;
  ~Matrix() {
    for (int i = 0; i < rows; ++i)
      delete[] data[i];
    delete[] data;
  }
  int &at(int r, int c) { return data[r][c]; }
  int rows, cols;
  int **data;
};

void run() {
  Matrix m(4, 11);
  for (int c = 0; c < m.cols; ++c)
    // CHECK: [[@LINE+1]]: proven
    for (int r = 0; r < m.rows; ++r) // hot
      m.at(r, c) = std::rand() % 10;
  std::printf("%d %d\n", m.at(3, 0), m.at(0, 10));
}
} // namespace pointers

int main(int argc, char **) {
  vectors::run();
  member::run(argc + 7);
  fixed::run();
  pointers::run();
}
