#include "profiler/export/LineCounts.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/Support/Endian.h"

#include <numeric>

using namespace llvm;

namespace tma {
namespace {

using Flow = FlowGraph::Flow;

/// What the legs say of one function's machine code.
struct Ran {
  uint64_t Entries = 0;
  /// For each step, its executions less those of the step before.
  std::vector<int64_t> Change;
  std::map<uint32_t, std::map<std::string, uint64_t>> Targets;
};

std::string plainName(StringRef Symbol) {
  return Symbol.split('.').first.str();
}

/// Whether the instruction ends in the distance to its target.
bool isDirect(const RecordedBinary &B, const FlowGraph &G, uint32_t Step,
              uint64_t Target) {
  const uint64_t Next = G.addressOf(Step + 1);
  return Next - G.addressOf(Step) > sizeof(int32_t) &&
         Next + int32_t(support::endian::read32le(
                    B.image().code({Next - sizeof(int32_t), Next}).data())) ==
             Target;
}

MapVector<const RecordedBinary::Function *, Ran> countSteps(RecordedBinary &B,
                                                            double Scale) {
  MapVector<const RecordedBinary::Function *, Ran> Functions;
  const auto CountsOf = [&](const RecordedBinary::Function *F) -> Ran & {
    Functions[F].Change.resize(F->Graph.steps().size() + 1);
    return Functions[F];
  };
  for (const auto &[Leg, Count] : B.legs(Scale)) {
    const RecordedBinary::Function *To = B.functionAt(Leg.To);
    if (!To)
      continue;
    if (B.runsStraight(Leg)) {
      CountsOf(To).Change[To->Graph.stepAt(Leg.To)] += int64_t(Count);
      CountsOf(To).Change[To->Graph.stepAt(Leg.End) + 1] -= int64_t(Count);
    }
    if (Leg.To != To->Graph.addressOf(0))
      continue;
    const RecordedBinary::Function *From = B.functionAt(Leg.From);
    const uint32_t Step = From ? From->Graph.stepAt(Leg.From) : 0;
    const Flow How = From ? From->Graph.steps()[Step].Leaves : Flow::Call;
    if (From != To || How == Flow::Call)
      CountsOf(To).Entries += Count;
    if (From && (How == Flow::Call || How == Flow::Indirect) &&
        !isDirect(B, From->Graph, Step, Leg.To))
      CountsOf(From).Targets[Step][plainName(To->Name)] += Count;
  }
  return Functions;
}

/// Null if the instruction has no line.
LineCounts::Line *lineOf(const DIInliningInfo &Stack, bool WithDiscriminators,
                         LineCounts &Function) {
  LineCounts *Within = &Function;
  for (uint32_t Depth = Stack.getNumberOfFrames(); Depth-- > 0;) {
    const DILineInfo &At = Stack.getFrame(Depth);
    if (At.Line == 0)
      break;
    const LineCounts::Place Place(At.Line - At.StartLine,
                                  WithDiscriminators ? At.Discriminator : 0);
    if (Depth == 0)
      return &Within->Lines[Place];
    // A part that was split off may be inlined back, at the function's heading.
    if (const std::string &Callee = Stack.getFrame(Depth - 1).FunctionName;
        Callee != At.FunctionName || Place.first != 0)
      Within = &Within->Inlined[{Place, plainName(Callee)}];
  }
  return nullptr;
}

void add(const LineCounts &Clone, LineCounts &Sum) {
  Sum.Entries += Clone.Entries;
  for (const auto &[Place, Line] : Clone.Lines) {
    Sum.Lines[Place].Count += Line.Count;
    for (const auto &[Target, Count] : Line.Targets)
      Sum.Lines[Place].Targets[Target] += Count;
  }
  for (const auto &[Call, Callee] : Clone.Inlined)
    add(Callee, Sum.Inlined[Call]);
}

} // namespace

void countLines(RecordedBinary &B, double Scale, bool WithDiscriminators,
                FunctionCounts &Counts) {
  for (auto &[F, Steps] : countSteps(B, Scale)) {
    std::partial_sum(Steps.Change.begin(), Steps.Change.end(),
                     Steps.Change.begin());
    const bool IsPart = F->Name.contains(".cold") || F->Name.contains(".part.");
    LineCounts Clone{.Entries = IsPart ? 0 : Steps.Entries};
    std::string Name = plainName(F->Name);
    for (const auto &[Step, Count] : enumerate(drop_end(Steps.Change))) {
      const DIInliningInfo Stack = B.dwarf().getInliningInfoForAddress(
          {F->Graph.addressOf(Step)},
          {DILineInfoSpecifier::FileLineInfoKind::RawValue,
           DINameKind::LinkageName});
      LineCounts::Line *Line = lineOf(Stack, WithDiscriminators, Clone);
      if (!Line)
        continue;
      // A constructor has two symbols, and the compiler goes by this one.
      if (const StringRef Own =
              Stack.getFrame(Stack.getNumberOfFrames() - 1).FunctionName;
          Own.starts_with("_Z"))
        Name = plainName(Own);
      Line->Count = std::max<uint64_t>(Line->Count, Count);
      for (const auto &[Target, Calls] : Steps.Targets[Step])
        Line->Targets[Target] += Calls;
    }
    if (!Clone.Lines.empty() || !Clone.Inlined.empty())
      add(Clone, Counts[Name]);
  }
}

} // namespace tma
