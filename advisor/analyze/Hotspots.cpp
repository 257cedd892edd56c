// The top of a sampled stack is seldom what a reader wants to hear of: it is
// vector::operator[], a one-line accessor, or some variant of memcpy. So each
// sample moves outwards, through inlined frames and then real calls, to the
// first function of the user's that is more than an accessor. A sample that
// passed a real call on the way also names the library function called.
#include "advisor/analyze/Hotspots.h"

#include "advisor/report/Names.h"
#include "profiler/profile/UserCode.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/STLExtras.h"

#include <set>

using namespace llvm;

namespace tma {
namespace {

constexpr size_t MaxHotspots = 100;

/// Tells which frame of an instruction's inline stack it is charged to.
class FrameChooser {
public:
  explicit FrameChooser(const Profile &P) : P(P) {
    for (const auto &[Index, M] : enumerate(P.Modules))
      for (const Instruction &Code : make_second_range(M.Instructions)) {
        for (const Frame &F : Code.Frames)
          if (F.Line != 0)
            Lines[F.Function].insert(F.Line);
        if (const Frame *Own = userFrame(P, Code))
          InLoop.insert({Index, Code.Loop, Own->Function});
      }
  }

  /// Null if none of the frames is the user's.
  const Frame *choose(CodeAddress Address) const {
    const Instruction *Code = P.instructionAt(Address);
    if (!Code || isSystemPath(P.Modules[Address.Module].Path))
      return nullptr;
    const Frame *Chosen = userFrame(P, *Code);
    // One line, inlined into a loop where its caller has code too, is an
    // accessor. One line with a loop to itself is not.
    for (const Frame *F = Chosen; F && F != &Code->Frames.back(); ++F) {
      if (isUsers(*F) && Lines.at(F->Function).size() > 1)
        break;
      if (isUsers(F[1]) &&
          InLoop.contains({Address.Module, Code->Loop, F[1].Function}))
        Chosen = &F[1];
    }
    return Chosen;
  }

private:
  bool isUsers(const Frame &F) const {
    return F.File != NoIndex && F.Line != 0 &&
           !isSystemPath(P.Files[F.File].Path);
  }

  const Profile &P;
  /// The lines that were seen of each function.
  std::map<uint32_t, std::set<uint32_t>> Lines;
  /// Module, loop, and a function that has code of its own in that loop.
  std::set<std::tuple<uint32_t, uint32_t, uint32_t>> InLoop;
};

StringRef symbolOf(const Profile &P, const Frame &F) {
  return F.Function == NoIndex ? ""
                               : withoutCloneSuffix(P.Functions[F.Function]);
}

/// The function that really holds the code, not one inlined into it.
StringRef symbolAt(const Profile &P, CodeAddress Address) {
  const Instruction *Code = P.instructionAt(Address);
  return Code && !Code->Frames.empty() ? symbolOf(P, Code->Frames.back()) : "";
}

/// What the user called: a template inlined at the call, such as std::sort,
/// says more than the helper that it calls in turn.
StringRef calleeOf(const Profile &P, CodeAddress Call, CodeAddress Target) {
  const Instruction &Code = *P.instructionAt(Call);
  const Frame *Own = userFrame(P, Code);
  StringRef Symbol = Own == Code.Frames.data() ? "" : symbolOf(P, Own[-1]);
  if (Symbol.empty())
    Symbol = symbolAt(P, Target);
  return Symbol.empty() ? StringRef(P.Modules[Target.Module].Path) : Symbol;
}

struct Place {
  StringRef Function, Callee, File, Module;
  bool operator<(const Place &Other) const {
    return std::tie(Function, Callee, File, Module) <
           std::tie(Other.Function, Other.Callee, Other.File, Other.Module);
  }
};

/// Where the samples of a node are charged, and to which line.
std::pair<Place, unsigned> charge(const Profile &P, const FrameChooser &Chooser,
                                  const StackNode &Top) {
  CodeAddress Inner = Top.Code;
  for (const StackNode *Node = &Top;; Node = &P.Stacks[Node->Caller]) {
    if (const Frame *F = Chooser.choose(Node->Code))
      return {{symbolOf(P, *F),
               Node == &Top ? "" : calleeOf(P, Node->Code, Inner),
               P.Files[F->File].Path, P.Modules[Inner.Module].Path},
              F->Line};
    if (Node->Code.Module != NoIndex)
      Inner = Node->Code;
    if (Node->Caller == NoIndex)
      return {{.Function = symbolAt(P, Top.Code),
               .Module = P.Modules[Top.Code.Module].Path},
              0};
  }
}

} // namespace

Breakdown breakDown(const Profile &P) {
  const uint64_t Total = P.totalSamples() + P.Recorded.LostSamples;
  const auto ShareOf = [&](uint64_t Samples) {
    return Samples == 0
               ? 0
               : static_cast<double>(Samples) / static_cast<double>(Total);
  };
  Breakdown Time{.Lost = ShareOf(P.Recorded.LostSamples)};

  const FrameChooser Chooser(P);
  std::map<Place, std::map<unsigned, uint64_t>> SamplesByLine;
  for (const StackNode &Node : P.Stacks) {
    if (Node.Code.Module == NoIndex) {
      Time.Unattributed += ShareOf(Node.Samples);
    } else if (Node.Samples > 0) {
      const auto [Where, Line] = charge(P, Chooser, Node);
      SamplesByLine[Where][Line] += Node.Samples;
    }
  }

  for (const auto &[Where, Lines] : SamplesByLine)
    Time.Hotspots.push_back(
        {.Function = Where.Function.str(),
         .Callee = Where.Callee.str(),
         .File = Where.File.str(),
         .Line = max_element(Lines, less_second())->first,
         .Module = Where.Module.str(),
         .Share = ShareOf(sum_of(make_second_range(Lines)))});
  sort(Time.Hotspots, [](const Hotspot &A, const Hotspot &B) {
    return std::tie(B.Share, A.Function) < std::tie(A.Share, B.Function);
  });
  for (; Time.Hotspots.size() > MaxHotspots; Time.Hotspots.pop_back())
    Time.Elsewhere += Time.Hotspots.back().Share;
  return Time;
}

std::map<uint32_t, double>
inclusiveShares(const Profile &P,
                function_ref<SmallVector<uint32_t>(CodeAddress)> KeysOf) {
  std::vector<SmallVector<uint32_t>> Keys;
  Keys.reserve(P.Stacks.size());
  for (const StackNode &Node : P.Stacks)
    Keys.push_back(KeysOf(Node.Code));

  const auto Total = static_cast<double>(P.totalSamples());
  std::map<uint32_t, double> Shares;
  for (const auto &[Index, Top] : enumerate(P.Stacks)) {
    if (Top.Samples == 0)
      continue;
    SmallDenseSet<uint32_t> Counted;
    for (size_t I = Index; I != NoIndex; I = P.Stacks[I].Caller)
      for (const uint32_t Key : Keys[I])
        if (Counted.insert(Key).second)
          Shares[Key] += static_cast<double>(Top.Samples) / Total;
  }
  return Shares;
}

} // namespace tma
