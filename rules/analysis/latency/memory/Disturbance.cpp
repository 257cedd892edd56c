#include "rules/analysis/latency/memory/Disturbance.h"

#include "rules/analysis/effects/Syntax.h"

#include "clang/AST/StmtOpenMP.h"

using namespace clang;
using namespace tma::arrays;
using tma::analysis::containerName;

namespace tma::latency {
namespace {

/// A loop with more, callees included, is taken to write anything.
constexpr size_t MaxWrites = 200;

bool isLibrary(const Decl &D) {
  return D.getASTContext().getSourceManager().isInSystemHeader(
             D.getCanonicalDecl()->getLocation()) &&
         !(D.getAsFunction() && D.getAsFunction()->getDefinition() &&
           !D.getASTContext().getSourceManager().isInSystemHeader(
               D.getAsFunction()->getDefinition()->getLocation()));
}

bool startsWithAny(StringRef Name, std::initializer_list<StringRef> Prefixes) {
  return llvm::any_of(Prefixes,
                      [&](StringRef P) { return Name.starts_with(P); });
}

bool synchronises(const FunctionDecl &Callee) {
  const auto *Method = dyn_cast<CXXMethodDecl>(&Callee);
  return startsWithAny(Callee.getNameAsString(),
                       {"pthread_", "__gthread_", "sem_", "mtx_", "cnd_",
                        "omp_", "__sync_", "__atomic_", "atomic_",
                        "__c11_atomic"}) ||
         (Method && isLibrary(Callee) &&
          startsWithAny(
              Method->getParent()->getName(),
              {"atomic", "__atomic", "condition_variable", "thread"}));
}

/// Such an atomic operation orders no other access.
bool isRelaxed(const Expr *Order, const Program &Code) {
  Expr::EvalResult Value;
  return Order->EvaluateAsInt(Value, Code.contextOf(Order)) &&
         Value.Val.getInt() == 0;
}

/// No program counts on running out of memory to end a loop.
bool reportsLackOfMemory(const FunctionDecl &Callee) {
  return startsWithAny(Callee.getNameAsString(),
                       {"__throw_bad_alloc", "__throw_bad_array_new_length",
                        "__throw_length_error", "__builtin_unreachable"});
}

/// Whether a function of the library writes only what it is handed.
bool isTame(const FunctionDecl &Callee) {
  return Callee.getBuiltinID() || Callee.hasAttr<ConstAttr>() ||
         Callee.hasAttr<PureAttr>() ||
         Callee.isReplaceableGlobalAllocationFunction() ||
         Callee.getEnclosingNamespaceContext()->isNamespace() ||
         llvm::is_contained({"rand", "random", "drand48", "puts", "fputs",
                             "putchar", "fputc", "putc"},
                            Callee.getNameAsString());
}

/// The methods that are not const only because of what they return.
bool onlyLocates(const Call &Made) {
  const QualType Type = Made.Object->getType();
  return Made.is({"at", "*", "->", "get", "data", "begin", "end", "front",
                  "back", "find", "top", "lower_bound", "upper_bound"}) ||
         (Made.is({"[]"}) &&
          !containerName(Type->isPointerType() ? Type->getPointeeType() : Type)
               .contains("map"));
}

} // namespace

const Stmt *ownerOf(const Stmt *Jump, const Program &Code) {
  for (const Stmt *S = Jump; S && isa<BreakStmt, ContinueStmt>(Jump);
       S = Code.parentOf(S))
    if (analysis::bodyOf(S) || (isa<SwitchStmt>(S) && isa<BreakStmt>(Jump)))
      return S;
  return nullptr;
}

const Stmt *jumpOutOf(const Stmt *S, const Program &Code) {
  const Stmt *Found = nullptr;
  Code.forEach(S, [&](const Stmt *Part) {
    if (isa<ReturnStmt, GotoStmt, IndirectGotoStmt, BreakStmt, ContinueStmt>(
            Part) &&
        !Code.encloses(S, ownerOf(Part, Code)))
      Found = Part;
  });
  return Found;
}

const Stmt *earlyEndOf(const Stmt *Loop, const Program &Code) {
  const Stmt *Found = jumpOutOf(Loop, Code);
  Code.forEach(Loop, [&](const Stmt *Part) {
    Found = isa<BreakStmt>(Part) && ownerOf(Part, Code) == Loop ? Part : Found;
  });
  return Found;
}

bool isAssertion(const FunctionDecl &Callee) {
  return Callee.isNoReturn() && isLibrary(Callee) &&
         StringRef(Callee.getNameAsString()).contains("assert");
}

Disturbance::Disturbance(const Stmt *Loop, Storage &Memory)
    : Loop(Loop), Memory(Memory), Code(Memory.Code) {
  const auto *For = dyn_cast<ForStmt>(Loop);
  for (const Stmt *Part : Code.childrenOf(Loop))
    if (isa<CXXForRangeStmt>(Loop) ? Part == analysis::bodyOf(Loop)
                                   : !For || Part != For->getInit())
      walk(Part);
}

bool Disturbance::exit(const Stmt *At) {
  Exit = Exit ? Exit : At;
  return true;
}

bool Disturbance::opaque(const Stmt *At) {
  Opaque = Opaque ? Opaque : At;
  return true;
}

bool Disturbance::walk(const Stmt *S) {
  if (!S)
    return false;
  bool MayLeave = false;
  for (const Stmt *Part : Code.childrenOf(S))
    MayLeave |= walk(Part);
  MayLeave |= examine(S);
  MayLeave |= destroyResult(S, S);
  if (MayLeave)
    Leaving.insert(S);
  return MayLeave;
}

bool Disturbance::examine(const Stmt *S) {
  if (Writes.size() >= MaxWrites)
    return opaque(S);
  const auto *E = dyn_cast<Expr>(S);
  const auto *Atomic = dyn_cast<AtomicExpr>(S);
  if ((Atomic && !isRelaxed(Atomic->getOrder(), Code)) ||
      (isa<OMPExecutableDirective>(S) && !isa<OMPAtomicDirective>(S)) ||
      (E && E->isGLValue() &&
       (E->getType().isVolatileQualified() ||
        (E->getType()->isAtomicType() &&
         isa_and_nonnull<CastExpr>(Code.parentOf(S))))))
    Synchronises = Synchronises ? Synchronises : S;
  if (const Expr *Target = analysis::assignmentTarget(S))
    write(Target, Memory.of(Target));
  if (Atomic)
    write(Atomic->getPtr(), Memory.behind(Atomic->getPtr()));
  if (const std::optional<Call> Made = Call::of(S))
    return call(E, *Made);
  if (const auto *Delete = dyn_cast<CXXDeleteExpr>(S)) {
    write(Delete->getArgument(), Memory.behind(Delete->getArgument()));
    return destroy(Delete->getDestroyedType(), S);
  }
  if (const auto *New = dyn_cast<CXXNewExpr>(S))
    return (New->getNumPlacementArgs() != 0 && opaque(S)) ||
           run(New->getOperatorNew(), S);
  if (isa<CXXDefaultArgExpr, CXXDefaultInitExpr>(S))
    return E->HasSideEffects(Code.contextOf(S),
                             /*IncludePossibleEffects=*/false)
               ? opaque(S)
               : search(bare(E), S);
  if (const auto *Declaration = dyn_cast<DeclStmt>(S))
    return llvm::any_of(Declaration->decls(),
                        std::mem_fn(&Decl::hasAttr<CleanupAttr>)) &&
           opaque(S);
  if (const auto *Range = dyn_cast<CXXForRangeStmt>(S))
    return llvm::count_if(
        std::initializer_list<const Stmt *>{
            Range->getBeginStmt(), Range->getEndStmt(), Range->getCond(),
            Range->getInc(), Range->getLoopVarStmt()},
        [&](const Stmt *Part) { return search(Part, S); });
  if (isa<AsmStmt, CoroutineSuspendExpr, CXXInheritedCtorInitExpr>(S))
    return opaque(S);
  const bool IsJump = isa<ReturnStmt, GotoStmt, IndirectGotoStmt>(S);
  return (isa<CXXThrowExpr>(S) || (IsJump && Code.encloses(Loop, S)) ||
          (isa<BreakStmt>(S) && ownerOf(S, Code) == Loop)) &&
         exit(S);
}

bool Disturbance::call(const Expr *E, const Call &Made) {
  if (!Made.Callee)
    return opaque(E);
  const auto *Method = dyn_cast<CXXMethodDecl>(Made.Callee);
  if (Made.IsLibrary || Made.Callee->isDefaulted()) {
    if (Made.Object && Method)
      lend(Made.Object, !Method->isConst() && !onlyLocates(Made), Made);
    const bool MayWrite =
        !isa<CXXConstructExpr>(E) &&
        !Made.is({"move", "forward", "min", "max", "get", "begin", "end",
                  "size", "data", "emplace", "emplace_back", "+", "-",
                  "==", "!=", "<", "__builtin_prefetch"});
    for (const Expr *Argument : Made.Arguments)
      if (MayWrite || Argument->isXValue())
        lend(Argument, Argument->isGLValue(), {});
  }
  if (Method && synchronises(*Method) && !Made.Arguments.empty() &&
      Made.Arguments.back()->getType()->isEnumeralType() &&
      isRelaxed(Made.Arguments.back(), Code))
    return false;
  return run(Made.Callee, E);
}

void Disturbance::lend(const Expr *Argument, bool IsWritable,
                       const Call &Made) {
  const QualType Type = Argument->getType();
  const bool Appends = Made.is({"push_back", "emplace_back"});
  if (Made.Object && Type->isPointerType()) {
    if (IsWritable)
      write(Argument, Memory.behind(Argument), Appends);
    return;
  }
  if (IsWritable && !Type.isConstQualified())
    write(Argument, Memory.of(Argument), Appends);
  // What an algorithm or memcpy() may write is behind its arguments.
  const bool Points = Type->isPointerType() || containerName(Type) == "span" ||
                      (Type->isRecordType() &&
                       Type->getAsRecordDecl()->getName().contains("iter"));
  if (!Made.Object && Points &&
      !(Type->isPointerType() && Type->getPointeeType().isConstQualified()))
    write(Argument, Memory.behind(Argument, /*AsBytes=*/true));
}

void Disturbance::write(const Expr *Target, Cells Where, bool Appends) {
  // What is born in an iteration holds nothing that an earlier one could see.
  const FunctionDecl *Home = Code.functionOf(Loop);
  std::erase_if(Where, [&](const Cell &C) {
    if (C.Kind != Cell::Variable || !isAutomatic(*C.Holder))
      return false;
    const ValueDecl &Var = C.Holder->decl();
    return functionOf(Var) == Home
               ? analysis::isWithin(Var.getLocation(), analysis::bodyOf(Loop),
                                    Home->getASTContext().getSourceManager())
               : Callees.contains(functionOf(Var)) && !Callees.contains(Home);
  });
  Writes.push_back({Target, std::move(Where), Appends});
}

bool Disturbance::run(const FunctionDecl *Function, const Stmt *At) {
  if (!Function || isAssertion(*Function) || reportsLackOfMemory(*Function))
    return false;
  if (Function->isNoReturn())
    return exit(At);
  if (synchronises(*Function))
    Synchronises = Synchronises ? Synchronises : At;
  const auto *Method = dyn_cast<CXXMethodDecl>(Function);
  if (Method && Method->isVirtual())
    return opaque(At);
  const bool IsUsers = !isLibrary(*Function) && !Function->isDefaulted() &&
                       !Function->getBuiltinID() &&
                       !Function->isReplaceableGlobalAllocationFunction();
  const FunctionDecl *Definition = Function->getDefinition();
  if (IsUsers && !Definition)
    Definition = Code.entity(Function).Definition;
  if (!Definition || Function->getBuiltinID()) {
    const bool IsHarmless = IsUsers
                                ? Function->hasAttr<ConstAttr>()
                                : isTame(*Function) || Function->isTrivial();
    Memory.WantsMore |= IsUsers && !Memory.SeesAll;
    return !IsHarmless && opaque(At);
  }
  if (const auto [Known, IsNew] = Leaves.try_emplace(Definition); !IsNew)
    return Known->second;
  if (IsUsers && (Definition->isWeak() || !Code.knows(Definition->getBody())))
    return opaque(At);
  if (IsUsers)
    Callees.insert(Definition);
  const auto Run = [&](const Stmt *S) {
    return IsUsers ? walk(S) : search(S, At);
  };
  bool MayLeave = false;
  if (const auto *Constructor = dyn_cast<CXXConstructorDecl>(Definition))
    for (const CXXCtorInitializer *Init : Constructor->inits())
      MayLeave |= Run(Init->getInit());
  MayLeave |= Run(Definition->getBody());
  return Leaves[Definition] = MayLeave;
}

/// The library writes only what it is lent, but it may throw, and it may run
/// the user's code.
bool Disturbance::search(const Stmt *InLibrary, const Stmt *At) {
  if (!InLibrary)
    return false;
  bool MayLeave = false;
  for (const Stmt *Part : InLibrary->children())
    MayLeave |= search(Part, At);
  MayLeave |= destroyResult(InLibrary, At);
  if (const auto *Throw = dyn_cast<CXXThrowExpr>(InLibrary))
    MayLeave |= Throw->getSubExpr() && exit(At);
  if (const auto *Delete = dyn_cast<CXXDeleteExpr>(InLibrary))
    MayLeave |= destroy(Delete->getDestroyedType(), At);
  if (const auto *Default = dyn_cast<CXXDefaultInitExpr>(InLibrary))
    MayLeave |= search(Default->getExpr(), At);
  const std::optional<Call> Made = Call::of(InLibrary);
  const auto *Plain = dyn_cast<CallExpr>(InLibrary);
  if (!Made || (Plain && isa<CXXPseudoDestructorExpr>(Plain->getCallee())))
    return MayLeave;
  if (const auto *Destructor =
          dyn_cast_or_null<CXXDestructorDecl>(Made->Callee))
    return destroy(Destructor->getFunctionObjectParameterType(), At) ||
           MayLeave;
  return (Made->Callee ? run(Made->Callee, At) : opaque(At)) || MayLeave;
}

bool Disturbance::destroyResult(const Stmt *S, const Stmt *At) {
  const auto *E = dyn_cast<Expr>(S);
  return E && E->isPRValue() && !E->getType().isNull() &&
         destroy(E->getType(), At);
}

bool Disturbance::destroy(QualType Type, const Stmt *At) {
  const CXXRecordDecl *Class =
      Type->getBaseElementTypeUnsafe()->getAsCXXRecordDecl();
  if (!Class || !Class->hasDefinition() || Class->hasTrivialDestructor() ||
      !Leaves.try_emplace(Class).second)
    return false;
  bool MayLeave = run(Class->getDestructor(), At);
  for (const FieldDecl *Field : Class->fields())
    MayLeave |= destroy(Field->getType(), At);
  for (const CXXBaseSpecifier &Base : Class->bases())
    MayLeave |= destroy(Base.getType(), At);
  return MayLeave;
}

std::vector<const Disturbance::Write *>
Disturbance::writersOf(const Cells &Read) {
  // Whoever is lent a container may change its elements.
  Cells Owners;
  const auto AddOwners = [&](const Cell &C) {
    if (C.Kind == Cell::Owned)
      llvm::append_range(Owners, Memory.of(C.From));
  };
  llvm::for_each(Read, AddOwners);
  constexpr size_t MaxOwners = 64;
  for (size_t Next = 0; Next < std::min(Owners.size(), MaxOwners); ++Next)
    AddOwners(Cell(Owners[Next]));
  const auto MayHoldIt = [&](const Cell &Lent) {
    return !Lent.Type.isNull() && ownsElements(Lent.Type) &&
           Memory.mayOverlap(Read, Cells{{.Type = pointeeOf(Lent.Type),
                                          .Outer = pointeeOf(Lent.Type)}});
  };
  const bool IsVague = llvm::any_of(Read, [](const Cell &C) {
    return C.Kind == Cell::Anywhere && !ownsElements(C.Type);
  });
  // A pointer may reach elements that are yet to be appended.
  const bool IsIndirect =
      llvm::any_of(Read, std::mem_fn(&Cell::IsBehindPointer));
  std::vector<const Write *> Found;
  for (const Write &Each : Writes)
    if (Memory.mayOverlap(Read, Each.Where) ||
        ((!Each.Appends || IsIndirect) &&
         Memory.mayOverlap(Owners, Each.Where)) ||
        (!Each.Appends && IsVague && llvm::any_of(Each.Where, MayHoldIt)))
      Found.push_back(&Each);
  return Found;
}

} // namespace tma::latency
