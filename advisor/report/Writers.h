// The forms of a report. docs/reports.md describes them.
#pragma once

#include "advisor/report/Report.h"

#include "llvm/Support/raw_ostream.h"

namespace tma {

struct RuleDescription;

/// In colour if the stream has colours enabled.
void writeText(const Report &R, llvm::raw_ostream &Out);

void writeJson(const Report &R, llvm::raw_ostream &Out);

/// \p Rules are those that were applied, and \p Version is our own.
void writeSarif(const Report &R, llvm::ArrayRef<RuleDescription> Rules,
                llvm::StringRef Version, llvm::raw_ostream &Out);

/// For clang-apply-replacements.
void writeYaml(const Report &R, llvm::raw_ostream &Out);

/// What `tma-advise machine` prints. The limits must be present.
void writeMachineText(const Machine &Host, llvm::raw_ostream &Out);
void writeMachineJson(const Machine &Host, llvm::raw_ostream &Out);

/// The safe fixes as one patch; after verification, those that paid.
struct Patch {
  /// Empty if there is no such fix.
  std::string Text;
  /// Where it applies.
  std::string Directory;
  /// A sentence for each fix that is not in it.
  std::vector<std::string> Omissions;
};

llvm::Expected<Patch> makePatch(const Report &R);

} // namespace tma
