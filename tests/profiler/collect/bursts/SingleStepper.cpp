#include "tests/profiler/collect/bursts/SingleStepper.h"

#include "tests/profiler/collect/bursts/Harness.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"

#include <cpuid.h>
#include <elf.h>
#include <gtest/gtest.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>

using namespace llvm;

namespace tma::test {
namespace {

/// One line of `objdump -M intel`.
struct Disassembled {
  StringRef Text;
  uint64_t End = 0;
};

class Machine {
public:
  explicit Machine(pid_t Child) : Child(Child) {
    ptrace(PTRACE_GETREGS, Child, 0, &R);
  }

  uint64_t pc() const { return R.rip; }
  uint64_t count() const { return R.rcx; }

  /// A number, or a register of 32 or 64 bits.
  uint64_t term(StringRef Name) const {
    uint64_t Number = 0;
    if (!Name.getAsInteger(0, Number))
      return Number;
    const std::map<StringRef, uint64_t> Values = {
        {"ax", R.rax}, {"bx", R.rbx}, {"cx", R.rcx}, {"dx", R.rdx},
        {"si", R.rsi}, {"di", R.rdi}, {"bp", R.rbp}, {"sp", R.rsp},
        {"8", R.r8},   {"9", R.r9},   {"10", R.r10}, {"11", R.r11},
        {"12", R.r12}, {"13", R.r13}, {"14", R.r14}, {"15", R.r15},
        {"iz", 0}};
    return Values.at(Name.drop_front().rtrim('d'));
  }

  uint64_t segment(StringRef Operand) const {
    return Operand.contains("fs:")   ? R.fs_base
           : Operand.contains("gs:") ? R.gs_base
                                     : 0;
  }

  /// A signed element of xmmN, ymmN or zmmN.
  int64_t element(StringRef Name, unsigned Lane, unsigned Bytes) const {
    const unsigned N = std::stoi(Name.drop_front(3).str());
    const unsigned At = Lane * Bytes;
    constexpr unsigned LegacyVectors = 160;
    const unsigned Place = N >= 16   ? component(7) + (N - 16) * 64 + At
                           : At < 16 ? LegacyVectors + N * 16 + At
                           : At < 32 ? component(2) + N * 16 + At - 16
                                     : component(6) + N * 32 + At - 32;
    return Bytes == 4 ? saved<int32_t>(Place) : saved<int64_t>(Place);
  }

  uint64_t mask(unsigned N) const {
    return saved<uint64_t>(component(5) + N * 8);
  }

private:
  /// Where XSAVE puts a part of the state.
  static unsigned component(unsigned Number) {
    unsigned Size = 0, Offset = 0, Unused = 0;
    __get_cpuid_count(0xd, Number, &Size, &Offset, &Unused, &Unused);
    return Offset;
  }

  template <typename T> T saved(unsigned Place) const {
    std::array<char, 4096> State = {};
    iovec Buffer = {State.data(), State.size()};
    ptrace(PTRACE_GETREGSET, Child, NT_X86_XSTATE, &Buffer);
    T Value;
    std::memcpy(&Value, &State[Place], sizeof(T));
    return Value;
  }

  pid_t Child;
  user_regs_struct R = {};
};

unsigned sizeOf(StringRef Operand) {
  return StringSwitch<unsigned>(getToken(Operand).first)
      .Case("BYTE", 1)
      .Case("WORD", 2)
      .Case("DWORD", 4)
      .Case("QWORD", 8)
      .Case("TBYTE", 10)
      .Cases({"XMMWORD", "OWORD"}, 16)
      .Case("YMMWORD", 32)
      .Case("ZMMWORD", 64)
      .Default(0);
}

unsigned widthOf(StringRef Vector) { return 16 << (Vector.front() - 'x'); }

/// An operand such as "DWORD PTR fs:[rax+ymm1*4-0x10]{k1}".
struct MemoryOperand {
  MemoryOperand(StringRef Text, const Machine &M, uint64_t Rip)
      : Segment(M.segment(Text)) {
    StringRef Sum = Text.contains('[') ? Text.split('[').second.split(']').first
                                       : Text.split(':').second;
    while (!Sum.empty()) {
      const bool IsNegative = Sum.consume_front("-");
      Sum.consume_front("+");
      const StringRef Product = Sum.take_front(Sum.find_first_of("+-"));
      Sum = Sum.drop_front(Product.size());
      const auto [Name, Times] = Product.split('*');
      const uint64_t Factor =
          (Times.empty() ? 1 : M.term(Times)) * (IsNegative ? -1 : 1);
      Is32Bit |= Name.starts_with('e') ||
                 (Name.starts_with('r') && Name.ends_with('d'));
      if (Name.contains("mm"))
        std::tie(Vector, Scale) = std::pair(Name, Factor);
      else
        Offset += (Name == "rip" ? Rip : M.term(Name)) * Factor;
    }
  }
  uint64_t address(int64_t Index = 0) const {
    const uint64_t Sum = Offset + Index * Scale;
    return Segment + (Is32Bit ? uint32_t(Sum) : Sum);
  }

