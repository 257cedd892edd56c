#include "profiler/binary/SourceTables.h"

#include "profiler/profile/UserCode.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"

using namespace llvm;

namespace tma {

uint32_t SourceTables::addFunction(StringRef Name) {
  if (Name.empty())
    return NoIndex;
  const auto [Entry, IsNew] =
      FunctionIndices.try_emplace(Name, P.Functions.size());
  if (IsNew)
    P.Functions.emplace_back(Name);
  return Entry->second;
}

void SourceTables::readFile(StringRef Path) {
  SourceFile &File = P.Files.emplace_back(SourceFile{.Path = Path.str()});
  FileState &State = Files.emplace_back();
  State.IsUsers = !isSystemPath(Path);
  // A pipe or a terminal, such as /dev/stdin, belongs to the running program.
  sys::fs::file_status Status;
  if (sys::fs::status(Path, Status) || !sys::fs::is_regular_file(Status))
    return;
  const auto Text = MemoryBuffer::getFile(Path, /*IsText=*/false,
                                          /*RequiresNullTerminator=*/false,
                                          /*IsVolatile=*/true);
  if (!Text)
    return;
  File.Hash = hashSource((*Text)->getBuffer());
  State.Checksum = MD5::hash(arrayRefFromStringRef((*Text)->getBuffer()));
  State.Modified = Status.getLastModificationTime();
}

uint32_t SourceTables::addFile(StringRef Path, const BuiltFrom &Built) {
  const auto [Entry, IsNew] = FileIndices.try_emplace(Path, P.Files.size());
  if (IsNew)
    readFile(Path);
  const uint32_t Index = Entry->second;
  const FileState &Now = Files[Index];
  if (P.Files[Index].Hash && (Built.Checksum ? *Built.Checksum != Now.Checksum
                                             : Now.Modified > Built.NotAfter))
    P.Files[Index].ChangedSinceBuild = true;
  return Index;
}

uint32_t SourceTables::addUnit(Unit U) {
  const auto Found = find_if(P.Units, [&](const Unit &Known) {
    return Known.File == U.File && Known.Directory == U.Directory &&
           Known.Producer == U.Producer;
  });
  const uint32_t Index = Found - P.Units.begin();
  if (Found == P.Units.end())
    P.Units.push_back(std::move(U));
  return Index;
}

} // namespace tma
