// A run of the program's instructions that is translated as one.
#pragma once

#include "profiler/collect/bursts/x86_64/Instruction.h"

#include "llvm/ADT/STLFunctionalExtras.h"

namespace tma::x86 {

struct SourceBlock {
  /// With these, a block's translation and its log record have a bounded size.
  static constexpr size_t MostWords = 24;
  static constexpr size_t MostInstructions = 32;

  /// Takes instructions from Start up to the first branch. Memory begins
  /// at Start, rounded down to a word, and must outlive the block. It ends
  /// sooner before an address for which EndsBefore holds, or an instruction
  /// that cannot be translated, and so may be empty.
  SourceBlock(uint64_t Start, llvm::ArrayRef<uint64_t> Memory,
              llvm::function_ref<bool(uint64_t)> EndsBefore);

  uint64_t start() const { return Instructions.front().Address; }
  uint64_t end() const { return Instructions.back().end(); }

  llvm::SmallVector<Instruction, MostInstructions> Instructions;
  /// The aligned words that hold them. Reading these crosses into no other
  /// page.
  llvm::ArrayRef<uint64_t> Words;
  /// Two registers that no instruction of the block uses. Scratch is one of the
  /// first eight.
  Gpr Scratch = NoGpr;
  Gpr Record = NoGpr;
};

} // namespace tma::x86
