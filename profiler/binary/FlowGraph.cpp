#include "profiler/binary/FlowGraph.h"

#include "llvm/ADT/BitVector.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"

#include <Zydis/Zydis.h>

using namespace llvm;

namespace tma {
namespace {

using Flow = FlowGraph::Flow;

struct Decoded {
  uint32_t Offset;
  Flow Leaves = Flow::Trap;
  bool IsPadding = false;
  /// The offset that it jumps to, if that is in the function.
  std::optional<uint32_t> Target;
  std::optional<bool> JumpsIfEqual;
  std::optional<int32_t> Distance;
};

Flow flowOf(const ZydisDecodedInstruction &I) {
  switch (I.meta.category) {
  case ZYDIS_CATEGORY_CALL:
    return Flow::Call;
  case ZYDIS_CATEGORY_RET:
    return Flow::Return;
  case ZYDIS_CATEGORY_COND_BR:
    return Flow::Branch;
  case ZYDIS_CATEGORY_UNCOND_BR:
    return I.raw.imm[0].is_relative ? Flow::Jump : Flow::Indirect;
  default:
    return I.mnemonic == ZYDIS_MNEMONIC_UD2 ? Flow::Trap : Flow::Next;
  }
}

bool fallsThrough(Flow F) {
  return F == Flow::Next || F == Flow::Call || F == Flow::Branch;
}

std::vector<Decoded> decode(ArrayRef<uint8_t> Code) {
  ZydisDecoder Decoder;
  ZydisDecoderInit(&Decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
  std::vector<Decoded> Result;
  for (uint32_t Offset = 0; Offset < Code.size();) {
    Decoded &D = Result.emplace_back(Decoded{Offset});
    ZydisDecodedInstruction I;
    if (!ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(
            &Decoder, nullptr, &Code[Offset], Code.size() - Offset, &I))) {
      ++Offset;
      continue;
    }
    Offset += I.length;
    D.Leaves = flowOf(I);
    D.IsPadding = I.mnemonic == ZYDIS_MNEMONIC_NOP;
    if (I.mnemonic == ZYDIS_MNEMONIC_JZ || I.mnemonic == ZYDIS_MNEMONIC_JNZ)
      D.JumpsIfEqual = I.mnemonic == ZYDIS_MNEMONIC_JZ;
    if (I.raw.imm[0].is_relative)
      D.Distance = static_cast<int32_t>(I.raw.imm[0].value.s);
    if (const uint64_t Target = Offset + I.raw.imm[0].value.s;
        I.raw.imm[0].is_relative && D.Leaves != Flow::Call &&
        Target < Code.size())
      D.Target = Target;
  }
  return Result;
}

/// Jump tables are not read. Instead every indirect jump leads, through one
/// extra node, to the blocks that cannot be reached otherwise.
void linkIndirectJumps(Successors &Graph, ArrayRef<uint32_t> Jumps) {
  SmallVector<uint32_t, 2> Cases;
  BitVector Reached(Graph.size());
  for (uint32_t Root = 0; Root < Graph.size(); ++Root) {
    if (Root != 0 && !Reached[Root])
      Cases.push_back(Root);
    for (SmallVector<uint32_t> Work = {Root}; !Work.empty();)
      if (const uint32_t Node = Work.pop_back_val(); !Reached[Node]) {
        Reached.set(Node);
        append_range(Work, Graph[Node]);
      }
  }
  for (const uint32_t From : Jumps)
    Graph[From].push_back(Graph.size());
  Graph.push_back(std::move(Cases));
}

Successors linkBlocks(const FlowGraph &G, ArrayRef<Decoded> Instructions) {
  Successors Graph(G.blocks().size());
  SmallVector<uint32_t> IndirectJumps;
  for (const auto &[Index, Step] : enumerate(G.steps())) {
    if (Index + 1 < G.steps().size() && fallsThrough(Step.Leaves) &&
        G.steps()[Index + 1].Block != Step.Block)
      Graph[Step.Block].push_back(Step.Block + 1);
    if (const auto Target = Instructions[Index].Target)
      Graph[Step.Block].push_back(
          G.steps()[G.stepAt(G.addressOf(0) + *Target)].Block);
    if (Step.Leaves == Flow::Indirect)
      IndirectJumps.push_back(Step.Block);
  }
  linkIndirectJumps(Graph, IndirectJumps);
  return Graph;
}

} // namespace

FlowGraph::FlowGraph(uint64_t Start, ArrayRef<uint8_t> Code)
    : Start(Start), Size(Code.size()) {
  const std::vector<Decoded> Instructions = decode(Code);
  BitVector IsTarget(Size);
  for (const Decoded &D : Instructions)
    if (D.Target)
      IsTarget.set(*D.Target);

  Flow Before = Flow::Branch;
  for (const Decoded &D : Instructions) {
    if (IsTarget[D.Offset] || (Before != Flow::Next && Before != Flow::Call))
      Blocks.emplace_back();
    Blocks.back().LastStep = Steps.size();
    // Padding that never runs must not seem to lead anywhere.
    const bool IsDead =
        D.IsPadding && !fallsThrough(Before) && !IsTarget[D.Offset];
    Before = IsDead ? Flow::Trap : D.Leaves;
    Steps.push_back({D.Offset, uint32_t(Blocks.size() - 1), Before,
                     D.JumpsIfEqual, D.Distance});
  }
  const Successors Graph = linkBlocks(*this, Instructions);
  nest(findLoops(Graph));
  findLatches(Graph);
}

void FlowGraph::nest(const LoopNesting &Nesting) {
  std::vector<uint32_t> HeadedBy(Nesting.Enclosing.size(), NoIndex);
  const auto LoopAround = [&](uint32_t Node) {
    const uint32_t Header = Nesting.Enclosing[Node];
    return Header == NoIndex ? NoIndex : HeadedBy[Header];
  };
  for (const uint32_t Header : Nesting.Headers) {
    HeadedBy[Header] = Loops.size();
    // Threaded code has no header but the node for its indirect jumps.
    const uint32_t Block =
        Header < Blocks.size()
            ? Header
            : find(Nesting.Enclosing, Header) - Nesting.Enclosing.begin();
    Loops.push_back({Block, LoopAround(Header)});
  }
  for (const auto &[Index, B] : enumerate(Blocks))
    B.Loop = HeadedBy[Index] != NoIndex ? HeadedBy[Index] : LoopAround(Index);
}

void FlowGraph::findLatches(const Successors &Graph) {
  std::vector<std::array<bool, 4>> Best(Loops.size());
  for (const uint32_t Index : seq<uint32_t>(Blocks.size())) {
    const uint32_t L = Blocks[Index].Loop;
    if (L == NoIndex)
      continue;
    const bool Leaves = any_of(Graph[Index], [&](uint32_t To) {
      return To < Blocks.size() && !isWithin(To, L);
    });
    const bool Closes = is_contained(Graph[Index], Loops[L].Header);
    if (const std::array Rank = {Leaves, Closes, Index == Loops[L].Header,
                                 true};
        Rank > Best[L]) {
      Best[L] = Rank;
      Loops[L].Latch = Blocks[Index].LastStep;
    }
  }
}

bool FlowGraph::isWithin(uint32_t Block, uint32_t Loop) const {
  uint32_t Around = Blocks[Block].Loop;
  while (Around != NoIndex && Around != Loop)
    Around = Loops[Around].Parent;
  return Around == Loop;
}

uint32_t FlowGraph::stepAt(uint64_t Address) const {
  return std::ranges::upper_bound(Steps, Address - Start, {}, &Step::Offset) -
         Steps.begin() - 1;
}

} // namespace tma
