#include "profiler/collect/Host.h"

#include "profiler/collect/process/ProcFs.h"
#include "profiler/collect/waiting/Quotas.h"

#include "llvm/ADT/StringSwitch.h"

#include <sched.h>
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
  const bool HasAvx512 = __builtin_cpu_supports("avx512bw") &&
                         __builtin_cpu_supports("avx512dq") &&
                         __builtin_cpu_supports("avx512vl");
  Host.VectorBits = HasAvx512                        ? 512
                    : __builtin_cpu_supports("avx2") ? 256
                                                     : 128;
  const std::string Modes =
      readProcFile("/sys/kernel/mm/transparent_hugepage/enabled");
  Host.Transparent =
      llvm::StringSwitch<HugePages>(
          llvm::StringRef(Modes).split('[').second.split(']').first)
          .Case("always", HugePages::Always)
          .Case("madvise", HugePages::OnAdvice)
          .Case("never", HugePages::Never)
          .Default(HugePages::Unknown);
  return Host;
}

double usableCpus() {
  cpu_set_t Allowed{};
  sched_getaffinity(0, sizeof Allowed, &Allowed);
  QuotaWatch Quotas(readProcFile("/proc/self/mountinfo"));
  Quotas.update(readProcFile("/proc/self/cgroup"));
  return std::min<double>(CPU_COUNT(&Allowed), Quotas.fewestCpus());
}

} // namespace tma
