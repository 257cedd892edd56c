#include "advisor/cli/Commands.h"
#include "advisor/cli/Console.h"
#include "advisor/report/Writers.h"
#include "profiler/collect/machine/MeasuredHost.h"

namespace tma {

llvm::Expected<int> machineCommand(const Arguments &Args) {
  const Machine Host =
      measuredHost(Args.Refresh ? Measuring::Afresh : Measuring::UnlessGood);
  (Args.Form == Format::Json ? writeMachineJson
                             : writeMachineText)(Host, standardOutput());
  return 0;
}

} // namespace tma
