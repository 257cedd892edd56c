// The translated blocks of one process, linked to each other.
#pragma once

#include "profiler/collect/bursts/x86_64/Translator.h"
#include "profiler/collect/process/Registers.h"

#include "llvm/ADT/DenseMap.h"

namespace tma::x86 {

/// Change it only while no thread is running in it.
class CodeCache {
public:
  /// Memory is layout::Size bytes.
  explicit CodeCache(uint8_t *Memory);

  bool hasRoom() const { return Writer.hasRoom(); }
  bool isHalfEmpty() const { return Writer.isHalfEmpty(); }
  void add(const SourceBlock &Source);
  std::optional<Offset> entryFor(uint64_t Address) const;

  /// Empties the log and gives it room for Length slots.
  void startLog(unsigned Length);
  bool isLogFull() const { return state().Cursor >= 0; }

  /// Turns the registers of a thread that stopped in this cache, which it has
  /// mapped at Base, into those that it would have in the original code.
  LogEnding recover(Registers &R, uint64_t Base) const;
  std::optional<Burst> readLog(const LogEnding &Ending) const;

private:
  State &state() const { return *reinterpret_cast<State *>(Memory); }
  void link(Offset Exit, Offset Entry) { Assembler(Memory, Exit).jump(Entry); }

  uint8_t *Memory;
  Translator Writer;
  std::vector<RecordFormat> Formats;
  llvm::DenseMap<uint64_t, Offset> Entries;
  llvm::DenseMap<uint64_t, llvm::SmallVector<Offset, 2>> UnlinkedExits;
  Offset LogStart = layout::LogLimit;
};

} // namespace tma::x86
