#include "profiler/collect/machine/Kernels.h"

#include "profiler/profile/Machine.h"

#include <cpuid.h>
#include <immintrin.h>

// `.irp n, 1, 2` assembles its body for each value, which is spelled \n there.
#define REPEAT(Times, Body) ".rept " #Times "\n" Body "\n.endr\n"
#define FOR_EACH(Values, Body) ".irp n, " Values "\n" Body "\n.endr\n"
#define FOR_TWELVE(Body) FOR_EACH("0,1,2,3,4,5,6,7,8,9,10,11", Body)
#define COUNTED_LOOP(Body) ".p2align 6\n1:\n" Body "dec %0\njnz 1b\n"
#define VECTORS                                                                \
  "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8",      \
      "xmm9", "xmm10", "xmm11", "xmm12", "xmm13", "xmm14", "xmm15"
#define FUSED_LOOP(Register)                                                   \
  "vzeroall\n" COUNTED_LOOP(                                                   \
      REPEAT(8, FOR_TWELVE("vfmadd231pd %%" Register "12, %%" Register         \
                           "13, %%" Register "\\n"))) "vzeroupper"
#define STREAM_LOOP(Load, Register, Offsets)                                   \
  COUNTED_LOOP(FOR_EACH(Offsets, Load " \\n(%1), %%" Register) "add $256, "    \
                                                               "%1\n")

namespace tma::kernels {
namespace {

bool hasFastFlush() {
  static const bool Has = [] {
    unsigned A = 0, B = 0, C = 0, D = 0;
    return __get_cpuid_count(7, 0, &A, &B, &C, &D) && (B & bit_CLFLUSHOPT);
  }();
  return Has;
}

void flush(Link Line) {
  if (hasFastFlush())
    asm volatile("clflushopt (%0)" : : "r"(Line) : "memory");
  else
    _mm_clflush(Line);
}

} // namespace

void dependentAdds(uint64_t Rounds) {
  // Newer cores add a constant in no time, so these add a register.
  asm volatile(COUNTED_LOOP(REPEAT(96, "add %0, %%rax"))
               : "+r"(Rounds)
               :
               : "rax");
}

void independentOperations(uint64_t Rounds) {
  // Not no-ops, which some cores issue in pairs.
  asm volatile(COUNTED_LOOP(REPEAT(12, "xor %%eax, %%eax\n"
                                       "pxor %%xmm0, %%xmm0\n"
                                       "xor %%ecx, %%ecx\n"
                                       "mov (%%rsp), %%r8\n"
                                       "xor %%edx, %%edx\n"
                                       "pxor %%xmm1, %%xmm1\n"
                                       "xor %%esi, %%esi\n"
                                       "mov 8(%%rsp), %%r9"))
               : "+r"(Rounds)
               :
               : "rax", "rcx", "rdx", "rsi", "r8", "r9", VECTORS);
}

unsigned vectorBits() {
  if (__builtin_cpu_supports("avx512f"))
    return 512;
  return __builtin_cpu_supports("fma") ? 256 : 128;
}

// NOLINTBEGIN(bugprone-branch-clone): it does not see into assembly.
double arithmetic(uint64_t Rounds) {
  const unsigned Bits = vectorBits();
  const uint64_t Flops = Rounds * PerRound * Bits / 64 * (Bits > 128 ? 2 : 1);
  // Twelve sums hide the latency of two units. Zeros are never denormal.
  if (Bits == 512)
    asm volatile(FUSED_LOOP("zmm") : "+r"(Rounds) : : VECTORS);
  else if (Bits == 256)
    asm volatile(FUSED_LOOP("ymm") : "+r"(Rounds) : : VECTORS);
  else
    asm volatile(FOR_TWELVE("pxor %%xmm\\n, %%xmm\\n") COUNTED_LOOP(REPEAT(
        8, FOR_EACH("0,1,2,3,4,5", "mulpd %%xmm\\n, %%xmm\\n")
               FOR_EACH("6,7,8,9,10,11", "addpd %%xmm\\n, %%xmm\\n")))
                 : "+r"(Rounds)
                 :
                 : VECTORS);
  return static_cast<double>(Flops);
}

void branchOnBits(llvm::ArrayRef<uint64_t> Words) {
  // The bits are in a register, so no load delays the recovery.
  for (uint64_t Word : Words)
    asm volatile(REPEAT(64, ".p2align 4\nshr %0\njc 2f\nnop\n2:") : "+r"(Word));
}

void chase(Link First, uint64_t Steps) {
  uint64_t Rounds = Steps / 8;
  asm volatile(COUNTED_LOOP(REPEAT(8, "mov (%1), %1"))
               : "+r"(Rounds), "+r"(First)
               :
               : "memory");
}

void gather(llvm::ArrayRef<Link> Lines) {
  for (const Link Line : Lines)
    asm volatile("mov (%0), %%rax" : : "r"(Line) : "rax", "memory");
}

void stream(llvm::ArrayRef<char> Bytes, uint64_t Passes) {
  const unsigned Bits = vectorBits();
  for (; Passes > 0; --Passes) {
    uint64_t Rounds = Bytes.size() / 256;
    const char *Next = Bytes.data();
    if (Bits == 512)
      asm volatile(STREAM_LOOP("vmovaps", "zmm0", "0,64,128,192") "vzeroupper"
                   : "+r"(Rounds), "+r"(Next)
                   :
                   : VECTORS, "memory");
    else if (Bits == 256)
      asm volatile(STREAM_LOOP("vmovaps", "ymm0",
                               "0,32,64,96,128,160,192,224") "vzeroupper"
                   : "+r"(Rounds), "+r"(Next)
                   :
                   : VECTORS, "memory");
    else
      asm volatile(STREAM_LOOP("movaps", "xmm0",
                               "0,16,32,48,64,80,96,112,128,144,160,176,192,"
                               "208,224,240")
                   : "+r"(Rounds), "+r"(Next)
                   :
                   : VECTORS, "memory");
  }
}
// NOLINTEND(bugprone-branch-clone)

void evict(llvm::ArrayRef<Link> Lines) {
  for (const Link Line : Lines)
    flush(Line);
  _mm_mfence();
}

void evict(llvm::ArrayRef<char> Bytes) {
  for (size_t Offset = 0; Offset < Bytes.size(); Offset += CacheLineBytes)
    flush(&Bytes[Offset]);
  _mm_mfence();
}

} // namespace tma::kernels
