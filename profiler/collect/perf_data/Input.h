// A file or a pipe, read from front to back through a small buffer.
#pragma once

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"

#include <memory>
#include <vector>

namespace tma::perf {

class Input {
public:
  /// "-" is standard input.
  static llvm::Expected<std::unique_ptr<Input>> open(llvm::StringRef Path);
  Input(const Input &) = delete;
  ~Input();

  /// The next bytes: fewer than asked for only at the end. They stay valid
  /// until the next call of peek() or seek().
  llvm::ArrayRef<uint8_t> peek(size_t Count) {
    if (Filled - Begin < Count)
      fill(Count);
    return llvm::ArrayRef(Buffer).slice(Begin, std::min(Count, Filled - Begin));
  }
  /// False if the end comes first.
  bool skip(uint64_t Count) {
    if (Count > Filled - Begin)
      return skipFar(Count);
    Begin += Count;
    return true;
  }
  uint64_t position() const { return BufferAt + Begin; }

  /// Allows seek(). A pipe, of which nothing may have been skipped yet, is
  /// copied to a temporary file.
  llvm::Error makeSeekable();
  void seek(uint64_t Position);
  /// Of reading, which otherwise looks like the end.
  std::error_code failure() const { return Failure; }

private:
  explicit Input(int Descriptor) : Descriptor(Descriptor) {}
  void fill(size_t Count);
  bool skipFar(uint64_t Count);

  int Descriptor;
  std::vector<uint8_t> Buffer;
  /// The position of the buffer's first byte.
  uint64_t BufferAt = 0;
  size_t Begin = 0;
  size_t Filled = 0;
  std::error_code Failure;
};

} // namespace tma::perf
