#include "galaxy.h"

#include <stdio.h>
#include <stdlib.h>

int main(void) {
  Galaxy g = {0};
  for (int i = 0; i < 250000; i++) {
    Star star = {
        .position = {i % 97, i % 89, i % 83}, .mass = 1 + i % 7, .age = i};
    snprintf(star.catalogue, sizeof star.catalogue, "HD %d", i);
    galaxy_add(&g, star);
  }
  double total = 0;
  for (int probe = 0; probe < 400; probe++) {
    total += tide_at(g.stars, g.count, (Vec3){probe, 1, 2});
    galaxy_remove(&g, probe);
  }
  printf("%a\n", total);
  star_print(&g.stars[3]);
  free(g.stars);
  return 0;
}
