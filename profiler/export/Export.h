// A profile in the form that another tool reads. See docs/export.md.
#pragma once

#include "profiler/profile/Profile.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"

namespace tma {

enum class ExportFormat { Bolt, Clang, Gcc, Pprof };

struct Exported {
  std::string Bytes;
  /// The files that it describes.
  std::vector<std::string> Binaries;
  /// Each a sentence with the cause and the cure, such as too short a run.
  std::vector<std::string> Warnings;
  /// For the compiler or BOLT, beside the flag that names this profile.
  std::vector<std::string> Flags;
};

/// Paths are those of recorded executables or libraries, or copies of them.
/// BOLT takes one. By default it is the program's busiest, and a compiler gets
/// all of the program's own. It is an error if one is of another build, lacks
/// what the format needs, or never ran.
llvm::Expected<Exported> exportProfile(const Profile &P, ExportFormat To,
                                       llvm::ArrayRef<std::string> Paths);

uint64_t samplesIn(const Module &M);

} // namespace tma
