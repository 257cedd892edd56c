#include "advisor/project/discover/Elf.h"

#include "profiler/binary/DebugFile.h"

namespace tma {

Definitions definitionsIn(const ElfImage &Image) {
  Definitions Found;
  for (const llvm::object::ELFSymbolRef Symbol : Image.object().symbols()) {
    const auto Section = llvm::expectedToOptional(Symbol.getSection());
    if (!Section || *Section == Image.object().section_end() ||
        !Symbol.getSize())
      continue;
    const uint64_t Offset =
        valueOrEmpty(Symbol.getAddress()) - (*Section)->getAddress();
    const llvm::StringRef Bytes =
        (*Section)->isBSS() ? "" : contentsOf(**Section);
    Found.emplace(valueOrEmpty(Symbol.getName()),
                  Definition{Bytes.substr(Offset, Symbol.getSize()),
                             (*Section)->getIndex(), Offset, Symbol.getSize()});
  }
  return Found;
}

DebugInfo openDebugInfo(llvm::StringRef Binary) {
  DebugInfo Info = {ElfImage::open(Binary)};
  if (Info.Image && !hasDwarf(*Info.Image))
    Info.Image = findDebugFile(*Info.Image);
  if (Info.Image)
    Info.Context = llvm::DWARFContext::create(
        Info.Image->object(),
        llvm::DWARFContext::ProcessDebugRelocations::Ignore, nullptr, "",
        llvm::consumeError, llvm::consumeError);
  return Info;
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
