#include "profiler/collect/bursts/x86_64/ProgramCode.h"

#include "profiler/collect/process/MappedFile.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

#include <linux/rseq.h>

using namespace llvm;

namespace tma::x86 {
namespace {

bool isAmong(ArrayRef<Mapping> Mappings, const Mapping &M) {
  const Mapping *Found = mappingAt(Mappings, M.Start);
  return Found && *Found == M;
}

bool isFromFile(const Mapping &M) {
  return M.Readable && !M.Shared && (M.Inode != 0 || M.Path == "[vdso]");
}

/// Not what a JIT compiler makes, nor code that might overwrite itself as it
/// runs.
bool isFixedCode(const Mapping &M) {
  return isFromFile(M) && M.Executable && !M.Writable;
}

/// Of a file that we cannot read, as after an upgrade under a running service:
/// the two mappings that come last, which the loader has relocated.
std::vector<AddressRange> dataBeside(const Mapping &Code,
                                     ArrayRef<Mapping> Mappings) {
  std::vector<AddressRange> Places;
  for (const Mapping &M : reverse(Mappings))
    if (M.Inode != 0 && M.Inode == Code.Inode && M.Start >= Code.End &&
        isFromFile(M) && Places.size() < 2)
      Places.emplace_back(M.Start, M.End);
  return Places;
}

} // namespace

ProgramCode::Change ProgramCode::refresh(pid_t Thread) {
  Process = Thread; // The leader's id is of no use once it has exited.
  Chunks.clear();
  Copies.Reset();
  Mappings = readMappings(Thread);
  if (Mappings.empty())
    return {};
  const std::vector<Mapping> Before = std::exchange(Code, {});
  copy_if(Mappings, std::back_inserter(Code), isFixedCode);

  Change Result;
  copy_if(Code, std::back_inserter(Result.Added),
          [&](const Mapping &M) { return !isAmong(Before, M); });
  erase_if(Descriptors,
           [&](const auto &Entry) { return !isAmong(Code, Entry.first); });
  for (const Mapping &M : Result.Added) {
    const std::unique_ptr<MappedFile> File = MappedFile::open(Thread, M);
    for (const AddressRange &Place :
         File ? File->locateData("__rseq_cs") : dataBeside(M, Mappings))
      Descriptors.emplace_back(M, Place);
  }

  // Read each time, since the loader may not have relocated them yet.
  const AddressRanges SectionsBefore =
      std::exchange(CriticalSections, findCriticalSections());
  Result.Invalidates = Code.size() - Result.Added.size() != Before.size() ||
                       !(SectionsBefore == CriticalSections);
  return Result;
}

// The kernel aborts a restartable sequence only if the thread is at its
// original address, so these must run natively.
AddressRanges ProgramCode::findCriticalSections() const {
  // Covers the store that arms the sequence, which a stop would undo.
  constexpr uint64_t Approach = 32;
  constexpr uint64_t Longest = 4096;
  AddressRanges Sections;
  for (const AddressRange &Place : make_second_range(Descriptors)) {
    const uint64_t First = alignTo(Place.start(), alignof(rseq_cs));
    for (const rseq_cs &S :
         readArray<rseq_cs>(Process, First, Place.size() / sizeof(rseq_cs)))
      if (S.version == 0 && S.post_commit_offset <= Longest &&
          mappingAt(Code, S.start_ip) && mappingAt(Code, S.abort_ip))
        Sections.insert(
            {S.start_ip - Approach, S.start_ip + S.post_commit_offset});
  }
  return Sections;
}

bool ProgramCode::isTranslatable(uint64_t Address) const {
  return mappingAt(Code, Address) && !CriticalSections.contains(Address);
}

ArrayRef<uint8_t> ProgramCode::bytesAt(uint64_t Address, size_t Wanted) const {
  constexpr uint64_t Stride = 512, Overlap = 256;
  const Mapping *M = mappingAt(Mappings, Address);
  if (!M || !isFromFile(*M))
    return {};
  const uint64_t Start = alignDown(Address, Stride);
  const uint64_t Size =
      std::min(Stride + std::max(Wanted, Overlap), M->End - Start);
  ArrayRef<uint8_t> &Chunk = Chunks[Start];
  if (Chunk.size() < Size) {
    auto *Copy =
        static_cast<uint8_t *>(Copies.Allocate(Size, sizeof(uint64_t)));
    Chunk = {Copy, readMemory(Process, Start, {Copy, Size})};
  }
  return Chunk.drop_front(std::min(Address - Start, Chunk.size()));
}

} // namespace tma::x86
