#include "observe.h"

const int order[8] = {5, 2, 7, 0, 3, 6, 1, 4};

void see(double value) { printf("%.17g\n", value); }

void see_bytes(const void *bytes, size_t count) {
  for (size_t at = 0; at < count; at++)
    see(((const unsigned char *)bytes)[at]);
}

long tick(void) {
  static long calls;
  return ++calls;
}

int pick(int value) { return value; }
