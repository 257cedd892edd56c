#include "advisor/cli/Annotating.h"

#include "advisor/cli/Console.h"
#include "advisor/cli/Output.h"
#include "advisor/html/Html.h"
#include "advisor/report/Names.h"
#include "advisor/store/Store.h"
#include "profiler/export/RecordedBinary.h"

using namespace llvm;

namespace tma {

Error checkBinaries(const Profile &P, const Arguments &Args) {
  for (const std::string &Path : Args.Binaries)
    if (Error Failure = RecordedBinary::open(P, Path).takeError())
      return Failure;
  return Error::success();
}

Error annotate(const Session &S, const Arguments &Args) {
  const CostMap Costs(S.Recorded);
  auto Functions = findFunction(Costs, *Args.Annotate, workingDirectory());
  if (!Functions)
    return Functions.takeError();
  Annotator Lister(Costs, {workingDirectory(), Args.Binaries});
  return writeOutput(Args, standardOutput(), [&](raw_fd_ostream &Out) {
    ListSeparator Blank("\n");
    for (const CostMap::Function *F : *Functions)
      writeListing(Lister.list(*F), Out << Blank);
    return Error::success();
  });
}

Error writePage(const Report &R, const Profile &P, const Arguments &Args,
                raw_fd_ostream &Out) {
  const auto Write = [&](raw_ostream &To) {
    writeHtml(R, P, Args.Binaries, To);
    return Error::success();
  };
  if (!Out.is_displayed() || !Args.Output.empty())
    return Write(Out);

  Expected<Store> Kept = Store::create(R.Root);
  const std::string Path = Kept ? Kept->directory() + "/report.html" : "";
  if (Error Failure = Kept ? writeToOutput(Path, Write) : Kept.takeError())
    return createStringError(toString(std::move(Failure)) +
                             "; `tma-advise report --format html -o FILE` "
                             "writes the page elsewhere");
  tell(Severity::Note, "the report is in " + pathFrom(R.Directory, Path) +
                           "; open it in a browser");
  return Error::success();
}

} // namespace tma
