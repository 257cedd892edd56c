// Works with the given bias, for the given milliseconds of CPU time.
#include <stdlib.h>
#include <time.h>

void work(unsigned Bias);

int main(int Count, char **Words) {
  if (Count != 3)
    return 2;
  const long Ticks = strtol(Words[2], NULL, 10) * (CLOCKS_PER_SEC / 1000);
  while (clock() < Ticks)
    work(strtoul(Words[1], NULL, 10));
  return 0;
}
