#include "profiler/collect/bursts/x86_64/ProgramCode.h"

#include "profiler/collect/process/MappedFile.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/MathExtras.h"

#include <linux/rseq.h>

using namespace llvm;

namespace tma::x86 {
namespace {

const Mapping *mappingAt(ArrayRef<Mapping> Mappings, uint64_t Address) {
  const auto *Found = partition_point(
      Mappings, [&](const Mapping &M) { return M.End <= Address; });
  return Found != Mappings.end() && Found->contains(Address) ? Found : nullptr;
}

bool isFromFile(const Mapping &M) {
  return M.Readable && !M.Shared && (M.Inode != 0 || M.Path == "[vdso]");
}

/// Not what a JIT compiler makes, nor code that might overwrite itself as it
/// runs.
bool isFixedCode(const Mapping &M) {
  return isFromFile(M) && M.Executable && !M.Writable;
}

} // namespace

ProgramCode::Change ProgramCode::refresh(pid_t Thread) {
  Process = Thread; // The leader's id is of no use once it has exited.
  Mappings = readMappings(Thread);
  std::vector<Mapping> Before = std::exchange(Code, {});
  copy_if(Mappings, std::back_inserter(Code), isFixedCode);
  const auto IsIn = [](ArrayRef<Mapping> Set, const Mapping &M) {
    const Mapping *Found = mappingAt(Set, M.Start);
    return Found && *Found == M;
  };

  Change Result;
  Result.Invalidates =
      !all_of(Before, [&](const Mapping &M) { return IsIn(Code, M); });
  if (Result.Invalidates) {
    Before.clear();
    Descriptors.clear();
  }
  copy_if(Code, std::back_inserter(Result.Added),
          [&](const Mapping &M) { return !IsIn(Before, M); });
  for (const Mapping &M : Result.Added)
    if (const std::unique_ptr<MappedFile> File = MappedFile::open(Thread, M))
      append_range(Descriptors, File->locateData("__rseq_cs"));

  // Read each time, since the loader may not have relocated them yet.
  AddressRanges Sections = findCriticalSections();
  if (!(Sections == CriticalSections)) {
    CriticalSections = std::move(Sections);
    Result = {true, Code};
  }
  return Result;
}

// The kernel aborts a restartable sequence only if the thread is at its
// original address, so these must run natively.
AddressRanges ProgramCode::findCriticalSections() const {
  // Covers the store that arms the sequence, which a stop would undo.
  constexpr uint64_t Approach = 32;
  constexpr uint64_t Longest = 4096;
  AddressRanges Sections;
  for (const AddressRange &Place : Descriptors) {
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

size_t ProgramCode::readableBytes(uint64_t Address) const {
  const Mapping *M = mappingAt(Mappings, Address);
  return M && isFromFile(*M) ? M->End - Address : 0;
}

} // namespace tma::x86
