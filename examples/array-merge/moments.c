// Sums a property over a list of particles that were picked at random.
#include "../support.h"

static double moment(const float *x, const float *y, const float *z,
                     const float *mass, unsigned count, long picks) {
  double sum = 0;
  uint32_t state = 1;
  // Hot loop
  for (long pick = 0; pick < picks; pick++) {
    state = state * 1664525 + 1013904223;
    const unsigned i = (unsigned)((uint64_t)state * count >> 32);
    sum += mass[i] * (x[i] * x[i] + y[i] * y[i] + z[i] * z[i]);
  }
  return sum;
}

int main(int argc, char **argv) {
#ifdef SMALL
  const unsigned count = 1000;
#else
  const unsigned count = 4000000;
#endif
  float *x = malloc(count * sizeof *x);
  float *y = malloc(count * sizeof *y);
  float *z = malloc(count * sizeof *z);
  float *mass = malloc(count * sizeof *mass);
  if (!x || !y || !z || !mass)
    return 1;
  for (unsigned i = 0; i < count; i++) {
    x[i] = (float)(i & 255);
    y[i] = (float)(i >> 8 & 255);
    z[i] = (float)(i >> 16);
    mass[i] = (float)(1 + i % 3);
  }
  printf("%.17g\n",
         moment(x, y, z, mass, count, rounds_to_run(argc, argv, 12000000)));
  free(x);
  free(y);
  free(z);
  free(mass);
  return 0;
}
