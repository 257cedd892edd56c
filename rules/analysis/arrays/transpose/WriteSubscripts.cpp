// The text of the new indices.
#include "rules/analysis/arrays/transpose/Subscripts.h"

#include "rules/analysis/effects/Syntax.h"

using namespace clang;

namespace tma::arrays {
namespace {

/// From " + a - b" to "a - b", and from nothing to "0".
std::string withoutSign(llvm::StringRef Terms) {
  if (Terms.consume_front(" - "))
    return "-" + Terms.str();
  return Terms.empty() ? "0" : Terms.drop_front(3).str();
}

bool isZero(const Formula &Sum) {
  return llvm::all_of(Sum.Terms, [](const Term &Each) {
    const auto *Literal = dyn_cast<IntegerLiteral>(bare(Each.Whole));
    return Literal && Literal->getValue().isZero();
  });
}

/// The type to which an author widened the row, if any.
std::string wideTypeIn(const Formula &Sum, const ASTContext &AST) {
  bool IsUnsigned = false;
  for (const Term &Each : Sum.Terms) {
    if (Each.Kind != Term::Row)
      continue;
    for (const Expr *Factor :
         llvm::concat<const Expr *const>(Each.Factors, Each.Stride))
      if (const auto *Cast = dyn_cast<ExplicitCastExpr>(bare(Factor));
          Cast && AST.getIntWidth(Cast->getType()) > 32)
        return Cast->getTypeAsWritten().getAsString(AST.getPrintingPolicy());
    IsUnsigned |= Each.Whole->getType()->isUnsignedIntegerType();
  }
  return IsUnsigned ? "unsigned long" : "long";
}

/// Whether it is a parameter of the macro, perhaps in parentheses.
bool isParameter(const Expr *E, Level In, const Program &Code) {
  const SourceManager &SM = Code.contextOf(E).getSourceManager();
  E = bare(E->IgnoreParenCasts());
  return In.isValid() && SM.isMacroArgExpansion(E->getBeginLoc()) &&
         SM.isMacroArgExpansion(E->getEndLoc());
}

} // namespace

std::optional<std::string> Subscripts::sumOf(const Formula &Sum,
                                             Term::TermKind Kind, Level In,
                                             bool AsOperand) {
  std::string Result;
  unsigned Count = 0;
  bool Fails = false;
  const auto Write = [&](const Expr *E, bool IsFactor) {
    // The cast was there for the product that is now gone.
    if (const auto *Cast = dyn_cast<ExplicitCastExpr>(E->IgnoreImplicit());
        Cast && Kind == Term::Row && !IsFactor &&
        Cast->getSubExprAsWritten()->getType()->isIntegerType() &&
        Code.contextOf(E).getIntWidth(Cast->getType()) > 32 &&
        Sum.has(Term::Column))
      E = Cast->getSubExprAsWritten();
    const auto *Binary = dyn_cast<BinaryOperator>(E->IgnoreImplicit());
    const bool Binds = isa<CastExpr>(E->IgnoreImplicit()) ||
                       (Binary && Binary->isMultiplicativeOp() && !IsFactor);
    const auto Written = Binds ? Text.quote(E, In) : Text.operand(E, In);
    Fails |= !Written;
    return Written.value_or("");
  };
  for (const Term &Each : Sum.Terms) {
    if (Each.Kind != Kind)
      continue;
    llvm::SmallVector<std::string> Factors;
    for (const Expr *Factor : Each.Factors)
      Factors.push_back(Write(Factor, Each.Factors.size() > 1));
    if (Kind != Term::Row)
      Factors.push_back(Write(Each.Whole, AsOperand));
    Result += Each.IsNegative ? " - " : " + ";
    Result += Factors.empty() ? "1" : llvm::join(Factors, " * ");
    Count += Each.IsNegative ? 2 : 1;
  }
  if (Fails)
    return std::nullopt;
  return AsOperand && Count > 1 ? " + (" + withoutSign(Result) + ")" : Result;
}

std::optional<std::string> Subscripts::linear(const Piece &Each,
                                              const Spelling &Rows, Level In) {
  const Formula &Sum = Each.Sum;
  const ASTContext &AST = Code.contextOf(Sum.Root);
  Formula Columns = Sum;
  std::erase_if(Columns.Terms,
                [](const Term &Part) { return Part.Kind != Term::Column; });
  // `k - 1` goes back by a column, which an unsigned -1 would not do.
  const bool GoesBack =
      !Columns.Terms.empty() &&
      llvm::all_of(Columns.Terms, std::mem_fn(&Term::IsNegative));
  for (Term &Part : Columns.Terms)
    Part.IsNegative &= !GoesBack;
  const auto Column = sumOf(Columns, Term::Column, In, /*AsOperand=*/true);
  const auto Carried = sumOf(Sum, Term::Carried, In);
  const auto Row = sumOf(Sum, Term::Row, In);
  if (!Column || !Carried || !Row)
    return std::nullopt;
  std::string Scaled;
  if (!isZero(Columns)) {
    Scaled = withoutSign(*Column);
    const bool IsNarrow =
        Rows.Bits <= 32 && llvm::all_of(Columns.Terms, [&](const Term &Part) {
          const QualType Type = Part.Whole->IgnoreImplicit()->getType();
          return !Type->isDependentType() && AST.getIntWidth(Type) <= 32;
        });
    const bool IsOne = Text.plain(Scaled) == "1";
    if (Each.IsWide && IsNarrow && !IsOne)
      Scaled = castOf(wideTypeIn(Sum, AST), Scaled, Sum.Root, Code);
    Scaled = (GoesBack ? " - " : " + ") + (IsOne ? "" : Scaled + " * ") +
             Arrays.keep(Rows.operand());
  }
  return withoutSign(*Carried + Scaled + *Row);
}

const Spelling *Subscripts::agreed(const Expr *Root, size_t Depth, bool OfRows,
                                   Spellings &Common) {
  const Level In = Text.levelsOf(Root)[Depth];
  static const Spelling Unneeded;
  bool IsNeeded = false;
  for (const Stmt *Copy : Text.copiesOf(Root, In)) {
    const auto *Own = cast<Expr>(Copy);
    const std::vector<Spellings> *Names = nullptr;
    if (const auto *Known = Now.Pieces.find(Own); Known != Now.Pieces.end())
      Names = &Known->second.Rows;
    for (const auto &[Element, Each] : Now.Elements)
      if (Each.Own.Sum.Root == Own)
        Names = OfRows ? &Each.Own.Rows : &Each.Columns;
    if (!Names || (In.isValid() &&
                   !Now.Pieces.contains(Own) != !Now.Pieces.contains(Root)))
      return nullptr;
    IsNeeded |= !Names->empty();
    if (!Names->empty() &&
        !Common.keep((*Names)[std::min(Depth, Names->size() - 1)].all()))
      return nullptr;
  }
  return IsNeeded ? Common.best() : &Unneeded;
}

bool Subscripts::writeArguments(const Piece &Each, const Spelling *Rows) {
  const std::vector<Term> &Terms = Each.Sum.Terms;
  const auto Row = std::ranges::find(Terms, Term::Row, &Term::Kind);
  const auto Column = std::ranges::find(Terms, Term::Column, &Term::Kind);
  if (!Rows || Terms.size() != 2 || Row == Terms.end() ||
      Column == Terms.end() || Row->Factors.size() != 1 ||
      Row->Stride.size() != 1 || Row->IsNegative || Column->IsNegative ||
      cast<BinaryOperator>(Row->Whole)->getOpcode() != BO_Mul)
    return false;
  const Level Macro = Text.levelsOf(Each.Sum.Root).front();
  // The macro's own parentheses and casts stay where they are.
  const auto Argument = [&](const Expr *E) -> const Expr * {
    bool IsWrapped = false;
    while (!Text.regionOf(E)) {
      E = E->IgnoreImplicit();
      if (!isa<ParenExpr, ExplicitCastExpr>(E))
        return nullptr;
      IsWrapped |= isa<ParenExpr, CXXNamedCastExpr>(E);
      E = cast<Expr>(*E->child_begin());
    }
    return IsWrapped || isTight(E) ? E : nullptr;
  };
  const Expr *First = Argument(Row->Factors.front());
  const Expr *Second = Argument(Column->Whole);
  const Expr *Stride = isParameter(Row->Stride.front(), Macro, Code)
                           ? Argument(Row->Stride.front())
                           : nullptr;
  const auto Fixed = Text.quote(bare(Row->Stride.front()), Macro);
  if (!First || !Second ||
      (!Stride && !(Fixed && Text.plain(*Fixed) == Rows->Text)))
    return false;
  if (Stride)
    Arrays.drop(Stride);
  return (!Stride || Text.replace(Stride, Arrays.keep(Rows->operand()))) &&
         Text.exchange(First, Second);
}

bool Subscripts::writePiece(const Piece &Each) {
  const Formula &Sum = Each.Sum;
  if (Each.Kind == Piece::Exchanged)
    return Text.exchange(Each.Other, Sum.Root) || Text.blockInMacro(Sum.Root);
  if (Each.Kind != Piece::Turned) {
    const Expr *Stride =
        Each.Kind == Piece::Stride ? Sum.Root : bare(Sum.stride());
    Spellings Common;
    const Spelling *Rows =
        agreed(Sum.Root, Text.levelsOf(Sum.Root).size() - 1, true, Common);
    Arrays.drop(Stride);
    return (Rows && !Each.Other &&
            Text.replace(Stride, Arrays.keep(Rows->operand()))) ||
           Text.blockInMacro(Sum.Root);
  }
  if (!Sum.has(Term::Row) && (!Sum.has(Term::Column) || isZero(Sum)))
    return true;
  const std::vector<Level> Levels = Text.levelsOf(Sum.Root);
  for (const auto [Depth, In] : llvm::enumerate(Levels)) {
    Spellings Common;
    const Spelling *Rows = agreed(Sum.Root, Depth, true, Common);
    if (In.isInvalid() && Depth > 0 && writeArguments(Each, Rows))
      return true;
    if (!Rows || (Sum.stride() && isParameter(Sum.stride(), In, Code)))
      continue;
    const std::optional<std::string> New = linear(Each, *Rows, In);
    // A macro's parentheses go with it.
    const Expr *Old = Sum.Root;
    while (!Text.regionOf(Old, In) &&
           isa_and_nonnull<ParenExpr>(Code.parentOf(Old)))
      Old = cast<Expr>(Code.parentOf(Old));
    const Stmt *User = Code.parentOf(Old);
    while (isa_and_nonnull<ImplicitCastExpr>(User))
      User = Code.parentOf(User);
    const bool StandsAlone = Old == Sum.Root || Subscript::of(User) ||
                             isa_and_nonnull<DeclStmt>(User);
    if (!New || !Text.replace(Old, StandsAlone ? *New : "(" + *New + ")", In))
      continue;
    for (const Term &Part : Sum.Terms)
      for (const Expr *Factor : Part.Stride)
        Arrays.drop(Factor);
    return true;
  }
  return Text.blockInMacro(Sum.Root);
}

std::optional<std::string> Subscripts::tested(const Expr *Element,
                                              const Planned &Each,
                                              const Dimensions &Names) {
  const Formula &Sum = Each.Own.Sum;
  const Level In = Names.Macro;
  const std::optional<std::string> Whole = Text.operand(Sum.Root, In);
  const std::string Rows = Arrays.keep(Names.Rows.operand());
  const std::string Columns = Arrays.keep(Names.Columns.operand());
  if (!Whole || !Text.regionOf(Element, In))
    return std::nullopt;
  if (Each.How == Way::Divided && analysis::variableOf(Sum.Root) &&
      isPure(Sum.Root, Code) && !Subscript::of(Element)->IsChecked)
    return *Whole + " % " + Columns + " * " + Rows + " + " + *Whole + " / " +
           Columns;
  const auto Row = sumOf(Sum, Term::Row, In);
  const auto Column = sumOf(Sum, Term::Column, In);
  const std::string Helper = helperFor(Element, In);
  if (!Row || !Column || Helper.empty())
    return std::nullopt;
  // In 32 bits without a sign, `j - 1` may be a step back.
  const QualType Type = Sum.Root->getType();
  const bool Wraps = Each.How == Way::Tested && Type->isUnsignedIntegerType() &&
                     Code.contextOf(Element).getIntWidth(Type) == 32;
  const auto Argument = [&](const std::string &Terms) {
    return Wraps ? castOf("int", "(" + withoutSign(Terms) + ")", Element, Code)
                 : withoutSign(Terms);
  };
  if (Arrays.Level == Safety::Proven)
    Arrays.Caveats.push_back("the index at " + placeOf(Element, Code) +
                             " is tested as the program runs, since its column "
                             "may leave the row");
  Arrays.Level = Safety::Guarded;
  return Helper + "(" + Argument(*Row) + ", " + Argument(*Column) + ", " +
         Names.Rows.Text + ", " + Names.Columns.Text + ")";
}

bool Subscripts::writeElement(const Expr *Element, const Planned &Each) {
  const Expr *Root = Each.Own.Sum.Root;
  const std::vector<Level> Levels = Text.levelsOf(Root);
  for (const auto [Depth, In] : llvm::enumerate(Levels)) {
    Spellings AllRows;
    Spellings AllColumns;
    const Spelling *Rows = agreed(Root, Depth, true, AllRows);
    const Spelling *Columns = agreed(Root, Depth, false, AllColumns);
    std::optional<std::string> New;
    if (!Rows || !Columns)
      continue;
    if (Each.How != Way::Spelled) {
      New = tested(Element, Each, {*Rows, *Columns, In});
    } else if (In.isInvalid()) {
      const Spelling &Column = *Each.Column.best();
      const bool IsNarrow =
          Each.Own.IsWide && std::max(Column.Bits, Rows->Bits) <= 32;
      New =
          Arrays.keep((IsNarrow ? castOf("long", Column.operand(), Root, Code)
                                : Column.operand()) +
                      " * " + Rows->operand() + " + " + Each.Row.best()->Text);
      Arrays.drop(Root);
    }
    const Expr *Old = Root;
    while (!Text.regionOf(Old, In) &&
           isa_and_nonnull<ParenExpr>(Code.parentOf(Old)))
      Old = cast<Expr>(Code.parentOf(Old));
    if (New && Text.replace(Old, *New, In))
      return true;
  }
  return Text.blockInMacro(Element);
}

bool Subscripts::renameStrides() {
  llvm::MapVector<const Entity *, std::set<const Expr *>> Changed;
  for (const Piece &Each : llvm::make_second_range(Now.Pieces))
    if (Each.Kind == Piece::Turned && Each.Other) {
      const Expr *Name = bare(Each.Other->IgnoreParenCasts());
      Changed[Code.named(Name)].insert(Name);
    }
  for (const auto &[Parameter, Strides] : Changed) {
    const auto IsPassed = [&](const Expr *Given) {
      return Now.Pieces.lookup(bare(Given)).Kind == Piece::Stride;
    };
    if (Strides.size() != Parameter->Mentions.size() ||
        hiddenAccessTo(*Parameter, Code) ||
        !llvm::all_of(Parameter->Initializers, IsPassed))
      return Text.block(Parameter->decl(),
                        "the number of rows has no name here, "
                        "and the new index needs it");
    Arrays.keep(Parameter->name());
    for (const ValueDecl *D : Parameter->Declarations)
      if (const auto Name = regionOf(D->getLocation(), D->getASTContext());
          Name && D->getIdentifier())
        Text.replace(*Name, Arrays.freshName("stride"));
  }
  return true;
}

bool Subscripts::write(Transposed &Done) {
  if (!renameStrides())
    return false;
  for (const auto &[Root, Each] : Now.Pieces) {
    Arrays.relyOn(Root);
    if (!writePiece(Each))
      return false;
  }
  for (const auto &[Element, Each] : Now.Elements) {
    Arrays.relyOn(Element);
    if (Each.How == Way::Assumed)
      Arrays.assume("indices-in-range", Element,
                    "no column may be negative or past the end of its row");
    else if (Each.How != Way::Linear && !writeElement(Element, Each))
      return false;
    if (Each.How == Way::Linear || Each.How == Way::Spelled)
      Done.InRange.insert(Element);
  }
  writeHelpers();
  return true;
}

} // namespace tma::arrays
