// The system calls by which a program changes files, and what each one names.
#pragma once

#include "advisor/project/view/PathCalls.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <string>
#include <vector>

namespace tma {

struct FileUse {
  /// Absolute, with the symbolic links resolved that the kernel would follow,
  /// except under /dev and /proc, where they depend on who is asking.
  std::string Path;
  Use How;
};

struct FileCall {
  enum class Kind {
    Open,
    /// Any other call that makes, alters, moves or removes a file.
    Change,
    /// Asks about a file, as stat() and access() do.
    Inspect,
    /// Reads from descriptor 0.
    ReadInput,
    /// May change any file: io_uring, another ABI, or unreadable arguments.
    Opaque,
  };
  Kind Does = Kind::Opaque;
  int Thread = 0;
  std::vector<FileUse> Files;
  int OpenFlags = 0;
  uint64_t Number = 0;
  CallArguments Arguments{};
};

bool changesFile(Use How);

/// The calls to hear of, besides those that change files.
struct ExtraCalls {
  bool OpensToRead = false;
  bool ReadsOfInput = false;
  bool Inspections = false;
};

/// A seccomp program that holds those calls for a listener.
std::vector<sock_filter> filterFileCalls(ExtraCalls Extra);

FileCall decodeFileCall(const seccomp_notif &Held);

/// Whether a path lies in /dev, /proc or /sys, and so is no ordinary file.
bool isKernelPath(const std::string &Path);
/// Whether writing there leaves nothing behind, as with /dev/null.
bool isHarmlessDevice(const std::string &Path);

} // namespace tma
