// From a sample's registers and copy of the stack to its chain of calls.
#pragma once

#include "profiler/collect/timer/AddressSpaces.h"
#include "profiler/collect/timer/FramePointer.h"
#include "profiler/collect/timer/Sampler.h"

#include <map>

namespace tma {

class Unwinder {
public:
  explicit Unwinder(const Binaries &Files) : Files(Files), Frames(Files) {}

  /// Innermost first, as far as the copy of the stack reaches. The address of a
  /// caller lies within its call instruction. A frame pointer of 0 is unknown.
  llvm::SmallVector<CodeAddress, 32> unwind(const Sample &S,
                                            const AddressSpace &Space);

private:
  const EhFrame::FunctionRows *rowsFor(CodeAddress Code);

  const Binaries &Files;
  FramePointerFinder Frames;
  /// By the start of the function.
  std::map<CodeAddress, EhFrame::FunctionRows> Decoded;
};

} // namespace tma
