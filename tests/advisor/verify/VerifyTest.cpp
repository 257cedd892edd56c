// Made-up findings on real programs. Most are scored by a cost that they print,
// so that no verdict depends on how busy the machine is.
#include "advisor/verify/Verify.h"

#include "advisor/verify/rerun/Descriptor.h"
#include "tests/advisor/project/Workspace.h"

#include <fcntl.h>
#include <unistd.h>

namespace tma {
namespace {

using enum Verdict::Kind;
using testing::Contains;
using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr auto Program = R"(#include <stdio.h>
#include <unistd.h>
static int first(void) {
  return 40;
}
static int second(void) {
  return 20;
}
int main(void) {
  volatile unsigned sum = 0;
  for (unsigned i = 0; i < 1000; ++i)
    sum += i;
  /* more */
  printf("sum %u\n", sum);
  printf("cost %d\n", first() + second());
}
)";

class VerifyTest : public Workspace {
protected:
  using Replacement = std::pair<std::string, std::string>;

  static std::string replaced(std::string Text, const Replacement &R) {
    return Text.replace(Text.find(R.first), R.first.size(), R.second);
  }

  void build(const std::string &Text = Program) {
    Source = Text;
    write("app.c", Text);
    shell("gcc -O1 -g app.c -o app");
  }

  Fix fixOf(const std::vector<Replacement> &Replacements,
            const std::string &Text) const {
    Fix F{.Title = Replacements.front().second};
    for (const auto &[Old, New] : Replacements)
      F.Edits.push_back({path("app.c"), static_cast<unsigned>(Text.find(Old)),
                         static_cast<unsigned>(Old.size()), New});
    return F;
  }
  Fix fixOf(const std::vector<Replacement> &Replacements) const {
    return fixOf(Replacements, Source);
  }

  Finding findingOf(std::vector<Fix> Fixes, std::string Function = "first",
                    unsigned Line = 4) const {
    return {.Rule = "made-up",
            .Where = {path("app.c"), Line, 1},
            .EndLine = Line,
            .Function = std::move(Function),
            .Fixes = std::move(Fixes)};
  }

  Finding assumed(const char *Assumption) const {
    Fix F = fixOf({{"40", "10"}});
    F.Level = Safety::Assumed;
    F.Assumptions = {Assumption};
    return findingOf({F});
  }

  /// Runs the program for real, then verifies, which must change no file.
  llvm::Expected<Verification> attempt(const std::vector<Finding> &Findings) {
    const Descriptor Null(open("/dev/null", O_RDONLY | O_CLOEXEC));
    dup2(Null.get(), STDIN_FILENO);
    const StartingState Start =
        must(StartingState::capture([&] { shell("./app"); }));
    const std::string Before = snapshot();
    const Project P = must(Project::discover({path("app")}));
    llvm::Expected<Verification> Result =
        verify(Findings, P,
               {.Command = {"./app"}, .Directory = Root, .WallSeconds = 1},
               Start, Options);
    EXPECT_EQ(snapshot(), Before);
    return Result;
  }
  Verification run(const std::vector<Finding> &Findings) {
    return must(attempt(Findings));
  }

