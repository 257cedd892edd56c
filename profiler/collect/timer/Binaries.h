// The files from which processes run code. Each is opened as soon as it is
// mapped, since it may be rebuilt or deleted before its first sample.
#pragma once

#include "profiler/binary/ElfImage.h"
#include "profiler/collect/process/ProcFs.h"
#include "profiler/diagnose/ProfileBuilder.h"

#include <functional>
#include <map>

namespace tma {

/// How the path of such a mapping begins.
constexpr llvm::StringLiteral SystemVSegment = "/SYSV";

class Binaries {
public:
  struct File {
    std::string Path;
    llvm::sys::TimePoint<> Modified;
    /// Until the file is used; null if it could not be read.
    std::unique_ptr<llvm::MemoryBuffer> Bytes;
    /// These two once it is used.
    uint32_t Module = NoIndex;
    std::shared_ptr<const ElfImage> Image;
    /// If set, it finds Image on first use, and accounts for its absence.
    std::function<void(File &)> Load;
  };

  explicit Binaries(ProfileBuilder &Builder) : Builder(Builder) {}

  static bool isBackedByFile(llvm::StringRef Path);
  /// Makes the executable the first module, where its mapping is not seen.
  void nameProgram(pid_t Process, const std::string &Launched);
  /// Null if no file backs the code, as with a JIT compiler's.
  File *open(pid_t Process, const Mapping &M);

  /// These two make the file a module of the profile.
  void use(File &F);
  CodeAddress codeAt(File &F, uint64_t Offset);
  /// Null if the file could not be read.
  const ElfImage *image(uint32_t Module) const { return Images[Module]; }

  const std::vector<std::string> &limitations() const { return Limitations; }

private:
  File &find(pid_t Process, const Mapping &M);
  void parse(File &F);

  ProfileBuilder &Builder;
  llvm::sys::TimePoint<> Began = std::chrono::system_clock::now();
  /// By path, inode and time of modification.
  std::map<std::tuple<std::string, uint64_t, llvm::sys::TimePoint<>>, File>
      Files;
  std::vector<const ElfImage *> Images;
  std::vector<std::string> Limitations;
};

} // namespace tma
