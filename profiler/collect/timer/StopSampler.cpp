// A thread that is runnable may only be waiting for a CPU. So it is stopped
// only if it has used CPU time since its last sample, and that time is the
// sample's weight. Time in the kernel is included, and goes to the code that
// entered it.
#include "profiler/collect/timer/StopSampler.h"

#include "profiler/collect/process/Hazards.h"
#include "profiler/collect/process/StoppedThread.h"

#include "llvm/Support/FormatVariadic.h"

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

std::optional<milliseconds> cpuTimeOf(pid_t Process, pid_t Thread) {
  const std::string Text =
      readProcFile(procPath(Process, "task/" + Twine(Thread) + "/schedstat"));
  int64_t Nanoseconds = 0;
  if (StringRef(Text).split(' ').first.getAsInteger(10, Nanoseconds))
    return std::nullopt;
  return duration_cast<milliseconds>(std::chrono::nanoseconds(Nanoseconds));
}

RegisterFile inDwarfOrder(const Registers &R) {
  return {{R.rax, R.rdx, R.rcx, R.rbx, R.rsi, R.rdi, R.rbp, R.rsp, R.r8, R.r9,
           R.r10, R.r11, R.r12, R.r13, R.r14, R.r15, R.rip}};
}

class StopSampler final : public Sampler {
public:
  StopSampler(pid_t Root, AddressSpaces &Spaces) : Root(Root), Spaces(Spaces) {
    Watched[Root];
  }

  void collect(function_ref<void(const Sample &)> Deliver) override {
    // The first module is the executable, even if it only waits.
    if (Watched.contains(Root))
      Spaces.of(Root, Root);
    // Once known, a process is followed even if it becomes an orphan.
    for (const pid_t Process : descendantsOf(Root))
      Watched[Process];
    for (auto &[Process, S] : make_early_inc_range(Watched))
      if (!visit(Process, S, Deliver)) {
        Spaces.exit(Process);
        Watched.erase(pid_t{Process});
      }
  }

  milliseconds patience() const override {
    return Taken < OpeningSamples ? OpeningPeriod : LastingPeriod;
  }

private:
  struct State {
    std::vector<Mapping> Code;
    std::optional<std::string> Obstacle;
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
      milliseconds &Accounted = S.Accounted[Thread];
      const milliseconds Used =
          cpuTimeOf(Process, Thread).value_or(Accounted + patience());
      if (Used - Accounted < patience() / 2)
        continue;
      const milliseconds Weight = Used - std::exchange(Accounted, Used);
      if (mayStop(Process, Thread, S))
        sample(Process, Thread, std::min(Weight, MaxWeight), Deliver);
    }
    return !Threads.empty();
  }

  bool mayStop(pid_t Process, pid_t Thread, State &S) {
    const std::vector<Mapping> All = readMappings(Thread);
    std::vector<Mapping> Code;
    copy_if(All, std::back_inserter(Code),
            [](const Mapping &M) { return M.Executable; });
    if (!Code.empty() && Code != S.Code) {
      S.Code = std::move(Code);
      Spaces.reset(Process, S.Code);
      S.Obstacle = whyNotToStop(Process, All);
    }
    if (S.Obstacle)
      note(Process, *S.Obstacle);
    return !S.Obstacle;
  }

  void sample(pid_t Process, pid_t Thread, milliseconds Weight,
              function_ref<void(const Sample &)> Deliver) {
    auto Stopped = StoppedThread::stop(Process, Thread);
    if (!Stopped) {
      if (Stopped.getError() != std::errc::no_such_process)
        note(Process, explainRefusal(Thread, Stopped.getError()));
      return;
    }
    const Registers At = (*Stopped)->registers();
    if ((*Stopped)->reason() == StoppedThread::Reason::Gone)
      return;
    const std::vector<uint8_t> Stack =
        readArray<uint8_t>(Thread, At.stackPointer(), SampledStackBytes);
    Stopped->reset();
    ++Taken;
    Deliver({Process, Thread, static_cast<uint32_t>(Weight.count()),
             inDwarfOrder(At), Stack});
  }

  void note(pid_t Process, StringRef Why) {
    const std::string Sentence =
        formatv("{0} was not sampled: {1}.",
                ProcFields::status(Process).text("Name"), Why);
    if (!is_contained(Limitations, Sentence))
      Limitations.push_back(Sentence);
  }

  pid_t Root;
  AddressSpaces &Spaces;
  std::map<pid_t, State> Watched;
  uint64_t Taken = 0;
};

} // namespace

std::unique_ptr<Sampler> sampleWithStops(pid_t Process, AddressSpaces &Spaces) {
  return std::make_unique<StopSampler>(Process, Spaces);
}

} // namespace tma
