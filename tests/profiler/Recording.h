// Recording programs in a scratch directory, and reading the result.
#pragma once

#include "profiler/collect/Recorder.h"
#include "tests/profiler/Scratch.h"

namespace tma {

class Recording : public Scratch {
protected:
  Recording() { Options.Program.Directory = Root; }

  const Profile &run(std::vector<std::string> Command) {
    Options.Program.Command = std::move(Command);
    return P = orThrow(record(Options));
  }

  /// The function that the instruction was inlined into; "?" if unknown.
  std::string functionOf(const Instruction *Code) const {
    const uint32_t Index = Code ? Code->Frames.back().Function : NoIndex;
    return Index == NoIndex ? "?" : P.Functions[Index];
  }

  /// The samples whose stack holds these functions, innermost first.
  uint64_t samplesIn(const std::vector<std::string> &Functions) const {
    uint64_t Total = 0;
    for (uint32_t Leaf = 0; Leaf < P.Stacks.size(); ++Leaf) {
      size_t Found = 0;
      for (uint32_t Node = Leaf; Node != NoIndex && Found < Functions.size();
           Node = P.Stacks[Node].Caller)
        Found += functionOf(P.instructionAt(P.Stacks[Node].Code)) ==
                 Functions[Found];
      Total += Found == Functions.size() ? P.Stacks[Leaf].Samples : 0;
    }
    return Total;
  }

  RecordOptions Options;
  Profile P;
};

} // namespace tma
