#pragma once

#include "llvm/DebugInfo/DWARF/DWARFContext.h"
#include "llvm/Object/ELFObjectFile.h"

namespace tma {

struct Definition {
  /// Empty for a variable that takes no room in the file.
  llvm::StringRef Bytes;
  uint64_t Section = 0;
  /// Within its section.
  uint64_t Offset = 0;
  uint64_t Size = 0;
};

/// A 64-bit little-endian ELF file. What is damaged in it reads as absent.
class Elf {
public:
  static std::optional<Elf> open(llvm::StringRef Path);

  const llvm::object::ELF64LEObjectFile &object() const {
    return llvm::cast<llvm::object::ELF64LEObjectFile>(*File.getBinary());
  }
  std::unique_ptr<llvm::DWARFContext> debugInfo() const;

  /// The functions and variables that it defines, by name.
  std::multimap<llvm::StringRef, Definition> definitions() const;

private:
  llvm::object::OwningBinary<llvm::object::ObjectFile> File;
};

template <typename T> T valueOrEmpty(llvm::Expected<T> Result) {
  return llvm::expectedToOptional(std::move(Result)).value_or(T());
}

/// The path of an entry of a line table, as the compiler spelled it.
std::string spellingOf(const llvm::DWARFDebugLine::Prologue &Table,
                       uint64_t File);

} // namespace tma
