// Fades one frame into another. The caller may pass any two buffers, so only a
// test at run time can show that they are apart.
#include "../support.h"

#ifdef SMALL
enum { FRAME_W = 48, FRAME_H = 36, FRAMES = 250000 };
#else
enum { FRAME_W = 2560, FRAME_H = 1440, FRAMES = 12 };
#endif

void fade_into(float *dst, const float *src, int w, int h, float alpha) {
  // Hot nest
  for (int x = 0; x < w; x++) {
    for (int y = 0; y < h; y++) {
      dst[y * w + x] = (1 - alpha) * dst[y * w + x] + alpha * src[y * w + x];
    }
  }
}

static float *frame_new(int seed) {
  float *frame = malloc(sizeof(float) * FRAME_W * FRAME_H);
  if (!frame)
    abort();
  for (int i = 0; i < FRAME_W * FRAME_H; i++)
    frame[i] = (float)(noise(seed, i) + 1) / 256;
  return frame;
}

int main(int argc, char **argv) {
  float *screen = frame_new(1), *next = frame_new(2);
  long frames = rounds_to_run(argc, argv, FRAMES);

  for (long n = 0; n < frames; n++)
    fade_into(screen, next, FRAME_W, FRAME_H, 1.0f / (float)frames);

  print_checksum(checksum(0, screen, sizeof(float) * FRAME_W * FRAME_H));
  free(screen);
  free(next);
  return 0;
}