  std::string Source;
  VerifyOptions Options{.Metric = R"(min:cost (\d+))"};
};

testing::Matcher<Verdict> is(Verdict::Kind Result, const char *Detail = "") {
  return AllOf(Field(&Verdict::Result, Result),
               Field(&Verdict::Detail, HasSubstr(Detail)));
}

TEST_F(VerifyTest, EveryKindOfBadFixIsTurnedDown) {
  build();
  const auto Also = [&](const Replacement &R) {
    return findingOf({fixOf({{"40", "1"}, R})});
  };
  Finding Foreign = findingOf({fixOf({{"40", "1"}})});
  Foreign.Fixes[0].Edits[0].File = "/usr/include/stdio.h";
  const Verification V = run({Also({"i < 1000", "i < 999"}),
                              Also({"/* more */", "*(volatile int *)0 = 0;"}),
                              Also({"/* more */", "fork(); for (;;) pause();"}),
                              Also({"/* more */", "unlink(\"app.c\");"}),
                              Also({"/* more */", "nonsense"}),
                              findingOf({fixOf({{"40", "(80 / 2)"}})}),
                              findingOf({fixOf({{"40", "90"}})}),
                              findingOf({fixOf({{"/* more */", "sum += 0;"}})}),
                              findingOf({}), Foreign});
  EXPECT_THAT(V.Verdicts,
              ElementsAre(is(Wrong, R"("sum 498501" for "sum 499500")"),
                          is(Wrong, "crashes"), is(Wrong, "hangs"),
                          is(Wrong, "app.c"), is(DoesNotBuild, "nonsense"),
                          is(SameCode), is(Slower), is(NoGain), is(NotTried),
                          is(NotTried, "not the project's own")));
  EXPECT_THAT(V.Changes, IsEmpty());
  EXPECT_FALSE(V.Total);
}

TEST_F(VerifyTest, TheFastestRightAlternativeWinsAndIsFormattedFirst) {
  write(".clang-format", "BasedOnStyle: LLVM\n");
  build();
  const Verification V = run({findingOf(
      {fixOf({{"40", "30"}}), fixOf({{"40", "1"}, {"i < 1000", "i < 9"}}),
       fixOf({{"40", "5+5"}})})});
  ASSERT_THAT(V.Verdicts, ElementsAre(is(Faster)));
  EXPECT_EQ(V.Verdicts[0].Fix, 2U);
  EXPECT_NEAR(V.Total->Estimate, 2, 1e-6);
  EXPECT_FALSE(V.EmptyCheck);
  ASSERT_EQ(V.Changes.size(), 1U);
  EXPECT_EQ(V.Changes[0].After, replaced(Source, {"40", "5 + 5"}));
}

TEST_F(VerifyTest, WallTimeIsTheDefaultMeasure) {
  build(replaced(Program, {"/* more */", "usleep(200000);"}));
  Options.Metric.clear();
  EXPECT_THAT(run({findingOf({fixOf({{"200000", "1"}})})}).Verdicts,
              ElementsAre(is(Faster)));
}

TEST_F(VerifyTest, EachVerdictIsAloneAndTheStepsStack) {
  build();
  const Verification V = run(
      {findingOf({fixOf({{"20", "5"}})}, "second", 7),
       findingOf(
           {fixOf({{"  return 40", "  // Moves the rest.\n  return 10"}})})});
  EXPECT_NEAR(V.Verdicts[0].Measured->Estimate, 60.0 / 45, 1e-6);
  EXPECT_NEAR(V.Verdicts[1].Measured->Estimate, 60.0 / 30, 1e-6);
  ASSERT_EQ(V.Steps.size(), 2U);
  EXPECT_EQ(V.Steps[1].Applied.Where.Line, 8U);
  EXPECT_NEAR(V.Steps[1].Gain.Estimate, 2, 1e-6);
  EXPECT_NEAR(V.Total->Estimate, 4, 1e-6);
  EXPECT_THAT(V.Changes.at(0).After, HasSubstr("return 5;"));
}

TEST_F(VerifyTest, OfRivalRulesTheFasterWins) {
  build();
  Finding Rival = findingOf({fixOf({{"40", "10"}})});
  Rival.Rule = "another";
  const Verification V = run({findingOf({fixOf({{"40", "30"}})}), Rival});
  EXPECT_THAT(V.Verdicts, ElementsAre(is(Faster), is(Faster)));
  ASSERT_EQ(V.Steps.size(), 1U);
  EXPECT_EQ(V.Steps[0].Applied.Rule, "another");
}

TEST_F(VerifyTest, AProofIsNotCarriedPastAnotherRulesEdit) {
  build();
  Finding Other = findingOf({fixOf({{"20", "5"}})}, "second", 7);
  Other.Rule = "another";
  const Verification V = run({findingOf({fixOf({{"40", "10"}})}), Other});
  EXPECT_THAT(V.Verdicts, ElementsAre(is(Faster), is(Faster)));
  EXPECT_EQ(V.Steps.size(), 1U);
}

TEST_F(VerifyTest, AHeaderIsRebuiltIntoEveryUnitOfAThreadedProgram) {
  write("cost.h", "#define COST 40\nvoid *work(void *id);\n");
  const std::string Work = R"(#include "cost.h"
#include <stdio.h>
void *work(void *id) {
  printf("thread %ld done\n", (long)id);
  return (void *)(long)(COST + 8);
}
)";
  write("work.c", Work);
  write("app.c", R"(#include "cost.h"
#include <pthread.h>
#include <stdio.h>
int main(void) {
  pthread_t thread;
  void *cost;
  pthread_create(&thread, 0, work, (void *)1);
  pthread_join(thread, &cost);
  printf("cost %ld\n", COST + (long)cost);
}
)");
  shell("gcc -O1 -g -pthread app.c work.c -o app");
  const auto Offset = static_cast<unsigned>(Work.find("+ 8"));
  const Verification V =
      run({findingOf({{.Edits = {{path("cost.h"), 13, 2, "10"},
                                 {path("work.c"), Offset, 3, "+ 2"}}}})});
  EXPECT_NEAR(V.Total->Estimate, 4, 1e-6);
  EXPECT_EQ(V.Changes.size(), 2U);
}

