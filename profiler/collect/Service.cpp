#include "profiler/collect/Service.h"

#include "profiler/collect/process/Hazards.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <atomic>
#include <unistd.h>

using namespace llvm;
using namespace std::chrono;

namespace tma {
namespace {

std::atomic<bool> AskedToEnd = false;

std::optional<std::string> whyNotToSample(pid_t Process) {
  const ProcFields Status = ProcFields::status(Process);
  if (Status.text("Name").empty())
    return "there is no such process; `pgrep NAME` finds a program's id";
  if (const uint64_t Leader = Status.number("Tgid");
      Leader != uint64_t(Process))
    return formatv("that is a thread of process {0}; give --pid {0}", Leader);
  if (Process == getpid())
    return "that is tma-advise itself";
  const pid_t Thread = liveThreadOf(Process);
  if (!Thread)
    return "it has exited, or is a thread of the kernel";
  if (readMappings(Thread).empty())
    return "it is set-uid, belongs to another user or has made itself "
           "non-dumpable; run tma-advise as root";
  return std::nullopt;
}

std::optional<std::string> whyNotToTrace(pid_t Process) {
  // Another recording holds it only for moments, and takes turns with us.
  const ProcessLock Lock(Process);
  const std::error_code Denied = make_error_code(std::errc::permission_denied);
  for (const pid_t Thread : threadsOf(Process))
    if (!Lock.isTaken() && ProcFields::status(Thread).number("TracerPid"))
      return explainRefusal(Thread, Denied);
  // To open this takes the same right as ptrace, and stops nothing.
  const pid_t Thread = liveThreadOf(Process);
  if (Thread && !OpenProcFile(Thread, "mem").isOpen())
    return explainRefusal(Thread, Denied);
  return std::nullopt;
}

} // namespace

Expected<std::unique_ptr<Service>>
Service::join(pid_t Process, duration<double> Duration, bool WantsBursts) {
  std::optional<std::string> Why = whyNotToSample(Process);
  if (!Why && WantsBursts)
    if (const std::optional<std::string> Obstacle = whyNotToTrace(Process))
      Why = *Obstacle + ", or take samples alone with `--evidence timer`";
  if (Why)
    return make_error<LaunchError>(
        LaunchError::OurFault,
        formatv("cannot record process {0}: {1}", Process, *Why));
  return std::unique_ptr<Service>(new Service(Process, Duration));
}

Service::Service(pid_t Process, duration<double> Duration)
    : RecordedProcess(Process), Duration(Duration) {
  const pid_t Thread = liveThreadOf(Process);
  const std::string Link = programOf(Thread);
  StringRef Path = Link;
  Path.consume_back(" (deleted)");
  File = Path;
  const std::string Line = readProcFile(procPath(Thread, "cmdline"));
  for (const StringRef Word : split(StringRef(Line).rtrim('\0'), '\0'))
    Command.emplace_back(Word);

  AskedToEnd = false;
  struct sigaction Action = {};
  Action.sa_flags = SA_RESTART;
  // If we were suspended while we hold one of its threads, so would that be.
  Action.sa_handler = SIG_IGN;
  handle(SIGTSTP, Action);
  struct sigaction OnHangUp = {};
  sigaction(SIGHUP, nullptr, &OnHangUp);
  Action.sa_handler = [](int) { AskedToEnd = true; };
  for (const int Signal : {SIGINT, SIGQUIT, SIGTERM, SIGHUP})
    if (Signal != SIGHUP || OnHangUp.sa_handler != SIG_IGN)
      handle(Signal, Action);
}

// Once it has exited its totals are gone, so they are read now and then.
void Service::readUsage() {
  // Each of the first four is followed, at that distance, by its children's.
  enum Field { Minor = 7, Major = 9, User = 11, Kernel = 12, Last = 14 };
  const nanoseconds CpuBefore = ownCpuTime();
  std::vector<pid_t> Family = descendantsOf(id());
  Family.push_back(id());
  Usage Now;
  for (const pid_t Process : Family) {
    const std::string Stat = readProcFile(procPath(Process, "stat"));
    const SmallVector<StringRef> Fields = fieldsOfStat(Stat);
    if (Fields.size() <= Last)
      continue;
    const auto WithChildren = [&](Field Own, size_t Distance) {
      uint64_t Mine = 0, Theirs = 0;
      to_integer(Fields[Own], Mine);
      to_integer(Fields[Own + Distance], Theirs);
      return Mine + Theirs;
    };
    Now.MinorFaults += WithChildren(Minor, 1);
    Now.MajorFaults += WithChildren(Major, 1);
    Now.UserTicks += WithChildren(User, 2);
    Now.KernelTicks += WithChildren(Kernel, 2);
    const ProcFields Io(Process, "io");
    Now.BytesRead += Io.number("read_bytes");
    Now.BytesWritten += Io.number("write_bytes");
  }
  for (const auto Total :
       {&Usage::UserTicks, &Usage::KernelTicks, &Usage::MinorFaults,
        &Usage::MajorFaults, &Usage::BytesRead, &Usage::BytesWritten})
    Latest.*Total = std::max(Latest.*Total, Now.*Total);
  constexpr int CostParts = 200;
  NextReading = Clock::now() + (ownCpuTime() - CpuBefore) * CostParts;
}

Error Service::start() {
  readUsage();
  Before = Latest;
  Started = Clock::now();
  return Error::success();
}

bool Service::endsWithin(nanoseconds Time) {
  if (Ended)
    return true;
  const auto Left = [&]() -> duration<double> {
    if (Duration == 0s)
      return 1h;
    return Duration - (Clock::now() - Started);
  };
  if (Left() < Time)
    Time = std::max(ceil<nanoseconds>(Left()), 0ns);
  if (awaitExit(Time) || AskedToEnd || Left() <= 0s ||
      (!canAwaitExit() && !liveThreadOf(id())))
    Ended = Clock::now();
  if (Ended || Clock::now() >= NextReading)
    readUsage();
  return Ended.has_value();
}

void Service::finish(Run &Into) {
  const auto Added = [&](uint64_t Usage::*Total) {
    return Latest.*Total - Before.*Total;
  };
  const auto TicksPerSecond = double(sysconf(_SC_CLK_TCK));
  Into.Command = Command;
  Into.AttachedTo = id();
  Into.WallSeconds =
      duration<double>(Ended.value_or(Started) - Started).count();
  Into.UserSeconds = double(Added(&Usage::UserTicks)) / TicksPerSecond;
  Into.SystemSeconds = double(Added(&Usage::KernelTicks)) / TicksPerSecond;
  Into.Waits.MinorFaults = Added(&Usage::MinorFaults);
  Into.Waits.MajorFaults = Added(&Usage::MajorFaults);
  Into.Waits.BytesRead = Added(&Usage::BytesRead);
  Into.Waits.BytesWritten = Added(&Usage::BytesWritten);
}

} // namespace tma
