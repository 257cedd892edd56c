#pragma once

#include <memory>
#include <vector>

struct Material {
  virtual ~Material() = default;
  virtual float albedo() const { return 0.5f; }
};

struct Sphere {
  float x, y, z, radius;
  float color[3], emission[3], texture[18];
  std::shared_ptr<Material> material;
};

std::vector<Sphere> build_scene(int count);
const Sphere *nearest(const std::vector<Sphere> &scene, float x, float y);
