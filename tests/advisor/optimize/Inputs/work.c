/* Reads a number of rounds from stdin, and leaves a trace of itself in a log.
   The argument is the exit status. */
#include <stdio.h>
#include <stdlib.h>

#ifndef COST
#define COST 100
#endif
#ifndef SEED
#define SEED 1
#endif

__attribute__((noinline)) unsigned rare(unsigned x) { return x / 7 + 1; }
__attribute__((noinline)) unsigned usual(unsigned x) { return x * 69069 + 1; }

int main(int argc, char **argv) {
  char line[32];
  if (!fgets(line, sizeof line, stdin))
    return 9;
  unsigned state = SEED;
  for (long rounds = strtol(line, NULL, 10); rounds > 0; --rounds) {
    if (state >> 26 == 0)
      state += rare(state);
    state = usual(state);
  }
  FILE *log = fopen("log", "a");
  if (!log || fputs("ran\n", log) < 0 || fclose(log) != 0)
    return 8;
  printf("result %u\ncost %d\n", state, COST);
  return argc > 1 ? (int)strtol(argv[1], NULL, 10) : 0;
}
