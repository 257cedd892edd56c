// Makes one loop of neighbouring ones. An error is a Refusal.
#pragma once

#include "rules/analysis/rewrite/NestEdit.h"

namespace tma::fusion {

using namespace analysis;

/// The loops have too little in common, or one needs all that another computes.
/// Then there is nothing to advise.
class Pointless : public llvm::ErrorInfo<Pointless, Refusal> {
public:
  Pointless() : ErrorInfo(Note{}) {}
  static inline char ID = 0;
};

/// One of the loops, and how it takes part in the fused one.
struct Pass {
  /// Those to fuse: the loop, and perhaps the one that is its whole body.
  std::vector<const Node *> Levels;
  /// Its bounds that the fused loop lacks.
  Conjunction Narrower;
  /// If set, it keeps a counter of its own, which stays so far behind.
  std::optional<int> Lag;

  const CountedLoop &loop(size_t Level = 0) const {
    return *Levels[Level]->Loop;
  }
};

struct Plan {
  std::vector<Pass> Passes;
  /// The one whose headers span all others.
  size_t Widest = 0;
  /// Where the statements between the loops go.
  std::vector<const clang::Stmt *> Before, After;
};

/// \p Statements start and end with a loop of the nest's block.
llvm::Error placeStatements(llvm::ArrayRef<const clang::Stmt *> Statements,
                            const LoopNest &Nest, const SourceText &Text,
                            Plan &Result);

/// The fused loop, as one statement. Adds edits for what goes unused.
llvm::Expected<std::string> print(const Plan &Fused,
                                  llvm::ArrayRef<std::string> Comments,
                                  NestEdit &Change);

/// \p Statements follow each other in a block, and start and end with a loop.
/// The first is that of \p First. \p Depth is how many levels to fuse.
llvm::Expected<Fix> fuse(llvm::ArrayRef<const clang::Stmt *> Statements,
                         const Site &First, const UnitContext &Unit,
                         size_t Depth);

} // namespace tma::fusion
