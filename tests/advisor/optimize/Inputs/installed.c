/* Finds its input by its own path, and checks its work on files. */
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static int publish(void) {
  struct stat opened, named;
  if (mkdir("out", 0777) != 0)
    return 0;
  FILE *draft = fopen("out/draft", "w");
  return draft && fstat(fileno(draft), &opened) == 0 &&
         stat("out/draft", &named) == 0 && opened.st_ino == named.st_ino &&
         fclose(draft) == 0 && rename("out/draft", "out/final") == 0 &&
         access("out/draft", F_OK) != 0 && access("out/final", F_OK) == 0 &&
         unlink("old") == 0 && access("old", F_OK) != 0;
}

int main(void) {
  char self[4096] = "", line[32];
  if (!publish() || readlink("/proc/self/exe", self, sizeof self - 1) < 0 ||
      chdir(dirname(self)) != 0 || !freopen("../share/rounds", "r", stdin) ||
      !fgets(line, sizeof line, stdin))
    return 1;
  unsigned state = 1;
  for (long rounds = strtol(line, NULL, 10); rounds > 0; --rounds)
    state = state * 69069 + 1;
  printf("%u\n", state);
}
