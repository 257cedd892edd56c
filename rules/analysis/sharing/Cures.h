// The fixes for false sharing. Each has a plan, since other units may use what
// it changes.
#pragma once

#include "rules/analysis/layout/Exposure.h"
#include "rules/analysis/sharing/Contest.h"
#include "rules/analysis/sharing/Flows.h"

namespace tma::analysis::sharing {

constexpr LayoutChange OnlyGrows{.Shrinks = false, .MovesFirstField = false};

inline Note because(Note Where, std::string Reason) {
  Where.Message = std::move(Reason);
  return Where;
}

/// Starts each variable on a line of its own.
Fix alignVariables(llvm::ArrayRef<const clang::VarDecl *> Variables);

/// Gives each object of a type its own lines. With \p Groups, it gives them
/// to each group of its fields instead.
Fix spaceRecord(
    const clang::RecordDecl &Record,
    llvm::ArrayRef<llvm::SmallVector<const clang::FieldDecl *>> Groups = {});

/// Puts each element of the array on the way to \p Written into a struct that
/// fills a line.
std::optional<Fix> padElements(const Route &Written, const Flows &Known);

/// Has the loop work on local copies of what \p Writers write.
std::optional<Fix> accumulateLocally(llvm::ArrayRef<const Party *> Writers,
                                     const Site &Hot, Flows Known,
                                     const UnitContext &Unit);

} // namespace tma::analysis::sharing
