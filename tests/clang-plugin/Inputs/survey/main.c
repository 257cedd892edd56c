#include "survey.h"

#include <stdlib.h>

int depths[Size][Size];
static int heights[Size][Size];

static void lift(int amount) {
  /* höhe 𝑥 */ for (int x = 0; x < Size; ++x)
    for (int y = 0; y < Size; ++y)
      heights[y][x] = heights[y][x] / 2 + amount + x; // "é": {y}\t
}

int main(void) {
  const size_t count = 400000;
  struct station *stations = malloc(count * sizeof *stations);
  if (!stations)
    return 1;
  fill(stations, count);
  long sum = 0;
  for (int pass = 0; pass < 40; ++pass) {
    lift(pass);
    erode(pass);
    sum += total(stations, count);
    sum += total(stations, count - pass);
  }
  report(sum + heights[5][7] + depths[7][5]);
  free(stations);
  return 0;
}
