#include "advisor/project/Rebuild.h"

#include "tests/advisor/project/Workspace.h"

namespace tma {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

/// `app` prints a number from a library and a header, and `test` expects 11.
class RebuildTest : public Workspace {
protected:
  RebuildTest() {
    write("include/step.h", header(1));
    write("lib/part.c", R"(
      #include <step.h>
      int part(void) { return 10 * step(); }
      const char *where(void) { return __FILE__; })");
    write("src/main.c", R"(
      #include <math.h>
      #include <stdio.h>
      #include <step.h>
      int part(void); const char *where(void);
      int main(int argc, char **argv) {
        double sum = 0;
        for (int i = 0; i < argc; ++i) sum += cbrt(i);
        printf("%s %s\n%g", __FILE__, where(), part() + step() + sum);
      })");
    write("src/test.c", R"(
      #include <stdio.h>
      #include <step.h>
      int part(void);
      int main(void) {
        fclose(fopen("test.log", "w"));
        printf("got %d\n", part() + step());
        return part() + step() != 11;
      })");
  }

  static std::string header(int Step) {
    return "static inline int step(void) { return " + std::to_string(Step) +
           "; }\n";
  }
  FileContents edit(int Step) const {
    return {{path("include/step.h"), header(Step)}};
  }

  Rebuilder rebuilder(llvm::StringRef Binary, llvm::StringRef Command = "") {
    return must(Rebuilder::create(discover(Binary), Root, Command));
  }

  void writeCMakeLists(llvm::StringRef Kind) const {
    write("CMakeLists.txt", R"(
      cmake_minimum_required(VERSION 3.20)
      project(p C)
      enable_testing()
      include_directories(include)
      add_library(part )" + Kind.str() +
                                R"( lib/part.c)
      link_libraries(part m)
      add_executable(app src/main.c)
      add_executable(unit src/test.c)
      add_test(unit unit))");
  }

  /// Expects all that a rebuild promises. \p Run runs the program, if that is
  /// not done by its name.
  void expectRebuilds(const std::string &Binary, const std::string &Check,
                      const std::string &BuildCommand = "",
                      std::string Run = "") {
    if (Run.empty())
      Run = "./" + Binary;
    const std::string Original = shell(Run), Before = snapshot();
    ASSERT_THAT(Original, testing::EndsWith("\n11"));
    const std::string Edited = Original.substr(0, Original.size() - 2) + "22";

    Rebuilder Builder = rebuilder(Binary, BuildCommand);
    Variant Baseline = must(Builder.baseline(path("include/step.h")));
    Variant Changed = must(Builder.rebuild(edit(2)));
    EXPECT_TRUE(Builder.reproducesBinaries());
    EXPECT_FALSE(sameMachineCode(Baseline, Changed));
    EXPECT_EQ(shell(Baseline.Files, Run), Original);
    EXPECT_EQ(shell(Changed.Files, Run), Edited);

    const Standalone Alone = must(standalone(Changed));
    EXPECT_EQ(
        shell("env '" + Alone.Environment.front() + "' " + Alone.Executable),
        Edited);
    EXPECT_TRUE(
        must(Project::discover(Alone.Executable)).unitOf(path("src/main.c")));

    if (!Check.empty()) {
      const CheckResult Failed = must(Builder.check(Changed, Check));
      EXPECT_FALSE(Failed.Passed);
      EXPECT_THAT(Failed.Output, HasSubstr("got 22"));
      EXPECT_TRUE(must(Builder.check(Baseline, Check)).Passed);
    }
    EXPECT_EQ(snapshot(), Before);
  }
};

using RebuildWithCompiler = WithCompiler<RebuildTest>;
INSTANTIATE_TEST_SUITE_P(Both, RebuildWithCompiler,
                         testing::ValuesIn(Compilers));

TEST_P(RebuildWithCompiler, CMakeWithNinjaAndASharedLibrary) {
  writeCMakeLists("SHARED");
  build("CFLAGS='-O2 -g' LDFLAGS=-Wl,--disable-new-dtags cmake -GNinja -B out;"
        "ninja -C out");
  expectRebuilds("out/app", "ctest --test-dir out --output-on-failure");
}

TEST_P(RebuildWithCompiler, CMakeWithMakeAndAStaticLibrary) {
  writeCMakeLists("STATIC");
  build("CFLAGS='-O2 -g' cmake -B ../out; make -C ../out");
  expectRebuilds("../out/app", "../out/unit");
}

TEST_P(RebuildWithCompiler, Meson) {
  write("meson.build", R"(project('p', 'c')
inc = include_directories('include')
part = shared_library('part', 'lib/part.c', include_directories: inc, version: '1.2')
executable('app', 'src/main.c', include_directories: inc, link_with: part, link_args: '-lm')
test('unit', executable('unit', 'src/test.c', include_directories: inc, link_with: part))
)");
  build("meson setup out; ninja -C out");
  expectRebuilds("out/app", "meson test -v -C out");
}

TEST_P(RebuildWithCompiler, RecursiveMakeThatWasGivenVariables) {
  write("Makefile", "all:\n\t$(MAKE) -C lib\n\t$(MAKE) -C src\n"
                    "check: all\n\t$(MAKE) -C src test\n\tsrc/test\n");
  write("lib/Makefile",
        "CPPFLAGS = -I../include\nlibpart.a: part.o\n\tar rcs $@ $^\n");
  write("src/Makefile", "CPPFLAGS = -I../include\n"
                        "app: main.o ../lib/libpart.a\n\t$(CC) -o $@ $^ -lm\n"
                        "test: test.o ../lib/libpart.a\n\t$(CC) -o $@ $^\n");
  build("make CFLAGS='-O3 -g' check");
  expectRebuilds("src/app", "make check");
}

TEST_P(RebuildWithCompiler, OneCommandBesideAnUnrelatedMakefile) {
  write("Makefile", "deploy:\n\tsleep 1000\n");
  build("$CC -O3 -g -Iinclude src/main.c lib/part.c -o app -lm;"
        "$CC -O2 -g -Iinclude src/test.c lib/part.c -o unit");
  write("tests.sh", "./unit\n");
  expectRebuilds("app", "sh tests.sh");
}

TEST_P(RebuildWithCompiler, ALibraryAndAProgramBuiltByHand) {
  build("$CC -O2 -g -Iinclude -fPIC -shared lib/part.c -o lib/libpart.so;"
        "$CC -O2 -g -Iinclude src/main.c -no-pie -o app -Llib -lpart -lm "
        "'-Wl,-rpath,$ORIGIN/lib'");
  expectRebuilds("app", "");
}

TEST_P(RebuildWithCompiler, OneCxxFileWithAMacroFromTheCommandLine) {
  const std::string Source = R"(
    #include <stdio.h>
    #ifndef N
    #define N 10
    #endif
    int data[N];
    int main(int argc, char **) { printf("%d " __TIME__, data[argc] + N); })";
  write("one.cpp", Source);
  build("SOURCE_DATE_EPOCH=1 $CXX -O2 -g -DN=77 one.cpp -o one");
  Rebuilder Builder = rebuilder("one");
  const Variant Baseline = must(Builder.baseline(path("one.cpp")));
  EXPECT_TRUE(Builder.reproducesBinaries());
  Variant Commented =
      must(Builder.rebuild({{path("one.cpp"), "//\n" + Source}}));
  EXPECT_TRUE(sameMachineCode(Baseline, Commented));
  EXPECT_THAT(shell(Commented.Files, "./one"), testing::StartsWith("77 "));
}

