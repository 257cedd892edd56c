// Programs that keep an eye on their descriptors and their address space.
#include "Subject.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/resource.h>

static void limit(int resource, rlim_t value) {
  struct rlimit limits;
  CHECK(getrlimit(resource, &limits) == 0);
  limits.rlim_cur = value;
  CHECK(setrlimit(resource, &limits) == 0);
}

static void *reopen(void *unused) {
  const int lowest = dup(1);
  close(lowest);
  REPEAT CHECK(dup(1) == lowest && close(lowest) == 0);
  return unused;
}

static void countsDescriptors(void) {
  const pthread_t other = start(reopen);
  REPEAT work(2000);
  pthread_join(other, NULL);
}

static void hasNoFiles(void) {
  limit(RLIMIT_NOFILE, 0);
  limit(RLIMIT_FSIZE, 100);
  REPEAT work(2000);
}

static void readMaps(char *text, size_t size) {
  const int maps = open("/proc/self/maps", O_RDONLY);
  for (ssize_t got = 1; got > 0; text += got, size -= got)
    got = read(maps, text, size);
  close(maps);
}

static void readsMaps(void) {
  static char first[1 << 14], now[1 << 14];
  readMaps(first, sizeof first);
  REPEAT {
    work(20000);
    readMaps(now, sizeof now);
    CHECK(strcmp(first, now) == 0);
  }
}

static void fillsAddressSpace(void) {
  enum { Most = 56 << 20 };
  REPEAT {
    work(20000);
    limit(RLIMIT_AS, 64 << 20);
    void *block =
        mmap(NULL, Most, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(block != MAP_FAILED && munmap(block, Most) == 0);
    limit(RLIMIT_AS, 1 << 30);
  }
}

// Without privileges, this works only while the whole address space is under
// the limit.
static void locksMemory(void) {
  const int first = mlockall(MCL_CURRENT | MCL_ONFAULT);
  REPEAT {
    munlockall();
    work(50000);
    CHECK(mlockall(MCL_CURRENT | MCL_ONFAULT) == first);
  }
}

int main(int argc, char **argv) {
  SCENARIO(countsDescriptors);
  SCENARIO(hasNoFiles);
  SCENARIO(readsMaps);
  SCENARIO(fillsAddressSpace);
  SCENARIO(locksMemory);
  return 2;
}
