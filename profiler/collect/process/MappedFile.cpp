#include "profiler/collect/process/MappedFile.h"

#include "llvm/Object/ELFObjectFile.h"

using namespace llvm;
using namespace llvm::object;

namespace tma {
namespace {

std::optional<ELFSectionRef> findSection(const ELFObjectFileBase &Elf,
                                         StringRef Name) {
  for (const ELFSectionRef Section : Elf.sections())
    if (expectedToOptional(Section.getName()) == Name)
      return Section;
  return std::nullopt;
}

bool isDefined(const ELFSymbolRef &Symbol) {
  return expectedToOptional(Symbol.getSection()) !=
         Symbol.getObject()->section_end();
}

StringRef nameOf(const ELFSymbolRef &Symbol) {
  return expectedToOptional(Symbol.getName()).value_or("");
}

} // namespace

MappedFile::~MappedFile() = default;

std::unique_ptr<MappedFile> MappedFile::open(pid_t Process, const Mapping &M) {
  if (!M.Path.starts_with('/'))
    return nullptr;
  std::unique_ptr<MappedFile> File(new MappedFile);
  File->Mapped = M;
  File->IsProgram =
      programOf(Process) == M.Path + (M.Deleted ? " (deleted)" : "");
  // This link still leads to a program that was deleted or rebuilt.
  const std::string Path = File->IsProgram ? procPath(Process, "exe") : M.Path;
  if ((M.Deleted && !File->IsProgram) || !sys::fs::is_regular_file(Path))
    return nullptr;

  auto Contents = MemoryBuffer::getFile(Path, /*IsText=*/false,
                                        /*RequiresNullTerminator=*/false);
  if (!Contents || !(*Contents)->getBuffer().starts_with(ELF::ElfMagic))
    return nullptr;
  File->Contents = std::move(*Contents);
  auto Object =
      expectedToOptional(ObjectFile::createELFObjectFile(*File->Contents));
  if (!Object)
    return nullptr;
  File->Elf = cast<ELFObjectFileBase>(std::move(*Object));
  return File;
}

bool MappedFile::is64Bit() const { return Elf->is64Bit(); }

bool MappedFile::uses(ArrayRef<StringRef> Functions) const {
  const bool IsStatic = IsProgram && !findSection(*Elf, ".interp");
  return any_of(IsStatic ? Elf->symbols() : Elf->getDynamicSymbolIterators(),
                [&](const ELFSymbolRef &Symbol) {
                  // A weak import only asks whether something else has brought
                  // the function.
                  return (isDefined(Symbol)
                              ? IsStatic
                              : Symbol.getBinding() != ELF::STB_WEAK) &&
                         is_contained(Functions, nameOf(Symbol));
                });
}

bool MappedFile::exports(StringRef Function) const {
  return any_of(Elf->getDynamicSymbolIterators(),
                [&](const ELFSymbolRef &Symbol) {
                  return isDefined(Symbol) && nameOf(Symbol) == Function;
                });
}

bool MappedFile::mentions(ArrayRef<StringRef> Texts) const {
  const std::optional<ELFSectionRef> Section = findSection(*Elf, ".rodata");
  const StringRef Data =
      Section ? expectedToOptional(Section->getContents()).value_or("") : "";
  return any_of(Texts, [&](StringRef Text) { return Data.contains(Text); });
}

std::vector<AddressRange> MappedFile::locateData(StringRef Name) const {
  const auto *Elf64 = dyn_cast<ELF64LEObjectFile>(Elf.get());
  if (!Elf64)
    return {};
  const auto Segments =
      expectedToOptional(Elf64->getELFFile().program_headers())
          .value_or(ELF64LE::PhdrRange());
  const auto *Code = find_if(Segments, [&](const ELF64LE::Phdr &S) {
    return S.p_type == ELF::PT_LOAD && (S.p_flags & ELF::PF_X) &&
           Mapped.FileOffset < S.p_offset + S.p_filesz;
  });
  if (Code == Segments.end())
    return {};
  const uint64_t Bias =
      Mapped.Start - Mapped.FileOffset + Code->p_offset - Code->p_vaddr;

  std::vector<AddressRange> Places;
  const auto Add = [&](uint64_t Address, uint64_t Size) {
    if (Size <= Contents->getBufferSize())
      Places.emplace_back(Bias + Address, Bias + Address + Size);
  };
  if (const std::optional<ELFSectionRef> Section = findSection(*Elf, Name))
    Add(Section->getAddress(), Section->getSize());
  if (Elf->sections().empty())
    for (const ELF64LE::Phdr &Segment : Segments)
      if (Segment.p_type == ELF::PT_LOAD && (Segment.p_flags & ELF::PF_W))
        Add(Segment.p_vaddr, Segment.p_filesz);
  return Places;
}

} // namespace tma
