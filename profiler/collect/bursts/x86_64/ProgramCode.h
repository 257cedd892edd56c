// Which of a process's code may be translated.
#pragma once

#include "profiler/collect/process/ProcFs.h"

#include "llvm/ADT/AddressRanges.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/Support/Allocator.h"

namespace tma::x86 {

class ProgramCode {
public:
  struct Change {
    /// Code has gone, or may no longer be translated.
    bool Invalidates = false;

    std::vector<Mapping> Added;
  };
  /// Looks at the process as it is now, through one of its live threads.
  Change refresh(pid_t Thread);

  pid_t process() const { return Process; }
  llvm::ArrayRef<Mapping> mappings() const { return Mappings; }
  /// Those of the mappings that hold code which may be translated.
  llvm::ArrayRef<Mapping> code() const { return Code; }
  bool isTranslatable(uint64_t Address) const;

  /// Up to Count aligned values, valid until the next refresh. Only the
  /// program's own files are read: other memory could wake a userfaultfd.
  template <typename T>
  llvm::ArrayRef<T> read(uint64_t Address, size_t Count) const {
    const llvm::ArrayRef<uint8_t> Bytes =
        Address % sizeof(T) ? llvm::ArrayRef<uint8_t>()
                            : bytesAt(Address, Count * sizeof(T));
    return {reinterpret_cast<const T *>(Bytes.data()),
            std::min(Count, Bytes.size() / sizeof(T))};
  }

private:
  llvm::ArrayRef<uint8_t> bytesAt(uint64_t Address, size_t Wanted) const;
  llvm::AddressRanges findCriticalSections() const;

  pid_t Process = 0;
  std::vector<Mapping> Mappings;
  std::vector<Mapping> Code;
  /// Where the descriptors of restartable sequences may be, and what they
  /// cover.
  std::vector<std::pair<Mapping, llvm::AddressRange>> Descriptors;
  llvm::AddressRanges CriticalSections;
  /// Copies of what has been read, by the address at which each begins.
  mutable llvm::DenseMap<uint64_t, llvm::ArrayRef<uint8_t>> Chunks;
  mutable llvm::BumpPtrAllocatorImpl<llvm::MallocAllocator, 64 << 10> Copies;
};

} // namespace tma::x86
