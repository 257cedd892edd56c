#include "advisor/cli/Commands.h"
#include "advisor/cli/Console.h"
#include "advisor/cli/Saving.h"
#include "profiler/collect/perf_data/Import.h"

using namespace llvm;

namespace tma {

Expected<int> importCommand(const Arguments &Args) {
  std::vector<std::string> Inputs = Args.Operands;
  append_range(Inputs, Args.Binaries);
  if (Error Failure = checkProfileOutput(Args.Output, Inputs))
    return Failure;
  Expected<Profile> Imported = [&] {
    ProgressLine Line;
    Line.show("reading " + join(Args.Operands, ", "));
    return importRecordings({Args.Operands, Args.Binaries});
  }();
  if (!Imported)
    return Imported.takeError();
  if (Error Failure = saveAndTell(*Imported, Args))
    return Failure;
  return 0;
}

} // namespace tma
