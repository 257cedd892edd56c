// The vertical half of a Gaussian blur on an 8-bit image, column by column.
#include "../support.h"

#include <vector>

#ifdef SMALL
constexpr int kWidth = 96, kHeight = 64, kPasses = 15000;
#else
constexpr int kWidth = 4096, kHeight = 2160, kPasses = 5;
#endif

void blurVertically(uint8_t *output, const uint8_t *input, const int width,
                    const int height) {
  constexpr int radius = 2;
  constexpr int weights[2 * radius + 1] = {1, 4, 6, 4, 1};

  // Hot nest
  for (int column = 0; column < width; column++) {
    // The edges are too close to the border for the kernel, and are copied.
    for (int row = 0; row < radius; row++)
      output[row * width + column] = input[row * width + column];

    for (int row = radius; row < height - radius; row++) {
      int weighted = 0;
      for (int tap = -radius; tap <= radius; tap++)
        weighted += weights[tap + radius] * input[(row + tap) * width + column];
      output[row * width + column] = static_cast<uint8_t>((weighted + 8) / 16);
    }

    for (int row = height - radius; row < height; row++)
      output[row * width + column] = input[row * width + column];
  }
}

int main(int argc, char **argv) {
  std::vector<uint8_t> image(kWidth * kHeight), blurred(image.size());
  for (size_t i = 0; i < image.size(); i++)
    image[i] = static_cast<uint8_t>(noise(0, i));

  const long passes = rounds_to_run(argc, argv, kPasses);
  for (long pass = 0; pass < passes; pass++) {
    blurVertically(blurred.data(), image.data(), kWidth, kHeight);
    image.swap(blurred);
  }
  print_checksum(checksum(0, image.data(), image.size()));
}
