// Which of a process's code may be translated.
#pragma once

#include "profiler/collect/process/ProcFs.h"

#include "llvm/ADT/AddressRanges.h"

namespace tma::x86 {

class ProgramCode {
public:
  explicit ProgramCode(pid_t Process) : Process(Process) {}

  struct Change {
    /// Code has gone or may no longer be translated: start afresh.
    bool Invalidates = false;
    /// The code that is new, which after a fresh start is all of it.
    std::vector<Mapping> Added;
  };
  /// Looks at the process as it is now, through one of its live threads.
  Change refresh(pid_t Thread);

  pid_t process() const { return Process; }
  llvm::ArrayRef<Mapping> mappings() const { return Mappings; }
  bool isTranslatable(uint64_t Address) const;

  /// Up to Count values from the program's own files. Other memory is left
  /// alone, since reading it could fault pages in or wake a userfaultfd.
  template <typename T>
  std::vector<T> read(uint64_t Address, size_t Count) const {
    return readArray<T>(Process, Address,
                        std::min(Count, readableBytes(Address) / sizeof(T)));
  }

private:
  size_t readableBytes(uint64_t Address) const;
  llvm::AddressRanges findCriticalSections() const;

  pid_t Process;
  std::vector<Mapping> Mappings;
  std::vector<Mapping> Code;
  /// Where the descriptors of restartable sequences may be, and what they
  /// cover.
  std::vector<llvm::AddressRange> Descriptors;
  llvm::AddressRanges CriticalSections;
};

} // namespace tma::x86
