#include "profiler/collect/counters/live/Kernel.h"

#include "profiler/collect/process/ProcFs.h"
#include "profiler/collect/timer/PerfEvent.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"

#include <cpuid.h>
#include <emmintrin.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <thread>
#include <unistd.h>

using namespace llvm;

namespace tma::pmu {
namespace {

class LinuxCounter final : public Counter {
public:
  explicit LinuxCounter(PerfEvent Event) : Event(std::move(Event)) {}

  static int descriptorOf(Counter *C) {
    return C ? static_cast<LinuxCounter *>(C)->Event.descriptor() : -1;
  }

  ErrorOr<std::vector<uint64_t>> read() override {
    constexpr size_t MostWords = 64;
    std::vector<uint64_t> Words(MostWords);
    const ssize_t Bytes =
        ::read(Event.descriptor(), Words.data(), MostWords * sizeof Words[0]);
    if (Bytes < 0)
      return errnoAsErrorCode();
    Words.resize(Bytes / sizeof Words[0]);
    return Words;
  }

  void setEnabled(bool On) override {
    ioctl(Event.descriptor(),
          On ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
  }

  uint64_t id() override {
    uint64_t Id = 0;
    ioctl(Event.descriptor(), PERF_EVENT_IOC_ID, &Id);
    return Id;
  }

  bool threadHasEnded() override {
    pollfd Question{.fd = Event.descriptor()};
    return poll(&Question, 1, 0) > 0 && Question.revents & POLLHUP;
  }

  std::error_code map(size_t Bytes) override {
    auto Mapped = PerfRing::map(Event, Bytes);
    if (Mapped)
      Ring.emplace(std::move(*Mapped));
    return Mapped.getError();
  }

  ArrayRef<uint8_t> front() override { return Ring->front(); }
  void pop() override { Ring->pop(); }

  std::error_code writeToRingOf(Counter &Owner) override {
    return ioctl(Event.descriptor(), PERF_EVENT_IOC_SET_OUTPUT,
                 descriptorOf(&Owner))
               ? errnoAsErrorCode()
               : std::error_code();
  }

private:
  PerfEvent Event;
  std::optional<PerfRing> Ring;
};

cpu_set_t parseCpus(StringRef List) {
  cpu_set_t Set = {};
  for (const StringRef Range : split(List, ',')) {
    const auto [From, To] = Range.split('-');
    unsigned First = 0, Last = 0;
    if (to_integer(From, First) && to_integer(To.empty() ? From : To, Last))
      for (; First <= Last && First < CPU_SETSIZE; ++First)
        CPU_SET(First, &Set);
  }
  return Set;
}

/// Loads that each wait for the one before, and for memory.
void missEveryCache() {
  struct alignas(256) Line {
    volatile unsigned Next;
  };
  constexpr unsigned Count = 128;
  std::array<Line, Count> Lines;
  for (unsigned I = 0; I < Count; ++I) {
    Lines[I].Next = (I * 37 + 11) % Count; // One cycle through them all.
    _mm_clflush(&Lines[I]);
  }
  _mm_mfence();
  for (unsigned I = 0, At = 0; I < Count; ++I)
    At = Lines[At].Next;
}

// In assembly, so that no compiler changes what is counted.
void mispredictAndDivide(uint64_t Seed) {
  uint64_t Rounds = 2'000;
  asm volatile("1: imul %[Factor], %[Seed]; inc %[Seed];"
               "   test %[Seed], %[Seed]; js 2f;"
               "   mov %[Seed], %%rax; xor %%edx, %%edx; div %[Rounds];"
               "2: dec %[Rounds]; jnz 1b"
               : [Seed] "+&r"(Seed), [Rounds] "+&r"(Rounds)
               : [Factor] "r"(uint64_t{6364136223846793005})
               : "rax", "rdx", "cc");
}

void retire(uint64_t Instructions) {
  uint64_t Rounds = Instructions / 2;
  asm volatile("1: dec %0; jnz 1b" : "+r"(Rounds) : : "cc");
}

class LinuxKernel final : public Kernel {
public:
  ErrorOr<std::unique_ptr<Counter>> open(const perf_event_attr &Attributes,
                                         pid_t Thread,
                                         Counter *Leader) override {
    auto Event = PerfEvent::open(Attributes, Thread, /*Cpu=*/-1,
                                 LinuxCounter::descriptorOf(Leader));
    if (!Event)
      return Event.getError();
    return std::make_unique<LinuxCounter>(std::move(*Event));
  }

  std::string readFile(const Twine &Path) override {
    return StringRef(readProcFile(Path)).trim().str();
  }

  std::chrono::nanoseconds now() override {
    return std::chrono::steady_clock::now().time_since_epoch();
  }

  std::string cpuId() override {
    // The kernel would build an entry for every CPU in /proc/cpuinfo.
    unsigned Signature = 0, Ignored = 0;
    std::array<unsigned, 4> Vendor = {};
    __get_cpuid(0, &Ignored, &Vendor[0], &Vendor[2], &Vendor[1]);
    __get_cpuid(1, &Signature, &Ignored, &Ignored, &Ignored);
    const auto Nibble = [&](unsigned N) { return Signature >> 4 * N & 0xf; };
    return formatv("{0},{1},{2},{3}",
                   reinterpret_cast<const char *>(Vendor.data()),
                   Nibble(2) + (Signature >> 20 & 0xff),
                   Nibble(4) << 4 | Nibble(1), Nibble(0));
  }

  std::string cacheFile() override {
    SmallString<128> Path;
    if (!sys::path::cache_directory(Path))
      return "";
    sys::path::append(Path, "tma-advise", "counters");
    return std::string(Path);
  }

  bool runOn(StringRef Cpus, function_ref<void()> Work) override {
    bool Allowed = false;
    std::thread([&] {
      const cpu_set_t Set = parseCpus(Cpus);
      Allowed = Cpus.empty() || sched_setaffinity(0, sizeof Set, &Set) == 0;
      if (Allowed)
        Work();
    }).join();
    return Allowed;
  }

  void exercise() override {
    missEveryCache();
    // A predictor would soon learn the same branches.
    mispredictAndDivide(now().count());
    retire(ExerciseInstructions);
  }
};

} // namespace

Kernel &linuxKernel() {
  static LinuxKernel Only;
  return Only;
}

} // namespace tma::pmu
