#include "advisor/cli/Advising.h"

#include "advisor/analyze/Analyze.h"
#include "advisor/apply/Apply.h"
#include "advisor/causal/Causal.h"
#include "advisor/cli/Console.h"
#include "advisor/cli/Output.h"
#include "advisor/report/Wording.h"
#include "advisor/store/StoredFindings.h"

#include "llvm/ADT/STLExtras.h"

#include <unistd.h>

using namespace llvm;

namespace tma {
namespace {

class Adviser {
public:
  Adviser(const Session &S, const Arguments &Args)
      : S(S), Proj(S.Proj), Args(Args) {}

  Report run() {
    R = analyze(S.Recorded, Proj, analysisOptions());
    append_range(R.Warnings, S.Warnings);
    if (describeRules(Args.Rules).empty())
      R.Warnings.push_back(
          "--rules '" + Args.Rules +
          "' selects no rule; `tma-advise explain` lists them");
    R.Assumptions = Args.Verifying.Assumptions;
    R.Options = Args.Lasting;

    if (Args.Causal)
      R.CausalFailed = !attempt("--causal has no estimates", experiment());
    std::optional<Verification> V;
    if ((Args.Verify || Args.Fix) && any_of(R.Findings, isMeasurable))
      R.VerifyFailed = !attempt("nothing was measured", measure().moveInto(V));
    if (S.Fresh || V)
      keep(V);
    else if (const auto Kept = Store::open(Proj.root());
             Kept && !R.VerifyFailed)
      restoreVerdicts(*Kept, R);
    if (V) {
      R.adopt(std::move(*V));
      if (Args.Fix && !R.Verified->Changes.empty())
        R.FixFailed =
            !attempt("no file was edited", write().moveInto(R.UndoPatch));
    }
    return std::move(R);
  }

private:
  /// Returns whether there was no failure.
  bool attempt(StringRef Consequence, Error Failure) {
    if (!Failure)
      return true;
    R.Warnings.push_back(Consequence.str() + ": " +
                         toString(std::move(Failure)));
    return false;
  }

  AnalysisOptions analysisOptions() {
    return {.Advice = {.Rules = Args.Rules},
            .Directory = workingDirectory(),
            .Progress = [this](StringRef Activity) { Line.show(Activity); }};
  }

  Error experiment() {
    if (!S.NoReruns.empty())
      return createStringError(S.NoReruns);
    return rankByCause(R, S.Recorded, S.Start,
                       {.Budget = Args.Verifying.Budget,
                        .Progress = analysisOptions().Progress});
  }

  Expected<Verification> measure() {
    if (!S.NoReruns.empty())
      return createStringError(S.NoReruns);
    VerifyOptions Options = Args.Verifying;
    Options.Progress = analysisOptions().Progress;
    Options.Advise = [this](Profile Variant, const FileContents &Sources) {
      AnalysisOptions Again = analysisOptions();
      Again.Overrides = Sources;
      locateSources(Variant, Proj);
      return analyze(Variant, Proj, Again).Findings;
    };
    Run Typical = S.Recorded.Recorded;
    Typical.WallSeconds /= static_cast<double>(std::max(Typical.Runs, 1UL));
    return verify(R.Findings, Proj, Typical, S.Start, Options);
  }

  /// The report is whole without the stored copy, so a failure is passed over.
  void keep(const std::optional<Verification> &V) {
    if (const auto Made = expectedToOptional(Store::create(Proj.root())))
      consumeError(storeFindings(*Made, R, V));
  }

  Expected<std::string> write() {
    Expected<Store> Made = Store::create(Proj.root());
    if (!Made)
      return Made.takeError();
    return applyChanges(R.Verified->Changes, Proj.root(), Made->directory());
  }

  const Session &S;
  const Project &Proj;
  const Arguments &Args;
  ProgressLine Line;
  Report R;
};

} // namespace

Expected<int> adviseOn(const Session &S, const Arguments &Args,
                       raw_fd_ostream &Default) {
  Report R = Adviser(S, Args).run();
  if (Args.Output.empty() && Default.is_displayed())
    R.Columns = terminalColumns(&Default == &standardError() ? STDERR_FILENO
                                                             : STDOUT_FILENO);
  if (Error Failure = writeReport(R, S.Recorded, Args, Default))
    return Failure;
  if (R.VerifyFailed || R.FixFailed || R.CausalFailed)
    return Args.failureStatus();
  return S.Fresh ? R.Recorded.ExitStatus : 0;
}

} // namespace tma
