// The part of the JSON report that says where the time went, and why.
#include "advisor/report/Figures.h"
#include "advisor/report/Json.h"
#include "advisor/report/Wording.h"
#include "profiler/profile/Bottleneck.h"
#include "profiler/profile/RunShares.h"

#include "llvm/Demangle/Demangle.h"

namespace tma::js {
namespace {

Json count(double Value) { return unlessZero(std::llround(Value)); }

Json jsonOfCounts(const std::map<std::string, double> &Counts) {
  Json Object = Json::object();
  for (const auto &[Name, Count] : Counts)
    Object[Name] = std::llround(Count);
  return Object;
}

Json nameOrNull(std::optional<Bucket> B) {
  return B ? Json(nameOf(*B).str()) : Json();
}

Json jsonOfTree(const TopDown &Tree) {
  Json Shares, Bases;
  for (const auto &[B, F] : Tree) {
    Shares[nameOf(B).str()] = toFourPlaces(F.Share);
    Bases[nameOf(B).str()] = basisName(F.How).str();
  }
  // Scripts know the five that a bottleneck can be, and this is none of them.
  std::optional<Bucket> Main = bottleneckOf(Tree);
  if (Main == Bucket::BackendBound)
    Main.reset();
  return object({{"bottleneck", nameOrNull(Main)},
                 {"cause", nameOrNull(causeOf(Tree))},
                 {"topdown", Shares},
                 {"topdown_basis", Bases}});
}

const char *roofName(Roofline::Roof Roof) {
  return Roof == Roofline::Roof::Bandwidth ? "bandwidth" : "compute";
}

Json jsonOfRoofline(const Roofline &R) {
  return object(
      {{"limit", R.limit() ? roofName(*R.limit()) : "neither"},
       {"nearest_roof", roofName(R.nearest())},
       {"of_roof", number(R.fractionOf(R.nearest()))},
       {"bytes_per_second", std::llround(R.BytesPerSecond)},
       {"peak_bytes_per_second", std::llround(R.PeakBytesPerSecond)},
       {"flops_per_second", std::llround(R.FlopsPerSecond)},
       {"peak_flops_per_second", std::llround(R.PeakFlopsPerSecond)},
       {"flops_per_byte", R.BytesPerSecond >= 1
                              ? number(R.FlopsPerSecond / R.BytesPerSecond)
                              : Json()},
       {"instructions_per_cycle", number(R.InstructionsPerCycle)},
       {"basis", basisName(Basis::Modelled).str()}});
}

Json jsonOfDiagnosis(const Diagnosis &D) {
  return with(jsonOfTree(D.Tree),
              object({{"roofline",
                       D.Position ? jsonOfRoofline(*D.Position) : Json()}}));
}

Json jsonOfLine(const HotLine &L) {
  Json Object = object({{"line", L.Line},
                        {"callee", llvm::demangle(L.Callee)},
                        {"share", number(L.Share)}});
  return with(Object, jsonOfTree(L.Tree));
}

Json jsonOfHotspot(const Hotspot &H) {
  Json Object = jsonOfPlace(H.Where);
  Object["share"] = number(H.Share);
  Object.update(jsonOfDiagnosis(H.Why));
  return with(Object, object({{"lines", array(H.Lines, jsonOfLine)}}));
}

Json jsonOfLoop(const HotLoop &L) {
  Json Object = jsonOfPlace(L.Where);
  Object.update(object({{"share", number(L.Share)},
                        {"max_speedup", number(L.MostSpeedup)},
                        {"unstalled_speedup", number(L.UnstalledSpeedup)}}));
  return with(Object, jsonOfDiagnosis(L.Why));
}

Json jsonOfMisses(const MissSite &S) {
  return with(jsonOfPlace(S.Where),
              object({{"column", unlessZero(S.Column)},
                      {"share", number(S.Figures.Share)},
                      {"rate", number(S.Figures.Rate)},
                      {"cycles", count(S.Figures.Cycles.value_or(0))},
                      {"samples", unlessZero(S.Figures.Samples)},
                      {"basis", basisName(S.Figures.How).str()}}));
}

const char *causeName(KernelEntry::Cause Why) {
  // In the order of the enumeration.
  static constexpr const char *Names[] = {
      "system_call", "minor_fault", "major_fault", "disk",  "pipe",
      "terminal",    "socket",      "poll",        "sleep", "signal",
      "lock",        "condition",   "thread",      "child"};
  static_assert(std::size(Names) == size_t(KernelEntry::Cause::Child) + 1);
  const auto Index = static_cast<size_t>(Why);
  return Names[Index < std::size(Names) ? Index : 0];
}

Json jsonOfKernelSite(const KernelSite &S) {
  return with(object({{"cause", causeName(S.Entry.Why)},
                      {"call", S.Entry.Call},
                      {"path", S.Entry.File},
                      {"seconds", unlessZero(toFourPlaces(S.Entry.Seconds))},
                      {"count", unlessZero(S.Entry.Count)}}),
              jsonOfPlace(S.Where));
}

Json jsonOfThrottling(const Throttling &T) {
  return {{"quota_cpus", number(T.QuotaCpus)},
          {"periods", T.Periods},
          {"throttled_periods", T.ThrottledPeriods},
          {"seconds", number(T.Seconds)}};
}

Json jsonOfRun(const Run &R) {
  const Waiting &W = R.Waits;
  // An imported recording may not say.
  const bool KnowsCpu = R.UserSeconds + R.SystemSeconds > 0;
  return object(
      {{"command", R.Command},
       {"directory", R.Directory},
       {"exit_status", R.ExitStatus},
       {"wall_seconds", unlessZero(toFourPlaces(R.WallSeconds))},
       {"user_seconds", KnowsCpu ? number(R.UserSeconds) : Json()},
       {"system_seconds", KnowsCpu ? number(R.SystemSeconds) : Json()},
       {"blocked_seconds", number(W.BlockedSeconds)},
       {"run_queue_seconds", unlessZero(toFourPlaces(W.RunQueueSeconds))},
       {"minor_faults", unlessZero(W.MinorFaults)},
       {"major_faults", unlessZero(W.MajorFaults)},
       {"swapped_bytes", unlessZero(W.SwappedBytes)},
       {"bytes_read", unlessZero(W.BytesRead)},
       {"bytes_written", unlessZero(W.BytesWritten)},
       {"throttled", W.Throttled ? jsonOfThrottling(*W.Throttled) : Json()}});
}

Json jsonOfTime(const std::optional<RunShares> &S) {
  if (!S)
    return {};
  return {{"user", number(S->User)},
          {"kernel", number(S->Kernel)},
          {"waiting", number(S->Waiting)},
          {"run_queue", number(S->Queued)},
          {"cpus", number(S->Cpus)}};
}

Json jsonOfEvent(const SampledEvent &E) {
  return object({{"name", E.Name},
                 {"samples", E.Samples},
                 {"count", unlessZero(E.Count)},
                 {"exact_samples", unlessZero(E.ExactSamples)},
                 {"branch_records", unlessZero(E.BranchRecords)}});
}

Json jsonOfEvents(const Report &R) {
  Json Events = array(eventsOf(R.Recorded, R.Time.Events), jsonOfEvent);
  for (const auto &[Index, Sites] : llvm::enumerate(R.Time.EventSites))
    if (!Sites.empty())
      Events[Index]["lines"] = array(Sites, jsonOfMisses);
  return Events;
}

Json jsonOfCore(const CoreCounts &C) {
  Json Object =
      object({{"name", C.Core},
              {"share", number(C.TimeShare)},
              {"coverage", number(C.Coverage)},
              {"instructions_per_cycle", number(instructionsPerCycle(C))}});
  Object.update(jsonOfTree(C.Tree));
  return with(Object, object({{"counts", jsonOfCounts(C.Events)}}));
}

} // namespace

Json jsonOfBottleneck(const TopDown &Tree, Regime Where) {
  Json Object = jsonOfTree(Tree);
  if (Where != Regime::Cpu)
    Object["bottleneck"] = Object["cause"] =
        Where == Regime::Kernel ? "kernel" : "waiting";
  return Object;
}

Json jsonOfPlace(const Whereabouts &W) {
  return object(
      {{"function", llvm::demangle(W.Function)},
       {"file", W.File},
       {"line", unlessZero(W.Line)},
       {"module", W.Module},
       {"address", W.Address ? "0x" + llvm::utohexstr(W.Address, true) : ""}});
}

Json jsonOfFunnel(const Report &R) {
  const Breakdown &B = R.Time;
  Json Document = object({{"evidence", evidenceName(R).str()},
                          {"bursts", unlessZero(R.Recorded.Bursts)}});
  Document.update(jsonOfDiagnosis(B.Whole));
  Document.update(jsonOfBottleneck(B.Whole.Tree, regimeOf(R.Recorded)));
  Document.update(
      object({{"time", jsonOfTime(sharesOf(R.Recorded))},
              {"run", jsonOfRun(R.Recorded)},
              {"waits", array(B.Blocked, jsonOfKernelSite)},
              {"lock_waits", array(B.Contended, jsonOfKernelSite)},
              {"kernel", array(B.InKernel, jsonOfKernelSite)},
              {"faults", array(B.Faults, jsonOfKernelSite)},
              {"events", jsonOfEvents(R)},
              {"counts", jsonOfCounts(B.Counted.Requested)},
              {"cores", array(B.Counted.Cores, jsonOfCore)},
              {"machine", jsonOfMachine(B.Host)},
              {"elsewhere", unlessZero(toFourPlaces(B.Elsewhere))},
              {"unattributed", unlessZero(toFourPlaces(B.Unattributed))},
              {"lost", unlessZero(toFourPlaces(B.Lost))},
              {"warnings", R.Warnings},
              {"loops", array(B.Loops, jsonOfLoop)},
              {"loads", array(B.Loads, jsonOfMisses)},
              {"branches", array(B.Branches, jsonOfMisses)}}));
  // An empty list is a result here: we looked, and there are none.
  Document["hotspots"] = array(B.Hotspots, jsonOfHotspot);
  return Document;
}

} // namespace tma::js
