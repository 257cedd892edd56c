// Whether a new order of a nest keeps each write on the same side of every
// other access to its element.
#pragma once

#include "rules/analysis/nest/Preconditions.h"
#include "rules/analysis/nest/Schedule.h"

namespace tma::analysis {

/// An access, and the node of the nest with which it moves.
struct PlacedAccess {
  const Node *In;
  Access What;
};

/// The accesses of a nest, without repeats within a node.
std::vector<PlacedAccess> accessesOf(const LoopNest &Nest);

class Dependences {
public:
  Dependences(const LoopNest &Nest, Preconditions &Needs)
      : Nest(Nest), Needs(Needs) {}

  /// Whether the two, which share \p Steps steps of one array, can ever touch
  /// the same element.
  bool mayMeet(const Access &A, const Access &B, size_t Steps);

  /// The same in one of the \p Cases, in which the counters of \p B are primed.
  bool mayMeetWhen(const Access &A, const Access &B, size_t Steps,
                   std::vector<Conjunction> Cases);
  /// The same for two that are within \p Loops, in one iteration of the first
  /// \p Shared of them.
  bool mayMeetWithin(const Access &A, const Access &B, size_t Steps,
                     llvm::ArrayRef<const Scheduled *> Loops, size_t Shared,
                     const Conjunction &When = {});

  /// Whether some \p First comes before a \p Second to the same element in the
  /// original order, and after it in the new one.
  bool mayBeSwapped(const PlacedAccess &First, const PlacedAccess &Second,
                    size_t Steps, const Schedule &Order);

private:
  std::optional<Conjunction> zeroOf(const Polynomial &Difference,
                                    const Conjunction &Domain, bool MayGuard);
  std::optional<Conjunction> zeroByStride(const Polynomial &Difference,
                                          const Symbol *Stride,
                                          const Conjunction &Domain,
                                          bool MayGuard);

  const LoopNest &Nest;
  Preconditions &Needs;
};

} // namespace tma::analysis
