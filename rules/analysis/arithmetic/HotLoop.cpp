#include "rules/analysis/arithmetic/HotLoop.h"

#include "rules/advice/Locations.h"
#include "rules/analysis/latency/memory/Storage.h"
#include "rules/analysis/nest/Names.h"

using namespace clang;
using llvm::StringRef;

namespace tma::arithmetic {
namespace {

/// The container in `v.end()` or `v.begin()`, if it is a standard one.
const Expr *containerBehind(const Stmt *S) {
  const auto *Call = dyn_cast<CXXMemberCallExpr>(S);
  if (!Call || !Call->getMethodDecl() || !isFlatIterator(Call->getType()) ||
      containerName(Call->getObjectType()).empty())
    return nullptr;
  const std::string Name = Call->getMethodDecl()->getNameAsString();
  return llvm::is_contained({"begin", "cbegin", "end", "cend", "data"}, Name)
             ? Call->getImplicitObjectArgument()
             : nullptr;
}

/// Whether it calls nothing but what makes and moves flat iterators.
bool onlyIterates(const Stmt *Header) {
  bool Only = true;
  forEachStmt(Header, [&](const Stmt *S) {
    const auto *Operator = dyn_cast<CXXOperatorCallExpr>(S);
    const auto *Built = dyn_cast<CXXConstructExpr>(S);
    Only &=
        !isa<CallExpr, CXXConstructExpr, CXXNewExpr, CXXDeleteExpr, StmtExpr>(
            S) ||
        containerBehind(S) || (Built && isFlatIterator(Built->getType())) ||
        (Operator && !ownCallee(S) &&
         isFlatIterator(Operator->getArg(0)->getType()));
  });
  return Only;
}

bool isHarmless(const Effects &Done) {
  return Done.Obstacles.empty() && Done.Failures.empty() &&
         llvm::none_of(Done.Accesses, std::mem_fn(&Access::Writes));
}

} // namespace

std::vector<CompiledLoop> coreBoundLoops(const Site &Hot,
                                         const UnitContext &Unit) {
  const TimeSplit &Time = Hot.Measured.Time;
  const double Elsewhere =
      timeIn(Time, Bucket::MemoryBound) + timeIn(Time, Bucket::BadSpeculation);
  std::vector<CompiledLoop> Found = compiledLoops(Hot, Unit);
  std::erase_if(Found, [&](const CompiledLoop &Code) {
    return Code.Share <= Hot.Measured.Share / 2 ||
           Elsewhere > totalOf(Time) / 2;
  });
  return Found;
}

bool isFlatIterator(QualType Type) {
  return Type->isPointerType() || latency::isContiguousIterator(Type);
}

const FunctionDecl *ownCallee(const Stmt *S) {
  const auto *Call = dyn_cast<CallExpr>(S);
  const FunctionDecl *Callee = Call ? Call->getDirectCallee() : nullptr;
  return Callee && Callee->hasBody(Callee) &&
                 !Callee->getASTContext().getSourceManager().isInSystemHeader(
                     Callee->getLocation())
             ? Callee
             : nullptr;
}

const FunctionDecl *callOperatorOf(const Expr &Callable) {
  const CXXRecordDecl *Class = Callable.getType()->getAsCXXRecordDecl();
  if (!Class || !Class->hasDefinition())
    return nullptr;
  const auto Found = Class->lookup(
      Class->getASTContext().DeclarationNames.getCXXOperatorName(OO_Call));
  const auto *Only = Found.isSingleResult() ? Found.front() : nullptr;
  const auto *Function = dyn_cast_or_null<FunctionDecl>(Only);
  if (const auto *Generic = dyn_cast_or_null<FunctionTemplateDecl>(Only);
      Generic && llvm::hasSingleElement(Generic->specializations()))
    Function = *Generic->spec_begin();
  return Function && Function->hasBody(Function) ? Function : nullptr;
}

Effects effectsOf(const Expr &E, const FunctionDecl &Function,
                  const Variables &Vars, Vocabulary &Words) {
  Foresight Nothing;
  Effects Done;
  Evaluator Code(Function, Vars, Nothing, Words);
  Code.recordInto(Done);
  Code.run(&E);
  return Done;
}

bool isRepeatable(const Expr &E, const FunctionDecl &Function) {
  Vocabulary Words(Function.getASTContext());
  return !E.HasSideEffects(Function.getASTContext()) ||
         isHarmless(effectsOf(E, Function, Variables(Function), Words));
}

HotLoop::HotLoop(const Site &Where, const UnitContext &Unit)
    : Where(Where), AST(Unit.AST), Vars(*Where.Function),
      Nest(Where, Vars, Unit), Parents(Where.Function->getBody()) {}

bool HotLoop::onlyReads(const VarDecl *Var, const Stmt *Within,
                        const Stmt *Besides) const {
  const std::vector<const DeclRefExpr *> Excused = usesIn(Besides);
  return llvm::all_of(usesIn(Within), [&](const DeclRefExpr *Use) {
    const auto *Read =
        dyn_cast_or_null<ImplicitCastExpr>(Parents.getParentIgnoreParens(Use));
    return variableOf(Use) != Var || llvm::is_contained(Excused, Use) ||
           Use->getType().isConstQualified() ||
           (Read && (Read->getCastKind() == CK_LValueToRValue ||
                     Read->getType().isConstQualified()));
  });
}

bool HotLoop::isFrozen(const VarDecl *Var) const {
  const QualType Type = Var->getType();
  if (Type.isVolatileQualified() || Type->isReferenceType() ||
      !(Type->isScalarType() || isFlatIterator(Type)))
    return false;
  return Type.isConstQualified() ||
         (Vars.isLocal(Var) &&
          onlyReads(Var, Vars.isUnaliased(Var) ? Where.Node
                                               : Where.Function->getBody()));
}

bool HotLoop::areWritesKnown() const {
  const SourceManager &SM = AST.getSourceManager();
  const Stmt *Body = bodyOf(Where.Node);
  const SourcePosition Start = positionOf(Body->getBeginLoc(), SM);
  const auto *Range = dyn_cast<CXXForRangeStmt>(Where.Node);
  const bool IsHeaderTame =
      Range ? !Range->getInit() && onlyIterates(Range->getRangeInit()) &&
                  onlyIterates(Range->getBeginStmt()) &&
                  onlyIterates(Range->getEndStmt()) &&
                  onlyIterates(Range->getLoopVariable()->getInit())
            : llvm::all_of(Where.Node->children(), [&](const Stmt *Part) {
                return Part == Body || onlyIterates(Part);
              });
  // A read through a moving pointer is an obstacle, and yet changes nothing.
  int Unexplained = 0;
  for (const Node &N : Nest.nodes()) {
    for (const Note &Each : N.Does.Obstacles)
      Unexplained +=
          !IsHeaderTame || std::tie(Each.Where.Line, Each.Where.Column) >=
                               std::tie(Start.Line, Start.Column);
    for (const Access &A : N.Does.Accesses) {
      if (A.Appends || (A.Writes && A.Where.Root == Place::Unknown))
        return false;
      Unexplained -= A.Where.Root == Place::Unknown &&
                     isWithin(A.Source->getBeginLoc(), Body, SM);
    }
  }
  return Unexplained == 0;
}

bool HotLoop::spares(const Place &Read) const {
  return llvm::all_of(Nest.Known.Written, [&](const Place &Written) {
    return Nest.Aliases.relate(Written, Read).Kind == Relation::Disjoint;
  });
}

bool HotLoop::holdsStill(const Expr *E) const {
  // The evaluator knows neither a container's ends nor copies of iterators.
  if (const Expr *Container = containerBehind(E->IgnoreUnlessSpelledInSource()))
    return holdsStill(Container) && areWritesKnown();
  if (const VarDecl *Var = variableOf(E->IgnoreUnlessSpelledInSource());
      Var && Var->getType()->isRecordType() && isFlatIterator(Var->getType()))
    return isFrozen(Var);

  const std::vector<const VarDecl *> Assigned = assignedIn(Where.Node);
  const auto *Range = dyn_cast<CXXForRangeStmt>(Where.Node);
  for (const DeclRefExpr *Use : usesIn(E))
    if (const VarDecl *Var = variableOf(Use);
        llvm::is_contained(Assigned, Var) ||
        (Nest.isDeclaredInside(Var) &&
         (Range || !isFrozen(Var) ||
          isWithin(Var->getLocation(), bodyOf(Where.Node),
                   AST.getSourceManager()))))
      return false;

  Vocabulary Words(AST);
  const Effects Done = effectsOf(*E, *Where.Function, Vars, Words);
  const auto IsFrozen = [&](const Access &Read) {
    return Read.Where.Steps.empty() && Read.Where.Declared &&
           isFrozen(Read.Where.Declared);
  };
  const auto IsSpared = [&](const Access &Read) { return spares(Read.Where); };
  if (!isHarmless(Done))
    return false;
  // Reading a container's length leaves no access.
  const bool AsksLength =
      llvm::any_of(Words.Origins.keys(),
                   [](const Symbol *S) { return S->Kind == Symbol::Length; });
  return (!AsksLength && llvm::all_of(Done.Accesses, IsFrozen)) ||
         (areWritesKnown() && llvm::all_of(Done.Accesses, IsSpared));
}

const Stmt *HotLoop::jump(Stmt::StmtClass Kind) const {
  const Stmt *Found = nullptr;
  forEachStmt(bodyOf(Where.Node), [&](const Stmt *S) {
    if (S->getStmtClass() != Kind)
      return;
    const Stmt *Left = S;
    while (Left && !bodyOf(Left) &&
           !(isa<BreakStmt>(S) && isa<SwitchStmt>(Left)))
      Left = Parents.getParent(Left);
    if (Left == Where.Node)
      Found = S;
  });
  return Found;
}

bool HotLoop::alwaysRuns(const Stmt *S) const {
  const Stmt *Body = bodyOf(Where.Node);
  for (; S && S != Body; S = Parents.getParent(S)) {
    const Stmt *Around = Parents.getParent(S);
    const auto *Binary = dyn_cast_or_null<BinaryOperator>(Around);
    if (!isa_and_nonnull<Expr, DeclStmt, CompoundStmt>(Around))
      return false;
    if (isa<AbstractConditionalOperator, UnaryExprOrTypeTraitExpr>(Around) ||
        (Binary && Binary->isLogicalOp()))
      return false;
  }
  return S && !jump(Stmt::ContinueStmtClass) && !jump(Stmt::BreakStmtClass);
}

void HotLoop::replace(NestEdit &Change, StringRef Code,
                      llvm::ArrayRef<std::string> Names) const {
  const SourceText &Text = Change.Text;
  const Stmt *Block = Parents.getParent(Where.Node);
  const std::optional<Span> Function =
      Text.spanOf(Where.Function->getSourceRange());
  bool NeedsScope = !isa_and_nonnull<CompoundStmt>(Block) || !Function;
  // A later loop may get the same names, and no jump may pass a declaration.
  forEachStmt(Block, [&](const Stmt *S) {
    const std::optional<Span> At = Text.spanOf(S->getBeginLoc());
    NeedsScope |= (bodyOf(S) || isa<LabelStmt, SwitchCase>(S)) &&
                  (!At || At->Begin >= Change.Whole.End);
  });
  // A macro may name a variable from outside, and a destructor must run in
  // time.
  forEachStmt(Where.Function->getBody(), [&](const Stmt *S) {
    const auto *Use = dyn_cast<DeclRefExpr>(S);
    NeedsScope |=
        isWithin(S->getBeginLoc(), Where.Node, AST.getSourceManager())
            ? isa<CXXBindTemporaryExpr>(S) ||
                  llvm::any_of(declaredBy(S),
                               [&](const VarDecl *Var) {
                                 return Var && Var->needsDestruction(AST);
                               })
            : Use &&
                  llvm::is_contained(Names, Use->getDecl()->getNameAsString());
  });
  for (const Span Word : Text.identifiersIn(Function.value_or(Span{})))
    NeedsScope |= llvm::is_contained(Names, Text[Word]) &&
                  (Word < Change.Whole || Word.Begin >= Change.Whole.End);
  Change.replaceNest(NeedsScope ? Text.block("", Code) : Code.str(),
                     NeedsScope);
}

} // namespace tma::arithmetic
