#include "rules/analysis/arithmetic/Course.h"

#include "rules/analysis/nest/Names.h"
#include "rules/analysis/rewrite/Bodies.h"

using namespace clang;
using llvm::formatv;

namespace tma::arithmetic {
namespace {

struct Comparison {
  BinaryOperatorKind Op;
  const Expr *Left, *Right;
};

std::optional<Comparison> comparisonIn(const Expr *E) {
  E = E->IgnoreImplicit()->IgnoreParens();
  if (const auto *Binary = dyn_cast<BinaryOperator>(E))
    return Comparison{Binary->getOpcode(), Binary->getLHS(), Binary->getRHS()};
  if (const auto *Rewritten = dyn_cast<CXXRewrittenBinaryOperator>(E))
    return Comparison{Rewritten->getOperator(), Rewritten->getLHS(),
                      Rewritten->getRHS()};
  const auto *Call = dyn_cast<CXXOperatorCallExpr>(E);
  if (!Call || !Call->isComparisonOp())
    return std::nullopt;
  return Comparison{BinaryOperator::getOverloadedOpcode(Call->getOperator()),
                    Call->getArg(0), Call->getArg(1)};
}

std::optional<int64_t> smallConstant(const Expr *E, const ASTContext &AST) {
  Expr::EvalResult Number;
  if (!E->EvaluateAsInt(Number, AST) || !Number.Val.getInt().isSignedIntN(16) ||
      Number.Val.getInt().isNegative())
    return std::nullopt;
  return Number.Val.getInt().getExtValue();
}

/// What a loop's increment, which may be a list, adds to a variable; else 0.
int64_t stepOf(const Expr *E, const VarDecl *Counter, const ASTContext &AST) {
  E = E->IgnoreImplicit()->IgnoreParens();
  if (const auto *List = dyn_cast<BinaryOperator>(E); List && List->isCommaOp())
    return stepOf(List->getLHS(), Counter, AST) +
           stepOf(List->getRHS(), Counter, AST);
  if (const auto *Call = dyn_cast<CXXOperatorCallExpr>(E))
    return Call->getOperator() == OO_PlusPlus &&
           variableOf(Call->getArg(0)) == Counter;
  const Expr *Target = assignmentTarget(E);
  if (!Target || variableOf(Target) != Counter)
    return 0;
  if (const auto *Unary = dyn_cast<UnaryOperator>(E))
    return Unary->isIncrementOp() ? 1 : -1;
  // A named step may be another in the next build.
  const auto *Assign = cast<BinaryOperator>(E);
  const int Sign = (Assign->getOpcode() == BO_AddAssign) -
                   (Assign->getOpcode() == BO_SubAssign);
  return isa<IntegerLiteral>(Assign->getRHS()->IgnoreParenImpCasts())
             ? Sign * smallConstant(Assign->getRHS(), AST).value_or(0)
             : 0;
}

/// The `i` in `i` or `i + 1`.
const VarDecl *counterIn(const Expr *E, const ASTContext &AST) {
  E = E->IgnoreUnlessSpelledInSource()->IgnoreParenImpCasts();
  const auto *Sum = dyn_cast<BinaryOperator>(E);
  return Sum && Sum->getOpcode() == BO_Add && smallConstant(Sum->getRHS(), AST)
             ? variableOf(Sum->getLHS())
             : variableOf(E);
}

std::optional<Course> courseOfFor(const ForStmt &For, const HotLoop &Loop,
                                  NestEdit &Change, unsigned BlockSize) {
  const ASTContext &AST = Loop.AST;
  const SourceText &Text = Change.Text;
  const std::optional<Comparison> Test =
      For.getCond() ? comparisonIn(For.getCond()) : std::nullopt;
  const VarDecl *Counter = Test ? counterIn(Test->Left, AST) : nullptr;
  if (!Counter || !For.getInc() || For.getConditionVariable())
    return std::nullopt;
  const QualType Type = Counter->getType(), Compared = Test->Left->getType();
  const bool IsNumber = Type->isBuiltinType() && Type->isIntegerType() &&
                        !AST.isPromotableIntegerType(Type) &&
                        Compared->isIntegerType();
  const int64_t Step = stepOf(For.getInc(), Counter, AST);
  const bool Approaches =
      Test->Op == BO_NE || (Step > 0 ? Test->Op == BO_LT || Test->Op == BO_LE
                                     : Test->Op == BO_GT || Test->Op == BO_GE);
  if (Step == 0 || !Approaches || countUses(Counter, For.getInc()) != 1 ||
      Type.isVolatileQualified() ||
      !(IsNumber || (isFlatIterator(Type) && Step > 0 &&
                     isFlatIterator(Test->Right->getType()))) ||
      !Loop.Vars.isLocal(Counter) || !Loop.holdsStill(Test->Right) ||
      !(Loop.Vars.isUnaliased(Counter)
            ? Loop.onlyReads(Counter, For.getBody())
            : Loop.onlyReads(Counter, Loop.Where.Function->getBody(),
                             For.getInc())))
    return std::nullopt;

  Course Result;
  const std::optional<Span> Inc = Text.spanOf(For.getInc()->getSourceRange());
  const std::optional<Span> Init =
      For.getInit() ? Text.statement(For.getInit()) : std::nullopt;
  if (For.getInit() && !Init)
    return std::nullopt;
  if (Init)
    Result.Start = {Text.code(*Init)};
  if (const auto *Declaration = dyn_cast_or_null<DeclStmt>(For.getInit()))
    for (const Decl *D : Declaration->decls())
      if (const auto *Named = dyn_cast<NamedDecl>(D))
        Result.Names.push_back(Named->getNameAsString());
  Result.Rest =
      Text.code(Change.Whole, Init ? Touchups{{*Init, ";"}} : Touchups());

  Speller Spell(Loop.Nest, Text);
  std::string Low = Spell.operand(Test->Left);
  std::string High = Spell.operand(Test->Right);
  if (Step < 0)
    std::swap(Low, High);
  if (!Inc || Spell.hasFailed())
    return std::nullopt;
  Result.Step = Text.code(*Inc);
  const int64_t Stride = std::abs(Step) * BlockSize;
  const auto [Started, First] = counterOf(For);
  const Expr *Lowest = Step < 0             ? Test->Right
                       : Started == Counter ? First
                                            : nullptr;
  const auto *Literal =
      Lowest ? dyn_cast<IntegerLiteral>(Lowest->IgnoreParenImpCasts())
             : nullptr;
  if (IsNumber && Literal && Literal->getValue() == 0 &&
      variableOf(Test->Left) && Test->Op != BO_NE) {
    Result.Blocks = formatv("{0} / {1}", High, Stride);
    return Result;
  }
  // From far below zero, a signed distance could overflow.
  const std::string Distance =
      Compared->isSignedIntegerType() && !Literal
          ? Spell.cast(
                AST.getCorrespondingUnsignedType(plain(Compared)).getAsString(),
                High)
          : High;
  Result.Blocks =
      formatv("{0} < {1} ? ({2} - {0}) / {3} : 0", Low, High, Distance, Stride);
  return Result;
}

std::optional<Course> courseOfRange(const CXXForRangeStmt &For,
                                    const HotLoop &Loop, NestEdit &Change,
                                    unsigned BlockSize) {
  SourceText &Text = Change.Text;
  const Expr *Range = For.getRangeInit();
  const auto *Begin = cast<VarDecl>(For.getBeginStmt()->getSingleDecl());
  const auto *End = cast<VarDecl>(For.getEndStmt()->getSingleDecl());
  const bool IsArray = Range->getType()->isConstantArrayType();
  const std::optional<Span> Written = Text.spanOf(Range->getSourceRange());
  const std::optional<Span> Declared =
      Text.spanOf({For.getLoopVariable()->getBeginLoc(), For.getColonLoc()});
  bool HasMembers = false;
  forEachStmt(Begin->getInit(),
              [&](const Stmt *S) { HasMembers |= isa<CXXMemberCallExpr>(S); });
  if (For.getInit() || !Written || !Declared ||
      !isFlatIterator(Begin->getType()) ||
      plain(Begin->getType()) != plain(End->getType()) ||
      !(IsArray || HasMembers))
    return std::nullopt;

  Course Result;
  const auto Fresh = [&](llvm::StringRef Stem) {
    return Result.Names.emplace_back(
        Text.freshName(Stem, scopeOf(Loop.Where, Text)));
  };
  std::string Name = Text.code(*Written);
  const auto *Member = dyn_cast<MemberExpr>(Range);
  if (!isa<DeclRefExpr>(Range) && !(Member && Member->isImplicitAccess())) {
    const std::string Kept = Fresh("range");
    Result.Start.push_back(formatv("auto &&{0} = {1};", Kept, Name));
    Name = Kept;
  }
  const std::string It = Fresh("next"), Last = Fresh("last");
  Result.Start.push_back(formatv(
      IsArray ? "auto {0} = &{2}[0];\nconst auto {1} = {0} + sizeof {2} / "
                "sizeof *{2};"
              : "auto {0} = {2}.begin();\nconst auto {1} = {2}.end();",
      It, Last, Name));
  Result.Step = "++" + It;
  Result.Element =
      formatv("{0} = *{1};\n", Text[*Declared].drop_back().rtrim(), It);
  Result.Blocks = formatv("({0} - {1}) / {2}", Last, It, BlockSize);
  Result.Rest = Text.block(formatv("for (; {0} != {1}; ++{0})", It, Last).str(),
                           Result.Element + statementsOf(For, Text));
  return Result;
}

} // namespace

std::optional<Course> courseOf(const HotLoop &Loop, NestEdit &Change,
                               unsigned BlockSize) {
  // Two copies of the body would have two of each static variable.
  bool HasStatic = false;
  forEachStmt(Loop.Where.Node, [&](const Stmt *S) {
    for (const VarDecl *Var : declaredBy(S))
      HasStatic |= Var && Var->isStaticLocal();
  });
  if (HasStatic || Loop.jump(Stmt::BreakStmtClass))
    return std::nullopt;
  if (const auto *For = dyn_cast<ForStmt>(Loop.Where.Node))
    return courseOfFor(*For, Loop, Change, BlockSize);
  const auto *Range = dyn_cast<CXXForRangeStmt>(Loop.Where.Node);
  return Range ? courseOfRange(*Range, Loop, Change, BlockSize) : std::nullopt;
}

} // namespace tma::arithmetic
