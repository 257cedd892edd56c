// The types and functions that the rewritten code needs, and no others.
#pragma once

#include "rules/analysis/columns/Writer.h"

namespace tma::analysis::columns {

/// Each text is laid out like the record's file, with plain line ends.
struct Definitions {
  /// Declarations of the new types.
  std::string Types;
  /// What must come before the record, if its body names any of them.
  std::string Announcement;
  /// For the start of the record's body.
  std::string Inside;
  std::string After;
  std::vector<std::string> Headers;
};

Definitions define(Writer &Out);

/// The body of a struct with a fixed array for each column, given "[N]".
std::string arrayMembers(const Layout &Table, llvm::StringRef Bounds);

} // namespace tma::analysis::columns
