#include "scene.h"

#include <cstdio>

int main() {
  const auto scene = build_scene(200000);
  double light = 0;
  for (int pixel = 0; pixel < 576; ++pixel)
    // NOLINTNEXTLINE(bugprone-integer-division): it gives the row.
    if (const Sphere *hit = nearest(scene, pixel % 24 * 20, pixel / 24 * 16))
      light += hit->color[0] * hit->material->albedo();
  std::printf("%a\n", light);
}
