// Where the files of a process's control groups are, in version 1 or 2.
#pragma once

#include "llvm/ADT/StringRef.h"

#include <string>
#include <vector>

namespace tma {

class Cgroups {
public:
  struct Folder {
    std::string Path;
    /// Version 2, which names its files differently.
    bool IsUnified;
  };

  /// Controller is such as "cpu". MountInfo is the text of
  /// /proc/self/mountinfo.
  Cgroups(llvm::StringRef Controller, llvm::StringRef MountInfo);

  /// Of the groups that the text of /proc/PID/cgroup names, and of all above
  /// them, since their limits hold too.
  std::vector<Folder> foldersOf(llvm::StringRef Groups) const;

private:
  struct Mount {
    bool IsUnified;
    /// The group that is mounted, and where.
    std::string Root, Directory;
  };
  bool isAmong(llvm::StringRef Controllers) const;

  std::string Controller;
  std::vector<Mount> Mounts;
};

} // namespace tma
