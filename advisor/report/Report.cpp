#include "advisor/report/Report.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/Support/Regex.h"

using namespace llvm;

namespace tma {
namespace {

/// Larger is better: the gains of edits, those of flags, the untried, and last
/// those that gained nothing.
double merit(const Finding &F, const Verdict &V) {
  if (V.Result == Verdict::Kind::Faster)
    return F.Builds.empty() ? V.Measured->Estimate
                            : 1 - 1 / V.Measured->Estimate;
  return V.Result == Verdict::Kind::NotTried ? 0 : -1;
}

void keepJudgedFix(Finding &F, Verdict &V) {
  if (V.Result == Verdict::Kind::Wrong ||
      V.Result == Verdict::Kind::DoesNotBuild)
    F.Fixes.clear();
  else if (V.Fix < F.Fixes.size())
    std::swap(F.Fixes.front(), F.Fixes[V.Fix]);
  if (V.Fix < F.Builds.size())
    std::swap(F.Builds.front(), F.Builds[V.Fix]);
  V.Fix = 0;
}

/// perf stat also prints what the kernel counts by itself.
bool hasHardwareCounts(const CoreCounts &Core) {
  static const Regex Software("clock|switches|^cs|migrations|faults|_time");
  return !Core.Tree.empty() || any_of(Core.Events, [](const auto &Event) {
    return !Software.match(Event.first);
  });
}

} // namespace

void Report::adopt(Verification V) {
  auto Order = to_vector(seq(Findings.size()));
  sort(Order, [&](size_t A, size_t B) {
    return std::pair(-merit(Findings[A], V.Verdicts[A]), A) <
           std::pair(-merit(Findings[B], V.Verdicts[B]), B);
  });
  std::vector<Finding> Unsorted = std::exchange(Findings, {});
  std::vector<Verdict> Verdicts = std::exchange(V.Verdicts, {});
  for (const size_t I : Order) {
    keepJudgedFix(Unsorted[I], Verdicts[I]);
    Findings.push_back(std::move(Unsorted[I]));
    V.Verdicts.push_back(std::move(Verdicts[I]));
  }
  Verified = std::move(V);
}

const Verdict *Report::verdictOn(const Finding &F) const {
  return Verified ? &Verified->Verdicts[&F - Findings.data()] : nullptr;
}

std::vector<std::string> Report::unadmitted(const Fix &F) const {
  std::vector<std::string> Names = F.Assumptions;
  erase_if(Names, [&](auto &Name) { return is_contained(Assumptions, Name); });
  return Names;
}

Expected<std::vector<FileChange>>
Report::changesOf(ArrayRef<Edit> Edits) const {
  return tma::changesOf(Edits, [&](StringRef Path) -> Expected<std::string> {
    const auto Found = Sources.find(Path.str());
    if (Found == Sources.end())
      return createStringError(Path + " could not be read");
    return Found->second;
  });
}

StringRef evidenceName(const Report &R) {
  if (any_of(R.Time.Counted.Cores, hasHardwareCounts) ||
      any_of(R.Time.Events,
             [](auto &Event) { return Event.IsHardware && Event.Samples > 0; }))
    return "hardware";
  return R.Recorded.Bursts > 0 ? "software" : "timer";
}

StringRef safetyName(Safety Level) {
  switch (Level) {
  case Safety::Proven:
    return "proven";
  case Safety::Guarded:
    return "guarded";
  case Safety::Assumed:
    return "assumed";
  case Safety::Advice:
    return "advice";
  }
  llvm_unreachable("unknown safety");
}

} // namespace tma
