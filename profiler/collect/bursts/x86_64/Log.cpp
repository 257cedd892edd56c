#include "profiler/collect/bursts/x86_64/Log.h"

#include "llvm/Support/MathExtras.h"

using namespace llvm;

namespace tma::x86 {
namespace {

using Form = LoggedOperand::Form;

int64_t element(const uint64_t *Vector, unsigned Lane, unsigned Bytes) {
  if (Bytes == sizeof(int64_t))
    return static_cast<int64_t>(Vector[Lane]);
  return static_cast<int32_t>(Vector[Lane / 2] >> (Lane % 2 * 32));
}

class AccessDecoder {
public:
  AccessDecoder(const LogEnding &Ending, std::vector<DataAccess> &Accesses)
      : SegmentBases{0, Ending.FsBase, Ending.GsBase}, Accesses(Accesses) {}

  void decode(const LoggedOperand &O, const uint64_t *Slots) {
    if (O.Shape == Form::Plain)
      add(O, Slots[0]);
    else if (O.Lanes)
      decodeLanes(O, Slots);
    else if (const uint64_t Count = truncate(O, Slots[1]))
      add(O, Slots[0]).Bytes = std::min<uint64_t>(
          SaturatingMultiply<uint64_t>(O.Access.Bytes,
                                       O.Shape == Form::Repeated ? Count : 1),
          UINT16_MAX);
  }

private:
  static uint64_t truncate(const LoggedOperand &O, uint64_t Value) {
    return O.Has32BitAddress ? Lo_32(Value) : Value;
  }

  DataAccess &add(const LoggedOperand &O, uint64_t Address) {
    DataAccess &Access = Accesses.emplace_back(O.Access);
    Access.Address =
        SegmentBases[static_cast<size_t>(O.Base)] + truncate(O, Address);
    return Access;
  }

  void decodeLanes(const LoggedOperand &O, const uint64_t *Slots) {
    const uint64_t *Indices = Slots + 1;
    const uint64_t *Mask = Indices + LoggedOperand::IndexSlots;
    for (unsigned Lane = 0; Lane < O.Lanes; ++Lane)
      if (O.Shape == Form::RegisterMask
              ? (*Mask >> Lane & 1)
              : element(Mask, Lane, O.Access.Bytes) < 0)
        add(O, Slots[0] +
                   static_cast<uint64_t>(element(Indices, Lane, O.IndexBytes)) *
                       O.Scale)
            .Lane = Lane;
  }

  std::array<uint64_t, 3> SegmentBases;
  std::vector<DataAccess> &Accesses;
};

void addBranch(Burst &Into, const RecordFormat &From, uint64_t To) {
  if (From.Kind != Flow::Straight &&
      (From.Kind != Flow::Conditional || To != From.End))
    Into.Branches.push_back({From.LastInstruction, To});
}

} // namespace

std::optional<Burst> decodeLog(ArrayRef<uint64_t> Log,
                               ArrayRef<RecordFormat> Formats,
                               const LogEnding &Ending, Burst::Detail Kept,
                               function_ref<void(uint32_t)> Ran) {
  const bool KeepsAccesses = Kept == Burst::Detail::Accesses;
  Burst Result;
  Result.End = Ending.Pc;
  Result.Accesses.reserve(KeepsAccesses ? Log.size() : 0);
  AccessDecoder Decoder(Ending, Result.Accesses);
  const RecordFormat *Previous = nullptr;
  while (!Log.empty()) {
    const uint32_t Number = Lo_32(Log.front());
    if (Number >= Formats.size() || Formats[Number].Slots > Log.size())
      return std::nullopt;
    const RecordFormat &Format = Formats[Number];
    if (Ran)
      Ran(Number);
    if (Previous)
      addBranch(Result, *Previous, Format.Start);
    else
      Result.Start = Format.Start;

    const uint8_t Completed =
        Log.size() == Format.Slots ? Ending.Completed : WholeBlock;
    for (const LoggedOperand &O : Format.Operands)
      if (KeepsAccesses && O.Position < Completed)
        Decoder.decode(O, &Log[O.Slot]);
    Log = Log.drop_front(Format.Slots);
    Previous = &Format;
  }
  if (!Previous)
    return std::nullopt;
  if (Ending.Completed == WholeBlock)
    addBranch(Result, *Previous, Ending.Pc);
  return Result;
}

} // namespace tma::x86
