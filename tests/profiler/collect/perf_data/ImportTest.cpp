#include "profiler/collect/perf_data/Import.h"

#include "profiler/collect/perf_data/file/TimeOrder.h"
#include "profiler/profile/Validity.h"
#include "tests/profiler/Scratch.h"

#include <nlohmann/json.hpp>
#include <random>

using namespace llvm;
using namespace testing;

namespace tma {
namespace {

const std::string Public = "../shared/pmu/recordings/";

std::string contentsOf(const std::string &Path) {
  return (*MemoryBuffer::getFile(Path))->getBuffer().str();
}

class Import : public Scratch {
protected:
  /// Records samples that no CPU took, for a real binary.
  std::string synthetic(const std::string &Name, const std::string &Options) {
    if (!sys::fs::exists(path("app")))
      shell("gcc -O2 -g $TESTS/../advisor/cli/Inputs/columns.c -o app");
    shell("python3 -B $TESTS/../tools/synthetic_perf.py app -o " + Name + " " +
          Options);
    return path(Name);
  }

  static std::vector<Instruction>
  having(const Profile &P, std::optional<Misses> Instruction::*Kind) {
    std::vector<Instruction> Found;
    for (const auto &[Address, I] : P.Modules.at(0).Instructions)
      if (I.*Kind)
        Found.push_back(I);
    return Found;
  }

