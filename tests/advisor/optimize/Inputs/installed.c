/* Finds its input by its own path. */
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int main(void) {
  char self[4096] = "", line[32];
  if (readlink("/proc/self/exe", self, sizeof self - 1) < 0 ||
      chdir(dirname(self)) != 0 || !freopen("../share/rounds", "r", stdin) ||
      !fgets(line, sizeof line, stdin))
    return 1;
  unsigned state = 1;
  for (long rounds = strtol(line, NULL, 10); rounds > 0; --rounds)
    state = state * 69069 + 1;
  printf("%u\n", state);
}
