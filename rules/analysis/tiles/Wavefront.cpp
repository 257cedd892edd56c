// A time loop sweeps a whole grid in each step, so a grid that exceeds the
// cache is fetched anew each time. But a row needs only its neighbours from the
// sweep before. So the sweeps of several steps can follow each other closely,
// each a few rows behind the last, and find those rows still cached:
//
//   for t0 in steps of 8
//     for front over the rows
//       for t in tile { row = front - 2 * (t - t0); B[row] = ...; A[row - 1] =
//       ... }
#include "rules/analysis/nest/Temporaries.h"
#include "rules/analysis/tiles/TiledEdit.h"
#include "rules/analysis/tiles/Tiling.h"

using namespace clang;
using llvm::Error;
using llvm::Expected;
using llvm::formatv;

namespace tma::analysis {
namespace {

class Skewer : TiledEdit {
public:
  Skewer(const LoopNest &Nest, const Wavefront &Plan)
      : TiledEdit(Nest), Plan(Plan), Symbols(Nest.symbols()),
        Locals(Nest, Plan.Sweeps, false, Needs) {}

  Expected<Fix> run() {
    if (Error Refused = check(Plan.Sweeps))
      return Refused;
    if (!isa<ForStmt>(Root.Source))
      return Nest.refuse(Root.Source, "the steps of this loop have no number");
    Expected<Course> Time = courseOf(Root);
    if (!Time)
      return Time.takeError();
    if (Error Refused = checkRotation(*Time))
      return Refused;
    if (Error Refused = checkLocals())
      return Refused;
    if (Error Refused = measureGrid())
      return Refused;

    const Symbol *First = variableLike(Root, "0");
    const TileLoop &Tiles = tiles(Root, *Time, First, Plan.Steps);
    const TileLoop &Steps = points(Root, First, Plan.Steps);
    // Rows before the first and after the last take part, so these are signed.
    const Symbol *Front =
        Symbols.counter(Text.freshName("front", Whole), Nest.AST.LongTy);
    Row = Symbols.counter(Text.freshName("row", Whole), Nest.AST.LongTy);
    const unsigned LagOfStep = Plan.Lag * Plan.Sweeps.size();
    RowByFront = Polynomial::of(Front) - Steps.Holds.front() * LagOfStep;

    Scheduled Step{.Of = &Root, .Runs = &Steps};
    std::vector<std::string> Body{
        formatv("const long {0} = {1} - {2}{3};", Row->Name, Front->Name,
                LagOfStep > 1 ? llvm::utostr(LagOfStep) + " * " : "",
                Spell.cast("long", "(" + Steps.Offset + ")"))};
    unsigned Behind = 0;
    for (const Node *Child : Root.Children) {
      if (runsInEachTurn(*Child)) {
        Body.push_back(Text.code(*Text.statement(Child->Source)));
        continue;
      }
      const bool Sweeps = Plan.Sweeps.contains(Child);
      Body.push_back(Sweeps ? sweep(*Child, Behind, Step.Children)
                            : edge(*Child, Behind, Step.Children));
      Behind += Sweeps ? Plan.Lag : 0;
    }

    const std::string Fronts = formatv(
        "for (long {0} = {1}; {2}; {0} += {3})", Front->Name,
        Spell.value(Begin),
        Front->Name + " < " + wide(End, LagOfStep * Plan.Steps), Plan.Rows);
    const Schedule Order{{&Root,
                          {{&Root,
                            {Step},
                            false,
                            {},
                            &add({{Polynomial::of(Front), Plan.Rows}})}},
                          false,
                          {},
                          &Tiles}};
    return finish(
        Order, First,
        Text.block(Tiles.Header,
                   Text.block(Fronts, Text.block(Steps.Header,
                                                 llvm::join(Body, "\n")))),
        "Several steps pass through the rows together, while those are "
        "cached.");
  }

private:
  bool runsInEachTurn(const Node &Statement) const {
    return llvm::is_contained(Locals.Definitions, &Statement) ||
           llvm::is_contained(Plan.Turns.Statements, Statement.Source);
  }

  Error checkRotation(const Course &Time) {
    if (Plan.Turns.Grids.empty())
      return Error::success();
    // The guard may look at each grid in each role only if the original does.
    for (const Polynomial &Limit : Time.Limits)
      if (!Needs.require(Limit.substitute(Root.Loop->Counter,
                                          Time.Start + Root.Loop->Increment *
                                                           (Plan.Steps - 1))))
        return Nest.refuse(Root.Source, "this loop takes too few steps");
    return mirrorAccesses(Plan.Turns, *this);
  }

  /// Each turn runs only a part of a step, so no variable may join two parts.
  Error checkLocals() {
    if (Error Refused = Locals.analyse(Accesses))
      return Refused;
    VarSet Own(llvm::from_range, Root.Temporaries);
    for (const Node *Child : Root.Children)
      Own.insert_range(declaredBy(Child->Source));
    for (const Node *Definition : Locals.Definitions)
      for (const VarDecl *Var : definedBy(*Definition))
        Own.erase(Var);
    for (const Node *Child : Root.Children)
      if (!runsInEachTurn(*Child) &&
          (isa<DeclStmt>(Child->Source) ||
           llvm::any_of(sharedBy(*Child),
                        [&](const VarDecl *Var) { return Own.contains(Var); })))
        return Nest.refuse(Child->Source, "a variable of this statement would "
                                          "be shared by several steps");
    return Error::success();
  }

