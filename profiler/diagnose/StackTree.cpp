#include "profiler/diagnose/StackTree.h"

#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace tma {
namespace {

/// What is kept of a new stack once the tree is full.
constexpr size_t FramesWhenFull = 3;

/// Recursion makes endlessly many stacks from little code. Cutting out what
/// lies between two visits of one call leaves only true pairs of caller and
/// callee.
SmallVector<CodeAddress, 32> withoutCycles(ArrayRef<CodeAddress> Stack) {
  SmallVector<CodeAddress, 32> Path;
  for (const CodeAddress Code : reverse(Stack)) {
    Path.erase(find(Path, Code), Path.end());
    Path.push_back(Code);
  }
  return Path;
}

} // namespace

uint32_t StackTree::nodeFor(ArrayRef<CodeAddress> OutermostFirst,
                            bool MayGrow) {
  uint32_t Node = NoIndex;
  for (const CodeAddress Code : OutermostFirst) {
    const std::tuple Key(Node, Code.Module, Code.Address);
    if (!MayGrow && !Children.contains(Key))
      return NoIndex;
    const auto [Child, IsNew] = Children.try_emplace(Key, Nodes.size());
    if (IsNew)
      Nodes.push_back({.Code = Code, .Caller = Node});
    Node = Child->second;
  }
  return Node;
}

uint32_t StackTree::add(ArrayRef<CodeAddress> Stack, uint64_t Samples) {
  SmallVector<CodeAddress, 32> Shortened;
  const ArrayRef<CodeAddress> Path =
      Stack.size() == 1 ? Stack : ArrayRef(Shortened = withoutCycles(Stack));
  uint32_t Node = nodeFor(Path, Nodes.size() < Capacity);
  if (Node == NoIndex)
    Node = nodeFor(Path.take_back(FramesWhenFull), /*MayGrow=*/true);
  Nodes[Node].Samples += Samples;
  return Node;
}

} // namespace tma
