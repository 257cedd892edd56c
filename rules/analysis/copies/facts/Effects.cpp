// What some code may change. A function is summed up in terms of its
// parameters, and recursive ones are gone through until nothing is added.
#include "rules/analysis/copies/facts/Survey.h"

#include "rules/analysis/effects/Syntax.h"

#include "llvm/Support/SaveAndRestore.h"

using namespace clang;

namespace tma::copies {
namespace {

/// Beyond these, code is taken to change anything.
constexpr size_t MaxWrites = 400;
constexpr size_t MaxFunctions = 400;

} // namespace

class Survey::EffectSearch {
public:
  EffectSearch(Survey &Facts, const Stmt *Skipped)
      : Facts(Facts), Skipped(Skipped) {}

  Effects run(llvm::function_ref<void()> Walk) {
    Effects Result;
    Out = &Result;
    do {
      HasGrown = Recurses = false;
      Visited.clear();
      Walk();
    } while (HasGrown && Recurses);
    if (Visited.size() < MaxFunctions)
      Facts.Summaries.merge(Partial);
    return Result;
  }

  void walk(const Stmt *S) {
    if (!S || S == Skipped || isa<UnaryExprOrTypeTraitExpr>(S))
      return;
    if (const auto *Lambda = dyn_cast<LambdaExpr>(S)) {
      for (const Expr *Init : Lambda->capture_inits())
        walk(Init);
      return;
    }
    for (const Stmt *Child : S->children())
      walk(Child);
    if (const Expr *Target = analysis::assignmentTarget(S)) {
      write(Facts.placeOf(Target), S);
    } else if (const std::optional<Call> Made = Call::of(S)) {
      call(*Made, S);
      if (const auto *Result = cast<Expr>(S); Result->isPRValue())
        destroy(Result->getType(), S);
    } else if (const auto *List = dyn_cast<InitListExpr>(S)) {
      destroy(List->getType(), S);
    } else if (const auto *Delete = dyn_cast<CXXDeleteExpr>(S)) {
      write(Facts.targetOf(Delete->getArgument()), S);
      destroy(Delete->getDestroyedType(), S);
    } else if (const auto *New = dyn_cast<CXXNewExpr>(S)) {
      if (New->getNumPlacementArgs() > 0)
        write({}, S);
    } else if (isa<CXXDefaultArgExpr, CXXDefaultInitExpr>(S)) {
      walk(arrays::bare(cast<Expr>(S)));
    } else if (isa<CXXThrowExpr>(S)) {
      fail(S);
    } else if (const auto *Region = dyn_cast<OMPExecutableDirective>(S)) {
      anything(S);
      walk(Region->hasAssociatedStmt() ? Region->getRawStmt() : nullptr);
    } else if (isa<AsmStmt>(S)) {
      write({}, S);
    } else if (isa<AtomicExpr, CoroutineSuspendExpr>(S)) {
      anything(S);
    }
  }

  const Effects &summaryOf(const FunctionDecl &Function) {
    if (const auto Known = Facts.Summaries.find(&Function);
        Known != Facts.Summaries.end())
      return Known->second;
    Effects &Own = Partial[&Function];
    if (!Visited.insert(&Function).second) {
      Recurses |= llvm::is_contained(Active, &Function);
      return Own;
    }
    const llvm::SaveAndRestore Into(Out, &Own);
    const llvm::SaveAndRestore<const Stmt *> Whole(Skipped, nullptr);
    Active.push_back(&Function);
    if (const auto *Maker = dyn_cast<CXXConstructorDecl>(&Function))
      for (const CXXCtorInitializer *Init : Maker->inits())
        walk(Init->getInit());
    walk(Function.getBody());
    Active.pop_back();
    return Own;
  }

private:
  void write(const Place &Where, const Stmt *At) {
    const VarDecl *Var = Where.local();
    const bool IsPrivate =
        Where.Root == Place::Temporary ||
        (Var && !Active.empty() && arrays::functionOf(*Var) == Active.back());
    const Place Kept = Out->Writes.size() < MaxWrites ? Where : Place();
    if (IsPrivate || llvm::any_of(Out->Writes, [&](const Effects::Write &Old) {
          return Old.Where == Kept && (!Active.empty() || Old.At == At);
        }))
      return;
    Out->Writes.push_back({Kept, At});
    HasGrown = true;
  }

  void fail(const Stmt *At) {
    HasGrown |= !Out->Failure;
    Out->Failure = Out->Failure ? Out->Failure : At;
  }

