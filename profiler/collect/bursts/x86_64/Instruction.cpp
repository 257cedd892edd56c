#include "profiler/collect/bursts/x86_64/Instruction.h"

#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace tma::x86 {
namespace {

const ZydisDecoder &decoder() {
  static const ZydisDecoder Decoder = [] {
    ZydisDecoder D;
    ZydisDecoderInit(&D, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    return D;
  }();
  return Decoder;
}

/// It enters the kernel, traps, or changes how the code around it behaves.
bool isSpecial(const ZydisDecodedInstruction &Info) {
  switch (Info.mnemonic) {
  case ZYDIS_MNEMONIC_ENDBR64:
  case ZYDIS_MNEMONIC_RDSSPQ:
  case ZYDIS_MNEMONIC_RDTSC:
  case ZYDIS_MNEMONIC_RDTSCP:
    return false;
  case ZYDIS_MNEMONIC_ENTER:
  case ZYDIS_MNEMONIC_MONITORX:
  case ZYDIS_MNEMONIC_MWAITX:
  case ZYDIS_MNEMONIC_POPF:
  case ZYDIS_MNEMONIC_POPFQ:
  case ZYDIS_MNEMONIC_UD0:
  case ZYDIS_MNEMONIC_UD1:
  case ZYDIS_MNEMONIC_UD2:
  case ZYDIS_MNEMONIC_XLAT:
    return true;
  default:
    return (Info.attributes & ZYDIS_ATTRIB_IS_PRIVILEGED) ||
           Info.meta.isa_ext == ZYDIS_ISA_EXT_RTM ||
           is_contained({ZYDIS_CATEGORY_AMX_TILE, ZYDIS_CATEGORY_CET,
                         ZYDIS_CATEGORY_INTERRUPT, ZYDIS_CATEGORY_IO,
                         ZYDIS_CATEGORY_IOSTRINGOP, ZYDIS_CATEGORY_MPX,
                         ZYDIS_CATEGORY_PADLOCK, ZYDIS_CATEGORY_PKU,
                         ZYDIS_CATEGORY_RDWRFSGS, ZYDIS_CATEGORY_SEGOP,
                         ZYDIS_CATEGORY_SGX, ZYDIS_CATEGORY_SYSCALL,
                         ZYDIS_CATEGORY_SYSRET, ZYDIS_CATEGORY_SYSTEM,
                         ZYDIS_CATEGORY_UINTR, ZYDIS_CATEGORY_VTX,
                         ZYDIS_CATEGORY_WAITPKG},
                        Info.meta.category);
  }
}

Flow flowOf(const ZydisDecodedInstruction &Info) {
  switch (Info.mnemonic) {
  case ZYDIS_MNEMONIC_JMP:
    return Flow::Jump;
  case ZYDIS_MNEMONIC_CALL:
    return Flow::Call;
  case ZYDIS_MNEMONIC_RET:
    return Flow::Return;
  default:
    return Info.meta.category == ZYDIS_CATEGORY_COND_BR ? Flow::Conditional
                                                        : Flow::Straight;
  }
}

/// Far branches, and the prefixed ones on which AMD and Intel disagree.
bool isOddBranch(const Instruction &I) {
  const auto Prefixes = ArrayRef(I.Bytes, I.Info.raw.prefix_count);
  return I.Info.meta.branch_type == ZYDIS_BRANCH_TYPE_FAR ||
         (is_contained(Prefixes, 0x66) && !I.Info.raw.rex.W) ||
         (I.Info.address_width != 64 && !I.target());
}

/// A rip-relative operand is moved to one of the first eight registers, which
/// takes a clear B bit. No assembler sets it.
bool extendsBase(const ZydisDecodedInstruction &Info) {
  switch (Info.encoding) {
  case ZYDIS_INSTRUCTION_ENCODING_VEX:
    return !Info.raw.vex.B;
  case ZYDIS_INSTRUCTION_ENCODING_XOP:
    return !Info.raw.xop.B;
  case ZYDIS_INSTRUCTION_ENCODING_EVEX:
    return !Info.raw.evex.B;
  default:
    return Info.raw.rex.B;
  }
}

bool isMovable(const Instruction &I, const ZydisDecodedOperand &O) {
  if (O.type == ZYDIS_OPERAND_TYPE_MEMORY)
    return O.mem.base != ZYDIS_REGISTER_EIP &&
           (O.mem.base != ZYDIS_REGISTER_RIP || !extendsBase(I.Info));
  if (O.type != ZYDIS_OPERAND_TYPE_REGISTER)
    return true;
  const ZydisRegisterClass Class = ZydisRegisterGetClass(O.reg.value);
  return Class != ZYDIS_REGCLASS_SEGMENT &&
         (Class != ZYDIS_REGCLASS_IP || I.Kind != Flow::Straight);
}

/// Its memory operand is a hint or padding, and no data moves.
bool onlyNamesMemory(const ZydisDecodedInstruction &Info) {
  return Info.mnemonic == ZYDIS_MNEMONIC_CLFLUSH ||
         Info.meta.isa_set == ZYDIS_ISA_SET_AVX512PF_512 ||
         is_contained({ZYDIS_CATEGORY_NOP, ZYDIS_CATEGORY_WIDENOP,
                       ZYDIS_CATEGORY_PREFETCH, ZYDIS_CATEGORY_PREFETCHWT1,
                       ZYDIS_CATEGORY_CLDEMOTE, ZYDIS_CATEGORY_CLFLUSHOPT,
                       ZYDIS_CATEGORY_CLWB},
                      Info.meta.category);
}

bool isStackSlot(const ZydisDecodedOperand &O) {
  return O.visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN &&
         is_contained({Rsp, Rbp}, gprOf(O.mem.base));
}

} // namespace

Gpr gprOf(ZydisRegister R) {
  const ZydisRegister Whole =
      ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, R);
  return Whole >= ZYDIS_REGISTER_RAX && Whole <= ZYDIS_REGISTER_R15
             ? static_cast<Gpr>(Whole - ZYDIS_REGISTER_RAX)
             : NoGpr;
}

