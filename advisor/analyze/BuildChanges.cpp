#include "advisor/analyze/BuildChanges.h"

#include "advisor/project/Flags.h"

using namespace llvm;

namespace tma {
namespace {

/// To change a build, and to compile all of it for a trial, takes a good
/// reason.
constexpr double MinShare = 0.2;
constexpr size_t MaxOtherPlaces = 2;

} // namespace

void settleBuildChanges(std::vector<Finding> &Findings, const Project &P) {
  std::map<Words, std::vector<Finding>> ByFlags;
  for (Finding &F : std::exchange(Findings, {}))
    (F.Builds.empty() ? Findings : ByFlags[F.Builds.front().Flags])
        .push_back(std::move(F));

  for (auto &[Flags, Same] : ByFlags) {
    std::ranges::stable_sort(Same, std::greater(), &Finding::Share);
    Finding &F = Same.front();
    for (const auto &[Index, Other] : enumerate(drop_begin(Same))) {
      F.Share = std::min(F.Share + Other.Share, 1.0);
      if (Index < MaxOtherPlaces)
        F.Evidence.push_back(
            {Other.Where, 0,
             formatv("the same holds here, in {0:P0} of the time",
                     Other.Share)});
    }
    for (BuildChange &Change : F.Builds) {
      BuildLine Line = lineToAdd(P, Change.Flags);
      Change.Line = std::move(Line.Text);
      Change.File = std::move(Line.File);
    }
    if (F.Share >= MinShare)
      Findings.push_back(std::move(F));
  }
}

} // namespace tma
