#include "profiler/diagnose/Replay.h"

#include "profiler/diagnose/LoopPasses.h"

#include "llvm/ADT/Hashing.h"

using namespace llvm;

namespace tma {
namespace {

using Flow = FlowGraph::Flow;
using Function = CodeModel::Function;

/// A loop that is running. Its whole iterations so far span these steps of the
/// path.
struct OpenLoop {
  uint32_t Loop;
  uint32_t FirstTop = NoIndex;
  uint32_t LastTop = NoIndex;
};

/// One call of a function, as far as the trace shows it.
struct Activation {
  Function *Running = nullptr;
  /// Outermost first.
  SmallVector<OpenLoop, 4> Loops;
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

  Path run(const Trace &T) {
    Walked.Process = T.Process;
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
    return std::move(Walked);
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
      Walked.Steps.push_back({F, Step});
      for (;
           !Accesses.empty() && Accesses[0].Instruction < G.addressOf(Step + 1);
           Accesses = Accesses.drop_front())
        access(*F, Step, Accesses[0]);
    }
    Walked.Steps.back().Jumps = true;
    ++F->Jumps[Step - 1];
    ++F->TracedChange[First];
    --F->TracedChange[Step];
    leaveBy(*F, Step - 1);
  }

  void reach(uint32_t Block, bool AtTop) {
    Activation &A = Stack.back();
    const FlowGraph &G = A.Running->Graph;
    while (!A.Loops.empty() && !G.isWithin(Block, A.Loops.back().Loop))
      leaveLoop();
    const uint32_t Current = A.Loops.empty() ? NoIndex : A.Loops.back().Loop;
    if (AtTop && Current != NoIndex && G.loops()[Current].Header == Block) {
      ++Code.loop(*A.Running, Current).Iterations;
      Passes.iterate();
    }
    enterLoops(G.blocks()[Block].Loop, Current);
    if (AtTop && !A.Loops.empty() &&
        G.loops()[A.Loops.back().Loop].Header == Block) {
      OpenLoop &Open = A.Loops.back();
      Open.LastTop = Walked.Steps.size();
      Open.FirstTop = std::min(Open.FirstTop, Open.LastTop);
    }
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
    A.Loops.push_back({Loop});
  }

  void access(Function &F, uint32_t Step, const DataAccess &D) {
    const uint32_t Number = F.FirstNumber + Step;
    // Symbolised now, so that this is not left for when the program has ended.
    if (uint8_t &Seen = F.Accesses[Step]; Seen < AccessTally::MinAccesses) {
      if (++Seen == AccessTally::MinAccesses)
        Code.instruction(Number);
    }
    ++Walked.Steps.back().Accesses;
    Walked.Accesses.push_back(D);
    const Activation &A = Stack.back();
    Passes.access({{Number, A.call(), D.Operand},
                   A.context() + D.Lane,
                   D.Address,
                   D.Bytes,
                   D.Reads,
                   D.Writes,
                   D.Lane});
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

  void leaveLoop() {
    const OpenLoop Left = Stack.back().Loops.pop_back_val();
    if (Left.FirstTop < Left.LastTop)
      Walked.Loops.push_back(
          {Stack.back().Running, Left.Loop, Left.FirstTop, Left.LastTop});
    Passes.leave();
  }

  void leaveLoops() {
    while (!Stack.back().Loops.empty())
      leaveLoop();
  }

  void popActivation() {
    leaveLoops();
    Stack.pop_back();
  }

  CodeModel &Code;
  LoopPasses Passes;
  std::vector<Activation> Stack;
  bool Returning = false;
  Path Walked;
};

} // namespace

Path replay(const Trace &T, CodeModel &Code, AccessTally &Tally) {
  return Replayer(Code, Tally).run(T);
}

} // namespace tma
