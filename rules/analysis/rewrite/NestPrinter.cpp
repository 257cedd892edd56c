#include "rules/analysis/rewrite/NestPrinter.h"

#include "rules/analysis/rewrite/Headers.h"
#include "rules/analysis/rewrite/NestEdit.h"

using namespace clang;
using llvm::Expected;
using llvm::StringRef;

namespace tma::analysis {
namespace {

bool isChain(const Schedule &Order) {
  if (Order.size() != 1 || Order.front().IsIntact || !Order.front().Of->Loop)
    return llvm::all_of(Order, std::mem_fn(&Scheduled::IsIntact));
  return isChain(Order.front().Children);
}

} // namespace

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

Expected<std::string> NestPrinter::header(const Scheduled &Loop) {
  const CountedLoop &Counted = *Loop.Of->Loop;
  const std::optional<Span> Old = Text.header(Counted.Source);
  if (!Old)
    return refuseMacro(Nest, Counted.Source);
  const bool InStrips = Loop.Of == &Nest.root() && Arrays.hasArrays();
  if (InStrips && Arrays.hasStrips())
    return Loop.NewBounds ? headerFor(Counted, Arrays.inStrip(*Loop.NewBounds),
                                      Nest, Text, Spell)
                          : Arrays.headerInStrip();
  if (!Loop.NewBounds)
    return Text.code(*Old);

  return headerFor(Counted, *Loop.NewBounds, Nest, Text, Spell);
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
  std::vector<std::string> Lines = Arrays.declarationsAt(Level);
  for (const Scheduled &Part : Parts) {
    const bool IsCopy = Part.Of == &Nest.root();
    const std::string Before = IsCopy ? "" : commentsBefore(*Part.Of);
    Expected<std::string> Code = Part.Of->Loop && !Part.IsIntact
                                     ? loop(Part)
                                     : Arrays.statement(*Part.Of, Changes);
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
      return refuseMacro(Nest, Slot->Source);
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

  size_t Moved = 0;
  forEachScheduled(
      Order, [&](const Scheduled &Each, auto) { Moved += !Each.IsIntact; });
  Printed Result;
  if (isChain(Order) && Moved <= perfectChain(Nest.root()).size()) {
    if (llvm::Error Refused = swapHeaders(Order).moveInto(Result.InPlace))
      return Refused;
    Result.Code = Text.code(Whole, *Result.InPlace);
  } else if (llvm::Error Refused = restructure(Order, Expanded, Result)) {
    return Refused;
  }
  if (Spell.hasFailed())
    return Nest.refuse(
        Nest.root().Source,
        "the new bounds would need values that cannot be named here");
  return Result;
}

llvm::Error NestPrinter::restructure(const Schedule &Order,
                                     llvm::ArrayRef<Expansion> Expanded,
                                     Printed &Result) {
  if (llvm::Error Refused = checkSeparable(Nest, Text, Whole))
    return Refused;
  if (llvm::Error Refused = Arrays.prepare(Expanded, Changes))
    return Refused;
  Expected<std::vector<std::string>> Parts = body(Order, &Nest.root());
  if (!Parts)
    return Parts.takeError();
  Result.Code = llvm::join(*Parts, "\n");
  const bool Declares = Arrays.hasArrays() || !Order.front().Of->Loop;
  if (Arrays.hasStrips())
    Result.Code = Arrays.inStrips(Result.Code);
  else if (Declares)
    Result.Code = Text.block("", Result.Code);
  else
    Result.IsOneStatement = Parts->size() == 1;
  return llvm::Error::success();
}

} // namespace tma::analysis
