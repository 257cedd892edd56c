#include "advisor/verify/behaviour/Output.h"

#include "advisor/verify/behaviour/OutputReader.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace tma {
namespace {

// When the low byte of a 32-bit time stamp varies, so may the other three.
constexpr size_t FieldBytes = 4;

uint64_t sizeOf(const std::string &Path) {
  uint64_t Size = 0;
  return sys::fs::file_size(Path, Size) ? 0 : Size;
}

/// Marks the bytes in or near which the blocks disagree.
std::vector<bool> varyingBytes(ArrayRef<StringRef> Blocks) {
  const StringRef First = Blocks.front();
  std::vector<bool> Varies(First.size());
  for (const StringRef Other : Blocks.drop_front()) {
    if (Other == First)
      continue;
    for (size_t I = 0; I < First.size(); ++I)
      if (Other[I] != First[I])
        for (size_t Near = I - std::min(I, FieldBytes - 1);
             Near < std::min(I + FieldBytes, First.size()); ++Near)
          Varies[Near] = true;
  }
  return Varies;
}

} // namespace

OutputComparison compareBinary(ArrayRef<std::string> Samples,
                               const std::string &Output) {
  // Nothing lines up in samples of different sizes.
  if (!all_equal(map_range(Samples, sizeOf)))
    return {};
  const uint64_t Size = sizeOf(Samples.front());
  if (sizeOf(Output) != Size)
    return {formatv("in size: {0} bytes for {1}", sizeOf(Output), Size)};

  std::vector<OutputReader> Readers(Samples.begin(), Samples.end());
  OutputReader Actual(Output);
  uint64_t Offset = 0, Steady = 0;
  for (StringRef Seen; !(Seen = Actual.block()).empty();
       Offset += Seen.size()) {
    const auto Blocks =
        to_vector(map_range(Readers, std::mem_fn(&OutputReader::block)));
    const StringRef Wanted = Blocks.front();
    if (Seen == Wanted && all_equal(Blocks)) {
      Steady += Seen.size();
      continue;
    }
    const std::vector<bool> Varies = varyingBytes(Blocks);
    for (size_t I = 0; I < Wanted.size(); ++I) {
      if (!Varies[I] && Seen[I] != Wanted[I])
        return {formatv("at byte {0}", Offset + I)};
      Steady += !Varies[I];
    }
  }
  return {.SawResult = Steady > Size / 2};
}

bool sameBytes(const std::string &A, const std::string &B) {
  if (sizeOf(A) != sizeOf(B))
    return false;
  OutputReader One(A), Other(B);
  for (StringRef Block; !(Block = One.block()).empty();)
    if (Block != Other.block())
      return false;
  return true;
}

OutputComparison compareOutput(ArrayRef<std::string> Samples,
                               const std::string &Output,
                               const OutputContext &Context) {
  if (OutputReader(Samples.front()).block().contains('\0'))
    return compareBinary(Samples, Output);
  return compareText(Samples, Output, Context);
}

} // namespace tma
