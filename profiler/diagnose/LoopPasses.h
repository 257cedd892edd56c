// Follows the loops that a burst is in, and judges each access by the loop that
// decides whether its cache lines are reused.
#pragma once

#include "profiler/diagnose/AccessTally.h"
#include "profiler/diagnose/Lanes.h"

namespace tma {

class LoopPasses {
public:
  struct Access {
    /// Its Call is the one in the innermost loop that led to the instruction.
    Operand Op;
    /// Tells apart the chains of calls, and the lanes of a gather.
    uint64_t Context = 0;
    uint64_t Address = 0;
    uint32_t Bytes = 0;
    bool Reads = false;
    bool Writes = false;
    /// It is part of Context too.
    uint8_t Lane = 0;
  };

  explicit LoopPasses(AccessTally &Tally) : Tally(Tally) {}

  /// Call and Context tell how the loop was reached, as they do for an access.
  void enter(uint32_t Call, uint64_t Context);
  void iterate() { ++Passes.back().Iteration; }
  void access(const Access &A);
  void leave();

private:
  /// What a loop of a few trips made of a stream, kept until the loops around
  /// it have been heard.
  struct Opinion {
    AccessPattern Pattern;
    AccessTally::Entry *Subject = nullptr;
    AccessTally::Entry *Leader = nullptr;
  };
  struct Track {
    Stream Touched;
    Access First;
    std::optional<Opinion> Inner;
  };
  struct Pass {
    uint32_t Call = NoIndex;
    uint64_t Context = 0;
    uint32_t Iteration = 0;
    std::vector<Track> Tracks;
    llvm::DenseMap<uint64_t, uint32_t> Index{};

    Track &touch(const Access &A);
    std::vector<Lanes> gathers() const;
  };

  std::optional<Opinion> weigh(const Pass &P, const Track &T,
                               const std::optional<Judgement> &J);
  void unrollInto(Pass &Outer, const Pass &P, const Track &T,
                  const std::optional<Opinion> &View);

  AccessTally &Tally;
  std::vector<Pass> Passes;
};

} // namespace tma
