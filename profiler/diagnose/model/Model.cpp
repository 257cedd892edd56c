#include "profiler/diagnose/model/Model.h"

#include "profiler/diagnose/model/Apportion.h"
#include "profiler/diagnose/model/BranchPredictor.h"

#include "llvm/TargetParser/Host.h"

using namespace llvm;

namespace tma::model {
namespace {

using Flow = FlowGraph::Flow;

/// More of a burst would say little more, and take longer.
constexpr size_t MaxExecutions = 32 << 10;
constexpr size_t MaxTouches = 32 << 10;
/// A path says more about the caches once some others have followed it: at the
/// start, and in new code. Any that still wait at the end delay the report.
constexpr uint32_t FirstPaths = 8;
constexpr uint32_t PathsToKnowLoop = 3;
constexpr uint64_t LongestWait = 150; // Milliseconds.
constexpr size_t MaxWaiting = 64;
constexpr size_t MaxLines = 300'000;
constexpr size_t MaxThreads = 4096;

/// A burst starts with another's history, and a real predictor has met each
/// branch long before ours does.
constexpr unsigned JumpsToWarmUp = 24;
constexpr unsigned ExecutionsToLearn = 12;
/// Until then, one branch in so many counts as mispredicted.
constexpr unsigned UsualOdds = 40;

constexpr int64_t LongestPrefetchedStride = 2048;
constexpr double MicroOpCacheLines = 256;
constexpr double InstructionCacheLines = 512;

/// Lines of different address spaces must not meet.
uint64_t lineIn(uint64_t Space, uint64_t Address) {
  constexpr unsigned LineBits = 42;
  return (Space % (1 << 20)) << LineBits |
         Address / CacheLineBytes % (uint64_t{1} << LineBits);
}

LineTouch fetchOf(CodeAddress Code, const CodeModel::Function &In) {
  return {lineIn(Code.Module + 1, Code.Address), In.FirstNumber};
}

/// A burst joins a stream in its middle, so its first access is like the last.
bool keepsItsStride(Spot &S, uint64_t Address, uint32_t Path) {
  const auto Stride =
      static_cast<int64_t>(Address - std::exchange(S.LastAddress, Address));
  if (std::exchange(S.LastPath, Path) == Path)
    S.Streams = std::exchange(S.LastStride, Stride) == Stride &&
                Stride >= -LongestPrefetchedStride &&
                Stride <= LongestPrefetchedStride;
  return S.Streams;
}

void addTouches(Script &S, uint32_t Number, pid_t Process, const DataAccess &A,
                uint32_t Path) {
  Execution &E = S.Executions.back();
  const bool Streams = keepsItsStride(*E.At, A.Address, Path);
  const uint64_t Lines =
      divideCeil(A.Address % CacheLineBytes + A.Bytes, CacheLineBytes);
  for (uint64_t Line = 0; Line < Lines; ++Line, ++E.Touches) {
    const uint64_t Address = A.Address + Line * CacheLineBytes;
    S.Touches.push_back({lineIn(Process, Address), Number, Streams});
    S.Uses.push_back({Address, A.Reads, A.Writes});
  }
}

uint32_t numberOf(const Path::Step &Step) {
  return Step.In->FirstNumber + Step.Index;
}

} // namespace

Model::Model(CodeModel &Code) : Code(Code) {}
Model::~Model() = default;

Spot &Model::spotAt(const Path::Step &Step) {
  Spot *&Known = SpotsByNumber[numberOf(Step)];
  if (Known)
    return *Known;
  const FlowGraph &G = Step.In->Graph;
  const uint64_t Address = G.addressOf(Step.Index);
  const ArrayRef<uint8_t> Bytes = Step.In->bytesOf(Step.Index);
  Region &Owner = Regions[{Step.In->FirstNumber, G.loopAt(Address)}];
  Known = &Spots.emplace_back(Spot{.Op = Decoder->decode(Bytes),
                                   .Code = {Step.In->Module, Address},
                                   .Bytes = uint8_t(Bytes.size()),
                                   .Leaves = G.steps()[Step.Index].Leaves,
                                   .Owner = &Owner,
                                   .FirstPath = Paths});
  Owner.Spots.push_back(Known);
  return *Known;
}

void Model::predict(Execution &E, uint32_t Number, uint32_t Next, bool IsWarm) {
  Spot &S = *E.At;
  // Returns follow a stack of their calls, which is all but always right.
  if (is_contained({Flow::Branch, Flow::Indirect, Flow::Call}, S.Leaves)) {
    const bool IsRight = Predictor->predicts(Number, Next);
    if (IsWarm && S.Executions > ExecutionsToLearn) {
      E.IsMispredicted = !IsRight;
      ++S.Predictions;
      S.Mispredicts += !IsRight;
    } else if (S.Leaves == Flow::Branch) {
      E.IsMispredicted = ++UnlearntBranches % UsualOdds == 0;
    }
  }
  if (E.Jumps)
    Predictor->noteJump(Number, Next);
}

void Model::addPath(const Path &Traced) {
  if (!Decoder) {
    Decoder = std::make_unique<OperationDecoder>(sys::getHostCPUName());
    Predictor = std::make_unique<BranchPredictor>();
  }
  // A long run forgets, which also lets it follow the program's phases.
  if (Data.lines() + Text.lines() > MaxLines) {
    while (!Waiting.empty())
      simulateOldest();
    Data = Text = {};
  }

  Script &S = Waiting.emplace_back(Pending{.Loops = Traced.Loops}).Acts;
  ArrayRef<DataAccess> Accesses = Traced.Accesses;
  unsigned Jumps = 0;
  for (const auto &[Step, Next] :
       zip(ArrayRef(Traced.Steps).take_front(MaxExecutions),
           drop_begin(Traced.Steps, !Traced.Steps.empty()))) {
    if (S.Touches.size() > MaxTouches)
      break;
    Execution &E = S.Executions.emplace_back(
        Execution{.At = &spotAt(Step), .Jumps = Step.Jumps});
    ++E.At->Executions;
    if (const LineTouch Fetch = fetchOf(
            {Step.In->Module, E.At->Code.Address + E.At->Bytes - 1}, *Step.In);
        S.Fetches.empty() || S.Fetches.back().Line != Fetch.Line) {
      S.Fetches.push_back(Fetch);
      ++E.Fetches;
    }
    for (const DataAccess &A : Accesses.take_front(Step.Accesses))
      addTouches(S, numberOf(Step), Traced.Process, A, Paths);
    Accesses = Accesses.drop_front(Step.Accesses);
    Jumps += E.Jumps;
    predict(E, numberOf(Step), numberOf(Next), Jumps > JumpsToWarmUp);
  }
  Data.addBurst(S.Touches);
  Text.addBurst(S.Fetches);

  const auto Novel = count_if(S.Executions, [&](const Execution &E) {
    return E.At->FirstPath == Paths;
  });
  Waiting.back().Due = std::max(
      FirstPaths,
      Paths + (2 * size_t(Novel) > S.Executions.size() ? PathsToKnowLoop : 0));
  while (!Waiting.empty() &&
         (Limits ? Waiting.front().Due <= Paths : Waiting.size() > MaxWaiting))
    simulateOldest();
  ++Paths;
}

void Model::simulateOldest() {
  auto [S, Loops, Due, Milliseconds] = std::move(Waiting.front());
  Waiting.pop_front();
  const MachineLimits L = Limits.value_or(MachineLimits{});
  const auto Lines = [](uint64_t Bytes) {
    return double(Bytes) / CacheLineBytes;
  };
  Data.place(S.Touches, {Lines(L.L1Bytes), Lines(L.L2Bytes), Lines(L.L3Bytes)});
  Text.place(S.Fetches,
             {MicroOpCacheLines, InstructionCacheLines, Lines(L.L2Bytes)});
  const std::vector<float> Retired = simulate(S, L, *Decoder);

  for (const Path::Iterations &Run : Loops) {
    const size_t End = std::min<size_t>(Run.End, Retired.size());
    if (End <= Run.Begin)
      continue;
    Paces[{Run.In->FirstNumber, Run.Loop}].addIterations(
        ArrayRef(S.Executions).slice(Run.Begin, End - Run.Begin),
        ArrayRef(Retired).slice(Run.Begin, End - Run.Begin),
        [&](const Spot &At) {
          return At.Code.Module == Run.In->Module &&
                 Run.In->Graph.contains(At.Code.Address);
        });
  }
}

void Model::addSample(pid_t Thread, CodeAddress At,
                      const RegisterValues &Values, uint32_t Milliseconds) {
  for (Pending &Queued : Waiting)
    Queued.Milliseconds += Milliseconds;
  while (Limits && !Waiting.empty() &&
         Waiting.front().Milliseconds > LongestWait)
    simulateOldest();

  if (ThreadMilliseconds.size() > MaxThreads)
    ThreadMilliseconds.clear();
  const uint64_t Now = ThreadMilliseconds[Thread] += Milliseconds;
  const CodeModel::Function *F = Code.functionAt(At);
  if (!F)
    return;
  // Bursts in a large program are short, and samples show how large it is.
  Text.addBurst(fetchOf(At, *F));
  for (uint32_t L = F->Graph.loopAt(At.Address); L != NoIndex;
       L = F->Graph.loops()[L].Parent)
    Paces[{F->FirstNumber, L}].addSample(Thread, Now, Values);
}

DenseMap<const Region *, LoopPace::Measurement> Model::measurePaces() const {
  DenseMap<const Region *, LoopPace::Measurement> Best;
  for (const LoopPace &Loop : make_second_range(Paces)) {
    const auto Measured = Loop.measure(Limits->CyclesPerSecond);
    if (!Measured)
      continue;
    for (const auto &[Within, Spent] : Loop.regions())
      if (2 * Spent > Within->Spent[Real] &&
          Measured->Steadiness > Best[Within].Steadiness)
        Best[Within] = *Measured;
  }
  return Best;
}

void Model::finish(Profile &P) {
  if (Spots.empty())
    return;
  const bool KnowsClock = Limits.has_value();
  while (!Waiting.empty())
    simulateOldest();
  const auto Measured =
      KnowsClock ? measurePaces() : decltype(measurePaces()){};

  std::map<RegionKey, SampledRegion> Sampled;
  for (const auto &[Key, Traced] : Regions)
    Sampled[Key].Traced = &Traced;
  for (const auto &[Index, M] : enumerate(P.Modules))
    for (const auto &[Address, I] : M.Instructions) {
      const CodeAddress At{uint32_t(Index), Address};
      if (I.Samples == 0)
        continue;
      const CodeModel::Function *F = Code.functionAt(At);
      const RegionKey Key =
          F ? RegionKey{F->FirstNumber, F->Graph.loopAt(Address)}
            : RegionKey{NoIndex, NoIndex};
      SampledRegion &R = Sampled[Key];
      R.Samples[At] = double(I.Samples);
      if (const uint32_t Step = F ? F->Graph.stepAt(Address) : 0;
          Step > 0 && Decoder->decode(F->bytesOf(Step - 1)).MayMiss)
        R.BehindAccesses += double(I.Samples);
      R.Traced = &Regions[Key];
      if (const auto Pace = Measured.find(R.Traced); Pace != Measured.end())
        R.Pace = Pace->second;
    }
  apportion(to_vector_of<SampledRegion, 0>(make_second_range(Sampled)),
            Limits.value_or(MachineLimits{}), Code, P);
}

} // namespace tma::model
