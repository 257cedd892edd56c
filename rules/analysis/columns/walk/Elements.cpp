// One element: its fields, its address, and copies from it and to it.
#include "rules/advice/Locations.h"
#include "rules/analysis/columns/walk/Reach.h"
#include "rules/analysis/columns/walk/Walker.h"
#include "rules/analysis/effects/Syntax.h"

using namespace clang;
using llvm::StringRef;

namespace tma::analysis::columns {
namespace {

/// Whether it is `Grid[I]`, of a matrix.
const ArraySubscriptExpr *asRow(const Expr *Array) {
  const auto *Row = dyn_cast<ArraySubscriptExpr>(Array->IgnoreParenImpCasts());
  return Row && Row->getType()->isArrayType() &&
                 Row->getBase()->IgnoreParenImpCasts()->getType()->isArrayType()
             ? Row
             : nullptr;
}

bool decays(const Expr *Array) {
  return Array->IgnoreParenImpCasts()->getType()->isArrayType();
}

} // namespace

std::optional<Walker::Position> Walker::positionOf(const Expr *Element) {
  const Expr *E = bare(Element);
  if (const auto Found = Indexed.find(variableOf(E)); Found != Indexed.end()) {
    Position Same = Found->second;
    Same.Covers = {E};
    return Same;
  }
  if (IsCxx && !isPlain(E) &&
      !(isa<ArraySubscriptExpr>(E) &&
        asRow(cast<ArraySubscriptExpr>(E)->getBase())))
    return std::nullopt;
  if (const auto *Subscript = dyn_cast<ArraySubscriptExpr>(E))
    return Position{Subscript->getBase(),
                    code(Subscript->getIdx()),
                    Subscript->getIdx(),
                    false,
                    {E}};
  if (const auto *Unary = dyn_cast<UnaryOperator>(E);
      Unary && Unary->getOpcode() == UO_Deref) {
    std::optional<Position> At = positionBehind(Unary->getSubExpr());
    if (At)
      At->Covers.push_back(E);
    return At;
  }
  const auto *Call = dyn_cast<CallExpr>(E);
  const Expr *Object = Call ? objectOf(*Call) : nullptr;
  if (!Object || slotOfAll(kindOf(Object)).empty())
    return std::nullopt;
  const StringRef Name = libraryName(Call->getDirectCallee());
  if (Name == "front")
    return Position{Object, "0", nullptr, false, {E}};
  if (Name == "back" && isPure(Object))
    return Position{Object,
                    operand(Object) + memberCode(ownerOf(Object), "size") +
                        "() - 1",
                    nullptr,
                    false,
                    {E}};
  const bool IsChecked = Name == "at" && kindOf(Object) == Kind::Vector;
  if (!IsChecked &&
      Call->getDirectCallee()->getOverloadedOperator() != OO_Subscript)
    return std::nullopt;
  const Expr *Index = Call->getArg(Call->getNumArgs() - 1);
  return Position{Object, code(Index), Index, IsChecked, {E}};
}

std::optional<Walker::Position> Walker::positionBehind(const Expr *Pointer) {
  const Expr *E = bare(Pointer);
  if (Indexed.contains(variableOf(E)))
    return positionOf(E);
  if (IsCxx && !isPlain(E))
    return std::nullopt;
  if (const auto *Sum = dyn_cast<BinaryOperator>(E);
      Sum && Sum->getOpcode() == BO_Add && isCursor(Sum->getLHS()))
    return Position{
        Sum->getLHS(), code(Sum->getRHS()), Sum->getRHS(), false, {E}};
  if (const auto *Address = dyn_cast<UnaryOperator>(E);
      Address && Address->getOpcode() == UO_AddrOf) {
    std::optional<Position> At = positionOf(Address->getSubExpr());
    if (At)
      At->Covers.push_back(E);
    return At;
  }
  // In C++, `P->X` can stay as it is.
  if (IsCxx && !decays(E))
    return std::nullopt;
  return Position{Pointer};
}

void Walker::cover(const Position &At) {
  for (const Expr *Each : At.Covers)
    cover(Each);
  accept(At.Array);
}

Part Walker::ownerOf(const Expr *Array) const {
  return decays(Array) && !asRow(Array) ? Part::Array
                                        : ownerOf(Array->getType());
}

Part Walker::ownerOf(QualType Type) const {
  Type = Type.getNonReferenceType();
  if (kindOf(Type) == Kind::None)
    Type = Type->getPointeeType();
  if (kindOf(Type) == Kind::Vector)
    return Part::Vector;
  if (kindOf(Type) == Kind::StdArray || kindOf(Type) == Kind::Array)
    return Part::Array;
  if (kindOf(Type) == Kind::Buffer)
    return Part::Buffer;
  const bool IsSpan = kindOf(Type) == Kind::Span;
  while (kindOf(Type) == Kind::Iterator || kindOf(Type) == Kind::Span)
    Type = cast<ClassTemplateSpecializationDecl>(Type->getAsCXXRecordDecl())
               ->getTemplateArgs()[0]
               .getAsType();
  if (IsSpan)
    return Type.isConstQualified() ? Part::ConstSpan : Part::Span;
  return pointerOf(Part::Ptr, Type->getPointeeType().isConstQualified());
}

Code Walker::holderOf(const Position &At) {
  // A C++ array has the members that a pointer has, and need not decay.
  return IsCxx && decays(At.Array) && !asRow(At.Array) ? undecayed(At.Array)
                                                       : operand(At.Array);
}

Code Walker::undecayed(const Expr *Array) {
  return code(Array->IgnoreParenImpCasts(), /*Converted=*/false);
}

Code Walker::fieldAt(const Position &At, StringRef Field) {
  Code Subscripts =
      At.IsChecked ? ".at(" + At.Index + ")" : "[" + At.Index + "]";
  const Expr *Array = At.Array;
  for (; asRow(Array); Array = asRow(Array)->getBase())
    Subscripts = "[" + code(asRow(Array)->getIdx()) + "]" + Subscripts;
  const Code Holder = decays(Array) ? undecayed(Array) : operand(Array);
  return Holder + "." + [Subscripts, Field = Field.str()](Writer &Out) {
    return Out.Table.access(Field, Subscripts(Out));
  };
}

Code Walker::pointerTo(const Position &At, bool IsConst) {
  const auto *Literal = dyn_cast_or_null<IntegerLiteral>(
      At.IndexAsWritten ? At.IndexAsWritten->IgnoreParenImpCasts() : nullptr);
  const bool IsFirst = Literal && Literal->getValue().isZero();
  if (!IsCxx)
    return IsFirst ? code(At.Array)
                   : functionCode("at") + "(" + code(At.Array) + ", " +
                         At.Index + ")";
  Code Start = operand(At.Array);
  Part Pointer = ownerOf(At.Array);
  if (!isCursor(At.Array))
    Start = Start +
            memberCode(Pointer, IsConst && ownsElements(Pointer) ? "data const"
                                                                 : "data") +
            "()";
  Pointer = pointerOf(Pointer, IsConst && ownsElements(Pointer));
  if (IsFirst)
    return Start;
  return Start + " + " + [=](Writer &Out) {
    Out.need(Pointer, "+");
    const std::string Index = At.Index(Out);
    return StringRef(Index).find_first_of(" ?&|^<>=,") == StringRef::npos
               ? Index
               : "(" + Index + ")";
  };
}

void Walker::needStandIn(const Expr *Element, const Expr *Array,
                         StringRef Member) {
  const Part Owner = ownerOf(Array);

  need(slotOf(Element), Owner,
       Member.str() +
           (ownsElements(Owner) && isReadOnly(Element) ? " const" : ""));
}

Part Walker::standInFor(const Expr *Element) const {
  return Element->getType().isConstQualified() ||
                 Views.contains(variableOf(Element))
             ? Part::ConstRef
             : Part::Ref;
}

void Walker::visitField(const MemberExpr &Member) {
  const Slot Of = slotBehind(Member);
  const Expr *Base = Member.getBase();
  accept(Base);
  if (Of.empty() || isa<CXXThisExpr>(bare(Base)))
    return;
  const std::optional<Position> At =
      IsCxx && !isPlain(&Member) && !Indexed.contains(variableOf(Base))
          ? std::nullopt
      : Member.isArrow() ? positionBehind(Base)
                         : positionOf(Base);
  if (At) {
    cover(*At);
    rewrite(Of, Member.getSourceRange(),
            fieldAt(*At, Member.getMemberDecl()->getName()));
  } else if (!IsCxx) {
    Accepted.erase(bare(Base));
  } else if (Member.isArrow()) {
    need(Of, ownerOf(Base), "->");
    need(Of, referenceOf(ownerOf(Base)), "->");
  }
}

/// An element, or a pointer that has become an index, that no parent has dealt
/// with: it yields a stand-in.
void Walker::visitElement(const Expr *E) {
  const Slot Of = slotOf(E);
  if (const auto Found = Indexed.find(variableOf(E)); Found != Indexed.end()) {
    const Position &At = Found->second;
    if (isCursor(E))
      return rewrite(Of, E->getSourceRange(), pointerTo(At, false));
    needStandIn(E, At.Array, "[]");
    return rewrite(Of, E->getSourceRange(),
                   holderOf(At) + "[" + At.Index + "]");
  }
  if (Of.empty() || isa<DeclRefExpr>(E))
    return;
  const auto *Subscript = dyn_cast<ArraySubscriptExpr>(E);
  const Expr *Base =
      Subscript ? Subscript->getBase() : cast<UnaryOperator>(E)->getSubExpr();
  if (kindOf(E) == Kind::Array && asRow(E)) {
    cover(Base);
    accept(Base->IgnoreParenImpCasts());
  }
  if (kindOf(E) != Kind::Element || !IsCxx)
    return;
  accept(Base);
  if (isa<CXXThisExpr>(bare(Base)))
    return;
  if (Subscript && ownerOf(Base) == Part::Array) {
    cover(Base);
    accept(Base->IgnoreParenImpCasts());
  }
  if (Subscript || !decays(Base))
    needStandIn(E, Base, Subscript ? "[]" : "*");
  else
    need(Of, Part::Ptr, "*");
}

void Walker::gather(const Expr *Value) {
  const Expr *Whole = bare(Value);
  const Expr *E = movedIn(Whole) ? bare(movedIn(Whole)) : Whole;
  const Slot Of = slotOf(E);
  if (Of.empty() || kindOf(E) != Kind::Element)
    return;
  if (HotCode.contains(E))
    block(Of, E->getSourceRange(),
          "the hot loop copies each element whole, which would read every "
          "column");
  const bool Moves = Whole->isXValue() && !Form.isTrivial() &&
                     !E->getType().isConstQualified();
  if (Whole != E)
    cover(Whole);
  accept(E);
  if (const std::optional<Position> At = positionOf(E); At && !At->IsChecked) {
    cover(*At);
    return rewrite(
        Of, Whole->getSourceRange(),
        IsCxx ? holderOf(*At) +
                    memberCode(ownerOf(At->Array), Moves ? "take" : "get") +
                    "(" + At->Index + ")"
              : functionCode("get") + "(" + code(At->Array) + ", " + At->Index +
                    ")",
        Edits::Around);
  }
  if (!IsCxx) {
    Accepted.erase(E);
    return;
  }
  const StringRef Verb = Moves ? "take" : "copy";
  rewrite(Of, Whole->getSourceRange(), operand(E) + "." + Verb.str() + "()",
          Edits::Around);
  // What is only read may come as either stand-in.
  if (Moves || E->getType().isConstQualified())
    need(Of, standInFor(E), Verb);
  else
    need(Of, Part::Functions, "copy any");
}

void Walker::scatter(const Expr *Assignment, const Expr *Target,
                     const Expr *Value) {
  const Slot Of = slotOf(Target);
  if (IsCxx)
    gather(Value);
  if (!isDiscarded(Assignment))
    block(Of, Assignment->getSourceRange(),
          "the result of assigning to an element is used");
  Explained.insert(Assignment);
  if (Of.empty())
    return;
  // The arguments of a call are evaluated in any order, but in C++ an
  // assignment's right side comes first.
  const auto IsOrderless = [&](const Position &At) {
    if (!IsCxx)
      return isPure(Target) || isPure(Value);
    const Reach During(Value, *this);
    return isPlain(Assignment) && isPure(Target) &&
           (isPure(Value) ||
            (At.IndexAsWritten && isUnchanged(At.IndexAsWritten, During) &&
             (variableOf(At.Array) || isStable(At.Array, During))));
  };
  if (const std::optional<Position> At = positionOf(Target);
      At && !At->IsChecked && IsOrderless(*At)) {
    cover(*At);
    return rewrite(
        Of, Assignment->getSourceRange(),
        (IsCxx ? holderOf(*At) + memberCode(ownerOf(At->Array), "set") + "("
               : functionCode("set") + "(" + code(At->Array) + ", ") +
            At->Index + ", " + code(Value) + ")");
  }
  if (!IsCxx)
    return;
  accept(Target);
  need(Of, Part::Ref, "=");
}

void Walker::visitAddress(const UnaryOperator &Address) {
  const Expr *Operand = bare(Address.getSubExpr());
  const Slot Of = slotOf(Operand);
  if (kindOf(Operand) == Kind::Pointer) {
    unify(Of, Unnamed);
    accept(Operand);
  }
  if (kindOf(Operand) != Kind::Element || Of.empty())
    return;
  const bool IsConst = Operand->getType().isConstQualified();
  if (const std::optional<Position> At = positionOf(Operand);
      At && !At->IsChecked) {
    cover(*At);
    const Code Pointer = pointerTo(*At, IsConst);
    return rewrite(Of, Address.getSourceRange(),
                   IsCxx ? loose(&Address, Pointer) : Pointer);
  }
  if (!IsCxx)
    return;
  accept(Operand);
  flow(Of, addressOf(Of));
  need(Of, standInFor(Operand), "&");
  when(Of, [Why = noteAt(Address.getSourceRange(),
                         "this takes the address of an element through a "
                         "reference, which needs a column for each field",
                         AST)](Writer &Out) {
    if (!Out.Table.isFlat())
      Out.block(Why);
  });
}

} // namespace tma::analysis::columns
