#include "profiler/collect/perf_data/Input.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Errno.h"
#include "llvm/Support/FileSystem.h"

#include <fcntl.h>
#include <unistd.h>

using namespace llvm;

namespace tma::perf {
namespace {

constexpr size_t ChunkBytes = size_t{256} << 10;

} // namespace

Expected<std::unique_ptr<Input>> Input::open(StringRef Path) {
  const int Descriptor = Path == "-"
                             ? dup(STDIN_FILENO)
                             : ::open(Path.str().c_str(), O_RDONLY | O_CLOEXEC);
  if (Descriptor >= 0)
    return std::unique_ptr<Input>(new Input(Descriptor));
  const std::error_code Why = errnoAsErrorCode();
  return createStringError(
      Why.message() +
      (Why == std::errc::permission_denied
           ? "; perf lets only the user who recorded read it, so `chown` it"
           : ""));
}

Input::~Input() { close(Descriptor); }

void Input::fill(size_t Count) {
  Buffer.erase(Buffer.begin(), Buffer.begin() + static_cast<ptrdiff_t>(Begin));
  BufferAt += Begin;
  Filled -= std::exchange(Begin, 0);
  // It grows only as bytes arrive, whatever size a damaged file claims.
  while (Filled < Count) {
    Buffer.resize(Filled + ChunkBytes);
    const ssize_t Got = sys::RetryAfterSignal(-1, read, Descriptor,
                                              &Buffer[Filled], ChunkBytes);
    if (Got < 0)
      Failure = errnoAsErrorCode();
    if (Got <= 0)
      return;
    Filled += Got;
  }
}

bool Input::skipFar(uint64_t Count) {
  while (Count > Filled - Begin) {
    Count -= Filled - Begin;
    Begin = Filled;
    if (peek(1).empty())
      return false;
  }
  Begin += Count;
  return true;
}

Error Input::makeSeekable() {
  if (lseek(Descriptor, 0, SEEK_CUR) == static_cast<off_t>(Filled))
    return Error::success();
  int Copy = -1;
  SmallString<128> Path;
  std::error_code Why =
      sys::fs::createTemporaryFile("tma-import", "data", Copy, Path);
  if (!Why) {
    Why = sys::fs::remove(Path);
    raw_fd_ostream Out(Copy, /*shouldClose=*/false, /*unbuffered=*/true);
    for (ArrayRef<uint8_t> Part;
         !Out.has_error() && !(Part = peek(ChunkBytes)).empty();
         skip(Part.size()))
      Out << toStringRef(Part);
    Why = Why ? Why : Out.error();
    Out.clear_error();
    close(std::exchange(Descriptor, Copy));
    seek(0);
  }
  return Why ? createStringError("it cannot be copied to a temporary file: " +
                                 Why.message() + "; save it, and name the file")
             : Error::success();
}

void Input::seek(uint64_t Position) {
  if (lseek(Descriptor, static_cast<off_t>(Position), SEEK_SET) < 0)
    lseek(Descriptor, 0, SEEK_END);
  BufferAt = Position;
  Begin = Filled = 0;
}

} // namespace tma::perf
