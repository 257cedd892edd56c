// The edits that put each element of an array into a struct, in one unit.
//
// Before:  long hits[N];              hits[t]++;
// After:   struct padded hits[N];     hits[t].value++;
#pragma once

#include "rules/analysis/sharing/Spacing.h"

namespace tma::analysis::sharing {

struct Wrapping {
  /// The keys of the arrays, and of all that refers to them as a whole.
  std::set<std::string> Family;
  /// The member before which the struct is defined.
  std::string Anchor;
  std::string Name;
  /// Absent if the struct is padded instead.
  std::optional<AlignmentSyntax> Alignment;

  UnitEdits editsIn(const clang::ASTContext &AST) const;
};

} // namespace tma::analysis::sharing
