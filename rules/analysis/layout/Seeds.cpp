#include "rules/analysis/layout/Seeds.h"

namespace tma::analysis {
namespace {

using State = FlowGraph::State;
using Direction = FlowGraph::Direction;

bool revealsNeighbours(const Seed &S, const FlowUse &Use, bool IsRetyped) {
  const bool HasExtent =
      Use.What == FlowUse::Cast || Use.What == FlowUse::Extent;
  if (Use.What == FlowUse::Cast && Use.Type == S.Type)
    return false;
  if (S.IsArray)
    return HasExtent && S.FieldBytes > 1 && Use.Bytes > S.FieldBytes;
  if (HasExtent)
    return Use.Bytes == 0 || Use.Bytes > S.FieldBytes;
  return Use.What != FlowUse::Access && Use.What != FlowUse::Handover &&
         (IsRetyped || !S.IsAlone);
}

bool revealsBytes(const Seed &S, const FlowUse &Use) {
  if (Use.What == FlowUse::Cast)
    return Use.Type != S.Type;
  // An allocator may cut its memory up, and clear it.
  return !S.IsIndirect && Use.What != FlowUse::Match &&
         !(S.What == Seed::Restored &&
           (Use.What == FlowUse::Arithmetic || Use.What == FlowUse::Fill));
}

class Follower {
public:
  Follower(const FlowGraph &Graph, const Seed &S, bool TrustsAllocators,
           Outcomes &Out)
      : Graph(Graph), S(S), TrustsAllocators(TrustsAllocators), Out(Out) {}

  void run() {
    const std::vector<State> Start{{S.Node, {}}};
    const auto RevealsBytes = [&](const FlowUse &Use) {
      return revealsBytes(S, Use);
    };
    switch (S.What) {
    case Seed::Erased:
      return check(forward(Start), "a pointer to ", RevealsBytes);
    case Seed::Restored:
      return check(forward(sources()), "the memory of a ", RevealsBytes);
    case Seed::Size:
      return check(forward(Start), "the size of ",
                   [](const FlowUse &) { return true; });
    case Seed::FieldAddress:
      return followAddress();
    }
  }

private:
  bool passes(const FlowEdge &Edge) const {
    return Edge.What != FlowEdge::Retype &&
           !(TrustsAllocators && Graph.crossesAllocator(Edge));
  }

  /// As far as the value keeps its type.
  std::vector<State> forward(std::vector<State> Starts) const {
    return Graph.reach(std::move(Starts), Direction::Forward,
                       [&](const State &, const FlowEdge &Edge) {
                         // An array is there to be indexed and passed on.
                         return passes(Edge) &&
                                !(S.IsArray && (Edge.What != FlowEdge::Copy ||
                                                Graph[Edge.Other].IsShared));
                       });
  }

  void followAddress() {
    std::set<State> Seen;
    std::vector<State> Starts{{S.Node, {}}};
    for (bool IsRetyped = false; !Starts.empty(); IsRetyped = true) {
      const std::vector<State> Reached = forward(std::exchange(Starts, {}));
      check(Reached, "the address of ", [&](const FlowUse &Use) {
        return revealsNeighbours(S, Use, IsRetyped);
      });
      for (const auto &[Node, Calls] : Reached)
        for (const FlowEdge &Edge : Graph[Node].Out)
          if (Edge.What == FlowEdge::Retype &&
              Seen.emplace(Edge.Other, Calls).second)
            Starts.emplace_back(Edge.Other, Calls);
    }
  }

  void object(Note Where, const std::string &Prefix) {
    Where.Message = Prefix + Where.Message;
    Out.Objections.push_back(
        {S.What == Seed::Size ? Objection::IfResized : Objection::Always,
         std::move(Where)});
  }

  void check(llvm::ArrayRef<State> Reached, const std::string &What,
             llvm::function_ref<bool(const FlowUse &)> Reveals) {
    const std::string Prefix = What + S.Name + " is ";
    for (const FlowId Id : llvm::make_first_range(Reached)) {
      const FlowNode &Node = Graph[Id];
      Out.Names.insert(Node.Name);
      if (std::optional<Note> Outside = Node.Undefined) {
        Outside->Message += ", which is outside the project";
        object(*Outside, Prefix + "passed to ");
      }
      if (const auto Use = llvm::find_if(Node.Uses, Reveals);
          Use != Node.Uses.end())
        return object(Use->Where, Prefix);
    }
  }

  /// Where an untyped pointer that gets the type has been.
  std::vector<State> sources() {
    const std::string Prefix = "the memory of a " + S.Name + " comes from ";
    std::vector<State> Sources = Graph.reach(
        {{S.Node, {}}}, Direction::Backward,
        [&](const State &At, const FlowEdge &Edge) {
          // Only a function may carve a record out of bytes for its caller.
          if (Edge.What == FlowEdge::Step && At.second.empty() && !S.IsIndirect)
            object(S.Where, Prefix + "pointer arithmetic on bytes");
          return passes(Edge);
        });
    for (const FlowId Id : llvm::make_first_range(Sources)) {
      const FlowNode &Node = Graph[Id];
      if (Node.Origin && Node.Origin->Type != S.Type)
        object(Node.Origin->Where, Prefix);
      else if (Node.Undefined)
        object(*Node.Undefined, Prefix + "outside the project, by ");
    }
    return Sources;
  }

  const FlowGraph &Graph;
  const Seed &S;
  bool TrustsAllocators;
  Outcomes &Out;
};

} // namespace

Outcomes followSeeds(const FlowGraph &Graph, llvm::ArrayRef<Seed> Seeds,
                     bool TrustsAllocators) {
  Outcomes Out;
  for (const Seed &Each : Seeds)
    Follower(Graph, Each, TrustsAllocators, Out).run();
  return Out;
}

} // namespace tma::analysis
