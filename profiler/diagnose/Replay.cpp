#include "profiler/diagnose/Replay.h"

#include "profiler/diagnose/LoopPasses.h"

#include "llvm/ADT/Hashing.h"

using namespace llvm;

namespace tma {
namespace {

using Flow = FlowGraph::Flow;
using Function = CodeModel::Function;

/// One call of a function, as far as the trace shows it.
struct Activation {
  Function *Running = nullptr;
  /// Outermost first.
  SmallVector<uint32_t, 4> Loops;
  CodeAddress ReturnsTo;
  /// The way here from the innermost loop among the callers: its first call,
  /// and a hash of all its calls.
  uint32_t Call = NoIndex;
  uint64_t Context = 0;

  uint32_t call() const { return Loops.empty() ? Call : NoIndex; }
  uint64_t context() const { return Loops.empty() ? Context : 0; }
};

class Replayer {
public:
  Replayer(CodeModel &Code, AccessTally &Tally) : Code(Code), Passes(Tally) {}

  void run(const Trace &T) {
    // The burst itself stands in for any loop that began before it.
    Passes.enter(NoIndex, 0);
    ArrayRef<DataAccess> Accesses = T.Accesses;
    for (const Trace::Stretch &S : T.Stretches) {
      follow(S, Accesses.take_front(S.Accesses));
      Accesses = Accesses.drop_front(S.Accesses);
    }
    while (!Stack.empty())
      popActivation();
    Passes.leave();
  }

private:
  void follow(const Trace::Stretch &S, ArrayRef<DataAccess> Accesses) {
    if (std::exchange(Returning, false))
      returnTo(S.First);
    if (Stack.empty())
      Stack.emplace_back();
    Function *F = Stack.back().Running;
    if (!F || F->Module != S.First.Module ||
        !F->Graph.contains(S.First.Address)) {
      leaveLoops();
      F = Stack.back().Running = Code.functionAt(S.First);
    }
    if (!F || S.Last < S.First.Address || !F->Graph.contains(S.Last))
      return;

    const FlowGraph &G = F->Graph;
    const uint32_t First = G.stepAt(S.First.Address);
    uint32_t Step = First;
    for (; G.addressOf(Step) <= S.Last; ++Step) {
      const uint32_t Block = G.steps()[Step].Block;
      if (const bool AtTop = Step == G.firstStepOf(Block);
          AtTop || Step == First)
        reach(Block, AtTop);
      for (;
           !Accesses.empty() && Accesses[0].Instruction < G.addressOf(Step + 1);
           Accesses = Accesses.drop_front())
        access(*F, Step, Accesses[0]);
    }
    ++F->TracedChange[First];
    --F->TracedChange[Step];
    leaveBy(*F, Step - 1);
  }

  void reach(uint32_t Block, bool AtTop) {
    Activation &A = Stack.back();
    const FlowGraph &G = A.Running->Graph;
    while (!A.Loops.empty() && !G.isWithin(Block, A.Loops.back())) {
      A.Loops.pop_back();
      Passes.leave();
    }
    const uint32_t Current = A.Loops.empty() ? NoIndex : A.Loops.back();
    if (AtTop && Current != NoIndex && G.loops()[Current].Header == Block) {
      ++Code.loop(*A.Running, Current).Iterations;
      Passes.iterate();
    }
    enterLoops(G.blocks()[Block].Loop, Current);
  }

  void enterLoops(uint32_t Loop, uint32_t Current) {
    if (Loop == Current)
      return;
    Activation &A = Stack.back();
    enterLoops(A.Running->Graph.loops()[Loop].Parent, Current);
    MachineLoop &Counts = Code.loop(*A.Running, Loop);
    ++Counts.Entries;
    ++Counts.Iterations;
    Passes.enter(A.call(), A.context());
    A.Loops.push_back(Loop);
  }

  void access(Function &F, uint32_t Step, const DataAccess &D) {
    const uint32_t Number = F.FirstNumber + Step;
    // Symbolised now, so that this is not left for when the program has ended.
    if (uint8_t &Seen = F.Accesses[Step]; Seen < AccessTally::MinAccesses) {
      if (++Seen == AccessTally::MinAccesses)
        Code.instruction(Number);
    }
    const Activation &A = Stack.back();
    Passes.access({{Number, A.call(), D.Operand},
                   A.context() + D.Lane,
                   D.Address,
                   D.Bytes,
                   D.Reads,
                   D.Writes});
  }

  void leaveBy(Function &F, uint32_t Step) {
    const Flow How = F.Graph.steps()[Step].Leaves;
    Returning = How == Flow::Return;
    if (How != Flow::Call)
      return;
    const Activation &Caller = Stack.back();
    const uint32_t Number = F.FirstNumber + Step;
    Stack.push_back({.ReturnsTo = {F.Module, F.Graph.addressOf(Step + 1)},
                     .Call = Caller.Loops.empty() ? Caller.Call : Number,
                     .Context = hash_combine(Caller.context(), Number)});
  }

  /// An exception or longjmp may have left several calls at once.
  void returnTo(CodeAddress Target) {
    for (bool Found = false; !Found && !Stack.empty(); popActivation())
      Found = Stack.back().ReturnsTo == Target;
  }

  void leaveLoops() {
    for (auto &Loops = Stack.back().Loops; !Loops.empty(); Loops.pop_back())
      Passes.leave();
  }

  void popActivation() {
    leaveLoops();
    Stack.pop_back();
  }

  CodeModel &Code;
  LoopPasses Passes;
  std::vector<Activation> Stack;
  bool Returning = false;
};

} // namespace

void replay(const Trace &T, CodeModel &Code, AccessTally &Tally) {
  Replayer(Code, Tally).run(T);
}

} // namespace tma
