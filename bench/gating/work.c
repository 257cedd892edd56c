// Does PERCENT of a fixed amount of work: `compute`, `memory` or `threads`.
#include <pthread.h>
#include <string.h>

#ifndef PERCENT
#define PERCENT 100
#endif

enum { Cells = 1 << 23 };
static unsigned Table[Cells];
static volatile unsigned long Sink;

static void *compute(void *Unused) {
  unsigned long X = 1;
  for (long I = 0; I < 3000000L * PERCENT; ++I)
    X = (X ^ X >> 7) * 0x9e3779b97f4a7c15;
  Sink = X;
  return Unused;
}

static void memory(void) {
  unsigned X = 1;
  for (long I = 0; I < 1000000L * PERCENT; ++I) {
    X = X * 1664525 + 1013904223;
    Table[(X >> 8) % Cells] += X;
  }
  Sink = Table[X % Cells];
}

int main(int Count, char **Words) {
  const char *Kind = Count > 1 ? Words[1] : "";
  if (strcmp(Kind, "threads") == 0) {
    pthread_t Other;
    pthread_create(&Other, NULL, compute, NULL);
    compute(NULL);
    pthread_join(Other, NULL);
  } else if (strcmp(Kind, "memory") == 0) {
    memory();
  } else {
    compute(NULL);
  }
  return 0;
}
