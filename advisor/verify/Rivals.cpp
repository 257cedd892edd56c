#include "advisor/verify/Rivals.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringRef.h"

namespace tma {
namespace {

std::vector<Edit> editsOf(const Finding &F) {
  std::vector<Edit> All;
  for (const Fix &Each : F.Fixes)
    llvm::append_range(All, Each.Edits);
  return All;
}

/// Whether all that a fix writes is in one place, but for an #include. A change
/// of layout is spread over declarations and uses, and rests on all of them.
bool isLocal(const Finding &F) {
  return llvm::all_of(F.Fixes, [&](const Fix &Each) {
    return llvm::all_of(
               Each.Edits,
               [&](const Edit &E) { return E.File == F.Where.File; }) &&
           llvm::count_if(Each.Edits, [](const Edit &E) {
             return !E.Text.empty() && !E.Text.starts_with("#include");
           }) <= 1;
  });
}

} // namespace

bool areRivals(const Finding &A, const Finding &B) {
  const std::vector<Edit> Theirs = editsOf(B);
  return A.overlaps(B) || llvm::any_of(editsOf(A), [&](const Edit &Ours) {
           return llvm::any_of(Theirs, [&](const Edit &E) {
             return E.File == Ours.File &&
                    E.Offset < Ours.Offset + Ours.Length &&
                    Ours.Offset < E.Offset + E.Length;
           });
         });
}

bool areIndependent(const Finding &A, const Finding &B) {
  // One rule's proof may rest on just what another rule changes.
  return A.Rule == B.Rule && A.Function != B.Function && isLocal(A) &&
         isLocal(B);
}

} // namespace tma
