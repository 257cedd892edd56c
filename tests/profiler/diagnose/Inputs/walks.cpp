// Ways to walk memory. The first argument names one, and the second says for
// how many milliseconds of CPU time to repeat it, until a signal ends the
// program.
#include <cstdlib>
#include <dlfcn.h>
#include <sys/time.h>
#include <vector>

#define KERNEL extern "C" __attribute__((noinline))

constexpr int N = 4096;
constexpr int Rows = 512;
// Unknown to the compiler, which would otherwise swap or delete some loops.
int width = N, height = Rows, taps = 7;
alignas(64) int a[N][N], b[N][N];
std::vector<std::vector<int>> nested;
int *rows[Rows];
int small[32][64];
int batch[1 << 14][6][6];
unsigned char pixels[Rows][N][3];
struct alignas(64) Particle {
  float x, y, z, rest[13];
} particles[1 << 14];
volatile int sink;

KERNEL int column(int j) {
  int sum = 0;
  for (int i = 0; i < N; ++i)
    sum += a[i][j];
  return sum;
}

KERNEL int column_unrolled(int j) {
  int sum = 0;
#pragma GCC unroll 4
  for (int i = 0; i < height; ++i)
    sum += a[0][i * width + j];
  return sum;
}

KERNEL int column_upwards(int j) {
  for (int i = Rows - 1; i >= 0; --i)
    a[i][j] += i;
  return 0;
}

KERNEL int column_sometimes(int j) {
  for (int i = 0; i < Rows; ++i)
    if ((i * i + j) % 7 < 3)
      a[i][j] = i;
  return 0;
}

KERNEL int row(int i) {
  int sum = 0;
  for (int j = 0; j < N; ++j)
    sum += a[i % Rows][j];
  return sum;
}

KERNEL int two_arrays(int j) {
  int sum = 0;
  for (int i = 0; i < Rows; ++i)
    sum += a[i][j] * b[i][(j + N / 2) % N];
  return sum;
}

KERNEL int stencil(int j) {
  j = j / 16 * 16 + 4;
  for (int i = 1; i < Rows - 1; ++i)
    b[i][j] = a[i - 1][j] + a[i + 1][j] + a[i][j - 1] + a[i][j + 1];
  return 0;
}

KERNEL int nested_vectors(int j) {
  int sum = 0;
  for (size_t i = 0; i < nested.size(); ++i)
    sum += nested[i][j % 256];
  return sum;
}

KERNEL int shuffled_rows(int j) {
  int sum = 0;
  for (int i = 0; i < Rows; ++i)
    sum += rows[i][j];
  return sum;
}

KERNEL int vertical_filter(int y) {
  y %= Rows;
  for (int x = 0; x < width; ++x) {
    int sum = 0;
    for (int k = 0; k < taps; ++k)
      sum += a[y + k][x] * k;
    b[y][x] = sum;
  }
  return 0;
}

KERNEL int vertical_filter_fixed(int y) {
  y %= Rows;
  for (int x = 0; x < N; ++x) {
    int sum = 0;
    for (int k = 0; k < 7; ++k)
      sum += a[y + k][x];
    b[y][x] = sum;
  }
  return 0;
}

KERNEL int channels(int x) {
  int sum = 0;
  for (int y = 0; y < Rows; ++y)
    for (int c = 0; c < taps - 4; ++c)
      sum += pixels[y][x / 64 * 64][c];
  return sum;
}

KERNEL int get(const int *data, int i, int j) { return data[i * width + j]; }

KERNEL int accessor(int j) {
  int sum = 0;
  for (int k = 0; k < Rows; ++k)
    sum += get(a[0], j % Rows, k) * get(b[0], k, j);
  return sum;
}

KERNEL int fits_l1(int j) {
  int sum = 0;
  for (int i = 0; i < height / 16; ++i)
    sum += small[i][j % 64];
  return sum;
}

KERNEL int tiny_matrices(int /*unused*/) {
  int sum = 0;
  for (auto &m : batch)
    for (int j = 0; j < taps - 1; ++j)
      for (int i = 0; i < taps - 1; ++i)
        sum = sum * 3 + m[i][j];
  return sum;
}

KERNEL int fields(int /*unused*/) {
  for (Particle &p : particles)
    p.x += p.y * p.z;
  return 0;
}

int main(int /*count*/, char **arguments) {
  nested.assign(Rows, std::vector<int>(1024));
  for (int i = 0; i < Rows; ++i)
    rows[i] = a[(i * i * 31 + i) % N];
  const auto kernel =
      reinterpret_cast<int (*)(int)>(dlsym(RTLD_DEFAULT, arguments[1]));
  itimerval limit = {};
  const long milliseconds = strtol(arguments[2], nullptr, 10);
  limit.it_value = {milliseconds / 1000, milliseconds % 1000 * 1000};
  setitimer(ITIMER_VIRTUAL, &limit, nullptr);
  for (int round = 0;; round = (round + 1) % 256)
    sink = kernel(round);
}
