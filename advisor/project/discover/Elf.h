// What is damaged in an ELF file reads here as absent.
#pragma once

#include "profiler/binary/ElfImage.h"

#include "llvm/DebugInfo/DWARF/DWARFContext.h"

namespace tma {

template <typename T> T valueOrEmpty(llvm::Expected<T> Result) {
  return llvm::expectedToOptional(std::move(Result)).value_or(T());
}

/// A function or variable.
struct Definition {
  /// Empty for a variable that takes no room in the file.
  llvm::StringRef Bytes;
  uint64_t Section = 0;
  /// Within its section.
  uint64_t Offset = 0;
  uint64_t Size = 0;
};

/// By name.
using Definitions = std::multimap<llvm::StringRef, Definition>;

Definitions definitionsIn(const ElfImage &Image);

struct DebugInfo {
  std::unique_ptr<ElfImage> Image;
  /// Null if there is no debug info.
  std::unique_ptr<llvm::DWARFContext> Context;
};

/// From the binary, or from the file that it was split off into.
DebugInfo openDebugInfo(llvm::StringRef Binary);

/// The path of an entry of a line table, as the compiler spelled it.
std::string spellingOf(const llvm::DWARFDebugLine::Prologue &Table,
                       uint64_t File);

} // namespace tma
