// The matrix product as it is defined: a row times a column.
#include "../support.h"

#include <vector>

#ifdef SMALL
static const int Order = 28, Products = 20000;
#else
static const int Order = 800, Products = 1;
#endif

class Matrix {
public:
  Matrix(int rows, int cols)
      : m_rows(rows), m_cols(cols), m_data(rows * cols) {}

  int rows() const { return m_rows; }
  int cols() const { return m_cols; }
  double &operator()(int r, int c) { return m_data[r * m_cols + c]; }
  double operator()(int r, int c) const { return m_data[r * m_cols + c]; }

  uint64_t hash(uint64_t seed) const {
    return checksum(seed, m_data.data(), m_data.size() * sizeof(double));
  }

private:
  int m_rows;
  int m_cols;
  std::vector<double> m_data;
};

Matrix operator*(const Matrix &lhs, const Matrix &rhs) {
  Matrix result(lhs.rows(), rhs.cols());
  // Hot nest
  for (int i = 0; i < lhs.rows(); ++i) {
    for (int j = 0; j < rhs.cols(); ++j) {
      double sum = 0.0;
      for (int k = 0; k < lhs.cols(); ++k)
        sum += lhs(i, k) * rhs(k, j);
      result(i, j) = sum;
    }
  }
  return result;
}

int main(int argc, char **argv) {
  Matrix a(Order, Order), b(Order, Order);
  for (int r = 0; r < a.rows(); ++r)
    for (int c = 0; c < a.cols(); ++c)
      a(r, c) = noise(r, c) / 7.0;
  for (int r = 0; r < b.rows(); ++r)
    for (int c = 0; c < b.cols(); ++c)
      b(r, c) = noise(c, r) / 3.0 - 40;

  uint64_t hash = 0;
  for (long n = rounds_to_run(argc, argv, Products); n > 0; --n) {
    a(0, 0) += 1;
    hash = (a * b).hash(hash);
  }
  print_checksum(hash);
  return 0;
}
