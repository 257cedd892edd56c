// A short run needs dense samples, and a long one must not pay for them. But
// the period of an event cannot be changed in the threads that have inherited
// it. So there are two timers. Together they fire once a millisecond; the
// quicker is closed once there are enough samples, and each of the other's then
// counts for several.
//
// An inherited event can be mapped only if it is bound to one CPU, so each CPU
// has its own timers and ring, and records are merged by time.
#include "profiler/collect/timer/PerfSampler.h"

#include "profiler/collect/timer/PerfEvent.h"

#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/StringExtras.h"

#include <asm/perf_regs.h>
#include <sys/ioctl.h>
#include <unistd.h>

using namespace llvm;
using namespace std::chrono_literals;

namespace tma {
namespace {

// Not round, lest they keep step with each other or with the program.
constexpr auto LastingPeriod = 4'003'700ns;
constexpr auto OpeningPeriod = 1'332'900ns;
constexpr uint32_t LastingWeight = 4;
constexpr uint64_t OpeningSamples = 300;
/// A thread's last, partial period is never sampled, so the timer stays quick
/// in a program whose threads are short-lived.
constexpr uint64_t SamplesPerExit = 20;

constexpr size_t LargestRing = size_t{1} << 20;
/// Pages take time to allocate, so on many CPUs the rings are smaller.
constexpr size_t AllRings = size_t{32} << 20;
constexpr size_t MinSamplesInRing = 32;

/// For each of DWARF's registers, the kernel's number.
constexpr std::array<unsigned, RegisterFile::Count> KernelRegisters = {
    PERF_REG_X86_AX,  PERF_REG_X86_DX,  PERF_REG_X86_CX,  PERF_REG_X86_BX,
    PERF_REG_X86_SI,  PERF_REG_X86_DI,  PERF_REG_X86_BP,  PERF_REG_X86_SP,
    PERF_REG_X86_R8,  PERF_REG_X86_R9,  PERF_REG_X86_R10, PERF_REG_X86_R11,
    PERF_REG_X86_R12, PERF_REG_X86_R13, PERF_REG_X86_R14, PERF_REG_X86_R15,
    PERF_REG_X86_IP};
constexpr uint64_t RegisterMask = [] {
  uint64_t Mask = 0;
  for (const unsigned Number : KernelRegisters)
    Mask |= uint64_t{1} << Number;
  return Mask;
}();

// The records, as perf_event_open(2) lays them out for our attributes. All but
// samples end with their time.
struct SampleRecord {
  perf_event_header Header;
  pid_t Process, Thread;
  uint64_t Time;
  uint64_t Abi;
  uint64_t Registers[RegisterFile::Count];
  uint64_t StackRoom; ///< Then so many bytes, and the number that are valid.
};
struct MapRecord {
  perf_event_header Header;
  pid_t Process, Thread;
  uint64_t Start, Size, FileOffset, Device, Inode, Generation;
  uint32_t Protection, Flags; ///< Then the path.
};
struct TaskRecord {
  perf_event_header Header;
  pid_t Process, Parent, Thread;
};
struct LostRecord {
  perf_event_header Header;
  uint64_t Event, Count;
};

template <typename T> const T &as(ArrayRef<uint8_t> Record) {
  return *reinterpret_cast<const T *>(Record.data());
}

uint64_t lastWord(ArrayRef<uint8_t> Record) {
  return as<uint64_t>(Record.take_back(sizeof(uint64_t)));
}

uint64_t timeOf(ArrayRef<uint8_t> Record) {
  return as<perf_event_header>(Record).type == PERF_RECORD_SAMPLE
             ? as<SampleRecord>(Record).Time
             : lastWord(Record);
}

uint64_t monotonicNow() {
  return std::chrono::steady_clock::now().time_since_epoch() / 1ns;
}

perf_event_attr stackTimer(std::chrono::nanoseconds Period, size_t RingBytes) {
  perf_event_attr A = userTimer(Period);
  A.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_REGS_USER |
                  PERF_SAMPLE_STACK_USER;
  A.sample_regs_user = RegisterMask;
  A.sample_stack_user =
      std::min<size_t>(SampledStackBytes, RingBytes / MinSamplesInRing);
  A.disabled = A.enable_on_exec = A.inherit = A.sample_id_all = true;
  A.use_clockid = true;
  A.clockid = CLOCK_MONOTONIC;
  // We poll. To wake us would cost the program another interrupt.
  A.watermark = true;
  A.wakeup_watermark = RingBytes;
  return A;
}

class PerfSampler final : public Sampler {
public:
  explicit PerfSampler(AddressSpaces &Spaces) : Spaces(Spaces) {}

  std::error_code attach(pid_t Process, int Cpus, size_t RingBytes) {
    perf_event_attr WithMappings = stackTimer(LastingPeriod, RingBytes);
    WithMappings.mmap = WithMappings.mmap2 = WithMappings.task = true;
    WithMappings.comm = WithMappings.comm_exec = true;
    for (int Cpu = 0; Cpu < Cpus; ++Cpu) {
      auto Slow = PerfEvent::open(WithMappings, Process, Cpu);
      if (Slow.getError() == std::errc::no_such_device)
        continue; // It is offline.
      if (!Slow)
        return Slow.getError();
      auto Ring = PerfRing::map(*Slow, RingBytes);
      if (!Ring)
        return Ring.getError();
      auto Quick =
          PerfEvent::open(stackTimer(OpeningPeriod, RingBytes), Process, Cpu);
      if (!Quick)
        return Quick.getError();
      if (ioctl(Quick->descriptor(), PERF_EVENT_IOC_SET_OUTPUT,
                Slow->descriptor()))
        return errnoAsErrorCode();
      Lasting.push_back(std::move(*Slow));
      Opening.push_back(std::move(*Quick));
      Rings.push_back(std::move(*Ring));
      CpuOfRing.push_back(Cpu);
    }
    return {};
  }