  /// All that another thread or unknown code can reach.
  void anything(const Stmt *At) {
    write({.Root = Place::Loaded}, At);
    fail(At);
  }

  void destroy(QualType Type, const Stmt *At) {
    const CXXRecordDecl *Class = Type->getAsCXXRecordDecl();
    if (Class && Class->hasDefinition() && !Class->hasTrivialDestructor() &&
        Class->getDestructor())
      for (const FunctionDecl *Each :
           Facts.callbacksOf({.Callee = Class->getDestructor()}))
        enter(*Each, {}, At);
  }

  /// False if its code is not known.
  bool enter(const FunctionDecl &Callee, const Call &Made, const Stmt *At) {
    const std::vector<const FunctionDecl *> Bodies = Facts.bodiesOf(Callee);
    if (Bodies.empty() || Visited.size() >= MaxFunctions) {
      anything(At);
      return false;
    }
    for (const FunctionDecl *Body : Bodies) {
      // A copy, since a recursive function adds to its own.
      const Effects Inner = summaryOf(*Body);
      for (const Effects::Write &Each : Inner.Writes)
        if (Each.Where.Holder != Body ||
            !isa<CXXConstructorDecl, CXXDestructorDecl>(Body) || Made.Object)
          write(Facts.atCall(Each.Where, *Body, Made), At);
      if (Inner.Failure)
        fail(At);
      Out->Callees.insert(Body);
      Out->Callees.insert_range(Inner.Callees);
    }
    return true;
  }

  void call(const Call &Made, const Stmt *At) {
    const bool IsModelled = isModelled(Made);
    if (!IsModelled && Made.Callee && enter(*Made.Callee, Made, At))
      return;
    if (!IsModelled || isOpaque(Made)) {
      // What it is handed has escaped, and so is among that.
      anything(At);
      if (!IsModelled)
        return;
    }
    const ASTContext &AST = Made.Callee->getASTContext();
    if (hasState(Made))
      write({Place::Variable, Made.Callee, AST.NullPtrTy}, At);
    if (mayFail(Made))
      fail(At);
    for (const FunctionDecl *Each : Facts.callbacksOf(Made))
      enter(*Each, {}, At);
    auto Operands = Made.Arguments;
    if (Made.Object)
      Operands.push_back(Made.Object);
    for (const Expr *Operand : Operands) {
      const bool IsPointer =
          Operand == Made.Object && Operand->getType()->isPointerType();
      if (const Use Done = useOf(Operand, Made); Done != Use::Reads) {
        const Place Where =
            IsPointer ? Facts.targetOf(Operand) : Facts.placeOf(Operand);
        write(Done == Use::Extends ? Where.extent(AST) : Where, At);
      }
      if (!IsPointer && writesThrough(Operand, Made) &&
          !isa<StringLiteral>(Operand->IgnoreImpCasts()))
        write(Facts.targetOf(Operand), At);
      // An inserter that was made earlier may be for any container.
      if (libraryName(Operand->getType()).contains("insert_iterator") &&
          !isa<CallExpr>(arrays::bare(Operand)))
        write({}, At);
    }
  }

  Survey &Facts;
  const Stmt *Skipped;
  Effects *Out = nullptr;
  std::map<const FunctionDecl *, Effects> Partial;
  llvm::DenseSet<const FunctionDecl *> Visited;
  std::vector<const FunctionDecl *> Active;
  bool HasGrown = false, Recurses = false;
};

const Stmt *Effects::opaque() const {
  for (const Write &Each : Writes)
    if (Each.Where.RootType.isNull())
      return Each.At;
  return nullptr;
}

Effects Survey::effectsOf(llvm::ArrayRef<const Stmt *> Region,
                          const Stmt *Skipped) {
  EffectSearch Search(*this, Skipped);
  return Search.run([&] {
    for (const Stmt *S : Region)
      Search.walk(S);
  });
}

Effects Survey::effectsOf(const FunctionDecl &Definition) {
  EffectSearch Search(*this, nullptr);
  Effects Found;
  Search.run([&] { Found = Search.summaryOf(Definition); });
  return Found;
}

const Stmt *Survey::firstChange(const Effects &Of, const Place &Watched) {
  for (const Effects::Write &Each : Of.Writes)
    if (mayOverlap(Each.Where, Watched))
      return Each.At;
  return nullptr;
}

} // namespace tma::copies
