// The table against the vendors' own definitions and against published runs.
// Those are not ours to ship, so the tests skip where they are absent.
#include "profiler/collect/counters/NamedCounts.h"
#include "profiler/collect/counters/table/Tree.h"

#include "llvm/Support/JSON.h"
#include "llvm/Support/Regex.h"

#include <filesystem>
#include <gmock/gmock.h>
#include <random>

using namespace llvm;
namespace fs = std::filesystem;

namespace tma::pmu {
namespace {

using enum Bucket;

const fs::path Data = "../shared/pmu";

json::Value load(const fs::path &File) {
  return cantFail(
      json::parse((*MemoryBuffer::getFile(File.string()))->getBuffer()));
}

std::string text(const json::Value &Object, StringRef Key) {
  return Object.getAsObject()->getString(Key).value_or("").str();
}

const json::Value &member(const json::Value &Object, StringRef Key) {
  return *Object.getAsObject()->get(Key);
}

uint64_t number(const json::Value &Object, StringRef Key) {
  return std::strtoull(text(Object, Key).c_str(), nullptr, 0);
}

std::string replaced(std::string Text, StringRef From, StringRef To) {
  for (size_t At = 0; (At = Text.find(From, At)) != std::string::npos;
       At += To.size())
    Text.replace(At, From.size(), To);
  return Text;
}

/// By any vendor's name for it.
std::optional<Bucket> bucketNamed(StringRef Name) {
  static const StringMap<Bucket> Others = {
      {"icache_misses", InstructionCache},
      {"itlb_misses", InstructionTlb},
      {"dtlb_load", DataTlb},
      {"l3_miss_bound", DramBound},
      {"mem_latency", DramLatency},
      {"mem_bandwidth", DramBandwidth},
      {"ports_utilization", Ports},
      {"frontend_bound_latency", FetchLatency},
      {"frontend_bound_bandwidth", FetchBandwidth},
      {"bad_speculation_mispredicts", BranchMispredicts},
      {"bad_speculation_pipeline_restarts", MachineClears},
      {"backend_bound_memory", MemoryBound},
      {"backend_bound_cpu", CoreBound},
      {"retiring_fastpath", LightOperations},
      {"retiring_microcode", HeavyOperations}};
  const std::string Plain =
      replaced(replaced(Name.lower(), "_by_", "_"), "_from_", "_");
  for (unsigned B = 0; B < BucketCount; ++B)
    if (nameOf(Bucket(B)) == Plain)
      return Bucket(B);
  return Others.contains(Plain) ? std::optional(Others.at(Plain))
                                : std::nullopt;
}

/// What a vendor's files say about one CPU.
struct Definition {
  struct Event {
    uint64_t Config = 0, Config1 = 0;
    /// Absent if any will do.
    std::optional<uint32_t> Counters;
    bool IsPrecise = true;
  };
  struct Metric {
    std::string Formula;
    double Unit = 1;
    /// From the formula's names to events and constants.
    StringMap<std::string> Aliases;
  };
  StringMap<Event> Events;
  std::map<std::string, Metric> Metrics;

  void addEvent(const json::Value &E) {
    const uint64_t Code = number(E, "EventCode");
    Event &New = Events[text(E, "EventName")];
    New.Config = (Code & 0xff) | Code >> 8 << 32 | number(E, "UMask") << 8 |
                 number(E, "EdgeDetect") << 18 | number(E, "AnyThread") << 21 |
                 number(E, "Invert") << 23 | number(E, "CounterMask") << 24;
    New.Config1 = number(E, "MSRValue");
    const std::string Counters = text(E, "Counter");
    if (Counters.empty())
      return;
    New.IsPrecise = number(E, "Precise") || number(E, "PEBS");
    New.Counters = 0;
    if (!Counters.starts_with("Fixed"))
      for (const StringRef Counter : split(Counters, ','))
        *New.Counters |= 1U << std::stoi(Counter.str());
  }

  void addIntelMetric(const json::Value &M) {
    // GNR's formulas can use latencies that PEBS measured; this is without.
    std::string Formula = text(M, "Formula");
    for (const Regex Measured("\\( [a-z]+ > = 0 \\)"); Measured.match(Formula);)
      Formula = Measured.sub("0", Formula);
    Metric &New = Metrics[text(M, "MetricName")] = {Formula, 100};
    for (const char *List : {"Events", "Constants"})
      for (const json::Value &Input : *member(M, List).getAsArray())
        New.Aliases[text(Input, "Alias")] = text(Input, "Name");
  }

