#include "profiler/collect/perf_data/Playback.h"

#include "profiler/collect/counters/NamedCounts.h"
#include "profiler/collect/perf_data/RunTally.h"
#include "profiler/collect/perf_data/Spe.h"
#include "profiler/collect/perf_data/file/EventNames.h"

#include "llvm/ADT/StringMap.h"

#include <sys/utsname.h>

using namespace llvm;

namespace tma::perf {
namespace {

/// A process can still be sampled after its first thread has exited, so its
/// mappings are kept until this many others have gone too.
constexpr size_t ExitsRemembered = 512;
/// All share the codes of the precise events that matter here.
constexpr StringRef AnyIntelCore = "GenuineIntel,6,143,8";

bool isThisHost(StringRef Name) {
  utsname System = {};
  uname(&System);
  return Name == System.nodename;
}

class Player {
public:
  Player(const Header &About, StringRef Path, SampleFeed &Feed,
         ImportedBinaries &Files)
      : About(About), Path(Path), Feed(Feed), Files(Files), Spaces(Files) {}

  void play(uint32_t Event, Bytes Whole) {
    const uint32_t Type = headerOf(Whole).type;
    if (Type == AuxDataRecord)
      return playTrace(Whole);
    if (Type == BuildIdRecord) {
      const auto [File, Id] = buildIdIn(Whole);
      return Files.setBuildId(File, Id);
    }
    const perf_event_attr &Attributes = About.Events[Event].Attributes;
    Record Decoded = decode(Attributes, Whole);
    if (auto *S = std::get_if<SampleRecord>(&Decoded))
      return playSample(Event, *S);
    Totals.note(Decoded, timeOf(Attributes, Whole));
    std::visit([this](const auto &R) { this->follow(R); }, Decoded);
  }

  /// Also those that have had no sample.
  void declareEvents() {
    while (Declared.size() < About.Events.size()) {
      const uint32_t Index = Declared.size();
      const perf_event_attr &A = About.Events[Index].Attributes;
      const StringRef Architecture = About.Architecture;
      Event E{.Name = nameOfEvent(About, Index),
              .Attributes = A,
              .IsX86 = Architecture.empty() || Architecture == "x86_64"};
      E.Role = roleOf(E);
      E.Copy = Copies[E.Name]++;
      Declared.push_back(Feed.addEvent(E));
      Totals.addEvent(E);
    }
  }

  RunTally Totals;

private:
  StringRef pmuOf(const perf_event_attr &A) const {
    const auto Pmu = About.Pmus.find(A.type);
    return Pmu == About.Pmus.end() ? StringRef() : Pmu->second;
  }

  bool isSpe(const perf_event_attr &A) const {
    return About.HasSpeTrace && A.type >= PERF_TYPE_MAX &&
           (About.Pmus.empty() || pmuOf(A).starts_with("arm_spe"));
  }

  EventRole roleOf(const Event &E) const {
    const perf_event_attr &A = E.Attributes;
    if (isSpe(A) || pmuOf(A) == "ibs_op")
      return EventRole::Operation;
    // Elsewhere this event counts the misses of the first or second cache.
    const bool MayBeIntel =
        E.IsX86 && (About.CpuId.empty() ||
                    StringRef(About.CpuId).starts_with("GenuineIntel"));
    if (MayBeIntel && A.type == PERF_TYPE_HARDWARE &&
        Lo_32(A.config) == PERF_COUNT_HW_CACHE_MISSES)
      return EventRole::L3Miss;
    // A file that was cut short has lost the names of its events and its CPU.
    const bool IsPebs = MayBeIntel && About.CpuId.empty() && A.precise_ip &&
                        A.type == PERF_TYPE_RAW;
    return roleOfEvent(IsPebs ? AnyIntelCore : StringRef(About.CpuId), E.Name,
                       A.type, A.config);
  }

  void feed(uint32_t Event, const SampleRecord &S) {
    if (Event >= Declared.size())
      declareEvents();
    if (!Current || S.Process != CurrentProcess)
      Current = &Spaces.known(CurrentProcess = S.Process);
    // The kernel is still busy for a process after its exit.
    if (!S.InKernel && S.Process != LastAlive)
      Exited.erase(*(LastAlive = S.Process));
    Feed.add(Declared[Event], S, *Current,
             S.InKernel ? Files.kernel() : CodeAddress());
    Totals.note(Event, S);
  }

