#include "rules/analysis/sharing/Onlookers.h"

#include "rules/advice/Locations.h"
#include "rules/analysis/effects/Syntax.h"
#include "rules/analysis/sharing/Calls.h"
#include "rules/analysis/sharing/Spot.h"

#include "clang/AST/StmtOpenMP.h"

using namespace clang;

namespace tma::analysis::sharing {
namespace {

std::string labelOf(const FunctionDecl &Function) {
  return Function.getIdentifier()
             ? Function.getName().str()
             : Function.getLocation().printToString(
                   Function.getASTContext().getSourceManager());
}

bool joinsWhenDestroyed(QualType Type) {
  return !Type.isNull() && (standardName(Type) == "jthread" ||
                            (!standardName(Type).empty() &&
                             joinsWhenDestroyed(firstArgument(Type))));
}

bool isJoin(const Stmt &S) {
  const llvm::StringRef Name = calleeName(&S);
  const auto *Member = dyn_cast<CXXMemberCallExpr>(&S);
  if (!Member)
    return Name == "pthread_join" || Name == "thrd_join";
  const QualType Type = Member->getObjectType();
  return (Name == "join" && standardName(Type).ends_with("thread")) ||
         (Name == "clear" && joinsWhenDestroyed(Type)) ||
         ((Name == "get" || Name == "wait") && standardName(Type) == "future");
}

/// From a function's first start of a thread to its last join.
struct Busy {
  SourceLocation First, Last;
  bool IsOpen = false;
};

Busy busyPartOf(const FunctionDecl &Function, const SourceManager &SM) {
  Busy Part;
  SourceLocation LastStart;
  const auto Extend = [&](SourceLocation &End, SourceLocation Loc) {
    Loc = SM.getExpansionLoc(Loc);
    if (End.isInvalid() || SM.isBeforeInTranslationUnit(End, Loc))
      End = Loc;
  };
  walk(Function, [&](const Spot &At) {
    if (At.Function != &Function)
      return;
    if (const auto Call = invocationAt(*At.Node); Call && Call->Entry) {
      // A loop comes back to what stands before the start.
      const auto *Loop = llvm::find_if(At.Around, [&](const Stmt *Outer) {
        bool Joins = false;
        forEachStmt(bodyOf(Outer), [&](const Stmt *S) { Joins |= isJoin(*S); });
        return bodyOf(Outer) && !Joins;
      });
      if (Part.First.isInvalid())
        Extend(Part.First,
               (Loop == At.Around.end() ? At.Node : *Loop)->getBeginLoc());
      Extend(LastStart, At.Node->getBeginLoc());
    }
    if (isJoin(*At.Node))
      Extend(Part.Last, At.Node->getBeginLoc());
    Part.IsOpen |= calleeName(At.Node).ends_with("detach");
    if (const auto *Declaration = dyn_cast<DeclStmt>(At.Node))
      for (const Decl *D : Declaration->decls())
        if (isa<VarDecl>(D) && joinsWhenDestroyed(cast<VarDecl>(D)->getType()))
          Extend(Part.Last, At.parent().Node->getEndLoc());
  });
  Part.IsOpen |= LastStart.isValid() &&
                 (Part.Last.isInvalid() ||
                  SM.isBeforeInTranslationUnit(Part.Last, LastStart));
  return Part;
}

} // namespace

class Onlookers::Gatherer {
public:
  Gatherer(Onlookers &All, const ASTContext &AST, Router &Routes)
      : All(All), AST(AST), Routes(Routes) {}

  void visit(const Spot &At) {
    if (!At.Function)
      return;
    Routes.Within = At.Function;
    const Stmt *S = At.Node;
    const std::optional<Invocation> Call = invocationAt(*S);
    All.StartsThreads |=
        isa<OMPExecutableDirective>(S) || (Call && Call->Entry);
    if (Call)
      invocation(*Call, At);
    if (const auto *Load = dyn_cast<ImplicitCastExpr>(S);
        Load && Load->getCastKind() == CK_LValueToRValue)
      read(*Load->getSubExpr(), At);
    if (const Expr *Target = assignmentTarget(S))
      read(*Target, At);
    if (const auto *Atomic = dyn_cast<AtomicExpr>(S))
      add(Routes.follow(Atomic->getPtr(), AST), *Atomic->getPtr(), At);
    if (const auto *Binary = dyn_cast<BinaryOperator>(S))
      handOn(*Binary->getRHS());
    if (const auto *List = dyn_cast<InitListExpr>(S))
      for (const Expr *Value : List->inits())
        if (Value)
          handOn(*Value);
  }

private:
  bool isMeanwhile(const Spot &At) {
    const SourceManager &SM = AST.getSourceManager();
    const auto [Entry, IsNew] = Parts.try_emplace(At.Function);
    if (IsNew)
      Entry->second = busyPartOf(*At.Function, SM);
    const Busy &Part = Entry->second;
    All.IsOpenEnded |= Part.IsOpen;
    const SourceLocation Loc = SM.getExpansionLoc(At.Node->getBeginLoc());
    return llvm::any_of(At.Around, llvm::IsaPred<OMPExecutableDirective>) ||
           (Loc.isValid() && Part.First.isValid() && Part.Last.isValid() &&
            SM.isPointWithin(Loc, Part.First, Part.Last));
  }