  void addAmdMetric(const json::Value &M) {
    // d_ratio(A, B) is A / B; no other function is used.
    std::string Formula = replaced(text(M, "MetricExpr"), "cpu@", "");
    Formula = replaced(replaced(Formula, "\\,cmask\\=0x", ":c"), "@", "");
    if (const size_t Call = Formula.find("d_ratio("); Call != std::string::npos)
      Formula =
          replaced(replaced(Formula, "d_ratio(", "(("), ", ", ") / (") + ")";
    Metrics[text(M, "MetricName")] = {Formula};
  }

  void read(const fs::path &File) {
    const json::Value All = load(File);
    if (const json::Array *Amd = All.getAsArray()) {
      for (const json::Value &Entry : *Amd)
        text(Entry, "MetricName").empty() ? addEvent(Entry)
                                          : addAmdMetric(Entry);
    } else if (const auto *List = All.getAsObject()->getArray("Events")) {
      for (const json::Value &E : *List)
        addEvent(E);
    } else if (const auto *List = All.getAsObject()->getArray("Metrics")) {
      for (const json::Value &M : *List)
        if (bucketNamed(text(M, "MetricName")))
          addIntelMetric(M);
    } else {
      for (const auto &[Name, E] : *member(All, "events").getAsObject())
        Events[Name] = {number(E, "code")};
      for (const auto &[Name, M] : *member(All, "metrics").getAsObject())
        Metrics[Name.str()] = {text(M, "formula"), 100};
    }
  }

  /// "NAME:c1:e1" is an event with some fields changed.
  std::optional<Event> event(StringRef Text) const {
    auto [Name, Changes] = Text.split(':');
    if (!Events.contains(Name))
      return std::nullopt;
    Event E = Events.at(Name);
    for (StringRef Change : split(Changes, ':')) {
      const auto Rest = [&] { return std::stoull(Change.str(), nullptr, 0); };
      if (Change.consume_front("ocr_msr_val="))
        E.Config1 = Rest();
      else if (Change.consume_front("c"))
        E.Config |= Rest() << 24;
      else if (Change.consume_front("e"))
        E.Config |= Rest() << 18;
      else if (Change.consume_front("u"))
        E.Config = (E.Config & ~0xff00) | Rest() << 8;
    }
    return E;
  }
};

struct Vendor {
  const char *CpuId;
  /// Under definitions/, a regular expression.
  const char *Files;
  /// How many buckets the vendor has a formula for.
  unsigned Formulas;
  const char *Pmu = "";
};

void PrintTo(const Vendor &V, std::ostream *Out) { *Out << V.Files; }

class Vendors : public testing::TestWithParam<Vendor> {
protected:
  void SetUp() override {
    static std::map<std::string, Definition> Loaded;
    const auto [Entry, IsNew] = Loaded.try_emplace(GetParam().Files);
    Defined = &Entry->second;
    std::error_code Absent;
    for (const fs::path &File :
         fs::recursive_directory_iterator(Data / "definitions", Absent))
      if (IsNew && Regex(GetParam().Files).match(File.string()) &&
          File.extension() == ".json" &&
          !File.string().ends_with("retire_latency.json"))
        Defined->read(File);
    if (Defined->Events.empty())
      GTEST_SKIP() << "no definitions of this CPU in " << Data;
  }