  void collect(function_ref<void(const Sample &)> Deliver) override {
    // Whatever caused a record from before this moment is in its ring by now.
    const uint64_t Now = monotonicNow();
    std::map<std::pair<uint64_t, size_t>, ArrayRef<uint8_t>> Fronts;
    const auto Offer = [&](size_t Ring) {
      if (const auto Record = Rings[Ring].front();
          !Record.empty() && timeOf(Record) <= Now)
        Fronts[{timeOf(Record), Ring}] = Record;
    };
    for_each(seq(Rings.size()), Offer);
    while (!Fronts.empty()) {
      const auto Oldest = Fronts.extract(Fronts.begin());
      handle(Oldest.mapped(), CpuOfRing[Oldest.key().second], Deliver);
      Rings[Oldest.key().second].pop();
      Offer(Oldest.key().second);
    }
    if (Taken >= OpeningSamples + SamplesPerExit * Exits && !Opening.empty()) {
      Opening.clear();
      SlowSince = monotonicNow();
    }
  }

  std::chrono::milliseconds patience() const override {
    return Opening.empty() ? 20ms : 5ms;
  }

private:
  void handle(ArrayRef<uint8_t> Record, int Cpu,
              function_ref<void(const Sample &)> Deliver) {
    const auto &Header = as<perf_event_header>(Record);
    switch (Header.type) {
    case PERF_RECORD_SAMPLE:
      if (as<SampleRecord>(Record).Abi != PERF_SAMPLE_REGS_ABI_NONE)
        Deliver(decodeSample(Record, Cpu));
      break;
    case PERF_RECORD_MMAP2:
      noteMapping(Record);
      break;
    case PERF_RECORD_COMM:
      if (Header.misc & PERF_RECORD_MISC_COMM_EXEC)
        Spaces.reset(as<TaskRecord>(Record).Process);
      break;
    case PERF_RECORD_FORK:
      if (const auto &Task = as<TaskRecord>(Record);
          Task.Process != Task.Parent)
        Spaces.fork(Task.Parent, Task.Process);
      break;
    case PERF_RECORD_EXIT:
      ++Exits;
      if (const auto &Task = as<TaskRecord>(Record);
          Task.Process == Task.Thread)
        Spaces.exit(Task.Process);
      break;
    case PERF_RECORD_LOST:
      LostSamples += as<LostRecord>(Record).Count * weightAt(timeOf(Record));
      Spaces.rereadAll();
      break;
    default:
      break;
    }
  }

  uint32_t weightAt(uint64_t Time) const {
    return Time >= SlowSince ? LastingWeight : 1;
  }

  Sample decodeSample(ArrayRef<uint8_t> Record, int Cpu) {
    const auto &R = as<SampleRecord>(Record);
    Sample S{R.Process, R.Thread, weightAt(R.Time)};
    for (const auto &[Value, Number] : zip(S.Registers.Values, KernelRegisters))
      Value = R.Registers[popcount(RegisterMask % (uint64_t{1} << Number))];
    if (R.StackRoom != 0 && R.Abi == PERF_SAMPLE_REGS_ABI_64)
      S.Stack = Record.slice(sizeof R, lastWord(Record));
    S.Cpu = Cpu;
    ++Taken;
    return S;
  }

  void noteMapping(ArrayRef<uint8_t> Record) {
    const auto &R = as<MapRecord>(Record);
    StringRef Path = toStringRef(Record.drop_front(sizeof R)).split('\0').first;
    const bool Deleted = Path.consume_back(" (deleted)");
    Spaces.of(R.Process, R.Thread)
        .map(R.Process, {.Start = R.Start,
                         .End = R.Start + R.Size,
                         .FileOffset = R.FileOffset,
                         .Inode = R.Inode,
                         .Deleted = Deleted,
                         .Path = Path.str()});
  }

  AddressSpaces &Spaces;
  std::vector<PerfEvent> Lasting, Opening;
  std::vector<PerfRing> Rings;
  std::vector<int> CpuOfRing;
  uint64_t Taken = 0;
  uint64_t Exits = 0;
  uint64_t SlowSince = UINT64_MAX;
};

} // namespace

ErrorOr<std::unique_ptr<Sampler>> sampleWithPerf(pid_t Process,
                                                 AddressSpaces &Spaces) {
  const auto Cpus = static_cast<int>(sysconf(_SC_NPROCESSORS_CONF));
  // The rings count as locked memory, of which a user may have little.
  for (size_t Bytes =
           std::clamp(bit_floor(AllRings / Cpus), LargestRing / 2, LargestRing);
       ; Bytes /= 2) {
    auto Result = std::make_unique<PerfSampler>(Spaces);
    const std::error_code Failure = Result->attach(Process, Cpus, Bytes);
    if (!Failure)
      return std::move(Result);
    if (Failure != std::errc::not_enough_memory || Bytes == PerfRing::MinBytes)
      return Failure;
  }
}

} // namespace tma
