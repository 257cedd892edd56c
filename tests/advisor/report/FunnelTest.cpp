#include "advisor/report/Writers.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/JSON.h"

#include <gmock/gmock.h>

namespace tma {
namespace {

using enum Bucket;
using testing::HasSubstr;
using testing::Not;

class Funnel : public testing::Test {
protected:
  std::string text() const {
    std::string Text;
    llvm::raw_string_ostream Out(Text);
    writeText(R, Out);
    return Text;
  }

  llvm::json::Object json() const {
    std::string Text;
    llvm::raw_string_ostream Out(Text);
    writeJson(R, Out);
    return *cantFail(llvm::json::parse(Text)).getAsObject();
  }

  static TopDown counted(const TimeSplit &Time) {
    TopDown Tree = treeOf(Time);
    for (Figure &F : llvm::make_second_range(Tree))
      F.How = Basis::Counted;
    return Tree;
  }

  static Whereabouts line(unsigned Number) {
    return {"blur", "/p/blur.c", Number, "/p/app"};
  }

  const Diagnosis Stalled{
      treeOf({{DramLatency, 80}, {Retiring, 12}, {Unexplained, 8}}),
      Roofline{2.1e9, 21e9, 0.3e9, 52e9}};
  Report R{.Recorded = {.Command = {"./app"},
                        .WallSeconds = 2,
                        .UserSeconds = 1.9,
                        .SystemSeconds = 0.1,
                        .TimerInterrupts = 1900,
                        .Bursts = 40},
           .Time = {.Hotspots =
                        {{line(14), 1, {{14, "", 1, Stalled.Tree}}, Stalled}},
                    .Whole = Stalled,
                    .Loops = {{line(13), 0.9, Stalled, 6.9, 3.2}},
                    .Loads = {{line(14), 7, {.Share = 0.97, .Rate = 0.62}}},
                    .Branches = {{line(13), 3, {.Share = 1, .Rate = 0.01}}}},
           .Directory = "/p"};
};

TEST_F(Funnel, NarrowsDownToTheLoad) {
  EXPECT_EQ(text(),
            R"(tma-advise: ./app ran for 2.00 s: 1,900 samples, 40 traced bursts

  Memory bound: the CPU waits for loads from main memory.

  time      95% own code, 5% kernel
  roofline  below both roofs: ~2.1 of 21 GB/s, ~0.3 of 52 GFLOP/s
  top-down  ~80% memory bound: ~80% DRAM latency
            ~12% retiring, ~8% unexplained
  line      ~100% of the memory stalls at blur.c:14
  load      ~97% of L3 misses at blur.c:14:7, ~62% of its runs

    time  function             bottleneck
  100.0%  blur      blur.c:14  ~80% DRAM latency

    time  loop       bottleneck           of peak  unstalled  at most
   90.0%  blur.c:13  ~80% DRAM latency  ~10% GB/s      ~3.2x     6.9x
          the whole run's speedup without a loop's stalls, or the loop

  ~ marks a modelled figure; the others are measured.

No findings: no rule applies to the hot code; `tma-advise explain` lists them.
)");
}

TEST_F(Funnel, JsonSaysWhereEachFigureComesFrom) {
  R.Time.Whole.Tree[Retiring].How = Basis::Counted;
  const llvm::json::Object Report = json();
  EXPECT_EQ(Report.getString("bottleneck"), "memory_bound");
  EXPECT_EQ(Report.getString("cause"), "dram_latency");
  EXPECT_EQ(Report.getObject("topdown")->getNumber("backend_bound"), 0.8);
  const llvm::json::Object &Basis = *Report.getObject("topdown_basis");
  EXPECT_EQ(Basis.getString("retiring"), "counted");
  EXPECT_EQ(Basis.getString("memory_bound"), "modelled");
}

TEST_F(Funnel, HybridCoresAreShownApart) {
  R.Time = {.Whole = {counted({{Retiring, 70}, {Divider, 30}})},
            .Counted = {{{"Alder Lake P",
                          0.75,
                          0.25,
                          counted({{Retiring, 9}, {Divider, 1}}),
                          {{"cycles", 100}, {"instructions", 250}}},
                         {"Alder Lake E", 0.25, 1,
                          counted({{Retiring, 1}, {Divider, 9}})}}}};
  EXPECT_THAT(text(), HasSubstr(R"(
  top-down  70% retiring
            30% core bound: 30% divider
  counters  Alder Lake P, 75% of the time, 2.50 instructions a cycle
            25% coverage
              90% retiring, 10% core bound
            Alder Lake E, 25% of the time
              90% core bound: 90% divider
              10% retiring
)"));
  EXPECT_THAT(text(), Not(HasSubstr("~")));
  EXPECT_EQ(json().getString("evidence"), "hardware");
}

TEST_F(Funnel, AnUndividedBackEndIsNoBottleneckThatScriptsKnow) {
  R.Time.Whole.Tree = {{Retiring, {0.3, Basis::Counted}},
                       {BackendBound, {0.7, Basis::Counted}}};
  EXPECT_THAT(text(), HasSubstr("Backend bound: "));
  EXPECT_FALSE(json().get("bottleneck"));
  EXPECT_EQ(json().getString("cause"), "backend_bound");
}

TEST_F(Funnel, AProgramThatWaitsIsToldWhereAndNothingOfItsLoops) {
  R.Recorded.WallSeconds = 10;
  R.Recorded.Waits = {.BlockedSeconds = 8,
                      .SwappedBytes = uint64_t{3} << 29,
                      .Throttled = Throttling{.QuotaCpus = 0.5, .Seconds = 1}};
  R.Time.Blocked = {{{KernelEntry::Cause::Pipe, "read", "", {}, 7.9}, line(3)}};
  EXPECT_THAT(text(), HasSubstr(R"(
  time      19% own code, 1% kernel, 80% waiting
  waits     7.90 s for read on a pipe at blur.c:3
  system    held back for 1.00 s by a cgroup's quota of 0.5 CPUs
            1.5 GiB swapped out

)"));
  EXPECT_THAT(text(), Not(HasSubstr("blur.c:13")));
  EXPECT_EQ(json().getString("bottleneck"), "waiting");
}

TEST_F(Funnel, LongNamesGiveWayToTheTerminal) {
  const Whereabouts Deep{
      "project::detail::parser::Lexer::scanTheNextIdentifier",
      "/p/third_party/some/library/src/lexer.cpp", 1234};
  R.Time.Hotspots[0].Where = R.Time.Loops[0].Where = R.Time.Loads[0].Where =
      Deep;
  const std::string Text = text();
  for (const llvm::StringRef Line : llvm::split(Text, '\n'))
    EXPECT_LE(Line.size(), 80U) << Line.str();
  EXPECT_THAT(Text, HasSubstr("  scanTheNextIdentifier  "));
  EXPECT_THAT(Text, HasSubstr("  .../src/lexer.cpp:1234  "));
  R.Columns = 160;
  EXPECT_THAT(text(), HasSubstr(Deep.Function + "  third_party/"));
}

} // namespace
} // namespace tma
