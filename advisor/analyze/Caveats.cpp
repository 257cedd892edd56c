#include "advisor/analyze/Caveats.h"

#include "advisor/analyze/Hotspots.h"
#include "advisor/report/Names.h"
#include "profiler/profile/UserCode.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace tma {
namespace {

/// With fewer, a share of one half is uncertain by more than 14 points.
constexpr uint64_t MinSamples = 50;
/// Each of these names its very load, so fewer suffice.
constexpr uint64_t MinMissSamples = 20;
/// Below this, starting and ending the process may be most of its time.
constexpr double MinSeconds = 0.2;
/// Code that we cannot see into is worth a warning from this share on.
constexpr double NotableShare = 0.1;

std::optional<std::string> caveatOnTime(const Profile &P) {
  const Run &R = P.Recorded;
  const double Cpu = R.UserSeconds + R.SystemSeconds;
  const Regime Where = regimeOf(R);
  if (Where == Regime::Waiting)
    return std::string(
               "the program mostly waited, so its loops get no advice") +
           (R.Waits.Blocked.empty()
                ? "; `strace -f -c -w` shows what it waits for"
                : "");
  if (Where == Regime::Kernel && R.Waits.InKernel.empty())
    return formatv("{0:P0} of the CPU time was in the kernel (system calls and "
                   "page faults); `strace -f -c` shows the calls",
                   R.SystemSeconds / Cpu);
  if (Where == Regime::Kernel)
    return std::nullopt;
  if (P.Events.empty() && P.Modules.empty() && !P.Counted.Cores.empty())
    return "counts alone do not tell which code is slow; import a recording "
           "from `perf record -g` with them";
  if (!isLongEnough(P) && (Cpu > 0 ? Cpu : R.WallSeconds) <= MinSeconds)
    return formatv(
        "the run was too short to judge ({0}); {1} for a second or more",
        counted(P.totalSamples(), "sample"),
        R.AttachedTo ? "record the process while it is busy"
                     : "give the program an input that keeps it busy");
  if (!isLongEnough(P) && R.Limitations.empty())
    return formatv("{0} are too few to judge; give the program an input that "
                   "keeps it busy for longer",
                   counted(P.totalSamples(), "sample"));
  return std::nullopt;
}

/// Not the kernel, nor a file that was not even found.
bool wantsDebugInfo(const Module &M, const Run &Recorded) {
  return !M.HasDebugInfo && !M.Path.starts_with('[') &&
         none_of(Recorded.Limitations, [&](StringRef Limitation) {
           return Limitation.starts_with("Code in " + M.Path + " ");
         });
}

std::vector<std::string> caveatsOnModules(const Profile &P,
                                          StringRef Directory) {
  const auto Shares = inclusiveShares(P, [&](CodeAddress Code) {
    const bool Users =
        Code.Module != NoIndex && !isSystemPath(P.Modules[Code.Module].Path);
    return Users ? SmallVector<uint32_t>{Code.Module} : SmallVector<uint32_t>{};
  });
  std::vector<std::string> Caveats;
  for (const auto &[Index, Share] : Shares)
    if (Share >= NotableShare && wantsDebugInfo(P.Modules[Index], P.Recorded))
      Caveats.push_back(
          formatv("{0} has no debug info, so its time cannot be traced to "
                  "source lines; add -g to its compiler flags (it costs no "
                  "speed), and do not strip it",
                  pathFrom(Directory, P.Modules[Index].Path)));
  if (isLongEnough(P) && sum_of(make_second_range(Shares)) < NotableShare)
    Caveats.emplace_back(
        "the time was spent in installed programs and libraries; for advice, "
        "run a program that you built from source with -g");
  return Caveats;
}

/// Only GCC says in the debug info how it optimised.
std::vector<std::string> caveatsOnUnits(const Profile &P, StringRef Directory) {
  const auto Shares = inclusiveShares(P, [&](CodeAddress Code) {
    const Instruction *I = P.instructionAt(Code);
    return I && I->Unit != NoIndex && I->Samples != 0
               ? SmallVector<uint32_t>{I->Unit}
               : SmallVector<uint32_t>{};
  });
  for (const auto &[Index, Share] : Shares) {
    const Unit &U = P.Units[Index];
    const StringRef Level = StringRef(U.Producer).rsplit(" -O").second;
    if (Share >= NotableShare && U.File != NoIndex &&
        StringRef(U.Producer).starts_with("GNU") &&
        StringRef(U.Producer).contains(" -g") &&
        (Level.empty() || Level.starts_with("0")))
      return {formatv("{0} was compiled without optimisation, which hides what "
                      "edits would gain; add -O2",
                      pathFrom(Directory, P.Files[U.File].Path))};
  }
  return {};
}

} // namespace

bool isLongEnough(const Profile &P) {
  return P.totalSamples() >= MinSamples ||
         any_of(P.Events, [](const SampledEvent &Event) {
           using enum EventRole;
           return is_contained({L3Miss, MemoryAccess, Operation}, Event.Role) &&
                  Event.Samples >= MinMissSamples;
         });
}

std::vector<std::string> caveatsOf(const Profile &P, StringRef Directory) {
  std::vector<std::string> Caveats = P.Recorded.Limitations;
  if (auto Caveat = caveatOnTime(P))
    Caveats.push_back(std::move(*Caveat));
  append_range(Caveats, caveatsOnModules(P, Directory));
  append_range(Caveats, caveatsOnUnits(P, Directory));
  return Caveats;
}

} // namespace tma
