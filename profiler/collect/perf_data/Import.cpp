#include "profiler/collect/perf_data/Import.h"

#include "profiler/collect/counters/NamedCounts.h"
#include "profiler/collect/perf_data/Playback.h"
#include "profiler/collect/perf_data/stat/PerfStat.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"

using namespace llvm;
using namespace tma::perf;

namespace tma {
namespace {

constexpr size_t MaxStatMegabytes = 256;
/// Enough to tell a binary file from text.
constexpr size_t TastedBytes = 4096;
/// At 100 ns each, these take 0.3% of the time.
constexpr double MinMissesPerSecond = 30e3;

std::string workingDirectory() {
  SmallString<256> Real;
  return sys::fs::real_path(".", Real) ? "." : std::string(Real);
}

Error unknownFormat(StringRef Start) {
  if (Start.empty())
    return createStringError("it is empty; note that `perf stat` writes to "
                             "standard error, or to the file given with -o");
  const bool IsPacked =
      any_of(std::initializer_list<StringRef>{"\x1f\x8b", "\x28\xb5\x2f\xfd",
                                              "BZh", "\xfd\x37zXZ", "PK\3\4"},
             [&](StringRef Magic) { return Start.starts_with(Magic); });
  return createStringError(
      IsPacked ? "it is a compressed file; unpack it first"
               : "it is neither a perf.data nor the output of `perf stat`");
}

bool hasTree(const CoreCounts &Core) { return !Core.Tree.empty(); }

bool tellsOfLoads(const SampledEvent &Event) {
  return is_contained(
      {EventRole::L3Miss, EventRole::MemoryAccess, EventRole::Operation},
      Event.Role);
}

/// Takes from another record of the run whatever is not known yet.
void complete(Run &Known, Run Other) {
  if (Known.Command.empty())
    Known.Command = std::move(Other.Command);
  if (Known.UserSeconds + Known.SystemSeconds == 0 &&
      Other.WallSeconds + Other.UserSeconds > 0) {
    Known.WallSeconds = Other.WallSeconds;
    Known.UserSeconds = Other.UserSeconds;
    Known.SystemSeconds = Other.SystemSeconds;
  }
  if (Known.Waits.MinorFaults + Known.Waits.MajorFaults == 0)
    Known.Waits = std::move(Other.Waits);
  Known.LostSamples += Other.LostSamples;
  append_range(Known.Limitations, Other.Limitations);
}

void noteLackOfMisses(Profile &P) {
  if (any_of(P.Modules, std::mem_fn(&Module::HasDebugInfo)) &&
      none_of(P.Events, tellsOfLoads))
    P.Recorded.Limitations.emplace_back(
        "The recording does not show which loads miss the cache, as advice on "
        "memory needs; also import one from `perf mem record`, or run "
        "tma-advise there.");
}

/// So that --verify reruns the program where it is now.
void locateCommand(Profile &P) {
  std::vector<std::string> &Command = P.Recorded.Command;
  if (Command.empty() || P.Modules.empty())
    return;
  const Module &Program = P.Modules.front();
  if (Program.HasDebugInfo &&
      sys::path::filename(Command[0]) == sys::path::filename(Program.Path) &&
      !sys::fs::equivalent(Command[0], Program.Path))
    Command[0] = Program.Path;
}

/// With -F, perf shortens the period until it has its samples, however few the
/// misses are. Their shares would then make a loop look slow that is not.
void dropRareMisses(Profile &P) {
  const Run &R = P.Recorded;
  const double Seconds = R.UserSeconds > 0 ? R.UserSeconds : R.WallSeconds;
  double Count = 0;
  for (const SampledEvent &Event : P.Events) {
    if (tellsOfLoads(Event) && Event.Role != EventRole::L3Miss)
      return;
    Count += tellsOfLoads(Event) ? static_cast<double>(Event.Count) : 0;
  }
  if (Count == 0 || Count >= Seconds * MinMissesPerSecond)
    return;
  for (Module &M : P.Modules)
    for (Instruction &I : make_second_range(M.Instructions))
      I.L3Misses.reset();
  P.Recorded.Limitations.push_back(
      formatv("L3 misses lead to no advice, because they were too rare to cost "
              "time ({0:f0} a second); if the input was small, record a real "
              "one.",
              Count / Seconds));
}

class Importer {
public:
  explicit Importer(BinaryFinder Finder) : Files(Builder, std::move(Finder)) {}

