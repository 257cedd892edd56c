#include "rules/analysis/arithmetic/Divisions.h"

#include "rules/analysis/effects/Updates.h"

#include "clang/AST/ASTLambda.h"

using namespace clang;

namespace tma::arithmetic {
namespace {

constexpr size_t MaxCallDepth = 6;

class Collector {
public:
  explicit Collector(const Site &Scope)
      : Scope(Scope), AST(Scope.Function->getASTContext()) {}

  std::vector<Division> find(const Site &Hot) {
    Followed.insert(Scope.Function);
    enter(*Scope.Function, Scope.Node);
    if (Hot.isLoop()) {
      for (const Stmt *Part : Hot.Node->children())
        visit(Part);
    } else if (const auto *Algorithm = dyn_cast<CallExpr>(Hot.Node)) {
      for (const Expr *Argument : Algorithm->arguments())
        if (const FunctionDecl *Callee = callOperatorOf(*Argument);
            Callee &&
            !AST.getSourceManager().isInSystemHeader(Callee->getLocation()))
          follow(*Callee, {}, /*IsObjectSteady=*/true);
    } else {
      // Whoever calls this in a loop is likely to pass the same object.
      for (const ParmVarDecl *Parameter : Hot.Function->parameters())
        Parameters[Parameter] =
            Parameter->getType()->isPointerOrReferenceType();
      visit(Hot.Node);
    }
    return std::move(Found);
  }

private:
  struct Frame {
    const FunctionDecl *Function;
    const Stmt *Code;
    bool IsObjectSteady;
  };

  void enter(const FunctionDecl &Function, const Stmt *Code,
             bool IsObjectSteady = true) {
    Frames.push_back({&Function, Code, IsObjectSteady});
    forEachStmt(Code, [&](const Stmt *S) {
      const auto *Operator = dyn_cast<CXXOperatorCallExpr>(S);
      if (const Expr *Target = assignmentTarget(S))
        Changed.push_back(Target);
      else if (Operator && (Operator->isAssignmentOp() ||
                            Operator->getOperator() == OO_PlusPlus))
        Changed.push_back(Operator->getArg(0));
    });
  }

  void follow(const FunctionDecl &Callee,
              llvm::ArrayRef<const Expr *> Arguments, bool IsObjectSteady) {
    if (Frames.size() > MaxCallDepth || !Followed.insert(&Callee).second)
      return;
    for (const auto [Index, Parameter] : llvm::enumerate(Callee.parameters()))
      Parameters[Parameter] =
          Index < Arguments.size() && isSteady(Arguments[Index]);
    enter(Callee, Callee.getBody(), IsObjectSteady);
    visit(Callee.getBody());
    Frames.pop_back();
  }

  bool isSteady(const VarDecl *Var) const {
    if (const auto Known = Parameters.find(Var); Known != Parameters.end())
      return Known->second;
    const bool IsMadeAnew = llvm::any_of(Frames, [&](const Frame &Each) {
      return isWithin(Var->getLocation(), Each.Code, AST.getSourceManager());
    });
    return !IsMadeAnew ||
           (Var->hasInit() && !Var->isCXXForRangeDecl() &&
            !countUses(Var, Var->getInit()) && isSteady(Var->getInit()));
  }

  bool isSteady(const Expr *Whole) const {
    bool Steady = true;
    forEachStmt(Whole, [&](const Stmt *S) {
      const auto *E = dyn_cast<Expr>(S);
      if (!E || !Steady)
        return;
      const auto *Call = dyn_cast<CallExpr>(E);
      const FunctionDecl *Callee = Call ? Call->getDirectCallee() : nullptr;
      const auto *Method = dyn_cast_or_null<CXXMethodDecl>(Callee);
      const auto *Use = dyn_cast<DeclRefExpr>(E);
      Steady =
          !assignmentTarget(E) &&
          (!isa<CXXThisExpr>(E) || Frames.back().IsObjectSteady) &&
          (!Use || (variableOf(Use) ? isSteady(variableOf(Use))
                                    : !isa<BindingDecl>(Use->getDecl()))) &&
          (!Call || (Method && Method->isConst()) ||
           isRepeatable(*Call, *Frames.back().Function)) &&
          llvm::none_of(Changed, [&](const Expr *Target) {
            return areSame(Target, E, AST);
          });
    });
    return Steady;
  }

