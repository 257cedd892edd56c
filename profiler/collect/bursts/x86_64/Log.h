// The log that translated code writes: one record for each block that it
// enters. A record is the block's number, then one slot for each address that
// the block computes. Branches need no slots, since the next record tells
// where each went.
#pragma once

#include "profiler/collect/bursts/Burst.h"
#include "profiler/collect/bursts/x86_64/Instruction.h"

#include <vector>

namespace tma::x86 {

/// How to turn the slots of one memory operand into accesses.
struct LoggedOperand {
  enum class Form : uint8_t {
    Plain,        ///< The address.
    Repeated,     ///< The first address, then the count in rcx.
    Searching,    ///< The same, but it may stop short of the count.
    VectorMask,   ///< The base, the indices, then a vector whose signs pick
                  ///< lanes.
    RegisterMask, ///< The base, the indices, then a k register.
  };
  enum class Segment : uint8_t { None, Fs, Gs };
  /// Slots that each vector takes.
  static constexpr unsigned IndexSlots = 8, MaskSlots = 4;

  /// Complete but for the address and the lane.
  DataAccess Access;
  uint16_t Slot = 0;
  /// Of its instruction in the block.
  uint8_t Position = 0;
  Form Shape = Form::Plain;
  Segment Base = Segment::None;
  bool Has32BitAddress = false;
  uint8_t Lanes = 0;
  uint8_t IndexBytes = 0;
  uint8_t Scale = 0;
};

/// How to read the records of one block.
struct RecordFormat {
  uint64_t Start = 0;
  uint64_t LastInstruction = 0;
  uint64_t End = 0;
  /// Of a direct branch; otherwise 0.
  uint64_t Target = 0;
  Flow Kind = Flow::Straight;
  uint16_t Slots = 1;
  std::vector<LoggedOperand> Operands;
};

/// As a count of instructions: all of the block's.
constexpr uint8_t WholeBlock = UINT8_MAX;

/// What a log does not say itself.
struct LogEnding {
  /// The first instruction that did not run.
  uint64_t Pc = 0;
  /// How many instructions of the last record's block did.
  uint8_t Completed = WholeBlock;
  uint64_t FsBase = 0;
  uint64_t GsBase = 0;
};

/// Nothing if the log is empty, or if the program has scribbled over it. Ran is
/// given the number of each record's block.
std::optional<Burst>
decodeLog(llvm::ArrayRef<uint64_t> Log, llvm::ArrayRef<RecordFormat> Formats,
          const LogEnding &Ending, Burst::Detail Kept = Burst::Detail::Accesses,
          llvm::function_ref<void(uint32_t)> Ran = nullptr);

} // namespace tma::x86
