#include "profiler/profile/ProfileFile.h"

#include "profiler/profile/Wire.h"
#include "tests/profiler/Scratch.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Compression.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/xxhash.h"

#include <random>

using testing::HasSubstr;

namespace tma {
namespace {

/// What Inputs/version-1.profile holds. No member has its default value.
Profile example() {
  const AccessPattern Column = {
      AccessPattern::Shape::Strided, true, true, -16384, 4, 1 << 26, 4096};
  Profile P;
  P.Recorded = {.Command = {"./app", "", "caf\xe9"},
                .Directory = "/src",
                .WallSeconds = 1.5,
                .UserSeconds = 1.25,
                .SystemSeconds = 0.125,
                .ExitStatus = 130,
                .TimerInterrupts = 5,
                .LostSamples = 2,
                .Bursts = 30,
                .FullBursts = 29,
                .Limitations = {"Something is missing."}};
  P.Host = {"A CPU", 48 << 10, 2 << 20};
  P.Modules = {
      {.Path = "/src/app",
       .BuildId = "c0ffee",
       .HasDebugInfo = true,
       .Instructions =
           {{0x1010, {{{0, 0, 12, 7}, {}}, 0, 1, 9, 800, {Column}, {Column}}}},
       .Loops = {{0x1000, NoIndex, 1, 2, 0x1030},
                 {0x1008, 0, 2, 800, 0x1020}}}};
  P.Stacks = {{{}, NoIndex, 1}, {{0, 0x1010}, 0, 9}};
  P.Functions = {"_Z4walkv"};
  P.Files = {{"/src/a.cpp", UINT64_MAX, true}, {"gone.h"}};
  P.Units = {{0, "/src/build", "GNU C++17"}};
  return P;
}

std::string payloadOf(const Profile &P) {
  wire::Writer Payload;
  Payload.message(P);
  return Payload.Out;
}

/// A file as docs/profile-format.md describes it.
std::string fileWith(const std::string &Payload, uint32_t Version = 1) {
  llvm::SmallVector<uint8_t> Packed;
  llvm::compression::zstd::compress(llvm::arrayRefFromStringRef(Payload),
                                    Packed);
  std::string File = "\x89TMAPROF" + std::string(16, 0);
  llvm::support::endian::write32le(&File[8], Version);
  llvm::support::endian::write32le(&File[12], Payload.size());
  llvm::support::endian::write64le(&File[16], llvm::xxh3_64bits(Packed));
  return File + llvm::toStringRef(Packed).str();
}

class ProfileFile : public Scratch {
protected:
  llvm::Expected<Profile> load(const std::string &Bytes) {
    write("p", Bytes);
    return loadProfile(path("p"));
  }
  std::string errorFor(const std::string &Bytes) {
    auto P = load(Bytes);
    return P ? "(it loaded)" : toString(P.takeError());
  }
};

TEST_F(ProfileFile, ComesBackAsItWasStored) {
  ASSERT_FALSE(storeProfile(example(), path("p")));
  EXPECT_EQ(payloadOf(orThrow(loadProfile(path("p")))), payloadOf(example()));
}

TEST_F(ProfileFile, VersionOneStillOpens) {
  const Profile P =
      orThrow(loadProfile("tests/profiler/profile/Inputs/version-1.profile"));
  EXPECT_EQ(payloadOf(P), payloadOf(example()));
  EXPECT_EQ(P.Recorded.Command.at(2), "caf\xe9");
  EXPECT_EQ(P.instructionAt({0, 0x1010})->Accesses.at(0).Stride, -16384);
  EXPECT_FALSE(P.Files.at(1).Hash);
}

TEST_F(ProfileFile, FieldsOfALaterReleaseAreSkipped) {
  const std::string Number100AsVarint = "\xa0\x06\x2a";
  const std::string Number101AsBytes = "\xaa\x06\x03new";
  const Profile P = orThrow(load(
      fileWith(Number100AsVarint + payloadOf(example()) + Number101AsBytes)));
  EXPECT_EQ(payloadOf(P), payloadOf(example()));
}

TEST_F(ProfileFile, ReplacesAFileWholeAndPrivately) {
  shell("echo old > 100%; ln 100% kept; ln -s 100% link");
  ASSERT_FALSE(storeProfile(example(), path("link")));
  shell("test -L link; stat -c %a 100% > ../$$; ls >> ../$$; mv ../$$ listing");
  EXPECT_EQ(read("listing"), "600\n100%\nkept\nlink\n");
  EXPECT_EQ(read("kept"), "old\n");
  EXPECT_EQ(orThrow(loadProfile(path("100%"))).totalSamples(), 10U);
}

TEST_F(ProfileFile, FailureToWriteNamesTheFile) {
  EXPECT_THAT(toString(storeProfile(example(), path("no/p"))),
              HasSubstr("no/p': No such file"));
  EXPECT_THAT(toString(storeProfile(example(), Root.string())),
              HasSubstr("Is a directory"));
}

TEST_F(ProfileFile, EachKindOfBadFileHasItsMessage) {
  EXPECT_THAT(errorFor(""), HasSubstr("is empty"));
  EXPECT_THAT(errorFor("PERFILE2 and more"),
              HasSubstr("not a tma-advise profile"));
  EXPECT_THAT(errorFor(fileWith("", 2)), HasSubstr("use a newer tma-advise"));
  const std::string Whole = fileWith(payloadOf(example()));
  for (size_t Size = 1; Size < Whole.size(); ++Size)
    ASSERT_THAT(errorFor(Whole.substr(0, Size)), HasSubstr("cut short"))
        << Size;
}

TEST_F(ProfileFile, NoChangedByteGoesUnnoticed) {
  const std::string Whole = fileWith(payloadOf(example()));
  for (size_t At = 0; At < Whole.size(); ++At) {
    std::string Damaged = Whole;
    Damaged[At] = static_cast<char>(Damaged[At] ^ 1 << At % 8);
    ASSERT_THAT(errorFor(Damaged), HasSubstr("cannot read the profile")) << At;
  }
}

template <typename T> void use(const std::vector<T> &List, uint32_t Index) {
  ASSERT_TRUE(Index == NoIndex || Index < List.size());
}

void useEveryIndex(const Profile &P) {
  for (const auto &[Index, Node] : llvm::enumerate(P.Stacks)) {
    use(P.Modules, Node.Code.Module);
    ASSERT_TRUE(Node.Caller == NoIndex || Node.Caller < Index);
  }
  for (const Unit &U : P.Units)
    use(P.Files, U.File);
  for (const Module &M : P.Modules) {
    for (const auto &[Index, Loop] : llvm::enumerate(M.Loops))
      ASSERT_TRUE(Loop.Parent == NoIndex || Loop.Parent < Index);
    for (const auto &[Address, Code] : M.Instructions) {
      use(P.Units, Code.Unit);
      use(M.Loops, Code.Loop);
      for (const Frame &F : Code.Frames) {
        use(P.Files, F.File);
        use(P.Functions, F.Function);
      }
    }
  }
}

TEST_F(ProfileFile, DamageBehindARightChecksumIsRefusedOrHarmless) {
  std::mt19937 Random(1);
  unsigned Refused = 0;
  constexpr unsigned Trials = 3000;
  for (unsigned Trial = 0; Trial < Trials; ++Trial) {
    std::string Payload = payloadOf(example());
    for (unsigned Changes = 1 + Random() % 2; Changes; --Changes)
      Payload[Random() % Payload.size()] =
          static_cast<char>(Random() % (Trial % 2 ? 256 : 4));
    if (auto P = load(fileWith(Payload)))
      useEveryIndex(*P);
    else
      Refused += llvm::StringRef(toString(P.takeError())).contains("damaged");
  }
  EXPECT_GT(Refused, Trials / 10);
  EXPECT_LT(Refused, Trials);
}

} // namespace
} // namespace tma
