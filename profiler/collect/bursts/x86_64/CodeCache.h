// The translated blocks of one process, linked to each other.
#pragma once

#include "profiler/collect/bursts/x86_64/Translator.h"
#include "profiler/collect/process/Registers.h"

#include "llvm/ADT/DenseMap.h"

namespace tma::x86 {

/// Change it only while no thread is running in it, or while one waits.
class CodeCache {
public:
  /// Memory is layout::Size bytes.
  explicit CodeCache(uint8_t *Memory);

  bool hasRoom(bool ForGuess = false) const { return Writer.hasRoom(ForGuess); }
  /// Doubt is the Explorer's. Formats are valid until the next block is added.
  const RecordFormat &add(const SourceBlock &Source, unsigned Doubt);
  std::optional<Offset> entryFor(uint64_t Address) const;
  std::optional<unsigned> doubtOf(uint64_t Address) const;
  /// Null unless the block at this address was more doubtful until now.
  const RecordFormat *lowerDoubt(uint64_t Address, unsigned Doubt);

  /// Empties the log and gives it room for Length slots.
  void startLog(unsigned Length);
  bool isLogFull() const { return state().Cursor >= 0; }
  /// Since then, or since the last call.
  bool hasLogGrown();
  /// Since the log was started. 0 if a signal stopped the thread among them.
  std::chrono::nanoseconds timeInBlocks() const;
  /// A block has found its original changed.
  bool isStale() const { return state().Declined && !isLogFull(); }

  /// Where to send a thread that is at this address. If Serves, it waits for
  /// code that is not translated.
  Offset admit(uint64_t Address, bool Serves);
  /// The address for which the thread is waiting, if it is.
  std::optional<uint64_t> request() const;
  /// The thread goes on; or else it leaves and stops, now or at its next
  /// request.
  void answer(bool IsTranslated);

  /// Turns the registers of a thread that stopped in this cache, which it has
  /// mapped at Base, into those that it would have in the original code.
  LogEnding recover(Registers &R, uint64_t Base);
  /// Discovered is given the address of each block that had never run before.
  std::optional<Burst> readLog(const LogEnding &Ending, Burst::Detail Kept,
                               llvm::function_ref<void(uint64_t)> Discovered);

private:
  struct Block {
    Offset Entry;
    uint32_t Number : 24;
    uint32_t Doubt : 8;
  };
  const Block *blockAt(uint64_t Address) const;
  State &state() const { return *reinterpret_cast<State *>(Memory); }
  void link(Offset Exit, Offset Entry) { Assembler(Memory, Exit).jump(Entry); }

  uint8_t *Memory;
  Translator Writer;
  /// These two by number.
  std::vector<RecordFormat> Formats;
  std::vector<bool> HasRun;
  llvm::DenseMap<uint64_t, Block> Blocks;
  llvm::DenseMap<uint64_t, llvm::SmallVector<Offset, 2>> UnlinkedExits;
  Offset LogStart = layout::LogLimit;
  int64_t LastCursor = 0;
  bool WasInterrupted = false;
  /// One moment by two clocks, to learn the rate of the time-stamp counter.
  std::chrono::steady_clock::time_point Made = std::chrono::steady_clock::now();
  uint64_t MadeTicks = __builtin_ia32_rdtsc();
};

} // namespace tma::x86
