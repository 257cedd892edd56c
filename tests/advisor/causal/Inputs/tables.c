// Two walks down columns. The one that runs for longer ends first.
#include <pthread.h>
#include <time.h>
#include <unistd.h>

enum { Size = 1024 };
int Small[Size][Size], Large[Size][Size];

static long cpuMilliseconds(void) {
  struct timespec Now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &Now);
  return Now.tv_sec * 1000 + Now.tv_nsec / 1000000;
}

__attribute__((noinline)) static void render(int Amount) {
  for (int X = 0; X < Size; ++X)
    for (int Y = 0; Y < Size; ++Y)
      Large[Y][X] = Large[Y][X] / 2 + Amount + Y;
}

__attribute__((noinline)) static void preview(int Amount) {
  for (int X = 0; X < Size; ++X)
    for (int Y = 0; Y < Size; ++Y)
      Small[Y][X] = Small[Y][X] / 2 + Amount + X;
}

static void *previews(void *Unused) {
  for (int Pass = 0; cpuMilliseconds() < 120; ++Pass)
    preview(Pass);
  return Unused;
}

int main(void) {
  pthread_t Other;
  pthread_create(&Other, NULL, previews, NULL);
  for (int Pass = 0; cpuMilliseconds() < 100; ++Pass)
    render(Pass);
  usleep(90000);
  pthread_join(Other, NULL);
}