bool Instruction::decode(uint64_t At, ArrayRef<uint8_t> Code) {
  ZydisDecoderContext Context;
  if (!ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(
          &decoder(), &Context, Code.data(), Code.size(), &Info)) ||
      (Info.operand_count &&
       !ZYAN_SUCCESS(ZydisDecoderDecodeOperands(&decoder(), &Context, &Info,
                                                Operands, Info.operand_count))))
    return false;
  Address = At;
  Bytes = Code.data();
  Kind = flowOf(Info);
  return !isSpecial(Info) && (Kind == Flow::Straight || !isOddBranch(*this)) &&
         all_of(operands(), [&](const ZydisDecodedOperand &O) {
           return isMovable(*this, O);
         });
}

GprSet Instruction::usedRegisters() const {
  GprSet Used = 0; // NoGpr falls off its end.
  for (const ZydisDecodedOperand &O : operands()) {
    if (O.type == ZYDIS_OPERAND_TYPE_REGISTER)
      Used |= setOf(gprOf(O.reg.value));
    else if (O.type == ZYDIS_OPERAND_TYPE_MEMORY)
      Used |= setOf(gprOf(O.mem.base), gprOf(O.mem.index));
  }
  return Used;
}

SmallVector<const ZydisDecodedOperand *, 2> Instruction::dataOperands() const {
  SmallVector<const ZydisDecodedOperand *, 2> Data;
  for (const ZydisDecodedOperand &O : operands())
    if (O.type == ZYDIS_OPERAND_TYPE_MEMORY &&
        O.mem.type != ZYDIS_MEMOP_TYPE_AGEN && !isStackSlot(O) &&
        !onlyNamesMemory(Info))
      Data.push_back(&O);
  return Data;
}

std::optional<uint64_t> Instruction::ripRelativeAddress() const {
  for (const ZydisDecodedOperand &O : operands())
    if (O.type == ZYDIS_OPERAND_TYPE_MEMORY && O.mem.base == ZYDIS_REGISTER_RIP)
      return end() + O.mem.disp.value;
  return std::nullopt;
}

std::optional<uint64_t> Instruction::target() const {
  if (!Info.raw.imm[0].is_relative)
    return std::nullopt;
  return end() + Info.raw.imm[0].value.s;
}

} // namespace tma::x86
