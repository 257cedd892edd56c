// The frame pointer points just below the return address. To search for that
// from the stack pointer would find old ones in uninitialised locals, so the
// search begins above the frame that the function's prologue makes. It goes
// further only after alloca or a realignment.
#include "profiler/collect/timer/FramePointer.h"

#include "llvm/ADT/Sequence.h"
#include "llvm/Support/Endian.h"

#include <Zydis/Zydis.h>

using namespace llvm;

namespace tma {
namespace {

constexpr uint64_t WordBytes = 8;

struct Decoded {
  ZydisDecodedInstruction Info;
  ZydisDecodedOperand Operands[ZYDIS_MAX_OPERAND_COUNT];

  bool is(ZydisMnemonic Mnemonic, ZydisRegister Target) const {
    return Info.mnemonic == Mnemonic && hasRegister(0, Target);
  }
  bool hasRegister(unsigned Operand, ZydisRegister Register) const {
    return Operands[Operand].type == ZYDIS_OPERAND_TYPE_REGISTER &&
           Operands[Operand].reg.value == Register;
  }
};

std::optional<Decoded> decodeFirst(ArrayRef<uint8_t> Code) {
  ZydisDecoder Decoder;
  ZydisDecoderInit(&Decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
  Decoded I;
  if (ZYAN_FAILED(ZydisDecoderDecodeFull(&Decoder, Code.data(), Code.size(),
                                         &I.Info, I.Operands)))
    return std::nullopt;
  return I;
}

/// What the code puts on the stack between `mov rbp, rsp` and its next jump.
uint64_t prologueBytes(ArrayRef<uint8_t> Code) {
  std::optional<uint64_t> Bytes;
  while (const std::optional<Decoded> I = decodeFirst(Code)) {
    Code = Code.drop_front(I->Info.length);
    if (!Bytes) {
      if (I->is(ZYDIS_MNEMONIC_MOV, ZYDIS_REGISTER_RBP) &&
          I->hasRegister(1, ZYDIS_REGISTER_RSP))
        Bytes = 0;
    } else if (I->Info.meta.branch_type != ZYDIS_BRANCH_TYPE_NONE) {
      break;
    } else if (I->Info.mnemonic == ZYDIS_MNEMONIC_PUSH) {
      *Bytes += WordBytes;
    } else if (I->Operands[1].type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
      if (I->is(ZYDIS_MNEMONIC_SUB, ZYDIS_REGISTER_RSP))
        *Bytes += I->Operands[1].imm.value.u;
      else if (I->is(ZYDIS_MNEMONIC_ADD, ZYDIS_REGISTER_RSP))
        *Bytes -= I->Operands[1].imm.value.u;
    }
  }
  return Bytes.value_or(0);
}

} // namespace

bool FramePointerFinder::followsCall(CodeAddress Code) const {
  constexpr uint64_t ShortestCall = 2, LongestCall = 8;
  const ElfImage *Image =
      Code.Module == NoIndex ? nullptr : Files.image(Code.Module);
  if (!Image || Code.Address < LongestCall)
    return false;
  return any_of(seq_inclusive(ShortestCall, LongestCall), [&](uint64_t Length) {
    const auto I =
        decodeFirst(Image->code({Code.Address - Length, Code.Address}));
    return I && I->Info.mnemonic == ZYDIS_MNEMONIC_CALL &&
           I->Info.length == Length;
  });
}

std::optional<uint64_t> FramePointerFinder::find(CodeAddress Code,
                                                 ArrayRef<uint8_t> Stack,
                                                 const AddressSpace &Space) {
  const auto [Known, IsNew] = FrameBytes.try_emplace(Code);
  if (const ElfImage *Image = Files.image(Code.Module); IsNew && Image)
    if (const auto Function = Image->ehFrame().functionAt(Code.Address))
      Known->second =
          prologueBytes(Image->code({Function->start(), Code.Address}));
  for (uint64_t Offset = std::min(Known->second, Stack.size());
       Offset + 2 * WordBytes <= Stack.size(); Offset += WordBytes)
    if (followsCall(Space.resolve(
            support::endian::read64le(&Stack[Offset + WordBytes]))))
      return Offset;
  return std::nullopt;
}

} // namespace tma
