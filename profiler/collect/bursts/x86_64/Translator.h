// Writes translated code, and with it the map that leads back out.
#pragma once

#include "profiler/collect/bursts/x86_64/Assembler.h"
#include "profiler/collect/bursts/x86_64/Log.h"
#include "profiler/collect/bursts/x86_64/SourceBlock.h"

#include <deque>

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

/// A way out of a block. It asks the tracer for its target, until it is
/// overwritten with a jump to the translation of that.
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

  /// The last quarter is kept for code that is sure to run.
  bool hasRoom(bool ForGuess) const;
  /// The block will put Number at the head of its log records. It jumps
  /// straight to those of its successors for which EntryOf has an answer.
  using Lookup = llvm::function_ref<std::optional<Offset>(uint64_t)>;
  Translation translate(const SourceBlock &Source, uint32_t Number,
                        Offset NextInChain, Lookup EntryOf = nullptr);
  /// Where the next block goes.
  Offset end() const { return Out.here(); }
  /// Where a thread is sent to run the translation of State::Next.
  Offset entrance() const { return Enter; }
  /// Null if there is no code at that offset.
  const ResumePoint *resumePointAt(uint64_t At) const;

private:
  using Exiting = llvm::function_ref<void(uint64_t)>;

  void mark(uint64_t Pc, GprSet Borrowed = 0, uint8_t Completed = WholeBlock);
  void writeClock(Offset Sum);
  void writeLeave();
  Assembler::Forward writeWait();
  void writeDispatch();
  Offset declineFor(const SourceBlock &Source);
  void writeEntry(const SourceBlock &Source, uint32_t Number, unsigned Slots,
                  Offset Decline);
  void writeChecksum(const SourceBlock &Source);
  void writeLogging(const SourceBlock &Source, const Instruction &I,
                    const ZydisDecodedOperand &O, const LoggedOperand &Logged);
  void writeCopy(const Instruction &I, Gpr Scratch);
  void writeConditional(const Instruction &I, Exiting ExitTo);
  void writeTransfer(const Instruction &I, Gpr Scratch);
  void writeIndirectTarget(const Instruction &I, Gpr Scratch);
  void writeEnding(const SourceBlock &Source, Exiting ExitTo);
  Exit writeExit(uint64_t Target);

  Assembler Out;
  std::deque<ResumePoint> Points;
  Offset Leave = 0;
  Offset Wait = 0;
  Offset Enter = 0;
  Offset Dispatch = 0;
  /// By a block's Scratch and Record; 0 until one is needed.
  Offset Declines[NoGpr][NoGpr] = {};
};

} // namespace tma::x86
