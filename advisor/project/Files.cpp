#include "advisor/project/Files.h"

#include "llvm/ADT/SmallString.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"

namespace fs = llvm::sys::fs;
namespace path = llvm::sys::path;

namespace tma {

std::string joinPath(llvm::StringRef Directory, llvm::StringRef Path) {
  if (path::is_absolute(Path))
    return Path.str();
  llvm::SmallString<256> Joined(Directory);
  if (!Path.empty())
    path::append(Joined, Path);
  return std::string(Joined);
}

std::string canonicalPath(llvm::StringRef Path) {
  llvm::SmallString<256> Result;
  if (fs::real_path(Path, Result)) {
    Result = Path;
    std::ignore = fs::make_absolute(Result);
    path::remove_dots(Result, /*remove_dot_dot=*/true);
  }
  return std::string(Result);
}

std::string canonicalPath(llvm::StringRef Directory, llvm::StringRef Path) {
  return canonicalPath(joinPath(Directory, Path));
}

std::string parentOf(llvm::StringRef Path) {
  return path::parent_path(Path).str();
}

std::vector<std::string> pathAndAncestors(llvm::StringRef Path) {
  std::vector<std::string> Chain;
  for (; !Path.empty() && Path != "/"; Path = path::parent_path(Path))
    Chain.push_back(Path.str());
  return Chain;
}

bool isWithin(llvm::StringRef Path, llvm::StringRef Directory) {
  return !Directory.empty() && Path.consume_front(Directory) &&
         (Path.empty() || Path.front() == '/' || Directory.back() == '/');
}

std::string commonDirectory(std::string Directory, llvm::StringRef Path) {
  while (!Directory.empty() && !isWithin(Path, Directory))
    Directory = parentOf(Directory);
  return Directory;
}

std::string relativeTo(llvm::StringRef Path, llvm::StringRef Directory) {
  return Path.drop_front(Directory.size()).ltrim('/').str();
}

bool holds(llvm::StringRef Directory, llvm::StringRef Name) {
  return fs::exists(joinPath(Directory, Name));
}

std::vector<std::string> namesIn(llvm::StringRef Directory) {
  std::vector<std::string> Names;
  std::error_code Failed;
  for (fs::directory_iterator Entry(Directory, Failed, false), End;
       !Failed && Entry != End; Entry.increment(Failed))
    Names.push_back(path::filename(Entry->path()).str());
  llvm::sort(Names);
  return Names;
}

std::string contentsOf(llvm::StringRef Path) {
  if (!fs::is_regular_file(Path))
    return "";
  const auto Buffer = llvm::MemoryBuffer::getFile(Path);
  return Buffer ? (*Buffer)->getBuffer().str() : "";
}

llvm::sys::TimePoint<> modifiedAt(llvm::StringRef Path) {
  fs::file_status Status;
  return fs::status(Path, Status) ? llvm::sys::TimePoint<>()
                                  : Status.getLastModificationTime();
}

} // namespace tma
