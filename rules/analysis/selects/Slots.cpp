// An object that only some paths use is reached through a select of pointers:
// to the object itself, or to a dummy. Even its address is computed only as far
// as it is known to be valid.
#include "rules/analysis/selects/Cursors.h"
#include "rules/analysis/selects/Hazards.h"
#include "rules/analysis/selects/Speculator.h"

using namespace clang;
using namespace tma::analysis;

namespace tma::selects {

std::string Speculator::dummy(const Expr *Like, QualType Type, Use How,
                              StringRef Value) {
  const bool IsItself =
      ASTContext::hasSameUnqualifiedType(Like->getType(), Type);
  const std::string Model =
      IsItself ? verbatim(Like) : "*" + tight(verbatim(Like));
  // One that is updated must start afresh, lest it overflow.
  const auto Key =
      std::tuple(Type.getCanonicalType().getUnqualifiedType().getAsOpaquePtr(),
                 How, Value.str());
  if (Dummies.contains(Key) && How != Use::Update)
    return Dummies[Key];
  std::string Init = " = " + Value.str();
  if (!hasDummy(Type, AST)) {
    const RecordDecl *Record = Type->getAsRecordDecl();
    if (How != Use::Read || !Record || !isPlain(Type, AST) ||
        !Type.isTriviallyCopyableType(AST) ||
        llvm::any_of(Record->fields(),
                     [](auto *F) { return F->getType()->isReferenceType(); }))
      return Out.refuse(Like,
                        "this is in an object for which no dummy can stand");
    const std::string Name = Out.typed(Type, "", Model);
    const std::string Zeros = Out.declare("zeros", [&](const std::string &Own) {
      return Out.staticConstant(AST.CharTy, Own + "[sizeof(" + Name + ")]",
                                "") +
             " = {};";
    });
    Init = " = __builtin_bit_cast(" + Name + ", " + Zeros + ")";
  } else if (How == Use::Overwrite && Type->isScalarType() &&
             !Out.isConstexpr()) {
    Init = "";
  } else if (AST.getLangOpts().CPlusPlus && !Type->isBuiltinType()) {
    Init = "{}";
  } else if (Type->isRecordType()) {
    Init = " = {0}";
  }
  return Dummies[Key] = Out.declare(
             How == Use::Read ? "nothing" : "unused",
             [&](const std::string &Name) {
               return (How == Use::Read ? Out.staticConstant(Type, Name, Model)
                                        : Out.typed(Type, Name, Model)) +
                      Init + ";";
             });
}

std::optional<std::string> Speculator::existing(const Expr *Object,
                                                const Guard &When) {
  Object = bare(Object);
  if (When.empty())
    return value(Object, When);
  if (Known.exists(Object))
    return verbatim(Object);
  const Expr *Whole = wholeOf(Object);
  const std::optional<std::string> Outer =
      Whole && Whole->isLValue() ? existing(Whole, When) : std::nullopt;
  if (!Outer)
    return std::nullopt;
  Parts New{{Whole, *Outer}};
  if (const std::optional<Element> Part = elementOf(Object);
      Part && Part->Index)
    New.emplace_back(Part->Index, isInBounds(Object, AST)
                                      ? value(Part->Index, When)
                                      : harmless(Part->Index, "0", When));
  return rewritten(Object, New);
}

std::string Speculator::start(const Expr *Base, const Guard &When) {
  const QualType Holder = bare(Base)->getType();
  if (Holder->isPointerType())
    return value(Base, When);
  const std::optional<std::string> Real =
      isContiguous(Holder) || Holder->isArrayType() ? existing(Base, When)
                                                    : std::nullopt;
  if (!Real || !bare(Base)->isLValue())
    return Out.refuse(Base, "this may not be there on the other way");
  const StringRef Name = containerName(Holder);
  return Holder->isArrayType()    ? *Real
         : Name == "basic_string" ? "&" + tight(*Real) + "[0]"
         : Name == "unique_ptr"   ? tight(*Real) + ".get()"
                                  : tight(*Real) + ".data()";
}

std::string Speculator::slot(const Expr *Object, const Guard &When, Use How,
                             StringRef DummyValue) {
  Object = bare(Object);
  if (When.empty())
    return value(Object, When);
  const QualType Type = Object->getType();
  const auto Select = [&](const std::string &Pointer, const Expr *Like,
                          QualType Pointee) {
    return Out.select(
        When, Pointer, "&" + dummy(Like, Pointee, How, DummyValue),
        AST.getPointerType(How == Use::Read ? Pointee.withConst() : Pointee));
  };
  if (hasAddress(Object) && !Type->isArrayType() &&
      !isNextToWrite(Object, Around))
    if (const std::optional<std::string> Real = existing(Object, When))
      return "*" + Select("&" + *Real, Object, Type);

  const std::optional<Element> Part = elementOf(Object);
  const Expr *Index = Part ? Part->Index : nullptr;
  const auto Subscript = [&] {
    return !Index ? "[0]"
           : integerOf(Index, AST) == 0
               ? "[0]"
               : "[" + harmless(Index, "0", When) + "]";
  };
  if (Index && !Type->isArrayType() && isNextToWrite(Object, Around) &&
      (bare(Part->Base)->getType()->isPointerType() ? Known.mayRead(Part->Base)
                                                    : Known.exists(Part->Base)))
    return "*" +
           Select(tight(start(Part->Base, When)) + " + " + verbatim(Index),
                  Object, Type);
  if (const Expr *Whole = wholeOf(Object); Whole && Whole->isLValue()) {
    const std::string Outer = tight(slot(Whole, When, How));
    return Part ? Outer + Subscript() : rewritten(Object, {{Whole, Outer}});
  }
  const Expr *Base = Part ? Part->Base : pointerOf(Object);
  if (!Base || !Object->isLValue())
    return Out.refuse(Object, "this may not be there on the other way");
  const std::string Pointer = start(Base, When);
  if (Part) {
    const std::string Chosen = Select(Pointer, Object, Type);
    return Index ? Chosen + Subscript() : "*" + Chosen;
  }
  const auto &Member = *cast<MemberExpr>(Object);
  const Expr *Written = bare(Member.getBase());
  if (Member.isImplicitAccess() ||
      Member.getMemberDecl()->getType()->isReferenceType())
    return Out.refuse(Object, "this has no address");
  return Select(Pointer, Base, Written->getType()->getPointeeType()) + "->" +
         Member.getMemberDecl()->getNameAsString();
}

std::string Speculator::readable(const Expr *Object, const Guard &When,
                                 StringRef DummyValue) {
  const Expr *Bare = bare(Object);
  const auto *Call = dyn_cast<CallExpr>(Bare);
  if (const auto *Choice = dyn_cast<ConditionalOperator>(
          unwrapped(Object)->IgnoreParenNoopCasts(AST));
      Choice && Choice->isLValue())
    return choice(*Choice, When, /*Reads=*/true);
  if (!Bare->isLValue() || !Object->isLValue() ||
      isa<MaterializeTemporaryExpr>(unwrapped(Object)) ||
      TakenOut.contains(Bare) || (Call && selectionOf(*Call)) ||
      isa<CompoundLiteralExpr>(Bare))
    return value(Object, When);
  const VarDecl *Var = rootOf(Bare);
  const auto *Use = dyn_cast<DeclRefExpr>(Bare);
  if (When.empty() || Known.mayRead(Bare) || (Use && Use->isNonOdrUse()) ||
      (Declared.contains(Var) && Known.exists(Bare) && Around.isPrivate(Bare)))
    return !When.empty() && Known.holds(Facts::Readable, Bare)
               ? verbatim(Object)
               : value(Object, When);
  ++Work;
  if (isConstant(Bare, AST))
    if (const std::optional<std::string> Real = existing(Bare, When))
      return *Real;
  return slot(Bare, When, Use::Read, DummyValue);
}

} // namespace tma::selects
