// A record has no names or lengths for its fields: which of them it holds
// follows from the event's attributes, in the order of perf_event_open(2).
#include "profiler/collect/perf_data/Records.h"

#include <asm/perf_regs.h>

using namespace llvm;

namespace tma::perf {
namespace {

// Newer than the headers that we build with.
constexpr uint64_t BranchCounters = uint64_t{1} << 19;

/// For each of DWARF's registers, the kernel's number.
constexpr std::array<unsigned, RegisterFile::Count> KernelRegisters = {
    PERF_REG_X86_AX,  PERF_REG_X86_DX,  PERF_REG_X86_CX,  PERF_REG_X86_BX,
    PERF_REG_X86_SI,  PERF_REG_X86_DI,  PERF_REG_X86_BP,  PERF_REG_X86_SP,
    PERF_REG_X86_R8,  PERF_REG_X86_R9,  PERF_REG_X86_R10, PERF_REG_X86_R11,
    PERF_REG_X86_R12, PERF_REG_X86_R13, PERF_REG_X86_R14, PERF_REG_X86_R15,
    PERF_REG_X86_IP};

/// The fields with which a record other than a sample ends, each one word.
constexpr uint64_t TrailerFields = PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
                                   PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID |
                                   PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER;

size_t wordsOf(uint64_t Present, uint64_t Among) {
  return popcount(Present & Among) * sizeof(uint64_t);
}

Fields bodyOf(Bytes Whole) {
  return Fields(Whole.drop_front(sizeof(perf_event_header)));
}

/// Empty if there is none.
Fields trailerOf(const perf_event_attr &Event, Bytes Whole) {
  const size_t Size = wordsOf(Event.sample_type, TrailerFields);
  const bool Present =
      Event.sample_id_all && Size + sizeof(perf_event_header) <= Whole.size();
  return Fields(Present ? Whole.take_back(Size) : Bytes());
}

/// A one-word field, given those before it in a sample and in a trailer.
[[gnu::always_inline]] inline uint64_t peek(const perf_event_attr &Event,
                                            Bytes Whole, uint64_t Field,
                                            uint64_t BeforeInSample,
                                            uint64_t BeforeInTrailer) {
  if (!(Event.sample_type & Field))
    return 0;
  const bool IsSample = headerOf(Whole).type == PERF_RECORD_SAMPLE;
  Fields In = IsSample ? bodyOf(Whole) : trailerOf(Event, Whole);
  In.skip(
      wordsOf(Event.sample_type, IsSample ? BeforeInSample : BeforeInTrailer));
  return In.take();
}

bool isInKernel(perf_event_header Header) {
  const unsigned Mode = Header.misc & PERF_RECORD_MISC_CPUMODE_MASK;
  return Mode != PERF_RECORD_MISC_USER &&
         Mode != PERF_RECORD_MISC_CPUMODE_UNKNOWN;
}

void readCounters(uint64_t Format, Fields &In, SampleRecord &S) {
  const size_t Times = wordsOf(Format, PERF_FORMAT_TOTAL_TIME_ENABLED |
                                           PERF_FORMAT_TOTAL_TIME_RUNNING);
  const bool IsGroup = Format & PERF_FORMAT_GROUP;
  const uint64_t Count = IsGroup ? In.take() : 1;
  In.skip(IsGroup ? Times : 0);
  for (uint64_t I = 0; I < Count && !In.overran(); ++I) {
    CounterValue &Counter = S.Counters.emplace_back();
    Counter.Value = In.take();
    In.skip(IsGroup ? 0 : Times);
    Counter.Id = Format & PERF_FORMAT_ID ? In.take() : 0;
    In.skip(wordsOf(Format, PERF_FORMAT_LOST));
  }
}

void readBranches(uint64_t Format, Fields &In, SampleRecord &S) {
  const uint64_t Count = In.take();
  In.skip(wordsOf(Format, PERF_SAMPLE_BRANCH_HW_INDEX));
  S.Branches = In.array<BranchEntry>(Count);
  if (Format & BranchCounters)
    In.skip(S.Branches.size() * sizeof(Word));
}

void readStack(Fields &In, SampleRecord &S) {
  const Bytes Room = In.array(In.take());
  if (!Room.empty())
    S.Stack = Room.take_front(In.take());
}

/// The fields after the data source are of no use here, and are left unread.
void readSample(const perf_event_attr &Event, Fields &In, SampleRecord &S) {
  const uint64_t Has = Event.sample_type;
  const auto Read = [&](uint64_t Field, uint64_t &Into) {
    if (Has & Field)
      Into = In.take();
  };
  Read(PERF_SAMPLE_IDENTIFIER, S.Id);
  Read(PERF_SAMPLE_IP, S.Ip);
  if (Has & PERF_SAMPLE_TID) {
    S.Process = In.take<pid_t>();
    S.Thread = In.take<pid_t>();
  }
  Read(PERF_SAMPLE_TIME, S.Time);
  Read(PERF_SAMPLE_ADDR, S.DataAddress);
  Read(PERF_SAMPLE_ID, S.Id);
  In.skip(wordsOf(Has, PERF_SAMPLE_STREAM_ID));
  if (Has & PERF_SAMPLE_CPU)
    S.Cpu = static_cast<int>(In.take());
  if (!Event.freq && Event.sample_period)
    S.Period = Event.sample_period;
  Read(PERF_SAMPLE_PERIOD, S.Period);
  if (Has & PERF_SAMPLE_READ)
    readCounters(Event.read_format, In, S);
  if (Has & PERF_SAMPLE_CALLCHAIN)
    S.Calls = In.array<Word>(In.take());
  if (Has & PERF_SAMPLE_RAW)
    S.Raw = In.array(In.take<uint32_t>());
  if (Has & PERF_SAMPLE_BRANCH_STACK)
    readBranches(Event.branch_sample_type, In, S);
  Read(PERF_SAMPLE_REGS_USER, S.Abi);
  if (S.Abi != PERF_SAMPLE_REGS_ABI_NONE)
    S.Registers = In.array<Word>(popcount(Event.sample_regs_user));
  if (Has & PERF_SAMPLE_STACK_USER)
    readStack(In, S);
  Read(PERF_SAMPLE_WEIGHT_TYPE, S.Weight);
  if (Has & PERF_SAMPLE_WEIGHT_STRUCT)
    S.Weight = Lo_32(S.Weight);
  Read(PERF_SAMPLE_DATA_SRC, S.DataSource);
}

MapRecord readMapping(perf_event_header Header, Fields &In) {
  MapRecord R{.Process = In.take<pid_t>(),
              .Thread = In.take<pid_t>(),
              .InKernel = isInKernel(Header)};
  Mapping &M = R.Mapped;
  M.Start = In.take();
  M.End = SaturatingAdd(M.Start, In.take());
  M.FileOffset = In.take();
  M.Executable = !(Header.misc & PERF_RECORD_MISC_MMAP_DATA);
  if (Header.type == PERF_RECORD_MMAP2) {
    Fields Identity(In.array(24));
    if (Header.misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
      const auto Size = static_cast<uint8_t>(Identity.take<uint32_t>());
      R.BuildId = toHex(Identity.array(Size), /*LowerCase=*/true);
    } else {
      Identity.skip(sizeof(uint64_t)); // The device.
      M.Inode = Identity.take();
    }
    In.skip(sizeof(uint64_t)); // Protection and flags.
  }
  StringRef Path = In.lastText();
  M.Deleted = Path.consume_back(" (deleted)");
  M.Path = Path;
  return R;
}

Record readOther(const perf_event_attr &Event, Bytes Whole, Fields &In) {
  const perf_event_header Header = headerOf(Whole);
  switch (Header.type) {
  case PERF_RECORD_MMAP:
  case PERF_RECORD_MMAP2:
    return readMapping(Header, In);
  case PERF_RECORD_COMM:
    return NameRecord{In.take<pid_t>(), In.take<pid_t>(), In.lastText(),
                      (Header.misc & PERF_RECORD_MISC_COMM_EXEC) != 0};
  case PERF_RECORD_FORK:
    return ForkRecord{In.take<pid_t>(), In.take<pid_t>(), In.take<pid_t>()};
  case PERF_RECORD_EXIT: {
    const auto Process = static_cast<pid_t>(In.take()); // And its parent.
    return ExitRecord{Process, In.take<pid_t>()};
  }
  case PERF_RECORD_LOST:
    In.skip(sizeof(uint64_t)); // The event.
    return LostRecord{In.take(), /*RingWasFull=*/true};
  case PERF_RECORD_LOST_SAMPLES:
    return LostRecord{In.take(), /*RingWasFull=*/false};
  case PERF_RECORD_THROTTLE:
    return ThrottleRecord{};
  case PERF_RECORD_SWITCH:
  case PERF_RECORD_SWITCH_CPU_WIDE: {
    const uint64_t Task = peek(Event, Whole, PERF_SAMPLE_TID, 0, 0);
    return SwitchRecord{
        static_cast<pid_t>(Lo_32(Task)), static_cast<pid_t>(Hi_32(Task)),
        (Header.misc & PERF_RECORD_MISC_SWITCH_OUT) != 0,
        (Header.misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT) != 0};
  }
  default:
    return OtherRecord{};
  }
}

} // namespace

Record decode(const perf_event_attr &Event, Bytes Whole) {
  const perf_event_header Header = headerOf(Whole);
  Fields In = bodyOf(Whole);
  const bool IsSample = Header.type == PERF_RECORD_SAMPLE;
  Record Result = IsSample ? Record(std::in_place_type<SampleRecord>)
                           : readOther(Event, Whole, In);
  if (IsSample) {
    auto &S = std::get<SampleRecord>(Result);
    S.InKernel = isInKernel(Header);
    S.IsExact = Header.misc & PERF_RECORD_MISC_EXACT_IP;
    readSample(Event, In, S);
  }
  if (In.overran())
    Result = DamagedRecord{};
  return Result;
}

uint64_t timeOf(const perf_event_attr &Event, Bytes Whole) {
  return peek(Event, Whole, PERF_SAMPLE_TIME,
              PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID,
              PERF_SAMPLE_TID);
}

uint64_t idOf(const perf_event_attr &Event, Bytes Whole) {
  if (Event.sample_type & PERF_SAMPLE_IDENTIFIER)
    return peek(Event, Whole, PERF_SAMPLE_IDENTIFIER, 0,
                TrailerFields & ~PERF_SAMPLE_IDENTIFIER);
  return peek(Event, Whole, PERF_SAMPLE_ID,
              PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
                  PERF_SAMPLE_ADDR,
              PERF_SAMPLE_TID | PERF_SAMPLE_TIME);
}

uint64_t unwindingRegisters() {
  uint64_t Mask = 0;
  for (const unsigned Number : KernelRegisters)
    Mask |= uint64_t{1} << Number;
  return Mask;
}

std::optional<Sample> userState(const perf_event_attr &Event,
                                const SampleRecord &S) {
  if (S.Registers.empty())
    return std::nullopt;
  Sample State{.Process = S.Process, .Thread = S.Thread, .Cpu = S.Cpu};
  const uint64_t Mask = Event.sample_regs_user;
  for (const auto &[Value, Number] :
       zip(State.Registers.Values, KernelRegisters))
    if (const uint64_t Bit = uint64_t{1} << Number; Mask & Bit)
      Value = S.Registers[popcount(Mask % Bit)];
  if (S.Abi == PERF_SAMPLE_REGS_ABI_64)
    State.Stack = S.Stack;
  return State;
}

} // namespace tma::perf