  Error measureGrid() {
    for (const Node *Child : Root.Children) {
      if (!Plan.Sweeps.contains(Child))
        continue;
      Expected<Course> Own = courseOf(*Child);
      if (!Own)
        return Own.takeError();
      const Polynomial OwnEnd = endOf(Own->Limits.front(), *Child->Loop);
      if (Ranges.empty())
        std::tie(Begin, End) = std::tie(Own->Start, OwnEnd);
      const std::optional<Coefficient> Earlier =
          (Begin - Own->Start).asConstant();
      const std::optional<Coefficient> Later = (OwnEnd - End).asConstant();
      // With no rows, the statements at the edges would get no turn.
      if (!isa<ForStmt>(Child->Source) || Child->Loop->Increment != 1 ||
          !isRectangular(*Child->Loop) || Own->Limits.size() != 1 || !Earlier ||
          !Later || !Needs.require(OwnEnd - Own->Start - 1))
        return Nest.refuse(Child->Source, "this loop does not go up through "
                                          "the same rows as its neighbours");
      Begin += -std::max<Coefficient>(*Earlier, 0);
      End += std::max<Coefficient>(*Later, 0);
      Ranges[Child] = {Own->Start, OwnEnd};
    }
    return Error::success();
  }

  /// A row of the grid plus a few more, in a type that has room for that.
  std::string wide(const Polynomial &Base, unsigned More) {
    const Polynomial Sum = Base + More;
    const Polynomial Size = Sum - Sum.constantTerm();
    if (!Size.asSymbol())
      return Sum.asConstant()
                 ? Spell.value(Sum)
                 : Spell.cast("long", "(" + Spell.value(Base) + ")") + " + " +
                       llvm::utostr(More);
    const auto Rest = static_cast<int64_t>(Sum.constantTerm());
    return Spell.cast("long", Spell.value(Size)) +
           (Rest ? formatv(" {0} {1}", Rest < 0 ? '-' : '+', std::abs(Rest))
                       .str()
                 : "");
  }

  /// That a row is in the turn of a sweep which is so far behind.
  Conjunction inTurn(const Polynomial &Which, const Polynomial &First,
                     unsigned Behind) const {
    const Polynomial Offset = Which - (First - Behind);
    return {Offset, Coefficient{Plan.Rows} - 1 - Offset};
  }

  std::string sweep(const Node &Loop, unsigned Behind, Schedule &Step) {
    const Polynomial Counter = Polynomial::of(Loop.Loop->Counter);
    Step.push_back({&Loop,
                    asWritten(Loop).Children,
                    false,
                    {},
                    &add({{Counter, 1, inTurn(Counter, RowByFront, Behind)}})});
    const auto &[From, To] = Ranges[&Loop];
    const Polynomial First = Polynomial::of(Row) - Behind;
    const Symbol *Stop = Symbols.counter(
        Text.freshName(Loop.Loop->Counter->Name + "_end", Whole),
        Nest.AST.LongTy);
    const std::string New = header(
        Loop, Spell.value(Symbols.apply(Symbol::Max, {First, From}, {})),
        Spell.test(Polynomial::of(Stop) - Counter - 1, Loop.Loop->Counter));
    return formatv(
        "const long {0} = {1};\n{2}", Stop->Name,
        Spell.value(Symbols.apply(Symbol::Min, {First + Plan.Rows, To}, {})),
        underHeader(Loop, New));
  }

  /// It runs with the first row, or with the last if it writes down there.
  std::string edge(const Node &Statement, unsigned Behind, Schedule &Step) {
    const bool IsLast = llvm::any_of(Accesses, [&](const PlacedAccess &Each) {
      return Each.In->isWithin(Statement) && Each.What.Writes &&
             llvm::any_of(Each.What.Where.Steps, [&](const analysis::Step &S) {
               return S.Index.anySymbol(
                   [&](const Symbol &Part) { return End.mentions(&Part); });
             });
    });
    const Polynomial At = IsLast ? End - 1 : Begin;
    Step.push_back(asWritten(Statement));
    Step.back().Runs = &add({{Statement.Loop ? clockOf(*Statement.Loop) : 0, 1,
                              inTurn(At, RowByFront, Behind)}});
    return Text.ifElse(
        Plan.Rows == 1
            ? Row->Name + " == " + wide(At, Behind)
            : testOf(inTurn(At, Polynomial::of(Row), Behind), Row, Spell),
        Text.code(*Text.statement(Statement.Source)), "");
  }

  const Wavefront &Plan;
  SymbolTable &Symbols;
  Temporaries Locals;
  /// The rows of each sweep, and of all together.
  std::map<const Node *, std::pair<Polynomial, Polynomial>> Ranges;
  Polynomial Begin, End;
  /// The first row that the first sweep of a step does in a turn.
  const Symbol *Row = nullptr;
  Polynomial RowByFront;
};

} // namespace

Expected<Fix> tile(const LoopNest &Nest, const Wavefront &Plan) {
  return Skewer(Nest, Plan).run();
}

} // namespace tma::analysis
