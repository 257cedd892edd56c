#include "advisor/report/Diagnostics.h"

#include "advisor/report/Json.h"
#include "advisor/report/Writers.h"
#include "rules/advice/Advise.h"

#include <gmock/gmock.h>

namespace tma {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

constexpr auto Path = "/p/a.c";

/// A finding on each of the first lines, with one fix.
Report reportOf(const std::vector<std::vector<Edit>> &Fixes) {
  Report R{.Sources = {{Path, "one\ntwo\nthree\n"}}, .Root = "/p"};
  for (unsigned Line = 1; const std::vector<Edit> &Edits : Fixes) {
    R.Findings.push_back({.Rule = "rule",
                          .Where = {Path, Line, 1},
                          .EndLine = Line,
                          .Fixes = {{.Title = "edit", .Edits = Edits}}});
    ++Line;
  }
  return R;
}

std::string yamlOf(const Report &R) {
  std::string Text;
  llvm::raw_string_ostream Out(Text);
  writeYaml(R, Out);
  return Text;
}

js::Json firstResult(const Report &R) {
  std::string Text;
  llvm::raw_string_ostream Out(Text);
  writeSarif(R, {}, "1.0.0", Out);
  return js::Json::parse(Text)["runs"][0]["results"][0];
}

TEST(Contributions, ShareAnEditOnlyIfAllAreApplied) {
  const Edit Include{Path, 0, 0, "#include <x>\n"}, Own{Path, 4, 3, "2"};
  const Report R = reportOf({{Include}, {Include, Own}});
  EXPECT_THAT(contributionsOf(R, Applier::TakesAll)[1].Edits, ElementsAre(Own));
  EXPECT_THAT(contributionsOf(R, Applier::PicksAndChooses)[1].Edits, IsEmpty());
}

TEST(Contributions, JoinInsertionsInTheirOrder) {
  const Report R =
      reportOf({{{Path, 4, 3, "2"}, {Path, 4, 0, "b"}, {Path, 4, 0, "a"}}});
  EXPECT_THAT(contributionsOf(R, Applier::TakesAll)[0].Edits,
              ElementsAre(Edit{Path, 4, 3, "ba2"}));
}

TEST(Contributions, HaveNoFixThatIsAssumedOrDidNotPay) {
  Report R = reportOf({{{Path, 0, 3, "1"}}, {{Path, 4, 3, "2"}}});
  R.Findings[0].Fixes[0].Assumptions = {"no-overlap"};
  R.adopt({.Verdicts = {{}, {.Result = Verdict::Kind::SameCode}}});
  const auto All = contributionsOf(R, Applier::PicksAndChooses);
  EXPECT_EQ(All[0].Omission, "it needs --assume no-overlap");
  EXPECT_THAT(All[0].Edits, IsEmpty());
  EXPECT_THAT(All[1].Edits, IsEmpty());
  EXPECT_FALSE(firstResult(R).contains("fixes"));
}

TEST(YamlReport, LeavesOutTheWorseOfTwoFixesThatOverlap) {
  const std::string Text =
      yamlOf(reportOf({{{Path, 0, 6, "first"}}, {{Path, 4, 3, "second"}}}));
  EXPECT_THAT(Text, HasSubstr("\"first\""));
  EXPECT_THAT(Text, Not(HasSubstr("\"second\"")));
  EXPECT_THAT(Text, HasSubstr("a better fix changes the same code"));
}

TEST(YamlReport, HasTheMeasuredTextUntilThatIsWritten) {
  Report R = reportOf({{{Path, 0, 3, "alone"}}});
  R.adopt({.Verdicts = {{Verdict::Kind::Faster, 0, Speedup{2, 2, 2}}},
           .Steps = {{R.Findings[0]}},
           .Changes = {{Path, R.Sources[Path], "one\n2\nthree\n"}}});
  EXPECT_THAT(yamlOf(R), testing::ContainsRegex(
                             "Offset: +4\n *Length: +4\n.*Text: \"2.n\""));
  R.UndoPatch = "/p/.tma/undo.patch";
  EXPECT_THAT(yamlOf(R), Not(HasSubstr("ReplacementText")));
}

TEST(Writers, KeepOrOmitAnEditThatIsNotUtf8) {
  const Report R = reportOf({{{Path, 4, 3, "\xE9"}}});
  EXPECT_THAT(yamlOf(R), Not(HasSubstr("ReplacementText")));
  EXPECT_EQ(
      firstResult(R)["fixes"][0]["artifactChanges"][0]["replacements"].dump(),
      R"([{"deletedRegion":{"byteOffset":4,"byteLength":3},)"
      R"("insertedContent":{"binary":"6Q=="}}])");
}

TEST(SarifReport, EscapesBracesAndNamesFilesOutsideTheRoot) {
  Report R = reportOf({{}});
  R.Findings[0] = {.Where = {"/q/a b:c.h", 7, 2}, .Message = "{0}"};
  const js::Json Result = firstResult(R);
  EXPECT_THAT(Result["message"]["text"].get<std::string>(),
              testing::StartsWith("{{0}}"));
  EXPECT_EQ(Result["locations"][0]["physicalLocation"].dump(),
            R"({"artifactLocation":{"uri":"file:///q/a%20b%3Ac.h"},)"
            R"("region":{"startLine":7}})");
}

} // namespace
} // namespace tma
