#include "rules/analysis/cold/Fetching.h"

#include "profiler/profile/Bottleneck.h"
#include "profiler/profile/ByteSize.h"

namespace tma::cold {
namespace {

constexpr double MinLoss = 0.2;
/// Any small loop with a few jumps loses some, and more still in the model.
constexpr double MinLossInSmallCode = 0.4;
constexpr double SamplesToJudge = 50;
/// Those of x86-64 cores have 32 or 64 KiB.
constexpr uint64_t SmallestCache = 32 << 10;

TopDown treeOfRun(const Profile &P) {
  TimeSplit Time;
  for (const Module &M : P.Modules)
    for (const Instruction &I : llvm::make_second_range(M.Instructions))
      accumulate(Time, I.Time);
  const auto Busiest =
      std::ranges::max_element(P.Counted.Cores, {}, &CoreCounts::TimeShare);
  return completed(Busiest == P.Counted.Cores.end() ? TopDown() : Busiest->Tree,
                   totalOf(Time) < SamplesToJudge ? TopDown() : treeOf(Time));
}

} // namespace

std::optional<Figure> frontendLossOf(const Profile &P) {
  const TopDown Tree = treeOfRun(P);
  const bool IsSmall =
      P.Fetched.LineBytes > 0 && P.Fetched.LineBytes < SmallestCache / 4;
  return shareIn(Tree, Bucket::FrontendBound) >=
                 (IsSmall ? MinLossInSmallCode : MinLoss)
             ? std::optional(Tree.at(Bucket::FrontendBound))
             : std::nullopt;
}

std::vector<std::string> describeFetching(const Profile &P) {
  const Figure Loss = *frontendLossOf(P);
  std::vector<std::string> Facts = {llvm::formatv(
      "the core waits for instructions {0:P0} of the time ({1})", Loss.Share,
      Loss.How == Basis::Modelled ? "modelled" : "counted")};
  const CodeUse &Use = P.Fetched;
  if (Use.LineBytes > SmallestCache / 2)
    Facts.push_back(llvm::formatv(
        "the hot code takes at least {0} of cache lines in {1} pages, where an "
        "instruction cache holds 32 to 64 KiB; {2:P0} of their bytes did not "
        "run",
        byteSize(Use.LineBytes), Use.Pages,
        1 - double(Use.UsedBytes) / double(Use.LineBytes)));
  if (Use.TakenBranches > 0)
    Facts.push_back(llvm::formatv(
        "a taken branch breaks the fetch every {0:F1} instructions",
        double(Use.Instructions) / double(Use.TakenBranches)));
  return Facts;
}

} // namespace tma::cold
