// What the ELF file behind a mapping says about how its code will behave.
#pragma once

#include "profiler/collect/process/ProcFs.h"

#include "llvm/ADT/AddressRanges.h"
#include "llvm/Support/MemoryBuffer.h"

#include <memory>

namespace llvm::object {
class ELFObjectFileBase;
} // namespace llvm::object

namespace tma {

class MappedFile {
public:
  /// Null unless the mapping is of an ELF file that we can read.
  static std::unique_ptr<MappedFile> open(pid_t Process, const Mapping &M);
  ~MappedFile();

  bool is64Bit() const;
  /// In hex: its build id, or else a hash of what tells it from other files.
  std::string identity() const;
  /// Whether it imports one of these functions or, being static, links one in.
  bool uses(llvm::ArrayRef<llvm::StringRef> Functions) const;
  bool exports(llvm::StringRef Function) const;
  /// Whether it may call one of these functions with this as the first
  /// argument. False only if each call is seen to pass another constant.
  bool mayPass(llvm::ArrayRef<llvm::StringRef> Functions, uint32_t Value) const;
  /// Whether its read-only data holds one of these strings.
  bool mentions(llvm::ArrayRef<llvm::StringRef> Texts) const;
  /// Where a writable section lies in the process. If the file has no section
  /// headers, all the places where it might.
  std::vector<llvm::AddressRange> locateData(llvm::StringRef Name) const;

  /// It is the process's executable, not a library.
  bool isProgram() const { return IsProgram; }

private:
  MappedFile() = default;

  std::unique_ptr<llvm::MemoryBuffer> Contents;
  std::unique_ptr<llvm::object::ELFObjectFileBase> Elf;
  Mapping Mapped;
  bool IsProgram = false;
};

} // namespace tma
