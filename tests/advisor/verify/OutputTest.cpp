#include "advisor/verify/behaviour/Output.h"

#include "advisor/verify/speed/Metric.h"
#include "tests/advisor/project/Workspace.h"

#include <random>

namespace tma {
namespace {

using namespace std::string_literals;
using testing::HasSubstr;
using Texts = std::vector<std::string>;

class OutputTest : public Workspace {
protected:
  std::string file(const std::string &Contents) {
    const std::string Name = std::to_string(Files++);
    write(Name, Contents);
    return path(Name);
  }

  OutputComparison compare(Texts Samples, const std::string &Seen) {
    for (std::string &Sample : Samples)
      Sample = file(Sample);
    return compareOutput(Samples, file(Seen), Context);
  }
  bool same(const Texts &Samples, const std::string &Seen) {
    return !compare(Samples, Seen).Difference;
  }
  bool showsResult(const Texts &Samples) {
    return compare(Samples, Samples.front()).SawResult;
  }

  std::optional<double> cost(llvm::StringRef Pattern, const std::string &Text) {
    return must(Metric::fromPattern(Pattern))->cost(file(Text));
  }

  OutputContext Context{.RunSeconds = 100};
  unsigned Files = 0;
};

TEST_F(OutputTest, SteadyOutputMustMatchByteForByte) {
  EXPECT_TRUE(same({"a 1\r\nb \xff 2"}, "a 1\r\nb \xff 2"));
  for (const char *Other : {"a 1\nb 2\n\n", "a 1\nb 2", "a  1\nb 2\n",
                            "a 1\r\nb 2\n", "b 2\na 1\n", "a 1\n", ""})
    EXPECT_FALSE(same({"a 1\nb 2\n", "a 1\nb 2\n"}, Other)) << Other;
  EXPECT_FALSE(same({""}, "warning\n"));
}

TEST_F(OutputTest, ToleranceCoversDecimalsAndNothingElse) {
  using Pairs = std::vector<std::pair<std::string, std::string>>;
  const Pairs Close = {{"sum 1234.5678\n", "sum 1234.9\n"},
                       {"-2.5000e+10,7", "-2.5001e+10,7"},
                       {"100", "99.9999"},
                       {"x  9.9999", "x 10.0001"},
                       {"0.124", "0.123"},
                       {"-0x1.8p+3", "-0x1.7ffep+3"},
                       {"residual 0", "residual -3.1e-16"}};
  const Pairs Apart = {{"sum 1234.5678", "sum 1236.0"},
                       {"1.5 1000000", "1.5 1000001"},
                       {"0.1", "0.2"},
                       {"1e+06", "2e+06"},
                       {"1.5", "-1.5"},
                       {"1.5", "nan"},
                       {"0.0", "deadbeef12"},
                       {"ok 1.5", "no 1.5"},
                       {"1.5", "1.5 1.5"},
                       {"0x1.8p+3", "0x1.8p+4"},
                       {"0x1234", "0x1235"}};
  for (const auto &[Before, After] : Close)
    EXPECT_FALSE(same({Before}, After)) << After;
  Context.Tolerance = 1e-3;
  for (const auto &[Before, After] : Close)
    EXPECT_TRUE(same({Before}, After)) << After;
  for (const auto &[Before, After] : Apart)
    EXPECT_FALSE(same({Before}, After)) << After;
}

TEST_F(OutputTest, TheDifferenceIsQuoted) {
  EXPECT_EQ(compare({"x\nsum 12\n"}, "x\nsum 13\n").Difference,
            R"(at line 2: "sum 13" for "sum 12")");
  const std::string Long(500, '.');
  EXPECT_THAT(*compare({Long + "1"}, Long + "2").Difference, HasSubstr(".2\""));
}

TEST_F(OutputTest, AChecksumBesideATimingStillCounts) {
  for (const char *Layout :
       {"sum {0} in {1} s\n", "{1},{0}\n", "time={1} sum={0}\n", "{0} {1} ms\n",
        "{{\"t\":{1},\"sum\":{0}}", "sum {0} GFLOPS {1}\n", "{0} ms: {1}\n"}) {
    const auto Line = [&](int Sum, const char *Time) {
      return llvm::formatv(false, Layout, Sum, Time).str();
    };
    const Texts Samples = {Line(817, "1.52"), Line(817, "1.49")};
    EXPECT_TRUE(same(Samples, Line(817, "0.3"))) << Layout;
    EXPECT_FALSE(same(Samples, Line(818, "1.52"))) << Layout;
    EXPECT_TRUE(showsResult(Samples)) << Layout;
  }
}

TEST_F(OutputTest, ARoundedTimingMayBeSteadyByLuck) {
  const std::pair<const char *, const char *> Changes[] = {
      {"took 1.5 s", "took 0.2 s"},
      {"1 seconds", "0 seconds"},
      {"in 1.2 s", "in 310 ms"},
      {"120ms", "95us"},
      {"elapsed: 2", "elapsed: 0"},
      {"time_ms=120", "time_ms=7"},
      {"Time (s): 1.5", "Time (s): 0.1"},
      {"1m 3s", "12s"},
      {"1.2 GB/s", "14.5 GB/s"},
      {"980 MB/s", "3.1 GB/s"},
      {"GFLOPS: 0.4", "GFLOPS: 2.1"},
      {"12 M ops per second", "80 M ops per second"},
      {"|  1.50 s|", "| 10.25 ms|"},
      {"12 µs", "3 µs"}};
  for (const auto &[Before, After] : Changes) {
    const Texts Samples(3, "sum 7, "s + Before + "\n");
    EXPECT_TRUE(same(Samples, "sum 7, "s + After + "\n")) << Before;
    EXPECT_FALSE(same(Samples, "sum 8, "s + After + "\n")) << Before;
  }
}

TEST_F(OutputTest, AColumnsTitleLabelsItsNumbers) {
  for (const char *Table :
       {"n,time_s,GFLOPS,sum\n64,{0},{1},{2}\n",
        "n  time (s)  MB/s  sum\n-----\n64  {0}  {1}  {2}\n"}) {
    const Texts Samples(2, llvm::formatv(Table, "0.51", "1.2", 7).str());
    EXPECT_TRUE(same(Samples, llvm::formatv(Table, "0.05", "12.4", 7)))
        << Table;
    EXPECT_FALSE(same(Samples, llvm::formatv(Table, "0.51", "1.2", 8)))
        << Table;
  }
}

TEST_F(OutputTest, ResultsThatOnlyLookLikeTimingsAreCompared) {
  EXPECT_FALSE(same({"orbit 12.3456 s\n"}, "orbit 12.3457 s\n"));
  EXPECT_FALSE(same({"route 480 s\n"}, "route 490 s\n"));
  EXPECT_FALSE(same({"total time: 81734\n"}, "total time: 81735\n"));
  EXPECT_FALSE(same({"min 1 max 9\n"}, "min 0 max 9\n"));
  EXPECT_FALSE(same({"max 1 min 0\n"}, "max 0 min 0\n"));
  EXPECT_FALSE(same({"s = 12\n"}, "s = 13\n"));
  EXPECT_FALSE(same({"error rate: 0.25\n"}, "error rate: 0.5\n"));
}

TEST_F(OutputTest, VaryingTimingsMayChangeUnitAndWidth) {
  EXPECT_TRUE(
      same({"[ 1,204 ms] ok 5\n", "[ 1,198 ms] ok 5\n"}, "[   97 us] ok 5\n"));
  EXPECT_TRUE(same({"1.25e+03 x\n", "1.31e+03 x\n"}, "92 x\n"));
}

TEST_F(OutputTest, DatesAddressesAndIdsAreLearnt) {
  const Texts Samples = {
      "2027-01-02 13:59:58 pid 411 at 0x55d0c8a2 /tmp/aB3x = 9\n",
      "2027-01-02 13:59:59 pid 415 at 0x5611f0e0 /tmp/Zq1k = 9\n"};
  EXPECT_TRUE(same(
      Samples, "2027-01-02 14:00:00 pid 1002 at 0x55aa0000 /tmp/7yyU = 9\n"));
  EXPECT_FALSE(same(
      Samples, "2027-01-02 14:00:00 pid 1002 at 0x55aa0000 /tmp/7yyU = 8\n"));
}

TEST_F(OutputTest, ALineOfVaryingLengthKeepsItsEnds) {
  const Texts Samples = {"a 1 [x] b 2\n", "a 1 [y y] b 2\n"};
  EXPECT_TRUE(same(Samples, "a 1 [z z z] b 2\n"));
  EXPECT_FALSE(same(Samples, "a 0 [x] b 2\n"));
  EXPECT_FALSE(same(Samples, "a 1 [x] b 3\n"));
}

TEST_F(OutputTest, ProgressLinesMayComeInAnyNumber) {
  const Texts Samples = {"done 40%\rdone 80%\rsum 5\n",
                         "done 30%\rdone 60%\rdone 90%\rsum 5\n"};
  EXPECT_TRUE(same(Samples, "sum 5\n"));
  EXPECT_FALSE(same(Samples, "done 40%\rsum 6\n"));
}

TEST_F(OutputTest, ThreadsMayPrintInAnyOrder) {
  const Texts Samples = {"t0 11 in 5 ms\nt1 22 in 6 ms\nt2 33 in 5 ms\n",
                         "t1 22 in 4 ms\nt0 11 in 5 ms\nt2 33 in 7 ms\n"};
  EXPECT_TRUE(same(Samples, "t2 33 in 1 ms\nt1 22 in 1 ms\nt0 11 in 1 ms\n"));
  EXPECT_FALSE(same(Samples, "t0 12 in 5 ms\nt1 22 in 6 ms\nt2 33 in 5 ms\n"));
  EXPECT_TRUE(showsResult(Samples));
}

TEST_F(OutputTest, ASumThatWobblesMayNotJump) {
  const Texts Samples = {"sum 1000.00001\n", "sum 1000.00003\n"};
  EXPECT_TRUE(same(Samples, "sum 999.99998\n"));
  EXPECT_FALSE(same(Samples, "sum 1200.00001\n"));
}

TEST_F(OutputTest, TimingsBannersAndRandomNumbersAreNoResult) {
  EXPECT_FALSE(showsResult({"", ""}));
  EXPECT_FALSE(showsResult({"done\n", "done\n"}));
  EXPECT_FALSE(showsResult({"took 1.5 s\n", "took 1.5 s\n"}));
  EXPECT_FALSE(showsResult({"pi 3.139\n", "pi 3.144\n"}));
  EXPECT_FALSE(showsResult({"n = 1024, 4 threads\nrun 1: 0.51 s\n",
                            "n = 1024, 4 threads\nrun 1: 0.52 s\n"}));
  EXPECT_FALSE(showsResult(Texts(2, "Sat Jan  2 13:30:27 UTC 2027\n")));
  EXPECT_TRUE(showsResult({"42\n", "42\n"}));
  EXPECT_TRUE(showsResult({"9f86d081 -\n", "9f86d081 -\n"}));
  EXPECT_TRUE(showsResult(Texts(2, std::string(1000, '#'))));
}

TEST_F(OutputTest, BinaryFilesMayVaryOnlyWhereTheSamplesDo) {
  const std::string Body(200000, '\0');
  const Texts Samples = {"GZ\x10\x01\x02\x03" + Body,
                         "GZ\x11\x01\x02\x03" + Body};
  std::string Later = "GZ\x05\x02\x02\x03" + Body;
  EXPECT_TRUE(same(Samples, Later));
  EXPECT_TRUE(showsResult(Samples));
  EXPECT_FALSE(same(Samples, Later + "x"));
  Later[150000] = 1;
  EXPECT_EQ(compare(Samples, Later).Difference, "at byte 150000");
}

TEST_F(OutputTest, AnyChangeOfOneByteIsSeen) {
  std::mt19937 Random(7);
  const llvm::StringRef Alphabet = "abc 0123456789.,:-\n\r\t\xc3";
  for (int Trial = 0; Trial < 100; ++Trial) {
    std::string Text(Trial % 20 ? 1 + Random() % 200 : 140000, ' ');
    for (char &C : Text)
      C = Alphabet[Random() % Alphabet.size()];
    std::string Changed = Text;
    Changed[Random() % Text.size()] = '#';
    EXPECT_TRUE(same({Text, Text}, Text));
    EXPECT_FALSE(same({Text, Text}, Changed));
  }
}

TEST_F(OutputTest, AVeryLongLineIsComparedToItsEnd) {
  const std::string Line(3 << 20, 'x');
  EXPECT_FALSE(same({Line + "1"}, Line + "2"));
}

TEST_F(OutputTest, AMetricIsBetterHighUnlessItIsATime) {
  EXPECT_FLOAT_EQ(*cost(R"(score (\d+))", "n 5\nscore 4\n"), 0.25);
  EXPECT_FLOAT_EQ(*cost("score([0-9]+)", "score4\n"), 0.25);
  EXPECT_FLOAT_EQ(*cost("score .*", "score 2\nscore 8\n"), 0.25);
  EXPECT_FLOAT_EQ(*cost(R"(([\d.]+) .?s$)", "a 2 ms\r\n"), 0.002);
  EXPECT_FLOAT_EQ(*cost(R"(([\d.]+) ns/op)", "3 ns/op\n"), 3e-9);
  EXPECT_FLOAT_EQ(*cost(R"(latency: (\d+))", "latency: 7\n"), 7);
  EXPECT_FLOAT_EQ(*cost(R"((\d+) .B/s)", "2 kB/s\n"), 1 / 2e3);
  EXPECT_FLOAT_EQ(*cost(R"(min:loss (\d+))", "loss 4\n"), 4);
  EXPECT_FLOAT_EQ(*cost(R"(max:(\d+) s)", "4 s\n"), 0.25);
  EXPECT_EQ(cost("score", "nothing 1\n"), std::nullopt);
  EXPECT_THAT(errorOf(Metric::fromPattern("(")), HasSubstr("--metric"));
}

TEST_F(OutputTest, AScoreIsNoResult) {
  const auto Score = must(Metric::fromPattern(R"(score +(\d+))"));
  Context.WithoutScores = std::bind_front(&Metric::withoutScores, Score.get());
  EXPECT_TRUE(same({"score  9999 sum 1\n"}, "score 20000 sum 1\n"));
  EXPECT_FALSE(same({"score  9999 sum 1\n"}, "score 20000 sum 2\n"));
  EXPECT_FALSE(showsResult({"score 9999\n"}));
}

TEST_F(OutputTest, GoogleBenchmarkIsRecognisedInBothForms) {
  write("b.cpp", R"(#include <benchmark/benchmark.h>
    #include <cstdlib>
    void Fixed(benchmark::State &S) {
      for (auto _ : S) S.SetIterationTime(S.range(0) * atof(getenv("UNIT")));
      S.SetItemsProcessed(S.iterations());
    }
    BENCHMARK(Fixed)->Arg(1)->Arg(4)->UseManualTime()->Repetitions(2);
    BENCHMARK_MAIN();)");
  shell("g++ b.cpp -lbenchmark -o b");
  for (const char *Format : {"console", "json"}) {
    const auto Report = [&](const char *Unit) {
      return shell("UNIT="s + Unit + " ./b --benchmark_format=" + Format);
    };
    const std::string Slow = Report("1"), Fast = Report("0.001");
    const std::unique_ptr<Metric> Score = Metric::recognise(file(Slow));
    ASSERT_TRUE(Score) << Slow;
    EXPECT_NEAR(*Score->cost(file(Slow)) / *Score->cost(file(Fast)), 1000, 1);
    Context.WithoutScores =
        std::bind_front(&Metric::withoutScores, Score.get());
    EXPECT_EQ(compare({Slow}, Fast).Difference, std::nullopt);
    EXPECT_FALSE(showsResult({Slow}));
    EXPECT_FALSE(same({Slow + "sum 1\n"}, Fast + "sum 2\n"));
  }
  EXPECT_FALSE(Metric::recognise(file("Benchmark took 3 s\n")));
}

} // namespace
} // namespace tma
