// Where a profile meets an AST: the hot source loops and their evidence.
#pragma once

#include "profiler/profile/Profile.h"
#include "rules/advice/Finding.h"
#include "rules/advice/Options.h"

#include "clang/AST/ASTContext.h"

namespace tma {

/// A memory access of the machine code, at its place in the source loop.
struct TracedAccess {
  /// The column is a hint: compilers point at different parts of a statement.
  unsigned Line = 0;
  unsigned Column = 0;
  AccessPattern Pattern;
  /// Executions seen in bursts.
  uint64_t Count = 0;
};

/// A load that misses the last cache, at its place in the source loop.
struct MissingLoad {
  unsigned Line = 0;
  unsigned Column = 0;
  Misses Seen;
};

/// What the profile says about a source loop, in all its compiled copies.
struct Evidence {
  /// Of all samples, with inner loops and callees.
  double Share = 0;
  /// The part of that which is spent in installed libraries.
  double LibraryShare = 0;
  /// Those that move with this loop's iterations. An inner loop that the
  /// compiler unrolled completely leaves its accesses here.
  std::vector<TracedAccess> Accesses;
  /// The iterations of a typical pass, or a lower bound if it is a long one.
  std::optional<double> Trips;
  /// Those of this loop and its callees, but not of its inner loops.
  std::vector<MissingLoad> L3Misses;
  /// What the modelled time of the same code goes to. Empty if there is no
  /// model, as for an imported recording.
  TimeSplit Time;
};

/// A source loop in one instantiation of its function. Or else code that
/// repeats without one: a call of a library's algorithm, or the body of a
/// function that is recursive or that other units may call in their loops. Such
/// a site is among no Children.
struct Site {
  const clang::Stmt *Node = nullptr;
  const clang::FunctionDecl *Function = nullptr;
  /// The loop around it in that function, if any.
  const Site *Parent = nullptr;
  std::vector<const Site *> Children;
  Evidence Measured;

  bool isLoop() const;
};

/// What all sites of a translation unit have in common.
struct UnitContext {
  clang::ASTContext &AST;
  const Machine &Host;
  const Options &Opts;
  /// The compiler fuses multiplications and additions wherever it sees fit, and
  /// the user has not waived exact results.
  bool FusesFreely = false;
  const Profile &Recorded;
  /// Hot or not, with outer ones before inner ones.
  llvm::ArrayRef<std::unique_ptr<Site>> Sites;
};

UnitContext contextOf(clang::ASTContext &AST, const Profile &P,
                      const Options &Opts,
                      llvm::ArrayRef<std::unique_ptr<Site>> Sites);

/// Whether it calls something like std::sort, std::ranges::count_if or qsort.
bool isAlgorithmCall(const clang::Stmt &S);

/// Every site in the user's functions that the profile mentions, with outer
/// ones before inner ones.
std::vector<std::unique_ptr<Site>> findSites(clang::ASTContext &AST,
                                             const Profile &P);

} // namespace tma
