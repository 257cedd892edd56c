#include "rules/analysis/arrays/transpose/Subscripts.h"

#include "rules/analysis/effects/Syntax.h"

#include "llvm/Support/SaveAndRestore.h"

using namespace clang;

namespace tma::arrays {
namespace {

Polynomial productOf(llvm::ArrayRef<Polynomial> Factors) {
  return Length{"", Factors.vec()}.total();
}

bool isAllPure(const Formula &Sum, const Program &Code) {
  return llvm::count_if(Sum.Terms, [&](const Term &Each) {
           return !isPure(Each.Whole, Code);
         }) <= (Sum.Terms.size() == 1 ? 1 : 0);
}

bool isWide(const Address &Found, const Program &Code) {
  return llvm::any_of(Found.Pieces, [&](const Formula &Sum) {
    return llvm::any_of(Sum.Terms, [&](const Term &Each) {
      return Each.Kind == Term::Row &&
             Code.contextOf(Each.Whole).getIntWidth(Each.Whole->getType()) > 32;
    });
  });
}

const ParmVarDecl *parameterIn(const Expr *E) {
  return dyn_cast_or_null<ParmVarDecl>(
      E ? analysis::variableOf(E->IgnoreParenCasts()) : nullptr);
}

/// The `row` of `T *operator[](int row)`, if every call is `m[row][column]`.
const ParmVarDecl *rowOfAccessor(const Formula &Sum, const Program &Code) {
  const Term &Only = Sum.Terms.front();
  const ParmVarDecl *Row =
      Sum.Terms.size() == 1 && Only.Factors.size() == 1 &&
              Only.Stride.size() == 1 &&
              cast<BinaryOperator>(Only.Whole)->getOpcode() == BO_Mul
          ? parameterIn(Only.Factors.front())
          : nullptr;
  const FunctionDecl *Function = Code.functionOf(Sum.Root);
  if (!Row || !Function->getReturnType()->isPointerType() ||
      Code.entity(Row).Mentions.size() !=
          Code.entity(Function).Initializers.size() ||
      Code.childrenOf(Function->getBody()).size() != 1)
    return nullptr;
  return llvm::all_of(mentionsOf(Code.entity(Function), Code),
                      [&](const Expr *Caller) {
                        const Use Each = useOf(Caller, Code);
                        return Each.Kind == Use::Element &&
                               Subscript::of(Each.By)->Index &&
                               !escapeOf(cast<Expr>(Each.By), Code);
                      })
             ? Row
             : nullptr;
}

} // namespace

bool isUncalled(const FunctionDecl *Function, const Program &Code) {
  return Function && !Function->isMain() &&
         Code.entity(Function).Calls.empty() &&
         !Code.isOpen(Code.entity(Function));
}

std::vector<Spelling> Subscripts::namesOf(const Shape &Form, bool OfRows,
                                          const Naming::Where &Place,
                                          Framed Array) {
  if (!OfRows)
    return Arrays.Names.spell(Form.Columns, Place);
  std::vector<Spelling> Found = Arrays.Names.spell(Form.Rows, Place);
  // A container knows its length.
  const Expr *Holder = originOf(Array.E, Code).Value;
  Spellings Columns;
  if (Array.In != &Place.In || !Holder->getType()->isRecordType() ||
      analysis::containerName(Holder->getType()) == "unique_ptr" ||
      !isPure(Holder, Code) ||
      !Columns.keep(Arrays.Names.spell(Form.Columns, Place)))
    return Found;
  constexpr int LastResort = 11;
  if (const auto Name = Text.operand(Holder, Place.Macro))
    Found.push_back(
        {Text.plain(*Name) + ".size() / " + Columns.best()->operand(),
         LastResort, 64, false, "std::size_t"});
  return Found;
}

bool Subscripts::nameIn(std::vector<Spellings> &Names, const Formula &Sum,
                        const Address &Found, const Shape &Form, bool OfRows) {
  const std::vector<Level> Levels = Text.levelsOf(Sum.Root);
  Names.resize(Levels.size());
  bool Any = false;
  for (const auto &[Macro, Each] : llvm::zip(Levels, Names)) {
    Naming::Where Place{Sum.Root, *Sum.In, Macro};
    if (Found.Array.In == Sum.In)
      Place.Beside.push_back(originOf(Found.Array.E, Code).Value);
    if (Sum.stride())
      Place.Beside.push_back(Sum.stride()->IgnoreParenCasts());
    Place.Stale = OfRows ? Sum.stride() : nullptr;
    Any |= Each.keep(namesOf(Form, OfRows, Place, Found.Array));
  }
  if (!Any)
    Why = std::string("the number of ") + (OfRows ? "rows" : "columns") +
          " has no name here, and the new index needs it";
  return Any;
}

bool Subscripts::isInRange(const Expr *Element, const Address &Found,
                           const Shape &Form, const Frame &In) {
  const Frame *Top = &In;
  while (Top->Caller)
    Top = Top->Caller;
  if (isUncalled(Top->Function, Code))
    return true;
  const Polynomial Columns = Vals.resolved(Form.Columns);
  const Polynomial Rows = Vals.resolved(productOf(Form.Rows));
  Conjunction Goals{Found.Column, Columns - 1 - Found.Column};
  // at() must throw for the same rows as before.
  if (Subscript::of(Element).value_or(Subscript{}).IsChecked) {
    if (Found.Advances)
      return false;
    llvm::append_range(Goals, Conjunction{Found.Row, Rows - 1 - Found.Row});
  }
  // Nothing can be read from an empty array.
  return Vals.proves(Goals, Element, In, {Columns - 1});
}

bool Subscripts::fitsPiece(const Formula &Sum, const Address &Found,
                           const Shape &Form, Attempt Try, State &Next) {
  Piece New{.Sum = Sum, .IsWide = isWide(Found, Code)};
  const Formula &Last = Found.Pieces.back();
  if (const ParmVarDecl *Row = rowOfAccessor(Last, Code)) {
    New.Kind = &Sum == &Last ? Piece::Accessor : Piece::Exchanged;
    New.Other = &Sum == &Last ? nullptr : Vals.argumentFor(*Row, *Last.In).E;
    if (Found.Pieces.size() > 2 ||
        (&Sum != &Last &&
         (Sum.has(Term::Row) || !New.Other || !isPure(New.Other, Code) ||
          !isPure(Sum.Root, Code))))
      return false;
  }
  Piece &Known = Next.Pieces.insert({bare(Sum.Root), New}).first->second;
  if (!isAllPure(Sum, Code) || Known.Kind != New.Kind ||
      Known.Sum.Terms != Sum.Terms)
    return false;
  Known.IsWide |= New.IsWide;
  if (New.Kind == Piece::Exchanged ||
      (New.Kind == Piece::Turned && !Sum.has(Term::Column)))
    return true;
  if (!Try.ChangesStride)
    return nameIn(Known.Rows, Sum, Found, Form, true);
  const ParmVarDecl *Stride = parameterIn(Sum.stride());
  const Framed Given = Stride ? Vals.argumentFor(*Stride, *Sum.In) : Framed{};
  if (!Given.E || !isPure(Given.E, Code) || Given.E->isDefaultArgument())
    return false;
  const unsigned Bits = Stride->getASTContext().getIntWidth(
      Stride->getType().getNonReferenceType());
  Known.Other = Sum.stride();
  Known.Rows.resize(1);
  Known.Rows.front().keep({{Arrays.freshName("stride"), 0, Bits}});
  const Formula Argument{bare(Given.E), {{.Whole = Given.E}}, Given.In};
  Piece &Passed =
      Next.Pieces.insert({Argument.Root, {Piece::Stride, nullptr, Argument}})
          .first->second;
  return Passed.Kind == Piece::Stride &&
         nameIn(Passed.Rows, Argument, Found, Form, true);
}

bool Subscripts::fits(const Expr *Element, const Address &Found,
                      const Shape &Form, const Frame &In, Attempt Try,
                      State &Next) {
  const Way How = Try.How;
  if ((How == Way::Linear || How == Way::Spelled) &&
      !isInRange(Element, Found, Form, In))
    return false;
  Planned &Own = Next.Elements.insert({Element, Planned{How}}).first->second;
  if (How == Way::Linear || How == Way::Assumed)
    return llvm::all_of(Found.Pieces, [&](const Formula &Sum) {
      return fitsPiece(Sum, Found, Form, Try, Next);
    });

  // The others write the whole index anew, so no pointer may hold a part of it.
  const Source Base =
      originOf(Subscript::of(Element).value_or(Subscript{Element}).Base, Code);
  if (Base.Kind != Source::Held || Interior.contains(Base.Holder) ||
      Found.Pieces.empty())
    return false;
  const Formula &Sum = Found.Pieces.front();
  if ((How == Way::Tested &&
       (Found.Pieces.size() > 1 || !isAllPure(Sum, Code))) ||
      (Own.Own.Sum.Root && Own.Own.Sum.Terms != Sum.Terms) ||
      !nameIn(Own.Own.Rows, Sum, Found, Form, true))
    return false;
  Own.Own.Sum = Sum;
  Own.Own.IsWide |= isWide(Found, Code);
  if (How != Way::Spelled)
    return nameIn(Own.Columns, Sum, Found, Form, false);
  const Naming::Where Place{Sum.Root, In, {}};
  return !Found.Advances && isPure(Sum.Root, Code) &&
         Own.Row.keep(Arrays.Names.spell(Found.Row, Place)) &&
         Own.Column.keep(Arrays.Names.spell(Found.Column, Place));
}

bool Subscripts::tryIn(const Expr *Element, const Frame &In, Attempt Try,
                       State &Next) {
  const Entities None;
  Polynomial Stride = Vals.placeholder("no stride");
  const AddressRules Rules{
      [&](llvm::ArrayRef<const Expr *> Factors, const Frame &Where) {
        Polynomial Product = 1;
        for (const Expr *Each : Factors) {
          const auto *Shift = dyn_cast<BinaryOperator>(Each);
          if (Shift && Shift->getOpcode() == BO_Shl) {
            const auto Bits =
                Vals.resolved(Vals.of(Shift->getRHS(), Where)).asConstant();
            Product = Bits && *Bits > 0 && *Bits < 40
                          ? analysis::Coefficient{1} << *Bits
                          : 0;
          } else {
            Product = Product * Sizes.count(Each, Where);
          }
        }
        return Try.How != Way::Divided && Vals.same(Product, Stride);
      },
      Interior, Try.How == Way::Spelled ? None : Untouchable,
      Try.StrideAloneIsRow};
  // Without a stride, this still finds the array and the whole offset.
  const std::optional<Address> Plain = addressOf(Element, In, Rules, Vals);
  const std::optional<LengthList> Known =
      Plain ? Sizes.of(Plain->Array.E, *Plain->Array.In) : std::nullopt;
  if (!Known || (!Try.NeedsRow && !Next.Shapes.knows(*Known)))
    return false;
  if (Why.empty())
    Why = "the length of the array is not known to be its rows times the "
          "stride of this index";
  for (const Shape &Form : Next.Shapes.shapesOf(*Known, Plain->Column, Vals)) {
    Stride = Form.Columns;
    std::optional<Address> Found = addressOf(Element, In, Rules, Vals);
    // `rows * columns - 1` is at the end of the row before.
    if (Found && Try.How == Way::Spelled &&
        Found->Column.folded().asConstant().value_or(0) < 0) {
      Found->Row += -1;
      Found->Column += Stride;
    }
    State Trial = Next;
    if (!Found || (Try.NeedsRow && !Found->hasRow()) || Found->Drifts ||
        !fits(Element, *Found, Form, In, Try, Trial))
      continue;
    Trial.Shapes.settle(*Known, Form, Vals);
    Next = std::move(Trial);
    return true;
  }
  return false;
}

bool Subscripts::planOne(const Expr *Element, bool NeedsRow) {
  Why.clear();
  const Attempt Attempts[] = {{Way::Linear, NeedsRow},
                              {Way::Linear, NeedsRow, true},
                              {Way::Spelled, NeedsRow},
                              {Way::Spelled, NeedsRow, true},
                              {Way::Linear, true, false, true},
                              {Way::Tested, true},
                              {Way::Divided, false},
                              {Way::Assumed, NeedsRow},
                              {Way::Assumed, NeedsRow, true},
                              {Way::Assumed, true, false, true}};
  for (const Attempt &Try : Attempts) {
    if (NeedsRow && !Try.NeedsRow)
      continue;
    State Next = Now;
    if (Vals.always(
            Element,
            [&](const Frame &In) { return tryIn(Element, In, Try, Next); }) &&
        Next.Elements.contains(Element)) {
      Now = std::move(Next);
      return true;
    }
  }
  return false;
}

bool Subscripts::planPattern(const Expr *Element) {
  // No call shows its sizes, but another accessor of the class does.
  for (const auto &[Root, Model] : Now.Pieces) {
    const Expr *Stride = Model.Sum.stride();
    const std::optional<Region> Written =
        Stride ? Text.regionOf(Stride) : std::nullopt;
    const FunctionDecl *Function = Code.functionOf(Root);
    const auto IsMember = [](const FunctionDecl *F) {
      return isa_and_nonnull<CXXMethodDecl>(F);
    };
    if (!Written || !IsMember(Function) ||
        !IsMember(Code.functionOf(Element)) || analysis::variableOf(Stride) ||
        Model.Rows.empty())
      continue;
    const AddressRules Rules{
        [&](llvm::ArrayRef<const Expr *> Factors, const Frame &) {
          const std::optional<Region> Own = Text.regionOf(Factors.front());
          return Factors.size() == 1 && Own && Own->text() == Written->text();
        },
        Interior, Untouchable};
    const std::optional<Address> Found = addressOf(
        Element, Vals.anyCallOf(Code.functionOf(Element)), Rules, Vals);
    if (!Found || Found->Pieces.size() != 1 || !Found->hasRow() ||
        Found->Pieces.front().Terms.size() != 2)
      continue;
    if (Model.Kind != Piece::Turned || Model.Other)
      continue;
    Piece Copy = Model;
    Copy.Sum = Found->Pieces.front();
    Copy.Rows.resize(1);
    Now.Pieces[Copy.Sum.Root] = std::move(Copy);
    return true;
  }
  return Text.block(Element, "no instantiation shows what this index means");
}

bool Subscripts::planAll(llvm::ArrayRef<const Expr *> Elements) {
  Now = {};
  std::vector<const Expr *> Later;
  for (const Expr *Element : Elements)
    if (Code.isPattern(Element) || !planOne(Element, /*NeedsRow=*/true))
      Later.push_back(Element);
  // Those without a stride depend on what the others have shown.
  for (const Expr *Element : Later)
    if (!Code.isPattern(Element) && !planOne(Element, /*NeedsRow=*/false)) {
      if (Why.empty())
        planOne(Element, /*NeedsRow=*/true);
      return Text.block(Element, Why.empty() ? "it is not known here how many "
                                               "rows and columns the array has"
                                             : Why);
    }
  return llvm::all_of(Later, [&](const Expr *Element) {
    return !Code.isPattern(Element) || planPattern(Element);
  });
}

const Entity *Subscripts::sharedCarrier() const {
  llvm::DenseSet<const Expr *> Offsets;
  Entities Carriers;
  for (const auto &[Root, Each] : Now.Pieces)
    for (const Term &Part : Each.Sum.Terms)
      if (Part.Kind == Term::Carried) {
        Offsets.insert(bare(bare(Part.Whole)->IgnoreParenCasts()));
        Carriers.insert_range(Code.twinsOf(*carrierOf(Part.Whole, Code)));
      }
  for (const Entity *Carrier : Carriers) {
    const auto IsOffset = [&](const Expr *Mention) {
      const Stmt *Parent = Code.parentOf(Mention);
      const Stmt *Outer = Parent ? Code.parentOf(Parent) : nullptr;
      // An assignment whose result nothing takes.
      return Offsets.contains(Mention) ||
             (analysis::assignmentTarget(Parent) == Mention &&
              (!isa<Expr, DeclStmt, ReturnStmt>(Outer) ||
               (isa<BinaryOperator>(Outer) &&
                cast<BinaryOperator>(Outer)->isCommaOp())));
    };
    if (hiddenAccessTo(*Carrier, Code) ||
        !llvm::all_of(mentionsOf(*Carrier, Code), [&](const Expr *Mention) {
          return Code.parentOf(Mention) && IsOffset(Mention);
        }))
      return Carrier;
  }
  return nullptr;
}

bool Subscripts::plan(llvm::ArrayRef<const Expr *> Elements) {
  // A variable that is also used for something else must keep its value.
  while (planAll(Elements)) {
    const Entity *Shared = sharedCarrier();
    if (!Shared)
      return true;
    Untouchable.insert_range(Code.twinsOf(*Shared));
  }
  return false;
}

bool Subscripts::covers(const Expr *Offset) const {
  const Expr *By = Advance::of(Offset).By;
  return llvm::any_of(Now.Pieces, [&](const auto &Each) {
    return Code.encloses(By, Each.first);
  });
}

std::optional<Dimensions>
Subscripts::dimensionsAt(const Stmt *At, const Expr *Array, Level Macro) {
  Spellings Rows;
  Spellings Columns;
  const bool IsKnown = Vals.always(At, [&](const Frame &In) {
    const std::optional<LengthList> Known = Sizes.of(Array, In);
    if (!Known || !Now.Shapes.knows(*Known))
      return false;
    const std::vector<Shape> Forms = Now.Shapes.shapesOf(*Known, 0, Vals);
    Naming::Where Place{At, In, Macro, {originOf(Array, Code).Value}};
    Spellings NewRows = Rows;
    Spellings NewColumns = Columns;
    if (Forms.empty() ||
        !NewRows.keep(Arrays.Names.spell(Forms.front().Rows, Place)) ||
        !NewColumns.keep(Arrays.Names.spell(Forms.front().Columns, Place)))
      return false;
    Now.Shapes.settle(*Known, Forms.front(), Vals);
    Rows = std::move(NewRows);
    Columns = std::move(NewColumns);
    return true;
  });
  if (!IsKnown || !Rows.best())
    return std::nullopt;
  return Dimensions{*Rows.best(), *Columns.best(), Macro};
}

bool Subscripts::haveOneShape(const Expr *A, const Expr *B) {
  return Vals.always(A, [&](const Frame &In) {
    std::optional<LengthList> Both = Sizes.of(A, In);
    const std::optional<LengthList> Other = Sizes.of(B, In);
    if (!Both || !Other)
      return false;
    llvm::append_range(*Both, *Other);
    const std::vector<Shape> Forms = Now.Shapes.shapesOf(*Both, 0, Vals);
    if (Forms.empty() || !Now.Shapes.knows(*Both))
      return false;
    Now.Shapes.settle(*Both, Forms.front(), Vals);
    return true;
  });
}

} // namespace tma::arrays
