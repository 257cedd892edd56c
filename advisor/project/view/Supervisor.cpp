// A mount namespace with an overlay would give a private file system in a few
// lines, but containers and several distributions refuse it to ordinary users.
// Any process may trace its own children, though. A seccomp filter stops them
// at the system calls that take a path and nowhere else, and the tracer swaps
// the path for that of the view's copy. Unlike a preloaded library, this also
// holds for static programs.
#include "advisor/project/view/Supervisor.h"

#include "advisor/project/Files.h"
#include "advisor/project/view/Escort.h"
#include "advisor/project/view/PathCalls.h"
#include "advisor/project/view/Redirect.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/Errno.h"

#include <csignal>
#include <fcntl.h>
#include <future>
#include <linux/seccomp.h>
#include <map>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

namespace tma {
namespace {

using Clock = std::chrono::steady_clock;

/// What a child that could not start tells its parent.
struct StartFailure {
  enum { Filter, Directory, Program } Step;
  int Number;
};

std::vector<std::string> environmentWith(llvm::ArrayRef<std::string> Settings) {
  std::vector<std::string> All;
  for (char **Entry = environ; *Entry; ++Entry)
    All.emplace_back(*Entry);
  // A leak check at exit traces its own process, and dies if it cannot.
  const std::string NoLeakCheck[] = {"LSAN_OPTIONS=detect_leaks=0"};
  for (const std::string &Setting :
       llvm::concat<const std::string>(NoLeakCheck, Settings)) {
    const std::string Key = Setting.substr(0, Setting.find('=') + 1);
    std::erase_if(All, [&](const auto &Old) { return Old.starts_with(Key); });
    All.push_back(Setting);
  }
  return All;
}

std::vector<char *> nullTerminated(llvm::ArrayRef<std::string> Strings) {
  std::vector<char *> Pointers;
  for (const std::string &Text : Strings)
    Pointers.push_back(const_cast<char *>(Text.c_str()));
  Pointers.push_back(nullptr);
  return Pointers;
}

void connectStreams(std::array<int, 3> Streams) {
  // Out of the way first, since one may be what another is to become.
  const int Null = open("/dev/null", O_RDWR);
  for (int &Stream : Streams)
    Stream = fcntl(Stream < 0 ? Null : Stream, F_DUPFD, Streams.size());
  for (const auto [Number, Stream] : llvm::enumerate(Streams))
    dup2(Stream, static_cast<int>(Number));
  close_range(Streams.size(), ~0U, CLOSE_RANGE_CLOEXEC);
}

bool install(std::vector<sock_filter> &Filter) {
  const sock_fprog Program = {static_cast<unsigned short>(Filter.size()),
                              Filter.data()};
  // Without the flag, older kernels slow a filtered process with mitigations.
  return syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER,
                 SECCOMP_FILTER_FLAG_SPEC_ALLOW, &Program) == 0;
}

/// Forks a child that starts the command once a byte arrives on \p Channel.
pid_t forkCommand(const Invocation &Command, int Channel) {
  // A child of a process with threads must not allocate.
  std::vector<std::string> Settings = Command.Environment;
  std::vector<std::vector<sock_filter>> Filters = {pathCallFilter()};
  if (Command.With) {
    llvm::append_range(Settings, Command.With->settings());
    Filters.push_back(Command.With->filter());
  }
  Settings = environmentWith(Settings);
  const std::vector<char *> Environment = nullTerminated(Settings);
  const std::vector<char *> Arguments = nullTerminated(Command.Arguments);
  if (const pid_t Child = fork())
    return Child;

  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (char Go = 0; read(Channel, &Go, 1) != 1)
    _exit(EXIT_FAILURE);
  connectStreams(Command.Streams);
  // The kernel would write a core file past the view.
  const rlimit NoCore = {0, 0};
  setrlimit(RLIMIT_CORE, &NoCore);

  StartFailure Failure = {StartFailure::Filter, 0};
  if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
      llvm::all_of(Filters, install)) {
    Failure.Step = StartFailure::Directory;
    if (Command.Directory.empty() || chdir(Command.Directory.c_str()) == 0) {
      Failure.Step = StartFailure::Program;
      execvpe(Arguments[0], Arguments.data(), Environment.data());
    }
  }
  Failure.Number = errno;
  std::ignore = write(Channel, &Failure, sizeof Failure);
  _exit(EXIT_FAILURE);
}

llvm::Error refused(llvm::StringRef Facility, int Number) {
  return failure("cannot keep a rebuild or rerun away from your files: {0} is "
                 "refused ({1}); run outside a debugger, with "
                 "kernel.yama.ptrace_scope at most 1, and in a container that "
                 "allows {0}",
                 Facility, llvm::sys::StrError(Number));
}

llvm::Error explain(StartFailure Failure, const Invocation &Command) {
  if (Failure.Step == StartFailure::Filter)
    return refused("seccomp", Failure.Number);
  const bool InChdir = Failure.Step == StartFailure::Directory;
  return failure("cannot {0} {1}: {2}", InChdir ? "enter" : "run",
                 InChdir ? Command.Directory : Command.Arguments.front(),
                 llvm::sys::StrError(Failure.Number));
}

double seconds(timeval Time) {
  return static_cast<double>(Time.tv_sec) +
         static_cast<double>(Time.tv_usec) / 1e6;
}

/// The threads of a command and its descendants.
class Family {
public:
  Family(pid_t Leader, Overlay &Files, Escort *With)
      : Leader(Leader), Files(Files), With(With) {}

