#include "profiler/diagnose/model/Operation.h"

#include "llvm/MC/MCAsmInfo.h"
#include "llvm/MC/MCContext.h"
#include "llvm/MC/MCDisassembler/MCDisassembler.h"
#include "llvm/MC/MCInst.h"
#include "llvm/MC/MCInstrAnalysis.h"
#include "llvm/MC/MCInstrInfo.h"
#include "llvm/MC/MCRegisterInfo.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/MCTargetOptions.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/TargetSelect.h"

#include <Zydis/Zydis.h>

using namespace llvm;

namespace tma::model {
namespace {

/// For a CPU that LLVM has no name for, which is likely a new one.
constexpr StringRef RecentCpu = "sapphirerapids";
/// LLVM's figure for microcode that it has not measured.
constexpr float UnknownLatency = 100;
constexpr float MicrocodeLatency = 20;

constexpr unsigned FirstVector = GeneralRegisters;
constexpr unsigned FirstMask = FirstVector + 32;
constexpr RegisterSet Flags = RegisterSet{1} << (FirstMask + 8);
constexpr RegisterSet X87Stack = Flags << 1;
constexpr RegisterSet AllGeneral = (1 << GeneralRegisters) - 1;

RegisterSet setOf(ZydisRegister R) {
  constexpr std::array<unsigned, 8> DwarfNumbers = {0, 2, 1, 3, 7, 6, 4, 5};
  const ZydisRegister Whole =
      ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, R);
  if (Whole >= ZYDIS_REGISTER_RAX && Whole <= ZYDIS_REGISTER_R15) {
    const unsigned Id = Whole - ZYDIS_REGISTER_RAX;
    return Whole == ZYDIS_REGISTER_RSP
               ? 0
               : RegisterSet{1} << (Id < 8 ? DwarfNumbers[Id] : Id);
  }
  if (Whole >= ZYDIS_REGISTER_ZMM0 && Whole <= ZYDIS_REGISTER_ZMM31)
    return RegisterSet{1} << (FirstVector + Whole - ZYDIS_REGISTER_ZMM0);
  if (R >= ZYDIS_REGISTER_K1 && R <= ZYDIS_REGISTER_K7)
    return RegisterSet{1} << (FirstMask + R - ZYDIS_REGISTER_K0);
  return ZydisRegisterGetClass(R) == ZYDIS_REGCLASS_X87 ? X87Stack : 0;
}

struct Decoded {
  ZydisDecodedInstruction Info;
  ZydisDecodedOperand Operands[ZYDIS_MAX_OPERAND_COUNT];

