#include "profiler/diagnose/Mix.h"

#include "llvm/ADT/StringExtras.h"

#include <gtest/gtest.h>

namespace tma {
namespace {

/// Of a loop with this body, in hex, that `dec ecx; jnz` closes.
InstructionMix mixOfLoop(llvm::StringRef Body) {
  std::string Code = llvm::fromHex((Body + "ffc975").str());
  Code += {static_cast<char>(-static_cast<int>(Code.size()) - 1), '\xc3'};
  const auto Bytes = llvm::arrayRefFromStringRef(Code);
  return mixOf(FlowGraph(0x1000, Bytes), 0, Bytes);
}

TEST(Mix, ScalarCodeInVectorRegistersIsNotPacked) {
  const InstructionMix Mix = mixOfLoop("f30f1007" // movss xmm0, [rdi]
                                       "0f28c8"   // movaps xmm1, xmm0
                                       "0f540e"   // andps xmm1, [rsi]
                                       "f30f59c8" // mulss xmm1, xmm0
                                       "f30f110f" // movss [rdi], xmm1
  );
  EXPECT_EQ(Mix.Instructions, 7U);
  EXPECT_EQ(Mix.Packed, 0U);
  EXPECT_EQ(Mix.ScalarFloat, 1U);
  EXPECT_EQ(Mix.Loads, 2U);
  EXPECT_EQ(Mix.Stores, 1U);
  EXPECT_EQ(Mix.Branches, 1U);
  EXPECT_EQ(Mix.FloatChain, 0U);
}

TEST(Mix, TheWidestPackedInstructionCounts) {
  EXPECT_EQ(mixOfLoop("660ffec1").VectorBits, 128U);         // paddd xmm
  EXPECT_EQ(mixOfLoop("660ffec1c5fc58c1").VectorBits, 256U); // vaddps ymm
  EXPECT_EQ(mixOfLoop("62f17c481007").VectorBits, 512U);     // vmovups zmm
}

TEST(Mix, AChainIsWhatComesRoundToItsRegister) {
  constexpr llvm::StringRef Update = "f20f59c1"  // mulsd xmm0, xmm1
                                     "f20f5807"; // addsd xmm0, [rdi]
  EXPECT_EQ(mixOfLoop(Update).FloatChain, 2U);
  EXPECT_EQ(mixOfLoop(("660fefc0" + Update).str()).FloatChain, 0U); // pxor
}

TEST(Mix, DivisionsAreToldApart) {
  const InstructionMix Mix = mixOfLoop("f7f6"     // div esi
                                       "f20f5ec1" // divsd xmm0, xmm1
                                       "f20f51d1" // sqrtsd xmm2, xmm1
                                       "ffd3");   // call rbx
  EXPECT_EQ(Mix.IntegerDivisions, 1U);
  EXPECT_EQ(Mix.FloatDivisions, 1U);
  EXPECT_EQ(Mix.SquareRoots, 1U);
  EXPECT_EQ(Mix.Calls, 1U);
}

} // namespace
} // namespace tma
