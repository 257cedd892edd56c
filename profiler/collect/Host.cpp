#include "profiler/collect/Host.h"

#include "profiler/collect/process/ProcFs.h"

#include <unistd.h>

namespace tma {

Machine describeHost() {
  Machine Host;
  const std::string Info = readProcFile("/proc/cpuinfo");
  Host.Cpu = llvm::StringRef(Info)
                 .split("model name")
                 .second.split('\n')
                 .first.ltrim("\t: ");
  if (const long Bytes = sysconf(_SC_LEVEL1_DCACHE_SIZE); Bytes > 0)
    Host.L1DataBytes = Bytes;
  if (const long Bytes = sysconf(_SC_LEVEL2_CACHE_SIZE); Bytes > 0)
    Host.L2Bytes = Bytes;
  return Host;
}

} // namespace tma
