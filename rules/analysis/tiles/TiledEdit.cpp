#include "rules/analysis/tiles/TiledEdit.h"

#include "rules/analysis/rewrite/Bodies.h"

using namespace clang;
using llvm::Error;
using llvm::Expected;
using llvm::formatv;
using llvm::StringRef;

namespace tma::analysis {

Polynomial endOf(const Polynomial &Limit, const CountedLoop &Loop) {
  return Polynomial::of(Loop.Counter) + (Limit + 1) * Loop.Increment;
}

Error TiledEdit::check(const LoopSet &Crossed) {
  if (Error Refused = checkLoops(Crossed))
    return Refused;
  if (Error Refused = checkText())
    return Refused;
  if (Error Refused = checkSeparable(Nest, Text, Whole))
    return Refused;
  const LangOptions &Language = Nest.AST.getLangOpts();
  if (Nest.isConstexpr() || !(Language.CPlusPlus || Language.C99))
    return Nest.refuse(Root.Source, "the tiles need declarations that neither "
                                    "C89 nor a constexpr function allows");
  for (const Node &N : Nest.nodes())
    if (N.Loop && N.Loop->CounterIsReadLater)
      return Nest.refuse(N.Source, "the last value of '" +
                                       N.Loop->Counter->Name +
                                       "' may be used after this loop");
  const Stmt *Unique = nullptr;
  forEachStmt(Root.Source, [&](const Stmt *S) {
    const auto *Declaration = dyn_cast<DeclStmt>(S);
    if (isa<LabelStmt>(S) ||
        (Declaration && llvm::any_of(Declaration->decls(), [](const Decl *D) {
           const auto *Var = dyn_cast<VarDecl>(D);
           return Var && Var->isStaticLocal() &&
                  !Var->getType().isConstant(D->getASTContext());
         })))
      Unique = S;
  });
  if (Unique)
    return Nest.refuse(Unique, "there must be only one of this, and the tiles "
                               "need a copy of the loop's body");
  return Error::success();
}

bool TiledEdit::canSpellBoundsOf(const Node &Loop) const {
  for (const Node *Outer = Loop.Parent; Outer; Outer = Outer->Parent)
    if (!isa<ForStmt>(Outer->Source) && !hasNewIndex(*Outer) &&
        llvm::any_of(Loop.Loop->Bounds, [&](const Polynomial &Bound) {
          return Bound.mentions(Outer->Loop->Counter);
        }))
      return false;
  return true;
}

bool TiledEdit::addIndex(const Node &Loop) {
  const auto &For = *cast<CXXForRangeStmt>(Loop.Source);
  const Expr *Range = For.getRangeInit();
  // The range is now computed for each element, so it must stay the same.
  if (!Range->isLValue() || For.getBeginLoc().isMacroID() ||
      !Text.spanOf(Range->getSourceRange()) || !assignedIn(Range).empty() ||
      !llvm::is_contained({"vector", "array", "span"},
                          containerName(Range->getType())) ||
      llvm::any_of(assignedIn(For.getBody()), [&](const VarDecl *Var) {
        return countUses(Var, Range) != 0;
      }))
    return false;
  Spell.Indices[Loop.Loop->Counter] =
      Text.freshName(Loop.Loop->Counter->Name + "_i", Whole);
  return true;
}

std::string TiledEdit::nameOf(const Node &Loop) const {
  const Symbol *Counter = Loop.Loop->Counter;
  return hasNewIndex(Loop) ? Spell.Indices.at(Counter) : Counter->Name;
}

std::string TiledEdit::typeOf(const Node &Loop) const {
  return hasNewIndex(Loop) ? "std::size_t" : Spell.typeOf(*Loop.Loop->Variable);
}

std::string TiledEdit::element(const Node &Loop) {
  const auto &For = *cast<CXXForRangeStmt>(Loop.Source);
  const Span Opening = *Text.spanOf({For.getForLoc(), For.getColonLoc()});
  return formatv("{0} = {1}[{2}];",
                 Text[Opening].split('(').second.drop_back().trim(),
                 Spell.operand(For.getRangeInit()), nameOf(Loop));
}

std::string TiledEdit::underHeader(const Node &Loop, StringRef Header,
                                   Touchups Changes) {
  if (hasNewIndex(Loop))
    return Text.block(Header, element(Loop) + "\n" +
                                  statementsOf(*Loop.Source, Text, Changes));
  const Span Old = *Text.header(Loop.Source);
  Changes[Old] = Text.placed(Header, Old.Begin);
  return Text.code(*Text.statement(Loop.Source), Changes);
}

Expected<Course> TiledEdit::courseOf(const Node &Loop) {
  const CountedLoop &Counted = *Loop.Loop;
  const auto *For = dyn_cast<ForStmt>(Loop.Source);
  const QualType Type = Counted.Counter->Type;
  if (!(For ? For->getInc() &&
                  !counterOf(*For).second->HasSideEffects(Nest.AST, false)
            : addIndex(Loop)) ||
      !canSpellBoundsOf(Loop) || Nest.AST.isPromotableIntegerType(Type) ||
      Type->isEnumeralType() ||
      (Counted.Increment != 1 &&
       (Counted.Increment != -1 || Type->isUnsignedIntegerType())) ||
      !llvm::all_of(Counted.Restrictions, [&](const Polynomial &Each) {
        return Needs.requireThroughout(Each, Loop.When.Domain);
      }))
    return Nest.refuse(Loop.Source, "to be cut into tiles, this loop needs an "
                                    "index that counts by one");
  return analysis::courseOf(Counted, Counted.Bounds, Nest.symbols());
}

const Symbol *TiledEdit::variableLike(const Node &Loop, StringRef Suffix) {
  const Symbol &Counter = *Loop.Loop->Counter;
  std::string Stem = nameOf(Loop) + Suffix.str();
  // Two sibling loops over j get j0 and j1.
  if (Suffix == "0")
    for (unsigned Digit = 1; llvm::any_of(Loops,
                                          [&](const TileLoop &Old) {
                                            return Old.First &&
                                                   Old.First->Name == Stem;
                                          });
         ++Digit)
      Stem = nameOf(Loop) + llvm::utostr(Digit);
  return Nest.symbols().counter(Text.freshName(Stem, Whole), Counter.Type);
}

std::string TiledEdit::declaration(const Node &Loop, const Symbol *Variable,
                                   StringRef Value) const {
  return formatv("{0} {1} = {2};", typeOf(Loop), Variable->Name, Value);
}

std::string TiledEdit::header(const Node &Loop, StringRef Start,
                              StringRef Test) const {
  if (hasNewIndex(Loop))
    return formatv("for ({0} {1} = {2}; {3}; ++{1})", typeOf(Loop),
                   nameOf(Loop), Start, Test);
  return headerWith(*Loop.Loop, Start, Test, Text, Spell,
                    Nest.isDeclaredInside(Loop.Loop->Variable));
}

TileLoop &TiledEdit::tiles(const Node &Loop, const Course &Range,
                           const Symbol *First, unsigned Size) {
  const Coefficient Direction = Loop.Loop->Increment;
  const Polynomial Begin = Polynomial::of(First);
  Conjunction Limits;
  for (const Polynomial &Limit : Range.Limits)
    Limits.push_back(
        Limit.substitute(Loop.Loop->Counter, Begin + Direction * (Size - 1)));
  return add({{Begin * Direction, Size,
               Limits + Conjunction{(Begin - Range.Start) * Direction}},
              TileLoop::Tiles,
              formatv("for (; {0}; {1} {2}= {3})", testOf(Limits, First, Spell),
                      First->Name, Direction > 0 ? '+' : '-', Size)});
}

TileLoop &TiledEdit::points(const Node &Loop, const Symbol *First,
                            unsigned Size) {
  const bool Ascends = Loop.Loop->Increment > 0;
  const std::string Name = nameOf(Loop);
  const Polynomial Offset =
      clockOf(*Loop.Loop) - Polynomial::of(First) * Loop.Loop->Increment;
  // With `<`, a compiler must allow for an unsigned end that has wrapped.
  const StringRef Compare = First->Type->isUnsignedIntegerType() ? "!="
                            : Ascends                            ? "<"
                                                                 : ">";
  TileLoop &New =
      add({{clockOf(*Loop.Loop), 1, {Offset, Coefficient{Size} - 1 - Offset}},
           TileLoop::Points});
  New.Header = header(Loop, First->Name,
                      formatv("{0} {1} {2} {3} {4}", Name, Compare, First->Name,
                              Ascends ? '+' : '-', Size)
                          .str());
  New.Size = Size;
  New.First = First;
  New.Offset =
      Ascends ? Name + " - " + First->Name : First->Name + " - " + Name;
  return New;
}

Expected<Fix> TiledEdit::finish(const Schedule &Order, const Symbol *Rest,
                                StringRef Code, StringRef Purpose) {
  if (Error Refused = checkOrder(Order))
    return Refused;
  if (const Access *Sum = Agreed.MustWrap.empty() ? Agreed.Reassociated
                                                  : Agreed.MustWrap.front())
    return Nest.refuse(Sum->Source, "in tiles, " + quoted(*Sum, Nest) +
                                        " would take its terms in another "
                                        "order");

  const auto *For = dyn_cast<ForStmt>(Root.Source);
  const Course Range =
      analysis::courseOf(*Root.Loop, Root.Loop->Bounds, Nest.symbols());
  const Expr *Start = For ? counterOf(*For).second : nullptr;
  const std::optional<Span> OldStart =
      !Start || isa<InitListExpr>(Start) ? std::nullopt
                                         : Text.spanOf(Start->getSourceRange());
  const std::string Begin = declaration(
      Root, Rest, OldStart ? Text.code(*OldStart) : Spell.value(Range.Start));
  const std::string Original =
      OldStart && For->getBeginLoc().isFileID() &&
              !Root.Loop->Variable->getType()->getContainedAutoType()
          ? Text.code(Whole, {{*OldStart, Rest->Name}})
          : underHeader(
                Root, header(Root, Rest->Name,
                             testOf(Range.Limits, Root.Loop->Counter, Spell)));
  if (Spell.hasFailed())
    return Nest.refuse(Root.Source, "the bounds of the tiles would need values "
                                    "that cannot be named here");
  Expected<Guard> Test = guard();
  if (!Test)
    return Test.takeError();
  const std::string Tiles = Text.comment(Purpose) + "\n" + Code.str();
  const std::string All = llvm::join(
      std::array{Begin, Test->isEmpty() ? Tiles : Test->around(Tiles, ""),
                 Text.comment(Test->isEmpty()
                                  ? "What is left over."
                                  : "What is left over, or all if the test "
                                    "above fails."),
                 Original},
      "\n");
  replaceNest(Text.block("", All), /*IsOneStatement=*/true);
  return Result;
}

} // namespace tma::analysis
