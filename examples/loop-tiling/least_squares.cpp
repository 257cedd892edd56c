// Factors the normal equations of a fit, in place, by Cholesky's method.
#include "../support.h"

#include <cmath>
#include <memory>

class Symmetric {
public:
  explicit Symmetric(size_t order)
      : m_order(order), m_cells(new double[order * order]()) {}

  double *operator[](size_t row) { return &m_cells[row * m_order]; }

  void factor() {
    Symmetric &l = *this;
    // Hot nest
    for (size_t i = 0; i < m_order; ++i)
      for (size_t j = 0; j <= i; ++j) {
        double rest = l[i][j];
        for (size_t k = 0; k < j; ++k)
          rest -= l[i][k] * l[j][k];
        l[i][j] = i == j ? std::sqrt(rest) : rest / l[j][j];
      }
  }

private:
  size_t m_order;
  std::unique_ptr<double[]> m_cells;
};

int main(int argc, char **argv) {
  const size_t order = 1302;
  uint64_t hash = 0;
  for (long n = rounds_to_run(argc, argv, 1); n > 0; --n) {
    Symmetric normal(order);
    for (size_t i = 0; i < order; ++i) {
      for (size_t j = 0; j < i; ++j)
        normal[i][j] = noise(i + n, j) / 255.0;
      normal[i][i] = order;
    }
    normal.factor();
    hash = checksum(hash, normal[0], order * order * sizeof(double));
  }
  print_checksum(hash);
  return 0;
}
