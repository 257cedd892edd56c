#include "galaxy.h"

static double distance2(const Vec3 *a, const Vec3 *b) {
  const double dx = a->x - b->x, dy = a->y - b->y, dz = a->z - b->z;
  return dx * dx + dy * dy + dz * dz;
}

double tide_at(const Star *stars, size_t count, Vec3 at) {
  double sum = 0;
  // Hot loop
  for (size_t i = 0; i < count; i++)
    sum += stars[i].mass * distance2(&stars[i].position, &at);
  return sum;
}
