#include "profiler/collect/bursts/x86_64/Assembler.h"

#include "llvm/Support/MathExtras.h"

using namespace llvm;

namespace tma::x86 {
namespace {

constexpr uint8_t Rex = 0x40, RexW = 0x48;

/// The bit of a register's number that goes into the REX prefix.
unsigned high(uint8_t Register) { return Register >> 3 & 1; }

/// A ModRM or SIB byte.
uint8_t fields(unsigned Top, unsigned Middle, unsigned Bottom) {
  return Top << 6 | (Middle & 7) << 3 | (Bottom & 7);
}

ZydisMnemonic storeFor(ZydisRegister R) {
  if (ZydisRegisterGetClass(R) == ZYDIS_REGCLASS_MASK)
    return ZYDIS_MNEMONIC_KMOVW;
  const bool NeedsEvex = ZydisRegisterGetClass(R) == ZYDIS_REGCLASS_ZMM ||
                         ZydisRegisterGetId(R) >= 16;
  return NeedsEvex ? ZYDIS_MNEMONIC_VMOVDQU64 : ZYDIS_MNEMONIC_VMOVDQU;
}

} // namespace

void Assembler::bytes(ArrayRef<uint8_t> Bytes) {
  std::memcpy(Memory + At, Bytes.data(), Bytes.size());
  At += Bytes.size();
}

void Assembler::withAddress(bool Wide, ArrayRef<uint8_t> Opcode,
                            uint8_t Register, Address A,
                            unsigned ImmediateBytes) {
  value<uint8_t>((Wide ? RexW : Rex) | high(Register) << 2 |
                 high(A.Index) << 1 | high(A.Base));
  bytes(Opcode);
  // In these fields rbp stands for "no base", and rsp for "SIB follows" or "no
  // index".
  if (A.IsShared) {
    value(fields(0, Register, Rbp));
    value<uint32_t>(A.Displacement - (At + sizeof(int32_t) + ImmediateBytes));
    return;
  }
  const bool HasBase = A.Base != NoGpr;
  const bool IsShort = HasBase && isInt<8>(A.Displacement);
  const bool HasSib = !HasBase || A.Index != NoGpr || (A.Base & 7) == Rsp;
  value(fields(IsShort ? 1 : HasBase ? 2 : 0, Register, HasSib ? Rsp : A.Base));
  if (HasSib)
    value(fields(Log2_32(A.Scale), A.Index == NoGpr ? Rsp : A.Index,
                 HasBase ? A.Base : Rbp));
  if (IsShort)
    value(static_cast<int8_t>(A.Displacement));
  else
    value(A.Displacement);
}

void Assembler::store32(Address To, uint32_t Value) {
  withAddress(false, {0xc7}, 0, To, sizeof(Value));
  value(Value);
}

void Assembler::storeVector(Address To, ZydisRegister From) {
  ZydisEncoderRequest Request = {};
  Request.machine_mode = ZYDIS_MACHINE_MODE_LONG_64;
  Request.mnemonic = storeFor(From);
  const auto Add = [&](ZydisRegister R) {
    Request.operands[Request.operand_count++] = {ZYDIS_OPERAND_TYPE_REGISTER,
                                                 {R}};
  };
  ZydisEncoderOperand &Target = Request.operands[Request.operand_count++];
  Target.type = ZYDIS_OPERAND_TYPE_MEMORY;
  Target.mem.base = ZydisRegisterEncode(ZYDIS_REGCLASS_GPR64, To.Base);
  Target.mem.displacement = To.Displacement;
  Target.mem.size = Request.mnemonic == ZYDIS_MNEMONIC_KMOVW
                        ? sizeof(uint16_t)
                        : ZydisRegisterGetWidth(Request.machine_mode, From) / 8;
  if (Request.mnemonic == ZYDIS_MNEMONIC_VMOVDQU64)
    Add(ZYDIS_REGISTER_K0);
  Add(From);

  ZyanUSize Length = ZYDIS_MAX_INSTRUCTION_LENGTH;
  if (ZYAN_SUCCESS(
          ZydisEncoderEncodeInstruction(&Request, Memory + At, &Length)))
    At += Length;
}

void Assembler::set(Gpr To, uint64_t Value) {
  value<uint8_t>(RexW | high(To));
  value<uint8_t>(0xb8 | (To & 7));
  value(Value);
}

void Assembler::push(Gpr From) {
  value<uint8_t>(Rex | high(From));
  value<uint8_t>(0x50 | (From & 7));
}

void Assembler::serializeWithRcx(Address Stack) {
  bytes({0x8c, 0xd1, 0x51}); // mov ecx, ss; push rcx
  load(Rcx, Stack);
  bytes({0x51, 0x9c, 0x8c, 0xc9, 0x51}); // push rcx; pushfq; mov ecx, cs; push
  bytes({0x48, 0x8d, 0x0d, 3, 0, 0, 0}); // lea rcx, [past the next two]
  bytes({0x51, 0x48, 0xcf});             // push rcx; iretq
}

void Assembler::spill(GprSet Registers) {
  for (; Registers; Registers &= Registers - 1) {
    const auto R = static_cast<Gpr>(countr_zero(Registers));
    store(shared(layout::spill(R)), R);
  }
}

void Assembler::unspill(GprSet Registers) {
  for (; Registers; Registers &= Registers - 1) {
    const auto R = static_cast<Gpr>(countr_zero(Registers));
    load(R, shared(layout::spill(R)));
  }
}

void Assembler::jump(Offset Target) {
  value<uint8_t>(0xe9);
  value<uint32_t>(Target - (At + sizeof(uint32_t)));
}

void Assembler::jumpIfRcxIsZero(Offset Target) {
  value(Jrcxz);
  value<uint8_t>(Target - (At + 1));
}

Assembler::Forward Assembler::jumpForward() {
  jump(At);
  return {At, false};
}

Assembler::Forward Assembler::shortJumpForward(uint8_t Opcode) {
  bytes({Opcode, 0});
  return {At, true};
}

void Assembler::land(Forward Jump) {
  const uint32_t Distance = At - Jump.End;
  const size_t Bytes = Jump.IsShort ? 1 : sizeof(Distance);
  std::memcpy(Memory + Jump.End - Bytes, &Distance, Bytes);
}

} // namespace tma::x86
