// The CPU quotas of control groups, of version 1 or 2, and what they cost.
#pragma once

#include "profiler/collect/process/Cgroups.h"
#include "profiler/profile/Waiting.h"

#include "llvm/ADT/StringRef.h"

#include <map>

namespace tma {

class QuotaWatch {
public:
  /// Mounts is the text of /proc/self/mountinfo.
  explicit QuotaWatch(llvm::StringRef Mounts) : Mounted("cpu", Mounts) {}

  /// Groups is the text of /proc/PID/cgroup. A group counts, as do those above
  /// it, from when it is first named until it is last readable.
  void update(llvm::StringRef Groups);
  /// The quota that held its group up longest, if any ran out.
  std::optional<Throttling> worst() const;
  /// What the tightest quota allows; infinite if there is none.
  double fewestCpus() const;

private:
  struct Readings {
    Throttling First, Last;
  };

  Cgroups Mounted;
  std::map<std::string, Readings> Limited;
};

} // namespace tma
