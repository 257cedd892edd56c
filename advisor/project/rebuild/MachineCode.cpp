#include "advisor/project/rebuild/MachineCode.h"

#include "advisor/project/discover/Elf.h"

#include "llvm/Support/Regex.h"

namespace tma {
namespace {

struct LoadedSection {
  uint64_t Address = 0;
  uint64_t Size = 0;
  llvm::StringRef Bytes;
};

std::vector<LoadedSection> loadedSections(const ElfImage &File) {
  std::vector<LoadedSection> Sections;
  for (const llvm::object::ELFSectionRef Section : File.object().sections())
    if ((Section.getFlags() & llvm::ELF::SHF_ALLOC) &&
        Section.getType() != llvm::ELF::SHT_NOTE)
      Sections.push_back({Section.getAddress(), Section.getSize(),
                          Section.isBSS() ? "" : contentsOf(Section)});
  return Sections;
}

bool isInTimestamp(llvm::StringRef Bytes, size_t At) {
  constexpr size_t Longest = sizeof "Mmm dd yyyy" - 1;
  static const llvm::Regex Timestamp(
      "^([0-9]{2}:[0-9]{2}:[0-9]{2}|[A-Z][a-z]{2} [ 1-3][0-9] [0-9]{4})");
  llvm::SmallVector<llvm::StringRef> Found;
  for (size_t Start = At - std::min(At, Longest); Start <= At; ++Start)
    if (Timestamp.match(Bytes.substr(Start, Longest), &Found) &&
        Start + Found.front().size() > At)
      return true;
  return false;
}

bool isSame(const LoadedSection &A, const LoadedSection &B) {
  if (A.Address != B.Address || A.Size != B.Size ||
      A.Bytes.size() != B.Bytes.size())
    return false;
  for (size_t At = 0; At < A.Bytes.size(); ++At)
    if (A.Bytes[At] != B.Bytes[At] &&
        !(isInTimestamp(A.Bytes, At) && isInTimestamp(B.Bytes, At)))
      return false;
  return true;
}

} // namespace

bool loadTheSame(llvm::StringRef A, llvm::StringRef B) {
  const auto First = ElfImage::open(A), Second = ElfImage::open(B);
  return First && Second &&
         std::ranges::equal(loadedSections(*First), loadedSections(*Second),
                            isSame);
}

double resemblance(llvm::StringRef Original, llvm::StringRef Copy) {
  const auto First = ElfImage::open(Original), Second = ElfImage::open(Copy);
  if (!First || !Second)
    return 0;
  const Definitions Wanted = definitionsIn(*First),
                    Made = definitionsIn(*Second);
  const auto Alike = llvm::count_if(Wanted, [&](const auto &Entry) {
    return llvm::any_of(llvm::make_range(Made.equal_range(Entry.first)),
                        [&](const auto &Other) {
                          return Other.second.Size == Entry.second.Size;
                        });
  });
  return Wanted.empty()
             ? 1
             : static_cast<double>(Alike) / static_cast<double>(Wanted.size());
}

} // namespace tma
