#include "advisor/report/Wording.h"

#include "advisor/report/Names.h"
#include "advisor/report/Terminal.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace tma {
namespace {

constexpr unsigned CommandColumns = 40;

/// "(2.9 to 3.3)" after a figure, all with the digits that the smallest needs.
std::string withInterval(StringRef Pattern, const Speedup &S) {
  const auto Figure = [&](double Value) {
    return formatv(S.Low < 2    ? "{0:F2}"
                   : S.Low < 20 ? "{0:F1}"
                                : "{0:F0}",
                   Value)
        .str();
  };
  return formatv("{0}x {1} ({2} to {3})", Figure(S.Estimate), Pattern,
                 Figure(S.Low), Figure(S.High));
}

std::string describeResult(const Verdict &V) {
  using enum Verdict::Kind;
  const std::string Speed =
      V.Measured ? ": " + withInterval("the speed", *V.Measured) : "";
  switch (V.Result) {
  case Faster:
    return describeGain(*V.Measured);
  case NoGain:
    return "no measurable gain" + Speed;
  case Slower:
    return "slower" + Speed;
  case Unstable:
    return "the timings are too unstable to judge";
  case SameCode:
    return "no gain: it compiles to the same machine code";
  case Wrong:
    return "rejected, since the program behaves differently";
  case DoesNotBuild:
    return "rejected, since it does not build";
  case NotTried:
    return "not tried";
  }
  llvm_unreachable("unknown verdict");
}

StringRef describeCheck(const Verification &V) {
  return V.EmptyCheck ? ", no results to compare" : ", same results";
}

std::string afterWriting(const Report &R) {
  const std::string Patch = pathFrom(R.Root, R.UndoPatch);
  const std::string Undo =
      R.Root == R.Directory ? shellLine({"git", "apply", Patch})
                            : shellLine({"git", "-C", R.Root, "apply", Patch});
  const std::vector<FileChange> &Changes = R.Verified->Changes;
  return formatv("Edited {0}; rebuild to get the gain. To undo: {1}",
                 Changes.size() == 1 ? pathFrom(R.Directory, Changes[0].Path)
                                     : counted(Changes.size(), "file"),
                 Undo);
}

std::string afterVerifying(const Report &R) {
  if (R.FixFailed)
    return "No file was edited. The warning above says why.";
  if (!R.UndoPatch.empty())
    return afterWriting(R);
  if (!R.Verified->Changes.empty())
    return formatv("To apply {0}: {1}",
                   R.Verified->Steps.size() == 1 ? "this fix" : "these fixes",
                   commandFor(R, "--fix", nullptr));
  for (const Finding &F : R.Findings)
    if (R.verdictOn(F)->Result == Verdict::Kind::Faster && !F.Fixes.empty() &&
        !R.unadmitted(F.Fixes.front()).empty())
      return "If the assumption holds, apply the fix: " +
             commandFor(R, "--fix", &F.Fixes.front());
  for (const Finding &F : R.Findings)
    if (R.verdictOn(F)->Result == Verdict::Kind::Faster && !F.Builds.empty())
      return "--fix does not change the build. To get the gain of the flags, " +
             describeLine(R, F.Builds.front());
  return "No fix was shown to be safe and faster, so nothing is to be applied.";
}

StringRef whyNoFindings(const Report &R) {
  const Regime Where = regimeOf(R.Recorded);
  if (Where == Regime::Waiting)
    return ": look first at what the program waits for.";
  if (Where == Regime::Kernel)
    return ": look first at its system calls and page faults.";
  if (!R.Warnings.empty())
    return ". The warnings above say what would allow more.";
  return ": no rule applies to the hot code; `tma-advise explain` lists them.";
}

} // namespace

std::vector<SampledEvent> eventsOf(const Run &Recorded,
                                   ArrayRef<SampledEvent> Events) {
  if (!Events.empty() || Recorded.TimerInterrupts == 0)
    return Events;
  return {{"cpu-clock", Recorded.TimerInterrupts, EventRole::Time}};
}

