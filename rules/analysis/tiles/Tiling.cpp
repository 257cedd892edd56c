// Writes the loops of a tiling, from the pieces of the nest's old text. The
// comments stay with the original loop, which follows the tiles.
#include "rules/analysis/rewrite/Expander.h"
#include "rules/analysis/tiles/Registers.h"
#include "rules/analysis/tiles/TileOrder.h"

#include "llvm/Support/SaveAndRestore.h"

using namespace clang;
using llvm::Error;
using llvm::Expected;
using llvm::formatv;
using llvm::StringRef;

namespace tma::analysis {
namespace {

using Lines = std::vector<std::string>;
using Path = std::vector<const Scheduled *>;

Expander::Shape shapeOf(llvm::ArrayRef<const Scheduled *> Points) {
  Lines Lengths;
  Lines Indices;
  for (const Scheduled *Loop : Points) {
    Lengths.push_back(llvm::utostr(tileLoopOf(*Loop).Size));
    Indices.push_back(tileLoopOf(*Loop).Offset);
  }
  return {llvm::join(Lengths, "]["), llvm::join(Indices, "][")};
}

std::string inBrackets(StringRef Code) {
  return Code.empty() ? "" : ("[" + Code + "]").str();
}

bool holdsStatements(const Scheduled &Loop) {
  return !Loop.IsIntact && tileLoopOf(Loop).Role != TileLoop::Edge &&
         !Loop.Children.empty() &&
         (Loop.Children.front().IsIntact ||
          tileLoopOf(Loop.Children.front()).Role == TileLoop::Edge);
}

class Tiler : TiledEdit {
public:
  Tiler(const LoopNest &Nest, const Tiling &Plan)
      : TiledEdit(Nest), Plan(Plan),
        Locals(Nest, Plan.Crossed, !Plan.Sunk.empty(), Needs) {}

  Expected<Fix> run() {
    if (Error Refused = check(Plan.Crossed))
      return Refused;
    if (Error Refused = Locals.analyse(Accesses))
      return Refused;
    for (const Node &Loop : Nest.nodes())
      if (Error Refused = checkCarried(Loop))
        return Refused;
    std::vector<const Node *> Dropped = Locals.Definitions;
    for (const Expansion &Each : Locals.Expansions) {
      Dropped.push_back(Each.FinalStore);
      if (Plan.BulkFirst ||
          (!Each.FinalStore && (Plan.Block || Plan.Sunk.contains(Each.Level))))
        return Nest.refuse(Each.Level->Source,
                           "'" + Each.Var->getName() +
                               "' would need an element for each iteration of "
                               "this loop");
    }
    if (Error Refused = orderOf(Plan, Dropped, *this).moveInto(Order))
      return Refused;
    if (Error Refused = expand())
      return Refused;
    if (Plan.InRegisters)
      chooseRegisters();
    Expected<std::string> Code = loop(Order.Loops.front());
    if (!Code)
      return Code.takeError();
    return finish(
        Order.Loops, Order.Rest, *Code,
        Plan.InRegisters
            ? "Several iterations at once, which share their loads "
              "and overlap in time."
            : "Tile by tile, so that each cache line is used in full.");
  }

private:
  /// What becomes of the body of the root, or of a crossed loop.
  struct Body {
    std::vector<Expansion> Expansions;
    std::optional<Expander> Arrays;
    Touchups Changes;
  };

  /// The proof sees only memory. But if the iterations of a loop now overlap, a
  /// local that one hands to the next must stay within one part of its body.
  Error checkCarried(const Node &Loop) const {
    if (!(Plan.Sizes.contains(&Loop) || Plan.Sunk.contains(&Loop)) ||
        Plan.isInnermost(Loop))
      return Error::success();
    for (const Expansion &Each : Locals.Expansions) {
      if (Each.Level == &Loop || !Loop.isWithin(*Each.Level) ||
          !Nest.Known.Changed.contains({Loop.Source, Each.Var}) ||
          llvm::is_contained(Loop.Temporaries, Each.Var))
        continue;
      std::set<unsigned> Parts;
      unsigned Part = 0;
      for (const Node *Child : Loop.Children) {
        const unsigned Next = Part + Plan.Crossed.contains(Child);
        if (namedIn(Child->Source).contains(Each.Var))
          Parts.insert({Part, Next});
        Part = Next;
      }
      if (Parts.size() > 1 || !Nest.Vars.isUnaliased(Each.Var))
        return Nest.refuse(
            Loop.Source, "'" + Each.Var->getName() +
                             "' is carried from one iteration of this loop to "
                             "the next, and they would overlap");
    }
    return Error::success();
  }

