#include "advisor/project/discover/Elf.h"

namespace tma {

std::optional<Elf> Elf::open(llvm::StringRef Path) {
  if (!llvm::sys::fs::is_regular_file(Path))
    return std::nullopt;
  Elf Result;
  Result.File = valueOrEmpty(llvm::object::ObjectFile::createObjectFile(Path));
  if (!llvm::isa_and_present<llvm::object::ELF64LEObjectFile>(
          Result.File.getBinary()))
    return std::nullopt;
  return Result;
}

std::unique_ptr<llvm::DWARFContext> Elf::debugInfo() const {
  return llvm::DWARFContext::create(
      object(), llvm::DWARFContext::ProcessDebugRelocations::Process, nullptr,
      "", llvm::consumeError, llvm::consumeError);
}

std::multimap<llvm::StringRef, Definition> Elf::definitions() const {
  std::multimap<llvm::StringRef, Definition> Definitions;
  for (const llvm::object::ELFSymbolRef Symbol : object().symbols()) {
    const auto Section = llvm::expectedToOptional(Symbol.getSection());
    if (!Section || *Section == object().section_end() || !Symbol.getSize())
      continue;
    const uint64_t Offset =
        valueOrEmpty(Symbol.getAddress()) - (*Section)->getAddress();
    const llvm::StringRef Contents =
        (*Section)->isBSS() ? "" : valueOrEmpty((*Section)->getContents());
    Definitions.emplace(valueOrEmpty(Symbol.getName()),
                        Definition{Contents.substr(Offset, Symbol.getSize()),
                                   (*Section)->getIndex(), Offset,
                                   Symbol.getSize()});
  }
  return Definitions;
}

std::string spellingOf(const llvm::DWARFDebugLine::Prologue &Table,
                       uint64_t File) {
  std::string Spelling;
  Table.getFileNameByIndex(
      File, "", llvm::DILineInfoSpecifier::FileLineInfoKind::RelativeFilePath,
      Spelling);
  return Spelling;
}

} // namespace tma
