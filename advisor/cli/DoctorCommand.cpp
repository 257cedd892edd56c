// Every answer comes from trying the real thing, not from reading settings.
#include "advisor/cli/Commands.h"
#include "advisor/cli/Console.h"
#include "advisor/project/View.h"
#include "profiler/collect/Permissions.h"

#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace tma {
namespace {

Error tryRerunning() {
  if (Error Failure = StartingState::capture([] {}).takeError())
    return Failure;
  Expected<View> Scratch = View::create();
  if (!Scratch)
    return Scratch.takeError();
  return Scratch->run({.Arguments = {"true"}, .Directory = "/"}).takeError();
}

std::optional<Refusal> probeReruns() {
  if (Error Failure = tryRerunning())
    return Refusal{.Cause = toString(std::move(Failure))};
  return std::nullopt;
}

void writeAbility(StringRef Name, StringRef Use,
                  const std::optional<Refusal> &Refused) {
  raw_ostream &Out = standardOutput();
  Out << (Refused ? Styled(Style::Error, "no   ")
                  : Styled(Style::Title, "yes  "))
      << Styled(Style::Bold, formatv("{0,-17}", Name)) << Use << '\n';
  if (!Refused)
    return;
  Out << "     cause: " << printable(Refused->Cause) << '\n';
  if (!Refused->Cure.empty())
    Out << "     to allow it: " << Styled(Style::Bold, Refused->Cure) << '\n';
}

} // namespace

Expected<int> doctorCommand() {
  const std::optional<Refusal> NoEvents = probePerfEvents();
  const std::optional<Refusal> NoTracing = probePtrace();
  writeAbility("perf_event_open",
               "timer samples with call stacks, at least cost", NoEvents);
  writeAbility("ptrace",
               "traces of branches and addresses, which tell why code is slow",
               NoTracing);
  writeAbility("private reruns", "--verify and --fix", probeReruns());

  raw_ostream &Out = standardOutput();
  if (NoEvents && NoTracing) {
    Out << "\nNothing can be recorded here. Profiles from elsewhere can still "
           "be reported.\n";
    return 1;
  }
  Out << "\nRuns here get " << (NoTracing ? "timer" : "software")
      << " evidence. Hardware counters are not used.\n";
  return 0;
}

} // namespace tma
