#include "profiler/binary/SourceLocator.h"

#include "profiler/profile/UserCode.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace tma {

SourceLocator::SourceLocator(std::initializer_list<StringRef> Near) {
  for (StringRef Root : Near)
    for (; Root.size() > 1; Root = sys::path::parent_path(Root))
      if (!is_contained(Roots, Root))
        Roots.emplace_back(Root);
}

std::string SourceLocator::Move::apply(StringRef Path) const {
  SmallString<256> Moved(Path);
  if (!New.empty() && (Path + "/").str().starts_with(Old))
    Moved = {New, "/", Path.substr(Old.size())};
  SmallString<256> Real;
  if (sys::path::is_absolute(Moved) && !sys::fs::real_path(Moved, Real))
    return std::string(Real);
  sys::path::remove_dots(Moved, /*remove_dot_dot=*/true);
  return std::string(Moved);
}

// The longest end of the path that exists under some root wins.
SourceLocator::Move SourceLocator::findMove(StringRef Named) const {
  if (sys::path::is_absolute(Named) &&
      (sys::fs::exists(Named) || isSystemPath(Named)))
    return {};
  for (StringRef End = Named; !End.empty(); End = End.split('/').second)
    for (const std::string &Root : Roots)
      if (sys::fs::is_regular_file(Root + "/" + End))
        return {Named.drop_back(End.size()), Root};
  return {};
}

std::string SourceLocator::locate(StringRef Named) const {
  return findMove(Named).apply(Named);
}

std::string SourceLocator::locateDirectory(StringRef Directory,
                                           StringRef NamedFile) const {
  return findMove(NamedFile).apply(Directory);
}

} // namespace tma
