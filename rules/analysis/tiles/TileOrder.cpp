// The points of a tile move inside an inner loop only for the bulk of its
// iterations: those that all of the points have. The rest are its edges, which
// stay with the statements before and after it, in their old order. That one
// idea covers ragged ends, triangles and rows that trail each other:
//
//   for i { A; for (k = 0; k < i; k++) B; C }
//
//   for i0 {
//     for i in tile { A }
//     for (k = 0; k < i0; k++) for i in tile { B }
//     for i in tile { for (k = i0; k < i; k++) B; C }
//   }
//
// So a triangular solver, whose row needs the rows just before it, can be
// tiled.
#include "rules/analysis/tiles/TileOrder.h"

#include "rules/analysis/nest/Names.h"

using namespace clang;
using llvm::Error;
using llvm::Expected;
using llvm::formatv;

namespace tma::analysis {
namespace {

/// Where a loop's body now is.
struct Position {
  /// The loops that move inwards, in their old order. They have no children.
  Schedule Moving;
  /// The innermost of those that stay outside.
  TileLoop *Around = nullptr;
  Conjunction Known;
};

/// The parts of a crossed loop.
struct Cut {
  /// The code that the middle needs first.
  std::string Setup;
  TileLoop *Head = nullptr;
  /// A Bulk, or Tiles with their Points.
  TileLoop *Middle = nullptr;
  TileLoop *Points = nullptr;
  TileLoop *Tail = nullptr;
};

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
      Expected<Cut> Parts = cut(*Child, At);
      if (!Parts)
        return Parts.takeError();
      AddEdge(*Child, Parts->Head);
      if (!Plan.BulkFirst || !isInnermost(*Child))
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
    if (isInnermost(Level))
      std::ranges::stable_sort(Loops, {}, [&](const Scheduled &Loop) {
        return std::tuple(tileLoopOf(Loop).Role == TileLoop::Points,
                          Plan.Last.contains(Loop.Of),
                          !Plan.First.contains(Loop.Of) ||
                              tileLoopOf(Loop).Role != TileLoop::Points);
      });
    addPiece(std::move(Piece), Loops, Body);
    return Error::success();
  }

