#include "profiler/export/Export.h"

#include "profiler/export/Formats.h"
#include "profiler/export/Sufficiency.h"
#include "profiler/profile/UserCode.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace tma {
namespace {

/// Clang keeps the weight of a branch in 32 bits.
constexpr double LargestCount = 1 << 26;
/// Of the samples. A module with less is left out without a word.
constexpr double NotableShare = 0.02;

bool ran(const Module &M) { return !M.Flow.empty() || samplesIn(M) > 0; }

/// Those that ran and are not the system's, busiest first; or else the program.
std::vector<const Module *> ownModules(const Profile &P) {
  std::vector<const Module *> Own;
  for (const Module &M : P.Modules)
    if (ran(M) && !isSystemPath(M.Path) && wasRead(M))
      Own.push_back(&M);
  std::ranges::stable_sort(Own, std::greater(),
                           [](const Module *M) { return samplesIn(*M); });
  if (Own.empty())
    Own.push_back(&P.Modules.front());
  return Own;
}

/// Whether the format's reader can learn from the module, and if not, why.
Error check(RecordedBinary &B, ExportFormat To) {
  if (!ran(B.module()))
    return createStringError(formatv("the profile is empty for {0}; record a "
                                     "run that spends more time in it",
                                     B.path()));
  const bool ForGcc = To == ExportFormat::Gcc;
  // LLVM's tools find code by its symbols, and only in the file itself.
  if (!ForGcc && !B.image().section(".symtab"))
    return createStringError(formatv(
        "{0} is stripped; name a copy that has its symbols with --binary",
        B.path()));
  if (To == ExportFormat::Bolt)
    return Error::success();
  if (B.module().Flow.empty())
    return createStringError(
        formatv("the profile has no branches of {0}, and a compiler needs "
                "them; record a longer run with bursts (no --evidence timer), "
                "or import from `perf record -b`",
                B.path()));
  if (!B.mainUnit())
    return createStringError(formatv(
        "{0} has no debug info for the code that ran; compile it with {1} and "
        "record it again, or name an unstripped copy with --binary",
        B.path(), ForGcc ? "-g" : "-g -fdebug-info-for-profiling"));
  if (B.compiler().IsGcc != ForGcc)
    return createStringError(formatv(
        "{0} was {1}built by GCC; use --to {2}, or record a build by {3}",
        B.path(), ForGcc ? "not " : "", ForGcc ? "clang" : "gcc",
        ForGcc ? "GCC" : "Clang"));
  return Error::success();
}

Expected<RecordedBinary> checked(Expected<RecordedBinary> B, ExportFormat To) {
  if (B)
    if (Error Failure = check(*B, To))
      return Failure;
  return B;
}

/// A module that is gone or of no use, such as a library that someone else
/// built, is left out as long as another remains. One that was rebuilt is not.
Expected<std::vector<RecordedBinary>>
chooseBinaries(const Profile &P, ExportFormat To,
               std::vector<std::string> &Notes) {
  std::vector<RecordedBinary> Binaries;
  std::string FirstReason;
  for (const Module *M : ownModules(P)) {
    std::string Reason = "BOLT takes one file at a time; export again with "
                         "--binary " +
                         M->Path;
    if (To != ExportFormat::Bolt || Binaries.empty()) {
      Expected<RecordedBinary> B = RecordedBinary::open(*M);
      if (!B && sys::fs::exists(M->Path))
        return B.takeError();
      if (B = checked(std::move(B), To); B) {
        Binaries.push_back(std::move(*B));
        continue;
      }
      Reason = toString(B.takeError());
    }
    if (FirstReason.empty())
      FirstReason = Reason;
    if (double(samplesIn(*M)) > NotableShare * double(P.totalSamples()))
      Notes.push_back("Left out: " + Reason + ".");
  }
  if (Binaries.empty())
    return createStringError(FirstReason);
  return Binaries;
}

Expected<std::vector<RecordedBinary>>
openBinaries(const Profile &P, ExportFormat To, ArrayRef<std::string> Paths) {
  if (To == ExportFormat::Bolt && Paths.size() > 1)
    return createStringError(
        "BOLT takes one file at a time; export once for each --binary");
  std::vector<RecordedBinary> Binaries;
  for (const std::string &Path : Paths) {
    Expected<RecordedBinary> B = checked(RecordedBinary::open(P, Path), To);
    if (!B)
      return B.takeError();
    if (none_of(Binaries,
                [&](auto &Old) { return &Old.module() == &B->module(); }))
      Binaries.push_back(std::move(*B));
  }
  return Binaries;
}

Error writeForOptimiser(const Profile &P, ExportFormat To,
                        ArrayRef<std::string> Paths, Exported &Out) {
  if (none_of(P.Modules, ran))
    return createStringError("the profile is empty; record a longer run");
  auto Binaries = Paths.empty() ? chooseBinaries(P, To, Out.Warnings)
                                : openBinaries(P, To, Paths);
  if (!Binaries)
    return Binaries.takeError();

  std::vector<const Module *> Modules;
  double Scale = 1;
  for (const RecordedBinary &B : *Binaries) {
    Modules.push_back(&B.module());
    Out.Binaries.emplace_back(B.path());
    for (const FlowCount &Count : make_second_range(B.module().Flow))
      Scale = std::max(Scale, double(Count.Executions) / LargestCount);
  }
  if (std::optional<std::string> Advice = adviseLongerRun(P.Recorded, Modules))
    Out.Warnings.push_back(std::move(*Advice));
  if (To == ExportFormat::Bolt)
    return writeBolt(Binaries->front(), Scale, Out);
  return (To == ExportFormat::Gcc ? writeGcc : writeClang)(*Binaries, Scale,
                                                           Out);
}

} // namespace

Expected<Exported> exportProfile(const Profile &P, ExportFormat To,
                                 ArrayRef<std::string> Paths) {
  if (To == ExportFormat::Pprof && !Paths.empty())
    return createStringError(
        "a pprof profile covers all that ran; leave out --binary");
  Exported Out;
  if (Error Failure = To == ExportFormat::Pprof
                          ? writePprof(P, Out)
                          : writeForOptimiser(P, To, Paths, Out))
    return Failure;
  return Out;
}

uint64_t samplesIn(const Module &M) {
  uint64_t Samples = 0;
  for (const Instruction &Code : make_second_range(M.Instructions))
    Samples += Code.Samples;
  return Samples;
}

} // namespace tma