  void visit(const Stmt *S) {
    // A lambda's body runs where it is called, and a loop is a site itself.
    if (!S || isa<LambdaExpr, UnaryExprOrTypeTraitExpr, ConstantExpr>(S) ||
        (bodyOf(S) && !isa<DoStmt>(S)))
      return;
    for (const Stmt *Child : S->children())
      visit(Child);
    if (const auto *Op = dyn_cast<BinaryOperator>(S))
      consider({Op, Frames.back().Function});
    const FunctionDecl *Callee = ownCallee(S);
    if (!Callee)
      return;
    const auto &Call = *cast<CallExpr>(S);
    llvm::ArrayRef<const Expr *> Arguments(Call.getArgs(), Call.getNumArgs());
    const Expr *Object = nullptr;
    if (const auto *Member = dyn_cast<CXXMemberCallExpr>(S))
      Object = Member->getImplicitObjectArgument();
    else if (isa<CXXOperatorCallExpr>(S) && isa<CXXMethodDecl>(Callee))
      Object = Arguments.consume_front();
    follow(*Callee, Arguments,
           !Object || isLambdaCallOperator(Callee) || isSteady(Object));
  }

  void consider(Division D) {
    if (!llvm::is_contained({BO_Div, BO_Rem, BO_DivAssign, BO_RemAssign},
                            D.Op->getOpcode()) ||
        !D.type()->isBuiltinType() || AST.getTypeSize(D.type()) > 64 ||
        (!D.isFloating() && D.divisor()->isEvaluatable(AST)))
      return;
    D.LooksSteady = isSteady(D.divisor());
    // The compiler moves one whose operands both hold still out of the loop.
    if (D.LooksSteady ? !isSteady(D.Op) : D.stepsAround())
      Found.push_back(D);
  }

  const Site &Scope;
  const ASTContext &AST;
  std::vector<Frame> Frames;
  std::vector<const Expr *> Changed;
  /// Whether each is steady.
  llvm::DenseMap<const VarDecl *, bool> Parameters;
  llvm::SmallPtrSet<const FunctionDecl *, 8> Followed;
  std::vector<Division> Found;
};

/// What is added or subtracted in \p E.
void addTerms(const Expr *E, std::vector<const Expr *> &Terms) {
  const auto *Sum = dyn_cast<BinaryOperator>(E->IgnoreParenCasts());
  if (!Sum || !Sum->isAdditiveOp())
    return Terms.push_back(E->IgnoreParenCasts());
  addTerms(Sum->getLHS(), Terms);
  addTerms(Sum->getRHS(), Terms);
}

} // namespace

QualType Division::type() const {
  const auto *Compound = dyn_cast<CompoundAssignOperator>(Op);
  return plain(Compound ? Compound->getComputationResultType() : Op->getType());
}

bool Division::mayWrap() const {
  std::vector<const Expr *> Terms;
  addTerms(Op->getLHS(), Terms);
  const auto IsProduct = [](const Expr *Term) {
    const auto *Binary = dyn_cast<BinaryOperator>(Term);
    return Binary && Binary->getOpcode() != BO_Rem;
  };
  return isRemainder() && llvm::none_of(Terms, IsProduct) &&
         (Terms.size() > 1 || Op->isAssignmentOp());
}

bool Division::stepsAround() const {
  const ASTContext &AST = In->getASTContext();
  std::vector<const Expr *> Terms;
  addTerms(Op->getLHS(), Terms);
  return mayWrap() && llvm::any_of(Terms, [&](const Expr *Term) {
           const auto *Literal = dyn_cast<IntegerLiteral>(Term);
           return (Literal && Literal->getValue().ule(2)) ||
                  areSame(Term, divisor(), AST);
         });
}

std::vector<Division> divisionsIn(const Site &Hot, const Site &Scope) {
  return Collector(Scope).find(Hot);
}

} // namespace tma::arithmetic
