#include "advisor/cli/Console.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"

#include <sys/ioctl.h>
#include <unistd.h>

using namespace llvm;
namespace fs = llvm::sys::fs;

namespace tma {
namespace {

bool takesEscapes(int Descriptor) {
  return isatty(Descriptor) &&
         sys::Process::GetEnv("TERM").value_or("") != "dumb";
}

raw_fd_ostream &withColours(raw_fd_ostream &Stream, int Descriptor) {
  Stream.enable_colors(takesEscapes(Descriptor) &&
                       sys::Process::GetEnv("NO_COLOR").value_or("").empty());
  return Stream;
}

std::error_code writability(StringRef Path) {
  if (fs::is_directory(Path))
    return std::make_error_code(std::errc::is_a_directory);
  if (fs::exists(Path))
    return fs::access(Path, fs::AccessMode::Write);
  const StringRef Parent = sys::path::parent_path(Path);
  return fs::access((Parent.empty() ? "." : Parent) + "/.",
                    fs::AccessMode::Write);
}

} // namespace

raw_fd_ostream &standardOutput() {
  static raw_fd_ostream &Stream = withColours(outs(), STDOUT_FILENO);
  return Stream;
}

raw_fd_ostream &standardError() {
  static raw_fd_ostream &Stream = withColours(errs(), STDERR_FILENO);
  return Stream;
}

unsigned terminalColumns(int Descriptor) {
  constexpr unsigned Narrowest = 40;
  winsize Size{};
  ioctl(Descriptor, TIOCGWINSZ, &Size);
  return Size.ws_col >= Narrowest ? Size.ws_col : DefaultColumns;
}

Error finish(raw_fd_ostream &Stream, StringRef Name) {
  Stream.flush();
  const std::error_code Failure = Stream.error();
  // Otherwise LLVM aborts when it destroys the stream.
  Stream.clear_error();
  if (Failure)
    return createStringError("cannot write " + Name + ": " + Failure.message());
  return Error::success();
}

void tell(Severity Level, const Twine &Message) {
  writeMessage(standardError(), Level, Message);
}

std::string workingDirectory() {
  SmallString<128> Path;
  return fs::real_path(".", Path) ? "" : Path.str().str();
}

Error checkOutput(StringRef Path, ArrayRef<std::string> Inputs) {
  if (Path.empty() || Path == "-")
    return Error::success();
  if (const std::error_code Failure = writability(Path))
    return createStringError("cannot write " + Path + ": " + Failure.message() +
                             "; name another file with -o");
  for (const std::string &Input : Inputs)
    if (fs::is_regular_file(Path) && fs::equivalent(Path, Input))
      return createStringError("-o would overwrite " + Input +
                               ", which this command uses; name another file");
  return Error::success();
}

void ProgressLine::show(StringRef Activity) {
  const std::lock_guard Guard(Lock);
  if ((Activity.empty() && !Showing) || !takesEscapes(STDERR_FILENO) ||
      tcgetpgrp(STDERR_FILENO) != getpgrp())
    return;
  Showing = !Activity.empty();
  standardError() << "\r\033[K";
  if (Showing)
    standardError() << Styled(Style::Faint,
                              clipped(("tma-advise: " + Activity).str(),
                                      terminalColumns(STDERR_FILENO) - 1));
}

} // namespace tma