  /// Truncates it and overwrites bytes, with the values that sizes fear most.
  void survivesDamageTo(const std::string &Original, unsigned Trials) {
    std::mt19937 Dice(Original.size());
    for (unsigned Trial = 0; Trial < Trials; ++Trial) {
      std::string Bytes = Original;
      for (unsigned Left = Dice() % 12; Left > 0; --Left) {
        const size_t Reach = Dice() % 3 ? Bytes.size() : 512;
        const size_t At = Dice() % Reach % Bytes.size();
        const char Values[] = {0, 1, '\x7f', '\xff', static_cast<char>(Dice())};
        std::fill_n(&Bytes[At],
                    std::min<size_t>(1 << Dice() % 4, Bytes.size() - At),
                    Values[Dice() % std::size(Values)]);
      }
      write("damaged",
            Trial % 4 ? Bytes : Bytes.substr(0, Dice() % Bytes.size()));
      Expected<Profile> P = importRecordings({{path("damaged")}, {Root}});
      if (P)
        EXPECT_TRUE(isValid(*P)) << "trial " << Trial;
      else
        EXPECT_THAT(toString(P.takeError()), StartsWith("cannot import"));
    }
  }
};

class PublicRecordings : public Import {
  void SetUp() override {
    if (!sys::fs::exists(Public))
      GTEST_SKIP() << Public << " is absent";
  }
};

TEST_F(PublicRecordings, HavePerfsOwnEventsAndCounts) {
  const auto All = nlohmann::json::parse(contentsOf(Public + "expected.json"));
  unsigned Compared = 0;
  for (const auto &[Name, Perfs] : All.at("files").items()) {
    SCOPED_TRACE(Name);
    const Profile P = orThrow(importRecordings({{Public + Name}}));
    EXPECT_TRUE(isValid(P));
    EXPECT_THAT(P.Recorded.Limitations,
                Each(Not(HasSubstr("record it again"))));
    // No perf at hand could read these two, which are of `sleep`.
    if (!Perfs.contains("events")) {
      EXPECT_GT(P.totalSamples(), 0U);
      continue;
    }
    std::vector<std::pair<std::string, uint64_t>> Ours, Theirs;
    for (const SampledEvent &Event : P.Events)
      Ours.emplace_back(Event.Name, Event.Samples);
    for (const auto &Event : Perfs["events"])
      Theirs.emplace_back(Event["name"], Event["samples"]);
    EXPECT_EQ(Ours, Theirs);
    ++Compared;
  }
  EXPECT_GT(Compared, 30U);
}

TEST_F(PublicRecordings, FallInTheFilesThatPerfSays) {
  const auto All = nlohmann::json::parse(contentsOf(Public + "expected.json"));
  // With a fixed period, the profile's weights are plain counts.
  for (const auto &[Name, Perfs] : All.at("files").items()) {
    if (!Perfs.contains("events") || Perfs["events"].size() != 1 ||
        Perfs["events"][0].value("sample_type", "PERIOD").find("PERIOD") !=
            std::string::npos)
      continue;
    const Profile P = orThrow(importRecordings({{Public + Name}}));
    std::map<std::string, uint64_t> ByFile;
    for (const StackNode &Node : P.Stacks)
      if (Node.Code.Module != NoIndex)
        ByFile[sys::path::filename(P.Modules[Node.Code.Module].Path).str()] +=
            Node.Samples;
    ByFile["[kernel.kallsyms]"] = ByFile["[kernel]"];
    for (const auto &File : Perfs["top_dsos"])
      EXPECT_EQ(ByFile[File["dso"]], File["samples"]) << Name << File;
  }
}

TEST_F(PublicRecordings, AMappingReplacesTheOneBeforeIt) {
  const Profile P =
      orThrow(importRecordings({{Public + "quipper-remmap-3.2.data"}}));
  const auto Paths = map_to_vector(P.Modules, std::mem_fn(&Module::Path));
  EXPECT_THAT(Paths, Contains(EndsWith("libfoo.so")));
  EXPECT_THAT(Paths, Not(Contains(EndsWith("libbar.so"))));
}

TEST_F(PublicRecordings, AnIdleSystemIsNoWaitingProgram) {
  const Profile P =
      orThrow(importRecordings({{Public + "quipper-callgraph-3.8.data"}}));
  EXPECT_EQ(regimeOf(P.Recorded), Regime::Cpu);
  EXPECT_THAT(P.Recorded.Command, IsEmpty());
  EXPECT_THAT(P.Modules.at(0).Path, EndsWith("/chrome"));
}

TEST_F(PublicRecordings, SurviveDamage) {
  for (const char *Name :
       {"lpd-sleep-zstd2", "lpd-sleep-zstd-piped", "simpleperf-add_counter",
        "quipper-piped-header_features_group_desc-6.8", "quipper-branch-4.14",
        "perfparser-vector-lbr-callstack", "quipper-intel_pt-4.14"})
    survivesDamageTo(contentsOf(Public + Name + ".data"), 40);
}

TEST_F(Import, SurvivesDamage) {
  for (const std::string Form : {"ibs", "spe", "lbr"})
    survivesDamageTo(
        contentsOf(synthetic("whole", "--form " + Form + " --at columns.c:" +
                                          (Form == "lbr" ? "10=9" : "11=9"))),
        60);
  for (const std::string Name : {"hybrid.txt", "intervals.csv", "german.json"})
    survivesDamageTo(
        contentsOf("tests/profiler/collect/perf_data/Inputs/" + Name), 200);
}

TEST_F(Import, ATruncatedFileKeepsWhatItHas) {
  const std::string Whole =
      contentsOf(synthetic("a", "--at columns.c:11=1000"));
  write("cut", Whole.substr(0, Whole.size() / 2));
  const Profile P = orThrow(importRecordings({{path("cut")}}));
  EXPECT_NEAR(P.Events.at(0).Samples, 500, 20);
  EXPECT_THAT(P.Recorded.Limitations, Contains(HasSubstr("cut short")));
  EXPECT_THAT(having(P, &Instruction::L3Misses), Not(IsEmpty()));
}

TEST_F(Import, SamplesOfAnyOperationGiveRatesAndLatencies) {
  for (const std::string Form : {"ibs", "ibs-zen3", "ibs-mem", "spe"}) {
    SCOPED_TRACE(Form);
    const Profile P = orThrow(importRecordings(
        {{synthetic("a", "--form " + Form +
                             " --at columns.c:11=20 --hit columns.c:11=60")}}));
    const auto Loads = having(P, &Instruction::L3Misses);
    ASSERT_THAT(Loads, Not(IsEmpty()));
    EXPECT_EQ(Loads[0].Frames.at(0).Line, 11U);
    EXPECT_THAT(*Loads[0].L3Misses,
                FieldsAre(1.0 / Loads.size(), Optional(0.25), Optional(300),
                          20 / Loads.size(), Basis::Sampled));
  }
}

TEST_F(Import, BranchRecordsGiveCountsAndMispredicts) {
  const Profile P = orThrow(importRecordings({{synthetic(
      "a", "--form lbr --at columns.c:10=5 --hit columns.c:10=5")}}));
  const auto Branches = having(P, &Instruction::Mispredicts);
  ASSERT_THAT(Branches, SizeIs(1));
  EXPECT_EQ(P.Events.at(0).BranchRecords, 160U);
  EXPECT_EQ(Branches[0].Traced, 160U);
  EXPECT_EQ(Branches[0].Taken, 160U);
  EXPECT_EQ(Branches[0].Mispredicts->Rate, 5.0 / 160);
  EXPECT_EQ(P.Modules[0].Loops.at(Branches[0].Loop).Iterations, 160U);
}

TEST_F(Import, FilesCombineAndTimeLeads) {
  const std::string Misses = synthetic("misses", "--at columns.c:11=50");
  const Profile P = orThrow(importRecordings(
      {{Misses, synthetic("cycles", "--form lbr --hit columns.c:10=7"), Misses,
        synthetic("branches", "--form branch --at columns.c:10=40"),
        "tests/profiler/collect/perf_data/Inputs/hybrid.txt"}}));
  EXPECT_THAT(P.Modules, SizeIs(1));
  EXPECT_THAT(P.Events, ElementsAre(Field(&SampledEvent::Samples, 100),
                                    Field(&SampledEvent::Samples, 7),
                                    Field(&SampledEvent::Samples, 40)));
  EXPECT_EQ(P.totalSamples(), 7U);
  const auto Loads = having(P, &Instruction::L3Misses);
  EXPECT_EQ(Loads.at(0).L3Misses->Samples, 100 / Loads.size());
  EXPECT_EQ(having(P, &Instruction::Mispredicts).at(0).Mispredicts->Samples,
            40U);
  EXPECT_EQ(P.Recorded.UserSeconds, 0.9);
}

TEST(TimeOrder, SortsRoundsThatOverlapAndHoldsLittle) {
  for (const bool HasMarks : {true, false}) {
    std::vector<uint32_t> Delivered;
    const auto Deliver = [&](uint32_t Event, perf::Bytes Whole) {
      EXPECT_EQ(toStringRef(Whole), std::to_string(Event));
      Delivered.push_back(Event);
    };
    perf::TimeOrder Order(Deliver, HasMarks ? SIZE_MAX : 8000);
    for (uint32_t Round = 0; Round < 100; ++Round) {
      for (const uint32_t Cpu : {2, 0, 1})
        for (uint32_t Step = 0; Step < 10; ++Step) {
          // Later rings are read later, and so reach into the next round.
          const uint32_t Time = 1 + (Round * 10 + Step + 3 * Cpu) * 3 + Cpu;
          Order.add(Time, Time, arrayRefFromStringRef(std::to_string(Time)));
        }
      if (HasMarks)
        Order.endRound();
    }
    EXPECT_GT(Delivered.size(), 2600U);
    Order.finish();
    EXPECT_THAT(Delivered, SizeIs(3000));
    EXPECT_TRUE(is_sorted(Delivered));
  }
}

} // namespace
} // namespace tma
