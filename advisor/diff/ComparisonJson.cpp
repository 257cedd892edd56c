// Scripts rely on these keys: add some, but rename none.
#include "advisor/diff/Comparison.h"
#include "advisor/report/Figures.h"
#include "advisor/report/Json.h"

using namespace tma::js;

namespace tma {
namespace {

Json jsonOfChange(const Change &Seconds) {
  const double By = Seconds.difference();
  return object({{"before", number(Seconds.Before)},
                 {"after", number(Seconds.After)},
                 {"change", number(By)},
                 {"low", number(By - Seconds.Noise)},
                 {"high", number(By + Seconds.Noise)},
                 {"significant", Seconds.isReal()}});
}

Json jsonOfSide(const Comparison::Side &S) {
  return with(object({{"profile", S.Path},
                      {"command", S.Recorded.Command},
                      {"runs", S.Recorded.Runs},
                      {"exit_status", S.Recorded.ExitStatus}}),
              jsonOfBottleneck(S.Limit.Tree, S.Limit.Where));
}

Json jsonOfBucket(const BucketChange &B) {
  return with(object({{"bucket", nameOf(B.Which).str()},
                      {"basis", basisName(B.How).str()}}),
              jsonOfChange(B.Seconds));
}

Json jsonOfFunction(const FunctionChange &F) {
  Json Object = with(jsonOfPlace(F.Where), jsonOfChange(F.Seconds));
  for (const auto &[Key, Tree] : {std::pair("bottleneck_before", &F.TreeBefore),
                                  {"bottleneck_after", &F.TreeAfter}})
    if (const Json Named = jsonOfBottleneck(*Tree);
        Named.contains("bottleneck"))
      Object[Key] = Named["bottleneck"];
  return Object;
}

Json jsonOfWait(const WaitChange &W) {
  return with(
      with(jsonOfPlace(W.Where),
           object({{"for", W.For}, {"while_others_ran", W.WhileOthersRan}})),
      jsonOfChange(W.Seconds));
}

Json jsonOfGate(const Gate &Verdict) {
  constexpr const char *Names[] = {"pass", "inconclusive", "fail"};
  return object({{"limit", Verdict.Limit},
                 {"result", Names[static_cast<int>(Verdict.Result)]}});
}

} // namespace

void writeJson(const Comparison &C, const std::optional<Gate> &Verdict,
               llvm::raw_ostream &Out) {
  const Json Noise =
      object({{"deviation", number(C.Deviation)},
              {"basis", C.IsDeviationMeasured ? "measured" : "assumed"}});
  Out << dump(object({{"before", jsonOfSide(C.Before)},
                      {"after", jsonOfSide(C.After)},
                      {"time", jsonOfChange(C.Time)},
                      {"wall", jsonOfChange(C.Wall)},
                      {"user", jsonOfChange(C.User)},
                      {"kernel", jsonOfChange(C.Kernel)},
                      {"waiting", jsonOfChange(C.Waiting)},
                      {"lock_waits", jsonOfChange(C.LockWaits)},
                      {"run_to_run", Noise},
                      {"gate", Verdict ? jsonOfGate(*Verdict) : Json()},
                      {"warnings", C.Warnings},
                      {"buckets", array(C.Buckets, jsonOfBucket)},
                      {"waits", array(C.Waits, jsonOfWait)},
                      {"functions", array(C.Functions, jsonOfFunction)}}));
}

} // namespace tma
