// The .eh_frame section: for each function, where its caller's registers are.
#pragma once

#include "llvm/ADT/AddressRanges.h"
#include "llvm/DebugInfo/DWARF/LowLevel/DWARFUnwindTable.h"

namespace tma {

class EhFrame {
public:
  struct FunctionRows {
    std::vector<llvm::dwarf::UnwindRow> Rows;
    /// The caller did not call: a signal interrupted it.
    bool IsSignalFrame = false;
    /// What the expressions in the rows point into.
    std::vector<char> Bytes;

    /// Null if no row covers the address.
    const llvm::dwarf::UnwindRow *rowAt(uint64_t Address) const;
  };

  EhFrame() = default;
  EhFrame(llvm::StringRef Section, uint64_t SectionAddress);

  std::optional<llvm::AddressRange> functionAt(uint64_t Address) const;
  /// Slow, so keep the result. No rows if the entry is missing or malformed.
  FunctionRows decodeFunctionAt(uint64_t Address) const;

private:
  struct Entry {
    uint64_t Start;
    uint32_t Size;
    uint32_t Offset;
  };
  const Entry *entryAt(uint64_t Address) const;
  llvm::StringRef recordAt(uint64_t Offset) const;

  llvm::StringRef Section;
  uint64_t SectionAddress = 0;
  std::vector<Entry> Entries;
};

} // namespace tma
