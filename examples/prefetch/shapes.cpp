// Calls a virtual method of objects that lie all over the heap.
#include "../support.h"

#include <memory>
#include <vector>

struct Shape {
  virtual ~Shape() = default;
  virtual uint64_t area() const = 0;
};

struct Square : Shape {
  explicit Square(uint64_t length) : side(length) {}
  uint64_t area() const override { return side * side; }
  uint64_t side;
  char label[72] = {};
};

struct Triangle : Shape {
  Triangle(uint64_t b, uint64_t h) : base(b), height(h) {}
  uint64_t area() const override { return base * height / 2; }
  uint64_t base, height;
  char label[64] = {};
};

int main(int argc, char **argv) {
  std::vector<std::unique_ptr<Shape>> shapes(1 << 20);
  for (size_t i = 0; i < shapes.size(); ++i) {
    if (noise(i, 0) & 1)
      shapes[i] = std::make_unique<Square>(i);
    else
      shapes[i] = std::make_unique<Triangle>(i, 3);
    std::swap(shapes[i], shapes[scatter(i) % (i + 1)]);
  }

  uint64_t total = 0;
  for (long round = rounds_to_run(argc, argv, 8); round > 0; --round)
    // Hot loop
    for (const auto &shape : shapes)
      total += shape->area();
  print_checksum(total);
}
