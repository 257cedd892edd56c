#include "profiler/binary/Symbolizer.h"

#include "profiler/binary/DebugFile.h"
#include "profiler/binary/ScopedName.h"
#include "profiler/profile/UserCode.h"

#include "llvm/DebugInfo/DWARF/DWARFCompileUnit.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace tma {
namespace {

StringRef stringOf(DWARFDie Die, ArrayRef<dwarf::Attribute> Attributes) {
  return dwarf::toStringRef(Die.find(Attributes));
}

std::string inDirectoryOf(DWARFUnit &U, StringRef Name) {
  const StringRef Directory = U.getCompilationDir();
  if (Directory.empty() || sys::path::is_absolute(Name))
    return Name.str();
  return (Directory + "/" + Name).str();
}

/// Link-time optimisation moves code out of the unit that was compiled from
/// its source, but the description of the function stays there.
DWARFUnit *homeOf(DWARFDie Function) {
  constexpr unsigned MaxHops = 8; // Damaged debug info may hold a cycle.
  for (unsigned Hop = 0; Hop < MaxHops; ++Hop)
    if (const DWARFDie Origin = Function.getAttributeValueAsReferencedDie(
            dwarf::DW_AT_abstract_origin))
      Function = Origin;
    else
      break;
  return Function.getDwarfUnit()->getLinkedUnit();
}

bool isSystemLibrary(StringRef Path) {
  return isSystemPath(Path) && sys::path::filename(Path).contains(".so");
}

} // namespace

Symbolizer::Symbolizer(const ElfImage &Image, StringRef Directory,
                       SourceTables &Tables)
    : Image(Image), Tables(Tables),
      Locator({sys::path::parent_path(Image.path()), Directory}),
      DebugFile(hasDwarf(Image) ? nullptr : findDebugFile(Image)),
      Symbols(DebugFile ? *DebugFile : Image) {
  // Names are all that a report needs of the system's libraries, and to unpack
  // their debug files would take longer than many a run.
  const ElfImage &Source =
      DebugFile && !isSystemLibrary(Image.path()) ? *DebugFile : Image;
  if (hasDwarf(Source))
    Dwarf = DWARFContext::create(
        Source.object(), DWARFContext::ProcessDebugRelocations::Ignore, nullptr,
        (Image.path() + ".dwp").str(), consumeError, consumeError);
}

std::optional<AddressRange> Symbolizer::functionAt(uint64_t Address) const {
  if (const auto Range = Image.ehFrame().functionAt(Address))
    return Range;
  if (const SymbolTable::Symbol *S = Symbols.functionAt(Address))
    return AddressRange(S->Start, S->Start + S->Size);
  return std::nullopt;
}

DWARFUnit *Symbolizer::unitAt(uint64_t Address) {
  DWARFUnit *U = Dwarf ? Dwarf->getCompileUnitForCodeAddress(Address) : nullptr;
  if (!U || !OpenedUnits.insert(U).second)
    return U;
  const StringRef Split = stringOf(
      U->getUnitDIE(), {dwarf::DW_AT_dwo_name, dwarf::DW_AT_GNU_dwo_name});
  if (!Split.empty() &&
      U->getNonSkeletonUnitDIE(/*ExtractUnitDIEOnly=*/false,
                               Locator.locate(inDirectoryOf(*U, Split)))
              .getDwarfUnit() == U)
    MissesSplitDwarf = true;
  return U;
}

uint32_t Symbolizer::fileIndex(DWARFUnit &U, uint64_t FileNumber) {
  const auto [Known, IsNew] =
      FileIndices.try_emplace({&U, FileNumber}, NoIndex);
  if (!IsNew)
    return Known->second;
  const DWARFDebugLine::LineTable *Lines = Dwarf->getLineTableForUnit(&U);
  std::string Named;
  if (!Lines ||
      !Lines->getFileNameByIndex(
          FileNumber, U.getCompilationDir(),
          DILineInfoSpecifier::FileLineInfoKind::AbsoluteFilePath, Named))
    return NoIndex;
  BuiltFrom Built{.NotAfter = Image.modified()};
  if (Lines->Prologue.ContentTypes.HasMD5)
    Built.Checksum = Lines->Prologue.getFileNameEntry(FileNumber).Checksum;
  return Known->second = Tables.addFile(Locator.locate(Named), Built);
}

