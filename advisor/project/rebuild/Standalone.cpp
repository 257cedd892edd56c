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

constexpr auto ProgramFolder = "/tma-advise/program/.own";

/// Fills \p Likeness with links to what is in \p Directory.
llvm::Error linkAll(View &Files, llvm::StringRef Likeness,
                    llvm::StringRef Directory) {
  for (const std::string &Name : namesIn(Directory))
    if (joinPath(Likeness, Name) != ProgramFolder)
      if (llvm::Error Failed =
              Files.link(joinPath(Likeness, Name), joinPath(Directory, Name)))
        return Failed;
  return llvm::Error::success();
}

/// Returns where the copy really is.
llvm::Expected<std::string> copyOut(View &Files, const BinaryInfo &Binary,
                                    bool IsProgram) {
  const std::string Copy =
      joinPath(IsProgram ? ProgramFolder : Folder,
               llvm::sys::path::filename(
                   Binary.Soname.empty() ? Binary.Path : Binary.Soname));
  if (IsProgram)
    if (llvm::Error Failed = llvm::joinErrors(
            linkAll(Files, ProgramFolder, parentOf(Binary.Path)),
            linkAll(Files, parentOf(ProgramFolder),
                    parentOf(parentOf(Binary.Path)))))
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