  Error expand() {
    for (const Node &Level : Nest.nodes()) {
      if (!Order.Points.contains(&Level))
        continue;
      Body &New = Bodies[&Level];
      if (Level.Parent)
        New.Changes = Bodies[Level.Parent].Changes;
      llvm::copy_if(
          Locals.Expansions, std::back_inserter(New.Expansions),
          [&](const Expansion &Each) { return Each.Level == &Level; });
      if (Error Refused =
              New.Arrays.emplace(Nest, Text, Spell, Whole)
                  .prepare(
                      New.Expansions, New.Changes,
                      shapeOf(llvm::to_vector_of<const Scheduled *>(
                          llvm::make_pointer_range(Order.Points[&Level])))))
        return Refused;
    }
    return Error::success();
  }

  bool isInnermost(const Scheduled &Piece) const {
    return holdsStatements(Piece) &&
           Plan.isInnermost(*Piece.Children.front().Of->Parent);
  }

  /// Notes the loop around the points if no iteration of it needs another.
  void noteFreeRunner(const Path &Loops, const Node &Level) {
    size_t Runner = Loops.size() - 1;
    while (Unrolled.contains(Loops[Runner]))
      --Runner;
    const Scheduled &Loop = *Loops[Runner];
    if (Plan.Sizes.size() < 2 || tileLoopOf(Loop).Role != TileLoop::Bulk ||
        llvm::any_of(Locals.Expansions, [&](const Expansion &Each) {
          return !Each.FinalStore &&
                 Nest.Known.Changed.contains({Level.Source, Each.Var});
        }))
      return;
    const Polynomial Ahead = Nest.symbols().primed(Loop.clock()) - Loop.clock();
    Dependences Pairs(Nest, Needs);
    for (const auto &[InFirst, First] : Accesses)
      for (const auto &[InSecond, Second] : Accesses) {
        if (!InFirst->isWithin(Level) || !InSecond->isWithin(Level) ||
            !(First.Writes || Second.Writes))
          continue;
        const Relation Between = Nest.Aliases.relate(First.Where, Second.Where);
        if (Between.isOneArray() &&
            Pairs.mayMeetWithin(First, Second, Between.SharedSteps, Loops,
                                Runner, {Ahead - 1}))
          return;
      }
    Free.insert(&Loop);
  }

  void chooseRegisters() {
    forEachScheduled(Order.Loops, [&](const Scheduled &Each,
                                      llvm::ArrayRef<const Scheduled *> Outer) {
      if (!isInnermost(Each))
        return;
      Path Loops = Outer;
      Loops.push_back(&Each);
      for (const Scheduled *Loop : llvm::reverse(Loops)) {
        if (tileLoopOf(*Loop).Role != TileLoop::Points)
          break;
        Unrolled.insert(Loop);
      }
      if (Plan.Lag)
        return;
      const Node &Level = *Each.Children.front().Of->Parent;
      noteFreeRunner(Loops, Level);
      for (const Register &Found : registersFor(Loops, Locals, *this)) {
        for (const Span Use : Found.Uses)
          Bodies[&Level].Changes[Use] =
              Found.Name + inBrackets(shapeOf(Found.Points).Indices);
        Registers[Found.Across].push_back(Found);
      }
    });
  }

  /// The variables that code still names once it is changed.
  VarSet namedAfter(const Stmt *Code, const Touchups &Changes) const {
    const SourceManager &SM = Nest.AST.getSourceManager();
    VarSet Named;
    for (const DeclRefExpr *Use : usesIn(Code)) {
      const unsigned At = SM.getFileOffset(SM.getFileLoc(Use->getLocation()));
      if (llvm::none_of(llvm::make_first_range(Changes), [&](Span Changed) {
            return Changed.Begin <= At && At < Changed.End;
          }))
        Named.insert(variableOf(Use));
    }
    return Named;
  }

