// Scalar floating-point code lives in vector registers too, and moves, masks
// and blends them whole. So an instruction counts as packed only if it computes
// in several lanes, or moves a whole vector to or from memory.
#include "profiler/diagnose/Mix.h"

#include "llvm/ADT/STLExtras.h"

#include <Zydis/Zydis.h>

using namespace llvm;

namespace tma {
namespace {

constexpr unsigned VectorRegisters = 32;
constexpr unsigned NarrowestVector = 128;

std::optional<unsigned> vectorRegister(const ZydisDecodedOperand &O) {
  if (O.type != ZYDIS_OPERAND_TYPE_REGISTER)
    return std::nullopt;
  const unsigned Number = ZydisRegisterGetLargestEnclosing(
                              ZYDIS_MACHINE_MODE_LONG_64, O.reg.value) -
                          ZYDIS_REGISTER_ZMM0;
  return Number < VectorRegisters ? std::optional(Number) : std::nullopt;
}

class Counter {
public:
  InstructionMix Mix;

  Counter() {
    for (auto [Register, Lengths] : enumerate(Chains))
      Lengths[Register] = 1;
  }

  void add(const ZydisDecodedInstruction &I,
           ArrayRef<ZydisDecodedOperand> Operands) {
    Name = ZydisMnemonicGetString(I.mnemonic);
    Name.consume_front("v");
    unsigned RegisterBits = 0, MemoryBits = 0;
    for (const ZydisDecodedOperand &O : Operands) {
      if (vectorRegister(O))
        RegisterBits = std::max<unsigned>(
            RegisterBits,
            ZydisRegisterGetWidth(ZYDIS_MACHINE_MODE_LONG_64, O.reg.value));
      if (O.type != ZYDIS_OPERAND_TYPE_MEMORY)
        continue;
      MemoryBits = O.size;
      Mix.Loads += (O.actions & ZYDIS_OPERAND_ACTION_MASK_READ) != 0;
      Mix.Stores += (O.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0;
    }
    const bool IsFloat =
        startsWith({"add", "sub", "mul", "div", "sqrt", "min", "max", "fmadd",
                    "fmsub", "fnmadd", "fnmsub"}) &&
        RegisterBits;
    const bool IsX87 = startsWith({"fadd", "fsub", "fmul", "fdiv", "fsqrt"});
    if (RegisterBits && isPacked(MemoryBits)) {
      ++Mix.Packed;
      Mix.VectorBits = std::max(Mix.VectorBits, RegisterBits);
    } else {
      Mix.ScalarFloat += IsFloat || IsX87;
    }
    ++Mix.Instructions;
    Mix.Calls += I.meta.category == ZYDIS_CATEGORY_CALL;
    Mix.Branches += I.meta.category == ZYDIS_CATEGORY_COND_BR;
    Mix.IntegerDivisions += Name == "div" || Name == "idiv";
    Mix.FloatDivisions += (IsFloat || IsX87) && Name.contains("div");
    Mix.SquareRoots += Name.contains("sqrt");
    extendChains(Operands, IsFloat);
  }

  uint32_t longestChain() const {
    uint32_t Longest = 1;
    for (const auto [Register, Lengths] : enumerate(Chains))
      Longest = std::max(Longest, Lengths[Register]);
    return Longest - 1;
  }

private:
  /// By register: one more than the operations since its value at the top of
  /// the loop, or 0 for no dependence on that.
  using Distances = std::array<uint32_t, VectorRegisters>;

  bool startsWith(std::initializer_list<StringRef> Stems) const {
    return any_of(Stems, [&](StringRef S) { return Name.starts_with(S); });
  }

  bool isPacked(unsigned MemoryBits) const {
    if (startsWith({"mov", "maskmov"}))
      return MemoryBits >= NarrowestVector;
    if (startsWith({"and", "or", "xor", "pxor", "blend", "unpck", "shuf",
                    "broadcast", "insert", "extract", "pinsr", "pextr"}))
      return false;
    if (Name.starts_with("cvt"))
      return Name.contains("ps") || Name.contains("pd");
    return Name.starts_with("p") || Name.ends_with("ps") ||
           Name.ends_with("pd");
  }

  void extendChains(ArrayRef<ZydisDecodedOperand> Operands, bool IsFloat) {
    // Compilers clear a register by an exclusive or with itself.
    const bool Clears =
        Name.contains("xor") && Operands.size() > 1 &&
        vectorRegister(Operands.back()) == vectorRegister(Operands.end()[-2]);
    Distances Result{};
    for (const ZydisDecodedOperand &O : Operands)
      if (const auto Input = vectorRegister(O);
          Input && !Clears && (O.actions & ZYDIS_OPERAND_ACTION_MASK_READ))
        for (auto [New, Old] : zip(Result, Chains[*Input]))
          New = std::max(New, Old ? Old + IsFloat : 0);
    for (const ZydisDecodedOperand &O : Operands)
      if (const auto Output = vectorRegister(O);
          Output && (O.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE))
        Chains[*Output] = Result;
  }

  /// Of the current instruction, without the v of a vector instruction.
  StringRef Name;
  std::array<Distances, VectorRegisters> Chains{};
};

} // namespace

InstructionMix mixOf(const FlowGraph &Graph, uint32_t Loop,
                     ArrayRef<uint8_t> Code) {
  // An iteration starts at the header, wherever that is laid out.
  const auto Blocks = static_cast<uint32_t>(Graph.blocks().size());
  ZydisDecoder Decoder;
  ZydisDecoderInit(&Decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
  Counter Count;
  for (uint32_t Turn = 0; Turn < Blocks; ++Turn) {
    const uint32_t Block = (Graph.loops()[Loop].Header + Turn) % Blocks;
    if (Graph.blocks()[Block].Loop != Loop)
      continue;
    for (const FlowGraph::Step &S :
         Graph.steps()
             .take_front(Graph.blocks()[Block].LastStep + 1)
             .drop_front(Graph.firstStepOf(Block))) {
      ZydisDecodedInstruction I;
      ZydisDecodedOperand Operands[ZYDIS_MAX_OPERAND_COUNT];
      if (ZYAN_SUCCESS(ZydisDecoderDecodeFull(&Decoder, &Code[S.Offset],
                                              Code.size() - S.Offset, &I,
                                              Operands)) &&
          I.mnemonic != ZYDIS_MNEMONIC_NOP)
        Count.add(I, {Operands, I.operand_count_visible});
    }
  }
  Count.Mix.FloatChain = Count.longestChain();
  return Count.Mix;
}

} // namespace tma
