#include "profiler/collect/bursts/x86_64/SourceBlock.h"

#include "llvm/Support/MathExtras.h"

using namespace llvm;

namespace tma::x86 {

SourceBlock::SourceBlock(uint64_t Start, ArrayRef<uint64_t> Memory,
                         function_ref<bool(uint64_t)> EndsBefore) {
  Memory = Memory.take_front(MostWords);
  const uint64_t First = alignDown(Start, sizeof(uint64_t));
  const ArrayRef Bytes(reinterpret_cast<const uint8_t *>(Memory.data()),
                       Memory.size() * sizeof(uint64_t));

  // The block's entry needs rcx for itself.
  auto Free = static_cast<GprSet>(~setOf(Rsp, Rcx));
  uint64_t At = Start;
  while (At - First < Bytes.size() && Instructions.size() < MostInstructions &&
         !EndsBefore(At)) {
    Instructions.resize_for_overwrite(Instructions.size() + 1);
    Instruction &I = Instructions.back();
    Free &= I.decode(At, Bytes.drop_front(At - First)) ? ~I.usedRegisters() : 0;
    if (popcount(Free) < 2 || countr_zero(Free) > Rdi) {
      Instructions.pop_back();
      break;
    }
    Scratch = static_cast<Gpr>(countr_zero(Free));
    Record = static_cast<Gpr>(Log2_32(Free));
    At = I.end();
    if (I.Kind != Flow::Straight)
      break;
  }
  Words = Memory.take_front(divideCeil(At - First, sizeof(uint64_t)));
}

} // namespace tma::x86