TEST_P(RebuildWithCompiler, OneFileThatNeedsTheRuntimeLibraries) {
  write("one.cpp", R"(
    #include <math.h>
    int main(int argc, char **) {
      double *volatile data = new double[64];
    #pragma omp parallel for
      for (int i = 0; i < 64; ++i) data[i] = cbrt(i * argc);
      delete[] data;
    })");
  for (const std::string Flags : {"", "-static", "-fopenmp"}) {
    build("$CXX -O2 -g one.cpp -o one " + Flags);
    Rebuilder Builder = rebuilder("one");
    must(Builder.baseline(path("one.cpp")));
    EXPECT_TRUE(Builder.reproducesBinaries()) << Flags;
  }
}

TEST_F(RebuildTest, AutotoolsWithLibtoolOutOfTree) {
  // Automake refuses a space in the path.
  shell("mv \"$PWD\" ../plain");
  Root = joinPath(parentOf(Root), "plain");
  write("configure.ac",
        "AC_INIT([p], [1])\nAM_INIT_AUTOMAKE([foreign])\n"
        "AC_PROG_CC\nLT_INIT([disable-static])\n"
        "AC_CONFIG_FILES([Makefile lib/Makefile src/Makefile])\n"
        "AC_OUTPUT\n");
  write("Makefile.am", "SUBDIRS = lib src\n");
  const std::string Flags = "AM_CPPFLAGS = -I$(top_srcdir)/include\n";
  write("lib/Makefile.am",
        Flags + "lib_LTLIBRARIES = libpart.la\nlibpart_la_SOURCES = part.c\n");
  write("src/Makefile.am",
        Flags + "LDADD = ../lib/libpart.la -lm\nbin_PROGRAMS = app\n"
                "app_SOURCES = main.c\ncheck_PROGRAMS = test\nTESTS = test\n");
  shell("autoreconf -i; mkdir ../out; cd ../out; ../plain/configure; make");

  const std::string Before = snapshot();
  const Project P = must(Project::discover(
      {path("../out/src/.libs/app"), path("../out/lib/.libs/libpart.so")}));
  EXPECT_THAT(must(P.commandFor(path("lib/part.c"))).Flags,
              testing::Contains("-DPACKAGE_NAME=\"p\""));
  Rebuilder Builder = must(Rebuilder::create(P, Root));
  Variant Changed = must(Builder.rebuild(edit(2)));
  EXPECT_TRUE(Builder.reproducesBinaries());
  EXPECT_THAT(shell(Changed.Files, "../out/src/app"),
              testing::EndsWith("\n22"));
  EXPECT_THAT(
      must(Builder.check(Changed, "make -C ../out check VERBOSE=1")).Output,
      HasSubstr("got 22"));
  EXPECT_EQ(snapshot(), Before);
}

