// Sharpens the frames of a video. A scratch frame is too large for malloc to
// keep, so most of the time goes to the kernel, which zeroes new pages.
#include "../support.h"

enum { WIDTH = 4096, HEIGHT = 2160 };

int main(int argc, char **argv) {
  const size_t pixels = (size_t)WIDTH * HEIGHT;
  const long frames = rounds_to_run(argc, argv, 24);
  uint8_t *frame = malloc(pixels);
  uint64_t sum = 0;
  for (size_t i = 0; i < pixels; i++)
    frame[i] = (uint8_t)(i * 7 >> 3);

  // Hot loop
  for (long n = 0; n < frames; n++) {
    int32_t *edges = malloc(pixels * sizeof *edges);
    if (edges == NULL) {
      perror("malloc");
      exit(1);
    }
    for (size_t i = 0; i < pixels - WIDTH; i++)
      edges[i] = (frame[i + WIDTH] - frame[i]) * (int32_t)n;
    for (size_t i = (size_t)n; i < pixels - WIDTH; i += 4099)
      sum = sum * 31 + (uint64_t)edges[i];
    free(edges);
  }
  free(frame);
  print_checksum(sum);
}
