#include "advisor/cli/Commands.h"

namespace tma {

llvm::Expected<int> optimizeCommand(const Arguments &) {
  return llvm::createStringError("`optimize` is not written yet");
}

} // namespace tma
