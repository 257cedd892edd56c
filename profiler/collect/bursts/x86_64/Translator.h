// Writes translated code, and with it the map that leads back out.
#pragma once

#include "profiler/collect/bursts/x86_64/Assembler.h"
#include "profiler/collect/bursts/x86_64/Log.h"
#include "profiler/collect/bursts/x86_64/SourceBlock.h"

namespace tma::x86 {

/// From this offset up to the next point, a thread that stops is in the same
/// state as if it stood before the original instruction at Pc.
struct ResumePoint {
  /// As a Pc: the address is in State::Next. No direct branch reaches this far.
  static constexpr uint64_t InNext = uint64_t(1) << 63;

  uint64_t Pc;
  Offset From;
  /// The program's values of these are in State::Spills.
  GprSet Borrowed;
  /// Instructions that have run, of the block that was logged last.
  uint8_t Completed;
};

/// A way out of a block. It ends the burst, until it is overwritten with a
/// jump to the translation of its target.
struct Exit {
  Offset At;
  uint64_t Target;
};

struct Translation {
  Offset Entry = 0;
  RecordFormat Format;
  llvm::SmallVector<Exit, 2> Exits;
};

class Translator {
public:
  /// Starts the code area afresh, with the routines that all blocks share.
  explicit Translator(uint8_t *Memory);

  bool hasRoom() const;
  bool isHalfEmpty() const { return Out.here() < layout::Size / 2; }
  /// The block will put Number at the head of its log records.
  Translation translate(const SourceBlock &Source, uint32_t Number,
                        Offset NextInChain);
  /// Null if there is no code at that offset.
  const ResumePoint *resumePointAt(uint64_t At) const;

private:
  void mark(uint64_t Pc, GprSet Borrowed = 0, uint8_t Completed = WholeBlock);
  void writeLeave();
  void writeDispatch();
  Assembler::Forward writeEntry(const SourceBlock &Source, uint32_t Number,
                                unsigned Slots);
  void writeChecksum(const SourceBlock &Source);
  void writeLogging(const SourceBlock &Source, const Instruction &I,
                    const ZydisDecodedOperand &O, const LoggedOperand &Logged);
  void writeCopy(const Instruction &I, Gpr Scratch);
  void writeConditional(const Instruction &I, Translation &Result);
  void writeTransfer(const Instruction &I, Gpr Scratch);
  void writeIndirectTarget(const Instruction &I, Gpr Scratch);
  void writeEnding(const SourceBlock &Source, Translation &Result);
  Exit writeExit(uint64_t Target);

  Assembler Out;
  std::vector<ResumePoint> Points;
  Offset Leave = 0;
  Offset Dispatch = 0;
};

} // namespace tma::x86
