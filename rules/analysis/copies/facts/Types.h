// What objects consist of, and whether copying them can be seen.
#pragma once

#include "rules/analysis/copies/facts/Library.h"

namespace tma::copies {

/// Calls \p Test for a type and for all that its objects own, at any depth:
/// bases, fields, elements, and what a class with a destructor points to.
bool anyPart(QualType Type, llvm::function_ref<bool(QualType)> Test);

/// Whether a handle or a reference can be kept in it.
bool holdsHandles(QualType Type);

/// Compares types, also of different units, as the rules of aliasing do.
class TypeNames {
public:
  bool areSame(QualType A, QualType B) { return idOf(A) == idOf(B); }
  /// Whether an \p Outer may be or own an \p Inner.
  bool mayOwn(QualType Outer, QualType Inner);

private:
  unsigned idOf(QualType Type);

  llvm::StringMap<unsigned> ByName;
  llvm::DenseMap<const clang::Type *, unsigned> ByType;
};

/// What is done less often, or at another time, after an edit.
enum class Skipped { Copies, Moves, Destructions };

struct Quirk {
  QualType Of;
  /// "has a mutable field"
  std::string Why;
  /// The user's own constructor, assignment or destructor, if that is why.
  const clang::CXXMethodDecl *Code = nullptr;
};

/// What keeps a type from being a plain value, of which nothing can be seen
/// but its contents.
std::vector<Quirk> quirksOf(QualType Type, Skipped Step);

} // namespace tma::copies
