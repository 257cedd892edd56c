// A weighted dot product. A quarter of each sample is padding, but the chain of
// additions may be the real limit.
#include "../support.h"

#include <vector>

#ifdef SMALL
const size_t count = 1000;
#else
const size_t count = 4000000;
#endif

struct Sample {
  float w, x, y, pad;
};

static float weighted_dot(const std::vector<Sample> &samples) {
  float sum = 0;
  // Hot loop
  for (const Sample &s : samples)
    sum += s.w * s.x * s.y;
  return sum;
}

int main(int argc, char **argv) {
  std::vector<Sample> samples(count);
  for (size_t i = 0; i < count; ++i)
    samples[i] = {noise(i, 0) / 256.0f, noise(i, 1) - 128.0f,
                  noise(i, 2) - 128.0f, 0};
  double total = 0;
  for (long round = rounds_to_run(argc, argv, 240000000 / count); round > 0;
       --round) {
    samples[round % count].w += 1;
    total += weighted_dot(samples);
  }
  printf("%a\n", total);
}