  /// Puts the definitions of the wanted variables before some code.
  Error define(VarSet Wanted, const Node &Level, const Touchups &Changes,
               Lines &Code, bool Stays = false) {
    for (const Node &Each : llvm::reverse(Nest.nodes())) {
      const Node *Definition = &Each;
      if (Each.Loop && Level.isWithin(Each) && hasNewIndex(Each) &&
          Wanted.contains(Each.Loop->Variable) &&
          !llvm::is_contained(InScope, Definition)) {
        Wanted.insert_range(namedInHeader(Each));
        Code.insert(Code.begin(), element(Each));
        if (Stays)
          InScope.push_back(Definition);
      }
      if (!llvm::is_contained(Locals.Definitions, Definition))
        continue;
      for (const Node *Outer = &Level; Outer; Outer = Outer->Parent)
        if (!hasNewIndex(*Outer))
          Wanted.erase(Outer->Loop->Variable);
      const std::vector<const VarDecl *> Defined = definedBy(*Definition);
      const size_t Count = llvm::count_if(
          Defined, [&](const VarDecl *Var) { return Wanted.contains(Var); });
      if (Count == 0 || llvm::is_contained(InScope, Definition) ||
          !Level.isWithin(*Definition->Parent))
        continue;
      Wanted.insert_range(namedAfter(Definition->Source, Changes));
      if (!llvm::all_of(Defined, [&](const VarDecl *Var) {
            return Wanted.contains(Var);
          }))
        return Nest.refuse(Definition->Source,
                           "different parts of the loop need different "
                           "variables of this declaration; declare them one by "
                           "one");
      Code.insert(Code.begin(),
                  Text.code(*Text.statement(Definition->Source), Changes));
      if (Stays)
        InScope.push_back(Definition);
    }
    return Error::success();
  }

  Expected<Lines> statements(const Schedule &Piece) {
    const Node &Level = *Piece.front().Of->Parent;
    Body &Own = Bodies[&Level];
    Lines Code;
    VarSet Wanted;
    for (const Scheduled &Part : Piece) {
      // An edge has a new header, which names only what is in scope.
      VarSet Named = namedAfter(
          Part.Runs ? Part.Of->Loop->Body : Part.Of->Source, Own.Changes);
      if (Part.Runs && hasNewIndex(*Part.Of))
        Named.insert_range(namedInHeader(*Part.Of));
      if (Part.Runs)
        Named.erase(Part.Of->Loop->Variable);
      Wanted.insert_range(Named);
      Expected<std::string> Statement =
          Part.Runs
              ? underHeader(*Part.Of, tileLoopOf(Part).Header, Own.Changes)
              : Own.Arrays->statement(*Part.Of, Own.Changes);
      if (!Statement)
        return Statement.takeError();
      for (const Expansion &Each : Locals.Expansions)
        if (Each.FinalStore &&
            StringRef(*Statement).contains(Spell.operand(Each.home())))
          Wanted.insert_range(namedIn(Each.home()));
      if (!Statement->empty())
        Code.push_back(*Statement);
    }
    if (Error Refused = define(Wanted, Level, Own.Changes, Code))
      return Refused;
    return Code;
  }

  std::string around(const TileLoop &Loop, const Lines &Code,
                     bool Unrolls) const {
    const std::string Header =
        (Unrolls ? formatv("#pragma GCC unroll {0}\n", Loop.Size).str() : "") +
        Loop.Header;
    // A declaration may have become several assignments.
    const StringRef First = Code.size() == 1 ? Code.front() : StringRef("if");
    return First.starts_with("for (") || First.starts_with("#") ||
                   !(First.starts_with("if") || First.contains(";\n"))
               ? Header + "\n" + Text.indented(Code.front())
               : Text.block(Header, llvm::join(Code, "\n"));
  }

  /// Empty if it has nothing to do. Each string is one statement.
  Expected<Lines> body(const Scheduled &Loop) {
    const TileLoop &Own = tileLoopOf(Loop);
    if (!Own.PerPoint.empty())
      PerPoint = Own.PerPoint;
    if (holdsStatements(Loop)) {
      Expected<Lines> Code = statements(Loop.Children);
      if (Code && !PerPoint.empty())
        Code->insert(Code->begin(), std::exchange(PerPoint, ""));
      return Code;
    }
    Lines Code;
    if (!Own.Opening.empty())
      Code.push_back(Own.Opening);
    if (Own.Role != TileLoop::Points && !Plan.Sunk.contains(Loop.Of))
      llvm::append_range(Code, Bodies[Loop.Of].Arrays->declarationsAt(Loop.Of));
    for (const Scheduled &Inner : Loop.Children) {
      if (tileLoopOf(Inner).Role == TileLoop::Setup)
        Code.push_back(tileLoopOf(Inner).Header);
      else if (Error Refused = addWithRegisters(Inner, Code))
        return Refused;
    }
    return Code;
  }

