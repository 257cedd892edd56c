// The whole program, as a host shows it to fixes that span units.
#pragma once

#include "profiler/profile/Profile.h"
#include "rules/advice/Finding.h"
#include "rules/advice/Options.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"

namespace clang {
class ASTContext;
class Preprocessor;
} // namespace clang

namespace tma {

/// One way in which a source file is compiled.
struct CodeUnit {
  std::string MainFile;
  /// No known build compiles it so. If it cannot be parsed, its text counts as
  /// that of an inactive #if branch.
  bool IsOptional = false;
  bool IsInSharedLibrary = false;
};

using UnitList = std::vector<const CodeUnit *>;

struct ParsedCode {
  clang::ASTContext &AST;
  /// It must have kept a detailed record.
  clang::Preprocessor &Preprocessor;
  Options Opts;
  /// Why this may not be the code that was compiled; else empty.
  std::string Doubt;
  std::shared_ptr<const void> Owner;
};

class Codebase {
public:
  virtual ~Codebase() = default;

  /// Those of every target that are or include the file.
  virtual UnitList unitsIncluding(llvm::StringRef File) = 0;
  /// Those that hold the identifier, or all for "*", and that may be linked
  /// with one of \p Others.
  virtual UnitList unitsMentioning(llvm::StringRef Name,
                                   const UnitList &Others) = 0;
  /// Threads call this and the next at once.
  virtual llvm::Expected<ParsedCode> parse(const CodeUnit &Unit) = 0;
  /// The first error in the unit, once the edits are made.
  virtual llvm::Error tryEdits(const CodeUnit &Unit,
                               llvm::ArrayRef<Edit> Edits) = 0;
  /// Whether the file may be edited.
  virtual bool isOwn(llvm::StringRef File) = 0;
  /// Whether the build installs the file for other projects to include.
  virtual bool isInstalled(llvm::StringRef File) = 0;
  /// A path as messages give it.
  virtual std::string nameOf(llvm::StringRef File) const = 0;
};

/// Gives each fix with a plan its edits, or withdraws it. Of the findings of
/// one rule about one subject, only the hottest stays.
void carryOutPlans(std::vector<Finding> &Findings, Codebase &Code,
                   const Profile &P);

/// Withdraws the fixes that edit files which are not the project's own.
void keepToOwnFiles(Finding &F, Codebase &Code);

} // namespace tma
