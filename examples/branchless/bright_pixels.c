// Copies the samples that pass a threshold, as a filter in a query does.
#include "../support.h"

static size_t brighter_than(const int *samples, size_t count, int threshold,
                            int *kept) {
  size_t n = 0;
  // Hot loop
  for (size_t i = 0; i < count; i++)
    if (samples[i] > threshold)
      kept[n++] = samples[i];
  return n;
}

int main(int argc, char **argv) {
  enum { count = 400000 };
  int *samples = malloc(count * sizeof *samples);
  int *kept = malloc(count * sizeof *kept);
  if (!samples || !kept)
    return 1;
  for (size_t i = 0; i < count; i++) {
#ifdef SMALL
    samples[i] = (int)(i * 256 / count);
#else
    samples[i] = noise(i, i * i);
#endif
  }
  uint64_t sum = 0;
  for (long round = 0; round < rounds_to_run(argc, argv, 250); round++) {
    const size_t n =
        brighter_than(samples, count, 112 + (int)(round % 32), kept);
    sum = checksum(sum + n, kept + n / 2, 64);
  }
  print_checksum(sum);
  free(samples);
  free(kept);
  return 0;
}
