// Outside its view, a variant's search paths lead to the user's libraries. So
// those are copied to one folder, which LD_LIBRARY_PATH puts first. The program
// is copied among links to its neighbours, where it may look for its data.
#include "advisor/project/Files.h"
#include "advisor/project/Rebuild.h"
#include "advisor/project/discover/BinaryInfo.h"

#include "llvm/BinaryFormat/ELF.h"

namespace tma {
namespace {

constexpr auto Folder = "/tma-advise/standalone";

constexpr auto Neighbourhood = "/tma-advise/program";

/// Returns the program's place in a likeness of its directory and the one
/// above.
llvm::Expected<std::string> linkNeighbours(View &Files,
                                           llvm::StringRef Program) {
  const std::string Own = parentOf(Program);
  for (const std::string &Directory : {Own, parentOf(Own)})
    for (const std::string &Name : namesIn(Directory))
      if (const std::string Path = joinPath(Directory, Name); Path != Own)
        if (llvm::Error Failed = Files.link(Neighbourhood + Path, Path))
          return Failed;
  return Neighbourhood + Program.str();
}

/// Returns where the copy really is.
llvm::Expected<std::string> copyOut(View &Files, const BinaryInfo &Binary,
                                    bool IsProgram) {
  std::string Copy = joinPath(
      Folder, llvm::sys::path::filename(Binary.Soname.empty() ? Binary.Path
                                                              : Binary.Soname));
  if (IsProgram)
    if (llvm::Error Failed = linkNeighbours(Files, Binary.Path).moveInto(Copy))
      return Failed;
  if (llvm::Error Failed = Files.copyIn(Copy, Files.storageOf(Binary.Path)))
    return Failed;
  if (Binary.RpathTagOffset) {
    // LD_LIBRARY_PATH comes after DT_RPATH, but before DT_RUNPATH.
    std::string Bytes = contentsOf(Files.storageOf(Copy));
    Bytes[*Binary.RpathTagOffset] = llvm::ELF::DT_RUNPATH;
    if (llvm::Error Failed = Files.write(Copy, Bytes))
      return Failed;
  }
  return Files.storageOf(Copy);
}

} // namespace

llvm::Expected<Standalone> standalone(Variant &V) {
  Standalone Result;
  std::vector<std::string> SearchPath;
  if (const char *Inherited = std::getenv("LD_LIBRARY_PATH"))
    SearchPath.emplace_back(Inherited);
  for (const std::string &Path : V.Binaries) {
    std::optional<BinaryInfo> Binary = readLinkage(V.Files.storageOf(Path));
    if (!Binary)
      return failure("the rebuild left no program or library at {0}", Path);
    Binary->Path = Path;
    const bool IsProgram = Result.Executable.empty() && !Binary->IsLibrary;
    llvm::Expected<std::string> Copy = copyOut(V.Files, *Binary, IsProgram);
    if (!Copy)
      return Copy.takeError();
    if (IsProgram)
      Result.Executable = *Copy;
    llvm::append_range(SearchPath, Binary->libraryDirectories());
  }
  SearchPath.insert(SearchPath.begin(), V.Files.storageOf(Folder));
  Result.Environment = {"LD_LIBRARY_PATH=" + llvm::join(SearchPath, ":")};
  return Result;
}

} // namespace tma
