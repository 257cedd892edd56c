// What becomes of each use of one of the arrays.
#include "rules/analysis/arrays/merge/Merger.h"

#include "rules/analysis/effects/Syntax.h"

#include "clang/AST/StmtCXX.h"

using namespace clang;

namespace tma::arrays {

std::string Merger::nameOf(const Entity &Holder) const {
  const Bundle Together = Found.bundleOf(Holder);
  if (Together.size() == 1)
    return Holder.name();
  // Several bundles may be in one scope, as two buffers are.
  std::set<std::string> Rivals;
  const auto Key = [](const Bundle &Each) {
    const ValueDecl &D = Each.front()->decl();
    return textKeyOf(D.getLocation(), D.getASTContext());
  };
  const auto IsLasting = [](const Bundle &Each) {
    return !isAutomatic(*Each.front());
  };
  for (const Bundle &Other : Found.All) {
    if (Key(Other) == Key(Together))
      break;
    const FunctionDecl *Ours = functionOf(Together.front()->decl());
    const FunctionDecl *Theirs = functionOf(Other.front()->decl());
    if (Other.size() > 1 && (IsLasting(Other) || IsLasting(Together) ||
                             &Code.entity(Ours) == &Code.entity(Theirs) ||
                             Ours->Encloses(Theirs) || Theirs->Encloses(Ours)))
      Rivals.insert(Key(Other));
  }
  if (Rivals.empty())
    return Record.ArrayName;
  llvm::SmallVector<std::string> Names;
  for (const Entity *Each : Together)
    Names.push_back(llvm::StringRef(Each->name()).trim('_').str());
  const std::string Joined = llvm::join(Names, "_");
  return Arrays.freshName(Joined == Record.ArrayName
                              ? Joined + llvm::utostr(Rivals.size() + 1)
                              : Joined);
}

std::string Merger::fieldOf(const Expr *Array) const {
  return Record.Fields[Found.roleOf(*originOf(Array, Code).Holder)];
}

bool Merger::rename(const Expr *Mention) {
  const Entity &Holder = *Code.named(Mention);
  if (nameOf(Holder) == Holder.name())
    return true;
  const ASTContext &AST = Code.contextOf(Mention);
  const SourceLocation Loc = Mention->getExprLoc();
  const std::optional<Region> Name =
      regionOf(AST.getSourceManager().getSpellingLoc(Loc), AST);
  if (!Name)
    return Text.blockInMacro(Mention);
  Text.replace(*Name, nameOf(Holder));
  return true;
}

bool Merger::rewriteElement(const Use &Each) {
  const auto *Element = cast<Expr>(Each.By);
  if (const Stmt *Escape = escapeOf(Element, Code))
    return Text.block(Escape,
                      "this may reach the elements beside the one whose "
                      "address it is given");
  for (const Level In : Text.levelsOf(Element)) {
    const std::optional<std::string> Old = Text.quote(Element, In);
    if (Old && Text.replace(Element,
                            (isTight(Element) ? *Old : "(" + *Old + ")") + "." +
                                fieldOf(Each.Whole),
                            In))
      return true;
  }
  return Text.blockInMacro(Element);
}

bool Merger::rewriteRange(const Use &Each) {
  const auto &Loop = *cast<CXXForRangeStmt>(Each.By);
  const VarDecl &Var = *Loop.getLoopVariable();
  const auto Declared =
      regionOf({Var.getBeginLoc(), Var.getLocation()}, Code.contextOf(&Loop));
  const std::string Own = Arrays.freshName("record");
  if (!Declared || isa<DecompositionDecl>(Var) ||
      !Text.prepend(&Loop, Declared->text().str() + " = " + Own + "." +
                               fieldOf(Each.Whole) + ";"))
    return Text.blockInMacro(&Loop);
  const bool Writes = Var.getType()->isReferenceType() &&
                      !Var.getType()->getPointeeType().isConstQualified();
  Text.replace(*Declared, (Writes ? "auto &" : "const auto &") + Own);
  return true;
}

bool Merger::rewriteAlgorithm(const Use &Each) {
  const Stmt *By = callTaking(Each, Code);
  const std::optional<Call> Made = Call::of(By);
  if (Made && Made->is({"accumulate"}) && Made->Arguments.size() == 3 &&
      Code.contextOf(By).getLangOpts().CPlusPlus14) {
    const std::optional<Region> Last = Text.regionOf(Made->Arguments.back());
    if (Last)
      Text.replace(Last->end(),
                   ", [](auto sum, const auto &each) { return sum + each." +
                       fieldOf(Each.Whole) + "; }");
    return Last || Text.blockInMacro(By);
  }
  const Stmt *Own = By;
  while (Own && isa_and_nonnull<FullExpr>(Code.parentOf(Own)))
    Own = Code.parentOf(Own);
  if (!Made || Made->Arguments.empty() ||
      isa_and_nonnull<Expr, DeclStmt, ReturnStmt>(Code.parentOf(Own)))
    return Arrays.refuse(Each);
  const llvm::ArrayRef<const Expr *> Given = Made->Arguments;
  const Expr *Start = Made->Object ? Made->Object : Given.front();
  const Source Array = originOf(Start, Code);
  const auto Name = Text.operand(Array.Value);
  const Expr *Value = Made->Name == "memset" ? Given[1] : Given.back();
  const bool Generates =
      Made->is({"generate"}) && isa<CompoundStmt>(Code.parentOf(Own));
  const bool IsSet =
      Generates || Made->is({"fill", "fill_n", "memset", "iota"});
  if (!IsSet || Array.Holder != originOf(Each.Whole, Code).Holder || !Name ||
      !isPure(Array.Value, Code) || !Text.statement(Own) ||
      Code.isPattern(By) ||
      !(Generates ||
        Value->IgnoreImplicit()->isEvaluatable(Code.contextOf(By)) ||
        (analysis::variableOf(Value) &&
         !analysis::variableOf(Value)->getType()->isReferenceType())))
    return Arrays.refuse(Each);

  Lengths Sizes(Arrays.Vals);
  const QualType Element = elementTypeOf(heldType(*Array.Holder));
  std::optional<std::string> Count;
  const Source End = Given.size() > 1 ? originOf(Given[1], Code) : Source{};
  const std::optional<Call> Ends = Call::of(End.Value);
  if (Made->Name == "memset") {
    const auto Factors = Sizes.factorsOf(
        {.Value = Given[2], .Counts = {Given[2]}, .CountsBytes = true}, Element,
        Arrays.Vals.anyCallOf(Code.functionOf(By)));
    if (fixedLengthOf(heldType(*Array.Holder)) &&
        Sizes.isWhole(Given[2], Start, true))
      Count = "sizeof " + *Name + " / sizeof " + *Name + "[0]";
    else if (Factors && Factors->size() == 1 &&
             Code.encloses(By, Factors->front().E))
      Count = castOf("size_t", Text.operand(Factors->front().E).value_or(""),
                     By, Code);
  } else if (Made->Object ||
             (Ends && Ends->is({"end"}) &&
              originOf(Ends->Object ? Ends->Object : Ends->Arguments.front(),
                       Code)
                      .Holder == Array.Holder)) {
    Count = heldType(*Array.Holder)->isArrayType()
                ? "sizeof " + *Name + " / sizeof " + *Name + "[0]"
                : *Name + ".size()";
  } else if (const Expr *Number =
                 Made->Name == "fill_n" ? Given[1]
                 : End.Kind == Source::Offset &&
                         !Advance::of(End.Value).Backwards &&
                         originOf(Advance::of(End.Value).Pointer, Code)
                                 .Holder == Array.Holder
                     ? Advance::of(End.Value).By
                     : nullptr;
             Number && isPure(Number, Code) && Text.operand(Number)) {
    Count = castOf("size_t", *Text.operand(Number), By, Code);
  }
  std::optional<std::string> Written = Text.quote(Value);
  if (!Count || !Written ||
      (Made->Name == "iota" && !Value->getType()->isIntegerType()))
    return Arrays.refuse(Each);
  analysis::SourceText Style = styleAround(By, Code);
  const bool IsTaken =
      llvm::any_of(variablesAt(By, Code),
                   [](const VarDecl *V) { return V->getName() == "i"; });
  const std::string Index =
      Style.freshName(IsTaken ? "element" : "i", Text.statement(Own)->Where);
  const std::string Field = *Name + "[" + Index + "]." + fieldOf(Start);
  if (Made->Name == "iota")
    Written = castOf(
        Value->getType().getAsString(Code.contextOf(By).getPrintingPolicy()),
        "(" + (Text.plain(*Written) == "0" ? "" : *Written + " + ") + Index +
            ")",
        By, Code);
  const bool IsBytes =
      Made->Name == "memset" &&
      !(Element->isArithmeticType() && Text.plain(*Written) == "0") &&
      !(Element->isSignedIntegerType() && Text.plain(*Written) == "-1");
  const Region Old = *Text.statement(Own);
  const std::string Next = Arrays.freshName("next_" + fieldOf(Start));
  const std::string Before =
      Generates ? "auto " + Next + " = " +
                      *std::exchange(Written, Next + "()") + ";\n"
                : "";
  Text.replace(
      Old, Style.placed(Before + "for (size_t " + Index + " = 0; " + Index +
                            " < " + *Count + "; ++" + Index + ")\n" +
                            Style.indented(
                                IsBytes ? "memset(&" + Field + ", " + *Written +
                                              ", sizeof " + Field + ");"
                                        : Field + " = " + *Written + ";"),
                        Old.Where.Begin));
  return true;
}

void Merger::dropRepeated(const Use &Each) {
  // `!a || !b` and `[&a, &b]` would say the same twice.
  const auto TestOf = [&](const Use &Some) {
    const Stmt *S = Some.Kind == Use::Named ? Some.Whole : Some.By;
    while (
        isa_and_nonnull<ImplicitCastExpr, ParenExpr>(Code.parentOf(S)) ||
        (isa<CastExpr>(S) && isa_and_nonnull<UnaryOperator>(Code.parentOf(S))))
      S = Code.parentOf(S);
    return S;
  };
  const auto ChainOf = [&](const Stmt *S) {
    const auto *Link = dyn_cast_or_null<BinaryOperator>(Code.parentOf(S));
    for (const BinaryOperator *Outer = Link;
         Outer && Outer->getOpcode() == Link->getOpcode();
         Outer = dyn_cast_or_null<BinaryOperator>(Code.parentOf(Outer)))
      Link = Outer;
    return Link && Link->isLogicalOp() ? Link : nullptr;
  };
  const Stmt *Own = TestOf(Each);
  const Source Array = originOf(Each.Whole, Code);
  const std::optional<Region> Written = Text.regionOf(Own);
  const auto Shape = [&](const Stmt *Test, const Source &Of) {
    const Region Whole = *Text.regionOf(Test);
    const std::optional<Region> Name =
        regionOf(Of.Value->getExprLoc(), Code.contextOf(Test));
    return !Name ? Whole.text().str()
                 : (Whole.with({Whole.Where.Begin, Name->Where.Begin}).text() +
                    Whole.with({Name->Where.End, Whole.Where.End}).text())
                       .str();
  };
  for (const Use &Other : Found.Uses) {
    const Stmt *Earlier = TestOf(Other);
    const Source Fellow = originOf(Other.Whole, Code);
    if (!Written || Other.Kind != Each.Kind || Fellow.Holder == Array.Holder ||
        !Text.regionOf(Earlier) ||
        Text.regionOf(Earlier)->Where >= Written->Where ||
        !llvm::is_contained(Found.bundleOf(*Array.Holder), Fellow.Holder))
      continue;
    const auto *Link = dyn_cast_or_null<BinaryOperator>(Code.parentOf(Own));
    if (Each.Kind == Use::Named && Other.By == Each.By &&
        !isa<CompoundStmt>(Each.By)) {
      const bool IsReference = Written->Buffer[Written->Where.Begin - 1] == '&';
      return Unlisted.push_back(Written->with(
          {Written->Where.Begin - IsReference, Written->Where.End}));
    }
    if (ChainOf(Own) && ChainOf(Own) == ChainOf(Earlier) &&
        Link->getRHS() == Own && Shape(Own, Array) == Shape(Earlier, Fellow) &&
        Text.regionOf(Link->getLHS()))
      return Text.replace(
          Written->with(
              {Text.regionOf(Link->getLHS())->Where.End, Written->Where.End}),
          "");
  }
}

bool Merger::rewrite(const Use &Each) {
  const std::optional<Call> Made = Call::of(Each.By);
  const Stmt *Outer = Each.By;
  while (Outer && !isa<UnaryExprOrTypeTraitExpr>(Outer))
    Outer = Code.parentOf(Outer);
  switch (Each.Kind) {
  case Use::Element:
    // In an allocation, the size of an element is to be that of the struct.
    if (Outer && llvm::any_of(Found.Steps, [&](const Step &Taken) {
          return llvm::any_of(
              Taken, [&](const Move &M) { return Code.encloses(M.By, Outer); });
        }))
      return true;
    return rewriteElement(Each);
  case Use::Test:
  case Use::Named:
    // Arrays that were two will be one.
    if (const auto *Equal = dyn_cast<BinaryOperator>(Each.By);
        Equal && Equal->isEqualityOp() &&
        originOf(Equal->getLHS(), Code).Kind != Source::Nothing &&
        originOf(Equal->getRHS(), Code).Kind != Source::Nothing)
      return Text.block(Equal,
                        "this compares the address of one of the arrays");
    dropRepeated(Each);
    return true;
  case Use::Length:
    return true;
  case Use::RangeFor:
    return rewriteRange(Each);
  case Use::Size: {
    const std::optional<Call> Taker = Call::of(Code.parentOf(Each.By));
    return (Taker && Taker->is({"memset"}) &&
            Arrays.has(Taker->Arguments.front())) ||
           Arrays.refuse(Each);
  }
  default:
    return Made && Made->is({"back", "front"}) ? rewriteElement(Each)
                                               : rewriteAlgorithm(Each);
  }
}

bool Merger::run() {
  if (!define() ||
      !llvm::all_of(Found.Uses,
                    [&](const Use &Each) { return rewrite(Each); }) ||
      !llvm::all_of(Found.Steps,
                    [&](const Step &Each) { return rewrite(Each); }) ||
      !llvm::all_of(Found.All,
                    [&](const Bundle &Each) { return rewrite(Each); }))
    return false;
  Text.unlist(Unlisted);
  for (const Entity *Holder : Arrays.Holders)
    for (const Expr *Mention : mentionsOf(*Holder, Code))
      if (!rename(Mention))
        return false;
  return true;
}

} // namespace tma::arrays
