#include "profiler/profile/Profile.h"

#include "llvm/Support/xxhash.h"

namespace tma {

uint64_t hashSource(llvm::StringRef Contents) {
  return llvm::xxh3_64bits(Contents);
}

uint64_t Profile::totalSamples() const {
  uint64_t Total = 0;
  for (const StackNode &Node : Stacks)
    Total += Node.Samples;
  return Total;
}

const Instruction *Profile::instructionAt(CodeAddress Code) const {
  if (Code.Module == NoIndex)
    return nullptr;
  const auto &Instructions = Modules[Code.Module].Instructions;
  const auto Found = Instructions.find(Code.Address);
  return Found == Instructions.end() ? nullptr : &Found->second;
}

} // namespace tma
