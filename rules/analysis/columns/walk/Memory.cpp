// Allocation, sizeof, and the functions of the C library that work on bytes.
#include "rules/analysis/columns/walk/Reach.h"
#include "rules/analysis/columns/walk/Walker.h"
#include "rules/analysis/effects/Syntax.h"

using namespace clang;
using llvm::StringRef;

namespace tma::analysis::columns {
namespace {

const UnaryExprOrTypeTraitExpr *asSizeof(const Expr *E) {
  const auto *Size = dyn_cast<UnaryExprOrTypeTraitExpr>(E->IgnoreParenCasts());
  return Size && Size->getKind() == UETT_SizeOf ? Size : nullptr;
}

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

bool Walker::visitAllocation(const CastExpr &Cast) {
  const auto *Call = dyn_cast<CallExpr>(Cast.IgnoreParenCasts());
  const FunctionDecl *Callee = Call ? Call->getDirectCallee() : nullptr;
  const StringRef Name = libraryName(Callee);
  if (kindOf(&Cast) == Kind::Pointer && Callee && !isInLibrary(*Callee))
    return visitOwnAllocation(Cast, *Call);
  if (kindOf(&Cast) != Kind::Pointer ||
      !llvm::is_contained({"malloc", "calloc", "realloc", "aligned_alloc"},
                          Name))
    return false;
  const Slot Of = slotOf(&Cast);
  const Expr *Bytes = Call->getArg(Call->getNumArgs() - 1);
  const Expr *Times = Name == "calloc" ? Call->getArg(0) : nullptr;
  const Expr *Old = Name == "realloc" ? pointerIn(Call->getArg(0)) : nullptr;
  if (Name == "realloc" && !Old)
    return false;
  if (Times && asSizeof(Times))
    std::swap(Times, Bytes);
  std::optional<Code> Count = countIn(Bytes);
  const bool IsOne =
      asSizeof(Bytes) && Count &&
      kindOf(asSizeof(Bytes)->getTypeOfArgument()) == Kind::Element;
  if (IsOne && !Times && !Old)
    block(Of, Cast.getSourceRange(),
          "this allocates a lone record, which has no columns");
  if (!Count) {
    walk(Bytes);
    Count = operand(Bytes) + " / sizeof(" + qualifier() + Form.Spelling + ")";
  }
  if (Times) {
    walk(Times);
    Count = IsOne ? code(Times) : operand(Times) + " * (" + *Count + ")";
  }
  if (Old) {
    bindPointer(Of, Old->getType(), Old);
    walk(Old);
  }
  constexpr unsigned MallocAlignment = 16;
  for (const FieldDecl *Field :
       Tag->getDefinition() ? Tag->getDefinition()->fields() : Tag->fields())
    if (AST.getTypeAlignInChars(Field->getType()).getQuantity() >
        MallocAlignment)
      block(Of, Field->getLocation(),
            "this field needs more alignment than malloc gives");
  Explained.insert(&Cast);
  replaceWhole(Of, &Cast,
               qualifier() +
                   (Old ? functionCode("realloc") + "(" + code(Old) + ", "
                        : functionCode("alloc") + "(") +
                   *Count + ")");
  return true;
}

/// `xmalloc(N * sizeof(T))` goes on allocating, but for the columns.
bool Walker::visitOwnAllocation(const CastExpr &Cast, const CallExpr &Call) {
  const FunctionDecl &Callee = *Call.getDirectCallee();
  const auto Size = llvm::find_if(Call.arguments(), [&](const Expr *Each) {
    return countIn(Each).has_value();
  });
  if (Size == Call.arg_end() ||
      !llvm::all_of(Call.arguments(), [&](const Expr *Each) {
        return isPure(Each) && kindOf(Each->IgnoreParenCasts()) == Kind::None;
      }))
    return false;
  // As in calloc, the count may be an argument of its own.
  const Expr *Times = Call.getNumArgs() == 2 && asSizeof(*Size)
                          ? Call.getArg(Size == Call.arg_begin() ? 1 : 0)
                          : nullptr;
  const Code Count = Times ? code(Times) : *countIn(*Size);
  Code Arguments = "";
  for (const Expr *Each : Call.arguments())
    Arguments =
        Arguments + (Each == Call.getArg(0) ? "" : ", ") +
        (Each == *Size ? qualifier() + functionCode("bytes") + "(" + Count + ")"
         : Each == Times ? "1"
                         : code(Each));
  const Slot Of = slotOf(&Cast);
  Known.Followed.emplace(Of, nameOf(Callee));
  blockWithout(
      Of, (Times ? "allocates by count " : "allocates ") + keyOf(Callee),
      Call.getSourceRange(),
      "'" + nameOf(Callee) + "' may do more with the size than to allocate it");
  if (!Times && asSizeof(*Size))
    block(Of, Cast.getSourceRange(),
          "this allocates a lone record, which has no columns");

  Explained.insert(&Cast);
  replaceWhole(Of, &Cast,
               qualifier() + functionCode("place") + "(" + nameOf(Callee) +
                   "(" + Arguments + "), " + Count + ")");
  return true;
}

/// Vouches for a function that passes its parameters on to malloc or calloc,
/// and does nothing else unless that fails.
void Walker::vouchForAllocator(const FunctionDecl &Function) {
  const auto *Body = dyn_cast_or_null<CompoundStmt>(Function.getBody());
  if (!Body || !Function.getReturnType()->isPointerType() ||
      Body->size() == 0 || !isa<ReturnStmt>(Body->body_back()))
    return;
  StringRef Source;
  bool IsIdle = true;
  for (const Stmt *Each : Body->body()) {
    const auto *Check = dyn_cast<IfStmt>(Each);
    const bool Fails =
        Check && !Check->getElse() &&
        llvm::any_of(Reach(Check->getThen(), *this).Code, [](const Stmt *S) {
          const auto *Call = dyn_cast<CallExpr>(S);
          return isa<CXXThrowExpr>(S) ||
                 (Call && Call->getDirectCallee() &&
                  Call->getDirectCallee()->isNoReturn());
        });
    forEachStmt(Fails ? Check->getCond() : Each, [&](const Stmt *S) {
      const auto *Call = dyn_cast<CallExpr>(S);
      const VarDecl *Named =
          isa<DeclRefExpr>(S) ? variableOf(cast<Expr>(S)) : nullptr;
      const auto *Binary = dyn_cast<BinaryOperator>(S);
      IsIdle &= !(Call && !Source.empty()) &&
                !(Named && !Named->hasLocalStorage()) &&
                !(Binary && !Fails &&
                  !(Binary->getOpcode() == BO_Assign &&
                    variableOf(Binary->getLHS())));
      if (Call)
        Source = libraryName(Call->getDirectCallee()).empty()
                     ? "?"
                     : libraryName(Call->getDirectCallee());
    });
  }
  if (IsIdle && (Source == "malloc" || Source == "calloc"))
    Known.Seeds.insert((Source == "calloc" && Function.getNumParams() == 2
                            ? "allocates by count "
                            : "allocates ") +
                       keyOf(Function));
}

/// `posix_memalign((void **)&Ps, Alignment, Bytes)`
bool Walker::visitAlignedAllocation(const CallExpr &Call) {
  const auto *Address =
      dyn_cast<UnaryOperator>(Call.getArg(0)->IgnoreParenCasts());
  if (!Address || Address->getOpcode() != UO_AddrOf ||
      kindOf(Address->getSubExpr()) != Kind::Pointer || !isPure(Address) ||
      !isPure(Call.getArg(1)))
    return false;
  const std::optional<Code> Count = countIn(Call.getArg(2));
  if (!Count)
    return false;
  const Expr *Pointer = Address->getSubExpr();
  accept(Pointer);
  walk(Pointer);
  replaceWhole(slotOf(Pointer), &Call,
               qualifier() + functionCode("memalign") + "(&" +
                   operand(Pointer) + ", " + *Count + ")");
  return true;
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

void Walker::visitNew(const CXXNewExpr &New) {
  const std::optional<const Expr *> Count = New.getArraySize();
  const auto *List = dyn_cast_or_null<InitListExpr>(New.getInitializer());
  if (kindOf(&New) != Kind::Pointer || !Count ||
      New.getNumPlacementArgs() != 0 ||
      isa<CXXMethodDecl>(New.getOperatorNew()) ||
      (List && List->getNumInits() != 0))
    return;
  Explained.insert(&New);
  walk(*Count);
  replaceWhole(slotOf(&New), &New,
               qualified(Part::Ptr) + "::allocate(" + code(*Count) + ")");
  need(slotOf(&New), Part::Ptr, "allocate");
}

void Walker::visitDelete(const CXXDeleteExpr &Delete) {
  const Expr *Pointer = Delete.getArgument();
  if (kindOf(Pointer) != Kind::Pointer || !Delete.isArrayFormAsWritten())
    return;
  accept(Pointer);
  rewrite(slotOf(Pointer), Delete.getSourceRange(),
          operand(Pointer) + memberCode(ownerOf(Pointer), "release") + "()");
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
