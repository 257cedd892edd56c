// What one burst saw: a short, gapless stretch of one thread's execution.
// Addresses are those of the running process.
#pragma once

#include <chrono>
#include <cstdint>
#include <sys/types.h>
#include <vector>

namespace tma {

struct TakenBranch {
  uint64_t From = 0;
  uint64_t To = 0;
  bool operator==(const TakenBranch &) const = default;
};

/// One memory operand of one execution, or one active lane of a gather.
struct DataAccess {
  uint64_t Instruction = 0;
  uint64_t Address = 0;
  uint16_t Bytes = 0;
  uint8_t Operand = 0; ///< Among the instruction's memory operands.
  uint8_t Lane = 0;
  bool Reads = false;
  bool Writes = false;
  bool operator==(const DataAccess &) const = default;
};

struct Burst {
  /// What is kept of it. It has its branches either way.
  enum class Detail : uint8_t { Branches, Accesses };

  pid_t Process = 0;
  pid_t Thread = 0;
  /// The first instruction that ran, and the first that ran natively again.
  uint64_t Start = 0;
  uint64_t End = 0;
  /// Both in the order of execution.
  std::vector<TakenBranch> Branches;
  std::vector<DataAccess> Accesses;
  /// It ended because the log was full, not at code that it could not follow.
  bool Full = false;
  /// How long the translated code ran, without stops and waits for translation.
  /// That is several times as long as the original would have. 0 if unknown.
  std::chrono::nanoseconds Running{};
};

} // namespace tma