std::string describeRun(const Run &Recorded, ArrayRef<SampledEvent> Events) {
  std::string Text = Recorded.Command.empty()
                         ? "an unnamed program"
                         : clipped(shellLine(Recorded.Command), CommandColumns);
  const bool IsMerged = Recorded.Runs > 1;
  if (IsMerged)
    Text = counted(Recorded.Runs, "run") + ", such as " + Text + ",";
  if (Recorded.WallSeconds > 0)
    Text += (Recorded.AttachedTo ? " was recorded for " : " ran for ") +
            duration(Recorded.WallSeconds) + (IsMerged ? " in all" : "");
  else
    Text = IsMerged ? Text + " were merged" : "a run of " + Text;
  if (Recorded.ExitStatus != 0)
    Text += formatv(" and {0}ended with status {1}", IsMerged ? "some " : "",
                    Recorded.ExitStatus);
  const std::vector<SampledEvent> Sampled = eventsOf(Recorded, Events);
  if (Sampled.empty())
    return Text;
  const SampledEvent &Main = Sampled.front();
  Text += ": " + counted(Main.Samples, "sample");
  if (Main.Name != "cpu-clock")
    Text += " of " + Main.Name;
  if (Recorded.Bursts > 0)
    Text += ", " + counted(Recorded.Bursts, "traced burst");
  return Text;
}

std::string describeGain(const Speedup &S) { return withInterval("faster", S); }

std::string describeVerdict(const Verdict &V, const Verification &All) {
  std::string Text = describeResult(V);
  if (V.Result == Verdict::Kind::Faster)
    Text += describeCheck(All);
  return V.Detail.empty() ? Text : Text + ": " + V.Detail;
}

std::string describePlace(const Report &R, StringRef File, unsigned Line) {
  return formatv("{0}:{1}", pathFrom(R.Directory, File), Line);
}

std::string describePlace(const Report &R, const Whereabouts &Where) {
  if (!Where.File.empty())
    return describePlace(R, Where.File, Where.Line);
  std::string Module = sys::path::filename(Where.Module).str();
  if (!Where.Function.empty())
    return shortName(Where.Function) + " (" + Module + ")";
  if (Where.Address == 0)
    return Module;
  return formatv("{0}+{1:x}", StringRef(Module).split(".so.").first,
                 Where.Address);
}

bool isMeasurable(const Finding &F) {
  return !F.Fixes.empty() || !F.Builds.empty();
}

std::string describeLine(const Report &R, const BuildChange &Change) {
  const StringRef Name = sys::path::filename(Change.File);
  const std::string File = pathFrom(R.Directory, Change.File);
  const std::string Lines =
      "`" + join(split(Change.Line, '\n'), "` and `") + "`";
  if (Name.empty())
    return "add to the end of the compiler's command: " + Lines;
  if (Name == "configure")
    return "configure again, with your other options: " + Lines;
  if (Name == "CMakeLists.txt" || Name == "meson.build")
    return formatv("add to {0}, after project(): {1}", File, Lines);
  return formatv("add to the end of {0}: {1}", File, Lines);
}

std::string commandFor(const Report &R, StringRef Action, const Fix *F) {
  std::vector<std::string> Words = {"tma-advise", Action.str()};
  append_range(Words, R.Options);
  for (const std::string &Name : F ? R.unadmitted(*F) : decltype(Words){})
    Words.insert(Words.end(), {"--assume", Name});
  append_range(Words, R.Recorded.Command);
  if (R.Recorded.Directory == R.Directory)
    return shellLine(Words);
  return shellLine({"cd", R.Recorded.Directory}) + " && " + shellLine(Words);
}

std::string describeNextStep(const Report &R) {
  if (R.Findings.empty())
    return "No findings" + whyNoFindings(R).str();
  if (R.Verified && any_of(R.Verified->Verdicts, [](const Verdict &V) {
        return V.Result != Verdict::Kind::NotTried;
      }))
    return afterVerifying(R);
  const auto Fixable =
      find_if(R.Findings, [](const Finding &F) { return !F.Fixes.empty(); });
  if (Fixable == R.Findings.end() && !R.Verified && !R.VerifyFailed &&
      any_of(R.Findings, isMeasurable))
    return "To measure the gain: " + commandFor(R, "--verify", nullptr);
  if (Fixable == R.Findings.end())
    return "To make the change by hand, see: tma-advise explain " +
           R.Findings.front().Rule;
  if (R.Verified || R.VerifyFailed)
    return "Nothing was measured. To take the edits as they are: "
           "tma-advise report --format patch | git apply";
  return "To measure the gain (--fix also applies the edit): " +
         commandFor(R, "--verify", &Fixable->Fixes.front());
}

} // namespace tma
