// Optimised code keeps no frame pointer, but .eh_frame has a row for every
// instruction. The row says how to compute the caller's stack pointer (the CFA)
// from the present registers, and where, relative to that, the return address
// and the saved registers lie.
#include "profiler/collect/timer/Unwinder.h"

#include "llvm/ADT/Sequence.h"
#include "llvm/BinaryFormat/Dwarf.h"
#include "llvm/Support/Endian.h"

using namespace llvm;
using namespace llvm::dwarf;

namespace tma {
namespace {

constexpr size_t MaxDepth = 256;
constexpr uint64_t WordBytes = 8;

using Value = std::optional<uint64_t>;

class Cursor {
public:
  explicit Cursor(const Sample &S)
      : Registers(S.Registers), Stack(S.Stack), StackStart(sp()) {}

  uint64_t pc() const { return Registers.Values[RegisterFile::Pc]; }
  uint64_t sp() const { return Registers.Values[RegisterFile::StackPointer]; }

  ArrayRef<uint8_t> stack() const {
    return Stack.drop_front(std::min(sp() - StackStart, Stack.size()));
  }
  uint64_t &framePointer() {
    return Registers.Values[RegisterFile::FramePointer];
  }

  /// These move to the caller, unless there is none or it is out of reach.
  bool stepBy(const UnwindRow &Row) {
    const Value Cfa = evaluate(Row.getCFAValue(), std::nullopt);
    if (!Cfa)
      return false;
    RegisterFile Caller = Registers;
    Caller.Values[RegisterFile::StackPointer] = *Cfa;
    Caller.Values[RegisterFile::Pc] = 0;
    for (const uint32_t Number : seq<uint32_t>(RegisterFile::Count))
      if (const auto Saved =
              Row.getRegisterLocations().getRegisterLocation(Number))
        // In an epilogue a register that was popped lies below the copy, and
        // already has its caller's value.
        Caller.Values[Number] =
            evaluate(*Saved, Cfa).value_or(Caller.Values[Number]);
    return moveTo(Caller);
  }

  bool stepByFramePointer() {
    const uint64_t Frame = Registers.Values[RegisterFile::FramePointer];
    RegisterFile Caller = Registers;
    Caller.Values[RegisterFile::FramePointer] = read(Frame).value_or(0);
    Caller.Values[RegisterFile::Pc] = read(Frame + WordBytes).value_or(0);
    Caller.Values[RegisterFile::StackPointer] = Frame + 2 * WordBytes;
    return moveTo(Caller);
  }

private:
  bool moveTo(const RegisterFile &Caller) {
    const uint64_t Before = sp();
    Registers = Caller;
    return pc() != 0 && sp() > Before;
  }

  Value read(uint64_t Address) const {
    const uint64_t Offset = Address - StackStart;
    if (Offset >= Stack.size() || Stack.size() - Offset < WordBytes)
      return std::nullopt;
    return support::endian::read64le(&Stack[Offset]);
  }

  Value registerPlus(uint64_t Number, int64_t Offset) const {
    return Number < RegisterFile::Count
               ? Value(Registers.Values[Number] + Offset)
               : std::nullopt;
  }

  Value evaluate(const UnwindLocation &Location, Value Cfa) const {
    Value Result;
    if (Location.getLocation() == UnwindLocation::CFAPlusOffset && Cfa)
      Result = *Cfa + Location.getOffset();
    else if (Location.getLocation() == UnwindLocation::RegPlusOffset)
      Result = registerPlus(Location.getRegister(), Location.getOffset());
    else if (Location.getLocation() == UnwindLocation::DWARFExpr)
      Result = evaluate(*Location.getDWARFExpressionBytes(), Cfa);
    return Result && Location.getDereference() ? read(*Result) : Result;
  }

  /// Knows the operations found in realigned frames, signal frames and PLTs.
  Value evaluate(const DWARFExpression &Expression, Value Cfa) const {
    SmallVector<Value> Operands = {Cfa};
    const auto Pop = [&] {
      return Operands.empty() ? std::nullopt : Operands.pop_back_val();
    };
    for (const DWARFExpression::Operation &Op : Expression) {
      const uint8_t Code = Op.getCode();
      if (Op.isError())
        return std::nullopt;
      if (Code >= DW_OP_lit0 && Code <= DW_OP_lit31) {
        Operands.push_back(Code - DW_OP_lit0);
      } else if (Code >= DW_OP_breg0 && Code <= DW_OP_breg31) {
        Operands.push_back(registerPlus(
            Code - DW_OP_breg0, static_cast<int64_t>(Op.getRawOperand(0))));
      } else if (const Value Top = Pop(); !Top) {
        return std::nullopt;
      } else if (Code == DW_OP_deref) {
        Operands.push_back(read(*Top));
      } else if (Code == DW_OP_plus_uconst) {
        Operands.push_back(*Top + Op.getRawOperand(0));
      } else {
        const Value Below = Pop();
        Operands.push_back(Below ? combine(Code, *Below, *Top) : std::nullopt);
      }
    }
    return Pop();
  }

  static Value combine(uint8_t Code, uint64_t Left, uint64_t Right) {
    switch (Code) {
    case DW_OP_plus:
      return Left + Right;
    case DW_OP_and:
      return Left & Right;
    case DW_OP_ge:
      return Left >= Right;
    case DW_OP_shl:
      return Left << Right % 64;
    default:
      return std::nullopt;
    }
  }

  RegisterFile Registers;
  ArrayRef<uint8_t> Stack;
  uint64_t StackStart;
};

bool needsFramePointer(const UnwindRow &Row) {
  const UnwindLocation &Cfa = Row.getCFAValue();
  return Cfa.getLocation() == UnwindLocation::RegPlusOffset &&
         Cfa.getRegister() == RegisterFile::FramePointer;
}

} // namespace

const EhFrame::FunctionRows *Unwinder::rowsFor(CodeAddress Code) {
  const ElfImage *Image =
      Code.Module == NoIndex ? nullptr : Files.image(Code.Module);
  const auto Function =
      Image ? Image->ehFrame().functionAt(Code.Address) : std::nullopt;
  if (!Function)
    return nullptr;
  const auto [Entry, IsNew] =
      Decoded.try_emplace({Code.Module, Function->start()});
  if (IsNew)
    Entry->second = Image->ehFrame().decodeFunctionAt(Code.Address);
  return &Entry->second;
}

SmallVector<CodeAddress, 32> Unwinder::unwind(const Sample &S,
                                              const AddressSpace &Space) {
  Cursor At(S);
  SmallVector<CodeAddress, 32> Calls = {Space.resolve(At.pc())};
  while (Calls.size() < MaxDepth) {
    const EhFrame::FunctionRows *Rows = rowsFor(Calls.back());
    const UnwindRow *Row = Rows ? Rows->rowAt(Calls.back().Address) : nullptr;
    if (Row && At.framePointer() == 0 && needsFramePointer(*Row))
      if (const auto Offset = Frames.find(Calls.back(), At.stack(), Space))
        At.framePointer() = At.sp() + *Offset;
    if (!(Row ? At.stepBy(*Row) : At.stepByFramePointer()))
      break;
    // A call that never returns may be the last instruction of its function.
    const uint64_t Caller = At.pc() - (Row && Rows->IsSignalFrame ? 0 : 1);
    if (!Space.regionAt(Caller))
      break;
    Calls.push_back(Space.resolve(Caller));
  }
  return Calls;
}

} // namespace tma
