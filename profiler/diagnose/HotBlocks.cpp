#include "profiler/diagnose/HotBlocks.h"

#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/Sequence.h"

#include <cmath>
#include <set>

using namespace llvm;

namespace tma {
namespace {

using Flow = FlowGraph::Flow;
using Function = CodeModel::Function;

constexpr uint64_t MinExecutions = 16;
constexpr double MinMissShare = 0.005;
/// Each takes a look into the debug info after the program has ended, so a
/// longer run can afford more.
constexpr uint64_t InstructionsPerSample = 2;
constexpr uint64_t FewInstructions = 2'000, MaxInstructions = 20'000;
/// How far the way out of a hot block is followed through colder ones.
constexpr unsigned ColdBlocks = 3;
constexpr uint32_t StepsOfColdBlock = 8;
constexpr size_t MaxTargets = 64;
constexpr double HotExecutions = 0.99;

class BlockKeeper {
public:
  BlockKeeper(CodeModel &Code, Profile &P) : Code(Code), P(P) {}

  size_t size() const { return Kept.size(); }

  /// Keeps the block around an address, and so many more on each way from it.
  void keep(CodeAddress At, unsigned Further) {
    const Function *F = Code.functionAt(At);
    if (!F)
      return;
    const FlowGraph &G = F->Graph;
    const uint32_t Block = G.steps()[G.stepAt(At.Address)].Block;
    const uint32_t Last = G.blocks()[Block].LastStep;
    const uint32_t First = G.firstStepOf(Block);
    const bool IsCold = Further < ColdBlocks && executionsOf(*F, First) == 0;
    for (const uint32_t Step : seq_inclusive(
             First, IsCold ? std::min(Last, First + StepsOfColdBlock) : Last)) {
      const bool IsNew = Kept.insert(F->FirstNumber + Step).second;
      Instruction &I = Code.instructionAt({F->Module, G.addressOf(Step)});
      if (IsNew)
        link(*F, Step, Step == Last, I);
      if (Further == 0 || I.Leaves == Exit::IndirectCall)
        continue;
      // Code after another decision says nothing of this one.
      if (Further == ColdBlocks || I.Leaves == Exit::Direct)
        for (const Way &Next : I.Ways)
          keep(Next.To, Further - 1);
    }
  }

private:
  void link(const Function &F, uint32_t Step, bool IsLast, Instruction &I) {
    const FlowGraph &G = F.Graph;
    const FlowGraph::Step &S = G.steps()[Step];
    const CodeAddress Next{F.Module, G.addressOf(Step + 1)};
    if (S.Leaves == Flow::Branch && S.Distance) {
      const uint64_t Taken = F.Jumps[Step];
      I.Leaves = Exit::Conditional;
      I.JumpsIfEqual = S.JumpsIfEqual;
      I.Ways = {{Next, executionsOf(F, Step) - Taken},
                {{F.Module, G.targetOf(Step)}, Taken}};
    } else if (S.Leaves == Flow::Indirect ||
               (S.Leaves == Flow::Call && !S.Distance)) {
      I.Leaves =
          S.Leaves == Flow::Call ? Exit::IndirectCall : Exit::IndirectJump;
      I.Ways = targetsOf(F, Step);
    } else if (S.Leaves == Flow::Return || S.Leaves == Flow::Trap) {
      I.Leaves = Exit::Return;
    } else if (IsLast) {
      I.Leaves = Exit::Direct;
      I.Ways = {{S.Leaves == Flow::Jump
                     ? CodeAddress{F.Module, G.targetOf(Step)}
                     : Next,
                 executionsOf(F, Step)}};
    }
  }

