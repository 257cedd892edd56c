// Sampled call stacks, merged into a tree of bounded size.
#pragma once

#include "profiler/profile/Profile.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/DenseMap.h"

namespace tma {

class StackTree {
public:
  explicit StackTree(size_t Capacity = 100'000) : Capacity(Capacity) {}

  /// The stack is innermost first, and not empty. Returns its node.
  uint32_t add(llvm::ArrayRef<CodeAddress> Stack, uint64_t Samples);

  const std::vector<StackNode> &nodes() const { return Nodes; }

private:
  /// NoIndex if the tree lacks the path and may not grow.
  uint32_t nodeFor(llvm::ArrayRef<CodeAddress> OutermostFirst, bool MayGrow);

  size_t Capacity;
  std::vector<StackNode> Nodes;
  llvm::DenseMap<std::tuple<uint32_t, uint32_t, uint64_t>, uint32_t> Children;
};

} // namespace tma
