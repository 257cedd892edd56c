// Where pointers and sizes go in a whole program. A node is a variable, a field
// of all records of a type, a function's result, or a value in an expression.
// An edge says that a value may move, and a use says what is done with one.
// It holds no part of any AST.
#pragma once

#include "rules/advice/Finding.h"

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringMap.h"

namespace tma::analysis {

using FlowId = uint32_t;

struct FlowUse {
  enum Kind : uint8_t {
    /// The pointer is read or written through.
    Access,
    /// It is stepped, subtracted, ordered or turned into a number.
    Arithmetic,
    /// It is tested for equality with another, and neither has a type.
    Match,
    /// An untyped pointer becomes a pointer to Type.
    Cast,
    /// It is taken as the start of so many Bytes, whatever their type.
    Extent,
    /// memset() fills what it points to, to an extent that is no literal.
    Fill,
    /// Code that cannot be seen gets it, and may go on to the next element.
    Escape,
    /// Code that cannot be seen gets it, and takes it for one object.
    Handover,
  };
  Kind What = Escape;
  /// Zero if it is not known.
  uint64_t Bytes = 0;
  std::string Type;
  /// The message completes "it is ...".
  Note Where;
};

/// An untyped pointer that is neither fresh memory nor a copy of another.
struct FlowOrigin {
  /// What it pointed to before; empty if that is not known.
  std::string Type;
  /// The message completes "it comes from ...".
  Note Where;
};

struct FlowEdge {
  enum Kind : uint8_t {
    Copy,
    /// The pointer gains or loses its type.
    Retype,
    /// Something is added to the pointer.
    Step,
    /// From an argument to a parameter, and from a result back, at Call.
    Enter,
    Leave,
  };
  FlowId Other = 0;
  Kind What = Copy;
  uint32_t Call = 0;
};

struct FlowNode {
  std::vector<FlowEdge> Out, In;
  std::vector<FlowUse> Uses;
  std::optional<FlowOrigin> Origin;
  /// It outlives any one call, so a value may come out of it anywhere.
  bool IsShared = false;
  /// The identifier by which other units could add edges; "*" if they need
  /// none; empty if they cannot.
  std::string Name;
  /// For a parameter or result, the function, until its body has been seen.
  std::optional<Note> Undefined;
};

class FlowGraph {
public:
  /// A node, and the calls that were entered on the way to it.
  using State = std::pair<FlowId, llvm::SmallVector<uint32_t, 4>>;

  FlowId add();
  /// The node that all units know by \p Key, and whether it is new.
  std::pair<FlowId, bool> named(llvm::StringRef Key);
  uint32_t addCall(bool OfAllocator = false);
  /// Whether the edge enters or leaves what seems to be the user's allocator.
  bool crossesAllocator(const FlowEdge &Edge) const {
    return IsOfAllocator[Edge.Call];
  }
  void link(FlowId From, FlowId To, FlowEdge::Kind What = FlowEdge::Copy,
            uint32_t Call = 0);
  FlowNode &operator[](FlowId Id) { return Nodes[Id]; }
  const FlowNode &operator[](FlowId Id) const { return Nodes[Id]; }

  enum class Direction { Forward, Backward };
  /// All that can be reached over the edges that \p Follows, where a value
  /// leaves a function only by the call that brought it there.
  std::vector<State> reach(
      std::vector<State> Starts, Direction Way,
      llvm::function_ref<bool(const State &, const FlowEdge &)> Follows) const;

private:
  std::vector<FlowNode> Nodes;
  llvm::StringMap<FlowId> ByKey;
  /// By call; there is no call 0.
  std::vector<bool> IsOfAllocator{false};
};

} // namespace tma::analysis
