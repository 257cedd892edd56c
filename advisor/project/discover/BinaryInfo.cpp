#include "advisor/project/discover/BinaryInfo.h"

#include "advisor/project/Files.h"
#include "advisor/project/discover/Elf.h"
#include "advisor/project/discover/MacroFlags.h"
#include "profiler/profile/UserCode.h"

namespace dwarf = llvm::dwarf;
namespace ELF = llvm::ELF;

namespace tma {
namespace {

void readDynamicSection(const ElfImage &Image, BinaryInfo &Binary) {
  const auto Dynamic = Image.section(".dynamic"),
             Names = Image.section(".dynstr");
  if (!Dynamic || !Names)
    return;
  const llvm::object::ELF64LEFile &File = Image.object().getELFFile();
  const llvm::StringRef Strings = contentsOf(*Names);
  for (const auto &Entry :
       valueOrEmpty(File.getSectionContentsAsArray<llvm::object::ELF64LE::Dyn>(
           *Image.object().getSection(Dynamic->getRawDataRefImpl())))) {
    const auto Text = [&] {
      return Strings.substr(Entry.getVal()).split('\0').first.str();
    };
    switch (Entry.getTag()) {
    case ELF::DT_NEEDED:
      Binary.Needed.push_back(Text());
      break;
    case ELF::DT_SONAME:
      Binary.Soname = Text();
      break;
    case ELF::DT_RPATH:
      Binary.RpathTagOffset =
          reinterpret_cast<const uint8_t *>(&Entry) - File.base();
      [[fallthrough]];
    case ELF::DT_RUNPATH:
      Binary.SearchPath = Text();
      break;
    case ELF::DT_FLAGS_1:
      Binary.IsLibrary &= !(Entry.getVal() & ELF::DF_1_PIE);
      break;
    default:
      break;
    }
  }
}

std::string linkerOf(const ElfImage &Image) {
  const auto Section = Image.section(".comment");
  const llvm::StringRef Comment = Section ? contentsOf(*Section) : "";
  if (Image.section(".note.gnu.gold-version"))
    return "gold";
  return Comment.contains("LLD")    ? "lld"
         : Comment.contains("mold") ? "mold"
                                    : "";
}

void readFiles(llvm::DWARFUnit &Compiled, UnitInfo &Unit, BinaryInfo &Binary) {
  std::optional<uint64_t> Offset = dwarf::toSectionOffset(
      Compiled.getUnitDIE().find(dwarf::DW_AT_stmt_list));
  llvm::DWARFContext &Context = Compiled.getContext();
  const llvm::DWARFDataExtractor Lines(Context.getDWARFObj(),
                                       Context.getDWARFObj().getLineSection(),
                                       true, Compiled.getAddressByteSize());
  llvm::DWARFDebugLine::Prologue Table;
  if (!Offset || llvm::errorToBool(Table.parse(
                     Lines, &*Offset, llvm::consumeError, Context, &Compiled)))
    return;

  const uint64_t First = Table.getVersion() >= 5 ? 0 : 1;
  for (size_t Index = 0; Index < Table.FileNames.size(); ++Index) {
    SeenFile File = {spellingOf(Table, First + Index)};
    File.Path = joinPath(Unit.Directory, File.Spelling);
    if (isSystemPath(File.Path))
      Binary.SystemDirectories.insert(parentOf(File.Path));
    else if (File.Path != Unit.Main.Path &&
             !File.Spelling.ends_with('>')) // Such as <built-in>.
      Unit.Headers.push_back(std::move(File));
  }
}

} // namespace

std::vector<std::string> BinaryInfo::libraryDirectories() const {
  std::vector<std::string> Directories;
  for (llvm::StringRef Entry : llvm::split(SearchPath, ':'))
    if (Entry.consume_front("$ORIGIN") || Entry.consume_front("${ORIGIN}"))
      Directories.push_back(canonicalPath(parentOf(Path) + Entry.str()));
    else if (!Entry.empty())
      Directories.push_back(canonicalPath(Entry));
  return Directories;
}

std::optional<BinaryInfo> readLinkage(llvm::StringRef Path) {
  const std::unique_ptr<ElfImage> File = ElfImage::open(Path);
  if (!File || File->object().isRelocatableObject())
    return std::nullopt;
  const llvm::object::ELF64LEObjectFile &Object = File->object();
  BinaryInfo Binary = {Path.str()};
  Binary.IsLibrary = Binary.IsPositionIndependent =
      Object.getELFFile().getHeader().e_type == ELF::ET_DYN;
  readDynamicSection(*File, Binary);
  Binary.Linker = linkerOf(*File);
  Binary.IsStatic = !Binary.IsLibrary && Binary.Needed.empty();
  Binary.CallsAssert = llvm::any_of(
      Binary.IsStatic ? Object.symbols() : Object.getDynamicSymbolIterators(),
      [](const llvm::object::SymbolRef &Symbol) {
        return valueOrEmpty(Symbol.getName()) == "__assert_fail";
      });
  return Binary;
}

void readUnits(BinaryInfo &Binary) {
  const DebugInfo Info = openDebugInfo(Binary.Path);
  if (!Info.Context)
    return;
  for (const auto &Compiled : Info.Context->compile_units()) {
    const llvm::DWARFDie Top = Compiled->getNonSkeletonUnitDIE();
    const auto Language = static_cast<dwarf::SourceLanguage>(
        dwarf::toUnsigned(Top.find(dwarf::DW_AT_language), 0));
    if (dwarf::LanguageString(Language).empty())
      continue;
    UnitInfo Unit = {
        .Main = {dwarf::toString(Top.find(dwarf::DW_AT_name), "")},
        .Directory = llvm::StringRef(Compiled->getCompilationDir()).str(),
        .Producer = dwarf::toString(Top.find(dwarf::DW_AT_producer), ""),
        .IsCxx = dwarf::isCPlusPlus(Language),
        .Binary = Binary.Path,
        .Offset = Compiled->getOffset()};
    const bool IsOurs = Unit.IsCxx || dwarf::isC(Language) ||
                        Language == dwarf::DW_LANG_Mips_Assembler;
    // GCC's link-time optimiser calls its units <artificial>.
    if (!IsOurs || Unit.Main.Spelling.starts_with('<'))
      continue;
    Unit.Main.Path = joinPath(Unit.Directory, Unit.Main.Spelling);
    readFiles(*Compiled, Unit, Binary);
    Unit.MacroFlags = readMacroFlags(*Compiled);
    Binary.Units.push_back(std::move(Unit));
  }
}

} // namespace tma
