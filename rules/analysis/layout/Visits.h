// Which fields of which records a site uses, going by the AST alone. This only
// decides whether a change would pay, so it may guess.
#pragma once

#include "rules/analysis/layout/RecordWalk.h"

namespace tma::analysis {

struct Visit {
  /// Null for a use of the whole record.
  const clang::MemberExpr *Use = nullptr;
  const clang::RecordDecl *Record = nullptr;
  RecordWalk::Order Kind = RecordWalk::Order::InOrder;
  std::vector<const clang::ValueDecl *> Containers;
  bool Reads = false;
  bool Writes = false;
  /// The statement of the site that it is in or is called from.
  const clang::Stmt *InSite = nullptr;
  /// The innermost code around it that does not always run; else invalid.
  clang::SourceRange Branch;
  /// The one member of the field that is used, as X is in `P.Pos.X`; else null.
  const clang::FieldDecl *Part = nullptr;
};

/// Those of records that change with each iteration of the site itself.
std::vector<Visit> visitsIn(const Site &Hot);

} // namespace tma::analysis
