#include "clang-plugin/host/Isolation.h"

#include "llvm/Support/Errno.h"
#include "llvm/Support/ErrorHandling.h"

#include <csignal>
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

using namespace llvm;

namespace tma {
namespace {

/// It follows a whole result. The exit status is lost if SIGCHLD is ignored.
constexpr StringLiteral Seal = "\ndone\n";

/// The host's handlers would delete its output file and write a crash report.
void disownHandlers() {
  for (int Signal = 1; Signal < NSIG; ++Signal)
    std::signal(Signal, SIG_DFL);
  sigset_t None;
  sigemptyset(&None);
  sigprocmask(SIG_SETMASK, &None, nullptr);
  remove_fatal_error_handler();
  install_fatal_error_handler([](void *, const char *, bool) { _exit(1); });
  prctl(PR_SET_DUMPABLE, 0);
}

[[noreturn]] void serve(int Pipe, function_ref<std::string()> Work,
                        std::chrono::seconds Limit) noexcept {
  disownHandlers();
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  alarm(Limit.count());
  const int Nowhere = open("/dev/null", O_WRONLY);
  for (const int Stream : {STDOUT_FILENO, STDERR_FILENO})
    if (Stream != Pipe)
      dup2(Nowhere, Stream);
  raw_fd_ostream(Pipe, /*shouldClose=*/false) << Work() << Seal;
  _exit(0);
}

} // namespace

Expected<std::string> inIsolation(function_ref<std::string()> Work,
                                  std::chrono::seconds Limit) {
  const auto NotStarted = [] {
    return createStringError("could not start: " +
                             errnoAsErrorCode().message());
  };
  std::array<int, 2> Pipe{};
  if (pipe2(Pipe.data(), O_CLOEXEC) != 0)
    return NotStarted();
  const pid_t Child = fork();
  if (Child == 0)
    serve(Pipe[1], Work, Limit);
  Error Failure = Child < 0 ? NotStarted() : Error::success();
  close(Pipe[1]);
  SmallString<0> Result;
  consumeError(sys::fs::readNativeFileToEOF(Pipe[0], Result));
  close(Pipe[0]);
  if (Failure)
    return Failure;

  int Status = 0;
  sys::RetryAfterSignal(-1, waitpid, Child, &Status, 0);
  if (StringRef Whole = Result; Whole.consume_back(Seal))
    return Whole.str();
  return createStringError(WIFSIGNALED(Status) && WTERMSIG(Status) == SIGALRM
                               ? "took over " + Twine(Limit.count()) + " s"
                               : Twine("crashed"));
}

} // namespace tma
