// Makes a histogram of response times, nearly all of which are in one band.
#include "../support.h"

enum { SAMPLES = 4096, BANDS = 10 };

static int band_of(double milliseconds) {
  // Hot test
  if (milliseconds < 0.1)
    return 0;
  if (milliseconds < 0.25)
    return 1;
  if (milliseconds < 0.5)
    return 2;
  if (milliseconds < 1)
    return 3;
  if (milliseconds < 2.5)
    return 4;
  if (milliseconds < 5)
    return 5;
  if (milliseconds < 10)
    return 6;
  if (milliseconds < 25)
    return 7;
  if (milliseconds < 100)
    return 8;
  return 9;
}

int main(int argc, char **argv) {
  static double times[SAMPLES];
  for (int i = 0; i < SAMPLES; i++)
#ifdef SMALL
    times[i] = i % 64 ? 0.05 : noise(i, 0);
#else
    times[i] = i % 64 ? 11 + noise(i, 0) / 20.0 : noise(i, 0) / 8.0;
#endif

  static long counts[4][BANDS];
  for (long round = rounds_to_run(argc, argv, 25000); round > 0; round--)
    for (int i = 0; i < SAMPLES; i++)
      counts[i % 4][band_of(times[i])]++;
  print_checksum(checksum(0, counts, sizeof counts));
}
