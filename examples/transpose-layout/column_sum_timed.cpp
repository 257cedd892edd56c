// Sums a 4096 x 4096 matrix by columns, and says how long that took. The sum is
// volatile, so the order of the additions must stay.
#include <chrono>
#include <cstdio>
#include <vector>

class Matrix {
public:
  Matrix(int r, int c) : rows(r), cols(c) { data.resize(rows * cols); }
  int &at(int row, int col) { return data[row * cols + col]; }

private:
  std::vector<int> data;
  int rows, cols;
};

int main() {
  const int size = 4096;
  Matrix matrix(size, size);
  for (int row = 0; row < size; ++row)
    for (int col = 0; col < size; ++col)
      matrix.at(row, col) = row + col;

  const auto start = std::chrono::steady_clock::now();
  volatile long sum = 0;
  // Hot nest
  for (int col = 0; col < size; ++col)
    for (int row = 0; row < size; ++row)
      sum = sum + matrix.at(row, col);
  const std::chrono::duration<double> took =
      std::chrono::steady_clock::now() - start;
  std::printf("sum %ld\n%f seconds\n", sum, took.count());
}
