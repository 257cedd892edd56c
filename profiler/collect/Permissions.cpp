#include "profiler/collect/Permissions.h"

#include "profiler/collect/process/ProcFs.h"
#include "profiler/collect/timer/PerfEvent.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/Errno.h"
#include "llvm/Support/FormatVariadic.h"

#include <csignal>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

using namespace llvm;

namespace tma {
namespace {

/// 0 if the kernel has no such setting.
int kernelSetting(StringRef Name) {
  int Value = 0;
  StringRef(readProcFile("/proc/sys/kernel/" + Name))
      .trim()
      .getAsInteger(10, Value);
  return Value;
}

Refusal explainPtraceFailure(std::error_code Failure) {
  const int Scope = kernelSetting("yama/ptrace_scope");
  if (Scope >= 3)
    return {"kernel.yama.ptrace_scope is 3, which holds until the next boot",
            ""};
  if (Scope == 2)
    return {"kernel.yama.ptrace_scope is 2",
            "sudo sysctl kernel.yama.ptrace_scope=1"};
  if (ProcFields::status(getpid()).number("TracerPid"))
    return {"a debugger or tracer follows our children already", ""};
  return {"a sandbox or container answers '" + Failure.message() + "'",
          "docker run --cap-add SYS_PTRACE"};
}

} // namespace

std::string sentence(const Refusal &R) {
  return R.Cure.empty() ? R.Cause : R.Cause + " (`" + R.Cure + "` allows it)";
}

Refusal explainPerfFailure(std::error_code Failure) {
  if (const int Level = kernelSetting("perf_event_paranoid");
      Failure == std::errc::permission_denied && Level > 2)
    return {formatv("kernel.perf_event_paranoid is {0}", Level),
            "sudo sysctl kernel.perf_event_paranoid=2"};
  if (Failure == std::errc::operation_not_permitted)
    return {"a seccomp filter, such as a container's, forbids it",
            "docker run --cap-add PERFMON"};
  if (Failure == std::errc::not_enough_memory)
    return {"no locked memory is left for its buffers",
            "sudo sysctl kernel.perf_event_mlock_kb=4096"};
  if (Failure == std::errc::too_many_files_open)
    return {"too few files may be open", "ulimit -n hard"};
  return {"the kernel answers '" + Failure.message() + "'", ""};
}

std::optional<Refusal> probePerfEvents() {
  const auto Event =
      PerfEvent::open(userTimer(std::chrono::seconds(1)), getpid(), -1);
  const std::error_code Failure =
      Event ? PerfRing::map(*Event, PerfRing::MinBytes).getError()
            : Event.getError();
  return Failure ? std::optional(explainPerfFailure(Failure)) : std::nullopt;
}

std::optional<Refusal> probePtrace() {
  constexpr unsigned SecondsIfOrphaned = 10;
  const pid_t Subject = fork();
  if (Subject == 0)
    _exit(static_cast<int>(sleep(SecondsIfOrphaned)));
  if (Subject < 0)
    return Refusal{"no process can be started: " + sys::StrError(), ""};
  const scope_exit Remove([&] {
    kill(Subject, SIGKILL);
    sys::RetryAfterSignal(-1, waitpid, Subject, nullptr, 0);
  });
  if (ptrace(PTRACE_SEIZE, Subject, nullptr, nullptr) == 0)
    return std::nullopt;
  return explainPtraceFailure(errnoAsErrorCode());
}

} // namespace tma
