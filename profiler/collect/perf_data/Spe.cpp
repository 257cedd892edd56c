// A packet is a header byte and a payload. Bits 4 and 5 of the header give the
// payload's size, so packets that are of no use here can be stepped over.
#include "profiler/collect/perf_data/Spe.h"

using namespace llvm;

namespace tma::perf {
namespace {

enum Packet : uint8_t {
  End = 0x01,
  FirstWithPayload = 0x40,
  LoadOrStore = 0x49,
  Branch = 0x4a,
  ContextOfEl1 = 0x64,
  ContextOfEl2 = 0x65,
  Timestamp = 0x71,
  TotalLatency = 0x98,
  InstructionAddress = 0xb0,
};

bool isEvents(uint8_t Header) { return (Header & 0xcf) == 0x42; }
/// The header that follows it has an index of 8 or more.
bool isExtension(uint8_t Header) { return Header > 0x20 && Header <= 0x23; }

constexpr uint64_t MispredictedEvent = 1 << 7;
constexpr uint64_t LastCacheMissEvent = 1 << 9;

struct Operation {
  SampleRecord Sample{.IsExact = true};
  uint64_t Events = 0;
  bool IsLoad = false;
  bool IsBranch = false;

  void add(uint8_t Header, uint64_t Payload) {
    if (Header == InstructionAddress) {
      Sample.Ip = Payload & maskTrailingOnes<uint64_t>(56);
      Sample.InKernel = (Payload >> 61 & 3) != 0;
    } else if (Header == ContextOfEl1 || Header == ContextOfEl2) {
      Sample.Thread = static_cast<pid_t>(Payload);
    } else if (Header == TotalLatency) {
      Sample.Weight = Payload;
    } else if (isEvents(Header)) {
      Events = Payload;
    }
    IsLoad |= Header == LoadOrStore && !(Payload & 1);
    IsBranch |= Header == Branch;
  }

  SampleRecord &finish() {
    if (IsBranch)
      Sample.Mispredicted = (Events & MispredictedEvent) != 0;
    if (IsLoad)
      Sample.DataSource = PERF_MEM_S(OP, LOAD) | PERF_MEM_S(LVL, L3) |
                          (Events & LastCacheMissEvent ? PERF_MEM_S(LVL, MISS)
                                                       : PERF_MEM_S(LVL, HIT));
    return Sample;
  }
};

} // namespace

void decodeSpe(Bytes Trace, function_ref<void(SampleRecord &)> Deliver) {
  Operation Op;
  bool IsExtended = false;
  for (Fields In(Trace); !In.rest().empty();) {
    const auto Header = In.take<uint8_t>();
    uint64_t Payload = 0;
    if (Header >= FirstWithPayload)
      for (const uint8_t Byte : reverse(In.array(1 << (Header >> 4 & 3))))
        Payload = Payload << 8 | Byte;
    if (std::exchange(IsExtended, isExtension(Header)))
      continue;
    Op.add(Header, Payload);
    if (Header != End && Header != Timestamp)
      continue;
    if (Op.Sample.Ip != 0)
      Deliver(Op.finish());
    Op = {};
  }
}

} // namespace tma::perf
