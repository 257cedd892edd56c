// A thread that is runnable may only be waiting for a CPU. So it is stopped
// only if it has used CPU time since its last sample, and that time is the
// sample's weight. Time in the kernel is included, and goes to the code that
// entered it.
#include "profiler/collect/timer/StopSampler.h"

#include "profiler/collect/timer/Stopper.h"

using namespace llvm;
using namespace std::chrono_literals;
using std::chrono::milliseconds;

namespace tma {
namespace {

// A stop costs the program several times as much as a timer interrupt.
constexpr milliseconds OpeningPeriod = 2ms;
constexpr milliseconds LastingPeriod = 11ms;
constexpr uint64_t OpeningSamples = 100;
/// Older time was likely spent elsewhere, in work that ended between samples.
constexpr milliseconds MaxWeight = 100ms;

class StopSampler final : public Sampler {
public:
  StopSampler(pid_t Root, AddressSpaces &Spaces) : Root(Root), Spaces(Spaces) {
    Watched[Root];
  }

  void collect(function_ref<void(const Sample &)> Deliver) override {
    // Once known, a process is followed even if it becomes an orphan.
    for (const pid_t Process : descendantsOf(Root))
      Watched[Process];
    for (auto &[Process, S] : make_early_inc_range(Watched))
      if (!visit(Process, S, Deliver)) {
        BeforeChange(monotonicNow());
        Spaces.exit(Process);
        Stops.forget(Process);
        Watched.erase(pid_t{Process});
      }
    for (const auto &[Name, Why] : Stops.refusals())
      noteUnsampled(Name, Why);
  }

  milliseconds patience() const override {
    return Taken < OpeningSamples ? OpeningPeriod : LastingPeriod;
  }

  void refresh(ThreadId Id) override {
    const auto Known = Watched.find(Id.Process);
    std::vector<Mapping> Code = readCodeMappings(Id.Thread);
    if (Known == Watched.end() || Code.empty() || Code == Known->second.Code)
      return;
    Spaces.reset(Id.Process, Code);
    Known->second.Code = std::move(Code);
  }

private:
  struct State {
    std::vector<Mapping> Code;
    /// For each thread, the CPU time that samples account for.
    std::map<pid_t, milliseconds> Accounted;
  };

  bool visit(pid_t Process, State &S,
             function_ref<void(const Sample &)> Deliver) {
    const std::vector<pid_t> Threads = threadsOf(Process);
    std::erase_if(S.Accounted, [&](const auto &Entry) {
      return !is_contained(Threads, Entry.first);
    });
    for (const pid_t Thread : Threads) {
      if (!isRunning(Process, Thread))
        continue;
      const ThreadId Id = {Process, Thread};
      milliseconds &Accounted = S.Accounted[Thread];
      const auto Account = accountOf(Id);
      const milliseconds Used =
          Account ? duration_cast<milliseconds>(Account->Running)
                  : Accounted + patience();
      if (Used - Accounted < patience() / 2)
        continue;
      const milliseconds Weight = Used - std::exchange(Accounted, Used);
      refresh(Id);
      if (const std::optional<Snapshot> Seen = Stops.look(Id)) {
        ++Taken;
        Deliver(Seen->asSample(std::min(Weight, MaxWeight).count()));
      }
    }
    return !Threads.empty();
  }

  pid_t Root;
  AddressSpaces &Spaces;
  Stopper Stops;
  std::map<pid_t, State> Watched;
  uint64_t Taken = 0;
};

} // namespace

std::unique_ptr<Sampler> sampleWithStops(pid_t Process, AddressSpaces &Spaces) {
  return std::make_unique<StopSampler>(Process, Spaces);
}

} // namespace tma
