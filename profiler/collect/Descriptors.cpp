#include "profiler/collect/Descriptors.h"

#include <algorithm>
#include <fcntl.h>
#include <unistd.h>

namespace tma {

void reserveDescriptors() {
  constexpr long Wanted = 4096;
  const int Any = open("/", O_PATH | O_CLOEXEC);
  close(
      fcntl(Any, F_DUPFD_CLOEXEC, std::min(Wanted, sysconf(_SC_OPEN_MAX)) - 1));
  close(Any);
}

ManyDescriptors::ManyDescriptors() {
  getrlimit(RLIMIT_NOFILE, &Before);
  const rlimit Most = {Before.rlim_max, Before.rlim_max};
  setrlimit(RLIMIT_NOFILE, &Most);
}

ManyDescriptors::~ManyDescriptors() { setrlimit(RLIMIT_NOFILE, &Before); }

} // namespace tma
