#include "advisor/cli/Commands.h"

namespace tma {

llvm::Expected<int> exportCommand(const Arguments &) {
  return llvm::createStringError("`export` is not written yet");
}

} // namespace tma
