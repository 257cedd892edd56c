/* A program with a finding in a source file, one in this header, and one whose
 * fix spans files. */
#pragma once

#include <stddef.h>

enum { Size = 1024 };
extern int depths[Size][Size];

static inline void erode(int amount) {
  for (int x = 0; x < Size; ++x)
    for (int y = 0; y < Size; ++y)
      depths[y][x] = depths[y][x] / 2 + amount + x;
}

struct station {
  int reading;
  double history[15];
};

void fill(struct station *stations, size_t count);
long total(const struct station *stations, size_t count);
void report(long result);
