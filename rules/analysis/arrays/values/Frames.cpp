// Activations, what is passed between them, and which object is which.
#include "rules/analysis/arrays/values/Values.h"

#include "rules/analysis/arrays/flow/ArrayFlow.h"
#include "rules/analysis/effects/Syntax.h"

#include "clang/AST/ASTLambda.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace clang;

namespace tma::arrays {
namespace {

constexpr size_t MaxCallers = 8;
constexpr unsigned MaxFrames = 14;
constexpr unsigned MaxAttempts = 2000;

unsigned depthOf(const Frame &In) {
  return In.Caller ? 1 + depthOf(*In.Caller) : 0;
}

std::vector<const Expr *> recursionsOf(const FunctionDecl &Function,
                                       const Program &Code) {
  std::vector<const Expr *> Found;
  llvm::copy_if(Code.entity(&Function).Calls, std::back_inserter(Found),
                [&](const Expr *E) { return Code.functionOf(E) == &Function; });
  return Found;
}

/// Whether a lambda is only ever called by the name that it is given.
bool staysInSight(const Expr *Lambda, const Program &Code) {
  const Entity *Name = nullptr;
  for (const Stmt *S = Lambda; isa_and_nonnull<Expr>(S) && !Name;
       S = Code.parentOf(S))
    Name = Code.initializedBy(cast<Expr>(S));
  return isa<LambdaExpr>(Lambda) && Name && isa<VarDecl>(Name->decl()) &&
         Name->decl().getType()->getAsCXXRecordDecl() ==
             cast<LambdaExpr>(Lambda)->getLambdaClass() &&
         llvm::all_of(Name->Mentions, [&](const Stmt *Mention) {
           const Stmt *User = Code.parentOf(Mention);
           while (isa_and_nonnull<ImplicitCastExpr>(User))
             User = Code.parentOf(User);
           const std::optional<Call> Made = Call::of(User);
           return Made && Made->Name == "()" && Made->Object &&
                  bare(Made->Object) == Mention;
         });
}

bool isSmartPointer(QualType Type) {
  return llvm::is_contained({"unique_ptr", "shared_ptr"},
                            analysis::containerName(Type));
}

} // namespace

std::string tagOf(const void *Address) {
  return "@" + llvm::utohexstr(reinterpret_cast<uintptr_t>(Address));
}

const Frame &Values::frame(Frame Wanted) {
  return Frames
      .try_emplace({Wanted.Function, Wanted.Entry, Wanted.Caller}, Wanted)
      .first->second;
}

const Frame &Values::anyCallOf(const FunctionDecl *Function) {
  return frame({Function});
}

const Frame *Values::enter(const Expr *Call, const Frame &From) {
  const FunctionDecl *Callee = Code.definitionOf(Call);
  return Callee && depthOf(From) < MaxFrames ? &frame({Callee, Call, &From})
                                             : nullptr;
}

bool Values::isCalled(const Frame &In) const { return !!Call::of(In.Entry); }

const Expr *Values::lambdaOf(const FunctionDecl *Function) const {
  return Function && isLambdaCallOperator(Function) &&
                 !Code.entity(Function).Mentions.empty()
             ? Code.entity(Function).Mentions.front()
             : nullptr;
}

const Frame &Values::frameOf(const FunctionDecl *Function, const Frame &In) {
  for (const Frame *Each = &In; Each; Each = Each->Caller)
    if (Each->Function == Function)
      return *Each;
  return anyCallOf(Function);
}

bool Values::always(const Stmt *At,
                    llvm::function_ref<bool(const Frame &)> Claim) {
  const llvm::SaveAndRestore Fresh(Attempts, 0U);
  return alwaysFrom(Code.functionOf(At), {}, Claim);
}

bool Values::alwaysFrom(const FunctionDecl *Top, std::vector<Frame> Below,
                        llvm::function_ref<bool(const Frame &)> Claim) {
  const Frame *In = &anyCallOf(Top);
  for (const Frame &Link : llvm::reverse(Below))
    In = &frame({Link.Function, Link.Entry, In});
  if (Claim(*In))
    return true;
  if (!Top || Top->isMain() || Below.size() == MaxCallers ||
      ++Attempts > MaxAttempts)
    return false;
  const Entity &Function = Code.entity(Top);
  if (Function.HasUnseenCallers && !lambdaOf(Top))
    return false;
  Below.push_back({Top});
  return llvm::all_of(
      llvm::concat<const Expr *const>(Function.Calls, Function.Mentions),
      [&](const Expr *Entry) {
        // argumentFor() allows for what a function passes to itself.
        if (Code.isPattern(Entry) || staysInSight(Entry, Code) ||
            (Code.functionOf(Entry) == Top && Call::of(Entry)))
          return true;
        Below.back().Entry = Entry;
        return alwaysFrom(Code.functionOf(Entry), Below, Claim);
      });
}

bool Values::runsOnce(const Stmt *S, const Frame &In) const {
  if (!In.Function)
    return true;
  bool MayJumpBack = false;
  Code.forEach(In.Function->getBody(), [&](const Stmt *Part) {
    const auto *Jump = dyn_cast<GotoStmt>(Part);
    MayJumpBack |= Jump && Jump->getLabel()->getLocation() < Jump->getGotoLoc();
  });
  if (MayJumpBack || (S && Code.loopAround(S)) ||
      !recursionsOf(*In.Function, Code).empty())
    return false;
  return In.Caller ? isCalled(In) && runsOnce(In.Entry, *In.Caller)
                   : In.Function->isMain();
}

Framed Values::argumentFor(const ParmVarDecl &Parameter, const Frame &In) {
  const unsigned Position = Parameter.getFunctionScopeIndex();
  const std::optional<Call> Made = Call::of(In.Entry);
  if (!Made || Position >= Made->Arguments.size())
    return {};
  for (const Expr *Again : recursionsOf(*In.Function, Code))
    if (analysis::variableOf(Call::of(Again)->Arguments[Position]) !=
            &Parameter ||
        (!Parameter.getType()->isReferenceType() &&
         !changesTo(Code.entity(&Parameter)).Writes.empty()))
      return {};
  return {Made->Arguments[Position], In.Caller};
}

Framed Values::resultOf(const Expr *Call, const Frame &In) {
  const Frame *Callee = isa<CallExpr>(Call) ? enter(Call, In) : nullptr;
  if (!Callee)
    return {};
  Framed Result;
  for (const Expr *Returned : Code.entity(Callee->Function).Initializers) {
    if (Code.functionOf(Returned) != Callee->Function ||
        (Returned->getType()->isPointerType() &&
         originOf(Returned, Code).Kind == Source::Nothing))
      continue;
    if (Result.E)
      return {};
    Result = {Returned, Callee};
  }
  return Result;
}

Framed Values::definitionOf(const Expr *E, const Frame &In) {
  const VarDecl *Var = analysis::variableOf(bare(E));
  return Var ? definitionOf(*Var, E, In) : resultOf(bare(E), In);
}

Framed Values::definitionOf(const VarDecl &Var, const Stmt *At,
                            const Frame &In) {
  const Cell C{&Code.entity(&Var)};
  if (!Var.hasLocalStorage() && Var.getType().isConstQualified() &&
      !C.Of->Initializers.empty())
    return {C.Of->Initializers.front(),
            &anyCallOf(Code.functionOf(C.Of->Initializers.front()))};
  // A reference stays bound, whatever is written through it.
  if (Var.getType()->isReferenceType() &&
      !Var.getType()->getPointeeType()->isScalarType()) {
    const auto *Bound = dyn_cast<ParmVarDecl>(&Var);
    const Frame &Home = frameOf(functionOf(Var), In);
    if (Bound)
      return argumentFor(*Bound, Home);
    return C.Of->Initializers.empty()
               ? Framed{}
               : Framed{C.Of->Initializers.front(), &Home};
  }
  const Reached From = before(C, At, In);
  const auto *Assign = dyn_cast_or_null<BinaryOperator>(From.At);
  if (From.Kind == Reached::Born)
    return {cast<Expr>(From.At), From.In};
  if (From.Kind == Reached::Written && Assign &&
      Assign->getOpcode() == BO_Assign &&
      analysis::variableOf(Assign->getLHS()))
    return {Assign->getRHS(), From.In};
  const auto *Parameter = dyn_cast<ParmVarDecl>(&Var);
  return From.Kind == Reached::Entered && Parameter &&
                 Parameter->getDeclContext() == From.In->Function
             ? argumentFor(*Parameter, *From.In)
             : Framed{};
}

Object Values::thisOf(const Frame &In) {
  if (const Expr *Lambda = lambdaOf(In.Function))
    return thisOf(frameOf(Code.functionOf(Lambda), In));
  const bool Constructs = isa_and_nonnull<CXXConstructorDecl>(In.Function);
  const std::optional<Call> Made = Call::of(In.Entry);
  if (Made && Made->Object &&
      llvm::all_of(recursionsOf(*In.Function, Code), [](const Expr *Again) {
        return isa<CXXThisExpr>(bare(Call::of(Again)->Object));
      }))
    return objectOf(Made->Object, *In.Caller);
  return {
      "this" + tagOf(&In), Constructs, {nullptr, Constructs ? &In : nullptr}};
}

Object Values::objectOf(const VarDecl &Var, const Stmt *At, const Frame &In) {
  const QualType Type = Var.getType();
  const Entity &Named = Code.entity(&Var);
  const Frame &Home =
      frameOf(Var.hasLocalStorage() ? functionOf(Var) : nullptr, In);
  const auto *Parameter = dyn_cast<ParmVarDecl>(&Var);
  Framed Given;
  if (Parameter)
    Given = argumentFor(*Parameter, Home);
  else if (!Named.Initializers.empty())
    Given = {Named.Initializers.front(), &Home};
  const std::string Key = tagOf(&Named) + tagOf(&Home);

  if (Type->isPointerType() || isSmartPointer(Type)) {
    if (const Framed Last = definitionOf(Var, At, In); Last.E)
      return objectOf(Last.E, *Last.In);
    const Reached From = before({&Named}, At, In);
    return {tagOf(&Named) + (isFinalAt(Named, At) && !isAutomatic(Named)
                                 ? ""
                                 : tagOf(From.At) + tagOf(From.In))};
  }
  if (!Type->isReferenceType())
    return {Key, true, Given};
  // A reference to a pointer may lead to another object each time.
  if (Type.getNonReferenceType()->isPointerType())
    return {tagOf(At) + tagOf(&In)};
  return Given.E ? objectOf(Given.E, *Given.In) : Object{Key};
}

Object Values::objectOf(const Expr *E, const Frame &In) {
  const llvm::SaveAndRestore Deeper(Depth, Depth + 1);
  E = bare(bare(E)->IgnoreParenCasts());
  Object Unknown{tagOf(E) + tagOf(&In)};
  if (constexpr unsigned MaxDepth = 200; Depth > MaxDepth)
    return Unknown;
  if (isa<CXXThisExpr>(E))
    return thisOf(In);
  if (const VarDecl *Var = analysis::variableOf(E))
    return objectOf(*Var, E, In);
  if (const auto *Unary = dyn_cast<UnaryOperator>(E);
      Unary &&
      (Unary->getOpcode() == UO_AddrOf ||
       (Unary->getOpcode() == UO_Deref && !Unary->getType()->isPointerType())))
    return objectOf(Unary->getSubExpr(), In);

  const auto *Member = dyn_cast<MemberExpr>(E);
  if (const Entity *Field = Member ? Code.named(E) : nullptr) {
    Object Part = objectOf(Member->getBase(), In);
    const QualType Type = Field->decl().getType();
    if (Type->isPointerOrReferenceType() || isSmartPointer(Type)) {
      const Reached From = before({Field, Part}, E, In);
      return {Part.Key + tagOf(Field) + tagOf(From.At) + tagOf(From.In)};
    }
    Part.Key += tagOf(Field);
    if (const auto *Declared = dyn_cast<FieldDecl>(Member->getMemberDecl()))
      Part.Path.push_back(Declared);
    return Part;
  }
  if (const std::optional<Subscript> Element = Subscript::of(E);
      Element && Element->Index && E->getType()->isRecordType()) {
    const Polynomial Index = of(Element->Index, In);
    return {objectOf(Element->Base, In).Key +
            tagOf(Symbols.apply(Symbol::Operator, {Index}, {}).asSymbol())};
  }
  const std::optional<Call> Made = Call::of(E);
  if (Made && Made->Object && Made->is({"*", "->", "get"}))
    return objectOf(Made->Object, In);
  if (Made && Made->written() == 1 &&
      (Made->is({"move", "as_const"}) ||
       (isa<CXXConstructExpr>(E) && isSmartPointer(E->getType()))))
    return objectOf(Made->Arguments.front(), In);
  if (const auto *New = dyn_cast<CXXNewExpr>(E))
    return {Unknown.Key, !New->isArray(), {New->getInitializer(), &In}};
  if (E->getType()->isRecordType() && E->isPRValue() &&
      !isSmartPointer(E->getType()))
    return {Unknown.Key, true, {E, &In}};
  if (const Framed Result = resultOf(E, In); Result.E)
    return objectOf(Result.E, *Result.In);
  Unknown.IsDistinct = Made && Made->is({"malloc", "calloc", "make_unique"});
  return Unknown;
}

} // namespace tma::arrays
