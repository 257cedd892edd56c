#include "profiler/binary/Symbolizer.h"

#include "profiler/binary/DebugFile.h"
#include "tests/profiler/Scratch.h"

using testing::HasSubstr;

namespace tma {
namespace {

/// A division, which is easy to find, inlined from a header into a second unit.
class Symbolizing : public Scratch {
protected:
  void SetUp() override {
    write("tree/inc/half.h",
          "static inline int quotient(int a, int b) {\n  return a / b;\n}\n");
    write("tree/src/work.c", "#include \"half.h\"\nint work(int a, int b) {\n"
                             "  return quotient(a, b) + 1;\n}\n");
    write("tree/src/main.c",
          "int work(int, int);\nint main(int n, char **v) {\n"
          "  return 3 * work(**v, n);\n}\n");
    shell("mkdir tree/build");
  }

  void build(const std::string &Compiler) {
    shell("cd tree/build; " + Compiler +
          " -O2 -I../inc ../src/work.c ../src/main.c -o app");
  }

  /// Its inline stack, with paths relative to the scratch directory.
  std::string describeDivision(const std::string &Binary = "tree/build/app") {
    shell("objdump -d " + Binary + " | awk '/\\tidiv/ { print $1 }' > address");
    const auto Image = ElfImage::open(path(Binary));
    P = {};
    Code = {};
    SourceTables Tables(P);
    Symbolizer Symbols(*Image, "/", Tables);
    Symbols.describe(std::stoull(read("address"), nullptr, 16), Code);
    MissedSplitDwarf = Symbols.missesSplitDwarf();
    std::string Text;
    for (const Frame &F : Code.Frames) {
      Text += F.Function == NoIndex ? "?" : P.Functions[F.Function];
      if (F.File != NoIndex)
        Text +=
            " " + relative(P.Files[F.File].Path) + ":" + std::to_string(F.Line);
      Text += ";";
    }
    return Text;
  }

  std::string describeUnit() const {
    const Unit &U = P.Units.at(Code.Unit);
    return relative(P.Files[U.File].Path) + " in " + relative(U.Directory);
  }

  std::string relative(llvm::StringRef Path) const {
    Path.consume_front(path(""));
    return Path.str();
  }

  std::vector<std::string> changedFiles() const {
    std::vector<std::string> Changed;
    for (const SourceFile &File : P.Files)
      if (File.ChangedSinceBuild)
        Changed.push_back(relative(File.Path));
    return Changed;
  }

