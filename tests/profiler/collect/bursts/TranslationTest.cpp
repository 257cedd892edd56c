// Translated code, read but not run: this is how AVX-512 is checked on any CPU.
#include "profiler/collect/bursts/x86_64/Translator.h"

#include "llvm/ADT/StringExtras.h"

#include <gmock/gmock.h>
#include <random>

using namespace llvm;
using namespace testing;

namespace tma::x86 {
namespace {

constexpr uint64_t Origin = 0x400000;

class Translated : public Test {
protected:
  /// Nothing if the first instruction must run natively.
  std::optional<Translation> translate(StringRef Hex) {
    return translateBytes(fromHex(Hex) + "\xcc");
  }

  std::optional<Translation> translateBytes(StringRef Bytes) {
    std::array<uint64_t, SourceBlock::MostWords> Words = {};
    std::memcpy(Words.data(), Bytes.data(), Bytes.size());
    const SourceBlock Source(Origin, Words, [](uint64_t) { return false; });
    if (Source.Instructions.empty())
      return std::nullopt;
    return Writer.translate(Source, 0, 0);
  }

  /// The code of the block that was translated last.
  std::vector<std::string> disassemble(const Translation &Block) const {
    std::vector<std::string> Lines;
    ZydisDisassembledInstruction I;
    for (Offset At = Block.Entry; Writer.resumePointAt(At);
         At += I.info.length) {
      if (!ZYAN_SUCCESS(
              ZydisDisassembleIntel(ZYDIS_MACHINE_MODE_LONG_64, At, &Memory[At],
                                    ZYDIS_MAX_INSTRUCTION_LENGTH, &I)))
        return {};
      Lines.emplace_back(I.text);
    }
    return Lines;
  }

  std::string listing(const Translation &Block) const {
    return join(disassemble(Block), "; ");
  }

  static std::vector<DataAccess> accesses(const Translation &Block,
                                          std::vector<uint64_t> Record) {
    Record.resize(Block.Format.Slots);
    return decodeLog(Record, Block.Format, {})->Accesses;
  }

  std::vector<uint8_t> Memory = std::vector<uint8_t>(layout::Size);
  Translator Writer{Memory.data()};
};

DataAccess lane(uint8_t Lane, uint64_t Address, uint16_t Bytes, bool Writes) {
  return {Origin, Address, Bytes, 0, Lane, !Writes, Writes};
}

TEST_F(Translated, Avx512GatherLogsItsActiveLanes) {
  const Translation Block = translate("62f27d439044a810").value();
  EXPECT_THAT(listing(Block),
              HasSubstr("lea rdx, [rax+0x40]; mov [r15+0x08], rdx; "
                        "vmovdqu64 zmmword ptr [r15+0x10], zmm21; "
                        "kmovw word ptr [r15+0x50], k3; "
                        "vpgatherdd zmm0 {k3}, dword ptr [rax+zmm21*4+0x40]"));
  // The base; index 5 in lane 0 and -2 in lane 15; and a mask of just those
  // two.
  EXPECT_THAT(
      accesses(Block,
               {0, 0x1000, 5, 0, 0, 0, 0, 0, 0, 0xfffffffe00000000, 0x8001}),
      ElementsAre(lane(0, 0x1014, 4, false), lane(15, 0xff8, 4, false)));
}

TEST_F(Translated, Avx512ScatterHasAsManyLanesAsItsWidestPart) {
  const Translation Block = translate("62b2fd27a104f0").value();
  EXPECT_THAT(listing(Block),
              HasSubstr("vmovdqu64 ymmword ptr [r15+0x10], ymm30; "
                        "kmovw word ptr [r15+0x50], k7; "
                        "vpscatterqq [rax+ymm30*8] {k7}, ymm0"));
  EXPECT_THAT(accesses(Block, {0, 0x1000, 1, 2, 3, 4, 5, 6, 7, 8, 0xfa}),
              ElementsAre(lane(1, 0x1010, 8, true), lane(3, 0x1020, 8, true)));
}

TEST_F(Translated, Avx512RipRelativeOperandKeepsItsAddress) {
  EXPECT_THAT(listing(translate("62f17540fe1d40000000").value()),
              HasSubstr("mov rax, 0x40000A; vpaddd zmm3, zmm17, [rax+0x40]"));
}

TEST_F(Translated, AccessesSayWhetherTheyReadOrWrite) {
  // mov eax, [rdi]; mov [rdi], eax; add [rdi], eax; movsb
  const auto Is = [](bool Reads, bool Writes) {
    return AllOf(Field(&DataAccess::Reads, Reads),
                 Field(&DataAccess::Writes, Writes));
  };
  EXPECT_THAT(accesses(translate("8b0789070107a4").value(), {}),
              ElementsAre(Is(true, false), Is(false, true), Is(true, true),
                          Is(false, true), Is(true, false)));
}

TEST_F(Translated, SpecialInstructionsRunNatively) {
  // syscall, int 0x80, int3, ud2, hlt, popf, wrgsbase, mov fs, xbegin, retf,
  // iretq, wrpkru, callw
  for (const StringRef Hex :
       {"0f05", "cd80", "cc", "0f0b", "f4", "9d", "f3480faed8", "8ee0",
        "c7f800000000", "cb", "48cf", "0f01ef", "66ffd0"})
    EXPECT_FALSE(translate(Hex)) << Hex.str();
}

// Guessing ahead translates data too.
TEST_F(Translated, RandomBytesGiveWellFormedCode) {
  std::mt19937 Random(1);
  unsigned Blocks = 0;
  for (unsigned N = 0; N < 5000; ++N) {
    std::string Bytes(SourceBlock::MostWords * sizeof(uint64_t), 0);
    std::ranges::generate(Bytes, [&] { return static_cast<char>(Random()); });
    if (const std::optional<Translation> Block = translateBytes(Bytes)) {
      ++Blocks;
      const std::vector<std::string> Lines = disassemble(*Block);
      ASSERT_FALSE(Lines.empty()) << toHex(Bytes);
      ASSERT_THAT(Lines.back(), StartsWith("jmp")) << toHex(Bytes);
    }
  }
  EXPECT_GT(Blocks, 2000U);
}

TEST_F(Translated, DamagedLogGivesNoBurst) {
  const Translation Block = translate("8b07").value();
  EXPECT_TRUE(decodeLog({0, 0x1000}, Block.Format, {}));
  EXPECT_FALSE(decodeLog({1, 0x1000}, Block.Format, {})) << "no such block";
  EXPECT_FALSE(decodeLog({0, 0x1000, 0}, Block.Format, {})) << "half a record";
}

} // namespace
} // namespace tma::x86
