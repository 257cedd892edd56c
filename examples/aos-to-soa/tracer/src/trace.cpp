#include "scene.h"

static bool hits(const Sphere &s, float x, float y) {
  return (s.x - x) * (s.x - x) + (s.y - y) * (s.y - y) < s.radius * s.radius;
}

const Sphere *nearest(const std::vector<Sphere> &scene, float x, float y) {
  const Sphere *best = nullptr;
  // Hot loop
  for (const Sphere &s : scene)
    if (hits(s, x, y) && (!best || s.z < best->z))
      best = &s;
  return best;
}