uint32_t Symbolizer::unitIndex(DWARFUnit &U) {
  const auto [Known, IsNew] = UnitIndices.try_emplace(&U, NoIndex);
  if (!IsNew)
    return Known->second;
  const DWARFDie Die = U.getNonSkeletonUnitDIE();
  const StringRef Name = stringOf(Die, dwarf::DW_AT_name);
  if (Name.empty() || Name.starts_with("<")) // GCC's <artificial>, <stdin>
    return NoIndex;
  const std::string Named = inDirectoryOf(U, Name);
  BuiltFrom Built{.NotAfter = Image.modified()};
  if (const auto *Lines = Dwarf->getLineTableForUnit(&U);
      Lines && Lines->Prologue.ContentTypes.HasMD5 && Lines->hasFileAtIndex(0))
    Built.Checksum = Lines->Prologue.getFileNameEntry(0).Checksum;
  return Known->second = Tables.addUnit(
             {Tables.addFile(Locator.locate(Named), Built),
              Locator.locateDirectory(U.getCompilationDir(), Named),
              stringOf(Die, dwarf::DW_AT_producer).str()});
}

uint32_t Symbolizer::functionIndex(DWARFDie Function, StringRef Symbol) {
  const auto [Known, IsNew] =
      FunctionIndices.try_emplace(Function.getDebugInfoEntry(), NoIndex);
  if (!IsNew)
    return Known->second;
  std::string Name = StringRef(Function.getLinkageName()).str();
  // GCC describes static functions and lambdas by their bare names. Their
  // symbols say more, up to a suffix such as .constprop.0.
  if (Name.empty() && Function.isSubprogramDIE() && Symbol.starts_with("_Z"))
    Name = Symbol.split('.').first;
  if (Name.empty())
    Name = scopedName(Function);
  if (Name.empty() && Function.isSubprogramDIE())
    Name = Symbol;
  return Known->second = Tables.addFunction(Name);
}

void Symbolizer::describe(uint64_t Address, Instruction &Code) {
  const SymbolTable::Symbol *Named = Symbols.functionAt(Address);
  const StringRef Symbol = Named ? Named->Name : "";
  Frame Position;
  SmallVector<DWARFDie> Chain;
  DWARFUnit *U = unitAt(Address);
  if (U) {
    if (const auto *Lines = Dwarf->getLineTableForUnit(U))
      if (const uint32_t Index = Lines->lookupAddress({Address});
          Index != Lines->UnknownRowIndex) {
        const DWARFDebugLine::Row &Row = Lines->Rows[Index];
        Position = {NoIndex, fileIndex(*U, Row.File), Row.Line, Row.Column};
      }
    U->getInlinedChainForAddress(Address, Chain);
  }

  // The unit to parse is the one that compiled the user's frame.
  DWARFUnit *Home = nullptr;
  for (const DWARFDie Function : Chain) {
    Position.Function = functionIndex(Function, Symbol);
    Code.Frames.push_back(Position);
    if (!Home && (Tables.isUserFile(Position.File) || Function == Chain.back()))
      Home = homeOf(Function);
    if (Function != Chain.back()) {
      uint32_t File = 0;
      uint32_t Discriminator = 0;
      Function.getCallerFrame(File, Position.Line, Position.Column,
                              Discriminator);
      Position.File = fileIndex(*U, File);
    }
  }
  if (Chain.empty()) {
    Position.Function = Tables.addFunction(Symbol);
    Code.Frames.push_back(Position);
  }
  if (U)
    Code.Unit = unitIndex(Home ? *Home : *U);
}

} // namespace tma
