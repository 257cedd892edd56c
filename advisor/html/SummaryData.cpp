#include "advisor/html/PageData.h"
#include "advisor/report/Funnel.h"
#include "advisor/report/Names.h"
#include "advisor/report/Wording.h"
#include "profiler/profile/RunShares.h"

#include "llvm/ADT/Sequence.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace tma::js {
namespace {

Json bucketData(unsigned Index) {
  const auto B = static_cast<Bucket>(Index);
  return object({{"name", nameOf(B).str()},
                 {"label", labelOf(B).str()},
                 {"meaning", meaningOf(B).str()},
                 {"parent", parentOf(B) ? nameOf(*parentOf(B)).str() : ""}});
}

Json stepData(const Funnel::Step &S) {
  return {{"label", S.Label.str()}, {"rows", S.Rows}};
}

void addPlace(Json &Object, const Report &R, const Whereabouts &Where) {
  const std::string Module = sys::path::filename(Where.Module).str();
  Object["name"] = Where.Function.empty() ? Module : shortName(Where.Function);
  Object["file"] = pathFrom(R.Directory, Where.File);
  Object["place"] = Where.File.empty() && Where.Address == 0
                        ? Module
                        : describePlace(R, Where);
}

template <typename Code>
void addCode(Json &Object, const Report &R, const Code &Hot) {
  addPlace(Object, R, Hot.Where);
  Object["why"] = Marker().cause(Hot.Why.Tree);
}

void addSites(Json &Data, const char *Key, const Report &R,
              ArrayRef<KernelSite> Sites) {
  for (const auto &[Index, Site] : enumerate(Sites)) {
    addPlace(Data[Key][Index], R, Site.Where);
    Data[Key][Index]["what"] = describe(Site.Entry);
  }
}

} // namespace

Json summaryData(const Report &R) {
  const Breakdown &B = R.Time;
  Json Data = jsonOfFunnel(R);
  for (auto [Object, Hot] : zip(Data["hotspots"], B.Hotspots)) {
    addCode(Object, R, Hot);
    for (const auto &[Index, Line] : enumerate(Hot.Lines))
      Object["lines"][Index]["callee"] = shortName(Line.Callee);
  }
  for (const auto &[Index, Loop] : enumerate(B.Loops))
    addCode(Data["loops"][Index], R, Loop);
  addSites(Data, "waits", R, B.Blocked);
  addSites(Data, "lock_waits", R, B.Contended);
  addSites(Data, "kernel", R, B.InKernel);

  if (R.Causal) {
    Data["causal"] = jsonOfCausality(*R.Causal);
    for (auto [Object, Code] : zip(Data["causal"]["ranked"], R.Causal->Ranked))
      addPlace(Object, R, Code.Where);
  }

  // Most of a run that waits, or is in the kernel, has no samples.
  const bool IsTime = B.sharesAreTime() && regimeOf(R.Recorded) == Regime::Cpu;
  Marker Mark;
  const Funnel F = funnelOf(R, Mark, UINT_MAX);
  Data.update(Json{
      {"command", shellLine(R.Recorded.Command)},
      {"description", describeRun(R.Recorded, B.Events)},
      {"verdict", F.Verdict},
      {"meaning", F.Meaning.str()},
      {"funnel", array(F.Steps, stepData)},
      {"unit", IsTime ? "time" : "samples"},
      {"parallel", sharesOf(R.Recorded).value_or(RunShares{}).isParallel()},
      {"buckets", array(seq(BucketCount), bucketData)},
      {"modelled_key", Mark.wasUsed() ? ModelledKey.str() : ""},
      {"next_step", describeNextStep(R)}});
  if (const std::optional<MachineLimits> &L = B.Host.Limits)
    Data["core"] = {{"width", L->Width}, {"hertz", L->CyclesPerSecond}};
  return Data;
}

} // namespace tma::js
