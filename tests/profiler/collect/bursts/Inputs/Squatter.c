// Takes the tracer's memory away, and uses the place for its own data.
#include "Subject.h"

// In two pieces, or the tracer would know better than to stay.
static volatile char slash = '/';

static char *findTracer(size_t *size) {
  char line[512];
  snprintf(line, sizeof line, "/proc/self%cmaps", slash);
  FILE *maps = fopen(line, "r");
  char *found = NULL;
  while (fgets(line, sizeof line, maps)) {
    char *dash = NULL;
    if (strstr(line, "rwxs")) {
      found = (char *)strtoul(line, &dash, 16);
      *size = (char *)strtoul(dash + 1, NULL, 16) - found;
    }
  }
  fclose(maps);
  return found;
}

static void unmapTracer(void) {
  size_t size = 0;
  char *place = findTracer(&size);
  CHECK(!place || munmap(place, size) == 0);
}

static void unmaps(void) {
  REPEAT {
    work(100000);
    unmapTracer();
  }
}

static void *workOn(void *unused) {
  REPEAT work(2000);
  return unused;
}

static void unmapsFromThread(void) {
  const pthread_t other = start(workOn);
  REPEAT {
    usleep(scaled(500));
    unmapTracer();
  }
  pthread_join(other, NULL);
}

// Over the start of the log and the table, but not the first page.
static void mapsOver(void) {
  enum { Page = 4096, Length = 2 << 20 };
  static const char zeros[Length];
  REPEAT {
    size_t size = 0;
    work(100000);
    char *place = findTracer(&size);
    if (!place)
      continue;
    CHECK(mmap(place + Page, Length, PROT_READ | PROT_WRITE,
               MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == place + Page);
    work(100000);
    CHECK(memcmp(place + Page, zeros, Length) == 0 && munmap(place, size) == 0);
  }
}

int main(int argc, char **argv) {
  SCENARIO(unmaps);
  SCENARIO(unmapsFromThread);
  SCENARIO(mapsOver);
  return 2;
}
