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
#include "llvm/Support/Path.h"

#include <set>

using namespace llvm;

namespace tma {
namespace {

constexpr size_t MaxHotspots = 100;
constexpr size_t MaxLines = 10;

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
  return Symbol.empty() ? sys::path::filename(P.Modules[Target.Module].Path)
                        : Symbol;
}

/// A function's symbol, file and module.
using Owner = std::tuple<StringRef, StringRef, StringRef>;
/// A line of it, and the library function called there.
using Part = std::pair<unsigned, StringRef>;

/// Where the samples of a node are charged.
std::pair<Owner, Part> charge(const Profile &P, const FrameChooser &Chooser,
                              const StackNode &Top) {
  CodeAddress Inner = Top.Code;
  for (const StackNode *Node = &Top;; Node = &P.Stacks[Node->Caller]) {
    const CodeAddress Code = Node->Code;
    if (const Frame *F = Chooser.choose(Code))
      return {
          {symbolOf(P, *F), P.Files[F->File].Path, P.Modules[Code.Module].Path},
          {F->Line, Node == &Top ? "" : calleeOf(P, Code, Inner)}};
    if (Code.Module != NoIndex)
      Inner = Code;
    if (Node->Caller == NoIndex)
      return {{symbolAt(P, Top.Code), "", P.Modules[Top.Code.Module].Path}, {}};
  }
}

constexpr auto Hotter = [](const auto &A, const auto &B) {
  return A.Share > B.Share;
};

Hotspot makeHotspot(const Owner &Where, const std::map<Part, double> &Shares) {
  const auto &[Function, File, Module] = Where;
  Hotspot H{
      .Function = Function.str(), .File = File.str(), .Module = Module.str()};
  std::map<unsigned, double> ByLine;
  for (const auto &[Place, Share] : Shares) {
    H.Share += Share;
    ByLine[Place.first] += Share;
    if (!File.empty())
      H.Lines.push_back({Place.first, Place.second.str(), Share});
  }
  H.Line = max_element(ByLine, less_second())->first;
  stable_sort(H.Lines, Hotter);
  H.Lines.resize(std::min(H.Lines.size(), MaxLines));
  return H;
}

} // namespace

Breakdown breakDown(const Profile &P) {
  const auto Total = static_cast<double>(
      std::max<uint64_t>(P.totalSamples() + P.Recorded.LostSamples, 1));
  Breakdown Time{.Lost = static_cast<double>(P.Recorded.LostSamples) / Total};

  const FrameChooser Chooser(P);
  std::map<Owner, std::map<Part, double>> Shares;
  for (const StackNode &Node : P.Stacks) {
    const double Share = static_cast<double>(Node.Samples) / Total;
    if (Node.Code.Module == NoIndex) {
      Time.Unattributed += Share;
    } else if (Node.Samples > 0) {
      const auto [Where, Place] = charge(P, Chooser, Node);
      Shares[Where][Place] += Share;
    }
  }

  for (const auto &[Where, Parts] : Shares)
    Time.Hotspots.push_back(makeHotspot(Where, Parts));
  stable_sort(Time.Hotspots, Hotter);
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
