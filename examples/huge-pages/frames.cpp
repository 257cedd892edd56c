// Renders each frame into a new buffer, and so spends its time on page faults.
#include "../support.h"

#include <memory>

static uint64_t render(size_t pixels, long frame) {
  // Hot loop
  const auto image = std::make_unique<uint32_t[]>(pixels);
  for (size_t at = 0; at < pixels; at += 97)
    image[at] = uint32_t(at + frame);
  return checksum(0, &image[pixels / 2], 4096);
}

int main(int argc, char **argv) {
  uint64_t sum = 0;
  for (long frame = rounds_to_run(argc, argv, 8); frame > 0; --frame)
    sum += render(size_t{1} << 24, frame);
  print_checksum(sum);
}