TEST_F(VerifyTest, TheWinnerIsProfiledAgainWithoutEatingItsInput) {
  write("input", "x");
  write("log", "");
  build(replaced(Program, {"/* more */", R"(
    if (!fopen("input", "r") || unlink("input")) return 1;
    fputs("ran\n", fopen("log", "a"));
    long clock(void);
    while (clock() < 99999)
      for (volatile int spin = 0; spin < 1000000; ++spin) {})"}));
  Options.Advise = [&](const Profile &P, const FileContents &Sources) {
    const std::string &Text = Sources.at(path("app.c"));
    EXPECT_EQ(P.Recorded.ExitStatus, 0);
    EXPECT_THAT(P.Files, Contains(Field(&SourceFile::Hash, hashSource(Text))));
    std::vector<Finding> Next;
    if (llvm::StringRef(Text).contains("return 30"))
      Next.push_back(findingOf({fixOf({{"return 30", "return 10"}}, Text)}));
    return Next;
  };
  const Verification V = run({findingOf({fixOf({{"40", "30"}})})});
  EXPECT_THAT(V.Notes, IsEmpty());
  EXPECT_EQ(V.Steps.size(), 2U);
  EXPECT_EQ(V.Changes.at(0).After, replaced(Source, {"40", "10"}));
  EXPECT_EQ(shell("cat log; ls"), "ran\napp\napp.c\nlog\n");
}

TEST_F(VerifyTest, AnAssumedFixIsMeasuredButWrittenOnlyIfAdmitted) {
  build();
  Options.Assumptions = {"this"};
  const Verification Other = run({assumed("that")});
  EXPECT_THAT(Other.Verdicts, ElementsAre(is(Faster)));
  EXPECT_THAT(Other.Changes, IsEmpty());
  EXPECT_EQ(run({assumed("this")}).Changes.size(), 1U);
}

TEST_F(VerifyTest, AnEmptyCheckAdmitsOnlyProofs) {
  build(replaced(Program, {R"(\n", sum)", R"(\n", getpid())"}));
  Options.Assumptions = {"this"};
  const Verification V = run({assumed("this")});
  EXPECT_TRUE(V.EmptyCheck);
  EXPECT_THAT(V.Notes, Contains(HasSubstr("check was empty")));
  EXPECT_THAT(V.Changes, IsEmpty());
  EXPECT_EQ(run({findingOf({fixOf({{"40", "10"}})})}).Changes.size(), 1U);
}

TEST_F(VerifyTest, TheUsersCheckSeesTheVariant) {
  build();
  Options.CheckCommand = "! ./app | grep 'cost 21'";
  const Verification V =
      run({findingOf({fixOf({{"40", "1"}})}),
           findingOf({fixOf({{"40", "1"}}), fixOf({{"40", "10"}})})});
  EXPECT_THAT(V.Verdicts, ElementsAre(is(Wrong, "--check fails"), is(Faster)));
  EXPECT_EQ(V.Verdicts[1].Fix, 1U);

  Options.CheckCommand = "echo broken; false";
  EXPECT_THAT(errorOf(attempt({findingOf({fixOf({{"40", "1"}})})})),
              HasSubstr("--check fails even without any edit:\nbroken"));
}

TEST_F(VerifyTest, TheCheckSeesWhatTheVariantWrote) {
  build(replaced(Program, {"/* more */", R"(
    fprintf(fopen("out", "w"), "cost %d\n", first());)"}));
  Options.CheckCommand = "grep 40 out";
  EXPECT_THAT(run({findingOf({fixOf({{"40", "1"}})})}).Verdicts,
              ElementsAre(is(Wrong, "--check fails")));
}

TEST_F(VerifyTest, NothingIsWrittenIfTheRebuildIsAnotherProgram) {
  build();
  Options.BuildCommand = "gcc -O1 -g app.c -o app -include other.h";
  write("other.h", "#include <stdio.h>\n"
                   "__attribute__((constructor)) void f() { puts(\"hi\"); }\n");
  const Verification V = run({findingOf({fixOf({{"40", "10"}})})});
  EXPECT_THAT(V.Notes, Contains(HasSubstr("does not behave like")));
  EXPECT_THAT(V.Changes, IsEmpty());
}

TEST_F(VerifyTest, ASpentBudgetAndAnIdleMetricAreNamed) {
  build();
  const Finding F = findingOf({fixOf({{"40", "10"}})});
  Options.Metric = "score (.*)";
  EXPECT_THAT(errorOf(attempt({F})), HasSubstr("finds no positive number"));
  Options.Budget = std::chrono::seconds(0);
  EXPECT_THAT(run({F}).Verdicts, ElementsAre(is(NotTried, "--budget")));
}

} // namespace
} // namespace tma