  /// Serves them until the leader ends, and then until the rest are dead.
  Outcome follow() {
    int Status = 0;
    rusage Usage;
    while (const pid_t Thread = next(Status, Usage)) {
      if (WIFSTOPPED(Status)) {
        resume(Thread, Status);
        continue;
      }
      forget(Thread);
      if (Thread == Leader)
        finish(Status, Usage);
    }
    return Result;
  }

private:
  /// The thread that has stopped or ended; 0 once there are none.
  pid_t next(int &Status, rusage &Usage) {
    if (With)
      With->await();
    return std::max(llvm::sys::RetryAfterSignal(-1, wait4, -1, &Status,
                                                __WALL | __WNOTHREAD, &Usage),
                    0);
  }

  void forget(pid_t Thread) {
    Threads.erase(Thread);
    if (With)
      With->ended(Thread);
  }

  /// A clock that stands still while a file is copied.
  Clock::time_point now() const { return Clock::now() - Files.copyingTime(); }

  void resume(pid_t Thread, int Status) {
    std::optional<user_regs_struct> &Original = Threads[Thread];
    if (Finished) {
      kill(Thread, SIGKILL);
      return;
    }
    TracedStop Stop{Thread, Status};
    const int Signal = WSTOPSIG(Status);
    switch (Stop.event()) {
    case PTRACE_EVENT_SECCOMP: {
      Redirection Done = redirectCall(Thread, Files);
      if (!Done.Program.empty())
        Result.Executed.push_back(std::move(Done.Program));
      Original = Done.Original;
      if (Original)
        Stop.Request = PTRACE_SYSCALL;
      break;
    }
    case PTRACE_EVENT_EXEC:
      noteExec(Thread);
      break;
    case PTRACE_EVENT_STOP:
      if (Signal != SIGTRAP)
        Stop.Request = PTRACE_LISTEN;
      break;
    case 0:
      if (Signal != (SIGTRAP | 0x80))
        Stop.Signal = Signal;
      else if (Original)
        restoreArguments(Thread, *Original);
      break;
    default:
      break;
    }
    if (With)
      With->stopped(Stop);
    else
      Stop.resume();
  }

  void noteExec(pid_t Thread) {
    // A thread that executes a program takes over the id of its process.
    unsigned long Former = Thread;
    ptrace(PTRACE_GETEVENTMSG, Thread, nullptr, &Former);
    if (static_cast<pid_t>(Former) != Thread)
      forget(static_cast<pid_t>(Former));
    if (!Start)
      Start = now();
  }

  void finish(int Status, const rusage &Usage) {
    if (Start)
      Result.WallSeconds =
          std::chrono::duration<double>(now() - *Start).count();
    Result.CpuSeconds = seconds(Usage.ru_utime) + seconds(Usage.ru_stime);
    Result.ExitStatus =
        WIFEXITED(Status) ? WEXITSTATUS(Status) : 128 + WTERMSIG(Status);
    Finished = true;
    for (const pid_t Thread : llvm::make_first_range(Threads))
      kill(Thread, SIGKILL);
  }

  pid_t Leader;
  Overlay &Files;
  Escort *With;
  /// With the registers to restore, for one that is in a redirected call.
  std::map<pid_t, std::optional<user_regs_struct>> Threads;
  std::optional<Clock::time_point> Start;
  bool Finished = false;
  Outcome Result;
};

llvm::Expected<Outcome> trace(const Invocation &Command, Overlay &Files) {
  int Channel[2];
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, Channel) != 0)
    return explain({StartFailure::Program, errno}, Command);
  const llvm::scope_exit Close([&] {
    for (const int End : Channel)
      close(End);
  });
  const pid_t Leader = forkCommand(Command, Channel[1]);
  if (Leader < 0)
    return explain({StartFailure::Program, errno}, Command);
  const auto Abandon = [&](llvm::Error Why) {
    kill(Leader, SIGKILL);
    waitpid(Leader, nullptr, 0);
    return Why;
  };
  if (ptrace(PTRACE_SEIZE, Leader, nullptr,
             PTRACE_O_EXITKILL | PTRACE_O_TRACESECCOMP | PTRACE_O_TRACESYSGOOD |
                 PTRACE_O_TRACEEXEC | PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK |
                 PTRACE_O_TRACEVFORK) != 0)
    return Abandon(refused("ptrace", errno));
  if (Command.With)
    if (llvm::Error Failure = Command.With->begin(Leader))
      return Abandon(std::move(Failure));
  std::ignore = write(Channel[0], "", 1);

  std::promise<void> Ended;
  std::future<bool> TimedOut =
      std::async(std::launch::async, [&, End = Ended.get_future()] {
        return Command.Timeout &&
               End.wait_for(*Command.Timeout) == std::future_status::timeout &&
               kill(Leader, SIGKILL) == 0;
      });
  Outcome Result = Family(Leader, Files, Command.With).follow();
  Ended.set_value();
  Result.TimedOut = TimedOut.get();

  if (StartFailure Failure;
      recv(Channel[0], &Failure, sizeof Failure, MSG_DONTWAIT) > 0)
    return explain(Failure, Command);
  return Result;
}

} // namespace

llvm::Expected<Outcome> supervise(const Invocation &Command, Overlay &Files) {
  // On a thread of its own, waiting for any child takes nobody else's.
  return std::async(std::launch::async, trace, std::cref(Command),
                    std::ref(Files))
      .get();
}

} // namespace tma
