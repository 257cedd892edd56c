#include "profiler/diagnose/model/Pipeline.h"

#include <cmath>

using namespace llvm;

namespace tma::model {
namespace {

/// Multiplying by one of these confines a delay to the cores that have it.
constexpr Cycles FrontendCores = {0, 1, 1, 1};
constexpr Cycles MispredictingCores = {0, 0, 1, 1};
constexpr Cycles RealCore = {0, 0, 0, 1};

// What current x86 cores have in common, roughly.
/// Schedulers and load queues fill before the reorder buffer does.
constexpr double UsableWindow = 0.6;
constexpr unsigned StoreQueue = 56;
constexpr unsigned OverlappingStoreMisses = 4;
constexpr float FetchQueueCycles = 8;
constexpr float FetchCycles = 1;
/// Also for a return or an indirect jump.
constexpr float CallCycles = 2;
/// A jump in code that has outgrown the nearest branch target buffer.
constexpr float FarJumpCycles = 3;
constexpr float DecodeCycles = 0.25;
/// Of a line's latency, what the frontend waits though it fetches ahead.
constexpr double FetchExposure = 0.25;
/// The part of a measured mispredict that goes to resolving the branch.
constexpr double ResolveCycles = 3;
constexpr float ForwardingCycles = 4;
constexpr float AtomicCycles = 10;
/// A string instruction is microcode, which then moves a line a cycle.
constexpr float RepeatedStartCycles = 20;
constexpr float PrefetchLeadCycles = 200;
constexpr float HiddenStreamWeight = 0.5;
/// A dirty line has to go back as well.
constexpr float WriteBackFactor = 1.5;

Cycles later(Cycles A, Cycles B) { return A > B ? A : B; }

/// Entries are taken in turn, and each is free again at some time.
class Queue {
public:
  explicit Queue(double Size) : FreeAt(std::max(std::lround(Size), 1L)) {}

  Cycles nextFree() const { return FreeAt[Next]; }
  void holdUntil(Cycles Time) {
    FreeAt[Next] = Time;
    Next = Next + 1 == FreeAt.size() ? 0 : Next + 1;
  }

private:
  std::vector<Cycles> FreeAt;
  size_t Next = 0;
};

/// The latest values stored under a few keys.
template <typename T> class Recent {
public:
  const T *find(uint64_t Key) const {
    const auto &[Held, Value] = Entries[Key % Size];
    return Held == Key ? &Value : nullptr;
  }
  void set(uint64_t Key, T Value) { Entries[Key % Size] = {Key, Value}; }

private:
  static constexpr size_t Size = 1021;
  std::vector<std::pair<uint64_t, T>> Entries{Size, {UINT64_MAX, T{}}};
};

class Simulation {
public:
  Simulation(const Script &S, const MachineLimits &Limits,
             const OperationDecoder &Core)
      : Limits(Limits), Fetches(S.Fetches), Touches(S.Touches), Uses(S.Uses),
        PortFree(Core.ports()), Window(Core.window() * UsableWindow),
        FillBuffers(Limits.OverlappingMisses) {}

  float run(const Execution &E) {
    Current = E.At;
    const Operation &Op = Current->Op;
    const float Slots = slotCycles(E);
    fetch(E);
    Dispatched = later(later(Dispatched + Slots, Fetched), Window.nextFree());

    Awaited.reset();
    const Cycles PortsFree = reservePorts(Op);
    const Cycles Loaded = load(E) + Op.LoadLatency;
    const Cycles Operands = later(Loaded, readyTime(Op.Inputs));
    const Cycles Done =
        finish(later(Operands, PortsFree) + (Op.Latency - Op.LoadLatency));
    store(E, Done);
    if (E.IsMispredicted)
      Fetched = later(Fetched,
                      (Done + float(Limits.MispredictCycles - ResolveCycles)) *
                          MispredictingCores);
    retire(Done, Slots, PortsFree[Ideal] > Operands[Ideal]);
    Previous = &E;
    return Retired[Real];
  }

private:
  /// A line on its way to the first cache.
  struct Fill {
    float Arrives = 0;
    Bucket Cause = Bucket::L1Bound;
    const Spot *Culprit = nullptr;
  };

  void blame(const Spot *Culprit, Bucket Cause, double Weight) {
    if (Weight > 0)
      Current->Owner->Blame[{Culprit, Cause}] += Weight;
  }

  float slotCycles(const Execution &E) const {
    if (Current->Op.Kind == Operation::Repeated)
      return RepeatedStartCycles + float(E.Touches);
    const bool IsFused = Previous && Previous->At->Op.Fuses &&
                         Current->Leaves == FlowGraph::Flow::Branch;
    return IsFused ? 0 : Current->Op.Slots / float(Limits.Width);
  }

  double latencyOf(Level From) const {
    return std::array{Limits.L1Cycles, Limits.L2Cycles, Limits.L3Cycles,
                      Limits.MemoryCycles}[size_t(From)];
  }

