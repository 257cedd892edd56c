#include "profiler/profile/Slices.h"

#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace tma {
namespace {

/// The nodes of the stack tree that end at one instruction.
struct Callers {
  SmallVector<const StackNode *, 1> Nodes;
  double Samples = 0;
};
using SampledCode = std::map<uint64_t, Callers>;

void addSlices(std::vector<Slice> &Slices, CodeAddress Code,
               const Callers &From, double Samples) {
  for (const StackNode *Node : From.Nodes) {
    const double Fraction = static_cast<double>(Node->Samples) / From.Samples;
    Slices.push_back({Code, Node->Caller, Fraction, Samples * Fraction});
  }
}

void sliceModule(const Profile &P, uint32_t Index, const SampledCode &Sampled,
                 std::vector<Slice> &Slices) {
  const Module &M = P.Modules[Index];
  double Samples = 0, Modelled = 0;
  for (const auto &[Address, From] : Sampled)
    if (M.Instructions.contains(Address))
      Samples += From.Samples;
    else
      addSlices(Slices, {Index, Address}, From, From.Samples);
  for (const Instruction &I : make_second_range(M.Instructions))
    Modelled += totalOf(I.Time);

  for (const auto &[Address, I] : M.Instructions) {
    auto Lender = Sampled.lower_bound(Address);
    if (Lender == Sampled.end() ||
        (Lender != Sampled.begin() &&
         holderOf(P.instructionAt({Index, Lender->first})) != holderOf(&I)))
      --Lender;
    const double Own = Lender->first == Address ? Lender->second.Samples : 0;
    addSlices(Slices, {Index, Address}, Lender->second,
              Modelled > 0 ? totalOf(I.Time) * Samples / Modelled : Own);
  }
}

} // namespace

uint32_t holderOf(const Instruction *Code) {
  return Code && !Code->Frames.empty() ? Code->Frames.back().Function : NoIndex;
}

std::vector<Slice> slicesOf(const Profile &P) {
  std::map<uint32_t, SampledCode> ByModule;
  for (const StackNode &Node : P.Stacks)
    if (Node.Samples > 0 && Node.Code.Module != NoIndex) {
      Callers &From = ByModule[Node.Code.Module][Node.Code.Address];
      From.Nodes.push_back(&Node);
      From.Samples += static_cast<double>(Node.Samples);
    }
  std::vector<Slice> Slices;
  for (const auto &[Index, Sampled] : ByModule)
    sliceModule(P, Index, Sampled, Slices);
  return Slices;
}

} // namespace tma