  Error add(const std::string &Path) {
    const bool IsFolder = sys::fs::is_directory(Path);
    if (IsFolder && !sys::fs::exists(Path + "/data"))
      return createStringError("it is a folder; name the perf.data in it");
    auto In = Input::open(IsFolder ? Path + "/data" : Path);
    if (!In)
      return In.takeError();
    if (!Header::isAtStartOf(**In))
      return addCounts(**In);
    auto File = PerfFile::open(std::move(*In), IsFolder ? Path : "");
    if (!File)
      return File.takeError();
    auto Recorded = play(*File, Path, Feed, Files);
    if (!Recorded)
      return Recorded.takeError();
    complete(Sampled, std::move(*Recorded));
    HasFixedPeriod |= any_of(File->header().Events, [](const auto &Event) {
      return !Event.Attributes.freq &&
             Event.Attributes.type != PERF_TYPE_SOFTWARE;
    });
    if (CpuId.empty()) {
      CpuId = File->header().CpuId;
      Host = File->header().Host;
    }
    return Error::success();
  }

  Profile finish() {
    Profile P = Builder.finish();
    P.Host = Host;
    // perf stat measures the times that samples only estimate.
    complete(P.Recorded, std::move(Counted));
    complete(P.Recorded, std::move(Sampled));
    P.Recorded.TimerInterrupts = P.totalSamples();
    interpret(P);
    Files.finish(P);
    locateCommand(P);
    noteLackOfMisses(P);
    if (!HasFixedPeriod)
      dropRareMisses(P);
    return P;
  }

private:
  Error addCounts(Input &In) {
    const StringRef Start = toStringRef(In.peek(TastedBytes));
    if (In.failure())
      return errorCodeToError(In.failure());
    if (Start.empty() || (Start.contains('\0') && !isUtf16(Start)))
      return unknownFormat(Start);
    constexpr size_t MaxBytes = MaxStatMegabytes << 20;
    const StringRef Text = toStringRef(In.peek(MaxBytes + 1));
    if (Text.size() > MaxBytes)
      return createStringError(
          formatv("it is no perf.data, and `perf stat` output may have {0} MB "
                  "at most; use a longer -I",
                  MaxStatMegabytes));
    std::optional<StatReport> Report = parseStat(Text);
    if (!Report)
      return unknownFormat(Text);
    append_range(Counts, Report->Counts);
    complete(Counted, std::move(Report->Recorded));
    return Error::success();
  }

  /// Samples are counts too, and can say in which code.
  void interpret(Profile &P) {
    P.Counted.Cores = interpretCounts(CpuId, Counts);
    if (any_of(P.Counted.Cores, hasTree))
      return;
    std::vector<NamedCount> FromSamples;
    for (const auto &[Index, Event] : enumerate(P.Events))
      if (Event.IsHardware && Event.Count > 0)
        FromSamples.push_back({.Name = Event.Name,
                               .Count = static_cast<double>(Event.Count),
                               .Placed = Builder.events().countsOf(Index)});
    if (auto Cores = interpretCounts(CpuId, FromSamples);
        any_of(Cores, hasTree))
      P.Counted.Cores = std::move(Cores);
  }

  ProfileBuilder Builder{workingDirectory()};
  ImportedBinaries Files;
  Unwinder Stacks{Files};
  SampleFeed Feed{Builder, Stacks};
  bool HasFixedPeriod = false;
  std::string CpuId;
  Machine Host;
  Run Sampled, Counted;
  std::vector<NamedCount> Counts;
};

} // namespace

Expected<Profile> importRecordings(const ImportOptions &Options) {
  auto Finder = BinaryFinder::create(Options.Binaries);
  if (!Finder)
    return Finder.takeError();
  Importer All(std::move(*Finder));
  for (const std::string &Path : Options.Files)
    if (Error Failure = All.add(Path))
      return createStringError(
          formatv("cannot import {0}: {1}",
                  Path == "-" ? "standard input" : "'" + Path + "'",
                  toString(std::move(Failure))));
  return All.finish();
}

} // namespace tma