  ArrayRef<ZydisDecodedOperand> operands() const {
    return {Operands, Info.operand_count};
  }
  /// Without the v of a vector instruction.
  StringRef name() const {
    StringRef Name = ZydisMnemonicGetString(Info.mnemonic);
    Name.consume_front("v");
    return Name;
  }
  bool accessesMemory(ZydisOperandActions How) const {
    return any_of(operands(), [&](const ZydisDecodedOperand &O) {
      return O.type == ZYDIS_OPERAND_TYPE_MEMORY && (O.actions & How);
    });
  }
  bool loads() const { return accessesMemory(ZYDIS_OPERAND_ACTION_MASK_READ); }
};

/// The rest of the register keeps its value, so the old one is an input.
bool writesPartly(const Decoded &I, const ZydisDecodedOperand &O) {
  if (O.actions & ZYDIS_OPERAND_ACTION_CONDWRITE)
    return true;
  if (setOf(O.reg.value) & AllGeneral)
    return O.size < 32;
  return I.Info.encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY && O.size < 128 &&
         !(I.name().starts_with("mov") &&
           (I.loads() || I.name() == "movd" || I.name() == "movq"));
}

void addRegisters(Operation &Op, const Decoded &I) {
  for (const ZydisDecodedOperand &O : I.operands()) {
    if (O.type == ZYDIS_OPERAND_TYPE_MEMORY) {
      (O.mem.type == ZYDIS_MEMOP_TYPE_AGEN ? Op.Inputs : Op.AddressInputs) |=
          setOf(O.mem.base) | setOf(O.mem.index);
    } else if (O.type == ZYDIS_OPERAND_TYPE_REGISTER) {
      const bool Writes = O.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE;
      if (Writes)
        Op.Outputs |= setOf(O.reg.value);
      if (O.actions & ZYDIS_OPERAND_ACTION_MASK_READ ||
          (Writes && writesPartly(I, O)))
        Op.Inputs |= setOf(O.reg.value);
    }
  }
  if (const ZydisAccessedFlags *Accessed = I.Info.cpu_flags) {
    Op.Inputs |= Accessed->tested ? Flags : 0;
    Op.Outputs |= Accessed->modified | Accessed->set_0 ? Flags : 0;
  }
}

int32_t incrementOf(const Decoded &I) {
  const ZydisDecodedOperand &To = I.Operands[0];
  const ZydisDecodedOperand &By = I.Operands[1];
  if (I.Info.operand_count < 2 || To.type != ZYDIS_OPERAND_TYPE_REGISTER ||
      To.size < 32)
    return 0;
  const int64_t Constant =
      By.type == ZYDIS_OPERAND_TYPE_IMMEDIATE ? By.imm.value.s : 0;
  switch (I.Info.mnemonic) {
  case ZYDIS_MNEMONIC_INC:
    return 1;
  case ZYDIS_MNEMONIC_DEC:
    return -1;
  case ZYDIS_MNEMONIC_ADD:
    return static_cast<int32_t>(Constant);
  case ZYDIS_MNEMONIC_SUB:
    return static_cast<int32_t>(-Constant);
  case ZYDIS_MNEMONIC_LEA:
    return setOf(By.mem.base) == setOf(To.reg.value) && !By.mem.index
               ? static_cast<int32_t>(By.mem.disp.value)
               : 0;
  default:
    return 0;
  }
}

Operation::KindType kindOf(const Decoded &I) {
  if (I.Info.meta.category == ZYDIS_CATEGORY_PUSH)
    return Operation::Push;
  if (I.Info.meta.category == ZYDIS_CATEGORY_POP)
    return Operation::Pop;
  if (I.Info.meta.category == ZYDIS_CATEGORY_PREFETCH)
    return Operation::Prefetch;
  if (I.Info.attributes & ZYDIS_ATTRIB_HAS_REP)
    return Operation::Repeated;
  if (I.Info.attributes & ZYDIS_ATTRIB_HAS_LOCK ||
      (I.Info.mnemonic == ZYDIS_MNEMONIC_XCHG && I.loads()))
    return Operation::Atomic;
  return I.name().contains("div") || I.name().starts_with("sqrt")
             ? Operation::Divide
             : Operation::Plain;
}

uint8_t flopsOf(const Decoded &I) {
  const ZydisDecodedOperand &Result = I.Operands[0];
  const auto IsNamed = [&](std::initializer_list<StringRef> Stems) {
    return any_of(Stems, [&](StringRef S) { return I.name().starts_with(S); });
  };
  if (IsNamed({"fadd", "fsub", "fmul", "fdiv", "fsqrt"}))
    return 1;
  if (Result.element_type != ZYDIS_ELEMENT_TYPE_FLOAT32 &&
      Result.element_type != ZYDIS_ELEMENT_TYPE_FLOAT64)
    return 0;
  const bool IsScalar = I.name().ends_with("ss") || I.name().ends_with("sd");
  const uint8_t Lanes = IsScalar ? 1 : Result.element_count;
  if (IsNamed({"fmadd", "fmsub", "fnmadd", "fnmsub"}))
    return 2 * Lanes;
  return IsNamed({"add", "sub", "mul", "div", "sqrt"}) ? Lanes : 0;
}

const Target &x86() {
  static const Target *const Found = [] {
    LLVMInitializeX86TargetInfo();
    LLVMInitializeX86TargetMC();
    LLVMInitializeX86Disassembler();
    std::string Ignored;
    return TargetRegistry::lookupTarget(Triple("x86_64"), Ignored);
  }();
  return *Found;
}

} // namespace

struct OperationDecoder::Tables {
  explicit Tables(StringRef Cpu)
      : Core(x86().createMCSubtargetInfo(System, Cpu, "")) {}

  const Triple System{"x86_64-linux-gnu"};
  std::unique_ptr<MCSubtargetInfo> Core;
  std::unique_ptr<MCRegisterInfo> Registers{x86().createMCRegInfo(System)};
  std::unique_ptr<MCAsmInfo> Syntax{
      x86().createMCAsmInfo(*Registers, System, {})};
  MCContext Context{System, Syntax.get(), Registers.get(), Core.get()};
  std::unique_ptr<MCDisassembler> Disassembler{
      x86().createMCDisassembler(*Core, Context)};
  std::unique_ptr<MCInstrInfo> Instructions{x86().createMCInstrInfo()};
  std::unique_ptr<MCInstrAnalysis> Idioms{
      x86().createMCInstrAnalysis(Instructions.get())};
  const MCSchedModel &Schedule = Core->getSchedModel();
};

