#include "advisor/project/Parse.h"

#include "tests/advisor/project/Workspace.h"

#include "clang/AST/ASTContext.h"

#include <future>

namespace tma {
namespace {

using testing::AllOf;
using testing::HasSubstr;

class ParseTest : public Workspace {
protected:
  /// The global called `probe`.
  static const clang::VarDecl *findProbe(const ParsedUnit &Unit) {
    clang::ASTContext &Context = Unit.context();
    return Context.getTranslationUnitDecl()
        ->lookup(&Context.Idents.get("probe"))
        .find_first<clang::VarDecl>();
  }

  static std::string probeIn(const ParsedUnit &Unit) {
    const clang::VarDecl *Probe = findProbe(Unit);
    return Probe ? Probe->getType().getCanonicalType().getAsString() : "";
  }

  std::string probe(llvm::StringRef File,
                    llvm::StringRef Binary = "app") const {
    const ParsedUnit Unit = must(parseUnit(discover(Binary), path(File)));
    EXPECT_EQ(Unit.doubt(), "");
    return probeIn(Unit);
  }

  /// A program in which nothing in the debug info gives the value of N away.
  void writeProgramNeedingN(llvm::StringRef File = "a.c") const {
    write(File, "extern int probe[N];\nint main(void) { return N; }\n");
  }
};

using ParseWithCompiler = WithCompiler<ParseTest>;
INSTANTIATE_TEST_SUITE_P(Both, ParseWithCompiler, testing::ValuesIn(Compilers));

TEST_P(ParseWithCompiler, FindsHeadersWithoutADatabase) {
  write("include/pkg/shape.h", "#include <pkg/size.h>\nstruct S { int x; };\n");
  write("include/pkg/size.h", "#include \"config.h\"\n");
  write("gen/config.h", "#define SIZE 7\n");
  write("util/time.h", "struct T { int t; };\n");
  write("win32/windows.h", "");
  write("win32/stdio.h", "#error\n");
  write("src/a.c", R"(
    #ifdef _WIN32
    #include <io.h>
    #include <windows.h>
    #endif
    #include <pkg/shape.h>
    #include <stdio.h>
    #include <time.h>
    #include "../util/time.h"
    #include <sys/stat.h>
    #include <signal.h>
    const unsigned top = 1U << 31; struct stat st;
    struct S s; struct T t; time_t now; int probe[SIZE];
    int main(void) { return 0; })");
  build("$CC -O2 -g -Iinclude -Igen src/a.c -o app");
  EXPECT_EQ(probe("src/a.c"), "int[7]");
}

TEST_P(ParseWithCompiler, RecoversTheStandardAndOpenMp) {
  write("a.cpp", R"(
    #include <omp.h>
    template <class T> concept Any = true;
    int probe[_OPENMP > 0];
    int main() {
    #pragma omp parallel
      probe[0] = omp_get_thread_num();
    })");
  build("$CXX -O2 -g -std=c++20 -fopenmp a.cpp -o app");
  EXPECT_EQ(probe("a.cpp"), "int[1]");
}

TEST_P(ParseWithCompiler, RecoversMacrosFromTheirEffects) {
  write("a.c", R"(
    #ifndef N
    #define N 100
    #endif
    #ifndef M
    #define M 100
    #endif
    #ifdef WIDE
    long probe[N][M + 2];
    int main(int argc, char **argv) { return probe[argc][1]; }
    #else
    char probe[N][M + 2];
    int main(void) { return 0; }
    #endif)");
  build("$CC -O2 -g -DWIDE -DM=4096 a.c -o app");
  EXPECT_EQ(probe("a.c"), "long[100][4098]");
}

TEST_P(ParseWithCompiler, TellsWhetherAssertionsWereOn) {
  write("a.c", R"(
    #include <assert.h>
    #ifdef NDEBUG
    extern int probe[1];
    #else
    extern int probe[2];
    #endif
    int main(int argc, char **argv) { assert(argc); })");
  build("$CC -O2 -g -DNDEBUG a.c -o app; $CC -O2 -g a.c -o checked");
  EXPECT_EQ(probe("a.c"), "int[1]");
  EXPECT_EQ(probe("a.c", "checked"), "int[2]");
}

TEST_P(ParseWithCompiler, DoubtsAGuessThatItCannotCorrect) {
  write("a.c", R"(
    #ifndef REAL
    #define REAL float
    #endif
    struct Point { REAL x, y; } probe;
    int main(void) { return 0; })");
  build("$CC -O2 -g -DREAL=double a.c -o app");
  EXPECT_THAT(must(parseUnit(discover(), path("a.c"))).doubt(),
              AllOf(HasSubstr("`probe` has a size of 16 in the binary but 8"),
                    HasSubstr("-g3")));
}

TEST_P(ParseWithCompiler, ReadsFlagsFromAMakefile) {
  writeProgramNeedingN();
  write("config.mk", "SIZE ?= 5\nifeq ($(MODE),big)\nSIZE = 50\nelse\n"
                     "DEFS += $(addprefix -D,N=$(SIZE)) # why\nendif\n");
  write("Makefile", "include config.mk\nX := $(shell touch ran)\n"
                    "app: a.o\n\t$(CC) -o $@ $^\n"
                    "%.o: %.c\n\t@$(CC) -g \\\n $(DEFS) -c $<\n");
  build("make; rm ran");
  EXPECT_EQ(probe("a.c"), "int[5]");
  EXPECT_FALSE(must(discover().commandFor(path("a.c"))).Known);
  EXPECT_FALSE(holds(Root, "ran"));
}

TEST_P(ParseWithCompiler, PicksTheCommandOfTheObjectThatWasLinked) {
  write("a.c", "extern int probe[N];\nint f(void) { return N; }\n");
  write("main.c", "int f(void);\nint main(void) { return f(); }\n");
  write("pch.h", "#include <stddef.h>\n");
  write("CMakeLists.txt", R"(
    cmake_minimum_required(VERSION 3.20)
    project(p C)
    foreach(n 1 2)
      add_library(lib${n} a.c)
      target_compile_definitions(lib${n} PRIVATE N=${n})
      target_precompile_headers(lib${n} PRIVATE pch.h)
      add_executable(app${n} main.c)
      target_link_libraries(app${n} lib${n})
    endforeach())");
  build("export CFLAGS=-g; cmake -B make; cmake --build make;"
        "cmake -B ninja -GNinja -DCMAKE_NINJA_FORCE_RESPONSE_FILE=ON;"
        "cmake --build ninja");
  for (const std::string Tree : {"make", "ninja"}) {
    EXPECT_EQ(probe("a.c", Tree + "/app1"), "int[1]");
    EXPECT_EQ(probe("a.c", Tree + "/app2"), "int[2]");
    EXPECT_TRUE(must(discover(Tree + "/app2").commandFor(path("a.c"))).Known);
  }
}

TEST_P(ParseWithCompiler, ReadsMesonUnityBuildsWithPrecompiledHeaders) {
  writeProgramNeedingN();
  write("pch/all.h", "#define N 6\n");
  write("meson.build",
        "project('p', 'c')\nexecutable('app', 'a.c', c_pch: 'pch/all.h')\n");
  build("meson setup --unity on out; ninja -C out");
  const std::vector Units = discover("out/app").unitsIncluding(path("a.c"));
  ASSERT_EQ(Units.size(), 1U);
  EXPECT_EQ(probe(Units.front(), "out/app"), "int[6]");
}

TEST_F(ParseTest, DoubtsAFileThatIsInTheProgramTwice) {
  write("a.c", "T F(T x) { return x; }\n");
  write("main.c", "int main(void) {}\n");
  write("build.ninja", "rule cc\n  command = gcc -g $flags $in -o $out\n"
                       "build f.o: cc a.c\n  flags = -c -DT=float -DF=f\n"
                       "build d.o: cc a.c\n  flags = -c -DT=double -DF=d\n"
                       "build app: cc main.c f.o d.o\n");
  shell("ninja");
  EXPECT_THAT(must(parseUnit(discover(), path("a.c"))).doubt(),
              HasSubstr("more than once"));
}

TEST_F(ParseTest, ReadsFlagsThatTheCompilerRecorded) {
  writeProgramNeedingN();
  for (const std::string Compiler :
       {"gcc -g3", "gcc -g3 -gdwarf-4", "clang-22 -g -fdebug-macro",
        "clang-22 -g -grecord-command-line"}) {
    shell(Compiler + " -DN=9 a.c -o app");
    EXPECT_EQ(probe("a.c"), "int[9]") << Compiler;
  }
}

TEST_F(ParseTest, ReadsADatabaseAndRunsNothingInIt) {
  writeProgramNeedingN("src/a.c");
  write("out/flags", "'-DN=1 + 2'\n");
  write("db/compile_commands.json",
        "\uFEFF"
        R"([{"directory": "../out",
    "file": "../src/a.c", "command": "ccache gcc @flags -fipa-pta -Werror )"
        "-mno-align-stringops -fprofile-use=x -fplugin=x.so -Xclang -load "
        "-Xclang "
        R"(x.so -MD -MF dep -save-temps -Wp,-MD,dep -c ../src/a.c -o a.o"}])");
  shell("cd out; gcc -g @flags ../src/a.c -o app");
  const std::string Before = snapshot();
  const Project P =
      must(Project::discover(std::vector{path("out/app")}, path("db")));
  EXPECT_EQ(probeIn(must(parseUnit(P, path("src/a.c")))), "int[3]");
  EXPECT_EQ(snapshot(), Before);
}

TEST_F(ParseTest, AcceptsWhatGccAccepts) {
  write("a.c", "f(x) { int *p = x; return g(p); }\nint g() { return; }\n"
               "extern int probe; int main(void) { void (*h)(char) = f; }\n");
  write("b.cpp", "#include <quadmath.h>\nint n = 1; char probe{n};\n"
                 "void k() { register int r; char *s = \"\"; }\n");
  shell("gcc -w -g -c a.c; g++ -w -g b.cpp a.o -o app");
  EXPECT_EQ(probe("a.c"), "int");
  EXPECT_EQ(probe("b.cpp"), "char");
}

TEST_F(ParseTest, KeepsTheLibraryBodiesThatRulesLookInto) {
  write("a.cpp", R"(
    #include <vector>
    auto probe = static_cast<int &(std::vector<int>::*)(std::size_t)>(
        &std::vector<int>::operator[]);
    int main() {})");
  shell("g++ -g a.cpp -o app");
  const ParsedUnit Unit = must(parseUnit(discover(), path("a.cpp")));
  const clang::APValue *Member = findProbe(Unit)->evaluateValue();
  ASSERT_TRUE(Member);
  EXPECT_TRUE(Member->getMemberPointerDecl()->getBody());
}

TEST_F(ParseTest, GivesTheFirstErrorWithItsCure) {
  writeProgramNeedingN();
  shell("gcc -g -DN=3 a.c -o app");
  EXPECT_THAT(errorOf(parseUnit(discover(), path("a.c"))),
              AllOf(HasSubstr("a.c:1:18: use of undeclared identifier 'N'"),
                    HasSubstr("had to be guessed")));
}

TEST_F(ParseTest, TakesOverridesOnManyThreads) {
  write("real/size.h", "#define N 1\n");
  write("a.c", "#include \"link/size.h\"\nint probe[N]; int main(void) {}\n");
  shell("ln -s real link; gcc -g a.c -o app");
  const Project P = discover();
  std::vector<std::future<std::string>> Probes(4);
  for (const auto [N, Probe] : llvm::enumerate(Probes))
    Probe = std::async(std::launch::async, [&, N] {
      return probeIn(must(parseUnit(
          P, path("a.c"),
          {{path("real/size.h"), "#define N " + std::to_string(N + 2)}})));
    });
  for (const auto [N, Probe] : llvm::enumerate(Probes))
    EXPECT_EQ(Probe.get(), "int[" + std::to_string(N + 2) + "]");
}

} // namespace
} // namespace tma
