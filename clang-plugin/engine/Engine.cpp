// This is `tma-advise report` for one file, with the host's AST in place of our
// own parse of it. So the findings are those of the command line.
#include "clang-plugin/engine/Engine.h"

#include "advisor/analyze/Analyze.h"
#include "advisor/analyze/HotUnits.h"
#include "advisor/project/Files.h"
#include "advisor/report/Diagnostics.h"
#include "advisor/report/Wording.h"
#include "advisor/store/StoredFindings.h"
#include "clang-plugin/host/Places.h"
#include "profiler/profile/ProfileFile.h"
#include "profiler/profile/UserCode.h"

using namespace llvm;
using clang::SourceManager;

namespace tma {
namespace {

HotFiles hotFilesOf(const Profile &P, double MinShare) {
  const HotUnits Units = findHotUnits(P, MinShare, {}, "");
  HotFiles Hot;
  copy_if(P.Files, std::back_inserter(Hot.Files), [&](const SourceFile &File) {
    return Units.Paths.contains(File.Path);
  });
  return Hot;
}

/// Points the profile at the checkout that \p Main is in.
void moveTo(const SourceFile &Main, const SourceFile &Recorded, Profile &P) {
  std::string Old = Recorded.Path, New = Main.Path;
  while (Old != "/" && sys::path::filename(Old) == sys::path::filename(New))
    std::tie(Old, New) = std::pair(parentOf(Old), parentOf(New));
  const auto Move = [&](std::string &Path) {
    if (isWithin(Path, Old) && !isSystemPath(Path))
      Path = joinPath(New, relativeTo(Path, Old));
  };
  Move(P.Recorded.Directory);
  for (SourceFile &File : P.Files)
    Move(File.Path);
  for (Unit &Compiled : P.Units)
    Move(Compiled.Directory);
  for (Module &Binary : P.Modules)
    Move(Binary.Path);
}

Project projectAround(const SourceFile &Main, const SourceFile &Recorded,
                      Profile &P) {
  if (Recorded.Path == Main.Path || !Recorded.Path.starts_with('/'))
    return cantFail(Project::discover(P));
  moveTo(Main, Recorded, P);
  if (Project Found = cantFail(Project::discover(P)); Found.isOwn(Main.Path))
    return Found;
  // The binaries came along, and still name the other checkout.
  for (Module &Binary : P.Modules)
    Binary.Path += " (elsewhere)";
  return cantFail(Project::discover(P));
}

Warning warningOf(const Report &R, const Finding &F, Contribution Its,
                  const SourceManager &SM) {
  Warning W{F.Rule, {F.Where, 0, headlineOf(R, F)}, notesOf(R, F)};
  if (!Its.Edits.empty() && startOf(Its.Edits.front().File, SM).isInvalid())
    Its = {.Omission = "it changes another file"};
  W.FixIts = std::move(Its.Edits);
  if (!Its.Omission.empty())
    W.Notes.push_back(
        {F.Where, 0,
         formatv("no fix-it, since {0}; to check and apply it: {1}",
                 Its.Omission, commandFor(R, "--fix", &F.Fixes.front()))});
  return W;
}

Answer answer(const Question &Q) {
  Expected<Profile> P = loadProfile(Q.ProfilePath);
  if (!P)
    return {.Remarks = {toString(P.takeError())}};
  Answer A{.Hot = hotFilesOf(*P, Q.Opts.MinShare)};
  const SourceFile *Recorded = nullptr;
  for (const SourceFile &File : A.Hot->Files)
    if (File.Path == Q.Main.Path || (!Recorded && mayBeSameFile(File, Q.Main)))
      Recorded = &File;
  if (!Recorded)
    return A;

  const Project Proj = projectAround(Q.Main, *Recorded, *P);
  locateSources(*P, Proj);
  Report R = analyze(*P, Proj,
                     {.Advice = Q.Opts,
                      .Directory = canonicalPath("."),
                      .Focus = Q.Main.Path,
                      .FocusAST = &Q.AST});
  if (const std::optional<Store> Kept = Store::open(Proj.root()))
    restoreLoneVerdicts(*Kept, R);
  for (auto [F, Its] :
       zip(R.Findings, contributionsOf(R, Applier::PicksAndChooses)))
    A.Warnings.push_back(
        warningOf(R, F, std::move(Its), Q.AST.getSourceManager()));
  A.Remarks = std::move(R.Warnings);
  return A;
}

} // namespace

const Engine TmaEngine{answer, describeRules};

} // namespace tma