  const Cpu &Core = findCpu(GetParam().CpuId, GetParam().Pmu);
  Definition *Defined = nullptr;
};

TEST_P(Vendors, EveryEncodingAndConstraintAgrees) {
  // The kernel's own events, and IBS. Fills from near and far memory are two of
  // AMD's.
  const Regex NotTheVendors("^(topdown_|ibs_|dram_fills)");
  if (Core.find("dram_fills"))
    EXPECT_EQ(Core.find("dram_fills")->Code.Config,
              Defined->event("ls_dmnd_fills_from_sys.dram_io_near")->Config |
                  Defined->event("ls_dmnd_fills_from_sys.dram_io_far")->Config);
  for (const EventKind &E : Core.Events) {
    SCOPED_TRACE(E.Name.str());
    unsigned Compared = 0;
    for (const StringRef Name :
         concat<const StringRef>(ArrayRef(E.Name), E.Aliases)) {
      const auto Theirs = Defined->event(Name);
      // Linux puts the general encoding on the fixed counter that counts it.
      if (!Theirs || (Theirs->Counters == 0 && E.Name != "slots"))
        continue;
      ++Compared;
      EXPECT_EQ(E.Code,
                (Encoding{PERF_TYPE_RAW, Theirs->Config, Theirs->Config1}));
      if (Theirs->Counters && E.Name != Cycles && E.Name != Instructions)
        EXPECT_EQ(E.Counters & ((1U << Core.Counters) - 1), *Theirs->Counters);
      if (any_of(Core.Sampled, [&](auto &S) { return S.second[0] == E.Name; }))
        EXPECT_TRUE(Theirs->IsPrecise);
    }
    EXPECT_TRUE(Compared > 0 || NotTheVendors.match(E.Name));
  }
}

TEST_P(Vendors, IntelsModelNumbersLeadToTheEntry) {
  const auto Map =
      MemoryBuffer::getFile((Data / "definitions/intel/mapfile.csv").string());
  const Regex Row(formatv("^([^,[]*[^-,[])(-\\[.*])?,[^,]*,/{0}.*_core.json,"
                          "(core|hybridcore),",
                          GetParam().Files)
                      .str());
  unsigned Rows = 0;
  for (const StringRef Line : split((*Map)->getBuffer(), '\n'))
    if (SmallVector<StringRef> Parts; Row.match(Line, &Parts) && ++Rows)
      EXPECT_EQ(findCpu(Parts[1], GetParam().Pmu).Name, Core.Name)
          << Line.str();
  EXPECT_EQ(Rows > 0, StringRef(GetParam().CpuId).starts_with("GenuineIntel"));
}

TEST_P(Vendors, FormulasAgreeOnRandomCounts) {
  std::mt19937 Random(4);
  for (unsigned Round = 0; Round < 100; ++Round) {
    // Each of the vendor's inputs gets a count when it is first asked for.
    const double Smt = Round % 2, Ghz = 2.5;
    Numbers Counts{{"cycles", 1e9}};
    const StringMap<double> Constants = {{"HYPERTHREADING_ON", Smt},
                                         {"CPU_CLK_UNHALTED.REF_TSC", 1e9},
                                         {"SYSTEM_TSC_FREQ", Ghz * 1e9},
                                         {"DURATIONTIMEINMILLISECONDS", 1000}};
    std::function<std::optional<Value>(const Definition::Metric &)> Theirs =
        [&](const Definition::Metric &M) {
          return evaluate(
              M.Formula, [&](StringRef Name) -> std::optional<Value> {
                if (M.Aliases.contains(Name))
                  Name = M.Aliases.find(Name)->second;
                if (Constants.contains(Name))
                  return Value{Constants.at(Name)};
                if (Defined->Metrics.contains(Name.str()))
                  return Theirs(Defined->Metrics[Name.str()]);
                Name.consume_back(":perf_metrics");
                const EventKind *E = Core.find(Name);
                if (!E)
                  return std::nullopt;
                const double Count =
                    std::uniform_real_distribution(1e6, 1e9)(Random);
                return Value{
                    Counts.try_emplace(E->Name.str(), Count).first->second};
              });
        };
    std::map<Bucket, double> Expected;
    for (const auto &[Name, M] : Defined->Metrics) {
      std::optional<Bucket> B = bucketNamed(Name);
      if (!Defined->Metrics.contains("retiring"))
        B = B ? B : bucketNamed(replaced(Name, "stalled_cycles", "bound"));
      if (B) {
        const std::optional<Value> V = Theirs(M);
        ASSERT_TRUE(V) << Name << " = " << M.Formula;
        Expected[*B] = V->Number / M.Unit;
      }
    }
    ASSERT_EQ(Expected.size(), GetParam().Formulas);

    const auto Ours = figuresOf(Core, Counts, {{"smt", Smt}, {"ghz", Ghz}});
    for (const auto &[B, Figure] : Expected) {
      ASSERT_TRUE(Ours.contains(B)) << nameOf(B).str();
      ASSERT_NEAR(std::max(Ours.at(B).Number, 0.0), std::max(Figure, 0.0), 1e-6)
          << nameOf(B).str();
    }
  }
}

INSTANTIATE_TEST_SUITE_P(
    All, Vendors,
    testing::Values(
        Vendor{"GenuineIntel-6-5E", "SKL/", 26},
        Vendor{"GenuineIntel-6-55-4", "SKX/", 26},
        Vendor{"GenuineIntel-6-55-7", "CLX/", 26},
        Vendor{"GenuineIntel-6-7E", "ICL/", 26},
        Vendor{"GenuineIntel-6-A7", "RKL/", 26},
        Vendor{"GenuineIntel-6-8C", "TGL/", 26},
        Vendor{"GenuineIntel-6-6A", "ICX/", 26},
        Vendor{"GenuineIntel-6-8F", "SPR/", 26},
        Vendor{"GenuineIntel-6-CF", "EMR/", 26},
        Vendor{"GenuineIntel-6-AD", "GNR/", 26},
        Vendor{"GenuineIntel-6-97", "ADL/.*goldencove", 26, "cpu_core"},
        Vendor{"GenuineIntel-6-97", "ADL/.*gracemont", 0, "cpu_atom"},
        Vendor{"AuthenticAMD-25-11", "zen4/", 13},
        Vendor{"AuthenticAMD-26-02", "zen5/", 13},
        Vendor{"0x414fd0c1", "neoverse-n1", 2},
        Vendor{"0x410fd492", "neoverse-n2.json", 4},
        Vendor{"0x410fd493", "neoverse-n2-r0p3", 4},
        Vendor{"0x411fd402", "neoverse-v1", 4},
        Vendor{"0x410fd4f0", "neoverse-v2", 4}));

TEST(PublishedRuns, AreReproducedWithinOnePoint) {
  if (!fs::exists(Data / "published-runs"))
    GTEST_SKIP() << "no published runs in " << Data;
  const StringMap<StringRef> Ids = {{"skylake", "GenuineIntel-6-5E"},
                                    {"cascadelake", "GenuineIntel-6-55-7"},
                                    {"icelake", "GenuineIntel-6-7E"},
                                    {"tigerlake", "GenuineIntel-6-8C"},
                                    {"sapphirerapids", "GenuineIntel-6-8F"},
                                    {"alderlake", "GenuineIntel-6-97"},
                                    {"zen4", "AuthenticAMD-25-61"},
                                    {"zen5", "AuthenticAMD-26-44"},
                                    {"neoverse", "0x410fd490"}};
  unsigned Runs = 0;
  double Worst = 0;
  for (const fs::path &File : fs::directory_iterator(Data / "published-runs")) {
    const std::string Name = File.stem();
    const json::Value Run = load(File);
    std::vector<NamedCount> Counts;
    for (const auto &[Event, Count] : *member(Run, "counts").getAsObject())
      Counts.push_back({Name == "alderlake-ecore"
                            ? "cpu_atom/" + Event.str() + "/"
                            : Event.str(),
                        *Count.getAsNumber()});
    const TopDown Named =
        interpretCounts(Ids.at(StringRef(Name).split('-').first), Counts)[0]
            .Tree;
    const TopDown Inferred = interpretCounts("", Counts)[0].Tree;
    for (const auto &[Metric, Percent] :
         *member(Run, "expected_percent").getAsObject()) {
      SCOPED_TRACE(Name + ": " + Metric.str());
      const Bucket B = *bucketNamed(Metric);
      ASSERT_TRUE(Named.contains(B));
      const double Error = 100 * Named.at(B).Share - *Percent.getAsNumber();
      EXPECT_NEAR(Error, 0, 1);
      Worst = std::max(Worst, std::abs(Error));
      // Without the CPU's name a figure may be absent, but never wrong.
      if (Inferred.contains(B))
        EXPECT_NEAR(100 * Inferred.at(B).Share, *Percent.getAsNumber(), 1);
      else
        EXPECT_THAT(Name, testing::ContainsRegex("neoverse|zen4-copy-if-l2"));
    }
    ++Runs;
  }
  EXPECT_GE(Runs, 15U);
  RecordProperty("WorstPoints", std::to_string(Worst));
}

} // namespace
} // namespace tma::pmu
