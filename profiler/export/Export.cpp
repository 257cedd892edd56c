#include "profiler/export/Export.h"

#include "profiler/export/Formats.h"
#include "profiler/export/Sufficiency.h"
#include "profiler/profile/UserCode.h"

#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace tma {
namespace {

/// Clang keeps the weight of a branch in 32 bits.
constexpr double LargestCount = 1 << 26;

uint64_t samplesIn(const Module &M) {
  uint64_t Samples = 0;
  for (const Instruction &Code : make_second_range(M.Instructions))
    Samples += Code.Samples;
  return Samples;
}

bool ran(const Module &M) { return !M.Flow.empty() || samplesIn(M) > 0; }

/// Those that ran and are not the system's, busiest first; or else the program.
std::vector<const Module *> ownModules(const Profile &P) {
  std::vector<const Module *> Own;
  for (const Module &M : P.Modules)
    if (ran(M) && !isSystemPath(M.Path) && (M.CodeHash || !M.BuildId.empty()))
      Own.push_back(&M);
  std::ranges::stable_sort(Own, std::greater(),
                           [](const Module *M) { return samplesIn(*M); });
  if (Own.empty())
    Own.push_back(&P.Modules.front());
  return Own;
}

/// Whether the format's reader can learn from the module, and if not, why.
Error check(Subject &S, ExportFormat To) {
  if (!ran(S.module()))
    return createStringError(formatv("the profile is empty for {0}; record a "
                                     "run that spends more time in it",
                                     S.path()));
  if (To == ExportFormat::Bolt)
    return Error::success();
  const bool ForGcc = To == ExportFormat::Gcc;
  if (S.module().Flow.empty())
    return createStringError(
        formatv("the profile has no branches of {0}, and a compiler needs "
                "them; record a longer run with bursts (no --evidence timer), "
                "or import from `perf record -b`",
                S.path()));
  if (!S.mainUnit())
    return createStringError(formatv(
        "{0} has no debug info for the code that ran; compile it with {1} and "
        "record it again, or name an unstripped copy with --binary",
        S.path(), ForGcc ? "-g" : "-g -fdebug-info-for-profiling"));
  if (S.producer().starts_with("GNU ") != ForGcc)
    return createStringError(formatv(
        "{0} was {1}built by GCC; use --to {2}, or record a build by {3}",
        S.path(), ForGcc ? "not " : "", ForGcc ? "clang" : "gcc",
        ForGcc ? "GCC" : "Clang"));
  return Error::success();
}

Expected<Subject> checked(Expected<Subject> S, ExportFormat To) {
  if (S)
    if (Error Failure = check(*S, To))
      return Failure;
  return S;
}

/// A module that is of no use, such as a library that someone else built, is
/// left out as long as another remains. One that was rebuilt is not.
Expected<std::vector<Subject>> chooseSubjects(const Profile &P, ExportFormat To,
                                              std::vector<std::string> &Notes) {
  std::vector<Subject> Subjects;
  std::vector<std::string> Reasons;
  for (const Module *M : ownModules(P)) {
    if (To == ExportFormat::Bolt && !Subjects.empty()) {
      if (samplesIn(*M) * 20 > P.totalSamples())
        Notes.push_back(formatv("BOLT takes one file at a time; export again "
                                "with --binary {0} for that one.",
                                M->Path));
      continue;
    }
    Expected<Subject> S = Subject::open(*M);
    if (!S)
      return S.takeError();
    if (Error Unfit = check(*S, To))
      Reasons.push_back(toString(std::move(Unfit)));
    else
      Subjects.push_back(std::move(*S));
  }
  if (Subjects.empty())
    return createStringError(Reasons.front());
  for (const std::string &Reason : Reasons)
    Notes.push_back("Left out: " + Reason + ".");
  return Subjects;
}

Expected<std::vector<Subject>> openSubjects(const Profile &P, ExportFormat To,
                                            ArrayRef<std::string> Binaries) {
  if (To == ExportFormat::Bolt && Binaries.size() > 1)
    return createStringError(
        "BOLT takes one file at a time; export once for each --binary");
  std::vector<Subject> Subjects;
  for (const std::string &Path : Binaries) {
    Expected<Subject> S = checked(Subject::open(P, Path), To);
    if (!S)
      return S.takeError();
    if (none_of(Subjects,
                [&](auto &Old) { return &Old.module() == &S->module(); }))
      Subjects.push_back(std::move(*S));
  }
  return Subjects;
}

Error writeForOptimiser(const Profile &P, ExportFormat To,
                        ArrayRef<std::string> Binaries, Exported &Out) {
  if (none_of(P.Modules, ran))
    return createStringError("the profile is empty; record a longer run");
  auto Subjects = Binaries.empty() ? chooseSubjects(P, To, Out.Warnings)
                                   : openSubjects(P, To, Binaries);
  if (!Subjects)
    return Subjects.takeError();

  std::vector<const Module *> Modules;
  double Scale = 1;
  for (const Subject &S : *Subjects) {
    Modules.push_back(&S.module());
    Out.Binaries.emplace_back(S.path());
    for (const FlowCount &Count : make_second_range(S.module().Flow))
      Scale = std::max(Scale, double(Count.Executions) / LargestCount);
  }
  if (std::optional<std::string> Advice = adviseLongerRun(P.Recorded, Modules))
    Out.Warnings.push_back(std::move(*Advice));
  if (To == ExportFormat::Bolt)
    return writeBolt(Subjects->front(), Scale, Out);
  return (To == ExportFormat::Gcc ? writeGcc : writeClang)(*Subjects, Scale,
                                                           Out);
}

} // namespace

Expected<Exported> exportProfile(const Profile &P, ExportFormat To,
                                 ArrayRef<std::string> Binaries) {
  if (To == ExportFormat::Pprof && !Binaries.empty())
    return createStringError(
        "a pprof profile covers all that ran; leave out --binary");
  Exported Out;
  if (Error Failure = To == ExportFormat::Pprof
                          ? writePprof(P, Out)
                          : writeForOptimiser(P, To, Binaries, Out))
    return Failure;
  return Out;
}

} // namespace tma
