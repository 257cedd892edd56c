#include "profiler/profile/ReplaceFile.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FileUtilities.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Process.h"

using namespace llvm;

namespace tma {
namespace {

std::error_code writeAndClose(int Descriptor, StringRef Bytes) {
  raw_fd_ostream Out(Descriptor, /*shouldClose=*/true);
  Out << Bytes;
  Out.close();
  const std::error_code Failure = Out.error();
  Out.clear_error();
  return Failure;
}

} // namespace

// Not llvm::writeToOutput: its file is readable by all, and it installs signal
// handlers, which would change what the programs that we run later inherit.
std::error_code replaceFile(StringRef Path, StringRef Bytes, unsigned Mode) {
  int Descriptor = -1;
  if (sys::fs::exists(Path) && !sys::fs::is_regular_file(Path)) {
    const std::error_code Failure = sys::fs::openFileForWrite(Path, Descriptor);
    return Failure ? Failure : writeAndClose(Descriptor, Bytes);
  }
  SmallString<256> Target;
  if (sys::fs::real_path(Path, Target))
    Target = Path;
  const std::string Temporary =
      formatv("{0}.{1:x-}.tmp", Target, sys::Process::GetRandomNumber());
  if (const std::error_code Failure = sys::fs::openFileForWrite(
          Temporary, Descriptor, sys::fs::CD_CreateNew, sys::fs::OF_None, Mode))
    return Failure;
  const FileRemover UnlessRenamed(Temporary);
  const std::error_code Failure = writeAndClose(Descriptor, Bytes);
  return Failure ? Failure : sys::fs::rename(Temporary, Target);
}

} // namespace tma
