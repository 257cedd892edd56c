#include "advisor/cli/Commands.h"
#include "advisor/cli/Console.h"
#include "advisor/cli/Output.h"
#include "advisor/diff/Comparison.h"
#include "advisor/project/Files.h"
#include "profiler/profile/ProfileFile.h"

#include "llvm/Support/FileSystem.h"

#include <unistd.h>

using namespace llvm;

namespace tma {
namespace {

/// Apart from 1, which says that there was no verdict.
constexpr int TooSlowStatus = 2;

Expected<NamedProfile> load(const std::string &Path) {
  if (sys::fs::is_directory(Path))
    return failure("{0} is a directory; `tma-advise merge` makes one profile "
                   "of the runs in it",
                   Path);
  NamedProfile Named{Path};
  if (Error Failure = loadProfile(Path).moveInto(Named.Contents))
    return Failure;
  return Named;
}

Expected<Comparison> compareFiles(ArrayRef<std::string> Paths) {
  Expected<NamedProfile> Before = load(Paths[0]);
  if (!Before)
    return Before.takeError();
  Expected<NamedProfile> After = load(Paths[1]);
  if (!After)
    return After.takeError();
  return compare(*Before, *After);
}

} // namespace

Expected<int> diffCommand(const Arguments &Args) {
  if (Error Failure = checkOutput(Args.Output, Args.Operands))
    return Failure;
  Expected<Comparison> C = compareFiles(Args.Operands);
  if (!C)
    return C.takeError();
  std::optional<Gate> Verdict;
  if (Args.FailAbove)
    if (Error Failure = judge(*C, *Args.FailAbove).moveInto(Verdict))
      return Failure;

  const auto Write = [&](raw_fd_ostream &Out) {
    if (Args.Form == Format::Json)
      writeJson(*C, Verdict, Out);
    else
      writeText(*C, Verdict, workingDirectory(),
                Out.is_displayed()
                    ? std::optional(terminalColumns(STDOUT_FILENO))
                    : std::nullopt,
                Out);
    // A job's log should say why it failed.
    if (Args.Form == Format::Json || &Out != &standardOutput()) {
      for (const std::string &Warning : C->Warnings)
        tell(Severity::Warning, Warning);
      if (Verdict && Verdict->Result != Gate::Outcome::Pass)
        tell(Severity::Note, "the check " + describe(*Verdict, *C));
    }
    return Error::success();
  };
  if (Error Failure = writeOutput(Args, standardOutput(), Write))
    return Failure;
  return Verdict && Verdict->Result == Gate::Outcome::Fail ? TooSlowStatus : 0;
}

} // namespace tma
