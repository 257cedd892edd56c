#include "advisor/project/rebuild/Step.h"

#include "advisor/project/Files.h"

#include "llvm/Support/Regex.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

namespace tma {
namespace {

std::vector<std::string> buildSettings(const std::string &Directory) {
  constexpr unsigned FirstPrivatePort = 49152, PrivatePorts = 16384;
  // So that __TIME__ does not tell two variants apart.
  static const std::string Now = std::to_string(std::time(nullptr));
  const char *Epoch = std::getenv("SOURCE_DATE_EPOCH");
  return {"PWD=" + Directory, "SOURCE_DATE_EPOCH=" + (Epoch ? Epoch : Now),
          // Not those of a make that runs this program.
          "MAKEFLAGS=", "MAKELEVEL=",
          // Our own plugin has nothing to say to a trial.
          "TMA_DISABLE=1",
          // A cache is of no use in a view. A server that is already running
          // would compile the real files, and write to the real tree.
          "CCACHE_DISABLE=1",
          "SCCACHE_SERVER_PORT=" +
              std::to_string(FirstPrivatePort + getpid() % PrivatePorts)};
}

llvm::StringRef firstComplaint(llvm::StringRef Output) {
  static const llvm::Regex Complaint(
      "error:|BOLT-ERROR|during [A-Z]+ pass|undefined reference|cannot "
      "find|not found|\\*\\*\\*");
  for (const llvm::StringRef Line : llvm::split(Output, '\n'))
    if (Complaint.match(Line))
      return Line.trim();
  Output = Output.trim();
  return Output.substr(Output.rfind('\n') + 1);
}

/// CMake and Meson have compilers write colours even to a file.
std::string withoutEscapes(llvm::StringRef Text) {
  std::string Plain;
  while (!Text.empty()) {
    Plain += Text.split('\x1b').first;
    Text = Text.split('\x1b').second.drop_until(llvm::isAlpha).substr(1);
  }
  return Plain;
}

} // namespace

llvm::Expected<Transcript> runCaptured(View &Files, Invocation Command) {
  const int Log = memfd_create("output", MFD_CLOEXEC);
  if (Log < 0)
    return llvm::errorCodeToError(llvm::errnoAsErrorCode());
  fcntl(Log, F_SETFL, O_APPEND);
  Command.Streams = {-1, Log, Log};
  llvm::append_range(Command.Environment, buildSettings(Command.Directory));
  llvm::Expected<Outcome> Ended = Files.run(Command);
  const std::string Output = contentsOf("/proc/self/fd/" + std::to_string(Log));
  close(Log);
  if (!Ended)
    return Ended.takeError();
  return Transcript{std::move(*Ended), withoutEscapes(Output)};
}

llvm::Error runStep(View &Files, Words Arguments, std::string Directory) {
  const std::string Name =
      Arguments.front() == "/bin/sh" ? Arguments.back() : Arguments.front();
  llvm::Expected<Transcript> Ran =
      runCaptured(Files, {std::move(Arguments), std::move(Directory)});
  if (!Ran)
    return Ran.takeError();
  if (Ran->Ended.ExitStatus == 0)
    return llvm::Error::success();
  const llvm::StringRef Complaint = firstComplaint(Ran->Output);
  return failure("`{0}` failed: {1}", Name,
                 Complaint.empty()
                     ? "exit status " + std::to_string(Ran->Ended.ExitStatus)
                     : Complaint.str());
}

} // namespace tma
