#include "advisor/cli/Output.h"

#include "advisor/cli/Annotating.h"
#include "advisor/cli/Console.h"
#include "advisor/report/Writers.h"
#include "rules/advice/Advise.h"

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

Error writeTo(raw_fd_ostream &Out, const Report &R, const Profile &P,
              const Arguments &Args) {
  // The other forms hold the warnings too, and must have stderr to themselves.
  const bool Seen =
      Args.Form == Format::Text
          ? Args.Output.empty() || Out.is_displayed()
          : Args.Form != Format::Patch && &Out == &standardError() &&
                !(Args.Form == Format::Html && Out.is_displayed());
  if (!Seen)
    for (const std::string &Warning : R.Warnings)
      tell(Severity::Warning, Warning);

  switch (Args.Form) {
  case Format::Text:
    writeText(R, Out);
    break;
  case Format::Json:
    writeJson(R, Out);
    break;
  case Format::Sarif:
    writeSarif(R, describeRules(Args.Rules), TMA_VERSION, Out);
    break;
  case Format::Yaml:
    writeYaml(R, Out);
    break;
  case Format::Patch:
    return writePatch(R, Out);
  case Format::Html:
    return writePage(R, P, Args, Out);
  }
  return Error::success();
}

} // namespace

Error writeOutput(const Arguments &Args, raw_fd_ostream &Default,
                  function_ref<Error(raw_fd_ostream &)> Write) {
  if (Args.Output.empty() || Args.Output == "-")
    return Write(Args.Output.empty() ? Default : standardOutput());

  std::error_code Failure;
  raw_fd_ostream File(Args.Output, Failure);
  if (Failure)
    return createStringError(
        "cannot write " + Args.Output + ": " + Failure.message() +
        (Args.runsProgram() ? "; `tma-advise report` gives the report again"
                            : ""));
  File.enable_colors(false);
  Error Written = Write(File);
  return joinErrors(std::move(Written), finish(File, Args.Output));
}

Error writeReport(const Report &R, const Profile &P, const Arguments &Args,
                  raw_fd_ostream &Default) {
  return writeOutput(Args, Default, [&](raw_fd_ostream &Out) {
    return writeTo(Out, R, P, Args);
  });
}

} // namespace tma
