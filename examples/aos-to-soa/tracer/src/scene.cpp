#include "scene.h"

std::vector<Sphere> build_scene(int count) {
  const auto matte = std::make_shared<Material>();
  std::vector<Sphere> scene;
  scene.reserve(count);
  for (int i = 0; i < count; ++i) {
    Sphere &s = scene.emplace_back();
    s.x = i % 499;
    s.y = i % 401;
    s.z = i % 397;
    s.radius = 1 + i % 3;
    s.color[0] = i % 11;
    s.material = matte;
  }
  return scene;
}
