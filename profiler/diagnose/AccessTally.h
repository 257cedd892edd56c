// What all the passes seen so far say about each memory operand.
#pragma once

#include "profiler/diagnose/LineCounter.h"
#include "profiler/diagnose/Spread.h"
#include "profiler/profile/Profile.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/SmallVector.h"

#include <deque>

namespace tma {

/// A memory operand, as one loop sees it. Instructions are numbered by whoever
/// reports them.
struct Operand {
  uint32_t Instruction = NoIndex;
  /// The call in the loop through which it was reached, if any.
  uint32_t Call = NoIndex;
  uint8_t Number = 0;
};

class AccessTally {
public:
  struct Entry;

  /// Fewer than this say nothing about a pattern.
  static constexpr unsigned MinAccesses = 8;

  /// Null once the tally is full.
  Entry *entryFor(Operand Op);

  /// One pass showed this pattern in so many accesses. The operand's footprint
  /// is that of Leader, on which those of its copies are counted.
  static void vote(Entry &E, const AccessPattern &Pattern, uint64_t Accesses,
                   const Entry &Leader);

  /// Sets Accesses and CalleeAccesses of each instruction that has any.
  void store(llvm::function_ref<Instruction &(uint32_t)> InstructionAt) const;

  struct Candidate {
    AccessPattern Pattern;
    uint64_t Votes = 0;
    const Entry *Leader = nullptr;
  };
  struct Entry {
    Operand Op;
    LineCounter Lines;
    /// Of its long passes.
    Spread Glimpses;
    llvm::SmallVector<Candidate, 1> Candidates;
  };

private:
  std::deque<Entry> Entries;
  llvm::DenseMap<std::tuple<uint32_t, uint32_t, uint8_t>, Entry *> Index;
};

} // namespace tma
