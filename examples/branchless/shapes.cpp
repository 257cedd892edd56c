// Sums the areas of shapes of three kinds, which come in no order.
// Expect: advice
#include "../support.h"

#include <memory>
#include <vector>

struct Shape {
  explicit Shape(double length) : size(length) {}
  virtual ~Shape() = default;
  virtual double area() const = 0;
  double size;
};
struct Square : Shape {
  using Shape::Shape;
  double area() const override { return size * size; }
};
struct Circle : Shape {
  using Shape::Shape;
  double area() const override { return 3.14159 * size * size; }
};
struct Triangle : Shape {
  using Shape::Shape;
  double area() const override { return 0.433 * size * size; }
};

int main(int argc, char **argv) {
  std::vector<std::unique_ptr<Shape>> shapes;
  for (size_t i = 0; i < 50000; ++i) {
    const int kind = noise(i, i * i);
    if (kind < 128)
      shapes.push_back(std::make_unique<Square>(kind));
    else if (kind < 205)
      shapes.push_back(std::make_unique<Circle>(kind));
    else
      shapes.push_back(std::make_unique<Triangle>(kind));
  }
  double total = 0;
  for (long round = 0; round < rounds_to_run(argc, argv, 1000); ++round) {
    // Hot loop
    for (const auto &shape : shapes)
      total += shape->area();
  }
  printf("%.17g\n", total);
}
