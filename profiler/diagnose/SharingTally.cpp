#include "profiler/diagnose/SharingTally.h"

#include "profiler/binary/ElfImage.h"

#include "llvm/ADT/DenseMap.h"

#include <numeric>
#include <set>

using namespace llvm;

namespace tma {
namespace {

using Period = SharingTally::Period;
using Touch = Period::Touch;

constexpr size_t MaxRecentTraces = 8;
constexpr size_t SamplesPerPeriod = 2048;
constexpr size_t MaxCallers = 6;
constexpr size_t MaxLines = 1024;
constexpr size_t MaxUses = 64;
/// The profile gets the busiest lines, and the busiest of each instruction.
constexpr size_t BusiestLines = 16;
constexpr size_t MaxStoredLines = 64;
/// Fewer than this may be chance.
constexpr uint64_t MinAccesses = 8;
constexpr uint64_t LongStay = 64;

/// Of an access that spans lines, the part in the first.
ByteMask bytesOf(uint64_t Address, unsigned Bytes) {
  return maskTrailingOnes<ByteMask>(std::min(Bytes, CacheLineBytes))
         << Address % CacheLineBytes;
}

FlowGraph::Flow endOf(const Trace::Stretch &S, CodeModel &Code) {
  const CodeModel::Function *F = Code.functionAt(S.First);
  return F && F->Graph.contains(S.Last)
             ? F->Graph.steps()[F->Graph.stepAt(S.Last)].Leaves
             : FlowGraph::Flow::Jump;
}

uint64_t timesTraced(CodeAddress At, CodeModel &Code) {
  const CodeModel::Function *F = Code.functionAt(At);
  if (!F)
    return 0;
  const auto First = F->TracedChange.begin();
  return std::reduce(First, First + F->Graph.stepAt(At.Address) + 1);
}

void append(Period &Seen, const Trace &T, CodeModel &Code) {
  ArrayRef<DataAccess> Accesses = T.Accesses;
  SharingTally::Biases &Loaded = Seen.Loaded[T.Process];
  uint32_t Caller = NoIndex;
  for (const Trace::Stretch &S : T.Stretches) {
    const ArrayRef<DataAccess> Own = Accesses.take_front(S.Accesses);
    Accesses = Accesses.drop_front(S.Accesses);
    if (S.First.Module == NoIndex)
      continue;
    Loaded[S.First.Module] = S.Bias;
    for (const DataAccess &D : Own)
      Seen.Touches.push_back({{S.First.Module, D.Instruction},
                              D.Address / CacheLineBytes,
                              bytesOf(D.Address, D.Bytes),
                              T.Process,
                              T.Thread,
                              Caller,
                              D.Reads,
                              D.Writes});
    const FlowGraph::Flow End = endOf(S, Code);
    if (End == FlowGraph::Flow::Call) {
      Seen.Calls.push_back({{S.First.Module, S.Last}, Caller});
      Caller = Seen.Calls.size() - 1;
    } else if (End == FlowGraph::Flow::Return && Caller != NoIndex) {
      Caller = Seen.Calls[Caller].Caller;
    }
  }
}

/// The bytes that were seen at least once, twice, and so on.
class ByteCounts {
public:
  void add(ByteMask Bytes) {
    for (ByteMask &Level : AtLeast)
      if (Bytes &= std::exchange(Level, Level | Bytes); Bytes == 0)
        break;
  }
  ByteMask ever() const { return AtLeast.front(); }
  ByteMask often() const { return AtLeast.back(); }

private:
  /// To make, sum and free an array touches its bytes several times.
  std::array<ByteMask, 16> AtLeast{};
};

/// One thread's stay on one line.
struct Stay {
  pid_t Thread = 0;
  size_t First = 0;
  size_t Last = 0;
  uint64_t Touches = 0;
  ByteCounts Used;
  ByteCounts Written;
  /// By the threads whose stays overlap with this one.
  ByteMask UsedByRivals = 0;
  ByteMask WrittenByRivals = 0;
};

using Stays = DenseMap<std::pair<pid_t, uint64_t>, SmallVector<Stay, 1>>;

Stay &stayOf(const Touch &T, size_t Time, Stays &All) {
  auto &OnLine = All[{T.Process, T.Line}];
  Stay *Found = std::ranges::find(OnLine, T.Thread, &Stay::Thread);
  return Found != OnLine.end() ? *Found : OnLine.emplace_back(T.Thread, Time);
}

Stays staysIn(const Period &Seen) {
  Stays All;
  for (const auto &[Time, T] : enumerate(Seen.Touches)) {
    Stay &S = stayOf(T, Time, All);
    S.Last = Time;
    ++S.Touches;
    S.Used.add(T.Bytes);
    S.Written.add(T.Writes ? T.Bytes : 0);
  }
  for (auto &OnLine : make_second_range(All))
    for (Stay &S : OnLine)
      for (const Stay &Other : OnLine)
        if (&Other != &S && Other.First < S.Last && S.First < Other.Last) {
          // One look at the results does not undo a long stay's work.
          const bool IsLong = S.Touches >= LongStay;
          S.UsedByRivals |= IsLong ? Other.Used.often() : Other.Used.ever();
          S.WrittenByRivals |=
              IsLong ? Other.Written.often() : Other.Written.ever();
        }
  return All;
}

std::vector<LineVariable> variablesAt(uint64_t Line, const ElfImage &Image) {
  std::vector<LineVariable> Found;
  const object::ELFObjectFileBase &Object = Image.object();
  for (const object::ELFSymbolRef S : Object.symbols()) {
    if (S.getELFType() != ELF::STT_OBJECT)
      continue;
    const auto Start = expectedToOptional(S.getAddress());
    if (!Start || *Start >= Line + CacheLineBytes ||
        *Start + S.getSize() <= Line)
      continue;
    if (const auto Name = expectedToOptional(S.getName()))
      Found.push_back({Name->str(), int64_t(*Start - Line), S.getSize()});
  }
  std::ranges::sort(Found, {}, &LineVariable::Offset);
  return Found;
}

} // namespace

void SharingTally::addModule(std::shared_ptr<const ElfImage> Image) {
  Images.push_back(std::move(Image));
}

void SharingTally::addTrace(std::shared_ptr<const Trace> T) {
  const auto Earlier = find_if(
      Recent, [&](const auto &Old) { return Old->Thread == T->Thread; });
  if (Earlier != Recent.end() && *Earlier != Recent.back()) {
    Period Seen;
    size_t FirstNew = 0;
    for (const auto &Old : make_range(Earlier, Recent.end())) {
      append(Seen, *Old, Code);
      if (Old == LastCounted)
        FirstNew = Seen.Touches.size();
    }
    append(Seen, *T, Code);
    examine(Seen, FirstNew);
    LastCounted = T;
    Recent.clear();
  } else if (Earlier != Recent.end()) {
    Recent.pop_back();
  } else if (Recent.size() == MaxRecentTraces) {
    Recent.pop_front();
  }
  Recent.push_back(std::move(T));
}

void SharingTally::addSample(const SampledAccess &Sample) {
  const CodeAddress At = Sample.Stack.front();
  if (At.Module == NoIndex)
    return;
  ++SamplesAt[At];
  Samples.Loaded[Sample.Process][At.Module] = Sample.Bias;
  uint32_t Caller = NoIndex;
  for (const CodeAddress Call :
       reverse(ArrayRef(Sample.Stack).drop_front().take_front(MaxCallers)))
    if (Call.Module != NoIndex) {
      Samples.Calls.push_back({Call, Caller});
      Caller = Samples.Calls.size() - 1;
    }
  // A sample does not give the width of its access.
  Samples.Touches.push_back(
      {At, Sample.Address / CacheLineBytes, bytesOf(Sample.Address, 1),
       Sample.Process, Sample.Thread, Caller, !Sample.Writes, Sample.Writes});
  if (Samples.Touches.size() == SamplesPerPeriod)
    examine(std::exchange(Samples, {}), 0);
}

void SharingTally::examine(const Period &Seen, size_t FirstNew) {
  Stays All = staysIn(Seen);
  for (const Touch &T : drop_begin(Seen.Touches, FirstNew)) {
    const Stay &S = stayOf(T, 0, All);
    if (const ByteMask Rivals = T.Writes ? S.UsedByRivals : S.WrittenByRivals)
      count(Seen, T, (Rivals & T.Bytes) != 0);
  }
  if (Lines.size() <= MaxLines)
    return;
  const std::vector<LineKey> Keys = busiestLines();
  for (const LineKey &Key : drop_begin(Keys, MaxLines / 2))
    Lines.erase(Key);
}

void SharingTally::count(const Period &Seen, const Touch &T, bool IsTrue) {
  Count &Total = Contenders[T.Code];
  ++Total.Contended;
  Total.True += IsTrue;

  Line &L = Lines[{T.Process, T.Line}];
  if (L.Accesses++ == 0)
    L.Loaded = Seen.Loaded.at(T.Process);
  SmallVector<CodeAddress, MaxCallers> Callers;
  for (uint32_t Call = T.Caller; Call != NoIndex && Callers.size() < MaxCallers;
       Call = Seen.Calls[Call].Caller)
    Callers.push_back(Seen.Calls[Call].Code);
  std::vector<LineUse> &Uses = L.Seen.Uses;
  auto Use = find_if(Uses, [&](const LineUse &U) {
    return U.Code == T.Code && U.Thread == uint32_t(T.Thread) &&
           equal(U.Callers, Callers);
  });
  if (Use == Uses.end()) {
    Use = Uses.size() < MaxUses
              ? Uses.emplace(Uses.end())
              : std::ranges::min_element(Uses, {}, &LineUse::Accesses);
    *Use = {T.Code, {Callers.begin(), Callers.end()}, uint32_t(T.Thread)};
  }
  Use->Read |= T.Reads ? T.Bytes : 0;
  Use->Written |= T.Writes ? T.Bytes : 0;
  ++Use->Accesses;
  Use->TrueAccesses += IsTrue;
}

std::vector<SharingTally::LineKey> SharingTally::busiestLines() const {
  std::vector<LineKey> Keys;
  append_range(Keys, make_first_range(Lines));
  std::ranges::stable_sort(Keys, std::greater(), [&](const LineKey &Key) {
    return Lines.at(Key).Accesses;
  });
  return Keys;
}

SharedLine SharingTally::describe(LineKey Key) {
  Line &L = Lines.at(Key);
  SharedLine Result = std::move(L.Seen);
  Result.Process = Key.first;
  std::ranges::stable_sort(Result.Uses, std::greater(), &LineUse::Accesses);
  for (const LineUse &Use : Result.Uses) {
    Code.instructionAt(Use.Code);
    for (const CodeAddress Call : Use.Callers)
      Code.instructionAt(Call);
  }
  for (const auto &[Module, Bias] : L.Loaded)
    if (Images[Module] && Result.Variables.empty())
      Result.Variables =
          variablesAt(Key.second * CacheLineBytes - Bias, *Images[Module]);
  return Result;
}

Sharing SharingTally::finish() {
  examine(std::exchange(Samples, {}), 0);
  Sharing Result;
  for (const auto &[At, Counted] : Contenders) {
    if (Counted.Contended < MinAccesses)
      continue;
    Code.instructionAt(At);
    const auto All = double(
        std::max(Counted.Contended, timesTraced(At, Code) + SamplesAt[At]));
    Result.Contenders[At] = {double(Counted.Contended - Counted.True) / All,
                             double(Counted.True) / All};
  }
  std::set<CodeAddress> Shown;
  for (const LineKey &Key : busiestLines()) {
    const Line &L = Lines.at(Key);
    if (L.Accesses < MinAccesses || Result.Lines.size() == MaxStoredLines)
      break;
    bool ShowsMore = false;
    for (const LineUse &Use : L.Seen.Uses)
      ShowsMore |= Shown.insert(Use.Code).second;
    if (ShowsMore || Result.Lines.size() < BusiestLines)
      Result.Lines.push_back(describe(Key));
  }
  return Result;
}

} // namespace tma
