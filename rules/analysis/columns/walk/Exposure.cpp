// Two more ways to see how elements are stored: by walking from one field to
// its neighbours, and by taking a struct that holds an array as bytes.
#include "rules/analysis/columns/walk/Walker.h"
#include "rules/analysis/effects/Syntax.h"

using namespace clang;
using llvm::StringRef;

namespace tma::analysis::columns {
namespace {

/// How many bytes a call covers; nothing if that is not constant, and zero for
/// a function that takes no size.
std::optional<uint64_t> bytesCovered(const CallExpr &Call,
                                     const ASTContext &AST) {
  const StringRef Name = libraryName(Call.getDirectCallee());
  const bool IsStream = Name == "fread" || Name == "fwrite";
  if (!IsStream && !Name.starts_with("mem") && Name != "read" &&
      Name != "write")
    return 0;
  uint64_t Bytes = 1;
  for (const unsigned Index :
       IsStream
           ? llvm::SmallVector<unsigned>{1, 2}
           : llvm::SmallVector<unsigned>{std::min(2U, Call.getNumArgs() - 1)}) {
    Expr::EvalResult Factor;
    if (!Call.getArg(Index)->EvaluateAsInt(Factor, AST))
      return std::nullopt;
    Bytes *= Factor.Val.getInt().getZExtValue();
  }
  return Bytes;
}

bool takesOneObject(StringRef Name) {
  return Name.ends_with("scanf") || Name.starts_with("sincos") ||
         Name.starts_with("modf") || Name.starts_with("frexp") ||
         Name.starts_with("strto") || Name.starts_with("__sync") ||
         Name.starts_with("pthread_") || Name.starts_with("omp_") ||
         Name.ends_with("_overflow") ||
         llvm::is_contained({"rand_r", "time", "prefetch"}, Name);
}

bool isByteType(QualType Pointee) {
  return Pointee->isVoidType() || Pointee->isAnyCharacterType();
}

/// These treat all bytes of a struct alike.
bool isBlindToLayout(const FunctionDecl *Callee) {
  return Callee && Callee->getIdentifier() &&
         (Callee->getName().contains_insensitive("alloc") ||
          llvm::is_contained({"memset", "free", "pthread_create", "qsort"},
                             libraryName(Callee)));
}

} // namespace

/// The slot of the element that \p Object is a part of, if any.
Slot Walker::partOf(const Expr *Object) const {
  for (const Expr *E = Object;;) {
    E = E->IgnoreParenImpCasts();
    const auto *Member = dyn_cast<MemberExpr>(E);
    const auto *Subscript = dyn_cast<ArraySubscriptExpr>(E);
    const VarDecl *Named = variableOf(E);
    if (asField(E))
      return slotBehind(*Member);
    if (const auto *Name = dyn_cast<DeclRefExpr>(E))
      if (const auto *Binding = dyn_cast<BindingDecl>(Name->getDecl()))
        return slotOf(*Binding->getDecomposedDecl());
    if (Member && !Member->isArrow())
      E = Member->getBase();
    else if (Subscript && Subscript->getBase()
                              ->IgnoreParenImpCasts()
                              ->getType()
                              ->isArrayType())
      E = Subscript->getBase();
    else
      return Named && Named->getType()->isReferenceType() &&
                     kindOf(E) == Kind::None
                 ? "part " + keyOf(*Named)
                 : "";
  }
}

/// \p Pointer must reach nothing but its field, of which \p Field is the whole
/// or a piece; null if the pointer is a variable.
void Walker::confine(const Expr *Pointer, const Slot &Of, const Expr *Field) {
  // A pointer into an array or a struct may move about within that.
  const Expr *Whole = Field;
  while (Whole && !asField(Whole) && !isa<DeclRefExpr>(Whole))
    Whole = cast<Expr>(*Whole->child_begin())->IgnoreParenImpCasts();
  const bool HasRoom =
      Field && (Whole != Field || Field->getType()->isArrayType());
  const QualType Pointee = Pointer->getType()->getPointeeType();
  const Stmt *Outer = consumerOf(Pointer);
  const Expr *Last = Pointer;
  bool IsRetyped = false;
  while (const auto *Cast = dyn_cast_or_null<CastExpr>(Outer)) {
    if (!Cast->getType()->isPointerType())
      break;
    IsRetyped |=
        !isByteType(Cast->getType()->getPointeeType()) &&
        !AST.hasSameUnqualifiedType(Cast->getType()->getPointeeType(), Pointee);
    Last = Cast;
    Outer = consumerOf(Cast);
  }

  const auto *Call = dyn_cast_or_null<CallExpr>(Outer);
  const FunctionDecl *Callee = Call ? Call->getDirectCallee() : nullptr;
  const auto *Binary = dyn_cast_or_null<BinaryOperator>(Outer);
  const auto *Unary = dyn_cast_or_null<UnaryOperator>(Outer);
  const auto *Declaration = dyn_cast_or_null<DeclStmt>(Outer);
  bool IsConfined = HasRoom;
  if (Callee && isInLibrary(*Callee)) {
    const std::optional<uint64_t> Bytes = bytesCovered(*Call, AST);
    const QualType Room = Whole ? Whole->getType() : Pointee;
    const bool Fits = Bytes && !Room->isIncompleteType() &&
                      *Bytes <= static_cast<uint64_t>(
                                    AST.getTypeSizeInChars(Room).getQuantity());
    IsConfined =
        HasRoom ? (!Bytes || Fits) && !libraryName(Callee).starts_with("_mm")
                : (Bytes != 0 && Fits) || takesOneObject(libraryName(Callee));
  } else if (!HasRoom && Last == Pointer && Callee &&
             !isa<CXXOperatorCallExpr>(Call)) {
    for (const auto [Parameter, Value] :
         llvm::zip(Callee->parameters(), Call->arguments()))
      if (bare(Value) == Pointer && Parameter->getType()->isPointerType()) {
        flow(Of, "part " + keyOf(*Parameter));
        IsConfined = true;
      }
  } else if (!HasRoom && Last == Pointer && Declaration) {
    for (const Decl *D : Declaration->decls())
      if (const auto *Variable = dyn_cast<VarDecl>(D);
          Variable && Variable->getInit() &&
          bare(Variable->getInit()) == Pointer) {
        flow(Of, "part " + keyOf(*Variable));
        IsConfined = Variable->getType()->isPointerType();
      }
  } else if (!HasRoom && Last == Pointer) {
    IsConfined =
        isa_and_nonnull<MemberExpr, AtomicExpr>(Outer) || isTested(Pointer) ||
        isDiscarded(Pointer) || (Unary && Unary->getOpcode() == UO_Deref) ||
        (Binary &&
         (Binary->isEqualityOp() || (Binary->getOpcode() == BO_Assign &&
                                     bare(Binary->getLHS()) == Pointer)));
  }
  if (IsRetyped || !IsConfined)
    block(Of, Pointer->getSourceRange(),
          "this pointer to a field may be used to reach the fields beside it");
}

void Walker::checkPartAccess(const Expr *E) {
  const auto *Unary = dyn_cast<UnaryOperator>(E);
  const auto *Cast = dyn_cast<CastExpr>(E);
  const auto *Name = dyn_cast<DeclRefExpr>(E);
  const Expr *Object = nullptr;
  if (Unary && Unary->getOpcode() == UO_AddrOf)
    Object = Unary->getSubExpr();
  else if (Cast && Cast->getCastKind() == CK_ArrayToPointerDecay)
    Object = Cast->getSubExpr();
  else if (Cast && Cast->getCastKind() == CK_LValueBitCast)
    block(partOf(Cast->getSubExpr()), E->getSourceRange(),
          "a field is taken for another type, which may cover the fields "
          "beside it");
  else if (Name && isa<VarDecl>(Name->getDecl()) &&
           E->getType()->isPointerType() && kindOf(E) == Kind::None &&
           !Name->getDecl()->getType()->isReferenceType())
    confine(E, "part " + keyOf(*Name->getDecl()), nullptr);
  if (const Slot Of = Object ? partOf(Object) : ""; !Of.empty())
    confine(E, Of, Object->IgnoreParenImpCasts());
}

std::vector<Slot> Walker::slotsHeldBy(QualType Type) const {
  const Kind Is = kindOf(Type);
  if (!slotOfAll(Is).empty())
    return {slotOfAll(Is)};
  if (Is == Kind::None && kindOf(AST.getBaseElementType(Type)) == Kind::Pointer)
    return {Unnamed};
  const RecordDecl *Holder = AST.getBaseElementType(Type)->getAsRecordDecl();
  std::vector<Slot> Held;
  if (Is != Kind::None || !Holder || isInLibrary(*Holder))
    return Held;
  for (const FieldDecl *Field : Holder->fields())
    if (const Slot Own = slotOf(*Field); !Own.empty())
      Held.push_back(Own);
    else if (!Field->getType()->isReferenceType())
      llvm::append_range(Held, slotsHeldBy(Field->getType()));
  return Held;
}

void Walker::checkHolderAccess(const Expr *E) {
  const auto *Size = dyn_cast<UnaryExprOrTypeTraitExpr>(E);
  const auto *Offset = dyn_cast<OffsetOfExpr>(E);
  const auto *Cast = dyn_cast<CastExpr>(E);
  const bool Retypes =
      Cast &&
      llvm::is_contained({CK_BitCast, CK_LValueBitCast}, Cast->getCastKind());
  if (!Size && !Offset && !Retypes)
    return;
  const auto Behind = [](QualType Type) {
    return Type->isPointerType() ? Type->getPointeeType() : Type;
  };
  const auto Held = [&](QualType Type) {
    return kindOf(Type) == Kind::Pointer ? std::vector{Unnamed}
                                         : slotsHeldBy(Type);
  };
  const CallExpr *Call = nullptr;
  const Stmt *Outer = consumerOf(E);
  for (; isa_and_nonnull<CastExpr, BinaryOperator>(Outer);
       Outer = consumerOf(Outer))
    if (const auto *Quotient = dyn_cast<BinaryOperator>(Outer);
        Quotient && Quotient->getOpcode() == BO_Div &&
        isa<UnaryExprOrTypeTraitExpr>(
            Quotient->getRHS()->IgnoreParenImpCasts()))
      return;
  Call = dyn_cast_or_null<CallExpr>(Outer);
  const FunctionDecl *Callee = Call ? Call->getDirectCallee() : nullptr;
  const auto PointeeOf = [&](unsigned Index) {
    return Behind(Call->getArg(Index)->IgnoreParenCasts()->getType());
  };
  const bool IsBlind =
      isBlindToLayout(Callee) ||
      (llvm::is_contained({"memcpy", "memmove"}, libraryName(Callee)) &&
       AST.hasSameUnqualifiedType(PointeeOf(0), PointeeOf(1)));

  std::vector<Slot> Seen;
  if (Offset) {
    Seen = Held(Offset->getTypeSourceInfo()->getType());
  } else if (Size && !IsBlind) {
    Seen = Held(Size->getTypeOfArgument());
  } else if (Retypes) {
    const QualType From = Behind(Cast->getSubExpr()->getType()),
                   To = Behind(E->getType());
    bool HasSize = false;
    forEachStmt(E, [&](const Stmt *S) {
      const auto *Inner = dyn_cast<UnaryExprOrTypeTraitExpr>(S);
      HasSize |= Inner && !Held(Inner->getTypeOfArgument()).empty();
    });
    if (const auto *Called = To->getAs<FunctionProtoType>();
        Called && llvm::any_of(Called->param_types(), [&](QualType Each) {
          return kindOf(Each) == Kind::Pointer;
        }))
      block(Unnamed, E->getSourceRange(),
            "a function of another type is taken for one that gets elements");
    // Memory for it must be measured by its own size.
    const auto *Source = dyn_cast<CallExpr>(E->IgnoreParenCasts());
    const bool IsFresh = Source && isBlindToLayout(Source->getDirectCallee());
    if (IsFresh ? !HasSize : !From->isVoidType())
      Seen = Held(To);
    if (!IsBlind && (!To->isVoidType() || (Callee && isInLibrary(*Callee)) ||
                     kindOf(From) == Kind::Pointer))
      llvm::append_range(Seen, Held(From));
  }
  for (const Slot &Each : Seen)
    block(Each, E->getSourceRange(),
          "this sees the bytes of what holds the elements, and those would "
          "change");
}

} // namespace tma::analysis::columns
