// A debugger injects a call by setting registers, running one `syscall`, and
// putting the registers back. Killed in between, it leaves the program to run
// on with garbage. So here the thread runs a stub that needs nobody's help:
//
//     syscall
//     movabs rax, <saved rax>      ; and so on for each register that we used
//     jmp <saved rip>
//
// Normally we take over again right after the first instruction. The stub lies
// at the very end of the vDSO, which is padding or at worst section headers.
// Every process has one, static or not, and writing makes the page private.
#include "profiler/collect/process/SyscallInjector.h"

#include "llvm/ADT/STLExtras.h"

#include <cstring>
#include <sys/syscall.h>
#include <unistd.h>

using namespace llvm;

namespace tma {
namespace {

constexpr size_t StubWords = 16;
constexpr size_t SyscallBytes = 2;

std::vector<uint64_t> buildStub(const Registers &Saved, bool AddResult) {
  std::vector<uint8_t> Code = {0x0f, 0x05};
  const auto Emit = [&](std::initializer_list<uint8_t> Opcode, uint64_t Value) {
    append_range(Code, Opcode);
    append_range(Code, bit_cast<std::array<uint8_t, 8>>(Value));
  };
  if (AddResult) {
    // rax = max(rax, 0) + saved rax, without touching the flags.
    Code.insert(Code.end(), {0x48, 0x99, 0x89, 0xd1,   // cqo; mov ecx, edx
                             0xe3, 0x05,               // jrcxz over the next
                             0xb8, 0, 0, 0, 0});       // mov eax, 0
    Emit({0x48, 0xb9}, Saved.rax);                     // movabs rcx
    Code.insert(Code.end(), {0x48, 0x8d, 0x04, 0x08}); // lea rax, [rax + rcx]
  } else {
    Emit({0x48, 0xb8}, Saved.rax);
  }
  Emit({0x48, 0xb9}, Saved.rcx);
  Emit({0x48, 0xba}, Saved.rdx);
  Emit({0x48, 0xbe}, Saved.rsi);
  Emit({0x48, 0xbf}, Saved.rdi);
  Emit({0x49, 0xb8}, Saved.r8);
  Emit({0x49, 0xb9}, Saved.r9);
  Emit({0x49, 0xba}, Saved.r10);
  Emit({0x49, 0xbb}, Saved.r11);
  Emit({0xff, 0x25, 0, 0, 0, 0}, Saved.rip); // jmp [rip]

  std::vector<uint64_t> Words(StubWords);
  assert(Code.size() <= StubWords * sizeof(uint64_t));
  std::memcpy(Words.data(), Code.data(), Code.size());
  return Words;
}

Registers prepare(Registers R, const SystemCall &Call, uint64_t Stub) {
  R.jumpTo(Stub);
  R.rax = Call.Number;
  std::tie(R.rdi, R.rsi, R.rdx, R.r10, R.r8, R.r9) =
      std::tuple_cat(Call.Arguments);
  return R;
}

/// Untraced, the thread would never have noticed the signal that stopped it.
bool stoppedForIgnoredSignal(const StoppedThread &Thread) {
  if (Thread.reason() != StoppedThread::Reason::Signal)
    return false;
  const int Number = Thread.signal().si_signo;
  const ProcFields Status = ProcFields::status(Thread.id());
  const auto IsIn = [&](StringRef Set) {
    return (Status.number(Set, 16) >> (Number - 1) & 1) != 0;
  };
  return Number != 0 &&
         (IsIn("SigIgn") ||
          (is_contained({SIGCHLD, SIGURG, SIGWINCH, SIGCONT}, Number) &&
           !IsIn("SigCgt")));
}

} // namespace

bool hasOwnSeccompFilter(const ProcFields &Status) {
  const ProcFields Ours = ProcFields::status(gettid());
  return Status.number("Seccomp") != Ours.number("Seccomp") ||
         Status.number("Seccomp_filters") != Ours.number("Seccomp_filters");
}

SyscallInjector::SyscallInjector(StoppedThread &Thread,
                                 ArrayRef<Mapping> Mappings)
    : Thread(Thread) {
  const Mapping *Vdso = findMapping(Mappings, "[vdso]");
  // The mappings may be those from before an exec.
  constexpr uint32_t ElfMagic = 0x464c457f;
  if (Vdso && Thread.registers().is64Bit() &&
      readValue<uint32_t>(Thread.id(), Vdso->Start) == ElfMagic)
    StubAddress = Vdso->End - StubWords * sizeof(uint64_t);
}

std::optional<int64_t> SyscallInjector::call(const SystemCall &Call) {
  // The kernel's ERESTARTSYS to ERESTART_RESTARTBLOCK.
  constexpr int64_t FirstRestart = -512, RestartWithTimeLeft = -516;
  const Registers Original = Thread.registers();
  if (!Original.inSystemCall() || Original.result() > FirstRestart ||
      Original.result() < RestartWithTimeLeft)
    return run(Call, false);

  // Should we die meanwhile, the stub leads to the call as it is restarted.
  Registers Again = Original;
  Again.setResult(Original.result() == RestartWithTimeLeft
                      ? SYS_restart_syscall
                      : Original.systemCall().Number);
  Again.jumpTo(Original.pc() - SyscallBytes);
  Thread.setRegisters(Again);
  const std::optional<int64_t> Result = run(Call, false);
  // Otherwise the kernel decides, since a signal may yet make the call fail.
  Thread.runToInterrupt();
  Thread.setRegisters(Original);
  return Result;
}

std::optional<int64_t> SyscallInjector::run(const SystemCall &Call,
                                            bool AddResult) {
  if (stoppedForIgnoredSignal(Thread))
    Thread.discardSignal();
  Registers Saved = Thread.registers();
  const auto Covered = readArray<uint64_t>(Thread.id(), StubAddress, StubWords);
  if (!Thread.isIdle() || Covered.size() != StubWords ||
      !Thread.patch(StubAddress, buildStub(Saved, AddResult)))
    return std::nullopt;

  Thread.setRegisters(prepare(Saved, Call, StubAddress));
  const std::optional<int64_t> Result = awaitResult(StubAddress + SyscallBytes);
  if (AddResult && Result > 0)
    Saved.rax += *Result;
  Thread.setRegisters(Saved);
  Thread.patch(StubAddress, Covered);
  return Result;
}

std::optional<int64_t> SyscallInjector::awaitResult(uint64_t ReturnAddress) {
  bool Entered = false;
  while (true) {
    Thread.runThroughSystemCall();
    if (stoppedForIgnoredSignal(Thread))
      continue;
    if (!Thread.isIdle())
      return std::nullopt;
    // The first stop may be the exit of a call that the thread was in before.
    if (Thread.registers().pc() == ReturnAddress &&
        std::exchange(Entered, true))
      return Thread.registers().result();
  }
}

void SyscallInjector::callOnRelease(const SystemCall &Call) {
  if (StubAddress &&
      Thread.patch(StubAddress, buildStub(Thread.registers(), false)))
    Thread.setRegisters(prepare(Thread.registers(), Call, StubAddress));
}

} // namespace tma
