#include "profiler/collect/counters/live/ProgramCounter.h"

#include "profiler/collect/Permissions.h"

#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace tma::pmu {

/// Of the usual limit of 1024, the rest is left to the recording.
constexpr size_t MostDescriptors = 200;

size_t ProgramCounter::add(Group Events) {
  for (perf::Event &E : Events)
    E.Attributes.inherit = true;
  Groups.push_back(std::move(Events));
  return Groups.size() - 1;
}

void ProgramCounter::attach(pid_t Thread, bool FromExec) {
  if (Descriptors >= MostDescriptors) {
    ++MissedThreads;
    return;
  }
  for (auto [Number, Events] : enumerate(Groups)) {
    Events.front().Attributes.enable_on_exec = FromExec;
    auto G = OpenGroup::open(System, Events, Thread);
    if (!G) {
      if (G.getError() != std::errc::no_such_process)
        Failure = G.getError();
      continue;
    }
    if (!FromExec)
      G->leader().setEnabled(true);
    Descriptors += Events.size();
    Open.emplace_back(Number, std::move(*G));
  }
}

std::vector<Totals> ProgramCounter::read() {
  std::vector<Totals> Sums(Groups.size());
  for (auto &[Number, G] : Open)
    Sums[Number] += G.read();
  return Sums;
}

std::vector<std::string> ProgramCounter::limitations() const {
  std::vector<std::string> Notes;
  if (MissedThreads)
    Notes.push_back(formatv(
        "Hardware counts leave out {0} threads that started before the "
        "counters did; `--evidence hardware` starts the counters first.",
        MissedThreads));
  if (Failure)
    Notes.push_back("Some events could not be counted, as " +
                    sentence(explainPerfFailure(Failure)) + ".");
  return Notes;
}

} // namespace tma::pmu
