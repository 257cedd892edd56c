// The few small functions that an edit for huge pages adds to a file.
#pragma once

#include "rules/analysis/arrays/ArrayPlan.h"

namespace tma::latency {

/// Each may call those before it.
enum class Helper {
  Advise,
  Collapse,
  Memalign,
  Array,
  Reserve,
  Vector,
  FilledVector
};

class Helpers {
public:
  explicit Helpers(const arrays::Workspace &All) : All(All) {}

  /// Its name, for use at a place.
  std::string use(Helper Kind, clang::SourceLocation Where,
                  const clang::ASTContext &AST);
  /// Defines those that were used, ahead of the first use in each file.
  void write(arrays::Patch &Text) const;

private:
  struct File {
    const clang::ASTContext *AST;
    /// Their first use.
    clang::SourceLocation Start;
    /// Tells its helpers from those of other files, and of earlier edits.
    std::string Suffix;
    std::set<Helper> Used;
  };

  const arrays::Workspace &All;
  std::map<std::string, File> Files;
  unsigned Suffixes = 0;
};

} // namespace tma::latency