  float transferOf(Level From) const {
    return float(CacheLineBytes * Limits.CyclesPerSecond /
                 std::array{Limits.L1BytesPerSecond, Limits.L2BytesPerSecond,
                            Limits.L3BytesPerSecond,
                            Limits.MemoryBytesPerSecond}[size_t(From)]);
  }

  void fetch(const Execution &E) {
    float Waiting = 0;
    for (const LineTouch &T : Fetches.take_front(E.Fetches)) {
      CodeFrom = T.From;
      if (T.From > Level::Second)
        Waiting += float(FetchExposure * latencyOf(Level(int(T.From) - 1)));
    }
    Fetches = Fetches.drop_front(E.Fetches);
    Fetched = later(Fetched, Dispatched - FetchQueueCycles);

    float Feeding = CodeFrom == Level::First ? 0 : DecodeCycles;
    if (Previous && (Previous->Jumps || E.Fetches))
      startFetch();
    Fetched += (Waiting + Feeding) * FrontendCores;
    blame(Current, Bucket::InstructionCache, Waiting);
    blame(Current, Bucket::FetchBandwidth, Feeding);
    if (Previous && Previous->IsMispredicted)
      blame(Previous->At, Bucket::BranchMispredicts, 1);
  }

  /// A fetch ends at a jump or with its line. No layout of the code makes a
  /// jump free, so even the ideal core pays for one.
  void startFetch() {
    Cycles Least = FetchCycles * FrontendCores;
    if (Previous->Jumps) {
      const bool IsDirect =
          is_contained({FlowGraph::Flow::Branch, FlowGraph::Flow::Jump},
                       Previous->At->Leaves);
      Least = Cycles{} + (IsDirect ? FetchCycles : CallCycles);
      if (CodeFrom != Level::First)
        Least = later(Least, FarJumpCycles * FrontendCores);
      blame(Previous->At, Bucket::Ports,
            LastFetch[Ideal] + Least[Ideal] - Dispatched[Ideal]);
    }
    blame(Previous->At, Bucket::FetchBandwidth,
          Least[WithFrontend] - Least[Ideal]);
    Fetched = later(Fetched, LastFetch + Least);
    LastFetch = Least > 0 ? Fetched : LastFetch;
  }

  Cycles readyTime(RegisterSet Needed) const {
    Cycles Time = Dispatched;
    for (; Needed; Needed &= Needed - 1)
      Time = later(Time, Ready[countr_zero(Needed)]);
    return Time;
  }

  /// Only throughput is modelled: an instruction that waits for its inputs
  /// must not hold up later ones.
  Cycles reservePorts(const Operation &Op) {
    Cycles Start = Dispatched;
    for (const auto [Port, Busy] : Op.Ports) {
      Start = later(Start, PortFree[Port]);
      PortFree[Port] = later(PortFree[Port], Dispatched) + Busy;
    }
    return Start;
  }

  Fill request(const LineTouch &T, const DataUse &Use, float Asked) {
    const float Transfer =
        transferOf(T.From) * (Use.Writes ? WriteBackFactor : 1);
    const float Earliest =
        T.Streams ? Dispatched[Real] - PrefetchLeadCycles : Dispatched[Real];
    BusFree = std::max(BusFree, Earliest) + Transfer;
    Current->Owner->Traffic += Transfer;
    if (T.From == Level::Beyond) {
      Current->Owner->Done.MemoryBytes += CacheLineBytes * (Use.Writes ? 2 : 1);
      Current->L3Misses += !T.Streams;
    }

    Fill Line{BusFree,
              std::array{Bucket::L1Bound, Bucket::L2Bound, Bucket::L3Bound,
                         Bucket::DramBandwidth}[size_t(T.From)],
              Current};
    if (T.Streams) {
      // If the loop proves slower than simulated, the stream is the suspect.
      blame(Current, Line.Cause, Transfer * HiddenStreamWeight);
      return Line;
    }
    // The latency of memory was measured with its page walk.
    const double Walk =
        T.MissesTlb && T.From != Level::Beyond ? Limits.L3Cycles : 0;
    // A burst does not log where prefetches point, so they are taken to be apt.
    if (Prefetching == Current->Owner)
      Asked -= float(latencyOf(T.From));
    Queue &Buffers = Use.Reads ? FillBuffers : StoreMisses;
    const float Start = std::max(Asked, Buffers.nextFree()[Real]);
    const float Answered =
        Start + float(latencyOf(T.From) + Walk - Limits.L1Cycles);
    Buffers.holdUntil(Answered * RealCore);
    if (T.From == Level::Beyond && Answered > BusFree)
      Line.Cause = Bucket::DramLatency;
    else if (Walk > latencyOf(T.From))
      Line.Cause = Bucket::DataTlb;
    Line.Arrives = std::max(BusFree, Answered);
    return Line;
  }

