// An oracle that shares nothing with the tracer: it single-steps the program,
// and works out addresses from objdump's text and the registers.
#pragma once

#include "profiler/collect/bursts/Burst.h"

#include "llvm/ADT/StringRef.h"

#include <optional>
#include <string>

namespace tma::test {

struct Step {
  uint64_t Pc = 0;
  std::string Text;
  std::optional<TakenBranch> Branch;
  /// Without Reads and Writes, which objdump does not tell.
  std::vector<DataAccess> Accesses;
};

/// The steps of a running child from one call of period() to the next. Binary
/// must be static and not position-independent.
std::vector<Step> stepOnePeriod(pid_t Child, llvm::StringRef Binary);

} // namespace tma::test
