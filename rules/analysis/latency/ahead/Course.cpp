#include "rules/analysis/latency/ahead/Course.h"

#include "rules/analysis/effects/Syntax.h"

using namespace clang;
using namespace tma::arrays;
using namespace tma::analysis;

namespace tma::latency {
namespace {

constexpr int64_t MaxStep = 1024;

/// A built-in operator, or the library's for iterators.
struct Operation {
  std::string Name;
  const Expr *Left = nullptr, *Right = nullptr;
  bool IsPostfix = false;

  static Operation of(const Expr *E) {
    E = bare(E);
    if (const auto *Rewritten = dyn_cast<CXXRewrittenBinaryOperator>(E)) {
      const auto Form = Rewritten->getDecomposedForm();
      return {Rewritten->getOpcodeStr().str(), Form.LHS, Form.RHS};
    }
    if (const auto *Binary = dyn_cast<BinaryOperator>(E))
      return {Binary->getOpcodeStr().str(), Binary->getLHS(), Binary->getRHS()};
    if (const auto *Unary = dyn_cast<UnaryOperator>(E))
      return {Unary->getOpcodeStr(Unary->getOpcode()).str(),
              Unary->getSubExpr(), nullptr, Unary->isPostfix()};
    const auto *Operator = dyn_cast<CXXOperatorCallExpr>(E);
    if (!Operator || !Call::of(E)->IsLibrary)
      return {};
    return {Call::of(E)->Name, Operator->getArg(0),
            Operator->getNumArgs() > 1 ? Operator->getArg(1) : nullptr};
  }
};

const Expr *conditionOf(const Stmt *Loop) {
  if (const auto *For = dyn_cast<ForStmt>(Loop))
    return For->getConditionVariable() ? nullptr : For->getCond();
  const auto *While = dyn_cast<WhileStmt>(Loop);
  return While && !While->getConditionVariable() ? While->getCond() : nullptr;
}

bool runsOnceAnIteration(const Stmt *Update, const Stmt *Loop,
                         const Program &Code) {
  const Stmt *Body = bodyOf(Loop);
  const Stmt *S = Update;
  for (const Stmt *Parent; (Parent = Code.parentOf(S)) != Loop &&
                           !(Parent == Body && isa<CompoundStmt>(Body));
       S = Parent) {
    const auto *Binary = dyn_cast<BinaryOperator>(Parent);
    if (!isa<Expr, DeclStmt>(Parent) ||
        isa<AbstractConditionalOperator, UnaryExprOrTypeTraitExpr>(Parent) ||
        (Binary && Binary->isLogicalOp()))
      return false;
  }
  if (!Code.encloses(Body, S))
    return true;
  bool IsSkipped = false;
  for (const Stmt *Earlier : statementsOf(Body)) {
    Code.forEach(Earlier, [&](const Stmt *Part) {
      IsSkipped |= isa<ContinueStmt>(Part) && ownerOf(Part, Code) == Loop;
    });
    if (Earlier == S)
      break;
  }
  return !IsSkipped;
}

/// What a variable that never changes stands for, if it is declared in \p
/// Scope.
const Expr *meaningOf(const Expr *E, const Stmt *Scope, Workspace &All) {
  const VarDecl *Var = variableOf(E);
  if (!Var || !Var->getInit() || !All.Code.encloses(Scope, Var->getInit()))
    return bare(E);
  const Changes &Made = All.values().changesTo(All.Code.entity(Var));
  return Made.Escapes || !Made.Writes.empty()
             ? bare(E)
             : meaningOf(Var->getInit(), Scope, All);
}

} // namespace

llvm::SmallVector<const Stmt *> statementsOf(const Stmt *S) {
  if (const auto *Block = dyn_cast<CompoundStmt>(S))
    return {Block->body_begin(), Block->body_end()};
  return {S};
}

std::optional<int64_t> stepOf(const Expr *Update, const Program &Code) {
  Operation Op = Operation::of(Update);
  if (Op.Name == "++" || Op.Name == "--")
    return Op.Name == "++" ? 1 : -1;
  if (Op.Name == "=" && variableOf(Op.Left) && Operation::of(Op.Right).Right &&
      variableOf(Operation::of(Op.Right).Left) == variableOf(Op.Left)) {
    Op = Operation::of(Op.Right);
    Op.Name += "=";
  }
  Expr::EvalResult Amount;

  if ((Op.Name != "+=" && Op.Name != "-=") ||
      !Op.Right->EvaluateAsInt(Amount, Code.contextOf(Update)))
    return std::nullopt;
  const int64_t Size = Amount.Val.getInt().tryExtValue().value_or(0);
  if (Size <= 0 || Size > MaxStep)
    return std::nullopt;
  return Op.Name == "+=" ? Size : -Size;
}

std::vector<const Stmt *> writesIn(const ValueDecl *Var, const Stmt *Within,
                                   Workspace &All) {
  const auto *For = dyn_cast<ForStmt>(Within);
  std::vector<const Stmt *> Found;
  for (const Stmt *Write : llvm::make_first_range(
           All.values().changesTo(All.Code.entity(Var)).Writes))
    if (All.Code.encloses(Within, Write) &&
        !(For && For->getInit() && All.Code.encloses(For->getInit(), Write)))
      Found.push_back(Write);
  return Found;
}

const Cursor *Course::find(const ValueDecl *Var) const {
  const auto Found = std::ranges::find(Cursors, Var, &Cursor::Var);
  return Found == Cursors.end() ? nullptr : &*Found;
}

std::optional<Course> Course::of(const Stmt *Loop, Workspace &All) {
  const Program &Code = All.Code;
  const ASTContext &AST = Code.contextOf(Loop);
  Course Result;
  for (const DeclRefExpr *Use : usesIn(Loop)) {
    const VarDecl *Var = variableOf(Use);
    const QualType Type = Var->getType();
    const bool CanMove =
        Type->isPointerType() || isContiguousIterator(Type) ||
        (Type->isIntegerType() && !AST.isPromotableIntegerType(Type) &&
         !Type->isEnumeralType());
    if (Result.find(Var) || !CanMove || !Var->hasLocalStorage() ||
        Type.isVolatileQualified() ||
        isWithin(Var->getLocation(), bodyOf(Loop), AST.getSourceManager()) ||
        All.values().changesTo(Code.entity(Var)).Escapes)
      continue;
    const std::vector<const Stmt *> Writes = writesIn(Var, Loop, All);
    if (Writes.size() == 1 && runsOnceAnIteration(Writes.front(), Loop, Code))
      if (const auto Step = stepOf(cast<Expr>(Writes.front()), Code))
        Result.Cursors.push_back({Var, *Step, cast<Expr>(Writes.front())});
  }
  if (isa<CXXForRangeStmt>(Loop))
    return Result;

  const Expr *Test = conditionOf(Loop);
  if (!Test)
    return std::nullopt;
  const auto Bounds = [&](const Expr *Comparison) {
    Operation Op = Operation::of(Comparison);
    if (Op.Name == "--" || variableOf(Comparison))
      Op = {"!=", Comparison};
    constexpr std::array Relations{BO_LT, BO_LE, BO_GT, BO_GE, BO_NE};
    const auto *Found = std::ranges::find(Relations, Op.Name, [](auto Kind) {
      return BinaryOperator::getOpcodeStr(Kind);
    });
    if (Found == Relations.end())
      return false;
    Result.Relation = *Found;
    if (Op.Right && !Result.find(variableOf(Op.Left)) &&
        Result.find(variableOf(Op.Right))) {
      std::swap(Op.Left, Op.Right);
      Result.Relation = BinaryOperator::reverseComparisonOp(*Found);
    }
    const Operation Counted = Operation::of(Op.Left);
    const auto *Margin = Counted.Name == "+" && Counted.Right
                             ? dyn_cast<IntegerLiteral>(bare(Counted.Right))
                             : nullptr;
    const bool HasMargin =
        Margin && Margin->getValue().ule(MaxStep) && *Found == BO_LT;
    Result.Margin = HasMargin ? Margin->getValue().getSExtValue() : 0;
    const bool CountsDown = Counted.Name == "--" && Counted.IsPostfix;
    const Cursor *Moved = Result.find(
        variableOf(CountsDown || HasMargin ? Counted.Left : Op.Left));
    if (!Moved || (Result.Relation == BO_NE && std::abs(Moved->Step) != 1))
      return false;
    if (Result.Relation == BO_NE)
      Result.Relation = Moved->Step > 0 ? BO_LT : BO_GT;
    if ((Moved->Step > 0) !=
            (Result.Relation == BO_LT || Result.Relation == BO_LE) ||
        (CountsDown && Result.Relation != BO_GT) ||
        (!Op.Right &&
         (Moved->Step > 0 || !Moved->Var->getType()->isIntegerType())))
      return false;
    // The body of `while (n-- > 0)` sees the values down to the bound itself.
    Result.Relation = CountsDown ? BO_GE : Result.Relation;
    Result.Bounded = Moved->Var;
    Result.Bound = Op.Right;
    return true;
  };
  if (const Operation Both = Operation::of(Test); Both.Name == "&&")
    Result.OtherTest = Bounds(Both.Left)    ? Both.Right
                       : Bounds(Both.Right) ? Both.Left
                                            : nullptr;
  else
    Bounds(Test);
  if (!Result.Bounded)
    return std::nullopt;
  if (const auto *For = dyn_cast<ForStmt>(Loop); For && For->getInit()) {
    const auto *Assign = dyn_cast<BinaryOperator>(For->getInit());
    if (Code.encloses(For->getInit(), Result.Bounded->getInit()))
      Result.Start = Result.Bounded->getInit();
    else if (Assign && Assign->getOpcode() == BO_Assign &&
             variableOf(Assign->getLHS()) == Result.Bounded)
      Result.Start = Assign->getRHS();
  }
  return Result;
}

std::optional<Chain> Chain::of(const Stmt *Inner, Workspace &All) {
  const Program &Code = All.Code;
  const auto *Outer = dyn_cast_or_null<ForStmt>(Code.loopAround(Inner));
  if (!Outer || !llvm::is_contained(statementsOf(Outer->getBody()), Inner) ||
      jumpOutOf(Outer->getBody(), Code) || earlyEndOf(Inner, Code))
    return std::nullopt;
  const auto CountsUp = [&](const std::optional<Course> &Loop) {
    return Loop && Loop->Bound && !Loop->OtherTest && Loop->Margin == 0 &&
           Loop->Relation == BO_LT && Loop->find(Loop->Bounded)->Step == 1 &&
           Loop->Bounded->getType()->isIntegerType();
  };
  const std::optional<Course> Rows = Course::of(Outer, All),
                              Row = Course::of(Inner, All);
  if (!CountsUp(Rows) || !CountsUp(Row) || !Row->Start ||
      Code.encloses(Outer->getBody(), Rows->find(Rows->Bounded)->Update))
    return std::nullopt;
  const Expr *End = meaningOf(Row->Bound, Outer->getBody(), All);
  const std::optional<Subscript> Last = Subscript::of(End);
  const auto First =
      Subscript::of(meaningOf(Row->Start, Outer->getBody(), All));
  if (!First || !Last || !First->Index || !Last->Index ||
      variableOf(First->Index) != Rows->Bounded)
    return std::nullopt;
  const Operation Next = Operation::of(Last->Index);
  const ASTContext &AST = Code.contextOf(Inner);
  llvm::FoldingSetNodeID Ours, Theirs;
  First->Base->Profile(Ours, AST, /*Canonical=*/true);
  Last->Base->Profile(Theirs, AST, /*Canonical=*/true);
  if (Ours != Theirs || Next.Name != "+" || !Next.Right ||
      variableOf(Next.Left) != Rows->Bounded ||
      Next.Right->getIntegerConstantExpr(AST).value_or(llvm::APSInt::get(0)) !=
          1)
    return std::nullopt;
  return Chain{Outer, End, Rows->Bound};
}

} // namespace tma::latency
