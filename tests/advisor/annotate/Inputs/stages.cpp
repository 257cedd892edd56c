// A few functions of each kind that a report must tell apart.
#include <cstdio>
#include <cstdlib>
#include <unistd.h>

constexpr int Size = 2048;
int table[Size][Size];
volatile unsigned seed = 1;

namespace grid {
[[gnu::noinline]] void sweep(int amount) {
  for (int x = 0; x < Size; ++x)
    for (int y = 0; y < Size; ++y)
      table[y][x] = table[y][x] / 2 + amount; // The hot line.
}
} // namespace grid

static inline unsigned scramble(unsigned value) {
  for (int round = 0; round < 9999; ++round)
    value = value * value + 7; // Inlined.
  return value;
}

template <typename Number> [[gnu::noinline]] Number churn() {
  return Number(scramble(seed));
}

[[gnu::noinline]] unsigned mix(int depth) {
  return depth == 0 ? churn<int>() : mix(depth - 1) % seed + mix(0);
}

[[gnu::noinline]] double mix(double start) { return start + churn<float>(); }

[[gnu::noinline]] int doze() {
  usleep(500000); // The wait.
  return seed;
}

int main(int argc, char **) {
  if (argc > 1)
    return doze() - 1;
  double sum = 0;
  for (int pass = 0; pass < 10; ++pass)
    grid::sweep(pass);
  for (int pass = 0; pass < 2000; ++pass)
    sum += mix(3) + mix(sum) + mix(0.5);
  std::printf("%d %d\n", table[5][1], sum > 0);
}
