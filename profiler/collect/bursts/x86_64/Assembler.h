// The handful of instructions that translated code adds to the program's own.
// None changes the flags, and only two touch the stack.
#pragma once

#include "profiler/collect/bursts/x86_64/Layout.h"

#include "llvm/ADT/ArrayRef.h"

#include <Zydis/Zydis.h>
#include <cstring>

namespace tma::x86 {

/// [Base + Index * Scale + Displacement], or a place in the shared memory.
struct Address {
  Gpr Base = NoGpr;
  int32_t Displacement = 0;
  Gpr Index = NoGpr;
  uint8_t Scale = 1;
  bool IsShared = false;
};

inline Address shared(Offset Place) {
  return {.Displacement = static_cast<int32_t>(Place), .IsShared = true};
}

class Assembler {
public:
  Assembler(uint8_t *Memory, Offset Start) : Memory(Memory), At(Start) {}
  Offset here() const { return At; }

  void bytes(llvm::ArrayRef<uint8_t> Bytes);
  template <typename T> void value(T Value) {
    std::memcpy(Memory + At, &Value, sizeof(T));
    At += sizeof(T);
  }

  void load(Gpr To, Address From) { withAddress(true, {0x8b}, To, From); }
  void load32(Gpr To, Address From) { withAddress(false, {0x8b}, To, From); }
  void load16(Gpr To, Address From) {
    withAddress(false, {0x0f, 0xb7}, To, From);
  }
  void load8(Gpr To, Address From) {
    withAddress(false, {0x0f, 0xb6}, To, From);
  }
  void lea(Gpr To, Address Of) { withAddress(true, {0x8d}, To, Of); }
  void store(Address To, Gpr From) { withAddress(true, {0x89}, From, To); }
  void storeLow(Address To, Gpr From) { withAddress(false, {0x89}, From, To); }
  void store32(Address To, uint32_t Value);
  /// A whole vector register, or the low 16 bits of a mask register.
  void storeVector(Address To, ZydisRegister From);
  void set(Gpr To, uint64_t Value);
  void push(Gpr From);
  /// Pushes five words, and pops them with an instruction that makes the CPU
  /// forget all code that it has fetched. Stack holds the next stack pointer.
  void serializeWithRcx(Address Stack);
  void readTimeStamp() { bytes({0x0f, 0x31}); }
  void pause() { bytes({0xf3, 0x90}); }
  void swapBytesOfRcx() { bytes({0x48, 0x0f, 0xc9}); }
  void syscall() { bytes({0x0f, 0x05}); }

  void spill(GprSet Registers);
  void unspill(GprSet Registers);

  void jump(Offset Target);
  void jumpThrough(Address Pointer) { withAddress(false, {0xff}, 4, Pointer); }
  /// The one conditional jump that needs no flags. It reaches 127 bytes.
  void jumpIfRcxIsZero(Offset Target);

  /// A jump over code that is yet to be written. Close it with land().
  struct Forward {
    Offset End;
    bool IsShort;
  };
  Forward jumpForward();
  Forward shortJumpForward(uint8_t Opcode);
  Forward jumpForwardIfRcxIsZero() { return shortJumpForward(Jrcxz); }
  void land(Forward Jump);

private:
  static constexpr uint8_t Jrcxz = 0xe3;
  void withAddress(bool Wide, llvm::ArrayRef<uint8_t> Opcode, uint8_t Register,
                   Address A, unsigned ImmediateBytes = 0);

  uint8_t *Memory;
  Offset At;
};

} // namespace tma::x86
