/* Spends its time at the ends of random paths of calls. */
#include <stdint.h>
#include <stdio.h>

static uint64_t descend(uint64_t path, int depth) {
  if (depth == 0) {
    for (int round = 0; round < 2000; ++round)
      path = path * 6364136223846793005U + (path >> 29);
    return path;
  }
  if (path >> depth & 1)
    return descend(path, depth - 1) + 1;
  return descend(path, depth - 1) * 3;
}

int main(void) {
  uint64_t path = 1;
  for (int walk = 0; walk < 3000000; ++walk)
    path = descend(path + walk, 40);
  printf("%llu\n", (unsigned long long)path);
}
