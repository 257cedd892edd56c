#include "advisor/cli/Output.h"

#include "advisor/cli/Console.h"
#include "advisor/report/Writers.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace tma {
namespace {

Error writePatch(const Report &R, raw_fd_ostream &Out) {
  Expected<Patch> Made = makePatch(R);
  if (!Made)
    return Made.takeError();
  for (const std::string &Omission : Made->Omissions)
    tell(Severity::Note, Omission);
  if (Made->Text.empty())
    tell(Severity::Note, "the patch is empty: there is no fix to apply");
  else if (Made->Directory != R.Directory)
    tell(Severity::Note, "apply the patch in " + Made->Directory);

  if (!Out.is_displayed()) {
    Out << Made->Text;
    return Error::success();
  }
  for (const StringRef Line : split(StringRef(Made->Text).rtrim('\n'), '\n'))
    Out << printable(Line.rtrim('\r')) << '\n';
  return Error::success();
}

Error writeTo(raw_fd_ostream &Out, const Report &R, const Arguments &Args) {
  const bool Seen = Args.Form == Format::Text
                        ? Args.Output.empty() || Out.is_displayed()
                        : Args.Form == Format::Json && &Out == &standardError();
  if (!Seen)
    for (const std::string &Warning : R.Warnings)
      tell(Severity::Warning, Warning);

  if (Args.Form == Format::Patch)
    return writePatch(R, Out);
  (Args.Form == Format::Json ? writeJson : writeText)(R, Out);
  return Error::success();
}

} // namespace

Error writeReport(const Report &R, const Arguments &Args,
                  raw_fd_ostream &Default) {
  if (Args.Output.empty() || Args.Output == "-")
    return writeTo(Args.Output.empty() ? Default : standardOutput(), R, Args);

  std::error_code Failure;
  raw_fd_ostream File(Args.Output, Failure);
  if (Failure)
    return createStringError("cannot write " + Args.Output + ": " +
                             Failure.message() +
                             "; `tma-advise report` gives the report again");
  File.enable_colors(false);
  Error Written = writeTo(File, R, Args);
  return joinErrors(std::move(Written), finish(File, Args.Output));
}

} // namespace tma
