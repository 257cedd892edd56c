// The functions that an ELF file names.
#pragma once

#include "profiler/binary/ElfImage.h"

namespace tma {

class SymbolTable {
public:
  struct Symbol {
    uint64_t Start;
    uint64_t Size;
    llvm::StringRef Name;
  };

  explicit SymbolTable(const ElfImage &Image);

  /// Null between functions: the nearest name would be a wrong one.
  const Symbol *functionAt(uint64_t Address) const;

private:
  std::vector<Symbol> Symbols;
};

} // namespace tma
