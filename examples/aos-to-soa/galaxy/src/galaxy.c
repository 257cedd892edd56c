#include "galaxy.h"

#include <stdio.h>
#include <stdlib.h>

void galaxy_add(Galaxy *g, Star star) {
  if (g->count == g->capacity) {
    g->capacity = g->capacity ? 2 * g->capacity : 1024;
    // NOLINTNEXTLINE(bugprone-suspicious-realloc-usage): a failure aborts.
    g->stars = realloc(g->stars, g->capacity * sizeof(Star));
    if (g->stars == NULL)
      abort();
  }
  g->stars[g->count++] = star;
}

void galaxy_remove(Galaxy *g, size_t index) {
  g->stars[index] = g->stars[--g->count];
}

void star_print(const Star *star) {
  printf("%s %g\n", star->catalogue, star->age);
}
