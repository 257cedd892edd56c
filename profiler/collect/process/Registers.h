// A thread's general registers, and what a system call keeps in them.
#pragma once

#include <array>
#include <cstdint>
#include <sys/user.h>

namespace tma {

struct SystemCall {
  long Number = 0;
  std::array<uint64_t, 6> Arguments = {};
};

#ifdef __x86_64__
struct Registers : user_regs_struct {
  uint64_t pc() const { return rip; }
  uint64_t stackPointer() const { return rsp; }
  bool is64Bit() const { return cs == 0x33; }
  /// It single-steps itself, or has the alignment of its accesses checked.
  bool isChecked() const { return eflags & (1 << 8 | 1 << 18); }

  /// The thread is entering or leaving a system call.
  bool inSystemCall() const { return static_cast<int64_t>(orig_rax) >= 0; }
  SystemCall systemCall() const {
    return {static_cast<long>(orig_rax), {rdi, rsi, rdx, r10, r8, r9}};
  }
  int64_t result() const { return static_cast<int64_t>(rax); }
  void setResult(int64_t Result) { rax = Result; }

  /// Continues at Address, where the kernel will neither run nor restart a
  /// call.
  void jumpTo(uint64_t Address) {
    rip = Address;
    orig_rax = -1;
  }
};
#else
#error "Registers, and SyscallInjector.cpp, need a port to this architecture"
#endif

} // namespace tma
