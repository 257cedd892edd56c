// Explicit diffusion on a 3-D grid, with loops in the order x, y, z although x
// is the contiguous axis.
#include "../support.h"

#include <utility>
#include <vector>

#ifdef SMALL
constexpr int cells_per_side = 12, time_steps = 200000;
#else
constexpr int cells_per_side = 180, time_steps = 8;
#endif

template <typename Real> struct Field {
  int nx, ny, nz;
  std::vector<Real> values;

  explicit Field(int n) : nx(n), ny(n), nz(n), values(n * n * n) {}

  int index(int i, int j, int k) const { return i + nx * (j + ny * k); }
  Real &at(int i, int j, int k) { return values[index(i, j, k)]; }
  const Real &at(int i, int j, int k) const { return values[index(i, j, k)]; }
};

template <typename Real>
void diffuse(const Field<Real> &u, Field<Real> &u_next, Real nu) {
  // Hot nest
  for (int i = 1; i < u.nx - 1; ++i)
    for (int j = 1; j < u.ny - 1; ++j)
      for (int k = 1; k < u.nz - 1; ++k) {
        const Real laplacian = u.at(i - 1, j, k) + u.at(i + 1, j, k) +
                               u.at(i, j - 1, k) + u.at(i, j + 1, k) +
                               u.at(i, j, k - 1) + u.at(i, j, k + 1) -
                               6 * u.at(i, j, k);
        u_next.at(i, j, k) = u.at(i, j, k) + nu * laplacian;
      }
}

int main(int argc, char **argv) {
  Field<float> u(cells_per_side);
  for (std::size_t cell = 0; cell < u.values.size(); ++cell)
    u.values[cell] = static_cast<float>(noise(0, cell));
  Field<float> u_next = u;

  for (long t = rounds_to_run(argc, argv, time_steps); t > 0; --t) {
    diffuse(u, u_next, 0.1f);
    std::swap(u, u_next);
  }
  print_checksum(checksum(0, u.values.data(), u.values.size() * sizeof(float)));
}