  uint64_t Segment, Offset = 0, Scale = 0;
  bool Is32Bit = false;
  StringRef Vector;
};

/// The mnemonic and what follows it.
std::pair<StringRef, StringRef> withoutPrefixes(StringRef Text) {
  auto Parts = getToken(Text.split('#').first.split('<').first);
  while (is_contained({"lock", "rep", "repz", "repnz", "notrack", "bnd",
                       "addr32", "data16", "cs", "ds"},
                      Parts.first))
    Parts = getToken(Parts.second);
  return {Parts.first, Parts.second.trim()};
}

void addLanes(DataAccess Access, const MemoryOperand &Memory, StringRef Text,
              const Machine &M, Step &Into) {
  const auto [Mnemonic, Operands] = withoutPrefixes(Text);
  const unsigned IndexBytes = Mnemonic.contains("erq") ? 8 : 4;
  const StringRef Last = Operands.rsplit(',').second;
  const uint8_t Lanes = std::min(
      widthOf(Memory.Vector) / IndexBytes,
      widthOf(Mnemonic.contains("scatter") ? Last : Operands) / Access.Bytes);
  const StringRef K = Operands.split("{k").second;
  for (Access.Lane = 0; Access.Lane < Lanes; ++Access.Lane) {
    Access.Address =
        Memory.address(M.element(Memory.Vector, Access.Lane, IndexBytes));
    if (K.empty() ? M.element(Last, Access.Lane, Access.Bytes) < 0
                  : M.mask(K.front() - '0') >> Access.Lane & 1)
      Into.Accesses.push_back(Access);
  }
}

Step describe(const Disassembled &Line, const Machine &M) {
  Step Result = {M.pc(), Line.Text.str()};
  const auto [Mnemonic, Operands] = withoutPrefixes(Line.Text);
  const bool Repeats = Line.Text.starts_with("rep");
  if (is_contained({"lea", "nop"}, Mnemonic) ||
      Mnemonic.starts_with("prefetch") || (Repeats && M.count() == 0))
    return Result;
  DataAccess Access = {M.pc()};
  for (const StringRef Operand : split(Operands, ',')) {
    if (Operand.find_first_of("[:") == StringRef::npos)
      continue;
    const MemoryOperand Memory(Operand, M, Line.End);
    // pop works out an address from the stack pointer after it has moved.
    Access.Address = Memory.address() +
                     (Mnemonic == "pop" && Operand.contains("rsp") ? 8 : 0);
    // movabs gives its size only by its register, always rax here.
    Access.Bytes = (Mnemonic == "movabs" ? 8 : sizeOf(Operand)) *
                   (Line.Text.starts_with("rep ") ? M.count() : 1);
    if (Memory.Vector.empty())
      Result.Accesses.push_back(Access);
    else
      addLanes(Access, Memory, Line.Text, M, Result);
    ++Access.Operand;
  }
  return Result;
}

//   401000:<tab>48 89 e5<tab>mov    rbp,rsp
std::map<uint64_t, Disassembled> parseListing(StringRef Listing) {
  std::map<uint64_t, Disassembled> Lines;
  for (const StringRef Line : split(Listing, '\n')) {
    const auto [Label, Rest] = Line.split(":\t");
    const auto [Bytes, Text] = Rest.split('\t');
    uint64_t Address = 0;
    if (!Label.trim().getAsInteger(16, Address))
      Lines[Address] = {Text, Address + (Bytes.trim().size() + 1) / 3};
  }
  return Lines;
}

/// Runs one whole instruction, which a trap may interrupt if it repeats.
Machine stepOver(pid_t Child, uint64_t Pc) {
  while (true) {
    int Status = 0;
    ptrace(PTRACE_SINGLESTEP, Child, 0, 0);
    if (waitpid(Child, &Status, 0) != Child || !WIFSTOPPED(Status) ||
        WSTOPSIG(Status) != SIGTRAP)
      throw std::runtime_error("the program did not survive a step");
    if (const Machine After(Child); After.pc() != Pc)
      return After;
  }
}

} // namespace

std::vector<Step> stepOnePeriod(pid_t Child, StringRef Binary) {
  const std::string Listing =
      Program("objdump -d -M intel --insn-width=15 " + Binary).finish().Output;
  const auto Lines = parseListing(Listing);
  const uint64_t Period = std::stoull(
      StringRef(Listing).split(" <period>:").first.take_back(16).str(), nullptr,
      16);

  EXPECT_EQ(ptrace(PTRACE_SEIZE, Child, 0, 0), 0);
  ptrace(PTRACE_INTERRUPT, Child, 0, 0);
  waitpid(Child, nullptr, 0);
  Machine Now(Child);
  while (Now.pc() != Period)
    Now = stepOver(Child, Now.pc());

  std::vector<Step> Steps;
  do {
    const Disassembled &Line = Lines.at(Now.pc());
    Step &Taken = Steps.emplace_back(describe(Line, Now));
    Now = stepOver(Child, Now.pc());
    if (Now.pc() != Line.End ||
        is_contained({"jmp", "call", "ret"}, withoutPrefixes(Line.Text).first))
      Taken.Branch = {Taken.Pc, Now.pc()};
  } while (Now.pc() != Period);
  ptrace(PTRACE_DETACH, Child, 0, 0);
  return Steps;
}

} // namespace tma::test
