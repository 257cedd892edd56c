#include "rules/analysis/layout/FlowGraph.h"

#include <set>

namespace tma::analysis {
namespace {

/// To forget calls is safe: the value then returns to every caller.
constexpr size_t MaxCallDepth = 4;
constexpr size_t MaxStatesWithCalls = 20'000;

} // namespace

FlowId FlowGraph::add() {
  Nodes.emplace_back();
  return Nodes.size() - 1;
}

std::pair<FlowId, bool> FlowGraph::named(llvm::StringRef Key) {
  const auto [Entry, IsNew] = ByKey.try_emplace(Key);
  if (IsNew)
    Entry->second = add();
  return {Entry->second, IsNew};
}

uint32_t FlowGraph::addCall(bool OfAllocator) {
  IsOfAllocator.push_back(OfAllocator);
  return IsOfAllocator.size() - 1;
}

void FlowGraph::link(FlowId From, FlowId To, FlowEdge::Kind What,
                     uint32_t Call) {
  const std::vector<FlowEdge> &Out = Nodes[From].Out;
  if (!Out.empty() && Out.back().Other == To && Out.back().What == What &&
      Out.back().Call == Call)
    return;
  Nodes[From].Out.push_back({To, What, Call});
  Nodes[To].In.push_back({From, What, Call});
}

std::vector<FlowGraph::State> FlowGraph::reach(
    std::vector<State> Starts, Direction Way,
    llvm::function_ref<bool(const State &, const FlowEdge &)> Follows) const {
  const bool IsForward = Way == Direction::Forward;
  std::vector<State> Reached = std::move(Starts);
  std::set<State> Seen(Reached.begin(), Reached.end());
  for (size_t Next = 0; Next < Reached.size(); ++Next) {
    const State From = Reached[Next];
    const FlowNode &Node = Nodes[From.first];
    for (const FlowEdge &Edge : IsForward ? Node.Out : Node.In) {
      auto Entered = From.second;
      const bool IsCall = Edge.Call != 0;
      const bool Enters = IsCall && (Edge.What == FlowEdge::Enter) == IsForward;
      if (IsCall && !Enters && !Entered.empty() &&
          Entered.pop_back_val() != Edge.Call)
        continue;
      if (!Follows(From, Edge))
        continue;
      if (Enters)
        Entered.push_back(Edge.Call);
      if (Entered.size() > MaxCallDepth)
        Entered.erase(Entered.begin());
      if (Nodes[Edge.Other].IsShared || Reached.size() > MaxStatesWithCalls)
        Entered.clear();
      if (Seen.emplace(Edge.Other, Entered).second)
        Reached.emplace_back(Edge.Other, std::move(Entered));
    }
  }
  return Reached;
}

} // namespace tma::analysis
