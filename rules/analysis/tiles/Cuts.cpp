#include "rules/analysis/tiles/Cuts.h"

#include "rules/analysis/nest/Names.h"

using namespace clang;
using llvm::Error;
using llvm::Expected;
using llvm::formatv;

namespace tma::analysis {
namespace {

class Cutter {
public:
  Cutter(const Node &Loop, const Position &At, const Tiling &Plan,
         TiledEdit &Edit)
      : Loop(Loop), Counted(*Loop.Loop), At(At), Plan(Plan), Edit(Edit),
        Nest(Edit.Nest), Spell(Edit.Spell) {}

  Expected<Cut> run() {
    // Outside a loop that has sunk, this header runs even if that one is empty.
    if (Plan.Sunk.contains(Loop.Parent) && needsRootToRun(Loop, Nest) &&
        !Edit.Needs.requireReached(Loop.When))
      return Nest.refuse(Loop.Source, "these bounds might not be safe to "
                                      "compute outside the loop around them");
    const bool Lags = Plan.Lag && Plan.isInnermost(Loop);
    const bool IsTiled = Plan.Sizes.contains(&Loop);
    const auto Moves = [&](const Polynomial &Bound) {
      return forAllPoints(Bound) != Bound;
    };
    if (!Lags && !IsTiled && canKeepHeader() &&
        llvm::none_of(Counted.Bounds + Counted.Restrictions, Moves))
      return Cut{.Middle = &bulk(Counted.Bounds,
                                 Edit.Text.code(*Edit.Text.header(Loop.Source)),
                                 Counted.Restrictions)};
    Expected<Course> Own = Edit.courseOf(Loop);
    if (!Own)
      return Own.takeError();
    return Lags ? cutTrailing(*Own) : cutCommon(*Own);
  }

private:
  /// A bound at the point of the tile where it is the tightest.
  std::optional<Polynomial> forAllPoints(Polynomial Bound) const {
    for (const Scheduled &Moving : At.Moving) {
      const Symbol *Counter = Moving.Of->Loop->Counter;
      if (!Bound.mentions(Counter))
        continue;
      const TileLoop &Points = tileLoopOf(Moving);
      const Coefficient Direction = Moving.Of->Loop->Increment;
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
                                       std::string &Setup) {
    const Polynomial End = endOf(Limit, Counted);
    if (At.Moving.size() != 1 || Counted.Increment < 0 || !End.asSymbol() ||
        End.asSymbol()->Type.isNull() ||
        (Counted.Counter->Type->isUnsignedIntegerType() &&
         !End.asSymbol()->Type->isUnsignedIntegerType()) ||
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
    return Polynomial::of(Least) - Polynomial::of(Counted.Counter) - 1;
  }

  /// Whether the header means the same outside the moving loops.
  bool canKeepHeader() const {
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
  TileLoop &bulk(const Conjunction &Bounds, std::string Header,
                 const Conjunction &Provided = {}) {
    TileLoop &New = Edit.add({{clockOf(Counted), 1, Bounds}, TileLoop::Bulk});
    New.Header = std::move(Header);
    if (Counted.Increment == 1 || Counted.Increment == -1)
      New.RunsIf = runsIf(analysis::courseOf(Counted, Bounds, Nest.symbols()),
                          1, Provided);
    return New;
  }

  /// The test that a range has so many iterations, if it can be written.
  std::optional<std::string> runsIf(const Course &Range, unsigned Trips,
                                    const Conjunction &Provided) const {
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

  TileLoop &edge(const Polynomial &Holds, llvm::StringRef Start,
                 llvm::StringRef Test) {
    return Edit.add({{clockOf(Counted), 1, {Holds}},
                     TileLoop::Edge,
                     Edit.header(Loop, Start, Test)});
  }

  Expected<Cut> cutCommon(const Course &Own) {
    const Symbol *Counter = Counted.Counter;
    const unsigned Size = Plan.Sizes.lookup(&Loop);
    Conjunction Bounds;
    std::string Setup;
    for (const Polynomial &Bound : Counted.Bounds) {
      std::optional<Polynomial> Common = forAllPoints(Bound);
      if (!Common && llvm::is_contained(Own.Limits, Bound))
        Common = shortestOf(Bound, Setup);
      if (!Common)
        return refuseBounds();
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
          IsEarly, Spell.value(Own.Start),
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
      Parts.Middle->RunsIf = runsIf(Range, Size, {});
      Rest = First->Name;
      std::string Begin = Edit.declaration(Loop, First, From);
      // These tiles are run through again and again, so their end needs a name.
      if (Plan.Sunk.contains(&Loop)) {
        if (Counted.Increment < 0 || Range.Limits.size() != 1)
          return refuseBounds();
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
      Parts.Middle =
          &bulk(Bounds,
                Edit.header(Loop, From, testOf(Range.Limits, Counter, Spell)));
      if (Range.Limits == Own.Limits)
        return Parts;
      if (Range.Limits.size() != 1)
        return refuseBounds();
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
    Parts.Tail = &edge(clockOf(Counted) - Polynomial::of(Split), Rest,
                       testOf(Own.Limits, Counter, Spell));
    Parts.Tail->Holds.push_back(Polynomial::of(Split) - Start);
    return Parts;
  }

  /// The bulk follows the first row of the tile, from where the last can start.
  Expected<Cut> cutTrailing(const Course &Own) {
    const TileLoop &Rows = tileLoopOf(At.Moving.front());
    const Coefficient Direction = Counted.Increment;
    const Polynomial Start = Own.Start + Direction * Plan.Lag * (Rows.Size - 1);
    const Polynomial End = endOf(Own.Limits.front(), Counted);
    if (At.Moving.size() != 1 || Edit.hasNewIndex(Loop) ||
        !isRectangular(Counted) || Own.Limits.size() != 1 ||
        !Edit.Needs.require((End - Start) * Direction))
      return refuseBounds();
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
            &edge(Start * Direction - Clock - 1, Spell.value(Own.Start),
                  Spell.test(
                      (Start - Polynomial::of(Counted.Counter)) * Direction - 1,
                      Counted.Counter) +
                      Behind),
        .Middle = &Bulk,
        .Tail = &edge(Clock - End * Direction, Spell.value(End) + Behind,
                      testOf(Own.Limits, Counted.Counter, Spell))};
  }

  Error refuseBounds() const {
    return Nest.refuse(Loop.Source,
                       "the iterations of this loop that all rows of a tile "
                       "share cannot be told from its bounds");
  }

  const Node &Loop;
  const CountedLoop &Counted;
  const Position &At;
  const Tiling &Plan;
  TiledEdit &Edit;
  const LoopNest &Nest;
  Speller &Spell;
};

} // namespace

Expected<Cut> cut(const Node &Loop, const Position &At, const Tiling &Plan,
                  TiledEdit &Edit) {
  return Cutter(Loop, At, Plan, Edit).run();
}

} // namespace tma::analysis
