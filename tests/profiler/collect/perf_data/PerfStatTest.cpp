// The lines with hardware events are written after perf's format strings, with
// invented numbers. real-perf.test runs perf itself.
#include "profiler/collect/perf_data/stat/PerfStat.h"

#include "profiler/collect/perf_data/Import.h"

#include <gmock/gmock.h>

using namespace llvm;
using namespace testing;

namespace tma::perf {
namespace {

using Totals = std::map<std::string, double>;

const std::string Inputs = "tests/profiler/collect/perf_data/Inputs/";
const std::string Title = " Performance counter stats for './app':\n";

std::string input(const std::string &Name) {
  return (*MemoryBuffer::getFile(Inputs + Name))->getBuffer().str();
}

Totals totalsOf(const std::string &Text) {
  Totals Found;
  const StatReport Report = parseStat(Text).value_or(StatReport());
  for (const NamedCount &Each : Report.Counts)
    Found[Each.Name] += std::round(Each.Count * 100) / 100;
  return Found;
}

TEST(PerfStat, EveryLocaleGivesTheSameNumbers) {
  const std::pair<std::string, std::string> Spellings[] = {
      {"1234.50", "12345678"},
      {"1,234.50", "12,345,678"},
      {"1.234,50", "12.345.678"},
      {"1 234,50", "12 345 678"},
      {"1\u202f234,50", "12\u202f345\u202f678"},
      {"1\240234,50", "12\240345\240678"},
      {"1\u2019234.50", "12\u2019345\u2019678"},
      {"1,234.50", "1,23,45,678"},
      {"1234.50", "1234,5678"},
      {"1\u066c234\u066b50", "12\u066c345\u066c678"}};
  for (const auto &[Clock, Cycles] : Spellings)
    EXPECT_EQ(totalsOf(formatv("{0}  {1} msec task-clock\n  {2}      cycles\n",
                               Title, Clock, Cycles)),
              (Totals{{"task-clock", 1234.5}, {"cycles", 12345678}}))
        << Cycles;
  EXPECT_EQ(totalsOf(Title + "  1.234      faults"),
            (Totals{{"faults", 1234}}));
}

TEST(PerfStat, HybridCoresKeepTheirOwnTrees) {
  const Profile P = cantFail(importRecordings({{Inputs + "hybrid.txt"}}));
  std::vector<double> Backend;
  for (const CoreCounts &Core : P.Counted.Cores)
    if (!Core.Tree.empty())
      Backend.push_back(Core.Tree.at(Bucket::BackendBound).Share);
  EXPECT_THAT(Backend, UnorderedElementsAre(DoubleNear(0.6, 1e-3),
                                            DoubleNear(0.3, 1e-3)));
  EXPECT_THAT(P.Recorded.Command, ElementsAre("./app", "3"));
  EXPECT_EQ(P.Recorded.WallSeconds, 1.01);
  EXPECT_EQ(P.Recorded.SystemSeconds, 0.1);
  EXPECT_THAT(P.Recorded.Limitations,
              ElementsAre(HasSubstr("not count cpu_atom/branch-misses/u")));
}

TEST(PerfStat, TheProgramsOwnOutputIsNoCount) {
  EXPECT_THAT(totalsOf(input("hybrid.txt")),
              Each(Key(Not(AnyOf("files", "warnings")))));
  for (const char *Text : {"3 apples\n", "a,b,c,d\n1,2,3,4\n", "{\"a\": 1}"})
    EXPECT_FALSE(parseStat(Text)) << Text;
}

TEST(PerfStat, SavingDoesNotMatter) {
  const std::string Clean = input("hybrid.txt");
  std::string Crlf = "\ufeff";
  std::string Wide = "\xff\xfe";
  for (const char C : Clean) {
    Crlf += C == '\n' ? "\r\n" : std::string(1, C);
    Wide += {C, '\0'};
  }
  EXPECT_EQ(totalsOf(Crlf), totalsOf(Clean));
  EXPECT_EQ(totalsOf(Wide), totalsOf(Clean));
}

TEST(PerfStat, CsvIsSummedThoughCommasSplitNumbersAndNames) {
  EXPECT_EQ(totalsOf(input("intervals.csv")),
            (Totals{{"task-clock", 500}, {"cpu/event=0x3c,umask=0/", 4500}}));
  const auto Report = parseStat("7,,cycles,1,25%,900,83,50,25,%  tma_retiring\n"
                                ",,,,,,60,%  tma_backend_bound\n");
  ASSERT_TRUE(Report);
  EXPECT_THAT(Report->Counts,
              ElementsAre(FieldsAre("cycles", 7, DoubleEq(0.835), _),
                          FieldsAre("tma_retiring", 25, _, _),
                          FieldsAre("tma_backend_bound", 60, _, _)));
}

TEST(PerfStat, JsonNeedNotBeValid) {
  EXPECT_EQ(totalsOf(input("german.json")),
            (Totals{{"task-clock", 96.1},
                    {"slots", 1234567},
                    {"tma_retiring", 25.5},
                    {"tma_backend_bound", 60.5}}));
}

TEST(PerfStat, ASummaryReplacesItsIntervals) {
  const std::string Rows =
      "  1.000000000   5  cycles\n  2.000000000  6  cycles\n";
  EXPECT_EQ(totalsOf(Rows), (Totals{{"cycles", 11}}));
  EXPECT_EQ(totalsOf(Rows + Title + " 12  cycles"), (Totals{{"cycles", 12}}));
}

TEST(PerfStat, AnEventInTwoGroupsIsNotCountedTwice) {
  const auto Report = parseStat(Title + "CPU0  5  cycles\nCPU1  6  cycles\n"
                                        "CPU0  7  cycles\nCPU1  8  cycles\n");
  ASSERT_TRUE(Report);
  EXPECT_THAT(Report->Counts, ElementsAre(Field(&NamedCount::Count, 11),
                                          Field(&NamedCount::Count, 15)));
}

TEST(PerfStat, ThreadsAndCoresAreAddedUp) {
  EXPECT_EQ(totalsOf(Title + " Web Content-12   5  cycles\n app-13  6  cycles"),
            (Totals{{"cycles", 11}}));
  EXPECT_EQ(
      totalsOf(Title + "S0-D0-C0  2   5  cycles\nS0-D0-C1  2   6  cycles"),
      (Totals{{"cycles", 11}}));
}

TEST(PerfStat, AnEventIsNoHeadingThoughNamedLikeAMetric) {
  EXPECT_EQ(totalsOf(Title + " 5  slots  # 20.0 %  tma_retiring\n"
                             "           # 30.0 %  tma_backend_bound\n"
                             " 6  topdown-fe-bound  #  10,0% frontend bound\n"),
            (Totals{{"slots", 5},
                    {"topdown-fe-bound", 6},
                    {"tma_retiring", 20},
                    {"tma_backend_bound", 30},
                    {"tma_frontend_bound", 10}}));
}

TEST(PerfStat, TablesOfMetricsAreRead) {
  const std::string Tables[] = {
      Title +
          "         retiring      backend bound\n"
          "S0-C0  2   \033[31m20,0%\033[m   50,0%\nS0-C1  2   30,0%   70,0%",
      "# time  %  tma_retiring %  tma_backend_bound\n 1.000000000  25.0  60.0",
      Title + " percent of slots  retiring percent of slots  backend_bound\n"
              "    25.0    60.0\n",
      " time,retiring,backend bound,\n 1.000000000,25.0,60.0,\n",
      R"({"%  tma_retiring" : "25.0", "%  tma_backend_bound" : "60.0"})",
      R"({"unit" : "retiring"}{"unit" : "backend bound"}
         {"metric-value" : "25.0"}{"metric-value" : "60.0"})"};
  for (const std::string &Table : Tables)
    EXPECT_EQ(totalsOf(Table),
              (Totals{{"tma_retiring", 25}, {"tma_backend_bound", 60}}))
        << Table;
}

} // namespace
} // namespace tma::perf
