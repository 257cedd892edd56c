#include "tests/profiler/collect/bursts/RandomProgram.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/FormatVariadic.h"

#include <random>

using namespace llvm;

namespace tma::test {
namespace {

// In a form, @A and @B are 64-bit registers and @a and @b their low halves; @M
// is a memory operand, @C a condition, @V a vector width, @S a scale, and @L a
// fresh label. Registers that a form names itself are never among the random
// ones.
// NOLINTBEGIN(bugprone-suspicious-missing-comma): long forms take two lines.
constexpr StringRef BaselineForms[] = {
    "mov @A, @M",
    "mov @M, @A",
    "add @M, @a",
    "adc @A, @M",
    "sbb @A, @B",
    "xor @a, @M",
    "cmp dword ptr @M, 7",
    "imul @a, @M, 1001",
    "rol word ptr @M, 3",
    "movzx @a, byte ptr @M",
    "movsx @A, word ptr @M",
    "xchg @M, @A",
    "lock xadd @M, @a",
    "cmov@C @A, @M",
    "set@C byte ptr @M",
    "mov ah, [rip + data + 9]; mov [rip + data + 3], bh",
    "lea @A, @M",
    "nop dword ptr @M",
    "prefetcht0 @M",
    "mov qword ptr @M, -5",
    "push qword ptr @M; pop @A",
    "push @A; pop qword ptr @M",
    "push @A; push @B; pop qword ptr [rsp]; pop @A",
    "mov [rsp - 8], @A; mov [rsp - 128], @B; j@C @L; inc @B; @L: xor @B, [rsp "
    "- 8]; add @A, [rsp - 128]",
    "mul qword ptr @M",
    "lock cmpxchg @M, @A",
    "lock cmpxchg16b [rip + data + 16]",
    "lea rsi, [rip + data]; mov edi, 4; cmpxchg16b [rsi + rdi * 8]",
    "movabs rax, [data + 8]; movabs [data + 24], rax",
    "mov fs:[threadData@tpoff], @A; mov @B, offset threadData@tpoff; add @A, "
    "fs:[@B]",
    "mov gs:[8], @a; mov @b, 2; xor @a, gs:[@B * 4]",
    "movups xmm3, @M; paddd xmm3, [rip + data + 32]; pshufd xmm9, xmm3, 27; "
    "movups @M, xmm9",
    "pinsrw xmm2, word ptr @M, 3; movq @A, xmm2",
    "fild dword ptr @M; fstp tbyte ptr [rip + data + 64]",
    "lea rsi, [rip + data]; lea rdi, [rip + data + 99]; movsq; lodsb; stosw; "
    "cmpsd; scasb",
    "lea rsi, [rip + data]; lea rdi, [rip + data + 99]; and ecx, 7; rep movsd",
    "lea rdi, [rip + data + 99]; and ecx, 3; std; rep stosq; cld",
    "lea rsi, [rip + data]; lea rdi, [rip + data + 1]; mov ecx, 9; repz cmpsb",
    "lahf; add @A, rax",
    "stc",
    "cmc",
    "cmp @A, @B; j@C @L; not @A; @L:",
    "j@C @L; .rept 70; inc @a; .endr; @L:",
    "and ecx, 1; jrcxz @L; neg @A; @L:",
    "mov ecx, 3; @L: adc @A, @B; loop @L",
    "mov rcx, 1 << 32; jecxz @L; ud2; @L:",
    "jmp @L; ud2; @L:",
    "call @L; @L: pop @A",
    "call leaf",
    "push @A; call popsArgument",
    "lea @A, [rip + leaf]; call @A",
    "call [rip + leaves]",
    "and @a, 1; call [leaves + @A * 8]",
    "mov qword ptr gs:[16], offset leaf; call gs:[16]",
    "push offset leaf; call [rsp]; pop @A",
    "lea @A, [rip + @L]; notrack jmp @A; ud2; @L: endbr64",
    "push offset @L; ret; ud2; @L:",
    "push rbp; mov rbp, rsp; push @A; add @B, [rbp - 8]; leave"};

// The indices are -8 to 23, and the masks whatever the data holds.
constexpr StringRef Avx2Forms[] = {
    "vmovdqu @V1, @M; vpaddd @V12, @V1, [rip + data + 5]; vmovdqu @M, @V12",
    "vpbroadcastd @V4, dword ptr @M; vpermq ymm4, [rip + data], 30; vmovq @A, "
    "xmm4",
    "mulx @A, @B, [rip + data]",
    "andn @A, @B, @M",
    "vmovdqu ymm2, @M; vmovdqu ymm9, [rip + dwords]; mov @A, offset data + 64;"
    "vpgatherdd @V0, [@A + @V9 * @S + 4], @V2; vmovdqu [rip + data + 7], ymm0",
    "vmovdqu ymm13, @M; vmovdqu ymm1, [rip + dwords];"
    "vgatherdpd @V0, [data + 64 + xmm1 * @S], @V13; vmovdqu [rip + data + 70], "
    "ymm0",
    "vmovdqu ymm2, @M; vmovdqu ymm1, [rip + qwords]; mov @A, offset data + 400;"
    "vgatherqps xmm0, [@A + @V1 * @S - 300], xmm2; vmovq @B, xmm0",
    "vmovdqu ymm2, @M; vmovdqu ymm15, [rip + qwords]; mov @A, offset data + 64;"
    "vpgatherqq @V0, [@A + @V15 * @S], @V2; vmovq @B, xmm0"};

constexpr StringRef Avx512Forms[] = {
    "vmovdqu64 zmm17, @M; vpaddd zmm3, zmm17, [rip + data + 64]; vmovdqu64 @M, "
    "zmm3",
    "kmovw k3, @M; vmovdqu64 zmm21, [rip + dwords]; mov @A, offset data;"
    "vpgatherdd zmm0{k3}, [@A + zmm21 * @S + 64]; vmovdqu64 [rip + data + 7], "
    "zmm0",
    "kmovw k1, @M; vmovdqu64 zmm1, [rip + dwords]; mov @A, offset data + 64;"
    "vgatherdpd zmm0{k1}, [@A + ymm1 * @S]; vmovq @B, xmm0",
    "kmovw k7, @M; vmovdqu64 zmm30, [rip + qwords]; mov @A, offset data + 64;"
    "vpscatterqq [@A + @V30 * @S + 8]{k7}, @V0"};

// NOLINTEND(bugprone-suspicious-missing-comma)

// The first has the others' results folded into it at the end.
constexpr std::pair<StringRef, StringRef> GeneralRegisters[] = {
    {"rax", "eax"},  {"rbx", "ebx"},  {"rcx", "ecx"},  {"rdx", "edx"},
    {"rsi", "esi"},  {"rdi", "edi"},  {"rbp", "ebp"},  {"r8", "r8d"},
    {"r9", "r9d"},   {"r10", "r10d"}, {"r11", "r11d"}, {"r12", "r12d"},
    {"r13", "r13d"}, {"r14", "r14d"}, {"r15", "r15d"}};

constexpr StringRef Prologue = R"(
  .intel_syntax noprefix
  .section .note.GNU-stack, "", @progbits
  .data
  .balign 64
data: .zero 512
dwords: .long 3, -8, 0, 23, 7, 7, -1, 12, 5, 2, -3, 19, 11, 1, 8, 4
qwords: .quad -8, 21, 2, 9, 0, -1, 17, 6
leaves: .quad leaf, otherLeaf
  .text
leaf: adc r8, 1; ret
otherLeaf: rol r9, 1; repz ret
popsArgument: xor r10, [rsp + 8]; ret 8
  .globl period
period:
  push rbx; push rbp; push r12; push r13; push r14; push r15
  mov rax, 0x9e3779b97f4a7c15; mov ecx, 64; pxor xmm0, xmm0; pxor xmm2, xmm2
fill: mov [data + rcx * 8 - 8], rax; lea rax, [rax + rax * 8 + 5]; rol rax, 13; loop fill
)";

constexpr StringRef Epilogue = R"(
  mov ecx, 64
digest: rol rax, 7; adc rax, [data + rcx * 8 - 8]; loop digest
  pop r15; pop r14; pop r13; pop r12; pop rbp; pop rbx
  ret
)";

