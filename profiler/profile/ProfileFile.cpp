#include "profiler/profile/ProfileFile.h"

#include "profiler/profile/ReplaceFile.h"
#include "profiler/profile/Validity.h"
#include "profiler/profile/Wire.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Compression.h"
#include "llvm/Support/Endian.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/xxhash.h"

using namespace llvm;

namespace tma {
namespace {

constexpr StringLiteral Magic = "\x89TMAPROF";
/// Raised only by a change that older releases would misread.
constexpr uint32_t FormatVersion = 1;
constexpr uint32_t MaxPayloadBytes = uint32_t{1} << 30;

struct Header {
  std::array<char, Magic.size()> Signature;
  support::ulittle32_t Version;
  support::ulittle32_t PayloadBytes; ///< Before compression.
  support::ulittle64_t Checksum;     ///< Of all that follows the header.
};

std::string encode(const Profile &P) {
  wire::Writer Payload;
  Payload.message(P);
  SmallVector<uint8_t> Compressed;
  compression::zstd::compress(arrayRefFromStringRef(Payload.Out), Compressed,
                              compression::zstd::BestSpeedCompression);
  Header H;
  copy(Magic, H.Signature.begin());
  H.Version = FormatVersion;
  H.PayloadBytes = Payload.Out.size();
  H.Checksum = xxh3_64bits(Compressed);
  return (StringRef(reinterpret_cast<const char *>(&H), sizeof H) +
          toStringRef(Compressed))
      .str();
}

Expected<Profile> decode(StringRef Bytes) {
  const auto Damaged = [] {
    return createStringError("it is damaged or cut short; record it again");
  };
  if (Bytes.empty())
    return createStringError("it is empty; record it again");
  if (!Magic.starts_with(Bytes.take_front(Magic.size())))
    return createStringError(
        "it is not a tma-advise profile; `tma-advise record` makes one");
  if (Bytes.size() < sizeof(Header))
    return Damaged();
  const auto &H = *reinterpret_cast<const Header *>(Bytes.data());
  if (H.Version > FormatVersion)
    return createStringError(formatv(
        "it has format version {0}, and this release reads up to {1}; use a "
        "newer tma-advise, or record it again",
        uint32_t{H.Version}, FormatVersion));

  const auto Compressed = arrayRefFromStringRef(Bytes.drop_front(sizeof H));
  if (H.Version == 0 || H.PayloadBytes > MaxPayloadBytes ||
      H.Checksum != xxh3_64bits(Compressed))
    return Damaged();
  SmallVector<uint8_t> Payload;
  Profile P;
  if (errorToBool(
          compression::zstd::decompress(Compressed, Payload, H.PayloadBytes)) ||
      Payload.size() != H.PayloadBytes ||
      !wire::Reader::message(toStringRef(Payload), P) || !isValid(P))
    return Damaged();
  return P;
}

} // namespace

Error storeProfile(const Profile &P, StringRef Path) {
  if (const std::error_code Failure = replaceFile(Path, encode(P)))
    return createStringError(formatv("cannot write the profile '{0}': {1}",
                                     Path, Failure.message()));
  return Error::success();
}

bool looksLikeProfile(StringRef Path) {
  // One that is still being written will appear under its own name.
  if (!sys::fs::is_regular_file(Path) || Path.ends_with(".tmp"))
    return false;
  const auto Start = MemoryBuffer::getFileSlice(Path, Magic.size(), 0);
  return !Start || (*Start)->getBuffer() == Magic || Path.ends_with(".profile");
}

Expected<Profile> loadProfile(StringRef Path) {
  const auto File = MemoryBuffer::getFile(Path, /*IsText=*/false,
                                          /*RequiresNullTerminator=*/false);
  Expected<Profile> P =
      File ? decode((*File)->getBuffer()) : errorCodeToError(File.getError());
  if (!P)
    return createStringError(formatv("cannot read the profile '{0}': {1}", Path,
                                     toString(P.takeError())));
  return P;
}

} // namespace tma
