// An order in which to run a nest: a new tree of its loops and statements.
#pragma once

#include "rules/analysis/nest/LoopNest.h"

namespace tma::analysis {

/// The counter, or its negative if it counts down.
inline Polynomial clockOf(const CountedLoop &Loop) {
  return Polynomial::of(Loop.Counter) * (Loop.Increment > 0 ? 1 : -1);
}

/// How a loop runs that has only some of its node's iterations, or has them in
/// groups.
struct Pass {
  /// Grows from one iteration to the next, by Tick or more.
  Polynomial Clock;
  Coefficient Tick = 1;
  /// In each of its iterations.
  Conjunction Holds;
  /// The symbols that have one value throughout an iteration.
  std::vector<const Symbol *> Settles;
};

struct Scheduled {
  const Node *Of = nullptr;
  std::vector<Scheduled> Children;
  /// Nothing in it has moved, so its text can stay.
  bool IsIntact = false;
  /// Set for a loop whose header must be written anew.
  std::optional<Conjunction> NewBounds;
  /// Null for a loop that runs as its node does.
  const Pass *Runs = nullptr;

  Polynomial clock() const { return Runs ? Runs->Clock : clockOf(*Of->Loop); }
};

using Schedule = std::vector<Scheduled>;

/// The node and all below it, in their own order.
Scheduled asWritten(const Node &N);

/// The loops of a nest that its root is moved into.
using LoopSet = llvm::SmallPtrSet<const Node *, 4>;

/// Moves the root loop inside each of the crossed loops. What lies between
/// them gets a copy of the root loop of its own:
///
///   for j { A; for k { B }; C }   ->   for j { A }; for k { for j { B } }; for
///   j { C }
///
/// Headers still have their old bounds; see fitBounds().
Schedule sink(const LoopNest &Nest, const LoopSet &Crossed);

/// The root and the loops below it for as long as each has one child, a loop.
std::vector<const Node *> perfectChain(const Node &Root);

/// The first loops of the perfect chain in another order, outermost first.
Schedule permute(llvm::ArrayRef<const Node *> Order);

/// Calls \p Visit with each node and the loops around it, outermost first.
void forEachScheduled(const Schedule &Order,
                      llvm::function_ref<void(
                          const Scheduled &, llvm::ArrayRef<const Scheduled *>)>
                          Visit);

/// Gives new bounds to the loops that are now outside one whose counter they
/// used, and to that one: `j < i` becomes `i > j`. \p NamesRoot tells whether
/// the text of a header needs the root's counter, whatever its value does.
llvm::Error fitBounds(Schedule &Order, const LoopNest &Nest,
                      llvm::function_ref<bool(const Node &)> NamesRoot);

/// Gives new bounds to all loops of an order that permute() made.
llvm::Error fitPermutedBounds(Schedule &Order, const LoopNest &Nest);

} // namespace tma::analysis
