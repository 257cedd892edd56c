#include "advisor/cli/Commands.h"
#include "advisor/cli/Saving.h"
#include "advisor/cli/Session.h"

using namespace llvm;

namespace tma {

Expected<int> recordCommand(const Arguments &Args) {
  if (Error Failure = checkProfileOutput(Args.Output, Args.Operands))
    return Failure;
  Expected<Profile> Recorded = recordProgram(Args);
  if (!Recorded)
    return Recorded.takeError();
  if (Error Failure = saveAndTell(*Recorded, Args))
    return Failure;
  return Recorded->Recorded.ExitStatus;
}

} // namespace tma
