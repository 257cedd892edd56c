// Where arrays on the heap come from. In the style of C, all columns share one
// block, so that it fails and is freed as a whole.
#include "rules/analysis/columns/walk/Reach.h"
#include "rules/analysis/columns/walk/Walker.h"
#include "rules/analysis/effects/Syntax.h"

using namespace clang;
using llvm::StringRef;

namespace tma::analysis::columns {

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

} // namespace tma::analysis::columns
