// Finds the band of each of many amounts by binary search.
#include "../support.h"

static int band_of(const uint32_t *limits, int bands, uint32_t amount) {
  int low = 0, high = bands;
  // Hot loop
  while (low < high) {
    const int middle = low + (high - low) / 2;
    if (limits[middle] < amount)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

int main(int argc, char **argv) {
  enum { bands = 4095 };
  static uint32_t limits[bands];
  for (size_t i = 0; i < bands; i++)
    limits[i] = (uint32_t)(i << 20) + (uint32_t)noise(i, 1);
  uint64_t sum = 0, state = 1;
  const long amounts = rounds_to_run(argc, argv, 6000000);
  for (long i = 0; i < amounts; i++) {
    state = state * 6364136223846793005U + 1;
    sum = sum * 3 + (uint64_t)band_of(limits, bands, (uint32_t)(state >> 32));
  }
  print_checksum(sum);
  return 0;
}
