#include "advisor/report/Writers.h"

#include "llvm/Support/JSON.h"

#include <gmock/gmock.h>

namespace tma {
namespace {

using testing::HasSubstr;
using testing::Not;

constexpr auto Path = "/p/src/a.cpp";
constexpr llvm::StringLiteral Source = "void f() {\n"
                                       "  for (i)\n"
                                       "    for (j)\n"
                                       "      s += a[j][i];\n"
                                       "}\n"
                                       "int x, y;\n";

Edit replace(llvm::StringRef Old, std::string New) {
  return {Path, static_cast<unsigned>(Source.find(Old)),
          static_cast<unsigned>(Old.size()), std::move(New)};
}

Finding findingAt(unsigned Line, std::vector<Edit> Edits) {
  return {.Rule = "rule",
          .Where = {Path, Line, 1},
          .EndLine = Line,
          .Fixes = {{.Edits = std::move(Edits)}}};
}

Report example() {
  return {.Recorded = {.Command = {"./app", "a b"},
                       .Directory = "/p",
                       .WallSeconds = 1.5,
                       .UserSeconds = 1.4,
                       .TimerInterrupts = 4012,
                       .Bursts = 20},
          .Time = {.Hotspots =
                       {{{"_Z1fv", Path, 4, "/p/app"}, 0.9, {{4, "", 0.8}}},
                        {{"main", Path, 6, "/p/app"}, 0.07, {{6, "sin", 0.06}}},
                        {{"cold", "", 0, "/p/app"}, 0.005}},
                   .Unattributed = 0.015,
                   .Lost = 0.01},
          .Findings = {{.Rule = "loop-interchange",
                        .Where = {Path, 2, 3},
                        .EndLine = 4,
                        .Share = 0.9,
                        .Message = "wrong order",
                        .Evidence = {{{Path, 4, 12}, 7, "steps 16 KiB"}},
                        .Fixes = {{.Title = "swap them",
                                   .Justification = "no dependence",
                                   .Edits = {replace("(i)", "(j)"),
                                             replace("(j)", "(i)")}}}}},
          .Sources = {{Path, Source.str()}},
          .Directory = "/p",
          .Root = "/p"};
}

std::string written(void (*Write)(const Report &, llvm::raw_ostream &),
                    const Report &R) {
  std::string Text;
  llvm::raw_string_ostream Out(Text);
  Write(R, Out);
  return Text;
}

llvm::json::Object firstFinding(const Report &R) {
  const auto Document = cantFail(llvm::json::parse(written(writeJson, R)));
  return *Document.getAsObject()->getArray("findings")->front().getAsObject();
}

TEST(TextReport, ReadsLikeADiagnostic) {
  EXPECT_EQ(
      written(writeText, example()),
      R"(tma-advise: ./app 'a b' ran for 1.50 s: 4,012 samples, 20 traced bursts

  time      93% own code, 7% off the CPU

    time  function
   90.0%  f         src/a.cpp:4
    7.0%  main      src/a.cpp:6
             6.0% at line 6, in sin
    0.5%  elsewhere
    1.5%  unattributed
    1.0%  lost samples

src/a.cpp:2:3: warning: wrong order (90% of the time) [loop-interchange]
    2 |   for (i)
      |   ^
src/a.cpp:4:12: note: steps 16 KiB
    4 |       s += a[j][i];
      |            ^~~~~~~

       fix: swap them
    proven: no dependence

--- src/a.cpp
+++ src/a.cpp
@@ -1,5 +1,5 @@
 void f() {
-  for (i)
-    for (j)
+  for (j)
+    for (i)
       s += a[j][i];
 }

To measure the gain (--fix also applies the edit): tma-advise --verify ./app 'a b'
)");
}

TEST(TextReport, AdviceGivesTheObstacle) {
  Report R = example();
  R.Findings[0].Fixes.clear();
  R.Findings[0].Obstacle = Note{{Path, 4, 7}, 1, "'s' is volatile"};
  EXPECT_THAT(written(writeText, R),
              HasSubstr("src/a.cpp:4:7: note: no edit: 's' is volatile\n"));
  EXPECT_EQ(firstFinding(R).getString("safety"), "advice");
  EXPECT_FALSE(firstFinding(R).get("fix"));
}

TEST(TextReport, DrawsAStruct) {
  Report R = example();
  R.Findings[0].Map = StructMap{"Particle",
                                1024,
                                {{"x", 0, 4, 1},
                                 {"velocity", 4, 4, 1},
                                 {"alive", 8, 1, 0.1},
                                 {"name", 16, 884, 0},
                                 {"mass", 900, 4, 1},
                                 {"rest", 904, 120, 0}},
                                0.9};
  EXPECT_THAT(written(writeText, R), HasSubstr(R"(
    Particle, 1,024 bytes; 90% of what is fetched goes unused
       0  ########+_______................................................
          x   velocity
                  alive
          (832 more bytes)
     896  ....####........................................................
              mass
          (64 more bytes)
          # used by the hot code   + sometimes   . not used   _ padding
)"));
  EXPECT_EQ(firstFinding(R).getObject("struct")->getArray("fields")->size(),
            6U);
}

TEST(TextReport, SummarisesAnEditOfManyFilesAndShowsTheHotCodeAndTheType) {
  Report R = example();
  std::vector<Edit> &Edits = R.Findings[0].Fixes[0].Edits;
  for (unsigned I = 0; I < 60; ++I) {
    const std::string Other = "/p/lib/" + std::to_string(I) + ".cpp";
    R.Sources[Other] = "p[i].x = 0;\n";
    Edits.push_back({Other, 0, 6, "p.x[i]"});
  }
  R.Sources["/p/types.h"] = "struct P {\n  float x;\n};\n";
  Edits.push_back({"/p/types.h", 19, 0, "*"});
  const std::string Text = written(writeText, R);
  EXPECT_THAT(Text, HasSubstr("62 files change:\n"));
  EXPECT_THAT(Text, HasSubstr("and 52 more\n"));
  EXPECT_THAT(Text, HasSubstr("+  for (j)\n"));
  EXPECT_THAT(Text, HasSubstr("+  float *x;\n"));
  EXPECT_THAT(Text, HasSubstr("more hunks, which --format patch shows"));
  EXPECT_LT(llvm::count(Text, '\n'), 110);
}

TEST(Reports, NoTextOfTheUsersSteersTheTerminal) {
  const std::string Nasty = "\033[2J\xC2\x9B\xFF\r\a";
  Report R = example();
  Finding &F = R.Findings[0];
  for (std::string *Text :
       {&R.Recorded.Command[0], &R.Time.Hotspots[0].Where.Function,
        &R.Time.Hotspots[0].Where.File, &R.Time.Hotspots[1].Lines[0].Callee,
        &F.Message, &F.Evidence[0].Message, &F.Fixes[0].Title,
        &F.Fixes[0].Justification, &F.Fixes[0].Edits[0].Text,
        &R.Warnings.emplace_back()})
    *Text += Nasty + "x";
  R.Sources[Path].replace(0, 4, "\033[2J");
  for (const auto Write : {writeText, writeJson})
    EXPECT_EQ(written(Write, R).find_first_of("\033\x9B\xFF\r\a"),
              std::string::npos);
}

TEST(JsonReport, AnEditIsExactOrLeftOut) {
  Report R = example();
  std::string &Text = R.Findings[0].Fixes[0].Edits[0].Text;
  Text = "é\t\"😀\r\n";
  EXPECT_EQ(
      firstFinding(R).getArray("fix")->front().getAsObject()->getString("text"),
      Text);
  Text = "caf\xE9";
  EXPECT_FALSE(firstFinding(R).get("fix"));
  EXPECT_TRUE(firstFinding(R).get("fix_omitted"));
}

TEST(Verdicts, TheWinningFixOfTheBestFindingComesFirst) {
  Report R = example();
  R.Findings.push_back(findingAt(6, {replace("x", "loser")}));
  R.Findings[1].Fixes.push_back({.Edits = {replace("x", "winner")}});
  R.adopt({.Verdicts = {{Verdict::Kind::NoGain, 0, Speedup{1, 0.98, 1.02}},
                        {Verdict::Kind::Faster, 1, Speedup{3.1, 2.9, 3.3}}}});
  const std::string Text = written(writeText, R);
  EXPECT_THAT(Text, HasSubstr("3.1x faster (2.9 to 3.3), same results"));
  EXPECT_THAT(Text, HasSubstr("no measurable gain: 1.00x"));
  EXPECT_THAT(Text, HasSubstr("+int winner"));
  EXPECT_THAT(Text, Not(HasSubstr("+  for (j)")));
  EXPECT_EQ(firstFinding(R).getObject("verified")->getNumber("low"), 2.9);
}

TEST(Verdicts, AWrongFixIsNoLongerOffered) {
  Report R = example();
  R.adopt({.Verdicts = {
               {.Result = Verdict::Kind::Wrong, .Detail = "stdout differs"}}});
  EXPECT_THAT(written(writeText, R), HasSubstr("stdout differs"));
  EXPECT_FALSE(firstFinding(R).get("fix"));
  EXPECT_EQ(cantFail(makePatch(R)).Text, "");
}

TEST(Verdicts, SameResultsAreNotClaimedOfAnEmptyCheck) {
  Report R = example();
  R.adopt({.Verdicts = {{Verdict::Kind::Faster, 0, Speedup{3, 2, 4}}},
           .EmptyCheck = true});
  EXPECT_THAT(written(writeText, R), Not(HasSubstr("same results")));
}

TEST(Patch, TheBetterOfTwoFixesOfTheSameCodeWins) {
  Report R = example();
  const Edit Include{Path, 0, 0, "#include <h>\n"};
  R.Findings[0].Fixes[0].Edits.push_back(Include);
  R.Findings.push_back(findingAt(4, {replace("s +=", "inside")}));
  R.Findings.push_back(findingAt(5, {replace("(i)", "overlapping")}));
  R.Findings.push_back(findingAt(6, {Include, replace("x", "apart")}));
  const Patch Made = cantFail(makePatch(R));
  EXPECT_THAT(Made.Text, HasSubstr("@@\n+#include <h>\n void f"));
  EXPECT_THAT(Made.Text, HasSubstr("+int apart"));
  EXPECT_THAT(Made.Text, Not(testing::ContainsRegex("inside|overlapping")));
  EXPECT_EQ(Made.Omissions.size(), 2U);
}

TEST(Patch, AnAssumptionMustBeAdmitted) {
  Report R = example();
  R.Findings[0].Fixes[0].Level = Safety::Assumed;
  R.Findings[0].Fixes[0].Assumptions = {"reassociation"};
  EXPECT_EQ(cantFail(makePatch(R)).Text, "");
  EXPECT_THAT(written(writeText, R),
              HasSubstr("--verify --assume reassociation ./app"));
  R.Assumptions = {"reassociation"};
  EXPECT_NE(cantFail(makePatch(R)).Text, "");
}

TEST(Patch, PathsStartAtTheRootIfTheFilesAreNotBelowTheUser) {
  Report R = example();
  R.Directory = "/p/src";
  EXPECT_THAT(cantFail(makePatch(R)).Text, HasSubstr("--- a/a.cpp\n"));
  R.Directory = "/p/build";
  EXPECT_THAT(cantFail(makePatch(R)).Text, HasSubstr("--- a/src/a.cpp\n"));
  EXPECT_EQ(cantFail(makePatch(R)).Directory, "/p");
}

} // namespace
} // namespace tma
