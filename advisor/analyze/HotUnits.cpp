#include "advisor/analyze/HotUnits.h"

#include "advisor/analyze/Hotspots.h"
#include "advisor/report/Names.h"
#include "profiler/profile/UserCode.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <set>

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

/// Why the profile's positions do not fit the file, if they do not.
std::optional<std::string> staleness(const SourceFile &File,
                                     const FileContents &Overrides,
                                     StringRef Directory) {
  if (Overrides.contains(File.Path))
    return std::nullopt;
  const std::string Name = pathFrom(Directory, File.Path);
  Expected<std::string> Text = readText(File.Path);
  if (!Text)
    return formatv("cannot read the source file {0} ({1}), so it gets no "
                   "advice; put it back, or rebuild where the sources are now",
                   Name, errorToErrorCode(Text.takeError()).message());
  if (File.ChangedSinceBuild)
    return Name + " has changed since the program was built, so it gets no "
                  "advice; rebuild, and run tma-advise again";
  if (File.Hash != hashSource(*Text))
    return Name + " has changed since this profile was recorded, so it gets no "
                  "advice; rebuild, and run tma-advise again";
  return std::nullopt;
}

} // namespace

HotUnits findHotUnits(const Profile &P, const Project &Proj, double MinShare,
                      const FileContents &Overrides, StringRef Directory) {
  HotUnits Hot;
  std::set<uint32_t> Fresh;
  for (const auto &[File, Share] : inclusiveShares(
           P, [&](CodeAddress Code) { return userFilesAt(P, Code); })) {
    if (Share < MinShare)
      continue;
    if (auto Warning = staleness(P.Files[File], Overrides, Directory))
      Hot.Warnings.push_back(std::move(*Warning));
    else
      Fresh.insert(File);
  }

  const auto MainFilesAt = [&](CodeAddress Code) -> SmallVector<uint32_t> {
    if (none_of(userFilesAt(P, Code),
                [&](uint32_t File) { return Fresh.contains(File); }))
      return {};
    const uint32_t Unit = P.instructionAt(Code)->Unit;
    if (Unit == NoIndex || P.Units[Unit].File == NoIndex)
      return {};
    return {P.Units[Unit].File};
  };
  auto Shares = to_vector_of<std::pair<uint32_t, double>>(
      inclusiveShares(P, MainFilesAt));
  sort(Shares,
       [](const auto &A, const auto &B) { return A.second > B.second; });
  for (const auto &[File, Share] : Shares)
    if (Share >= MinShare)
      Hot.MainFiles.push_back(Proj.locate(P.Files[File].Path));
  return Hot;
}

} // namespace tma
