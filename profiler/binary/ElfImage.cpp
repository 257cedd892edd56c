#include "profiler/binary/ElfImage.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Object/BuildID.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/xxhash.h"

using namespace llvm;

namespace tma {

StringRef contentsOf(object::SectionRef Section) {
  return expectedToOptional(Section.getContents()).value_or("");
}

std::unique_ptr<ElfImage> ElfImage::create(std::unique_ptr<MemoryBuffer> Bytes,
                                           sys::TimePoint<> Modified) {
  if (!Bytes->getBuffer().starts_with(ELF::ElfMagic) ||
      object::getElfArchType(Bytes->getBuffer()) !=
          std::pair<uint8_t, uint8_t>(ELF::ELFCLASS64, ELF::ELFDATA2LSB))
    return nullptr;
  auto Object = expectedToOptional(object::ELF64LEObjectFile::create(*Bytes));
  if (!Object)
    return nullptr;
  return std::unique_ptr<ElfImage>(
      new ElfImage(std::move(Bytes), std::move(*Object), Modified));
}

std::unique_ptr<ElfImage> ElfImage::open(StringRef Path) {
  sys::fs::file_status Status;
  if (sys::fs::status(Path, Status) || !sys::fs::is_regular_file(Status))
    return nullptr;
  auto Bytes = MemoryBuffer::getFile(Path, /*IsText=*/false,
                                     /*RequiresNullTerminator=*/false);
  return Bytes ? create(std::move(*Bytes), Status.getLastModificationTime())
               : nullptr;
}

ElfImage::ElfImage(std::unique_ptr<MemoryBuffer> Contents,
                   object::ELF64LEObjectFile Parsed, sys::TimePoint<> Modified)
    : Bytes(std::move(Contents)), Object(std::move(Parsed)),
      Modified(Modified) {
  const uint64_t Size = Bytes->getBufferSize();
  if (const auto Segments =
          expectedToOptional(Object.getELFFile().program_headers()))
    for (const auto &S : *Segments)
      if (S.p_type == ELF::PT_LOAD && (S.p_flags & ELF::PF_X) &&
          S.p_offset <= Size && S.p_filesz <= Size - S.p_offset)
        CodeSegments.push_back(S);
  if (const auto Section = section(".eh_frame"))
    Frames = EhFrame(contentsOf(*Section), Section->getAddress());
}

std::string ElfImage::buildId() const {
  return toHex(object::getBuildID(&Object), /*LowerCase=*/true);
}

uint64_t ElfImage::codeHash() const {
  uint64_t Hash = 0;
  // The file's header, which a segment may hold, changes with its sections.
  for (const auto &S : CodeSegments)
    Hash = std::rotl(Hash, 1) ^
           xxh3_64bits(Bytes->getBuffer()
                           .take_front(S.p_offset + S.p_filesz)
                           .substr(std::max<uint64_t>(
                               S.p_offset, sizeof(ELF::Elf64_Ehdr))));
  return Hash;
}

std::optional<object::SectionRef> ElfImage::section(StringRef Name) const {
  for (const object::SectionRef Section : Object.sections())
    if (expectedToOptional(Section.getName()) == Name)
      return Section;
  return std::nullopt;
}

// Linkers differ in whether segments share pages of the file, so the start of
// a mapping says little. The offset of the very byte is never ambiguous.
std::optional<uint64_t> ElfImage::addressAtOffset(uint64_t Offset) const {
  for (const auto &S : CodeSegments)
    if (Offset - S.p_offset < S.p_filesz)
      return Offset - S.p_offset + S.p_vaddr;
  return std::nullopt;
}

ArrayRef<uint8_t> ElfImage::code(AddressRange Range) const {
  if (Object.getArch() != Triple::x86_64)
    return {};
  for (const auto &S : CodeSegments)
    if (Range.start() >= S.p_vaddr && Range.end() - S.p_vaddr <= S.p_filesz)
      return arrayRefFromStringRef(Bytes->getBuffer().substr(
          Range.start() - S.p_vaddr + S.p_offset, Range.size()));
  return {};
}

} // namespace tma