  Expected<std::string> loop(const Scheduled &Loop) {
    Expected<Lines> Code = body(Loop);
    if (!Code)
      return Code.takeError();
    // A loop over tiles has to leave its counter at the edge.
    const TileLoop &Own = tileLoopOf(Loop);
    if (Code->empty() && Own.Role != TileLoop::Tiles)
      return "";
    // Clang tests for overlap by itself. GCC gives up after ten pairs.
    return (Free.contains(&Loop)
                ? "#ifndef __clang__\n#pragma GCC ivdep\n#endif\n"
                : "") +
           around(Own, *Code, Unrolled.contains(&Loop));
  }

  /// The code that fills some variables, or that writes them back.
  Expected<Lines> transfer(llvm::ArrayRef<Register> All, bool Stores) {
    std::map<Path, std::vector<const Register *>> ByPoints;
    for (const Register &Each : All)
      if (!Stores || Each.IsWritten)
        ByPoints[Each.Points].push_back(&Each);
    Lines Result;
    for (const auto &[Points, Group] : ByPoints) {
      const Expander::Shape Shape = shapeOf(Points);
      Lines Code;
      VarSet Wanted;
      for (const Register *Each : Group) {
        const std::string Own = Each->Name + inBrackets(Shape.Indices);
        const std::string Element =
            Text.code(*Text.spanOf(Each->Value->getSourceRange()));
        const std::string Type = Each->Type + " ";
        Wanted.insert_range(namedIn(Each->Value));
        if (!Stores && !Points.empty())
          Result.push_back(Type + Each->Name + inBrackets(Shape.Lengths) + ";");
        Code.push_back(formatv("{0}{1} = {2};",
                               Stores || !Points.empty() ? "" : Type,
                               Stores ? Element : Own, Stores ? Own : Element));
      }
      if (Error Refused = define(Wanted, *Group.front()->Level, {}, Code,
                                 /*Stays=*/Points.empty()))
        return Refused;
      for (const Scheduled *Loop : llvm::reverse(Points))
        Code = {around(tileLoopOf(*Loop), Code,
                       Unrolled.contains(Group.front()->Across))};
      llvm::append_range(Result, Code);
    }
    return Result;
  }

  Error addWithRegisters(const Scheduled &Loop, Lines &Code) {
    const std::vector<Register> &Kept = Registers[&Loop];
    const llvm::SaveAndRestore OwnScope(InScope);
    Lines Loads;
    Lines Stores;
    std::string Itself;
    if (Error Refused = transfer(Kept, false).moveInto(Loads))
      return Refused;
    if (Error Refused = loop(Loop).moveInto(Itself))
      return Refused;
    if (Error Refused = transfer(Kept, true).moveInto(Stores))
      return Refused;
    if (!Itself.empty())
      Loads.push_back(Itself);
    llvm::append_range(Loads, Stores);
    // If the loop is empty, the original does not touch the elements.
    const std::string Test = tileLoopOf(Loop).RunsIf.value_or("");
    if (!Kept.empty() && !Test.empty())
      Code.push_back(Text.ifElse(Test, llvm::join(Loads, "\n"), ""));
    else if (!Kept.empty() && !Code.empty() && !Locals.Definitions.empty())
      Code.push_back(Text.block("", llvm::join(Loads, "\n")));
    else
      llvm::append_range(Code, Loads);
    return Error::success();
  }

  const Tiling &Plan;
  Temporaries Locals;
  TileOrder Order;
  std::map<const Node *, Body> Bodies;
  /// By the loop that they are kept across.
  std::map<const Scheduled *, std::vector<Register>> Registers;
  llvm::SmallPtrSet<const Scheduled *, 4> Unrolled, Free;
  /// The definitions that were written around the code that now is.
  std::vector<const Node *> InScope;
  /// Of a loop that is being written, until its statements are.
  std::string PerPoint;
};

} // namespace

Expected<Fix> tile(const LoopNest &Nest, const Tiling &Plan) {
  return Tiler(Nest, Plan).run();
}

} // namespace tma::analysis