  /// A sample that reads a group is one of each member that has counted since.
  void playSample(uint32_t Event, SampleRecord &S) {
    const perf_event_attr &Leader = About.Events[Event].Attributes;
    if (S.Process == -1 && !(Leader.sample_type & PERF_SAMPLE_TID))
      S.Process = Launched;
    if (S.Counters.empty() || !(Leader.read_format & PERF_FORMAT_ID))
      return feed(Event, S);
    for (const CounterValue &Counter : S.Counters) {
      const std::optional<uint32_t> Member = About.eventWithId(Counter.Id);
      if (!Member)
        continue;
      // An inherited counter is read for each thread apart.
      uint64_t &Before = Readings[{Counter.Id, Leader.inherit ? S.Thread : 0}];
      S.Period = Counter.Value - std::min(Before, Counter.Value);
      Before = Counter.Value;
      if (S.Period != 0)
        feed(*Member, S);
      // The rest were not what set off the sample.
      S.IsExact = false;
      S.Branches = {};
      S.Raw = {};
      S.DataSource = 0;
    }
  }

  void playTrace(Bytes Whole) {
    const auto Source = find_if(About.Events, [&](const Header::Described &E) {
      return isSpe(E.Attributes);
    });
    if (Source == About.Events.end())
      return;
    Fields In(Whole);
    const size_t Size = In.take<perf_event_header>().size;
    In.skip(3 * sizeof(uint64_t) + sizeof(uint32_t));
    const auto Owner = In.take<pid_t>(); // Unless it is a CPU's trace.
    decodeSpe(Whole.drop_front(Size), [&](SampleRecord &S) {
      const pid_t Thread = S.Thread != -1 ? S.Thread : Owner;
      S.Process = Thread == -1 ? Launched : ProcessOf.lookup_or(Thread, Thread);
      S.Period = std::max<uint64_t>(Source->Attributes.sample_period, 1);
      feed(Source - About.Events.begin(), S);
    });
  }

  void follow(const MapRecord &R) {
    const Mapping &M = R.Mapped;
    if (R.InKernel || !M.Executable || M.Start >= M.End)
      return;
    Binaries::File *File = nullptr;
    if (Binaries::isBackedByFile(M.Path)) {
      const auto Listed = About.BuildIds.find(M.Path);
      File = &Files.fileFor(
          {.Path = M.Path,
           .BuildId = R.BuildId.empty() && Listed != About.BuildIds.end()
                          ? Listed->second
                          : R.BuildId,
           .Recording = Path,
           .IsFromAnotherHost = !isThisHost(About.HostName)});
    }
    Spaces.known(R.Process).map(M, File);
  }

  void follow(const NameRecord &R) {
    noteThread(R.Process, R.Thread);
    if (Launched == -1 || R.IsExec)
      Launched = R.Process;
    if (R.IsExec)
      Spaces.reset(R.Process);
  }

  void follow(const ForkRecord &R) {
    noteThread(R.Process, R.Thread);
    if (R.Process == R.Parent)
      return;
    Spaces.reset(R.Process) = AddressSpace(Spaces.known(R.Parent));
    Exited.erase(R.Process);
  }

  void follow(const ExitRecord &R) {
    if (R.Process != R.Thread)
      return;
    Current = nullptr;
    LastAlive.reset();
    Exited[R.Process] = ++Exits;
    if (Exits % ExitsRemembered != 0)
      return;
    std::erase_if(Exited, [&](const auto &Gone) {
      const bool IsOld = Gone.second + ExitsRemembered <= Exits;
      if (IsOld)
        Spaces.exit(Gone.first);
      return IsOld;
    });
    Spaces.takeExited();
  }

  void follow(const auto &) {}

  void noteThread(pid_t Process, pid_t Thread) {
    if (About.HasSpeTrace)
      ProcessOf[Thread] = Process;
  }

  const Header &About;
  std::string Path;
  SampleFeed &Feed;
  ImportedBinaries &Files;
  /// For each event of the file, its number in the feed.
  std::vector<uint32_t> Declared;
  StringMap<unsigned> Copies;
  /// By id and thread.
  std::map<std::pair<uint64_t, pid_t>, uint64_t> Readings;

  AddressSpaces Spaces;
  /// That of the last sample.
  const AddressSpace *Current = nullptr;
  pid_t CurrentProcess = 0;
  /// It is given the samples that name no process.
  pid_t Launched = -1;
  /// By thread. The key is wide because DenseMap reserves two values.
  DenseMap<int64_t, pid_t> ProcessOf;
  /// With the number of exits up to theirs.
  std::map<pid_t, uint64_t> Exited;
  uint64_t Exits = 0;
  std::optional<pid_t> LastAlive;
};

} // namespace

Expected<Run> play(PerfFile &File, StringRef Path, SampleFeed &Feed,
                   ImportedBinaries &Files) {
  Player P(File.header(), Path, Feed, Files);
  File.read([&](uint32_t Event, Bytes Whole) { P.play(Event, Whole); });
  P.declareEvents();
  return P.Totals.finish(File, Path);
}

} // namespace tma::perf
