// The statements between the crossed loops get loops over the points of their
// own, as in an interchange.
#include "rules/analysis/tiles/TileOrder.h"

#include "rules/analysis/tiles/Cuts.h"

using llvm::Error;
using llvm::Expected;
using llvm::formatv;

namespace tma::analysis {
namespace {

class OrderBuilder {
public:
  OrderBuilder(const Tiling &Plan, llvm::ArrayRef<const Node *> Dropped,
               TiledEdit &Edit)
      : Plan(Plan), Dropped(Dropped), Edit(Edit), Nest(Edit.Nest),
        Spell(Edit.Spell) {}

  Expected<TileOrder> run() {
    const Node &Root = Nest.root();
    Expected<Course> Range = Edit.courseOf(Root);
    if (!Range)
      return Range.takeError();
    const unsigned Size = Plan.Sizes.at(&Root);
    const Symbol *First = Result.Rest = Edit.variableLike(Root, "0");
    TileLoop &Tiles = Edit.tiles(Root, *Range, First, Size);
    Position Inside{.Around = &Tiles, .Known = Tiles.Holds};
    if (Plan.Block) {
      if (Root.Loop->Increment < 0 || Range->Limits.size() != 1)
        return Nest.refuse(Root.Source, "this loop has no plain upper limit");
      Inside.Around = &blocks(*Range, Tiles, First, Size);
      Inside.Moving.push_back({.Of = &Root, .Runs = &Tiles});
    }
    Inside.Moving.push_back(
        {.Of = &Root, .Runs = &Edit.points(Root, First, Size)});
    Scheduled &Outermost = Result.Loops.emplace_back(
        Scheduled{.Of = &Root, .Runs = Inside.Around});
    if (Error Refused = addBody(Root, Inside, Outermost.Children))
      return Refused;
    return std::move(Result);
  }

private:
  /// The last block may be short, but has only whole tiles too.
  TileLoop &blocks(const Course &Range, TileLoop &Tiles, const Symbol *First,
                   unsigned Size) {
    const Node &Root = Nest.root();
    const Symbol *Begin = Result.Rest = Edit.variableLike(Root, "_begin");
    const std::string End = Edit.variableLike(Root, "_end")->Name;
    const std::string Type = Edit.typeOf(Root);
    const Polynomial Left =
        endOf(Range.Limits.front(), *Root.Loop) - Polynomial::of(Begin);
    const Polynomial Offset = Polynomial::of(First) - Polynomial::of(Begin);
    llvm::append_values(Tiles.Holds, Offset,
                        Coefficient{Plan.Block - Size} - Offset);
    Tiles.Header = formatv("for ({0} {1} = {2}; {1} < {3}; {1} += {4})", Type,
                           First->Name, Begin->Name, End, Size);
    return Edit.add(
        {{Polynomial::of(Begin), Plan.Block},
         TileLoop::Blocks,
         formatv("for ({0} {1}; {2}; {3} = {1})", Type, End,
                 Spell.test(Left - Size, Begin), Begin->Name),
         formatv("{0} = {1} + ({2} > {3} ? {3} : ({2}) / {4} * {4});", End,
                 Begin->Name, Spell.value(Left), Plan.Block, Size)});
  }

  Error addBody(const Node &Level, const Position &At, Schedule &Body) {
    llvm::copy_if(At.Moving, std::back_inserter(Result.Points[&Level]),
                  [](const Scheduled &Loop) {
                    return tileLoopOf(Loop).Role == TileLoop::Points;
                  });
    Schedule Piece;
    const auto AddEdge = [&](const Node &Loop, const TileLoop *Edge) {
      if (Edge)
        Piece.push_back({&Loop, asWritten(Loop).Children, false, {}, Edge});
    };
    for (const Node *Child : Level.Children) {
      if (!Plan.Crossed.contains(Child)) {
        if (!llvm::is_contained(Dropped, Child))
          Piece.push_back(asWritten(*Child));
        continue;
      }
      Expected<Cut> Parts = cut(*Child, At, Plan, Edit);
      if (!Parts)
        return Parts.takeError();
      AddEdge(*Child, Parts->Head);
      if (!Plan.BulkFirst || !Plan.isInnermost(*Child))
        addPiece(std::exchange(Piece, {}), At.Moving, Body);

      if (!Parts->Setup.empty())
        Body.push_back(
            {.Of = Child,
             .Runs = &Edit.add({{}, TileLoop::Setup, Parts->Setup})});

      Position Inside = At;
      Inside.Known = At.Known + Parts->Middle->Holds;
      const Scheduled Middle{.Of = Child, .Runs = Parts->Middle};
      const bool Sinks = Plan.Sunk.contains(Child);
      if (Sinks)
        Inside.Moving.push_back(Middle);
      else
        Inside.Around = Parts->Middle;
      if (Parts->Points)
        Inside.Moving.push_back({.Of = Child, .Runs = Parts->Points});
      if (Error Refused =
              addBody(*Child, Inside,
                      Sinks ? Body : Body.emplace_back(Middle).Children))
        return Refused;
      AddEdge(*Child, Parts->Tail);
    }

    Schedule Loops = At.Moving;
    if (Plan.isInnermost(Level))
      std::ranges::stable_sort(Loops, {}, [&](const Scheduled &Loop) {
        return std::tuple(tileLoopOf(Loop).Role == TileLoop::Points,
                          Plan.Last.contains(Loop.Of),
                          !Plan.First.contains(Loop.Of) ||
                              tileLoopOf(Loop).Role != TileLoop::Points);
      });
    addPiece(std::move(Piece), Loops, Body);
    return Error::success();
  }

  static void addPiece(Schedule Piece, const Schedule &Loops, Schedule &Body) {
    if (Piece.empty())
      return;
    for (Scheduled Loop : llvm::reverse(Loops)) {
      Loop.Children = std::exchange(Piece, {});
      Piece.push_back(std::move(Loop));
    }
    Body.push_back(std::move(Piece.front()));
  }

  const Tiling &Plan;
  llvm::ArrayRef<const Node *> Dropped;
  TiledEdit &Edit;
  const LoopNest &Nest;
  Speller &Spell;
  TileOrder Result;
};

} // namespace

Expected<TileOrder> orderOf(const Tiling &Plan,
                            llvm::ArrayRef<const Node *> Dropped,
                            TiledEdit &Edit) {
  return OrderBuilder(Plan, Dropped, Edit).run();
}

} // namespace tma::analysis
