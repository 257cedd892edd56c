// What an instruction asks of a core: its inputs and outputs, from Zydis, and
// its latency and ports, from the scheduling model that LLVM MCA uses.
#pragma once

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"

#include <memory>

namespace tma::model {

/// One bit for each register. The general ones come first, in DWARF's order.
using RegisterSet = uint64_t;
constexpr unsigned GeneralRegisters = 16;

struct Operation {
  enum KindType : uint8_t {
    Plain,
    Push,
    Pop,
    Divide,
    Atomic,
    Repeated,
    Prefetch
  };
  struct PortUse {
    uint16_t Port;
    /// For how long it keeps all units of that kind busy.
    float Cycles;
  };

  /// None includes the stack pointer, which costs nothing to keep.
  RegisterSet Inputs = 0;
  RegisterSet AddressInputs = 0;
  RegisterSet Outputs = 0;
  /// Not zero if all that it does to its general register is add this.
  int32_t Increment = 0;

  KindType Kind = Plain;
  /// A conditional branch after it shares its slot.
  bool Fuses = false;
  bool MayMiss = false;
  uint8_t Flops = 0;
  float Slots = 1;
  /// With a hit in the first cache, if it loads.
  float Latency = 1;
  /// The part of that before it needs its other inputs.
  float LoadLatency = 0;
  llvm::SmallVector<PortUse, 4> Ports;
};

class OperationDecoder {
public:
  /// \p Cpu is LLVM's name for it.
  explicit OperationDecoder(llvm::StringRef Cpu);
  ~OperationDecoder();

  /// Bytes that are no instruction count as a simple one.
  Operation decode(llvm::ArrayRef<uint8_t> Bytes) const;
  unsigned ports() const;
  /// How many instructions can be in flight.
  unsigned window() const;

private:
  struct Tables;
  void addCosts(Operation &Op, llvm::ArrayRef<uint8_t> Bytes, bool Loads) const;

  std::unique_ptr<Tables> Llvm;
};

} // namespace tma::model