  void add(Route What, const Expr &Object, const Spot &At) {
    const auto *Address = dyn_cast<UnaryOperator>(bare(&Object));
    const Expr *Named = Address && Address->getOpcode() == UO_AddrOf
                            ? Address->getSubExpr()
                            : &Object;
    All.Reads.push_back({std::move(What),
                         noteAt(bare(Named)->getSourceRange(), "", AST),
                         labelOf(*At.Function), isMeanwhile(At)});
  }

  /// A record may hold the watched object, and so counts too.
  void read(const Expr &Object, const Spot &At) {
    const QualType Type = plain(bare(&Object)->getType());
    if (Type->isRecordType() || All.Types.contains(Type.getAsString()))
      add(Routes.locate(&Object, AST), Object, At);
  }

  void handOn(const Expr &Value) {
    if (const FunctionDecl *Function = functionOf(Value))
      All.Concurrent.insert(labelOf(*Function));
  }

  void call(const FunctionDecl &Callee, const Spot &At) {
    (isMeanwhile(At) ? All.Concurrent : All.Callees[labelOf(*At.Function)])
        .insert(labelOf(Callee));
  }

  void invocation(const Invocation &Call, const Spot &At) {
    if (Call.Callee)
      call(*Call.Callee, At);
    if (Call.Entry)
      return handOn(*Call.Entry);
    const bool IsLibrary = Call.Callee && isFromLibrary(*Call.Callee);
    // An algorithm is done with its function when it returns.
    const bool IsAlgorithm = IsLibrary && !isa<CXXMethodDecl>(Call.Callee) &&
                             Call.Callee->isInStdNamespace();
    for (const Expr *Argument : Call.Arguments) {
      if (const FunctionDecl *Function = functionOf(*Argument))
        IsAlgorithm ? call(*Function, At) : handOn(*Argument);
      else if (Call.Callee && (IsLibrary || Call.Callee->isDefaulted()))
        lend(*Argument, At);
    }
    if (IsLibrary && Call.Object && !isAccessor(*At.Node) &&
        !llvm::is_contained({"size", "empty"}, calleeName(At.Node)))
      lend(*Call.Object, At);
  }

  void lend(const Expr &Value, const Spot &At) {
    if (isAccessor(*At.Node))
      return;
    if (Value.getType()->isPointerType())
      add(Routes.follow(&Value, AST), Value, At);
    else if (Value.isGLValue())
      read(Value, At);
  }

  Onlookers &All;
  const ASTContext &AST;
  Router &Routes;
  llvm::DenseMap<const FunctionDecl *, Busy> Parts;
};

void Onlookers::gather(const ASTContext &AST, Router &Routes) {
  Gatherer Unit(*this, AST, Routes);
  walk(*AST.getTranslationUnitDecl(), [&](const Spot &At) { Unit.visit(At); });
  Routes.Within = nullptr;
}

std::optional<Note>
Onlookers::find(const Route &Watched, const Flows &Known,
                llvm::ArrayRef<SourcePosition> Excepted) const {
  std::set<std::string> Running = Concurrent;
  for (std::vector<std::string> Work(Running.begin(), Running.end());
       !Work.empty();) {
    const auto Found = Callees.find(Work.back());
    Work.pop_back();
    if (Found != Callees.end())
      for (const std::string &Callee : Found->second)
        if (Running.insert(Callee).second)
          Work.push_back(Callee);
  }
  const std::vector<Route> Origins = Known.originsOf(Watched);
  // A route of which nothing is known is most likely the threads' input.
  const auto IsWatched = [&](const Route &Origin) {
    return (Origin.Root != Route::Unknown ||
            llvm::is_contained(
                llvm::map_range(Origin.Legs, std::mem_fn(&Leg::Kind)),
                Leg::Field)) &&
           llvm::any_of(Origins,
                        [&](const Route &R) { return mayOverlap(R, Origin); });
  };
  for (const Read &Each : Reads)
    if ((IsOpenEnded || !StartsThreads || Each.IsMeanwhile ||
         Running.contains(Each.Function)) &&
        !llvm::is_contained(Excepted, Each.Where.Where) &&
        llvm::any_of(Known.originsOf(Each.What), IsWatched))
      return Each.Where;
  return std::nullopt;
}

} // namespace tma::analysis::sharing
