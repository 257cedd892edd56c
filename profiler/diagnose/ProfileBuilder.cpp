#include "profiler/diagnose/ProfileBuilder.h"

#include "profiler/diagnose/HotBlocks.h"
#include "profiler/diagnose/Replay.h"

#include "llvm/ADT/SmallVectorExtras.h"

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
    Shared.addModule(Image);
  });
  return Modules++;
}

void ProfileBuilder::addSample(ArrayRef<CodeAddress> Stack, uint64_t Weight) {
  Stacks.add(Stack, Weight);
  Shares.noteSample(Weight);
}

void ProfileBuilder::addTrace(Trace T) {
  ++WaitingTraces;
  Worker.async([this, Share = Shares.claim(),
                T = std::make_shared<Trace>(std::move(T))] {
    Legs.addBurst(*T, Share);
    Simulated.addPath(replay(*T, Code, Tally));
    Shared.addTrace(T);
    --WaitingTraces;
  });
}

void ProfileBuilder::addBranchBurst(Trace T) {
  Worker.async([this, Share = Shares.claim(), T = std::move(T)] {
    Legs.addBurst(T, Share);
  });
}

std::shared_future<void> ProfileBuilder::startBatch() {
  const auto Tasks =
      std::make_shared<decltype(Batch)>(std::exchange(Batch, {}));
  return Worker.async([Tasks] {
    for (auto &Task : std::exchange(*Tasks, {}))
      Task();
  });
}

void ProfileBuilder::addToBatch(unique_function<void()> Task) {
  constexpr size_t FullBatch = 4096;
  Batch.push_back(std::move(Task));
  if (Batch.size() < FullBatch)
    return;
  // A file is read faster than the worker follows, and must not pile up here.
  if (LastFullBatch.valid())
    LastFullBatch.wait();
  LastFullBatch = startBatch();
}

void ProfileBuilder::addBranchTrace(Trace T, double Weight) {
  addToBatch([this, Weight, T = std::move(T)] {
    if (Weight > 0)
      Legs.addRecord(T, Weight);
    replay(T, Code, Tally);
  });
}

void ProfileBuilder::addAccess(SampledAccess Access) {
  addToBatch([this, Access = std::move(Access)] { Shared.addSample(Access); });
}

void ProfileBuilder::locate(ArrayRef<CodeAddress> Places) {
  Worker.async([this, Places = Places.vec()] {
    for (const CodeAddress Place : Places)
      if (Place.Module != NoIndex)
        Code.instructionAt(Place);
  });
}

void ProfileBuilder::addRegisters(pid_t Thread, CodeAddress At,
                                  const model::RegisterValues &Values,
                                  uint32_t Weight) {
  addToBatch([=, this] { Simulated.addSample(Thread, At, Values, Weight); });
}

void ProfileBuilder::setLimits(const MachineLimits &Limits) {
  Worker.async([this, Limits] { Simulated.setLimits(Limits); });
}

void ProfileBuilder::flush() {
  if (!Batch.empty())
    startBatch();
  const auto New = ArrayRef(Stacks.nodes()).drop_front(FlushedNodes);
  if (New.empty())
    return;
  FlushedNodes += New.size();
  locate(map_to_vector(New, std::mem_fn(&StackNode::Code)));
}

Profile ProfileBuilder::finish() {
  if (Stacks.nodes().empty())
    Events.supplyStacks(Stacks);
  flush();
  Worker.wait();
  Legs.store(P);
  P.Stacks = Stacks.nodes();
  for (const StackNode &Node : P.Stacks)
    if (Node.Samples && Node.Code.Module != NoIndex)
      Code.instructionAt(Node.Code).Samples += Node.Samples;
  Tally.store([&](uint32_t Number) -> Instruction & {
    return Code.instruction(Number);
  });
  P.Events = Events.store(Code);
  P.Shared = Shared.finish();
  Simulated.finish(P);
  storeHotBlocks(Code, P);
  Code.finish();
  Events.storeBranchRates(P);
  return std::move(P);
}

} // namespace tma
