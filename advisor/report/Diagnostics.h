// Findings as the tools around a compiler show them: a warning with notes, and
// edits that the tool may apply without asking.
#pragma once

#include "advisor/report/Report.h"

namespace tma {

/// The message, and the share of the time.
std::string headlineOf(const Report &R, const Finding &F);

/// The evidence, then the fix or why there is none, then the verdict. Each has
/// a place.
std::vector<Note> notesOf(const Report &R, const Finding &F);

/// The best fix that needs no assumption beyond the user's, unless it was
/// measured and did not pay. Null if there is none.
const Fix *offeredFix(const Report &R, const Finding &F);

/// What one finding adds to an edit of the whole program.
struct Contribution {
  /// By file and offset. No two of them touch.
  std::vector<Edit> Edits;
  /// Why its fix is left out, as a clause.
  std::string Omission;
};

/// Who applies the contributions.
enum class Applier {
  /// It takes them all, so one may rely on an edit of another.
  TakesAll,
  /// It may skip any of them, and is not trusted with several files at once.
  PicksAndChooses,
};

/// One for each finding. Each fix was made for the original files alone, so of
/// two that concern the same code only the better one gets in.
std::vector<Contribution> contributionsOf(const Report &R, Applier By);

/// The same change, by file and offset, with edits that touch made into one.
/// Clang's tools reject two insertions at one place.
std::vector<Edit> coalesced(std::vector<Edit> Edits);

/// Whether JSON and YAML can hold the edits byte for byte.
bool areUnicode(llvm::ArrayRef<Edit> Edits);

/// The byte at which a position lies. The end, if the text is too short.
size_t offsetOf(const SourcePosition &Where, llvm::StringRef Text);

} // namespace tma
