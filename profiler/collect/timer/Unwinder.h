// From a sample's registers and copy of the stack to its chain of calls.
#pragma once

#include "profiler/collect/timer/AddressSpaces.h"
#include "profiler/collect/timer/Sampler.h"

#include <map>

namespace tma {

class Unwinder {
public:
  explicit Unwinder(const Binaries &Files) : Files(Files) {}

  /// Innermost first, as far as the copy of the stack reaches. The address of a
  /// caller lies within its call instruction.
  llvm::SmallVector<CodeAddress, 32> unwind(const Sample &S,
                                            const AddressSpace &Space);

private:
  const EhFrame::FunctionRows *rowsFor(CodeAddress Code);

  const Binaries &Files;
  /// By the start of the function.
  std::map<CodeAddress, EhFrame::FunctionRows> Decoded;
};

} // namespace tma
