// Sizes, and the functions of the C library that work on bytes.
#include "rules/analysis/columns/walk/Reach.h"
#include "rules/analysis/columns/walk/Walker.h"
#include "rules/analysis/effects/Syntax.h"

using namespace clang;
using llvm::StringRef;

namespace tma::analysis::columns {
namespace {

void addFactors(const Expr *E, std::vector<const Expr *> &Factors) {
  const auto *Product = dyn_cast<BinaryOperator>(E->IgnoreParenImpCasts());
  // A narrower product must wrap as it did.
  if (Product && Product->getOpcode() == BO_Mul &&
      llvm::any_of(std::array{Product->getLHS(), Product->getRHS()},
                   [](const Expr *Side) {
                     bool HasSize = false;
                     forEachStmt(Side, [&](const Stmt *S) {
                       HasSize |= isa<UnaryExprOrTypeTraitExpr>(S);
                     });
                     return HasSize;
                   })) {
    addFactors(Product->getLHS(), Factors);
    addFactors(Product->getRHS(), Factors);
  } else {
    Factors.push_back(E);
  }
}

} // namespace

const UnaryExprOrTypeTraitExpr *asSizeof(const Expr *E) {
  const auto *Size = dyn_cast<UnaryExprOrTypeTraitExpr>(E->IgnoreParenCasts());
  return Size && Size->getKind() == UETT_SizeOf ? Size : nullptr;
}

std::optional<Code> Walker::lengthOf(const Expr *Array) {
  Array = bare(Array);
  const auto *Name = dyn_cast<DeclRefExpr>(Array);
  const auto *Member = dyn_cast<MemberExpr>(Array);
  const auto *D =
      dyn_cast_or_null<DeclaratorDecl>(Name     ? Name->getDecl()
                                       : Member ? Member->getMemberDecl()
                                                : nullptr);
  const auto Type =
      D ? D->getTypeSourceInfo()->getTypeLoc().getAs<ConstantArrayTypeLoc>()
        : ConstantArrayTypeLoc();
  if (!Type || !Type.getSizeExpr() ||
      kindOf(Type.getElementLoc().getType()) != Kind::Element)
    return std::nullopt;
  const StringRef Text = textOf(Type.getSizeExpr()->getSourceRange(), AST);
  // A macro is the same here as there, unless it is defined anew.
  const SourceLocation Length = Type.getSizeExpr()->getBeginLoc();
  const auto IsRedefinedIn = [&](SourceLocation Loc) {
    return SM.getBufferData(SM.getFileID(SM.getExpansionLoc(Loc)))
        .contains("undef");
  };
  if (Length.isMacroID() && isValidAsciiIdentifier(Text) &&
      usesIn(Type.getSizeExpr()).empty() &&
      !isa<BinaryOperator, ConditionalOperator>(
          Type.getSizeExpr()->IgnoreImplicit()) &&
      !IsRedefinedIn(Length) && !IsRedefinedIn(Array->getBeginLoc()))
    return Text.str();
  return llvm::utostr(
      AST.getAsConstantArrayType(Type.getType())->getZExtSize());
}

std::optional<Code> Walker::countIn(const Expr *Bytes) {
  std::vector<const Expr *> Factors;
  addFactors(Bytes, Factors);
  const auto Size = llvm::find_if(Factors, [&](const Expr *Each) {
    return asSizeof(Each) &&
           llvm::is_contained({Kind::Element, Kind::Array},
                              kindOf(asSizeof(Each)->getTypeOfArgument()));
  });
  if (Size == Factors.end())
    return std::nullopt;
  const UnaryExprOrTypeTraitExpr *Unit = asSizeof(*Size);
  Factors.erase(Size);
  if (kindOf(Unit->getTypeOfArgument()) == Kind::Array)
    return Factors.empty() && !Unit->isArgumentType()
               ? lengthOf(Unit->getArgumentExpr())
               : std::nullopt;
  for (const Expr *Each : Factors)
    walk(Each);
  if (Factors.size() <= 1)
    return Factors.empty() ? "1" : code(Factors.front()->IgnoreParenImpCasts());
  Code Product = "(size_t)" + operand(Factors.front());
  for (const Expr *Each : llvm::drop_begin(Factors))
    Product = Product + " * " + operand(Each);
  return Product;
}

/// The pointer to elements that a `void *` or a `char *` was made from.
const Expr *Walker::pointerIn(const Expr *Argument) const {
  for (const Expr *E = bare(Argument);;
       E = bare(cast<CastExpr>(E)->getSubExpr())) {
    if (kindOf(E) == Kind::Pointer)
      return E;
    if (!isa<CastExpr>(E) || cast<CastExpr>(E)->getCastKind() != CK_BitCast)
      return nullptr;
  }
}

void Walker::replaceWhole(const Slot &If, const Expr *E, const Code &New) {
  Skipped.insert(E);
  // A macro such as NEW(T, N) is replaced as a whole, with its parentheses.
  while (!regionOf(E->getSourceRange()) &&
         isa_and_nonnull<ParenExpr, ImplicitCastExpr>(Parents.lookup(E)))
    E = cast<Expr>(Parents.lookup(E));
  rewrite(If, E->getSourceRange(), New, Edits::Use);
}

bool Walker::visitMemoryCall(const CallExpr &Call) {
  const StringRef Name = libraryName(Call.getDirectCallee());
  if (Name == "posix_memalign")
    return visitAlignedAllocation(Call);
  const bool Copies = Name == "memcpy" || Name == "memmove";
  if (!Copies && !llvm::is_contained({"free", "memset", "qsort"}, Name))
    return false;
  const Expr *First = pointerIn(Call.getArg(0));
  const Expr *Second = Copies ? pointerIn(Call.getArg(1)) : First;
  if (!First || !Second || (slotOf(First).empty() && slotOf(Second).empty()))
    return false;
  const Slot Of = slotOf(slotOf(First).empty() ? Second : First);
  if (Name == "free") {
    accept(First);
    rewrite(Of, Call.getArg(0)->getSourceRange(),
            (ownerOf(First) == Part::ConstPtr && IsCxx ? "(void *)" : "") +
                operand(First) + firstColumn(),
            Edits::Around);
    return true;
  }
  const std::optional<llvm::APSInt> Filler =
      Name == "memset" ? Call.getArg(1)->getIntegerConstantExpr(AST)
                       : std::nullopt;
  if (!isDiscarded(&Call) ||
      (Name == "memset" && !(Filler && Filler->isZero())) ||
      (Name == "qsort" && !asSizeof(Call.getArg(2))))
    return false;
  std::optional<Code> Count = countIn(Call.getArg(2));
  if (!Count)
    return false;
  if (Name == "qsort") {
    Count = code(Call.getArg(1)) + ", " + code(Call.getArg(3));
    walk(Call.getArg(1));
    checkComparison(Of, Call.getArg(3));
    walk(Call.getArg(3));
  }
  Code Pointers = code(First);
  bindPointer(Of, First->getType(), First);
  walk(First);
  if (Copies) {
    bindPointer(Of, Second->getType(), Second);
    walk(Second);
    Pointers = Pointers + ", " + code(Second);
  }
  Skipped.insert(&Call);
  rewrite(Of, Call.getSourceRange(),
          qualifier() +
              functionCode(Copies             ? "copy"
                           : Name == "memset" ? "zero"
                                              : "qsort") +
              "(" + Pointers + ", " + *Count + ")");
  return true;
}

/// qsort works on a copy, so its callback must go by values alone.
void Walker::checkComparison(const Slot &Of, const Expr *Callback) {
  const std::vector<const FunctionDecl *> Targets =
      targetsOf(Callback->IgnoreParenCasts());
  if (Targets.empty())
    return block(Of, Callback->getSourceRange(),
                 "which function compares the elements is not known");
  const FunctionDecl &Compare = *Targets.front();
  blockWithout(Of, "blind " + keyOf(Compare), Callback->getSourceRange(),
               "this function may look at the addresses of the elements, or "
               "at the array, while a copy is being sorted");
}

/// Vouches for a function that qsort could call on a copy of an array.
void Walker::vouchForComparison(const FunctionDecl &Function) {
  if (Function.getNumParams() != 2 ||
      !Function.doesThisDeclarationHaveABody() ||
      !Function.getParamDecl(0)->getType()->isPointerType())
    return;
  const Reach During(Function.getBody(), *this);
  if (During.IsComplete && llvm::none_of(During.Code, [&](const Stmt *S) {
        const auto *Binary = dyn_cast<BinaryOperator>(S);
        const auto *Cast = dyn_cast<CastExpr>(S);
        const auto *Name = dyn_cast<DeclRefExpr>(S);
        const auto *Global =
            Name ? dyn_cast<VarDecl>(Name->getDecl()) : nullptr;
        const auto IsAddress = [&](const Expr *E) {
          return isCursor(E) || E->getType()->isVoidPointerType();
        };
        return (Binary && !Binary->isAssignmentOp() &&
                IsAddress(Binary->getLHS())) ||
               (Cast && Cast->getCastKind() == CK_PointerToIntegral) ||
               (Global && Global->hasGlobalStorage() &&
                !Global->getType()->isArithmeticType() &&
                !Global->getType().isConstQualified());
      }))
    Known.Seeds.insert("blind " + keyOf(Function));
}

/// `sizeof Ps / sizeof Ps[0]`
bool Walker::visitLength(const BinaryOperator &Quotient) {
  const UnaryExprOrTypeTraitExpr *All = asSizeof(Quotient.getLHS());
  const UnaryExprOrTypeTraitExpr *One = asSizeof(Quotient.getRHS());
  if (Quotient.getOpcode() != BO_Div || !All || !One || All->isArgumentType() ||
      kindOf(All->getArgumentExpr()) != Kind::Array ||
      kindOf(One->getTypeOfArgument()) != Kind::Element ||
      Quotient.getLHS()->IgnoreParens() != All ||
      Quotient.getRHS()->IgnoreParens() != One)
    return false;
  const std::optional<Code> Length = lengthOf(All->getArgumentExpr());
  if (Length)
    replaceWhole(slotOf(All->getArgumentExpr()), &Quotient,
                 "(size_t)" + *Length);
  return Length.has_value();
}

void Walker::visitSize(const UnaryExprOrTypeTraitExpr &Size) {
  if (Size.isArgumentType())
    return;
  const Expr *Operand = Size.getArgumentExpr();
  const Code One = "sizeof(" + qualifier() + Form.Spelling + ")";
  if (Size.getKind() != UETT_SizeOf)
    return;
  if (kindOf(Operand) == Kind::Element)
    return replaceWhole(slotOf(Operand), &Size, One);
  if (kindOf(Operand) == Kind::Array)
    if (const std::optional<Code> Length = lengthOf(Operand))
      replaceWhole(slotOf(Operand), &Size, "(" + *Length + " * " + One + ")");
  // The length of a row of pointers.
  if (kindOf(Operand) == Kind::Pointer && slotOf(Operand) == Unnamed)
    accept(Operand);
}

} // namespace tma::analysis::columns
