#include "profiler/diagnose/CodeModel.h"

#include "profiler/binary/Symbolizer.h"
#include "profiler/diagnose/Mix.h"

#include <numeric>

using namespace llvm;

namespace tma {

std::vector<int64_t> CodeModel::Function::traced() const {
  std::vector<int64_t> Traced(TracedChange.size());
  std::partial_sum(TracedChange.begin(), TracedChange.end(), Traced.begin());
  return Traced;
}

CodeModel::CodeModel(Profile &P) : P(P), Tables(P) {}
CodeModel::~CodeModel() = default;

void CodeModel::addModule(std::string Path,
                          std::shared_ptr<const ElfImage> Image) {
  Module &M = P.Modules.emplace_back(Module{.Path = std::move(Path)});
  Binary &B = Binaries.emplace_back(Binary{.Image = std::move(Image)});
  if (!B.Image)
    return;
  B.Symbols =
      std::make_unique<Symbolizer>(*B.Image, P.Recorded.Directory, Tables);
  M.BuildId = B.Image->buildId();
  if (M.BuildId.empty())
    M.CodeHash = B.Image->codeHash();
  M.HasDebugInfo = B.Symbols->hasDebugInfo();
}

CodeModel::Function &CodeModel::decode(uint32_t Module, uint64_t Start,
                                       ArrayRef<uint8_t> Code) {
  std::vector<MachineLoop> &Loops = P.Modules[Module].Loops;
  Function &F =
      Functions.emplace_back(Function{FlowGraph(Start, Code), Code, Module,
                                      uint32_t(Loops.size()), NextNumber});
  const FlowGraph &G = F.Graph;
  NextNumber += G.steps().size();
  F.TracedChange.resize(G.steps().size() + 1);
  F.Jumps.resize(G.steps().size());
  F.Accesses.resize(G.steps().size());
  for (const FlowGraph::Loop &L : G.loops())
    Loops.push_back(
        {.Header = G.addressOf(G.firstStepOf(L.Header)),
         .Parent = L.Parent == NoIndex ? NoIndex : F.FirstLoop + L.Parent,
         .Latch = G.addressOf(L.Latch)});
  return F;
}

CodeModel::Function *CodeModel::functionAt(CodeAddress Code) {
  if (Code.Module == NoIndex || !Binaries[Code.Module].Image)
    return nullptr;
  Binary &B = Binaries[Code.Module];
  if (const auto Known = B.Functions.lower_bound(Code.Address);
      Known != B.Functions.end() && Known->second->Graph.contains(Code.Address))
    return Known->second;
  const auto Range = B.Symbols->functionAt(Code.Address);
  if (!Range || B.Image->code(*Range).empty())
    return nullptr;
  Function *&F = B.Functions[Range->end() - 1];
  if (!F)
    F = &decode(Code.Module, Range->start(), B.Image->code(*Range));
  return F->Graph.contains(Code.Address) ? F : nullptr;
}

Instruction &CodeModel::instructionAt(CodeAddress Code) {
  const auto [Entry, IsNew] =
      P.Modules[Code.Module].Instructions.try_emplace(Code.Address);
  Instruction &Result = Entry->second;
  if (!IsNew)
    return Result;
  if (Symbolizer *Symbols = Binaries[Code.Module].Symbols.get())
    Symbols->describe(Code.Address, Result);
  else
    Result.Frames.emplace_back();

  const Function *F = functionAt(Code);
  const uint32_t Innermost = F ? F->Graph.loopAt(Code.Address) : NoIndex;
  if (Innermost != NoIndex)
    Result.Loop = F->FirstLoop + Innermost;
  for (uint32_t L = Innermost; L != NoIndex; L = F->Graph.loops()[L].Parent) {
    if (InstructionMix &Mix = loop(*F, L).Mix; Mix.Instructions == 0)
      Mix = mixOf(F->Graph, L, F->Code);
    instructionAt({Code.Module, loop(*F, L).Latch});
  }
  return Result;
}

Instruction &CodeModel::instruction(uint32_t Number) {
  const Function &F = *std::prev(
      std::ranges::upper_bound(Functions, Number, {}, &Function::FirstNumber));
  return instructionAt({F.Module, F.Graph.addressOf(Number - F.FirstNumber)});
}

void CodeModel::finish() {
  for (Function &F : Functions) {
    if (!F.wasTraced())
      continue;
    const std::vector<int64_t> Traced = F.traced();
    auto &Instructions = P.Modules[F.Module].Instructions;
    for (auto I = Instructions.lower_bound(F.Graph.addressOf(0));
         I != Instructions.end() && F.Graph.contains(I->first); ++I) {
      const uint32_t Step = F.Graph.stepAt(I->first);
      I->second.Traced = Traced[Step];
      if (F.Graph.steps()[Step].Leaves == FlowGraph::Flow::Branch)
        I->second.Taken = F.Jumps[Step];
    }
  }
  for (const auto &[M, B] : zip(P.Modules, Binaries))
    if (B.Symbols && B.Symbols->missesSplitDwarf())
      P.Recorded.Limitations.push_back(formatv(
          "Inlined functions in {0} are not told apart, because its .dwo files "
          "were not found; put them, or its .dwp file, beside it.",
          M.Path));
}

} // namespace tma
