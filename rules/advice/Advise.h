// The one entry point to the rules, for every host.
#pragma once

#include "profiler/profile/Profile.h"
#include "rules/advice/Finding.h"
#include "rules/advice/Options.h"

namespace clang {
class ASTContext;
} // namespace clang

namespace tma {

/// The findings in one translation unit, best first. Files that differ from
/// those that were profiled get none, and an AST with errors gets no fixes.
std::vector<Finding> advise(clang::ASTContext &Context, const Profile &P,
                            const Options &Opts);

/// Withdraws the fixes of \p F that are not right for the instantiations in
/// another translation unit.
void confirm(Finding &F, clang::ASTContext &Other, const Profile &P,
             const Options &Opts);

struct RuleDescription {
  std::string Name;
  std::string Summary;
  /// Some paragraphs of plain text, wrapped, with a before and an after.
  std::string Explanation;
};

/// The rules that match the globs, by name.
std::vector<RuleDescription> describeRules(llvm::StringRef Globs = "*");

} // namespace tma