  bool isInnermost(const Node &Loop) const {
    return llvm::none_of(Loop.Children, [&](const Node *Child) {
      return Plan.Crossed.contains(Child);
    });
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

  /// A bound at the point of the tile where it is the tightest.
  static std::optional<Polynomial> forAllPoints(Polynomial Bound,
                                                const Position &At) {
    for (const Scheduled &Loop : At.Moving) {
      const Symbol *Counter = Loop.Of->Loop->Counter;
      if (!Bound.mentions(Counter))
        continue;
      const TileLoop &Points = tileLoopOf(Loop);
      const Coefficient Direction = Loop.Of->Loop->Increment;
      const Coefficient Factor = Bound.coefficientOf({Counter});
      if (Points.Role != TileLoop::Points ||
          (Bound - Polynomial::of(Counter) * Factor).mentions(Counter))
        return std::nullopt;
      Bound = Bound.substitute(
          Counter,
          Polynomial::of(Points.First) +
              (Factor * Direction > 0 ? 0 : Points.Size - 1) * Direction);
    }
    return Bound;
  }

  /// For a limit such as `j < rows[i].size()`: code that finds the least.
  std::optional<Polynomial> shortestOf(const Polynomial &Limit,
                                       const Node &Loop, const Position &At,
                                       std::string &Setup) {
    const Polynomial End = endOf(Limit, *Loop.Loop);
    if (At.Moving.size() != 1 || Loop.Loop->Increment < 0 || !End.asSymbol() ||
        Plan.Sunk.contains(&Loop) || !Setup.empty())
      return std::nullopt;
    const Symbol *Least = Edit.variableLike(Loop, "_end");
    At.Around->Settles.push_back(Least);
    const TileLoop &Points = tileLoopOf(At.Moving.front());
    Setup = formatv(
        "{0}\n{1}\n{2}", Edit.declaration(Loop, Least, "0"), Points.Header,
        Edit.Text.indented(formatv("if ({0} == {1} || {2})\n{3}",
                                   Edit.nameOf(Nest.root()), Points.First->Name,
                                   Spell.test(Polynomial::of(Least) - End - 1),
                                   Edit.Text.indented(Least->Name + " = " +
                                                      Spell.value(End) + ";"))
                               .str()));
    return Polynomial::of(Least) - Polynomial::of(Loop.Loop->Counter) - 1;
  }

  /// Whether the header means the same outside the moving loops.
  bool canKeepHeader(const Node &Loop, const Position &At) const {
    const VarSet Named = namedInHeader(Loop);
    const auto IsInScope = [&](const VarDecl *Var) {
      const auto Counts = [&](const Node &N) {
        return N.Loop && N.Loop->Variable == Var;
      };
      const auto IsTemporary = [&](const Node &N) {
        return Loop.isWithin(N) && llvm::is_contained(N.Temporaries, Var);
      };
      const Node *Owner = &Loop;
      while (Owner && !Counts(*Owner))
        Owner = Owner->Parent;
      if (!Owner)
        return isWithin(Var->getLocation(), Loop.Source,
                        Nest.AST.getSourceManager()) ||
               (!Nest.isDeclaredInside(Var) &&
                llvm::none_of(Nest.nodes(), IsTemporary));
      if (Edit.hasNewIndex(*Owner))
        return false;
      return Owner != &Loop || !Nest.isDeclaredInside(Var) ||
             isWithin(Var->getLocation(), Loop.Source,
                      Nest.AST.getSourceManager());
    };
    return llvm::all_of(Named, IsInScope) &&
           llvm::none_of(At.Moving, [&](const Scheduled &Moving) {
             return Named.contains(Moving.Of->Loop->Variable);
           });
  }

  /// It is empty unless \p Provided holds.
  TileLoop &bulk(const Node &Loop, const Conjunction &Bounds,
                 std::string Header, const Position &At,
                 const Conjunction &Provided = {}) {
    const CountedLoop &Counted = *Loop.Loop;
    TileLoop &New = Edit.add({{clockOf(Counted), 1, Bounds}, TileLoop::Bulk});
    New.Header = std::move(Header);
    if (Counted.Increment == 1 || Counted.Increment == -1)
      New.RunsIf =
          runsIf(Loop, analysis::courseOf(Counted, Bounds, Nest.symbols()), 1,
                 Provided, At);
    return New;
  }

  /// The test that a range has so many iterations, if it can be written.
  std::optional<std::string> runsIf(const Node &Loop, const Course &Range,
                                    unsigned Trips, const Conjunction &Provided,
                                    const Position &At) const {
    const CountedLoop &Counted = *Loop.Loop;
    Speller Trial = Spell;
    std::vector<std::string> Tests;
    for (const Polynomial &Each : Provided + Range.Limits)
      if (const Polynomial Holds = Each.substitute(
              Counted.Counter, Range.Start + Counted.Increment * (Trips - 1));
          !Nest.solver().implies(At.Known, Holds))
        Tests.push_back(Trial.test(Holds));
    if (Trial.hasFailed() || !Edit.canSpellBoundsOf(Loop))
      return std::nullopt;
    return llvm::join(Tests, " && ");
  }

  TileLoop &edge(const Node &Loop, const Polynomial &Holds,
                 llvm::StringRef Start, llvm::StringRef Test) {
    return Edit.add({{clockOf(*Loop.Loop), 1, {Holds}},
                     TileLoop::Edge,
                     Edit.header(Loop, Start, Test)});
  }

  Expected<Cut> cut(const Node &Loop, const Position &At) {
    // Outside a loop that has sunk, this header runs even if that one is empty.
    if (Plan.Sunk.contains(Loop.Parent) && needsRootToRun(Loop, Nest) &&
        !Edit.Needs.requireReached(Loop.When))
      return Nest.refuse(Loop.Source, "these bounds might not be safe to "
                                      "compute outside the loop around them");
    const bool Lags = Plan.Lag && isInnermost(Loop);
    const bool IsTiled = Plan.Sizes.contains(&Loop);
    const auto Moves = [&](const Polynomial &Bound) {
      return forAllPoints(Bound, At) != Bound;
    };
    if (!Lags && !IsTiled && canKeepHeader(Loop, At) &&
        llvm::none_of(Loop.Loop->Bounds + Loop.Loop->Restrictions, Moves))
      return Cut{.Middle = &bulk(Loop, Loop.Loop->Bounds,
                                 Edit.Text.code(*Edit.Text.header(Loop.Source)),
                                 At, Loop.Loop->Restrictions)};
    Expected<Course> Own = Edit.courseOf(Loop);
    if (!Own)
      return Own.takeError();
    return Lags ? cutTrailing(Loop, *Own, At) : cutCommon(Loop, *Own, At);
  }

  Expected<Cut> cutCommon(const Node &Loop, const Course &Own,
                          const Position &At) {
    const CountedLoop &Counted = *Loop.Loop;
    const Symbol *Counter = Counted.Counter;
    const unsigned Size = Plan.Sizes.lookup(&Loop);
    Conjunction Bounds;
    std::string Setup;
    for (const Polynomial &Bound : Counted.Bounds) {
      std::optional<Polynomial> Common = forAllPoints(Bound, At);
      if (!Common && llvm::is_contained(Own.Limits, Bound))
        Common = shortestOf(Bound, Loop, At, Setup);
      if (!Common)
        return refuseBounds(Loop);
      Bounds.push_back(*Common);
    }
    const Course Range = analysis::courseOf(Counted, Bounds, Nest.symbols());
    const Polynomial Start = Range.Start * Counted.Increment;
    const std::string From = Spell.value(Range.Start);
    Cut Parts;
    if (Range.Start != Own.Start) {
      const Polynomial IsEarly = Start - clockOf(Counted) - 1;
      Conjunction Limits;
      llvm::copy_if(Own.Limits, std::back_inserter(Limits),
                    [&](const Polynomial &Limit) {
                      return !Nest.solver().implies(
                          At.Known + Conjunction{IsEarly}, Limit);
                    });
      // The original computes this start too, so it does not overflow.
      const bool IsPlain = !Start.anySymbol(
          [&](const Symbol &S) { return S.Type != Counter->Type; });
      Parts.Head = &edge(
          Loop, IsEarly, Spell.value(Own.Start),
          (IsPlain ? Edit.nameOf(Loop) +
                         (Counted.Increment > 0 ? " < " : " > ") + From
                   : Spell.test(IsEarly, Counter)) +
              (Limits.empty() ? "" : " && " + testOf(Limits, Counter, Spell)));
    }

    std::string Rest;
    Polynomial Last = clockOf(Counted);
    if (Size) {
      const Symbol *First = Edit.variableLike(Loop, "0");
      Parts.Middle = &Edit.tiles(Loop, Range, First, Size);
      Parts.Points = &Edit.points(Loop, First, Size);
      Parts.Middle->RunsIf = runsIf(Loop, Range, Size, {}, At);
      Rest = First->Name;
      std::string Begin = Edit.declaration(Loop, First, From);
      // These tiles are run through again and again, so their end needs a name.
      if (Plan.Sunk.contains(&Loop)) {
        if (Counted.Increment < 0 || Range.Limits.size() != 1)
          return refuseBounds(Loop);
        const Polynomial End = endOf(Range.Limits.front(), Counted);
        const Symbol *Stop = Edit.variableLike(Loop, "_end");
        Rest = Stop->Name;
        Parts.Middle->Header = formatv("for ({0} {1} < {2}; {1} += {3})", Begin,
                                       First->Name, Rest, Size);
        const std::string Left = Spell.value(End - Range.Start);
        Begin = "const " +
                Edit.declaration(Loop, Stop,
                                 formatv("{0} ? {1}{2} / {3} * {3} : {4}",
                                         Spell.test(End - Range.Start - 1),
                                         Range.Start == 0 ? "" : From + " + ",
                                         (End - Range.Start).asSymbol()
                                             ? Left
                                             : "(" + Left + ")",
                                         Size, From)
                                     .str());
      }
      Setup += (Setup.empty() ? "" : "\n") + Begin;
      Last = Parts.Middle->Clock + (Size - 1);
    } else {
      Parts.Middle = &bulk(
          Loop, Bounds,
          Edit.header(Loop, From, testOf(Range.Limits, Counter, Spell)), At);
      if (Range.Limits == Own.Limits)
        return Parts;
      if (Range.Limits.size() != 1)
        return refuseBounds(Loop);
      const Polynomial End = endOf(Range.Limits.front(), Counted);
      Rest = Spell.value(
          Nest.solver().implies(At.Known, End * Counted.Increment - Start)
              ? End
              : Nest.symbols().apply(Counted.Increment > 0 ? Symbol::Max
                                                           : Symbol::Min,
                                     {End, Range.Start}, {}));
    }
    Parts.Setup = Setup;
    // Where the tail starts need not be known: it is after all of the bulk.
    const Symbol *Split = Nest.symbols().counter("", Nest.AST.LongTy);
    At.Around->Settles.push_back(Split);
    Parts.Middle->Holds.push_back(Polynomial::of(Split) - Last - 1);
    Parts.Tail = &edge(Loop, clockOf(Counted) - Polynomial::of(Split), Rest,
                       testOf(Own.Limits, Counter, Spell));
    Parts.Tail->Holds.push_back(Polynomial::of(Split) - Start);
    return Parts;
  }

  /// The bulk follows the first row of the tile, from where the last can start.
  Expected<Cut> cutTrailing(const Node &Loop, const Course &Own,
                            const Position &At) {
    const CountedLoop &Counted = *Loop.Loop;
    const TileLoop &Rows = tileLoopOf(At.Moving.front());
    const Coefficient Direction = Counted.Increment;
    const Polynomial Start = Own.Start + Direction * Plan.Lag * (Rows.Size - 1);
    const Polynomial End = endOf(Own.Limits.front(), Counted);
    if (At.Moving.size() != 1 || Edit.hasNewIndex(Loop) ||
        !isRectangular(Counted) || Own.Limits.size() != 1 ||
        !Edit.Needs.require((End - Start) * Direction))
      return refuseBounds(Loop);
    const std::string Type = Spell.typeOf(*Counted.Variable);
    std::string Rank = "(" + Rows.Offset + ")";
    if (Rows.First->Type != Counted.Counter->Type)
      Rank = Spell.cast(Type, Rank);
    const std::string Behind =
        (Direction > 0 ? " - " : " + ") +
        (Plan.Lag > 1 ? llvm::utostr(Plan.Lag) + " * " : "") + Rank;
    const Polynomial Clock = clockOf(Counted) + Rows.Holds.front() * Plan.Lag;
    const Symbol *Front = Edit.variableLike(Loop, "_front");
    const std::string &Name = Counted.Counter->Name;

    TileLoop &Bulk = Edit.add(
        {{Clock, 1, {Clock - Start * Direction, End * Direction - Clock - 1}}});
    Bulk.Header = formatv(
        "for ({0} {1}; {2}{3})",
        Edit.declaration(Loop, Front, Spell.value(Start)),
        Spell.test((End - Polynomial::of(Front)) * Direction - 1, Front),
        Front->Name, Direction > 0 ? "++" : "--");
    Bulk.PerPoint = formatv(
        "{0}{1} = {2}{3};",
        Nest.isDeclaredInside(Counted.Variable) ? "const " + Type + " " : "",
        Name, Front->Name, Behind);
    return Cut{
        .Head =
            &edge(Loop, Start * Direction - Clock - 1, Spell.value(Own.Start),
                  Spell.test(
                      (Start - Polynomial::of(Counted.Counter)) * Direction - 1,
                      Counted.Counter) +
                      Behind),
        .Middle = &Bulk,
        .Tail = &edge(Loop, Clock - End * Direction, Spell.value(End) + Behind,
                      testOf(Own.Limits, Counted.Counter, Spell))};
  }

  Error refuseBounds(const Node &Loop) const {
    return Nest.refuse(Loop.Source,
                       "the iterations of this loop that all rows of a tile "
                       "share cannot be told from its bounds");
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