  /// When all that it reads is at hand. Lines to be written are asked for too.
  Cycles load(const Execution &E) {
    const Cycles Addressed = readyTime(Current->Op.AddressInputs);
    Cycles AtHand = Addressed;
    for (const auto &[T, Use] :
         zip(Touches.take_front(E.Touches), Uses.take_front(E.Touches))) {
      if (T.From != Level::First)
        Fills.set(T.Line, request(T, Use, Addressed[Real]));
      if (!Use.Reads)
        continue;
      if (const Cycles *Stored = Stores.find(Use.Address))
        AtHand =
            later(AtHand, *Stored + ForwardingCycles - Current->Op.LoadLatency);
      if (const Fill *Line = Fills.find(T.Line);
          Line && Line->Arrives > AtHand[Real]) {
        AtHand[Real] = Line->Arrives;
        Awaited = *Line;
      }
    }
    return AtHand;
  }

  /// Applies what is particular to some instructions, and writes registers.
  Cycles finish(Cycles Done) {
    const Operation &Op = Current->Op;
    if (Op.Kind == Operation::Push)
      Pushed.push_back(readyTime(Op.Inputs));
    else if (Op.Kind == Operation::Pop)
      Done = Pushed.empty() ? Dispatched
                            : later(Dispatched, Pushed.pop_back_val());
    else if (Op.Kind == Operation::Atomic)
      Done = later(Done, later(Retired, Committed) + AtomicCycles);
    else if (Op.Kind == Operation::Prefetch)
      Prefetching = Current->Owner;
    for (RegisterSet Left = Op.Outputs; Left; Left &= Left - 1)
      Ready[countr_zero(Left)] = Done;
    return Done;
  }

  /// A store retires at once, but keeps its entry until its line has come.
  void store(const Execution &E, Cycles Done) {
    for (const auto &[T, Use] :
         zip(Touches.take_front(E.Touches), Uses.take_front(E.Touches))) {
      if (!Use.Writes)
        continue;
      // The latency of a store is that of its forwarding.
      Stores.set(Use.Address, Use.Reads ? Done - ForwardingCycles / 2
                                        : readyTime(Current->Op.Inputs));
      Committed = later(Committed, Done);
      const Fill *Line = Fills.find(T.Line);
      if (Line && Line->Arrives > Committed[Real]) {
        blame(Line->Culprit, Use.Reads ? Line->Cause : Bucket::StoreBound,
              Line->Arrives - Committed[Real]);
        Committed[Real] = Line->Arrives;
      }
      Dispatched = later(Dispatched, StoreEntries.nextFree());
      StoreEntries.holdUntil(Committed);
    }
    Touches = Touches.drop_front(E.Touches);
    Uses = Uses.drop_front(E.Touches);
  }

  void retire(Cycles Done, float Slots, bool WaitedForPort) {
    const Cycles Unhindered = Retired + Slots;
    const Cycles Stall = later(Done, Unhindered) - Unhindered;
    Retired = Unhindered + Stall;
    if (Slots > 0)
      Window.holdUntil(Retired);

    Region &R = *Current->Owner;
    R.Retiring += Slots;
    Current->Retiring += Slots;
    ++R.Done.Instructions;
    R.Done.Flops += Current->Op.Flops;
    // The first instruction only shows how long the pipeline is.
    for (const Core C : {Ideal, WithFrontend, WithMispredicts, Real})
      R.Spent[C] += Slots + (Previous ? Stall[C] : 0);
    if (Awaited)
      blame(Awaited->Culprit, Awaited->Cause, Stall[Real]);
    blame(Current,
          Current->Op.Kind == Operation::Divide ? Bucket::Divider
          : WaitedForPort                       ? Bucket::Ports
                                                : Bucket::DependencyChain,
          Stall[Ideal]);
  }

  const MachineLimits &Limits;
  /// What is left of the script's.
  ArrayRef<LineTouch> Fetches, Touches;
  ArrayRef<DataUse> Uses;
  Spot *Current = nullptr;
  const Execution *Previous = nullptr;

  Cycles Fetched{}, LastFetch{}, Dispatched{}, Retired{}, Committed{};
  Level CodeFrom = Level::First;
  std::array<Cycles, 8 * sizeof(RegisterSet)> Ready{};
  std::vector<Cycles> PortFree;
  /// Saved registers, whose traffic a burst does not log.
  SmallVector<Cycles, 32> Pushed;
  Queue Window, FillBuffers, StoreEntries{StoreQueue},
      StoreMisses{OverlappingStoreMisses};
  const Region *Prefetching = nullptr;
  Recent<Cycles> Stores;
  Recent<Fill> Fills;
  float BusFree = 0;
  /// The line that the current instruction had to wait for.
  std::optional<Fill> Awaited;
};

} // namespace

std::vector<float> simulate(const Script &S, const MachineLimits &Limits,
                            const OperationDecoder &Core) {
  Simulation Cores(S, Limits, Core);
  std::vector<float> Retired;
  Retired.reserve(S.Executions.size());
  for (const Execution &E : S.Executions)
    Retired.push_back(Cores.run(E));
  return Retired;
}

} // namespace tma::model
