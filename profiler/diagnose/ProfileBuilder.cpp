#include "profiler/diagnose/ProfileBuilder.h"

#include "profiler/diagnose/Replay.h"

#include <sched.h>

using namespace llvm;

namespace tma {

ProfileBuilder::ProfileBuilder(std::string Directory) {
  P.Recorded.Directory = std::move(Directory);
  Worker.async([] {
    // A batch thread does not preempt the program when it wakes.
    const sched_param NoPriority{};
    sched_setscheduler(0, SCHED_BATCH, &NoPriority);
  });
}

uint32_t ProfileBuilder::addModule(std::string Path,
                                   std::shared_ptr<const ElfImage> Image) {
  Worker.async([this, Path = std::move(Path), Image = std::move(Image)] {
    Code.addModule(Path, Image);
  });
  return Modules++;
}

void ProfileBuilder::addSample(ArrayRef<CodeAddress> Stack, uint64_t Weight) {
  Stacks.add(Stack, Weight);
}

void ProfileBuilder::addTrace(Trace T) {
  ++WaitingTraces;
  Worker.async([this, T = std::make_shared<Trace>(std::move(T))] {
    replay(*T, Code, Tally);
    --WaitingTraces;
  });
}

void ProfileBuilder::flush() {
  const auto New = ArrayRef(Stacks.nodes()).drop_front(FlushedNodes);
  if (New.empty())
    return;
  FlushedNodes += New.size();
  Worker.async([this, Nodes = New.vec()] {
    for (const StackNode &Node : Nodes)
      if (Node.Code.Module != NoIndex)
        Code.instructionAt(Node.Code);
  });
}

Profile ProfileBuilder::finish() {
  flush();
  Worker.wait();
  P.Stacks = Stacks.nodes();
  for (const StackNode &Node : P.Stacks)
    if (Node.Samples && Node.Code.Module != NoIndex)
      Code.instructionAt(Node.Code).Samples += Node.Samples;
  Tally.store([&](uint32_t Number) -> Instruction & {
    return Code.instruction(Number);
  });
  Code.finish();
  return std::move(P);
}

} // namespace tma
