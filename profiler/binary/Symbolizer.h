// From an address in one binary to its inline stack and translation unit.
#pragma once

#include "profiler/binary/SourceLocator.h"
#include "profiler/binary/SourceTables.h"
#include "profiler/binary/SymbolTable.h"

#include "llvm/DebugInfo/DWARF/DWARFContext.h"

namespace tma {

class Symbolizer {
public:
  /// Sources that have moved are sought near the image and near Directory.
  Symbolizer(const ElfImage &Image, llvm::StringRef Directory,
             SourceTables &Tables);

  bool hasDebugInfo() const { return Dwarf != nullptr; }
  /// Some of the code described so far had its debug info in a .dwo file that
  /// was not found.
  bool missesSplitDwarf() const { return MissesSplitDwarf; }

  std::optional<llvm::AddressRange> functionAt(uint64_t Address) const;

  /// Sets the instruction's Frames, of which there is at least one, and Unit.
  void describe(uint64_t Address, Instruction &Code);

private:
  llvm::DWARFUnit *unitAt(uint64_t Address);
  uint32_t fileIndex(llvm::DWARFUnit &U, uint64_t FileNumber);
  uint32_t unitIndex(llvm::DWARFUnit &U);
  uint32_t functionIndex(llvm::DWARFDie Function, llvm::StringRef Symbol);

  const ElfImage &Image;
  SourceTables &Tables;
  SourceLocator Locator;
  std::unique_ptr<ElfImage> DebugFile;
  SymbolTable Symbols;
  std::unique_ptr<llvm::DWARFContext> Dwarf;
  bool MissesSplitDwarf = false;

  llvm::DenseSet<llvm::DWARFUnit *> OpenedUnits;
  llvm::DenseMap<llvm::DWARFUnit *, uint32_t> UnitIndices;
  llvm::DenseMap<std::pair<llvm::DWARFUnit *, uint64_t>, uint32_t> FileIndices;
  llvm::DenseMap<const llvm::DWARFDebugInfoEntry *, uint32_t> FunctionIndices;
};

} // namespace tma
