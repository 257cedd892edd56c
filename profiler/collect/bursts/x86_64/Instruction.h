// One instruction of the program, and whether it can run from another address.
#pragma once

#include "profiler/collect/bursts/x86_64/Layout.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/SmallVector.h"

#include <Zydis/Zydis.h>
#include <optional>

namespace tma::x86 {

enum class Flow : uint8_t { Straight, Conditional, Jump, Call, Return };

/// NoGpr for anything but a general register or a part of one.
Gpr gprOf(ZydisRegister R);

struct Instruction {
  /// False if the code is no instruction, or one that must run natively. In
  /// place, since this is a kilobyte.
  bool decode(uint64_t At, llvm::ArrayRef<uint8_t> Code);

  uint64_t end() const { return Address + Info.length; }
  llvm::ArrayRef<ZydisDecodedOperand> operands() const {
    return {Operands, Info.operand_count};
  }
  /// All that it reads or writes, implicitly too.
  GprSet usedRegisters() const;
  /// The memory operands that a burst reports.
  llvm::SmallVector<const ZydisDecodedOperand *, 2> dataOperands() const;
  /// The address of its rip-relative operand, if it has one.
  std::optional<uint64_t> ripRelativeAddress() const;
  /// Where it branches to, unless that is indirect.
  std::optional<uint64_t> target() const;

  uint64_t Address;
  const uint8_t *Bytes;
  Flow Kind;
  ZydisDecodedInstruction Info;
  ZydisDecodedOperand Operands[ZYDIS_MAX_OPERAND_COUNT];
};

} // namespace tma::x86
