// Every answer comes from trying the real thing, not from reading settings.
#include "advisor/cli/Commands.h"
#include "advisor/cli/Console.h"
#include "advisor/report/Names.h"
#include "advisor/verify/Trials.h"
#include "profiler/collect/Permissions.h"
#include "profiler/collect/counters/Counters.h"
#include "profiler/export/Tools.h"

#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace tma {
namespace {

std::optional<Refusal> refusalOf(Error Failure) {
  if (Failure)
    return Refusal{.Cause = toString(std::move(Failure))};
  return std::nullopt;
}

void writeDetail(const Twine &Text) {
  ListSeparator Hang("  ");
  for (const std::string &Line : wrapped(Text.str(), DefaultColumns - 7))
    standardOutput() << "     " << Hang << printable(Line) << '\n';
}

void writeAbility(StringRef Name, StringRef Use,
                  const std::optional<Refusal> &Refused) {
  raw_ostream &Out = standardOutput();
  Out << (Refused ? Styled(Style::Error, "no   ")
                  : Styled(Style::Title, "yes  "))
      << Styled(Style::Bold, formatv("{0,-17}", Name)) << Use << '\n';
  if (!Refused)
    return;
  writeDetail("cause: " + Refused->Cause);
  if (!Refused->Cure.empty())
    Out << "     to allow it: " << Styled(Style::Bold, Refused->Cure) << '\n';
}

void writeCounters(const CounterSupport &Pmu) {
  writeAbility("counters", "a measured top-down tree, in place of the model's",
               Pmu.Refused);
  for (const CoreSupport &Core : Pmu.Cores) {
    std::string Text = Core.Core.empty() ? "an unknown CPU" : Core.Core;
    Text += Core.Levels == 0
                ? ": generic events beside the model"
                : ": " + counted(Core.Levels, "level") + " of the tree";
    if (!Core.Sampled.empty())
      Text += "; samples of " + join(Core.Sampled, ", ");
    writeDetail(Text);
  }
  for (const std::string &Limitation : Pmu.Limitations)
    writeDetail(Limitation);
}

} // namespace

Expected<int> doctorCommand() {
  const std::optional<Refusal> NoEvents = probePerfEvents();
  const std::optional<Refusal> NoTracing = probePtrace();
  writeAbility("perf_event_open",
               "timer samples with call stacks, at least cost", NoEvents);
  writeAbility("ptrace", "traces, which tell why code is slow", NoTracing);
  const CounterSupport Pmu = probeCounters();
  writeCounters(Pmu);
  writeAbility("private reruns", "--verify, --fix and optimize",
               refusalOf(tryRerunning()));
  writeAbility("llvm-bolt", "optimize, and export --to bolt",
               refusalOf(findLlvmTool("llvm-bolt").takeError()));
  writeAbility("llvm-profgen",
               "optimize --pgo with Clang, and export --to clang",
               refusalOf(findLlvmTool("llvm-profgen").takeError()));

  raw_ostream &Out = standardOutput();
  if (NoEvents && NoTracing) {
    Out << "\nNothing can be recorded here. Profiles from elsewhere can still "
           "be reported.\n";
    return 1;
  }
  if (!Pmu.Cores.empty())
    Out << "\nRuns here can get hardware evidence.\n";
  else if (NoTracing)
    Out << "\nRuns here get timer evidence: where time goes, but not why.\n";
  else
    Out << "\nRuns here get software evidence: times are measured, and their "
           "causes modelled.\n";
  return 0;
}

} // namespace tma
