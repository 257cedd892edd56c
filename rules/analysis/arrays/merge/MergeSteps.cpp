// Of the moves that the members of a bundle make together, the first stays and
// is made for the struct. The others go.
#include "rules/analysis/arrays/merge/Merger.h"

#include "rules/analysis/effects/Syntax.h"

using namespace clang;

namespace tma::arrays {
namespace {

/// The same in every unit.
std::string spellingOf(QualType Type) {
  return Type.getCanonicalType().getUnqualifiedType().getAsString();
}

} // namespace

std::string containerOf(const Entity &Holder, llvm::StringRef Element) {
  const llvm::StringRef Name = analysis::containerName(heldType(Holder));
  return ("std::" + Name + "<" + Element + (Name == "unique_ptr" ? "[]>" : ">"))
      .str();
}

bool Merger::haveOneLength(const Step &Taken) {
  Lengths Sizes(Arrays.Vals);
  Arrays.relyOn(Taken.front().By);
  return Arrays.Vals.always(Taken.front().By, [&](const Frame &In) {
    std::optional<Polynomial> Only;
    return llvm::all_of(Taken, [&](const Move &Each) {
      const auto Known =
          Sizes.of(originOf(Each.Given->Value, Code).Kind == Source::Held
                       ? originOf(Each.Given->Value, Code)
                       : *Each.Given,
                   elementTypeOf(heldType(*Each.Holder)), In);
      if (Known && !Only)
        Only = Known->front().total();
      return Known && Arrays.Vals.same(*Only, Known->front().total()) &&
             llvm::all_of(Each.Given->Counts,
                          [&](const Expr *E) { return isPure(E, Code); });
    });
  });
}

std::optional<std::string> Merger::fillOf(const Step &Taken) {
  std::vector<std::string> Values(Record.Fields.size());
  bool HasAny = false;
  for (const Move &Each : Taken) {
    const Expr *Fill = Each.Given->Fill;
    if (!Fill)
      continue;
    // It is computed earlier now.
    const VarDecl *Var = analysis::variableOf(Fill);
    const bool MayMove =
        &Each == &Taken.front() ||
        Fill->IgnoreImplicit()->isEvaluatable(Code.contextOf(Fill)) ||
        (Var && isa<ParmVarDecl>(Var) &&
         Arrays.Vals.changesTo(Code.entity(Var)).Writes.empty());
    const unsigned Role = Found.roleOf(*Each.Holder);
    const auto Value = Record.converted(Fill, Role, Text);
    if (!MayMove || !Value)
      return std::nullopt;
    Values[Role] = *Value;
    HasAny = true;
  }
  return HasAny ? ", " + Record.element(Values) : "";
}

bool Merger::rewriteBytes(const Step &Taken) {
  const Move &First = Taken.front();
  const auto NameOf = [](const Move &Each) {
    return Call::of(Each.Given->Value)->Name;
  };
  const bool AreAlike = llvm::all_equal(llvm::map_range(Taken, NameOf));
  if (!AreAlike && !llvm::all_of(Taken, [&](const Move &Each) {
        return Call::of(Each.Given->Value)->is({"malloc", "calloc"});
      }))
    return Text.block(First.By, "the arrays are not allocated in the same way");
  const UnaryExprOrTypeTraitExpr *Size = nullptr;
  bool IsWritten = true;
  const Call Made = *Call::of(First.Given->Value);
  Code.forEach(First.By, [&](const Stmt *S) {
    const auto *Cast = dyn_cast<ExplicitCastExpr>(S);
    if (const auto *Own = dyn_cast<UnaryExprOrTypeTraitExpr>(S);
        Own && spellingOf(Own->getTypeOfArgument()) ==
                   spellingOf(elementTypeOf(heldType(*First.Holder))))
      Size = Own;
    if (!Cast || !Code.encloses(Cast, First.Given->Value) ||
        !Cast->getType()->isPointerType())
      return;
    const auto Type =
        regionOf(Cast->getTypeInfoAsWritten()->getTypeLoc().getSourceRange(),
                 Code.contextOf(S));
    IsWritten &= Type.has_value();
    if (Type)
      Text.replace(*Type, Record.Name + " *");
  });
  const std::string NewSize = "sizeof(" + Record.Name + ")";
  const Expr *Bytes = Made.Arguments.back();
  if (Size)
    IsWritten &= Text.replace(Size, NewSize);
  else if (const auto Old = Text.operand(Bytes);
           Old && Made.IsLibrary &&
           elementTypeOf(heldType(*First.Holder))->isCharType())
    IsWritten &= Text.replace(
        Bytes, Text.plain(*Old) == "1" ? NewSize : *Old + " * " + NewSize);
  else
    IsWritten = false;
  if (!AreAlike && Made.Name == "malloc" && IsWritten)
    IsWritten =
        Text.replace(First.Given->Value,
                     "calloc(1, " + Text.quote(Bytes).value_or("") + ")");
  return IsWritten || Text.block(First.By, "the size of an element is not "
                                           "written in this allocation");
}

bool Merger::rewriteAllocation(const Step &Taken) {
  const Move &First = Taken.front();
  const Expr *Value = First.Given->Value;
  const auto FormOf = [](const Move &Each) {
    return std::pair(Each.Given->Value->getStmtClass(),
                     Each.Given->CountsBytes);
  };
  if (!haveOneLength(Taken))
    return Text.block(First.By, "the arrays are not known to have one length");
  if (!llvm::all_equal(llvm::map_range(Taken, FormOf)))
    return Text.block(First.By, "the arrays are not allocated in the same way");
  if (First.Given->CountsBytes || First.Given->Counts.empty())
    return rewriteBytes(Taken);

  const Expr *Count = First.Given->Counts.front();
  const std::optional<std::string> Length = Text.quote(Count);
  const std::optional<std::string> Fill = fillOf(Taken);
  const std::optional<Region> Last =
      Text.regionOf(First.Given->Fill ? First.Given->Fill : Count);
  if (!Length || !Fill || !Last)
    return Text.block(First.By,
                      "the first values of the arrays cannot be given "
                      "in one place");
  const std::optional<Call> Made = Call::of(Value);
  bool IsWritten = true;
  if (isa<CXXNewExpr>(Value)) {
    const bool Zeroes = llvm::any_of(Taken, [](const Move &Each) {
      return cast<CXXNewExpr>(Each.Given->Value)->hasInitializer();
    });
    const auto &New = *cast<CXXNewExpr>(Value);
    const auto Type = regionOf(
        New.getAllocatedTypeSourceInfo()->getTypeLoc().getSourceRange(),
        Code.contextOf(Value));
    const auto End =
        static_cast<unsigned>(Last->Buffer.find(']', Last->Where.End) + 1);
    IsWritten = Type && New.getBeginLoc().isFileID();
    if (IsWritten)
      Text.replace(
          Last->with(
              {static_cast<unsigned>(
                   Last->Buffer.take_front(Type->Where.Begin).rfind("new")),
               End}),
          "new " + Record.Name + "[" + *Length + "]" +
              (Zeroes && !New.hasInitializer() ? "()" : ""));
  } else if (!Made->Object && isa<CallExpr>(Value)) {
    IsWritten = Text.replace(Value, "std::make_unique<" + Record.Name + "[]>(" +
                                        *Length + ")");
  } else {
    // assign() has no form without a value.
    Text.replace(Last->with({Text.regionOf(Count)->Where.End, Last->Where.End}),
                 *Fill);
  }
  // The temporary in `a = std::vector<T>(n)`.
  Code.forEach(First.By, [&](const Stmt *S) {
    const TypeSourceInfo *Type = nullptr;
    if (const auto *Temporary = dyn_cast<CXXTemporaryObjectExpr>(S))
      Type = Temporary->getTypeSourceInfo();
    else if (const auto *Cast = dyn_cast<CXXFunctionalCastExpr>(S))
      Type = Cast->getTypeInfoAsWritten();
    if (!Type || !Code.encloses(S, Value))
      return;
    const auto Old =
        regionOf(Type->getTypeLoc().getSourceRange(), Code.contextOf(S));
    IsWritten &= Old.has_value();
    if (Old)
      Text.replace(*Old, containerOf(*First.Holder, Record.Name));
  });
  return IsWritten || Text.blockInMacro(First.By);
}

bool Merger::rewritePush(const Step &Taken) {
  std::vector<std::string> Values(Record.Fields.size());
  const Stmt *Previous = nullptr;
  bool IsInOrder = Record.keepsOrder();
  size_t Impure = 0;
  for (const auto [Turn, Each] : llvm::enumerate(Taken)) {
    const Call Made = *Call::of(Each.By);
    const unsigned Role = Found.roleOf(*Each.Holder);
    const Stmt *Own = statementAround(Each.By, Code);
    const llvm::ArrayRef<const Stmt *> Block =
        Code.childrenOf(Code.parentOf(Own));
    const auto Value =
        Made.Arguments.size() == 1
            ? Record.converted(Made.Arguments.front(), Role, Text)
            : std::nullopt;
    bool Looks = false;
    Code.forEach(Value && Turn > 0 ? Made.Arguments.front() : nullptr,
                 [&](const Stmt *S) {
                   Looks |= isa<Expr>(S) &&
                            Arrays.Holders.contains(Code.named(cast<Expr>(S)));
                 });
    if (!Value || Looks || Made.Name != "push_back" ||
        (Previous && *(llvm::find(Block, Own) - 1) != Previous))
      return Text.block(Each.By, "the arrays do not grow side by side here");
    Previous = Own;
    Values[Role] = *Value;
    IsInOrder &= Role == Turn;
    Impure += !isPure(Made.Arguments.front(), Code);
  }
  // Braces are evaluated from left to right.
  if (Impure > 0 && !IsInOrder)
    return Text.block(Taken.front().By,
                      "these values would be computed in another order");
  const Expr *First = Call::of(Taken.front().By)->Arguments.front();
  return Text.replace(First, Record.element(Values)) ||
         Text.blockInMacro(First);
}

bool Merger::remove(const Move &Each) {
  const Stmt *Parent = Code.parentOf(Each.By);
  if (!Each.Mention && (!Parent || isa<DeclStmt>(Parent)))
    return true;
  if (Each.Given && Each.Given->Kind == Source::Allocation)
    for (const Expr *Count : Each.Given->Counts)
      Arrays.drop(Count);
  if (!Each.Mention) {
    std::optional<Region> Item = Text.regionOf(Each.By);
    if (Each.By->isDefaultArgument())
      return true;
    if (!Item)
      return Text.blockInMacro(Each.By);
    // With its designator.
    llvm::StringRef Before = Item->Buffer.take_front(Item->Where.Begin).rtrim();
    const bool IsAssigned = Before.consume_back("=");
    Before = Before.rtrim();
    if (IsAssigned && Before.consume_back("." + Each.Holder->name()))
      Item->Where.Begin = Before.size();
    Unlisted.push_back(*Item);
    return true;
  }
  const Stmt *Own = statementAround(Each.By, Code);
  return (isa<Expr>(Own) && bare(cast<Expr>(Own)) == bare(Each.By) &&
          Text.remove(Own)) ||
         Text.block(Each.By,
                    "this is not a statement of its own, so it cannot go");
}

bool Merger::rewrite(const Step &Taken) {
  const Move &First = Taken.front();
  const Stmt *Own = First.Mention ? statementAround(First.By, Code) : nullptr;
  // What the others always do, the first may not do only sometimes.
  if (Own && Taken.size() > 1 &&
      !(isa<Expr>(Own) && bare(cast<Expr>(Own)) == bare(First.By)))
    return Text.block(First.By, "this is not a statement of its own");
  if (First.Given && First.Given->Kind == Source::Allocation &&
      !rewriteAllocation(Taken))
    return false;
  if (llvm::StringRef(First.Name).ends_with("_back") &&
      First.Name != "pop_back" && !rewritePush(Taken))
    return false;
  return llvm::all_of(llvm::drop_begin(Taken),
                      [&](const Move &Each) { return remove(Each); });
}

} // namespace tma::arrays
