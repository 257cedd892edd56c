#include "profiler/collect/Child.h"

#include "llvm/Support/Errno.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Program.h"

#include <atomic>
#include <fcntl.h>
#include <filesystem>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

using namespace llvm;
using namespace std::chrono;

namespace tma {
namespace {

constexpr int ForwardedSignals[] = {SIGHUP,  SIGINT,  SIGQUIT, SIGTERM,
                                    SIGUSR1, SIGUSR2, SIGALRM};

std::atomic<pid_t> Recipient = 0;

void forward(int Signal, siginfo_t *Info, void * /*Context*/) {
  const int SavedErrno = errno;
  // A terminal sends Ctrl-C to the program as well, and so does a program that
  // signals its own process group.
  const bool Received = Info->si_code == SI_KERNEL
                            ? Signal == SIGINT || Signal == SIGQUIT
                            : Info->si_pid == Recipient;
  if (const pid_t Process = Recipient; Process && !Received)
    kill(Process, Signal);
  errno = SavedErrno;
}

struct Failure {
  bool InSetup;
  int Code;
};

bool redirect(std::array<int, 3> Streams) {
  // By way of copies, since one stream's source may be another's target.
  for (const auto &[Target, Source] : enumerate(Streams))
    if (Source != int(Target))
      Source = fcntl(Source, F_DUPFD_CLOEXEC, 3);
  for (const auto &[Target, Source] : enumerate(Streams))
    if (Source != int(Target) && dup2(Source, int(Target)) < 0)
      return false;
  return true;
}

const std::string &fileToRun(const Launch &Program) {
  return Program.Executable.empty() ? Program.Command[0] : Program.Executable;
}

/// Runs between fork and exec, so it must not allocate.
[[noreturn]] void becomeProgram(const Launch &Program, char *const *Arguments,
                                int Channel) {
  char Word = 0;
  if (sys::RetryAfterSignal(-1, read, Channel, &Word, 1) == 1) {
    const bool Ready =
        redirect(Program.Streams) &&
        (Program.Directory.empty() || chdir(Program.Directory.c_str()) == 0);
    if (Ready)
      execvp(fileToRun(Program).c_str(), Arguments);
    const Failure Why = {!Ready, errno};
    send(Channel, &Why, sizeof Why, MSG_NOSIGNAL);
  }
  _exit(LaunchError::OurFault);
}

Error explain(const std::string &File, Failure Why) {
  const auto Fail = [&](LaunchError::Status Status, const Twine &Cause) {
    return make_error<LaunchError>(
        Status, formatv("cannot run '{0}': {1}", File, Cause));
  };
  const bool IsPath = StringRef(File).contains('/');
  if (Why.InSetup)
    return Fail(LaunchError::OurFault, sys::StrError(Why.Code));
  if (Why.Code == EACCES && sys::fs::is_directory(File))
    return Fail(LaunchError::CannotRun, "it is a directory");
  if (Why.Code == EACCES && sys::fs::exists(File) &&
      !sys::fs::can_execute(File))
    return Fail(LaunchError::CannotRun, "it is not executable; see `chmod +x`");
  if (Why.Code != ENOENT)
    return Fail(LaunchError::CannotRun, sys::StrError(Why.Code));
  if (IsPath ? sys::fs::exists(File) : bool(sys::findProgramByName(File)))
    return Fail(LaunchError::NotFound,
                "its interpreter or loader does not exist; for a script, check "
                "the #! line and its line ending");
  if (IsPath)
    return Fail(LaunchError::NotFound, "there is no such file");
  return Fail(LaunchError::NotFound,
              sys::fs::exists(File)
                  ? "it is not in PATH; for the one here, write './" + File +
                        "'"
                  : "it is not in PATH");
}

double toSeconds(timeval Time) {
  return duration<double>(seconds(Time.tv_sec) + microseconds(Time.tv_usec))
      .count();
}

} // namespace

Expected<std::unique_ptr<Child>> Child::fork(const Launch &Program) {
  if (Program.Command.empty() || fileToRun(Program).empty())
    return make_error<LaunchError>(LaunchError::NotFound, "no program to run");
  SmallVector<char *> Arguments;
  for (const std::string &Argument : Program.Command)
    Arguments.push_back(const_cast<char *>(Argument.c_str()));
  Arguments.push_back(nullptr);

  int Ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, Ends) != 0)
    return explain(fileToRun(Program), {true, errno});
  const pid_t Process = ::fork();
  const int Code = errno;
  close(Ends[Process == 0 ? 0 : 1]);
  if (Process == 0)
    becomeProgram(Program, Arguments.data(), Ends[1]);
  if (Process > 0)
    return std::unique_ptr<Child>(new Child(Program, Process, Ends[0]));
  close(Ends[0]);
  return explain(fileToRun(Program), {true, Code});
}

// Dispositions change only after the fork, so the program has the original
// ones.
Child::Child(const Launch &Program, pid_t Process, int Channel)
    : RecordedProcess(Process), Program(Program), Channel(Channel) {
  Recipient = Process;
  struct sigaction Action = {};
  // If SIGCHLD were ignored, the exit status would be thrown away.
  Action.sa_handler = SIG_DFL;
  handle(SIGCHLD, Action);
  Action.sa_sigaction = forward;
  Action.sa_flags = SA_SIGINFO | SA_RESTART;
  for (const int Signal : ForwardedSignals)
    handle(Signal, Action);
}

Child::~Child() {
  close(Channel);
  if (Recipient.exchange(0))
    sys::RetryAfterSignal(-1, waitpid, id(), nullptr, 0);
}

std::string Child::file() const {
  const ErrorOr<std::string> Found = sys::findProgramByName(fileToRun(Program));
  std::error_code Ignored;
  return std::filesystem::canonical(std::filesystem::path(Program.Directory) /
                                        (Found ? *Found : ""),
                                    Ignored);
}

Error Child::start() {
  Started = steady_clock::now();
  send(Channel, "", 1, MSG_NOSIGNAL);
  Failure Why = {};
  if (sys::RetryAfterSignal(-1, read, Channel, &Why, sizeof Why) == sizeof Why)
    return explain(fileToRun(Program), Why);
  return Error::success();
}

bool Child::endsWithin(nanoseconds Time) {
  if (Ended)
    return true;
  awaitExit(Time);
  siginfo_t Info = {};
  if (waitid(P_PID, id(), &Info, WEXITED | WNOHANG | WNOWAIT) != 0 ||
      is_contained({CLD_EXITED, CLD_KILLED, CLD_DUMPED}, Info.si_code))
    Ended = steady_clock::now();
  return Ended.has_value();
}

void Child::finish(Run &Into) {
  Into.Command = Program.Command;
  Recipient = 0;
  int Status = 0;
  rusage Usage = {};
  sys::RetryAfterSignal(-1, wait4, id(), &Status, 0, &Usage);
  Into.ExitStatus =
      WIFSIGNALED(Status) ? 128 + WTERMSIG(Status) : WEXITSTATUS(Status);
  Into.WallSeconds =
      duration<double>(Ended.value_or(Started) - Started).count();
  Into.UserSeconds = toSeconds(Usage.ru_utime);
  Into.SystemSeconds = toSeconds(Usage.ru_stime);
  constexpr uint64_t BlockBytes = 512;
  Into.Waits.MinorFaults = Usage.ru_minflt;
  Into.Waits.MajorFaults = Usage.ru_majflt;
  Into.Waits.BytesRead = Usage.ru_inblock * BlockBytes;
  Into.Waits.BytesWritten = Usage.ru_oublock * BlockBytes;
}

} // namespace tma
