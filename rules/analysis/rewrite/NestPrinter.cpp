// An expanded variable needs an element for each iteration of the root loop.
// Taking that from the heap could fail, so a long or unknown loop runs in
// strips, each with a small array on the stack:
//
//   for (j_begin = 0, j_end; j_begin < n; j_begin = j_end) {
//     double sum[1024];
//     ...for (j = j_begin; j < j_end; j++) sum[j - j_begin]...
#include "rules/analysis/rewrite/NestPrinter.h"

using namespace clang;
using llvm::Expected;
using llvm::formatv;
using llvm::StringRef;

namespace tma {
namespace {

// With doubles, a few such arrays stay in the first-level cache.
constexpr Coefficient StripLength = 1024;

bool isChain(const Schedule &Order) {
  if (Order.size() != 1 || Order.front().IsIntact || !Order.front().Of->Loop)
    return llvm::all_of(Order, std::mem_fn(&Scheduled::IsIntact));
  return isChain(Order.front().Children);
}

} // namespace

llvm::Error NestPrinter::inMacro(const Stmt *S) const {
  return Nest.refuse(
      S, "this is part of a macro, whose text cannot be edited here");
}

llvm::Error NestPrinter::makeUnsigned(const Access &Update) {
  const Expr *Operand = Update.Reduces->Operand;
  const std::optional<Span> Where =
      Operand ? Text.spanOf(Operand->getSourceRange()) : std::nullopt;
  // A macro may use its argument elsewhere too.
  if (!Where ||
      Nest.AST.getSourceManager().isMacroArgExpansion(Operand->getBeginLoc()))
    return Nest.refuse(Update.Source, "in another order this signed sum could "
                                      "overflow on the way; make it unsigned");
  const std::string Type =
      Nest.AST.getCorrespondingUnsignedType(plain(Update.Reduces->ComputedAs))
          .getAsString();
  const bool IsCxx = Nest.AST.getLangOpts().CPlusPlus;
  const bool IsTight = !IsCxx && Spell.operand(Operand) == Text.code(*Where);
  Changes[{Where->Begin, Where->Begin}] =
      IsCxx ? "static_cast<" + Type + ">("
            : "(" + Type + (IsTight ? ")" : ")(");
  Changes[{Where->End, Where->End}] = IsTight ? "" : ")";
  return llvm::Error::success();
}

llvm::Error NestPrinter::prepareArrays() {
  const CountedLoop &Root = *Nest.root().Loop;
  if (llvm::all_of(Expansions, std::mem_fn(&Expansion::FinalStore)))
    return llvm::Error::success();
  const auto *For = dyn_cast<ForStmt>(Root.Source);
  if (!For || Root.Increment != 1 ||
      Nest.Where.Function->isConstexprSpecified() ||
      !(Nest.AST.getLangOpts().CPlusPlus || Nest.AST.getLangOpts().C99) ||
      !llvm::all_of(Root.Restrictions, [&](const Polynomial &Each) {
        return Nest.solver().implies({}, Each) ||
               Root.Counter->Type->isUnsignedIntegerType();
      }))
    return Nest.refuse(Root.Source,
                       "'" + Expansions.front().Var->getName() +
                           "' would need an element for each iteration of this "
                           "loop, which does not count up by one");
  const std::string &Counter = Root.Counter->Name;
  const Polynomial Limit =
      Root.Bounds.back() + Polynomial::of(Root.Counter) + 1;
  const std::optional<Coefficient> Trips = Limit.folded().asConstant();
  // A named limit may grow later, so only a literal is sure to fit the stack.
  if (Root.Start == 0 && Root.Bounds.size() == 2 && Limit.asConstant() &&
      *Trips > 0 && *Trips <= StripLength) {
    ArrayLength = Spell.value(Limit);
    ArrayIndex = Counter;
    return llvm::Error::success();
  }
  StripBegin = Text.freshName(Counter + "_begin", Whole);
  StripEnd = Text.freshName(Counter + "_end", Whole);
  ArrayLength = Spell.value(StripLength);
  ArrayIndex = Counter + " - " + StripBegin;
  return llvm::Error::success();
}

std::string NestPrinter::homeOf(const Expansion &Each) {
  return Each.FinalStore
             ? Spell.operand(Each.home())
             : formatv("{0}[{1}]", Each.Var->getName(), ArrayIndex).str();
}

llvm::Error NestPrinter::rename(const Expansion &Each) {
  for (const DeclRefExpr *Use : usesIn(Each.Level->Loop->Body)) {
    if (variableOf(Use) != Each.Var)
      continue;
    const std::optional<Span> Where = Text.spanOf(Use->getSourceRange());
    if (!Where || Text[*Where] != Each.Var->getName())
      return inMacro(Use);
    Changes[*Where] = homeOf(Each);
  }
  return llvm::Error::success();
}

std::string NestPrinter::headerWith(const CountedLoop &Loop, StringRef Start,
                                    StringRef Test) {
  const auto &For = *cast<ForStmt>(Loop.Source);
  const Expr *First = counterOf(For).second;
  if (const auto *Braced = dyn_cast<InitListExpr>(First);
      Braced && Braced->getNumInits() == 1)
    First = Braced->getInit(0);
  const std::optional<Span> OldStart = Text.spanOf(First->getSourceRange());
  const std::optional<Span> OldTest =
      Text.spanOf(For.getCond()->getSourceRange());
  if (For.getBeginLoc().isMacroID() || !OldStart || !OldTest || !For.getInc() ||
      isa<InitListExpr>(counterOf(For).second) ||
      Loop.Variable->getType()->getContainedAutoType()) {
    const bool Declares = isa<DeclStmt>(For.getInit());
    return formatv("for ({0}{1} = {2}; {3}; {4}{1})",
                   Declares ? Spell.typeOf(*Loop.Variable) + " " : "",
                   Loop.Counter->Name, Start, Test,
                   Loop.Increment > 0 ? "++" : "--")
        .str();
  }
  return Text.code(*Text.header(&For),
                   {{*OldStart, Start.str()}, {*OldTest, Test.str()}});
}

Expected<std::string> NestPrinter::header(const Scheduled &Loop) {
  const CountedLoop &Counted = *Loop.Of->Loop;
  const std::optional<Span> Old = Text.header(Counted.Source);
  if (!Old)
    return inMacro(Counted.Source);
  const bool InStrips = Loop.Of == &Nest.root() && !ArrayIndex.empty();
  if (InStrips && Loop.NewBounds)
    return Nest.refuse(Counted.Source,
                       "an inner loop's bounds depend on this one, and a "
                       "variable would need expanding too");
  if (InStrips && !StripBegin.empty())
    return headerWith(Counted, StripBegin,
                      Counted.Counter->Name + " < " + StripEnd);
  if (!Loop.NewBounds)
    return Text.code(*Old);

  const Polynomial Counter = Polynomial::of(Counted.Counter);
  if (Counted.Increment < 0 && Counted.Counter->Type->isUnsignedIntegerType())
    return Nest.refuse(
        Counted.Source,
        "this unsigned loop would need new bounds, and could wrap around");
  std::optional<Polynomial> Start;
  std::vector<std::string> Tests;
  for (const Polynomial &Bound : *Loop.NewBounds) {
    if (Bound.coefficientOf({Counted.Counter}) != Counted.Increment) {
      Tests.push_back(Spell.test(Bound, Counted.Counter));
      continue;
    }
    const Polynomial First = Counter - Bound * Counted.Increment;
    Start = Start ? Nest.symbols().apply(Counted.Increment > 0 ? Symbol::Max
                                                               : Symbol::Min,
                                         {First, *Start}, {})
                  : First;
  }
  return headerWith(Counted, Spell.value(*Start), llvm::join(Tests, " && "));
}

Span NestPrinter::headerComment(const Node &Loop) const {
  unsigned End = Text.header(Loop.Source)->End;
  const auto *Block = dyn_cast<CompoundStmt>(Loop.Loop->Body);
  const std::optional<Span> Brace =
      Block ? Text.spanOf(Block->getLBracLoc()) : std::nullopt;
  if (Brace && Text[{End, Brace->Begin}].ltrim(" \t").empty())
    End = Brace->End;
  return Text.commentAfter(End);
}

std::string NestPrinter::once(Span Comments, bool OwnLines) {
  if (!PrintedComments.insert(Comments).second)
    return "";
  return OwnLines ? Text.commentsIn(Comments) : Text.code(Comments);
}

std::string NestPrinter::commentsBefore(const Node &N) {
  const auto Self = llvm::find(N.Parent->Children, &N);
  const std::optional<Span> Own = Text.statement(N.Source);
  const std::optional<Span> Previous = Self == N.Parent->Children.begin()
                                           ? std::nullopt
                                           : Text.statement(Self[-1]->Source);
  const unsigned From = Previous ? Text.commentAfter(Previous->End).End
                                 : headerComment(*N.Parent).End;
  return Own ? once({From, Own->Begin}, true) : "";
}

std::string NestPrinter::commentsAfter(const Node &N) {
  const Span Own = *Text.statement(N.Source);
  Span Trailing = Text.commentAfter(Own.End);
  if (Trailing.End > Whole.End)
    return "";
  std::string Comments = once(Trailing, false);
  if (&N == N.Parent->Children.back())
    if (const std::string Rest =
            once({Trailing.End, Text.statement(N.Parent->Source)->End}, true);
        !Rest.empty())
      Comments += "\n" + StringRef(Rest).rtrim().str();
  return Comments;
}

Expected<std::string> NestPrinter::statement(const Node &N) {
  const Span Own = *Text.statement(N.Source);
  const auto *Declaration = dyn_cast<DeclStmt>(N.Source);
  std::vector<std::string> Assignments;
  bool IsExpanded = false;
  for (const Expansion &Each : Expansions) {
    if (!Declaration || !llvm::is_contained(Declaration->decls(), Each.Var))
      continue;
    IsExpanded = true;
    const Expr *Init = Each.Var->getInit();
    const auto *Braced =
        Init ? dyn_cast<InitListExpr>(Init->IgnoreImplicit()) : nullptr;
    if (!Init)
      continue;
    if (Braced)
      Init = Braced->getNumInits() == 1 ? Braced->getInit(0) : nullptr;
    const std::optional<Span> Value =
        Init ? Text.spanOf(Init->getSourceRange()) : std::nullopt;
    if (Init && !Value)
      return inMacro(Init);
    Assignments.push_back(homeOf(Each) + " = " +
                          (Init ? Text.code(*Value, Changes) : "0") + ";");
  }
  return IsExpanded ? llvm::join(Assignments, "\n") : Text.code(Own, Changes);
}

Expected<std::string> NestPrinter::loop(const Scheduled &Loop) {
  Expected<std::string> Head = header(Loop);
  if (!Head)
    return Head.takeError();
  const std::string Comment = once(headerComment(*Loop.Of), false);
  Expected<std::vector<std::string>> Parts =
      body(Loop.Children, Loop.Of == &Nest.root() ? nullptr : Loop.Of);
  if (!Parts)
    return Parts.takeError();
  if (Parts->empty())
    return "";
  const std::string Body = llvm::join(*Parts, "\n");
  // A copy of the root loop has braces if the code that it is put around had.
  const Node &Model =
      Loop.Of == &Nest.root() ? *Loop.Children.back().Of->Parent : *Loop.Of;
  if (Parts->size() == 1 && !isa<CompoundStmt>(Model.Loop->Body))
    return *Head + Comment + "\n" + Text.indented(Body);
  return Text.block(*Head, Body, Comment);
}

Expected<std::vector<std::string>> NestPrinter::body(const Schedule &Parts,
                                                     const Node *Level) {
  std::vector<std::string> Lines;
  for (const Expansion &Each : Expansions)
    if (Each.Level == Level && !Each.FinalStore)
      Lines.push_back(formatv("{0} {1}[{2}];", Spell.typeOf(*Each.Var),
                              Each.Var->getName(), ArrayLength));
  for (const Scheduled &Part : Parts) {
    const bool IsCopy = Part.Of == &Nest.root();
    const std::string Before = IsCopy ? "" : commentsBefore(*Part.Of);
    Expected<std::string> Code =
        Part.Of->Loop && !Part.IsIntact ? loop(Part) : statement(*Part.Of);
    if (!Code)
      return Code.takeError();
    if (!Code->empty())
      Lines.push_back(Before + *Code + (IsCopy ? "" : commentsAfter(*Part.Of)));
  }
  return Lines;
}

Expected<Touchups> NestPrinter::swapHeaders(const Schedule &Order) {
  Touchups Swapped = Changes;
  Touchups Comments;
  bool HasRoom = true;
  const Node *Slot = &Nest.root();
  for (const Scheduled *Loop = &Order.front(); !Loop->IsIntact;
       Loop = &Loop->Children.front()) {
    Expected<std::string> Head = header(*Loop);
    if (!Head)
      return Head.takeError();
    const std::optional<Span> Old = Text.header(Slot->Source);
    if (!Old)
      return inMacro(Slot->Source);
    Swapped[*Old] = Text.placed(*Head, Old->Begin);
    // A comment beside a header goes with it, if the line has room for one.
    const Span Comment = headerComment(*Slot);
    const StringRef Rest = Text[{Comment.End, Whole.End}].ltrim(" \t");
    HasRoom &= Rest.starts_with("\n") || Rest.starts_with("\r");
    Comments[Comment] = Text[headerComment(*Loop->Of)].str();
    Slot = Slot->Children.front();
  }
  if (HasRoom)
    Swapped.merge(Comments);
  return Swapped;
}

Expected<NestPrinter::Printed>
NestPrinter::print(const Schedule &Order, llvm::ArrayRef<Expansion> Expanded) {
  Expansions = Expanded;
  size_t Moved = 0;
  forEachScheduled(
      Order, [&](const Scheduled &Each, auto) { Moved += !Each.IsIntact; });
  Printed Result;
  if (isChain(Order) && Moved <= perfectChain(Nest.root()).size()) {
    if (llvm::Error Refused = swapHeaders(Order).moveInto(Result.InPlace))
      return Refused;
    Result.Code = Text.code(Whole, *Result.InPlace);
  } else if (llvm::Error Refused = restructure(Order, Result)) {
    return Refused;
  }
  if (Spell.hasFailed())
    return Nest.refuse(
        Nest.root().Source,
        "the new bounds would need values that cannot be named here");
  return Result;
}

llvm::Error NestPrinter::restructure(const Schedule &Order, Printed &Result) {
  for (const Node &N : Nest.nodes())
    if (!Text.statement(N.Source) || (N.Loop && !Text.header(N.Source)))
      return inMacro(N.Source);
  if (llvm::Error Refused = prepareArrays())
    return Refused;
  for (const Expansion &Each : Expansions)
    if (llvm::Error Refused = rename(Each))
      return Refused;
  Expected<std::vector<std::string>> Parts = body(Order, &Nest.root());
  if (!Parts)
    return Parts.takeError();
  Result.Code = llvm::join(*Parts, "\n");
  const bool Declares = !ArrayIndex.empty() || !Order.front().Of->Loop;
  if (!StripBegin.empty())
    Result.Code = inStrips(Result.Code);
  else if (Declares)
    Result.Code = Text.block("", Result.Code);
  else
    Result.IsOneStatement = Parts->size() == 1;
  return llvm::Error::success();
}

std::string NestPrinter::inStrips(StringRef Body) {
  const CountedLoop &Root = *Nest.root().Loop;
  const auto &For = *cast<ForStmt>(Root.Source);
  const std::string Type = Spell.typeOf(*Root.Variable);
  const Polynomial Counter = Polynomial::of(Root.Counter);
  std::optional<Polynomial> Limit;
  for (const Polynomial &Bound : Root.Bounds)
    if (Bound.coefficientOf({Root.Counter}) < 0) {
      const Polynomial Own = Bound + Counter + 1;
      Limit =
          Limit ? Nest.symbols().apply(Symbol::Min, {*Limit, Own}, {}) : Own;
    }
  const Symbol *Begin = Nest.symbols().counter(StripBegin, Root.Counter->Type);
  const Polynomial Left = *Limit - Polynomial::of(Begin);
  const bool IsSameType = !Limit->anySymbol([&](const Symbol &S) {
    return !S.Type.isNull() && S.Type != Root.Counter->Type;
  });
  const std::string End = Spell.value(*Limit);
  const std::string Start =
      Text.spanOf(counterOf(For).second->getSourceRange()) &&
              !isa<InitListExpr>(counterOf(For).second)
          ? Text.code(*Text.spanOf(counterOf(For).second->getSourceRange()))
          : Spell.value(Root.Start);
  const std::string Head =
      formatv("for ({0} {1} = {2}, {3}; {4}; {1} = {3})", Type, StripBegin,
              Start, StripEnd, Spell.test(Left - 1, Begin));
  // In this form, no value exceeds the limit, so none can overflow.
  const std::string Next = formatv(
      "{0} = {1} > {2} ? {3} + {2} : {4};", StripEnd, Spell.value(Left),
      ArrayLength, StripBegin, IsSameType ? End : Spell.cast(Type, End));
  return Text.block(Head, Next + "\n" + Body.str());
}

} // namespace tma
