// No llvm::InitLLVM here: it changes signal dispositions, and the program that
// we start must inherit the ones that the user gave us.
#include "advisor/cli/Commands.h"
#include "advisor/cli/Console.h"

using namespace llvm;

namespace tma {
namespace {

Expected<int> dispatch(const Arguments &Args) {
  switch (Args.Action) {
  case Subcommand::Run:
    return runCommand(Args);
  case Subcommand::Record:
    return recordCommand(Args);
  case Subcommand::Import:
    return importCommand(Args);
  case Subcommand::Report:
    return reportCommand(Args);
  case Subcommand::Export:
    return exportCommand(Args);
  case Subcommand::Optimize:
    return optimizeCommand(Args);
  case Subcommand::Merge:
    return mergeCommand(Args);
  case Subcommand::Diff:
    return diffCommand(Args);
  case Subcommand::Lsp:
    return lspCommand(Args);
  case Subcommand::Explain:
    return explainCommand(Args);
  case Subcommand::Machine:
    return machineCommand(Args);
  case Subcommand::Doctor:
    return doctorCommand();
  }
  llvm_unreachable("unknown subcommand");
}

/// Tells the user, and returns the exit status.
int fail(Error Failure, int Status) {
  handleAllErrors(std::move(Failure), [&](const ErrorInfoBase &Info) {
    tell(Severity::Error, Info.message());
    if (Info.isA<LaunchError>())
      Status = static_cast<const LaunchError &>(Info).ExitStatus;
  });
  return Status;
}

int execute(std::vector<std::string> Words) {
  const std::variant<Arguments, int> Parsed = parseArguments(std::move(Words));
  const auto *Args = std::get_if<Arguments>(&Parsed);
  Expected<int> Status = Args ? dispatch(*Args) : *std::get_if<int>(&Parsed);
  if (Error Failure =
          joinErrors(Status.takeError(), finish(standardOutput(), "to stdout")))
    return fail(std::move(Failure), Args ? Args->failureStatus() : 1);
  return *Status;
}

} // namespace
} // namespace tma

int main(int Count, char **Words) {
  const int Status = tma::execute({Words + 1, Words + Count});
  // There is nowhere to say that stderr failed.
  tma::standardError().clear_error();
  return Status;
}