OperationDecoder::OperationDecoder(StringRef Cpu)
    : Llvm(std::make_unique<Tables>(
          Cpu == "generic" || Cpu.starts_with("x86-64") ? RecentCpu : Cpu)) {}
OperationDecoder::~OperationDecoder() = default;

unsigned OperationDecoder::ports() const {
  return Llvm->Schedule.getNumProcResourceKinds();
}

unsigned OperationDecoder::window() const {
  return std::max(Llvm->Schedule.MicroOpBufferSize, 16U);
}

Operation OperationDecoder::decode(ArrayRef<uint8_t> Bytes) const {
  ZydisDecoder Decoder;
  ZydisDecoderInit(&Decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
  Decoded I{};
  if (!ZYAN_SUCCESS(ZydisDecoderDecodeFull(&Decoder, Bytes.data(), Bytes.size(),
                                           &I.Info, I.Operands)) ||
      I.Info.mnemonic == ZYDIS_MNEMONIC_NOP)
    return {};
  Operation Op{
      .Increment = incrementOf(I),
      .Kind = kindOf(I),
      .Fuses = is_contained({"cmp", "test", "add", "sub", "and", "inc", "dec"},
                            I.name()),
      .MayMiss = I.accessesMemory(ZYDIS_OPERAND_ACTION_MASK_READ |
                                  ZYDIS_OPERAND_ACTION_MASK_WRITE) &&
                 I.Info.meta.category != ZYDIS_CATEGORY_RET,
      .Flops = flopsOf(I)};
  addRegisters(Op, I);
  addCosts(Op, Bytes, I.loads() && Op.Kind != Operation::Prefetch);
  return Op;
}

void OperationDecoder::addCosts(Operation &Op, ArrayRef<uint8_t> Bytes,
                                bool Loads) const {
  const MCSchedModel &Schedule = Llvm->Schedule;
  const MCSubtargetInfo &Core = *Llvm->Core;
  MCInst I;
  uint64_t Size = 0;
  if (!Schedule.hasInstrSchedModel() ||
      is_contained({Operation::Repeated, Operation::Atomic}, Op.Kind) ||
      !Llvm->Disassembler->getInstruction(I, Size, Bytes, 0, nulls()))
    return;
  unsigned Class = Llvm->Instructions->get(I.getOpcode()).getSchedClass();
  while (Class && Schedule.getSchedClassDesc(Class)->isVariant())
    Class = Core.resolveVariantSchedClass(Class, &I, Llvm->Instructions.get(),
                                          Schedule.getProcessorID());
  const MCSchedClassDesc &Costs = *Schedule.getSchedClassDesc(Class);
  if (!Costs.isValid())
    return;

  Op.Latency = float(MCSchedModel::computeInstrLatency(Core, Costs));
  if (Op.Latency >= UnknownLatency && Op.Kind != Operation::Divide) {
    Op.Latency = Op.Slots = MicrocodeLatency;
    return;
  }
  for (const MCWriteProcResEntry &Use : make_range(
           Core.getWriteProcResBegin(&Costs), Core.getWriteProcResEnd(&Costs)))
    Op.Ports.push_back(
        {Use.ProcResourceIdx,
         float(Use.ReleaseAtCycle - Use.AcquireAtCycle) /
             float(Schedule.getProcResource(Use.ProcResourceIdx)->NumUnits)});

  // A load or a store issues together with the operation that it serves.
  Op.Slots = float(Costs.NumMicroOps <= 2 ? 1 : Costs.NumMicroOps - Loads);
  if (Loads) {
    Op.LoadLatency = float(Schedule.LoadLatency);
    for (const MCReadAdvanceEntry &Late : Core.getReadAdvanceEntries(Costs))
      Op.LoadLatency = std::max(Op.LoadLatency, float(Late.Cycles));
    Op.Latency = std::max(Op.Latency, Op.LoadLatency);
  }
  APInt Operands;
  if (Llvm->Idioms->isDependencyBreaking(I, Operands,
                                         Schedule.getProcessorID()))
    Op.Inputs &= Flags;
  if (Llvm->Idioms->isOptimizableRegisterMove(I, Schedule.getProcessorID())) {
    Op.Latency = 0;
    Op.Ports.clear();
  }
}

} // namespace tma::model
