#include "advisor/analyze/HotUnits.h"

#include "advisor/analyze/Hotspots.h"
#include "advisor/report/Names.h"
#include "profiler/profile/UserCode.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace tma {
namespace {

/// The user's files in the inline stack of an instruction.
SmallVector<uint32_t> userFilesAt(const Profile &P, CodeAddress Address) {
  const Instruction *Code = P.instructionAt(Address);
  if (!Code || isSystemPath(P.Modules[Address.Module].Path))
    return {};
  SmallVector<uint32_t> Files;
  for (const Frame &F : Code->Frames)
    if (F.File != NoIndex && !isSystemPath(P.Files[F.File].Path))
      Files.push_back(F.File);
  return Files;
}

/// Why the profile's positions do not fit the file, as a sentence in which {0}
/// stands for its name; null if they do.
const char *staleness(const SourceFile &File, const FileContents &Overrides) {
  if (Overrides.contains(File.Path))
    return nullptr;
  const std::optional<std::string> Text =
      expectedToOptional(readText(File.Path));
  if (!Text)
    return "no advice for {0}: the source is missing or cannot be read; put it "
           "back, or rebuild where it is now";
  if (File.ChangedSinceBuild)
    return "no advice for {0}: the source has changed since the program was "
           "built; rebuild, and run tma-advise again";
  if (File.Hash != hashSource(*Text))
    return "no advice for {0}: the source has changed since this profile was "
           "recorded; rebuild, and run tma-advise again";
  return nullptr;
}

/// The larger of each key's share of the samples, and of its share of the CPU
/// time if all the kernel's went to page faults.
std::map<uint32_t, double>
sharesOf(const Profile &P,
         function_ref<SmallVector<uint32_t>(CodeAddress)> KeysOf) {
  const Run &R = P.Recorded;
  std::map<uint32_t, double> Shares = inclusiveShares(P, KeysOf), Faulting;
  double Faults = 0;
  for (const KernelEntry &Entry : R.Waits.Faults) {
    Faults += double(Entry.Count);
    if (!Entry.Stack.empty())
      for (const uint32_t Key : KeysOf(Entry.Stack.front()))
        Faulting[Key] += double(Entry.Count);
  }
  for (const auto &[Key, Count] : Faulting)
    if (Count > 0 && R.SystemSeconds > 0)
      Shares[Key] =
          std::max(Shares[Key], Count / Faults * R.SystemSeconds /
                                    (R.UserSeconds + R.SystemSeconds));
  return Shares;
}

/// The keys that have at least \p MinShare, hottest first.
std::vector<uint32_t> hottest(const std::map<uint32_t, double> &Shares,
                              double MinShare) {
  std::vector<uint32_t> Keys;
  for (const auto &[Key, Share] : Shares)
    if (Share >= MinShare)
      Keys.push_back(Key);
  stable_sort(Keys, [&](uint32_t A, uint32_t B) {
    return Shares.at(A) > Shares.at(B);
  });
  return Keys;
}

/// The main files of the units in which some code is hot.
std::vector<std::string> unitsWith(function_ref<bool(CodeAddress)> Counts,
                                   const Profile &P, double MinShare) {
  const auto MainFilesAt = [&](CodeAddress Code) -> SmallVector<uint32_t> {
    if (!Counts(Code))
      return {};
    const uint32_t Unit = P.instructionAt(Code)->Unit;
    if (Unit == NoIndex || P.Units[Unit].File == NoIndex)
      return {};
    return {P.Units[Unit].File};
  };
  std::vector<std::string> MainFiles;
  for (const uint32_t File : hottest(sharesOf(P, MainFilesAt), MinShare))
    MainFiles.push_back(P.Files[File].Path);
  return MainFiles;
}

std::vector<std::string> unitsWith(const std::set<uint32_t> &Files,
                                   const Profile &P, double MinShare) {
  const auto IsInFiles = [&](CodeAddress Code) {
    return any_of(userFilesAt(P, Code),
                  [&](uint32_t File) { return Files.contains(File); });
  };
  return unitsWith(IsInFiles, P, MinShare);
}

std::string listOf(ArrayRef<std::string> Names) {
  if (Names.size() <= 3)
    return join(Names, ", ");
  return Names.front() + " and " + counted(Names.size() - 1, "other file");
}

} // namespace

HotUnits findHotUnits(const Profile &P, double MinShare,
                      const FileContents &Overrides, StringRef Directory) {
  const auto FilesAt = [&](CodeAddress Code) { return userFilesAt(P, Code); };
  HotUnits Hot;
  std::set<uint32_t> All, Fresh;
  std::map<std::string, std::vector<std::string>> StaleByCause;
  for (const uint32_t File : hottest(sharesOf(P, FilesAt), MinShare)) {
    All.insert(File);
    Hot.Paths.insert(P.Files[File].Path);
    if (const char *Cause = staleness(P.Files[File], Overrides))
      StaleByCause[Cause].push_back(pathFrom(Directory, P.Files[File].Path));
    else
      Fresh.insert(File);
  }
  for (const auto &[Cause, Names] : StaleByCause)
    Hot.Warnings.push_back(formatv(Cause.c_str(), listOf(Names)));
  Hot.MainFiles = unitsWith(Fresh, P, MinShare);
  for (const std::string &Unit :
       All == Fresh ? Hot.MainFiles : unitsWith(All, P, MinShare))
    Hot.Paths.insert(Unit);
  return Hot;
}

std::vector<std::string> unitsOfHottestLine(const Profile &P, StringRef File) {
  const auto LinesAt = [&](CodeAddress Code) {
    SmallVector<uint32_t> Lines;
    if (const Instruction *I = P.instructionAt(Code))
      for (const Frame &F : I->Frames)
        if (F.File != NoIndex && F.Line != 0 && P.Files[F.File].Path == File)
          Lines.push_back(F.Line);
    return Lines;
  };
  const std::vector<uint32_t> Lines = hottest(sharesOf(P, LinesAt), 0);
  const auto IsHottest = [&](CodeAddress Code) {
    return !Lines.empty() && is_contained(LinesAt(Code), Lines.front());
  };
  return unitsWith(IsHottest, P, 0);
}

} // namespace tma
