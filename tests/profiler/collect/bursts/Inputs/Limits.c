// Sets two limits, of which the compiler's command line chooses the second.
#include <sys/resource.h>

#ifndef RESOURCE
#define RESOURCE count
#endif

int main(int count, char **words) {
  const struct rlimit limit = {count, **words};
  return setrlimit(RLIMIT_NOFILE, &limit) || setrlimit(RESOURCE, &limit);
}