TEST_F(RebuildTest, ATreeThatHasMoved) {
  writeCMakeLists("STATIC");
  shell("CFLAGS=-g cmake -GNinja -B out; ninja -C out; mv \"$PWD\" ../moved");
  Root = joinPath(parentOf(Root), "moved");
  expectRebuilds("out/app", "out/unit");
}

TEST_F(RebuildTest, ACopyOfTheProgram) {
  writeCMakeLists("STATIC");
  shell("CFLAGS=-g cmake -B out; make -C out app; mkdir bin; cp out/app bin");
  expectRebuilds("bin/app", "");
}

TEST_F(RebuildTest, TheUsersOwnCommand) {
  write("build.sh", "cd src; gcc -g -I../include -Dwhere=place main.c "
                    "../lib/part.c -lm -o new; mv new ../app\n");
  shell("sh build.sh");
  expectRebuilds("app", "", "sh build.sh");
  EXPECT_THAT(errorOf(rebuilder("app", "true").baseline(path("src/main.c"))),
              HasSubstr("does not remake"));
  EXPECT_THAT(errorOf(rebuilder("app", "exit 4").baseline(path("src/main.c"))),
              AllOf(HasSubstr("even without an edit"),
                    HasSubstr("`exit 4` failed: exit status 4")));
}

TEST_F(RebuildTest, AnEditInALargeProjectRecompilesOnlyWhatDependsOnIt) {
  for (int Unit = 0; Unit < 198; ++Unit)
    write(llvm::formatv("lib/u{0}.c", Unit).str(),
          llvm::formatv("{0}int u{1}(void) {{ return 0; }\n",
                        Unit == 7 ? "#include <step.h>\n" : "", Unit)
              .str());
  write("count", "#!/bin/sh\necho \"$*\" >>runs\nexec gcc \"$@\"\n");
  write("Makefile", "CC = ./count\nCFLAGS = -g -Iinclude\n"
                    "app: $(patsubst %.c,%.o,src/main.c $(wildcard lib/*.c))\n"
                    "\tgcc -o $@ $^ -lm\n");
  EXPECT_EQ(shell("chmod +x count; make -sj2; wc -l <runs; rm runs"), "200\n");

  const std::string Before = snapshot();
  Rebuilder Builder = rebuilder("app");
  Variant OfHeader = must(Builder.rebuild(edit(2)));
  EXPECT_EQ(shell(OfHeader.Files, "sed 's/.* //' runs | sort"),
            "lib/part.c\nlib/u7.c\nsrc/main.c\n");
  Variant OfSource = must(Builder.rebuild({{path("lib/u9.c"), ""}}));
  EXPECT_EQ(shell(OfSource.Files, "sed 's/.* //' runs"), "lib/u9.c\n");
  EXPECT_EQ(snapshot(), Before);
}

class RebuildFailure : public RebuildTest {
protected:
  RebuildFailure() {
    shell("gcc -O2 -g -Iinclude src/main.c lib/part.c -o app -lm;"
          "touch -d '1 hour ago' */*; touch -d '1 minute ago' app");
  }
};

TEST_F(RebuildFailure, AnEditThatDoesNotCompile) {
  Rebuilder Builder = rebuilder("app");
  EXPECT_THAT(errorOf(Builder.rebuild({{path("lib/part.c"), "int x = y;\n"}})),
              AllOf(HasSubstr("lib/part.c:1:9: error:"), Not(HasSubstr("\n"))));
  EXPECT_THAT(errorOf(Builder.rebuild({{path("lib/part.c"), ""}})),
              HasSubstr("undefined reference"));
  Variant Good = must(Builder.rebuild(edit(3)));
  EXPECT_THAT(shell(Good.Files, "./app"), testing::EndsWith("\n33"));
}

TEST_F(RebuildFailure, ASourceThatChangedAfterTheBuild) {
  write("include/step.h", header(1));
  EXPECT_EQ(errorOf(rebuilder("app").baseline(path("src/main.c"))),
            "(no error)");
  write("include/step.h", header(5));
  EXPECT_THAT(errorOf(rebuilder("app").baseline(path("src/main.c"))),
              HasSubstr("step.h has changed since"));
}

TEST_F(RebuildFailure, AFlagThatLeftNoTrace) {
  write("n.c",
        "#ifndef N\n#define N 1\n#endif\nint main(void) { return N; }\n");
  shell("gcc -O2 -g -DN=2 n.c -o n");
  Rebuilder Builder = rebuilder("n");
  must(Builder.baseline(path("n.c")));
  EXPECT_FALSE(Builder.reproducesBinaries());
}

TEST_F(RebuildFailure, NoDebugInfo) {
  shell("strip app");
  EXPECT_THAT(errorOf(Rebuilder::create(discover(), Root)),
              HasSubstr("with -g"));
}

} // namespace
} // namespace tma
