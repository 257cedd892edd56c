// Preloaded, it has each process that exits append its CPU seconds to a file.
#include <stdio.h>
#include <time.h>

__attribute__((destructor)) static void note_cpu_time(void) {
  struct timespec used;
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
  FILE *file = fopen("cpu-seconds", "a");
  if (!file)
    return;
  fprintf(file, "%ld.%09ld\n", used.tv_sec, used.tv_nsec);
  fclose(file);
}
