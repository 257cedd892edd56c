// Of a blocked thread, the kernel shows the stack pointer but not the frame
// pointer, and code that keeps one cannot be unwound without it.
#pragma once

#include "profiler/collect/timer/AddressSpaces.h"

#include <map>

namespace tma {

class FramePointerFinder {
public:
  explicit FramePointerFinder(const Binaries &Files) : Files(Files) {}

  /// How far above the stack pointer it points, while the thread is at Code.
  std::optional<uint64_t> find(CodeAddress Code, llvm::ArrayRef<uint8_t> Stack,
                               const AddressSpace &Space);

private:
  bool followsCall(CodeAddress Code) const;

  const Binaries &Files;
  std::map<CodeAddress, uint64_t> FrameBytes;
};

} // namespace tma
