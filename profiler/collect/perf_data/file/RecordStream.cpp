// The compressed records of a file are pieces of one zstd stream, cut with no
// regard for the records inside it.
#include "profiler/collect/perf_data/file/RecordStream.h"

#include <zstd.h>

using namespace llvm;

namespace tma::perf {
namespace {

constexpr size_t HeaderBytes = sizeof(perf_event_header);
constexpr size_t UnpackedChunkBytes = size_t{128} << 10;
/// Of a longer piece of trace, only this much is read.
constexpr uint64_t MaxTraceBytes = uint64_t{32} << 20;

/// What follows a record without being counted in its size.
uint64_t payloadOf(Bytes Whole) {
  Fields In(Whole);
  const uint32_t Type = In.take<perf_event_header>().type;
  return Type == AuxDataRecord       ? In.take()
         : Type == TracingDataRecord ? In.take<uint32_t>()
                                     : 0;
}

} // namespace

RecordStream::RecordStream(std::unique_ptr<Input> In,
                           std::optional<uint64_t> End)
    : In(std::move(In)), End(End), Unpacker(ZSTD_createDCtx(), ZSTD_freeDCtx) {}

Bytes RecordStream::stop(const Twine &Why) {
  if (Damage.empty())
    Damage = In->failure() ? "it cannot be read: " + In->failure().message()
                           : Why.str();
  return {};
}

Bytes RecordStream::nextStored() {
  if (!In->skip(std::exchange(Unread, 0)))
    return stop("it is cut short");
  if (End && In->position() >= *End)
    return {};
  const Bytes Start = In->peek(HeaderBytes);
  if (Start.size() < HeaderBytes)
    return End || !Start.empty() || In->failure() ? stop("it is cut short")
                                                  : Bytes();
  const size_t Size = headerOf(Start).size;
  if (Size < HeaderBytes)
    return stop("it is damaged at byte " + Twine(In->position()));
  const Bytes Whole = In->peek(Size);
  if (Whole.size() < Size)
    return stop("it is cut short");
  const uint64_t Payload = payloadOf(Whole);
  Unread = SaturatingAdd<uint64_t>(Size, Payload);
  return Payload ? In->peek(Size + std::min(Payload, MaxTraceBytes)) : Whole;
}

bool RecordStream::unpackMore() {
  Unpacked.erase(Unpacked.begin(),
                 Unpacked.begin() + static_cast<ptrdiff_t>(UnpackedBegin));
  UnpackedBegin = 0;
  const size_t Kept = Unpacked.size();
  Unpacked.resize(Kept + UnpackedChunkBytes);
  ZSTD_inBuffer From{Packed.data(), Packed.size(), 0};
  ZSTD_outBuffer To{Unpacked.data(), Unpacked.size(), Kept};
  const bool Failed =
      ZSTD_isError(ZSTD_decompressStream(Unpacker.get(), &To, &From));
  Packed = Packed.drop_front(From.pos);
  MayHaveMore = !Packed.empty() || To.pos == To.size;
  Unpacked.resize(To.pos);
  return !Failed;
}

Bytes RecordStream::nextUnpacked() {
  while (true) {
    const Bytes Rest = Bytes(Unpacked).drop_front(UnpackedBegin);
    if (Rest.size() >= HeaderBytes) {
      const size_t Size = headerOf(Rest).size;
      if (Size < HeaderBytes)
        break;
      if (Size <= Rest.size()) {
        UnpackedBegin += Size;
        return Rest.take_front(Size);
      }
    }
    if (!MayHaveMore)
      return {};
    if (!unpackMore())
      break;
  }
  return stop("its compressed data is damaged");
}

Bytes RecordStream::next() {
  while (Damage.empty()) {
    if (const Bytes Whole = nextUnpacked(); !Whole.empty() || !Damage.empty())
      return Whole;
    const Bytes Whole = nextStored();
    Fields Stored(Whole);
    const uint32_t Type = Stored.take<perf_event_header>().type;
    if (Type != CompressedRecord && Type != AlignedCompressedRecord)
      return Whole;
    Packed =
        Type == CompressedRecord ? Stored.rest() : Stored.array(Stored.take());
    MayHaveMore = !Packed.empty();
  }
  return {};
}

} // namespace tma::perf
