#include "advisor/project/discover/Locator.h"

#include "advisor/project/Files.h"

namespace path = llvm::sys::path;

namespace tma {
namespace {

std::string withoutDots(llvm::StringRef Path) {
  llvm::SmallString<256> Plain(Path);
  path::remove_dots(Plain, /*remove_dot_dot=*/true);
  return std::string(Plain);
}

} // namespace

Locator::Locator(const SourceLocator &Search,
                 const std::set<std::string> &MainFiles) {
  // A library that was built elsewhere may have namesakes of the user's files.
  std::set<std::string> Taken;
  for (const std::string &File : MainFiles)
    Taken.insert(locate(File));

  for (const std::string &File : MainFiles) {
    std::string Old = withoutDots(File), New = Search.locate(File);
    if (Taken.contains(New) || locate(File) == New)
      continue;
    if (!Old.starts_with('/')) {
      const std::string Top = Search.locateDirectory(".", Old);
      if (canonicalPath(Top, Old) == New)
        Moves.emplace("", Top);
      continue;
    }
    while (Old != "/" && path::filename(Old) == path::filename(New))
      std::tie(Old, New) = std::pair(parentOf(Old), parentOf(New));
    Moves.emplace(Old, New);
  }
}

std::string Locator::locate(llvm::StringRef Recorded) const {
  const bool IsAbsolute = Recorded.starts_with('/');
  if (IsAbsolute && llvm::sys::fs::exists(Recorded))
    return canonicalPath(Recorded);
  std::string Path = withoutDots(Recorded);
  for (const auto &[Old, New] : llvm::reverse(Moves))
    if (Old.empty() ? !IsAbsolute : isWithin(Path, Old))
      return canonicalPath(New, relativeTo(Path, Old));
  return Path;
}

} // namespace tma
