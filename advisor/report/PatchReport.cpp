// The report as a patch. Each fix was made for the original files alone, so
// two that concern the same code cannot both go in: the better one does.
#include "advisor/edit/Diff.h"
#include "advisor/report/Names.h"
#include "advisor/report/Wording.h"
#include "advisor/report/Writers.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace tma {
namespace {

bool sameCode(const Finding &A, const Finding &B) {
  return A.Where.File == B.Where.File && A.Where.Line <= B.EndLine &&
         B.Where.Line <= A.EndLine;
}

std::string omission(const Report &R, const Finding &F, const Twine &Reason) {
  return formatv("the patch leaves out the fix for {0}: {1}",
                 describePlace(R, F.Where.File, F.Where.Line), Reason.str());
}

std::vector<Edit> chooseEdits(const Report &R,
                              std::vector<std::string> &Omissions) {
  std::vector<Edit> Chosen;
  std::vector<const Finding *> Fixed;
  for (const Finding &F : R.Findings) {
    if (F.Fixes.empty())
      continue;
    const auto Safe = find_if(F.Fixes, [&](const Fix &Candidate) {
      return R.unadmitted(Candidate).empty();
    });
    if (Safe == F.Fixes.end()) {
      Omissions.push_back(
          omission(R, F,
                   "it needs --assume " +
                       join(R.unadmitted(F.Fixes.front()), " --assume ")));
      continue;
    }
    // Two fixes may well add the same #include.
    std::vector<Edit> New = Safe->Edits;
    erase_if(New, [&](const Edit &E) { return is_contained(Chosen, E); });
    if (overlap(Chosen, New) || any_of(Fixed, [&](const Finding *Other) {
          return sameCode(F, *Other);
        })) {
      Omissions.push_back(omission(R, F, "a better fix changes the same code"));
      continue;
    }
    append_range(Chosen, New);
    Fixed.push_back(&F);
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
