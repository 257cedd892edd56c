#include "advisor/cli/Commands.h"
#include "advisor/cli/Console.h"
#include "advisor/report/Names.h"
#include "advisor/store/Store.h"
#include "profiler/export/Export.h"
#include "profiler/profile/ProfileFile.h"
#include "profiler/profile/ReplaceFile.h"

#include "llvm/ADT/StringSwitch.h"

using namespace llvm;

namespace tma {
namespace {

/// What to type next.
std::string useOf(const Exported &Made, ExportFormat To,
                  const std::string &Path) {
  std::vector<std::string> Words;
  if (To == ExportFormat::Bolt) {
    const std::string Binary = pathFrom(workingDirectory(), Made.Binaries[0]);
    Words = {"llvm-bolt", Binary, "-o", Binary + ".bolt", "-data=" + Path};
  } else if (To == ExportFormat::Pprof) {
    Words = {"pprof", "-top", Path};
  } else {
    Words = {(To == ExportFormat::Gcc ? "-fauto-profile="
                                      : "-fprofile-sample-use=") +
             Path};
  }
  append_range(Words, Made.Flags);
  return (Words[0].starts_with('-') ? "Compile with: " : "Next: ") +
         shellLine(Words);
}

} // namespace

Expected<int> exportCommand(const Arguments &Args) {
  std::string Path = Args.Input;
  if (Path.empty())
    if (Error Failure = newestProfile(workingDirectory()).moveInto(Path))
      return Failure;
  Expected<Profile> Recorded = loadProfile(Path);
  if (!Recorded)
    return Recorded.takeError();
  std::vector<std::string> Inputs = Args.Binaries;
  Inputs.push_back(Path);
  for (const Module &M : Recorded->Modules)
    Inputs.push_back(M.Path);
  if (Error Failure = checkOutput(Args.Output, Inputs))
    return Failure;

  const auto To = StringSwitch<ExportFormat>(Args.To)
                      .Case("bolt", ExportFormat::Bolt)
                      .Case("clang", ExportFormat::Clang)
                      .Case("gcc", ExportFormat::Gcc)
                      .Default(ExportFormat::Pprof);
  Expected<Exported> Made = exportProfile(*Recorded, To, Args.Binaries);
  if (!Made)
    return Made.takeError();
  for (const std::string &Warning : Made->Warnings)
    tell(Severity::Warning, Warning);
  if (Args.Output == "-") {
    standardOutput() << Made->Bytes;
    return 0;
  }
  if (const auto Failure = replaceFile(Args.Output, Made->Bytes, 0666))
    return createStringError("cannot write " + Args.Output + ": " +
                             Failure.message());
  standardError() << printable("Wrote " + Args.Output + ". " +
                               useOf(*Made, To, Args.Output))
                  << '\n';
  return 0;
}

} // namespace tma
