// The default command: record, then report.
#include "advisor/cli/Advising.h"
#include "advisor/cli/Commands.h"
#include "advisor/cli/Console.h"

using namespace llvm;

namespace tma {

Expected<int> runCommand(const Arguments &Args) {
  if (Error Failure = joinErrors(checkOutput(Args.Output, Args.Operands),
                                 validate(Args.Verifying)))
    return Failure;

  Expected<Session> S = Session::record(Args);
  if (!S)
    return S.takeError();
  if (Error Failure = S->keepProfile().takeError())
    S->Warnings.push_back(toString(std::move(Failure)));
  return adviseOn(*S, Args, standardError());
}

} // namespace tma
