// The report as a patch.
#include "advisor/edit/Diff.h"
#include "advisor/report/Diagnostics.h"
#include "advisor/report/Names.h"
#include "advisor/report/Wording.h"
#include "advisor/report/Writers.h"

#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace tma {
namespace {

std::vector<Edit> chooseEdits(const Report &R,
                              std::vector<std::string> &Omissions) {
  std::vector<Edit> Chosen;
  for (const auto &[F, Its] :
       zip(R.Findings, contributionsOf(R, Applier::TakesAll))) {
    append_range(Chosen, Its.Edits);
    if (!Its.Omission.empty())
      Omissions.push_back(formatv("the patch leaves out the fix for {0}: {1}",
                                  describePlace(R, F.Where.File, F.Where.Line),
                                  Its.Omission));
  }
  return Chosen;
}

/// The working directory if it holds all the files, else the nearest of the
/// root and its parents that does.
std::string directoryFor(ArrayRef<FileChange> Changes, const Report &R) {
  const auto HoldsAll = [&](StringRef Directory) {
    return all_of(Changes, [&](const FileChange &Change) {
      return isBelow(Change.Path, Directory);
    });
  };
  if (HoldsAll(R.Directory))
    return R.Directory;
  StringRef Directory = R.Root;
  while (sys::path::has_parent_path(Directory) && !HoldsAll(Directory))
    Directory = sys::path::parent_path(Directory);
  return Directory.str();
}

} // namespace

Expected<Patch> makePatch(const Report &R) {
  Patch Result;
  std::vector<FileChange> Changes;
  if (R.Verified)
    Changes = R.Verified->Changes;
  else if (Error Failure =
               R.changesOf(chooseEdits(R, Result.Omissions)).moveInto(Changes))
    return Failure;
  Result.Directory = directoryFor(Changes, R);
  Result.Text = unifiedDiff(Changes, Result.Directory);
  return Result;
}

} // namespace tma
