#include "advisor/cli/Commands.h"

namespace tma {

llvm::Expected<int> mergeCommand(const Arguments &) {
  return llvm::createStringError("`merge` is not written yet");
}

} // namespace tma
