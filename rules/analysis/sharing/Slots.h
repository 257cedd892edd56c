// The shared numbers that a loop updates, and whether it could keep them in
// local variables meanwhile.
//
// A loop with no unknown effects does not synchronise, so a thread that used a
// plain number during it would race. What remains to show is that the loop
// reaches the number in no other way, and that the edit adds no load or store
// where the loop makes none.
#pragma once

#include "rules/advice/Site.h"
#include "rules/analysis/sharing/Route.h"
#include "rules/analysis/sharing/SlotUse.h"

#include "clang/AST/StmtOpenMP.h"

namespace tma::analysis::sharing {

struct Slot {
  const clang::Expr *Object = nullptr;
  /// Of the number, also within an atomic.
  clang::QualType Type;
  bool IsAtomic = false;
  std::vector<SlotUse> Uses;

  enum FormKind {
    Copy,    ///< Loaded before the loop, and stored after it.
    Guarded, ///< Likewise, but only if the loop runs at all.
    Fresh,   ///< The loop's header sets it, so it is only stored.
    Delta,   ///< The local starts at zero, and is added to it afterwards.
  };
  FormKind Form = Copy;
};

struct LocalLoop {
  const clang::Stmt *Loop = nullptr;
  /// The `omp for` or `omp parallel for` that shares the loop out, if any.
  const clang::OMPLoopDirective *Directive = nullptr;
  /// What is around the loop, or around its directive.
  const clang::Stmt *Parent = nullptr;
  /// `int t = omp_get_thread_num();` within the loop, which the slots need.
  const clang::DeclStmt *ThreadNumber = nullptr;
  std::vector<Slot> Slots;
  /// What must not be the same memory, which only the whole program can show.
  std::vector<std::pair<Route, Route>> Apart;
  /// A compiler may fuse its floating-point operations differently.
  bool MayRoundDifferently = false;

  const clang::Stmt *whole() const { return Directive ? Directive : Loop; }
};

/// Nothing unless all of \p Objects can be made local. Other fields of the same
/// records are taken along where possible.
std::optional<LocalLoop> localise(const Site &Loop,
                                  llvm::ArrayRef<const clang::Expr *> Objects,
                                  Router &Routes, const UnitContext &Unit);

} // namespace tma::analysis::sharing
