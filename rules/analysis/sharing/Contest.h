// Where the profile's shared lines meet the source: which expression of a hot
// site, or of its rivals, each contending instruction is.
#pragma once

#include "rules/advice/Site.h"

namespace tma::analysis::sharing {

/// One place in the source, and what all threads do to the line from there.
struct Party {
  SourcePosition Where;
  /// The object that is used, if this unit shows it. Where a function is given
  /// its address, that pointer.
  const clang::Expr *Object = nullptr;
  bool IsPointer = false;
  const clang::FunctionDecl *Function = nullptr;
  /// The bytes that each thread uses.
  std::map<uint32_t, ByteMask> Threads;
  bool Writes = false;
  bool IsInSite = false;
  /// Its address moves from one iteration to the next.
  bool Moves = false;
  uint64_t Accesses = 0;
  uint64_t TrueAccesses = 0;

  bool isTrue() const { return 2 * TrueAccesses > Accesses; }
};

struct Contest {
  const SharedLine *Line = nullptr;
  /// Writers first, and then the busiest.
  std::vector<Party> Parties;
  /// The site's threads want the same bytes, and not just the same line.
  bool IsTrue = false;
};

/// The line that \p Hot fights over most, if that is a fair part of what it
/// does.
std::optional<Contest> contestIn(const Site &Hot, const UnitContext &Unit);

/// "threads 12 and 13 write 'sums[t]', at bytes 0-7 and 8-15 of the line"
Note describe(const Party &P, const SharedLine &Line,
              const clang::ASTContext &AST);

/// "a, b and c"
std::string listOf(llvm::ArrayRef<std::string> Words);

/// An expression as it is written, in quotes.
std::string quoted(const clang::Expr &E, const clang::ASTContext &AST);

} // namespace tma::analysis::sharing
