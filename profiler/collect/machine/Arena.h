// Memory to measure with.
#pragma once

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Memory.h"

namespace tma {

class Arena {
public:
  enum class Pages { Small, Huge };

  /// Smaller than asked for if the kernel refuses more, down to nothing.
  Arena(uint64_t Bytes, Pages Kind);

  uint64_t size() const { return All.size(); }
  /// The first so many bytes, each page backed by memory of its own. Pages that
  /// are never asked for cost nothing.
  llvm::MutableArrayRef<char> first(uint64_t Bytes);

private:
  llvm::sys::OwningMemoryBlock Block;
  llvm::MutableArrayRef<char> All;
  uint64_t Backed = 0;
};

/// What this process can take before the machine swaps or a cgroup's limit is
/// reached.
uint64_t spareMemory(llvm::StringRef Proc = "/proc");

} // namespace tma
