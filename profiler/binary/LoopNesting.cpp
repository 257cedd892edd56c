// A node heads a loop if one of its descendants in a depth-first search leads
// back to it. The body is those descendants that can reach such an edge. Taking
// headers in reverse order of discovery finds inner loops first, and each then
// counts as one node of the loop around it.
#include "profiler/binary/LoopNesting.h"

#include "profiler/profile/Profile.h"

#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace tma {
namespace {

struct SearchTree {
  explicit SearchTree(const Successors &Graph)
      : First(Graph.size(), NoIndex), End(Graph.size()) {
    std::vector<std::pair<uint32_t, size_t>> Path;
    const auto Visit = [&](uint32_t Node) {
      First[Node] = Order.size();
      Order.push_back(Node);
      Path.emplace_back(Node, 0);
    };
    Visit(0);
    while (!Path.empty()) {
      auto &[Node, Edge] = Path.back();
      if (Edge == Graph[Node].size()) {
        End[Node] = Order.size();
        Path.pop_back();
      } else if (const uint32_t To = Graph[Node][Edge++];
                 First[To] == NoIndex) {
        Visit(To);
      }
    }
  }

  bool isUnder(uint32_t Node, uint32_t Ancestor) const {
    return First[Ancestor] <= First[Node] && First[Node] < End[Ancestor];
  }

  std::vector<uint32_t> Order;
  /// Each node's subtree, as a range of Order.
  std::vector<uint32_t> First, End;
};

} // namespace

LoopNesting findLoops(const Successors &Graph) {
  const SearchTree Tree(Graph);
  Successors Predecessors(Graph.size());
  for (const uint32_t Node : Tree.Order)
    for (const uint32_t To : Graph[Node])
      Predecessors[To].push_back(Node);

  LoopNesting Result{.Enclosing = std::vector(Graph.size(), NoIndex)};
  const auto Outermost = [&](uint32_t Node) {
    while (Result.Enclosing[Node] != NoIndex)
      Node = Result.Enclosing[Node];
    return Node;
  };
  for (const uint32_t Header : reverse(Tree.Order)) {
    SmallVector<uint32_t> Work;
    const auto AddPredecessors = [&](uint32_t Node) {
      copy_if(Predecessors[Node], std::back_inserter(Work),
              [&](uint32_t From) { return Tree.isUnder(From, Header); });
    };
    AddPredecessors(Header);
    if (!Work.empty())
      Result.Headers.push_back(Header);
    while (!Work.empty())
      if (const uint32_t Node = Outermost(Work.pop_back_val());
          Node != Header) {
        Result.Enclosing[Node] = Header;
        AddPredecessors(Node);
      }
  }
  std::ranges::reverse(Result.Headers);
  return Result;
}

} // namespace tma
