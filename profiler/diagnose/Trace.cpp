#include "profiler/diagnose/Trace.h"

#include <tuple>

namespace tma {

Trace::Trace(Burst Seen, llvm::function_ref<CodeAddress(uint64_t)> Resolve)
    : Process(Seen.Process), Thread(Seen.Thread),
      Accesses(std::move(Seen.Accesses)), Running(Seen.Running) {
  auto Next = Accesses.begin();
  const auto AddStretch = [&](uint64_t First, uint64_t Last) {
    Stretch &S = Stretches.emplace_back(Stretch{.First = Resolve(First)});
    S.Bias = First - S.First.Address;
    S.Last = Last - S.Bias;
    // Within a stretch accesses only move forward through the code.
    std::tuple Before(uint64_t{0}, uint8_t{0}, uint8_t{0});
    for (; Next != Accesses.end(); ++Next, ++S.Accesses) {
      const std::tuple Place(Next->Instruction, Next->Operand, Next->Lane);
      if (Place <= Before || Next->Instruction < First ||
          Next->Instruction > Last)
        break;
      Before = Place;
      Next->Instruction -= S.Bias;
    }
  };

  uint64_t First = Seen.Start;
  for (const TakenBranch &Branch : Seen.Branches) {
    AddStretch(First, Branch.From);
    First = Branch.To;
  }
  EndsMidway = Seen.End > First;
  if (EndsMidway)
    AddStretch(First, Seen.End - 1);
}

} // namespace tma
