#include "advisor/verify/rerun/Descriptor.h"

#include "llvm/ADT/SmallString.h"
#include "llvm/Support/FileSystem.h"

#include <fcntl.h>

using namespace llvm;

namespace tma {

Error cannot(const Twine &What) {
  const std::error_code Cause = errnoAsErrorCode();
  return createStringError("cannot " + What + ": " + Cause.message());
}

Expected<Pipe> makePipe() {
  int Ends[2];
  if (pipe2(Ends, O_CLOEXEC))
    return cannot("make a pipe");
  return Pipe{Descriptor(Ends[0]), Descriptor(Ends[1])};
}

Expected<Descriptor> makeScratchFile() {
  int Number = -1;
  SmallString<64> Path;
  if (sys::fs::createTemporaryFile("tma", "", Number, Path))
    return cannot("make a temporary file (set TMPDIR to use another place)");
  unlink(Path.c_str());
  return Descriptor(Number);
}

} // namespace tma
