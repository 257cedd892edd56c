// Arithmetic, comparisons and tests of pointers and iterators. C++ gets
// operators for them; in C each one is rewritten.
#include "rules/analysis/columns/walk/Walker.h"
#include "rules/analysis/effects/Syntax.h"

using namespace clang;
using llvm::StringRef;

namespace tma::analysis::columns {

void Walker::visitTest(const Expr *Pointer) {
  accept(Pointer);
  if (IsCxx && !isa<CXXThisExpr>(Pointer))
    return need(slotOf(Pointer), ownerOf(Pointer), "bool");
  rewrite(slotOf(Pointer), Pointer->getSourceRange(),
          operand(Pointer) + firstColumn(), Edits::Around);
}

/// C has one type for both `T *` and `const T *`.
void Walker::visitQualifyingCast(const CastExpr &Cast) {
  Explained.insert(&Cast);
  bindPointer(slotOf(&Cast), Cast.getType(), Cast.getSubExpr());
  rewrite(slotOf(&Cast), Cast.getSourceRange(), code(Cast.getSubExpr()));
}

void Walker::visitComparison(const Expr *E, StringRef Operator,
                             const Expr *Left, const Expr *Right) {
  // Two elements are the same if one of their fields is.
  const auto ElementOf = [&](const Expr *Side) -> const Expr * {
    const auto *Address = dyn_cast<UnaryOperator>(bare(Side));
    if (Address && Address->getOpcode() == UO_AddrOf)
      return bare(Address->getSubExpr());
    return dyn_cast<CXXThisExpr>(bare(Side));
  };
  const FieldDecl *Field =
      Tag->getDefinition() ? *Tag->getDefinition()->field_begin() : nullptr;
  if (IsCxx && Operator.ends_with("=") &&
      StringRef("=!").contains(Operator[0]) && ElementOf(Left) &&
      ElementOf(Right) && Field &&
      (Field->getAccess() == AS_public || Method)) {
    const auto SlotOf = [&](const Expr *Side) {
      return isa<CXXThisExpr>(ElementOf(Side)) ? thisOf(*Method)
                                               : slotOf(ElementOf(Side));
    };
    const Slot Either = own(E);
    for (const Expr *Side : {Left, Right}) {
      const Expr *Element = ElementOf(Side);
      const std::string Name = Field->getName().str();
      Code Address = "&this->" + Name;
      if (const std::optional<Position> At = positionOf(Element)) {
        cover(*At);
        Address = [Of = SlotOf(Side), Old = operand(Element) + "." + Name,
                   New = fieldAt(*At, Name)](Writer &Out) {
          return "&" + (Out.isConverted(Of) ? New : Old)(Out);
        };
      } else if (!isa<CXXThisExpr>(Element)) {
        Address = "&" + operand(Element) + "." + Name;
      }
      flow(SlotOf(Side), Either);
      cover(Side);
      accept(Element);
      rewrite(Either, bare(Side)->getSourceRange(), Address);
    }
    return;
  }

  const auto IsNull = [&](const Expr *Side) {
    return slotOf(Side).empty() && !isa<UnaryOperator>(bare(Side));
  };
  const Slot Of = slotOf(slotOf(Left).empty() ? Right : Left);
  const bool UsesColumn = !IsCxx || IsNull(Left) || IsNull(Right);
  for (const Expr *Side : {Left, Right}) {
    if (IsNull(Side) || Of.empty())
      continue;
    if (slotOf(Side).empty() && UsesColumn) {
      block(Of, E->getSourceRange(),
            "this compares an element with a lone record");
      continue;
    }
    bindPointer(Of, Side->getType(), Side);
  }
  if (Of.empty())
    return;
  if (UsesColumn) {
    const auto Text = [&](const Expr *Side) {
      return !IsNull(Side) ? operand(Side) + firstColumn()
             : IsCxx       ? "nullptr"
                           : "NULL";
    };
    return rewrite(Of, E->getSourceRange(),
                   Text(Left) + (" " + Operator + " ").str() + Text(Right));
  }
  const bool IsMixed = ownerOf(bare(Left)) == Part::ConstPtr ||
                       ownerOf(bare(Right)) == Part::ConstPtr;
  need(Of, IsMixed ? Part::ConstPtr : Part::Ptr,
       Operator == "-" ? "distance" : Operator);
}

void Walker::visitArithmeticInC(const Expr *E, StringRef Operator,
                                const Expr *Pointer, const Expr *Amount) {
  const bool IsBack = Operator.starts_with("-");
  Code Step = IsBack ? "-1" : "1";
  if (Amount)
    Step = !IsBack ? code(Amount)
           : Amount->IgnoreImpCasts()->getType()->isSignedIntegerType()
               ? "-" + operand(Amount)
               : "-(ptrdiff_t)" + operand(Amount);
  const Code Moved =
      functionCode("at") + "(" + code(Pointer) + ", " + Step + ")";
  const Slot Of = slotOf(Pointer);
  if (Operator.size() == 1)
    return rewrite(Of, E->getSourceRange(), Moved);
  if (!isPure(Pointer))
    return block(Of, E->getSourceRange(),
                 "this pointer would have to be evaluated twice");
  const Code Assignment = code(Pointer) + " = " + Moved;
  const auto *Unary = dyn_cast<UnaryOperator>(E);
  rewrite(Of, E->getSourceRange(),
          isDiscarded(E) ? Assignment
          : Unary && Unary->isPostfix()
              ? functionCode("at") + "(" + Assignment +
                    (IsBack ? ", 1)" : ", -1)")
              : "(" + Assignment + ")");
}

void Walker::visitPointerOperator(const Expr *E, StringRef Operator,
                                  const Expr *Left, const Expr *Right) {
  if (Right && !isCursor(Left) && !isCursor(Right))
    return;
  if (Operator == "=") {
    accept(Left);
    return kindOf(Left) == Kind::Iterator
               ? accept(Right)
               : bindPointer(slotOf(Left), Left->getType(), Right);
  }
  if (Right && !isCursor(E))
    return visitComparison(E, Operator, Left, Right);
  const bool IsSwapped = Right && isCursor(Right);
  if (!isCursor(E) || (IsSwapped && IsCxx))
    return;
  if (IsSwapped)
    std::swap(Left, Right);
  accept(Left);
  if (!IsCxx)
    return visitArithmeticInC(E, Operator, Left, Right);
  const bool IsPostfix =
      Operator.size() == 2 && !Operator.ends_with("=") && E->isPRValue();
  need(slotOf(Left),
       pointerOf(ownerOf(Left),
                 kindOf(Left) == Kind::Pointer &&
                     Left->getType()->getPointeeType().isConstQualified()),
       Operator.str() + (IsPostfix ? " post" : ""));
}

void Walker::visitChoice(const ConditionalOperator &Choice) {
  const Slot Of = slotOf(&Choice);
  const Kind Is = kindOf(&Choice);
  Explained.insert(&Choice);
  for (const Expr *Arm : {Choice.getTrueExpr(), Choice.getFalseExpr()}) {
    if (Is == Kind::Pointer)
      bindPointer(Of, Choice.getType(), Arm);
    if (Is == Kind::Iterator)
      accept(Arm);
    if (Is != Kind::Element || Of.empty())
      continue;
    accept(Arm);
    flow(slotOf(Arm), Of);
    flow(addressOf(Of), addressOf(slotOf(Arm)));
    blockWithout(Of, slotOf(Arm), Arm->getSourceRange(),
                 "this chooses between an element and a lone record");
  }
}

void Walker::visitDecay(const CastExpr &Decay) {
  const Expr *Array = bare(Decay.getSubExpr());
  if (kindOf(&Decay) != Kind::Pointer)
    return;
  accept(Array);
  const bool IsConst = Decay.getType()->getPointeeType().isConstQualified();
  Code Rows = "";
  const Expr *Root = Array;
  while (const auto *Row = dyn_cast<ArraySubscriptExpr>(Root)) {
    Rows = "[" + code(Row->getIdx()) + "]" + Rows;
    Root = Row->getBase()->IgnoreParenImpCasts();
  }
  const Code Name = code(Root, /*Converted=*/false);
  const Code Type = qualified(IsConst ? Part::ConstPtr : Part::Ptr);
  Code New =
      Name + memberCode(Part::Array, IsConst ? "data const" : "data") + "()";
  if (Root != Array)
    New = (IsCxx ? Type : "(" + Type + ")") + [=](Writer &Out) {
      return "{" +
             llvm::join(llvm::map_to_vector(Out.Table.Columns,
                                            [&](const Column &Each) {
                                              return Name(Out) + "." +
                                                     Each.Name + Rows(Out);
                                            }),
                        ", ") +
             "}";
    };
  else if (!IsCxx)
    New = [=](Writer &Out) {
      Out.need(Part::Ptr);
      return StringRef(Out.function("columns")).upper() + "(" + Name(Out) + ")";
    };
  const bool IsRepeated = (!IsCxx || Root != Array) && !isPure(Array);
  rewrite(
      slotOf(Array), Array->getSourceRange(),
      [=](Writer &Out) {
        if (IsRepeated)
          Out.block("this array would have to be evaluated more than once");
        return New(Out);
      },
      Edits::Around);
}

} // namespace tma::analysis::columns
