#include "rules/analysis/arrays/HotArrays.h"

#include "rules/advice/MissEvidence.h"
#include "rules/advice/Wording.h"

#include "llvm/Support/FormatVariadic.h"

using namespace clang;

namespace tma::arrays {
namespace {

// A loop that mostly calls pow() or exp() is not waiting for memory.
constexpr double MaxLibraryTime = 0.75;
/// Of its modelled time. Some access of any large loop jumps about.
constexpr double MinMemoryTime = 0.1;
constexpr size_t MaxNotes = 3;
/// A loop that calls more is no walk through accessors.
constexpr size_t MaxAccessors = 4;

} // namespace

std::vector<Clue>
cluesIn(const Site &Hot,
        llvm::function_ref<bool(const TracedAccess &)> Counts) {
  const Evidence &Seen = Hot.Measured;
  std::vector<Clue> Clues;
  if (Seen.LibraryShare > MaxLibraryTime * Seen.Share ||
      timeIn(Seen.Time, Bucket::MemoryBound) <
          MinMemoryTime * totalOf(Seen.Time))
    return Clues;
  std::vector<TracedAccess> Traced = Seen.Accesses;
  std::ranges::stable_sort(Traced, std::greater(), &TracedAccess::Count);
  for (const TracedAccess &Each : llvm::make_filter_range(Traced, Counts))
    Clues.push_back({Each.Line, Each.Column, describe(Each.Pattern)});
  if (!Traced.empty())
    return Clues;
  Misses All;
  for (const MissingLoad &Load : Seen.L3Misses) {
    All.Share += Load.Seen.Share;
    All.Samples += Load.Seen.Samples;
    Clues.push_back({Load.Line, Load.Column,
                     llvm::formatv("{0:P0} of the sampled misses of the last "
                                   "cache are here",
                                   std::min(1.0, Load.Seen.Share))});
  }
  if (!areSampledOften(All))
    Clues.clear();
  return Clues;
}

std::vector<Note> notesOn(llvm::ArrayRef<Clue> Clues,
                          llvm::ArrayRef<Visit> Visits, const Site &Hot,
                          const Program &Code) {
  std::vector<Note> Notes;
  for (const Clue &Each : Clues) {
    std::vector<Note> Places;
    for (const Visit &Near : Visits)
      Places.push_back(Code.noteAt(Near.Shown, Each.Words));
    Places.push_back(Code.noteAt(Hot.Node, Each.Words));
    const auto Distance = [&](const Note &At) {
      return std::tuple(&At == &Places.back(),
                        llvm::AbsoluteDifference(At.Where.Line, Each.Line),
                        llvm::AbsoluteDifference(
                            At.Where.Column + At.Length / 2, Each.Column));
    };
    const Note &Nearest = *std::ranges::min_element(Places, {}, Distance);
    if (Notes.size() < MaxNotes && llvm::none_of(Notes, [&](const Note &Old) {
          return Old.Where == Nearest.Where;
        }))
      Notes.push_back(Nearest);
  }
  return Notes;
}

Entities subjectsIn(const Site &Hot, llvm::ArrayRef<Visit> Visits,
                    const Program &Code) {
  Entities Found;
  for (const Visit &Each : Visits)
    Found.insert(Each.Array.Holder);
  if (!Found.empty())
    return Found;
  Code.forEach(Hot.Node, [&](const Stmt *S) {
    const std::optional<Call> Made = Call::of(S);
    if (Made && Made->Callee && !Made->IsLibrary &&
        !Made->Callee->isDefined() &&
        llvm::any_of(Made->Arguments, [](const Expr *Argument) {
          return Argument->getType()->isIntegerType();
        }))
      Found.insert(&Code.entity(Made->Callee));
  });
  return Found.size() > MaxAccessors ? Entities() : Found;
}

Workspace &LastUnit::with(const UnitContext &Unit) {
  if (std::exchange(Known, &Unit) != &Unit) {
    Own = std::make_unique<Workspace>();
    Own->add(Unit);
  }
  return *Own;
}

} // namespace tma::arrays