  static constexpr auto Expected =
      "quotient tree/inc/half.h:2;work tree/src/work.c:3;";
  Profile P;
  Instruction Code;
  bool MissedSplitDwarf = false;
};

class EachCompiler : public Symbolizing,
                     public testing::WithParamInterface<std::string> {};
INSTANTIATE_TEST_SUITE_P(, EachCompiler, testing::Values("gcc", "clang-22"));

TEST_P(EachCompiler, EveryFormOfDebugInfoGivesTheInlineStackAndUnit) {
  for (const std::string Flags :
       {"-gdwarf-4", "-gdwarf-5", "-g1", "-g -gz", "-g -gsplit-dwarf",
        "-gdwarf-4 -gsplit-dwarf", "-g -no-pie",
        "-g \"-ffile-prefix-map=$PWD=.\"",
        "-g \"-ffile-prefix-map=${PWD%/*}=/elsewhere\""}) {
    SCOPED_TRACE(Flags);
    build(GetParam() + " " + Flags);
    EXPECT_EQ(describeDivision(), Expected);
    EXPECT_EQ(describeUnit(), "tree/src/work.c in tree/build");
    EXPECT_THAT(P.Units.at(0).Producer,
                HasSubstr(GetParam() == "gcc" ? "GNU" : "clang"));
    EXPECT_EQ(P.Files.at(0).Hash, hashSource(read("tree/inc/half.h")));
    EXPECT_THAT(changedFiles(), testing::IsEmpty());
  }
}

TEST_P(EachCompiler, CodeInlinedAcrossUnitsKeepsItsOwnUnit) {
  build(GetParam() + (GetParam() == "gcc" ? "" : " -fuse-ld=lld") +
        " -g -flto");
  EXPECT_EQ(describeDivision(),
            std::string(Expected) + "main tree/src/main.c:3;");
  EXPECT_EQ(describeUnit(), "tree/src/work.c in tree/build");
}

TEST_P(EachCompiler, AMovedTreeIsFoundWithItsSplitDwarf) {
  build(GetParam() + " -g -gsplit-dwarf");
  shell("mv tree moved");
  EXPECT_EQ(describeDivision("moved/build/app"),
            "quotient moved/inc/half.h:2;work moved/src/work.c:3;");
  EXPECT_EQ(describeUnit(), "moved/src/work.c in moved/build");
}

TEST_P(EachCompiler, AnEditedFileIsMarked) {
  build(GetParam() + " -g");
  shell("echo >> tree/inc/half.h; touch -d '+1 min' tree/inc/half.h");
  describeDivision();
  EXPECT_THAT(changedFiles(), testing::ElementsAre("tree/inc/half.h"));
}

TEST_F(Symbolizing, AChecksumOutweighsTheTimeOfModification) {
  build("clang-22 -g");
  shell("touch -d '+1 min' tree/inc/half.h; echo >> tree/src/work.c;"
        "touch -d '-1 min' tree/src/work.c");
  describeDivision();
  EXPECT_THAT(changedFiles(), testing::ElementsAre("tree/src/work.c"));
}

TEST_F(Symbolizing, SplitDwarfMayBePackedOrMissing) {
  build("clang-22 -g -gsplit-dwarf");
  shell("cd tree/build; llvm-dwp-22 *.dwo -o app.dwp; rm *.dwo");
  EXPECT_EQ(describeDivision(), Expected);
  EXPECT_FALSE(MissedSplitDwarf);
  shell("rm tree/build/app.dwp");
  EXPECT_EQ(describeDivision(), "work tree/inc/half.h:2;");
  EXPECT_TRUE(MissedSplitDwarf);
}

TEST_F(Symbolizing, ADebugLinkIsFollowedOnlyToTheSameBuild) {
  for (const std::string Id : {"sha1", "none"}) {
    build("gcc -g -Wl,--build-id=" + Id);
    shell("cd tree/build; objcopy --only-keep-debug app app.debug;"
          "objcopy --strip-all --add-gnu-debuglink=app.debug app stripped");
    EXPECT_EQ(describeDivision("tree/build/stripped"), Expected);
    build("gcc -g -fno-inline -Wl,--build-id=" + Id);
    shell("cd tree/build; objcopy --only-keep-debug app app.debug");
    EXPECT_EQ(describeDivision("tree/build/stripped"), "?;");
  }
}

TEST_F(Symbolizing, ADebugFileIsFoundByBuildId) {
  build("gcc -g -Wl,--build-id=0xabcdef01");
  shell("mkdir -p debug/.build-id/ab; cd tree/build;"
        "objcopy --only-keep-debug app ../../debug/.build-id/ab/cdef01.debug; "
        "strip app");
  const auto Image = ElfImage::open(path("tree/build/app"));
  EXPECT_EQ(Image->buildId(), "abcdef01");
  EXPECT_FALSE(findDebugFile(*Image));
  EXPECT_TRUE(findDebugFile(*Image, path("debug")));
}

TEST_F(Symbolizing, WhatIsMissingLeavesTheRest) {
  build("gcc -g");
  shell("rm tree/inc/half.h");
  EXPECT_EQ(describeDivision(), Expected);
  EXPECT_FALSE(P.Files.at(0).Hash);
  shell("strip -g tree/build/app");
  EXPECT_EQ(describeDivision(), "work;");
  EXPECT_EQ(Code.Unit, NoIndex);
}

} // namespace
} // namespace tma
