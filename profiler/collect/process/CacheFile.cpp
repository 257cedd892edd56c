#include "profiler/collect/process/CacheFile.h"

#include "profiler/collect/process/ProcFs.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/xxhash.h"

#include <fstream>
#include <unistd.h>

using namespace llvm;

namespace tma {
namespace {

std::string headerFor(StringRef Format, StringRef Body) {
  return formatv("{0} {1:x-16}", Format, xxh3_64bits(Body));
}

} // namespace

std::string cachePath(const Twine &Name) {
  SmallString<128> Path;
  if (sys::path::cache_directory(Path))
    sys::path::append(Path, "tma-advise", Name);
  return std::string(Path);
}

std::optional<std::string> readCacheFile(const std::string &Path,
                                         StringRef Format) {
  const std::string File =
      sys::fs::is_regular_file(Path) ? readProcFile(Path) : "";
  const auto [Header, Body] = StringRef(File).split('\n');
  if (Header != headerFor(Format, Body))
    return std::nullopt;
  return Body.str();
}

// Whoever reads it half written finds it damaged. To rename over the old file,
// or to truncate it, would make ext4 write to the disk at once.
void writeCacheFile(const std::string &Path, StringRef Format, StringRef Body) {
  if (sys::fs::create_directories(sys::path::parent_path(Path)))
    return;
  unlink(Path.c_str());
  std::ofstream(Path) << headerFor(Format, Body) << '\n'
                      << std::string_view(Body);
}

} // namespace tma