void replaceAll(std::string &Text, StringRef Name, StringRef Value) {
  for (size_t At = Text.find(Name); At != std::string::npos;
       At = Text.find(Name, At))
    Text.replace(At, Name.size(), Value);
}

class Generator {
public:
  explicit Generator(unsigned Seed) : Random(Seed) {}

  template <typename T> T pick(ArrayRef<T> Choices) {
    return Choices[Random() % Choices.size()];
  }

  std::string expand(StringRef Form) {
    std::vector<std::pair<StringRef, StringRef>> Free;
    copy_if(GeneralRegisters, std::back_inserter(Free), [&](const auto &R) {
      return !Form.contains(R.first) && !Form.contains(R.second);
    });
    llvm::shuffle(Free.begin(), Free.end(), Random);

    // Each is the set-up, which changes no flag, and then the operand.
    const auto [SetUp, Operand] = pick<std::pair<StringRef, StringRef>>(
        {{"", "[rip + data + @D]"},
         {"", "[data + @D]"},
         {"mov @P, offset data + @D;", "[@P]"},
         {"mov @P, offset data + 1000;", "[@P + @D - 1000]"},
         {"mov @Q, 5;", "[data + @Q * @S + @D]"},
         {"mov @P, offset data + 16; mov @Q, -2;", "[@P + @Q * @S + @D]"},
         {"mov @p, offset data + 8; mov @Q, -1;", "[@p + @q * @S + @D]"}});
    std::string Text = ((Form.contains("@M") ? SetUp : "") + Form + "\n").str();
    replaceAll(Text, "@M", Operand);
    for (const auto &[Letter, Register] : zip(StringRef("ABPQ"), Free)) {
      replaceAll(Text, std::string{'@', Letter}, Register.first);
      replaceAll(Text, std::string{'@', toLower(Letter)}, Register.second);
    }
    replaceAll(Text, "@D", std::to_string(Random() % 300));
    replaceAll(Text, "@S", pick<StringRef>({"1", "2", "4", "8"}));
    replaceAll(Text, "@V", pick<StringRef>({"xmm", "ymm"}));
    replaceAll(
        Text, "@C",
        pick<StringRef>({"c", "nc", "z", "nz", "s", "p", "o", "a", "l", "ge"}));
    replaceAll(Text, "@L", "label" + std::to_string(++Labels));
    return Text;
  }

private:
  std::mt19937 Random;
  unsigned Labels = 0;
};

} // namespace

std::string randomPeriod(unsigned Seed, Extension Level) {
  std::vector<StringRef> Forms(std::begin(BaselineForms),
                               std::end(BaselineForms));
  if (Level >= Extension::Avx2)
    append_range(Forms, Avx2Forms);
  if (Level >= Extension::Avx512)
    append_range(Forms, Avx512Forms);

  Generator Random(Seed);
  std::string Text = Prologue.str();
  if (Level >= Extension::Avx2)
    Text += "vzeroall\n";
  for (const auto &[Whole, Half] : GeneralRegisters)
    Text += formatv("imul {0}, rax, 77; rol rax, 9\n", Whole);
  Text += "cmp rax, rbx\n";
  for (unsigned N = 0; N < 600; ++N)
    Text += Random.expand(Random.pick<StringRef>(Forms));
  for (const auto &[Whole, Half] : drop_begin(GeneralRegisters))
    Text += formatv("adc rax, {0}; rol rax, 5\n", Whole);
  return Text + Epilogue.str();
}

} // namespace tma::test