  std::vector<Way> targetsOf(const Function &F, uint32_t Step) {
    const ControlFlow &Legs = P.Modules[F.Module].Flow;
    const uint64_t From = F.Graph.addressOf(Step);
    std::map<uint64_t, double> Executions;
    for (const auto &[Leg, Seen] :
         make_range(Legs.lower_bound({From}), Legs.lower_bound({From + 1})))
      Executions[Leg.To] += double(Seen.Executions);
    const double Total = sum_of(make_second_range(Executions), 0.0);
    std::vector<Way> Ways;
    for (const auto &[To, Count] : Executions)
      if (Count > 0)
        Ways.push_back({To == FlowLeg::Elsewhere ? CodeAddress{}
                                                 : CodeAddress{F.Module, To},
                        uint64_t(std::ceil(Count / Total * F.Jumps[Step]))});
    std::ranges::stable_sort(Ways, std::greater(), &Way::Count);
    Ways.resize(std::min(Ways.size(), MaxTargets));
    for (const Way &Each : Ways)
      if (Each.To.Module != NoIndex)
        Code.instructionAt(Each.To);
    return Ways;
  }

  uint64_t executionsOf(const Function &F, uint32_t Step) {
    std::vector<int64_t> &Counts = Traced[&F];
    if (Counts.empty())
      Counts = F.traced();
    return Counts[Step];
  }

  CodeModel &Code;
  Profile &P;
  DenseSet<uint32_t> Kept;
  DenseMap<const Function *, std::vector<int64_t>> Traced;
};

struct CodeLine {
  CodeAddress Page;
  uint64_t Executions = 0;
  uint64_t Bytes = 0;
};

void measureHotLines(std::vector<CodeLine> Lines, CodeUse &Use) {
  std::ranges::sort(Lines, std::greater(), &CodeLine::Executions);
  std::set<CodeAddress> Pages;
  double Left = HotExecutions * double(Use.Instructions);
  for (const CodeLine &Line : Lines) {
    if (Left <= 0)
      break;
    Left -= double(Line.Executions);
    Use.LineBytes += CacheLineBytes;
    Use.UsedBytes += std::min<uint64_t>(Line.Bytes, CacheLineBytes);
    Pages.insert(Line.Page);
  }
  Use.Pages = Pages.size();
}

} // namespace

void storeHotBlocks(CodeModel &Code, Profile &P) {
  // Those that mispredict come first, whether they were traced or not.
  std::vector<std::pair<uint64_t, CodeAddress>> Blocks;
  for (const auto &[Index, M] : enumerate(P.Modules))
    for (const auto &[Address, I] : M.Instructions)
      if (I.Mispredicts && I.Mispredicts->Share >= MinMissShare &&
          M.HasDebugInfo)
        Blocks.push_back({UINT64_MAX, {uint32_t(Index), Address}});

  std::map<CodeAddress, CodeLine> Lines;
  for (const Function &F : Code.functions()) {
    if (!F.wasTraced())
      continue;
    const FlowGraph &G = F.Graph;
    const std::vector<int64_t> Traced = F.traced();
    for (const auto [Step, Count] : enumerate(Traced)) {
      if (Count <= 0)
        continue;
      const uint64_t Address = G.addressOf(Step);
      CodeLine &Line = Lines[{F.Module, Address / CacheLineBytes}];
      Line.Page = {F.Module, Address / PageBytes};
      Line.Executions += Count;
      Line.Bytes += F.bytesOf(Step).size();
      P.Fetched.Instructions += Count;
      P.Fetched.TakenBranches += F.Jumps[Step];
      if (Step == G.blocks()[G.steps()[Step].Block].LastStep &&
          uint64_t(Count) >= MinExecutions && P.Modules[F.Module].HasDebugInfo)
        Blocks.push_back({uint64_t(Count), {F.Module, Address}});
    }
  }
  const auto Uses = make_second_range(Lines);
  measureHotLines({Uses.begin(), Uses.end()}, P.Fetched);

  std::ranges::sort(Blocks, std::greater());
  const uint64_t Budget = std::clamp(InstructionsPerSample * P.totalSamples(),
                                     FewInstructions, MaxInstructions);
  BlockKeeper Keeper(Code, P);
  for (const CodeAddress At : make_second_range(Blocks))
    if (Keeper.size() < Budget)
      Keeper.keep(At, ColdBlocks);
}

} // namespace tma
