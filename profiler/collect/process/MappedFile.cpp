#include "profiler/collect/process/MappedFile.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Object/BuildID.h"
#include "llvm/Object/ELFObjectFile.h"
#include "llvm/Support/xxhash.h"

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

/// Whether a symbol that Matches has one of these names. There may be 100,000,
/// so they are read raw.
bool hasSymbol(const ELFObjectFileBase &Elf, unsigned TableType,
               ArrayRef<StringRef> Names,
               function_ref<bool(const ELF64LE::Sym &)> Matches) {
  const auto *Elf64 = dyn_cast<ELF64LEObjectFile>(&Elf);
  if (!Elf64)
    return false;
  const ELF64LEFile &File = Elf64->getELFFile();
  for (const ELF64LE::Shdr &Table :
       expectedToOptional(File.sections()).value_or(ELF64LE::ShdrRange())) {
    if (Table.sh_type != TableType)
      continue;
    const StringRef Strings =
        expectedToOptional(File.getStringTableForSymtab(Table)).value_or("");
    for (const ELF64LE::Sym &Symbol :
         expectedToOptional(File.symbols(&Table)).value_or(ELF64LE::SymRange()))
      if (Matches(Symbol) && any_of(Names, [&](StringRef Name) {
            StringRef Rest = Strings.substr(Symbol.st_name);
            return Rest.consume_front(Name) && Rest.starts_with('\0');
          }))
        return true;
  }
  return false;
}

/// Gives Visit each place where the section may refer, relative to rip, to
/// Target: the address of the distance, and the bytes before it.
void findReferences(ELFSectionRef Section, uint64_t Target,
                    function_ref<void(uint64_t, StringRef)> Visit) {
  constexpr uint32_t Bytes = sizeof(uint32_t), Batch = 1024;
  const StringRef Code = expectedToOptional(Section.getContents()).value_or("");
  if (!Section.isText() || Code.size() < Bytes)
    return;
  const uint32_t Wanted = Target - Section.getAddress() - Bytes;
  const auto Refers = [&](size_t At) {
    return support::endian::read32le(Code.data() + At) + uint32_t(At) == Wanted;
  };
  // In a form that is vectorised, since there may be 100 MB.
  const auto AnyRefers = [&](size_t First) {
    uint32_t Found = 0;
    for (size_t Skew = 0; Skew < Bytes; ++Skew)
      for (size_t At = 0; At < Batch; At += Bytes)
        Found |= Refers(First + Skew + At);
    return Found != 0;
  };
  const size_t Places = Code.size() - Bytes + 1;
  for (size_t First = 0; First < Places; First += Batch)
    if (First + Batch > Places || AnyRefers(First))
      for (size_t At = First; At < std::min(First + Batch, Places); ++At)
        if (Refers(At))
          Visit(Section.getAddress() + At, Code.take_front(At));
}

/// The last `mov edi, N` with a small N, if that comes shortly before the end.
std::optional<uint32_t> lastFirstArgument(StringRef Code) {
  constexpr size_t MoveBytes = 5, Reach = 32;
  for (Code = Code.take_back(Reach); Code.size() >= MoveBytes;
       Code = Code.drop_back())
    if (const StringRef Move = Code.take_back(MoveBytes);
        Move.front() == '\xbf' && Move.ends_with({"\0\0\0", 3}))
      return Move.bytes_begin()[1];
  return std::nullopt;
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

std::string MappedFile::identity() const {
  constexpr size_t LongestId = 32;
  if (const BuildIDRef Id = getBuildID(Elf.get()); !Id.empty())
    return toHex(Id.take_front(LongestId), /*LowerCase=*/true);
  return utohexstr(xxh3_64bits(Mapped.Path + ":" + utostr(Mapped.Inode) + ":" +
                               utostr(Contents->getBufferSize())));
}

bool MappedFile::mayPass(ArrayRef<StringRef> Functions, uint32_t Value) const {
  if (!uses(Functions))
    return false;
  // Calls go through a slot of the GOT, or to a stub that does.
  std::vector<uint64_t> Targets;
  for (const SectionRef Section : Elf->dynamic_relocation_sections())
    for (const RelocationRef Slot : Section.relocations())
      if (const auto Symbol = Slot.getSymbol();
          Symbol != Elf->symbol_end() &&
          is_contained(Functions,
                       expectedToOptional(Symbol->getName()).value_or("")))
        Targets.push_back(Slot.getOffset());
  unsigned Calls = 0, Harmless = 0;
  for (size_t Next = 0; Next < Targets.size(); ++Next)
    for (const SectionRef Section : Elf->sections())
      findReferences(
          Section, Targets[Next], [&](uint64_t At, StringRef Before) {
            constexpr uint64_t StubAlignment = 8;
            if (!expectedToOptional(Section.getName())
                     .value_or("")
                     .starts_with(".plt")) {
              ++Calls;
              Harmless += lastFirstArgument(Before).value_or(Value) != Value;
            } else if (!is_contained(Targets, alignDown(At, StubAlignment))) {
              Targets.push_back(alignDown(At, StubAlignment));
            }
          });
  return Calls == 0 || Harmless != Calls;
}

bool MappedFile::uses(ArrayRef<StringRef> Functions) const {
  const bool IsStatic = IsProgram && !findSection(*Elf, ".interp");
  if (IsStatic)
    return hasSymbol(*Elf, ELF::SHT_SYMTAB, Functions,
                     std::mem_fn(&ELF64LE::Sym::isDefined));
  // A weak import only asks whether something else has brought the function.
  return hasSymbol(*Elf, ELF::SHT_DYNSYM, Functions, [](const ELF64LE::Sym &S) {
    return S.isUndefined() && S.getBinding() != ELF::STB_WEAK;
  });
}

bool MappedFile::exports(StringRef Function) const {
  return hasSymbol(*Elf, ELF::SHT_DYNSYM, Function,
                   std::mem_fn(&ELF64LE::Sym::isDefined));
}

bool MappedFile::mentions(ArrayRef<StringRef> Texts) const {
  const std::optional<ELFSectionRef> Section = findSection(*Elf, ".rodata");
  // Its search is far quicker than StringRef's where the first byte is rare.
  const std::string_view Data =
      Section ? expectedToOptional(Section->getContents()).value_or("") : "";
  return any_of(Texts,
                [&](StringRef Text) { return Data.find(Text) != Data.npos; });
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
