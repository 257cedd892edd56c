// Turns a picture by a right angle. Its rows are a power of two long.
#include "../support.h"

#include <vector>

#ifdef SMALL
static const int Side = 48, Turns = 100000;
#else
static const int Side = 2048, Turns = 12;
#endif

struct Picture {
  Picture(int w, int h) : width(w), height(h), pixels(w * h) {}
  uint32_t &at(int x, int y) { return pixels[y * width + x]; }
  uint32_t at(int x, int y) const { return pixels[y * width + x]; }

  int width, height;
  std::vector<uint32_t> pixels;
};

void rotate(const Picture &from, Picture &to) {
  const int width = from.width, height = from.height;
  // Hot nest
  for (int y = 0; y < height; ++y)
    for (int x = 0; x < width; ++x)
      to.at(height - 1 - y, x) = from.at(x, y);
}

int main(int argc, char **argv) {
  Picture photo(Side, Side), spare(Side, Side);
  for (size_t at = 0; at < photo.pixels.size(); ++at)
    photo.pixels[at] = scatter(at);
  for (long n = rounds_to_run(argc, argv, Turns) + 1; n > 0; --n) {
    rotate(photo, spare);
    photo.pixels.swap(spare.pixels);
  }
  print_checksum(checksum(0, photo.pixels.data(), photo.pixels.size() * 4));
  return 0;
}
