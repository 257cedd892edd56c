// Owned file descriptors. All are close-on-exec.
#pragma once

#include "llvm/Support/Error.h"

#include <unistd.h>
#include <utility>

namespace tma {

class Descriptor {
public:
  Descriptor() = default;
  explicit Descriptor(int Number) : Number(Number) {}
  Descriptor(Descriptor &&Other) noexcept
      : Number(std::exchange(Other.Number, -1)) {}
  Descriptor &operator=(Descriptor Other) noexcept {
    std::swap(Number, Other.Number);
    return *this;
  }
  ~Descriptor() {
    if (Number >= 0)
      close(Number);
  }

  int get() const { return Number; }
  explicit operator bool() const { return Number >= 0; }
  /// A name under which this process can open the file anew.
  std::string path() const { return "/proc/self/fd/" + std::to_string(Number); }

private:
  int Number = -1;
};

struct Pipe {
  Descriptor Read, Write;
};

llvm::Expected<Pipe> makePipe();

/// A file without a name, which is gone however this process ends.
llvm::Expected<Descriptor> makeScratchFile();

/// "cannot WHAT: " and the meaning of errno.
llvm::Error cannot(const llvm::Twine &What);

} // namespace tma
