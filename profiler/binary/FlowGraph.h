// The basic blocks and loops of one function's machine code.
#pragma once

#include "profiler/binary/LoopNesting.h"
#include "profiler/profile/Profile.h"

#include "llvm/ADT/ArrayRef.h"

namespace tma {

class FlowGraph {
public:
  /// How control leaves an instruction.
  enum class Flow : uint8_t {
    Next,
    Call,
    Return,
    Branch,
    Jump,
    Indirect,
    Trap
  };

  struct Step {
    uint32_t Offset; ///< From the start of the function.
    uint32_t Block;
    Flow Leaves;
    /// For a branch on equality, whether it jumps if the operands are equal.
    std::optional<bool> JumpsIfEqual;
    /// Of a direct jump or call: from the next instruction to its target.
    std::optional<int32_t> Distance;
  };
  struct Block {
    uint32_t LastStep = 0;
    uint32_t Loop = NoIndex; ///< The innermost one.
  };
  struct Loop {
    uint32_t Header; ///< A block.
    uint32_t Parent = NoIndex;
    /// The step that closes the loop, or else one that leaves it.
    uint32_t Latch = 0;
  };

  /// Code must not be empty.
  FlowGraph(uint64_t Start, llvm::ArrayRef<uint8_t> Code);

  /// The instructions, in the order of their addresses.
  llvm::ArrayRef<Step> steps() const { return Steps; }
  llvm::ArrayRef<Block> blocks() const { return Blocks; }
  /// Parents come first.
  llvm::ArrayRef<Loop> loops() const { return Loops; }

  bool contains(uint64_t Address) const { return Address - Start < Size; }
  /// The instruction that holds this byte of the function.
  uint32_t stepAt(uint64_t Address) const;
  uint32_t loopAt(uint64_t Address) const {
    return Blocks[Steps[stepAt(Address)].Block].Loop;
  }
  bool isWithin(uint32_t Block, uint32_t Loop) const;
  uint32_t firstStepOf(uint32_t Block) const {
    return Block == 0 ? 0 : Blocks[Block - 1].LastStep + 1;
  }
  /// One past the last step gives the end of the function.
  uint64_t addressOf(uint32_t Step) const {
    return Start + (Step < Steps.size() ? Steps[Step].Offset : Size);
  }
  /// Where a direct jump or call leads, in this function or not.
  uint64_t targetOf(uint32_t Step) const {
    return addressOf(Step + 1) + *Steps[Step].Distance;
  }

private:
  void nest(const LoopNesting &Nesting);
  void findLatches(const Successors &Graph);

  uint64_t Start;
  uint64_t Size;
  std::vector<Step> Steps;
  std::vector<Block> Blocks;
  std::vector<Loop> Loops;
};

} // namespace tma
