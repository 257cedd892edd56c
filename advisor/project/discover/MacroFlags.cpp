// LLVM can only print .debug_macro, so this reads it (DWARF 5, section 6.3).
// Macros from the command line are those that are outside any file, along with
// the compiler's own.
#include "advisor/project/discover/MacroFlags.h"

#include "llvm/DebugInfo/DWARF/DWARFContext.h"

namespace dwarf = llvm::dwarf;

namespace tma {
namespace {

bool isPredefined(llvm::StringRef Name) {
  return Name.starts_with("__") ||
         llvm::is_contained({"_LP64", "_OPENMP", "_REENTRANT", "_STDC_PREDEF_H",
                             "linux", "unix"},
                            Name) ||
         Name.empty();
}

class MacroReader {
public:
  explicit MacroReader(llvm::DWARFUnit &Unit)
      : Unit(Unit), Sections(Unit.getContext().getDWARFObj()),
        Data(Sections.getMacroSection().Data, true, 0) {}

  /// Returns whether it understood all of the list at \p Offset.
  bool read(uint64_t Offset, bool Imported = false) {
    constexpr uint8_t HasLineTable = 2;
    llvm::DataExtractor::Cursor At(Offset + sizeof(uint16_t));
    const uint8_t Header = Data.getU8(At);
    bool Understood = (Header & ~HasLineTable) == 0;
    if (Header & HasLineTable)
      Data.getU32(At);
    while (const uint8_t Operation = Understood ? Data.getU8(At) : 0)
      Understood = readEntry(Operation, At, Imported);
    return !llvm::errorToBool(At.takeError()) && Understood;
  }

  std::vector<std::string> Flags;

private:
  bool readEntry(uint8_t Operation, llvm::DataExtractor::Cursor &At,
                 bool Imported) {
    if (Operation == dwarf::DW_MACRO_end_file) {
      --Depth;
      return true;
    }
    if (Operation == dwarf::DW_MACRO_import) {
      const uint32_t List = Data.getU32(At);
      return !Imported && (Depth > 0 || read(List, true));
    }
    Data.getULEB128(At); // The line.
    switch (Operation) {
    case dwarf::DW_MACRO_start_file:
      Data.getULEB128(At);
      ++Depth;
      return true;
    case dwarf::DW_MACRO_define:
    case dwarf::DW_MACRO_undef:
      return add(Operation == dwarf::DW_MACRO_define, Data.getCStrRef(At));
    case dwarf::DW_MACRO_define_strp:
    case dwarf::DW_MACRO_undef_strp:
      return add(Operation == dwarf::DW_MACRO_define_strp,
                 stringAt(Data.getU32(At)));
    case dwarf::DW_MACRO_define_strx:
    case dwarf::DW_MACRO_undef_strx: {
      const auto Offset = llvm::expectedToOptional(
          Unit.getStringOffsetSectionItem(Data.getULEB128(At)));
      return Offset &&
             add(Operation == dwarf::DW_MACRO_define_strx, stringAt(*Offset));
    }
    default:
      return false;
    }
  }

  llvm::StringRef stringAt(uint64_t Offset) const {
    return Sections.getStrSection().substr(Offset).split('\0').first;
  }

  bool add(bool Defines, llvm::StringRef Text) {
    const auto [Name, Value] = Text.split(' ');
    if (Depth == 0 && !isPredefined(Name))
      Flags.push_back(Defines ? ("-D" + Name + "=" + Value).str()
                              : ("-U" + Name).str());
    return true;
  }

  llvm::DWARFUnit &Unit;
  const llvm::DWARFObject &Sections;
  llvm::DataExtractor Data;
  int Depth = 0;
};

} // namespace

std::optional<std::vector<std::string>> readMacroFlags(llvm::DWARFUnit &Unit) {
  const std::optional<uint64_t> Offset = dwarf::toSectionOffset(
      Unit.getUnitDIE().find({dwarf::DW_AT_macros, dwarf::DW_AT_GNU_macros}));
  MacroReader Reader(Unit);
  if (!Offset || !Reader.read(*Offset))
    return std::nullopt;
  return Reader.Flags;
}

} // namespace tma
