// An executable or shared library. It never changes once created,
// so threads may share it.
#pragma once

#include "profiler/binary/EhFrame.h"

#include "llvm/Object/ELFObjectFile.h"
#include "llvm/Support/Chrono.h"
#include "llvm/Support/MemoryBuffer.h"

namespace tma {

class ElfImage {
public:
  /// The buffer's identifier is the image's path. Null unless it is a
  /// 64-bit, little-endian ELF file.
  static std::unique_ptr<ElfImage>
  create(std::unique_ptr<llvm::MemoryBuffer> Bytes,
         llvm::sys::TimePoint<> Modified = {});
  static std::unique_ptr<ElfImage> open(llvm::StringRef Path);

  llvm::StringRef path() const { return Bytes->getBufferIdentifier(); }
  llvm::sys::TimePoint<> modified() const { return Modified; }
  const llvm::object::ELF64LEObjectFile &object() const { return Object; }
  const EhFrame &ehFrame() const { return Frames; }
  /// In hex; empty if it has none.
  std::string buildId() const;
  /// Tells builds apart where there is no build-id. Stripping keeps it.
  uint64_t codeHash() const;

  std::optional<llvm::object::SectionRef> section(llvm::StringRef Name) const;
  /// The address of the code that lies at this offset in the file.
  std::optional<uint64_t> addressAtOffset(uint64_t Offset) const;
  /// Empty unless all of the range is x86-64 code, the only kind that is
  /// decoded.
  llvm::ArrayRef<uint8_t> code(llvm::AddressRange Range) const;

private:
  ElfImage(std::unique_ptr<llvm::MemoryBuffer> Contents,
           llvm::object::ELF64LEObjectFile Parsed,
           llvm::sys::TimePoint<> Modified);

  std::unique_ptr<llvm::MemoryBuffer> Bytes;
  llvm::object::ELF64LEObjectFile Object;
  llvm::sys::TimePoint<> Modified;
  std::vector<llvm::object::ELF64LE::Phdr> CodeSegments;
  EhFrame Frames;
};

/// Empty if the section cannot be read.
llvm::StringRef contentsOf(llvm::object::SectionRef Section);

} // namespace tma
