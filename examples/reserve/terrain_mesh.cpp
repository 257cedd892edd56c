// Builds the triangles of a height field, tile by tile.
#include "../support.h"

#include <vector>

struct Vertex {
  float x, y, height;
};

class Mesh {
public:
  Mesh(int columns, int rows, int seed) {
    // Hot nest
    for (int y = 0; y < rows; ++y) {
      for (int x = 0; x < columns; ++x) {
        vertices_.push_back({float(x), float(y), float((x * seed + y) & 255)});
        const unsigned corner = unsigned(y * columns + x);
        indices_.push_back(corner);
        indices_.push_back(corner + 1);
        indices_.push_back(corner + unsigned(columns));
      }
    }
  }

  uint64_t digest(size_t at) const {
    return indices_[at % indices_.size()] +
           uint64_t(vertices_[at % vertices_.size()].height);
  }

private:
  std::vector<Vertex> vertices_;
  std::vector<unsigned> indices_;
};

int main(int argc, char **argv) {
  uint64_t sum = 0;
  for (long tile = rounds_to_run(argc, argv, 250); tile > 0; --tile) {
    const Mesh mesh(280 + int(tile % 7), 260, int(tile));
    sum = sum * 31 + mesh.digest(size_t(tile) * 977);
  }
  print_checksum(sum);
}
