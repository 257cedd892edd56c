// A seccomp filter belongs to the thread that installs it, and to every process
// that this thread starts. So a disposable thread installs one and launches the
// program, and the launching code needs to know nothing of it.
#include "advisor/verify/rerun/Intercept.h"

#include <fcntl.h>
#include <future>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <thread>

using namespace llvm;

namespace tma {
namespace {

/// The descriptor to listen on, or minus errno.
int installFilter(std::vector<sock_filter> Filter) {
  const sock_fprog Program{static_cast<uint16_t>(Filter.size()), Filter.data()};
  const auto Install = [&] {
    // Without SPEC_ALLOW, older kernels slow a filtered program down.
    constexpr unsigned Flags =
        SECCOMP_FILTER_FLAG_NEW_LISTENER | SECCOMP_FILTER_FLAG_SPEC_ALLOW;
    // This keeps a signal from interrupting a held call, since Linux 5.19.
    constexpr unsigned Patient = SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV;
    long Listener = syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER,
                            Flags | Patient, &Program);
    if (Listener < 0 && errno == EINVAL)
      Listener = syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, Flags, &Program);
    return static_cast<int>(Listener);
  };
  int Listener = Install();
  // Only the privileged may filter and still run setuid programs as such.
  if (Listener < 0 && errno == EACCES &&
      !prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0))
    Listener = Install();
  return Listener < 0 ? -errno : Listener;
}

void answer(int Listener, uint64_t Id, const Reply &R, bool CloseOnExec) {
  seccomp_notif_resp Response{.id = Id};
  if (const auto *File = std::get_if<Descriptor>(&R)) {
    const seccomp_notif_addfd Add{.id = Id,
                                  .srcfd = static_cast<uint32_t>(File->get()),
                                  .newfd_flags = CloseOnExec ? O_CLOEXEC : 0U};
    Response.val = ioctl(Listener, SECCOMP_IOCTL_NOTIF_ADDFD, &Add);
    Response.error = Response.val < 0 ? -errno : 0;
  } else if (const auto *Outcome = std::get_if<Pretend>(&R)) {
    Response.error = -Outcome->Errno;
  } else {
    Response.flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE;
  }
  // It fails only if the caller has died or been interrupted.
  ioctl(Listener, SECCOMP_IOCTL_NOTIF_SEND, &Response);
}

/// Until \p Stop is readable, or no process has the filter. With no \p Handle
/// all calls proceed, and nothing is allocated.
void serve(int Listener, int Stop,
           function_ref<Reply(const FileCall &)> Handle) {
  while (true) {
    pollfd Events[] = {{Listener, POLLIN, 0}, {Stop, POLLIN, 0}};
    poll(Events, std::size(Events), -1);
    if (Events[1].revents || (Events[0].revents & POLLHUP))
      return;
    seccomp_notif Held{};
    if (!(Events[0].revents & POLLIN) ||
        ioctl(Listener, SECCOMP_IOCTL_NOTIF_RECV, &Held))
      continue;
    const bool OurOwn = !tgkill(getpid(), static_cast<pid_t>(Held.pid), 0);
    if (!Handle || OurOwn) {
      answer(Listener, Held.id, Proceed{}, false);
      continue;
    }
    const FileCall Call = decodeFileCall(Held);
    // What was read of a caller that has gone since means nothing.
    if (!ioctl(Listener, SECCOMP_IOCTL_NOTIF_ID_VALID, &Held.id))
      answer(Listener, Held.id, Handle(Call), Call.OpenFlags & O_CLOEXEC);
  }
}

/// With nobody listening, held calls fail. So a detached process takes over
/// when the returned descriptor closes, be it because we were killed, and stays
/// for as long as the program or a daemon of its lives.
Expected<Descriptor> startSuccessor(int Listener) {
  Expected<Pipe> Lifeline = makePipe();
  if (!Lifeline)
    return Lifeline.takeError();
  const pid_t Child = fork();
  if (Child < 0)
    return cannot("start a process");
  if (Child == 0) {
    if (fork() == 0) {
      setsid();
      dup2(Lifeline->Read.get(), STDIN_FILENO);
      dup2(Listener, STDOUT_FILENO);
      closefrom(STDERR_FILENO);
      char Nothing = 0;
      std::ignore = read(STDIN_FILENO, &Nothing, 1);
      serve(STDOUT_FILENO, -1, nullptr);
    }
    _exit(0);
  }
  waitpid(Child, nullptr, 0);
  return std::move(Lifeline->Write);
}

} // namespace

BlockedSignals::BlockedSignals() {
  sigset_t All;
  sigfillset(&All);
  pthread_sigmask(SIG_BLOCK, &All, &Before);
}

BlockedSignals::~BlockedSignals() {
  pthread_sigmask(SIG_SETMASK, &Before, nullptr);
}

Error interceptFileCalls(ExtraCalls Extra, Afterwards Leftovers,
                         function_ref<void()> Launch,
                         function_ref<Reply(const FileCall &)> Handle) {
  Expected<Pipe> Done = makePipe();
  if (!Done)
    return Done.takeError();
  std::promise<int> Installed;
  std::promise<bool> Ready;
  const std::jthread Launcher([&] {
    Installed.set_value(installFilter(filterFileCalls(Extra)));
    if (Ready.get_future().get())
      Launch();
    std::ignore = write(Done->Write.get(), "", 1);
  });

  const Descriptor Listener(Installed.get_future().get());
  Expected<Descriptor> Lifeline = [&]() -> Expected<Descriptor> {
    if (!Listener) {
      errno = -Listener.get();
      return cannot("watch which files the program changes (it takes seccomp "
                    "notifications, of Linux 5.9)");
    }
    if (Leftovers == Afterwards::Proceed)
      return startSuccessor(Listener.get());
    return Descriptor();
  }();
  const BlockedSignals ForTheLauncher;
  Ready.set_value(static_cast<bool>(Lifeline));
  if (!Lifeline)
    return Lifeline.takeError();
  serve(Listener.get(), Done->Read.get(), Handle);
  return Error::success();
}

} // namespace tma
