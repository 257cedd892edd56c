// The x86-64 system calls that name a file, and what each does to it.
#pragma once

#include "advisor/project/view/Overlay.h"

#include "llvm/ADT/SmallVector.h"

#include <array>
#include <linux/filter.h>

namespace tma {

using CallArguments = std::array<uint64_t, 6>;

/// Stands in for the index of an argument that a call does not have.
constexpr int NoArgument = -1;

struct PathOperand {
  /// The argument that holds the descriptor where a relative path starts.
  int Directory = NoArgument;
  /// The argument that points to the path.
  int Name = 0;
  Use How = Use::Inspect;
  bool FollowsLink = true;
};

/// The paths that a call takes, in order.
llvm::SmallVector<PathOperand, 2> pathOperands(uint64_t Call,
                                               const CallArguments &Arguments);

/// For a call that alters a file by its descriptor, the call that takes a path
/// in the descriptor's place.
std::optional<uint64_t> equivalentWithPath(uint64_t Call);

/// A seccomp program that stops a process at the calls that a view must see,
/// and refuses those by which it could reach a file unseen.
std::vector<sock_filter> pathCallFilter();

} // namespace tma
