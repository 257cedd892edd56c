#include "advisor/project/discover/Locator.h"

#include "advisor/project/Files.h"
#include "profiler/profile/UserCode.h"

namespace fs = llvm::sys::fs;

namespace tma {
namespace {

std::string withoutDots(llvm::StringRef Path) {
  llvm::SmallString<256> Plain(Path);
  llvm::sys::path::remove_dots(Plain, /*remove_dot_dot=*/true);
  return std::string(Plain);
}

} // namespace

Locator::Locator(llvm::ArrayRef<std::string> Hints) {
  for (const std::string &Hint : Hints)
    llvm::append_range(Candidates, pathAndAncestors(Hint));
}

void Locator::search(llvm::StringRef RecordedFile) {
  const std::string Path = withoutDots(RecordedFile);
  const std::string Located = locate(RecordedFile);
  if (isSystemPath(Path) || (Located.starts_with('/') && fs::exists(Located)))
    return;
  // The longest tail that is found is the least likely to be a namesake.
  for (llvm::StringRef Tail = llvm::StringRef(Path).ltrim('/'); !Tail.empty();
       Tail = Tail.split('/').second) {
    for (const std::string &Directory : Candidates) {
      if (!fs::is_regular_file(joinPath(Directory, Tail)))
        continue;
      const llvm::StringRef Old = llvm::StringRef(Path).drop_back(Tail.size());
      Moves.emplace(Old.size() > 1 ? Old.drop_back() : Old, Directory);
      return;
    }
    // A relative path from a library's own debug info, such as libc's, must not
    // be matched by its file name alone.
    if (!Path.starts_with('/'))
      return;
  }
}

std::string Locator::locate(llvm::StringRef Recorded) const {
  const bool IsAbsolute = Recorded.starts_with('/');
  if (IsAbsolute && fs::exists(Recorded))
    return canonicalPath(Recorded);
  const std::string Path = withoutDots(Recorded);
  for (const auto &[Old, New] : llvm::reverse(Moves))
    if (Old.empty() ? !IsAbsolute : isWithin(Path, Old))
      return canonicalPath(New, relativeTo(Path, Old));
  return Path;
}

} // namespace tma
