#include "rules/analysis/vectors/Hoisting.h"

#include "rules/advice/Locations.h"
#include "rules/analysis/effects/Updates.h"
#include "rules/analysis/vectors/Callees.h"
#include "rules/analysis/vectors/Lanes.h"

using namespace clang;
using llvm::StringRef;

namespace tma::analysis {
namespace {

constexpr size_t MaxWordsInName = 3;

/// `image_width` for `image.width()`, and `gain` for `this->m_gain`.
std::string stemOf(StringRef Code) {
  std::vector<StringRef> Words;
  const char *const Start = Code.data();
  while (!(Code = Code.drop_until([](char C) {
            return isAsciiIdentifierContinue(C);
          })).empty()) {
    const bool IsIndex = Code.data() != Start && Code.data()[-1] == '[';
    StringRef Word =
        Code.take_while([](char C) { return isAsciiIdentifierContinue(C); });
    Code = Code.drop_front(Word.size());
    Word.consume_front("m_");
    Word = Word.trim('_');
    if (!Word.empty() && Word != "this" && Word != "std" &&
        Words.size() < MaxWordsInName && !llvm::is_contained(Words, Word) &&
        (!isDigit(Word.front()) || (IsIndex && !Words.empty())))
      Words.push_back(Word);
  }
  return Words.empty() ? "value" : llvm::join(Words, "_");
}

bool isBeside(const Place &A, const Place &B) {
  return A.prefix(A.storageDepth()) == B.prefix(B.storageDepth());
}

} // namespace

const DeclaratorDecl *declarationOf(const Expr *E) {
  if (const auto *Element =
          dyn_cast<ArraySubscriptExpr>(E->IgnoreParenImpCasts()))
    return declarationOf(Element->getBase());
  if (const auto *Unary = dyn_cast<UnaryOperator>(E->IgnoreParenImpCasts()))
    return declarationOf(Unary->getSubExpr());
  if (const auto *Member = dyn_cast<MemberExpr>(E->IgnoreParenImpCasts()))
    return dyn_cast<DeclaratorDecl>(Member->getMemberDecl());
  return variableOf(E);
}

Hoisting::Hoisting(NestEdit &Edit, bool AllApart)
    : Edit(Edit), Nest(Edit.Nest), Text(Edit.Text), AllApart(AllApart),
      Accesses(accessesIn(Nest, Nest.root())),
      Assigned(assignedIn(Nest.root().Source)) {
  for (const Access *A : Accesses)
    if (A->Writes && !A->Where.varies() && !isRegister(A->Where, Nest.Vars))
      promote(*A);
  visit(Nest.root().Source);
  dropUnused();
  if (AllApart)
    markRestrict();
}

Hoisting::Seen Hoisting::seen(const Expr *E) const {
  const auto In = [](const Node &N, const Evaluation &Found) {
    return Seen{&Found, llvm::ArrayRef(N.Does.Accesses)
                            .take_front(Found.EndAccess)
                            .drop_front(Found.FirstAccess)};
  };
  for (const Node &N : Nest.nodes())
    if (const auto Own = N.Does.Evaluated.find(E);
        Own != N.Does.Evaluated.end())
      return In(N, Own->second);
  // A reduction names its target and its operand twice, but only one of each
  // was evaluated.
  const SourceManager &SM = Nest.AST.getSourceManager();
  for (const Node &N : Nest.nodes())
    if (!N.Loop && isWithin(E->getBeginLoc(), N.Source, SM))
      for (const auto &[Twin, Found] : N.Does.Evaluated)
        if (Twin->getStmtClass() == E->getStmtClass() &&
            Twin->getValueKind() == E->getValueKind() &&
            Twin->getType() == E->getType() && areSame(Twin, E, Nest.AST) &&
            assignedIn(N.Source).size() <= 1)
          return In(N, Found);
  return {};
}

std::optional<Span> Hoisting::spanOf(const Expr *E) const {
  // A macro may use its argument in several ways, and may quote it.
  const SourceManager &SM = Nest.AST.getSourceManager();
  const std::optional<Span> Own = Text.spanOf(E->getSourceRange());
  if (!Own || Own->Begin < Edit.Whole.Begin || Own->End > Edit.Whole.End)
    return std::nullopt;
  if (!SM.isMacroArgExpansion(E->getBeginLoc()))
    return Own;
  bool IsUniform = true;
  forEachStmt(Nest.root().Source, [&](const Stmt *S) {
    const Expr *Target = assignmentTarget(S);
    const auto *Unary = dyn_cast<UnaryOperator>(S);
    if (Unary && Unary->getOpcode() == UO_AddrOf)
      Target = Unary->getSubExpr();
    IsUniform &= !E->isPRValue() || !Target ||
                 Text.spanOf(Target->IgnoreParens()->getSourceRange()) != Own;
    if (const auto *Quoted = dyn_cast<StringLiteral>(S))
      IsUniform &= !Quoted->getBytes().contains(Text[*Own]);
  });
  return IsUniform ? Own : std::nullopt;
}

bool Hoisting::isReplaced(unsigned Offset) const {
  return llvm::any_of(llvm::make_first_range(Changes), [&](Span Old) {
    return Old.Begin <= Offset && Offset < Old.End;
  });
}

bool Hoisting::isOverwritten(const Access &Read) {
  Dependences Depends(Nest, Edit.Needs);
  return llvm::any_of(Accesses, [&](const Access *Write) {
    const Relation Between = Nest.Aliases.relate(Write->Where, Read.Where);
    return Write->Writes && Between.isOneArray() &&
           Depends.mayMeet(*Write, Read, Between.SharedSteps);
  });
}

bool Hoisting::isSteady(const Expr *E) {
  const Seen Found = seen(E);
  const SourceManager &SM = Nest.AST.getSourceManager();
  const auto Varies = [&](const Stmt *S) {
    const auto *Use = dyn_cast<DeclRefExpr>(S);
    if (!Use)
      return callsLambda(S) ||
             (assignmentTarget(S) && isWithin(S->getBeginLoc(), E, SM));
    const bool IsItself = Use == E->IgnoreParens();
    return Nest.isDeclaredInside(Use->getDecl()) ||
           (!IsItself && llvm::is_contained(Assigned, variableOf(Use)));
  };
  return Found && llvm::none_of(inlinableInto(E).Parts, Varies) &&
         llvm::none_of(Found.Made, [&](const Access &A) {
           // strlen reads many places, but the same ones each time.
           return A.Writes || (A.Where.varies() && !staysACall(A.Source)) ||
                  isOverwritten(A);
         });
}

bool Hoisting::isHarmless(const Expr *E) const {
  const Seen Found = seen(E);
  // Where `image->width` is read in any case, `image->gain` is there too.
  const auto IsThere = [&](const Place &Where) {
    const bool IsMember = llvm::all_of(
        llvm::drop_begin(Where.Steps, Where.storageDepth()),
        [](const Step &S) { return S.Index.folded().asConstant(); });
    return !Where.mayBeInvalid() ||
           (IsMember && llvm::any_of(Accesses, [&](const Access *A) {
              return A->When.Loops.empty() && !A->When.IsConditional &&
                     isBeside(A->Where, Where);
            }));
  };
  const std::optional<Polynomial> &Number = Found.Of->Gives.Integer;
  const auto MayFail = [](const Stmt *S) {
    const auto *Binary = dyn_cast<BinaryOperator>(S);
    const auto *Call = dyn_cast<CallExpr>(S);
    const FunctionDecl *Callee = Call ? Call->getDirectCallee() : nullptr;
    const auto *Cast = dyn_cast<CastExpr>(S);
    return isa<CXXThrowExpr>(S) || (Callee && Callee->isNoReturn()) ||
           (Cast && Cast->getCastKind() == CK_FloatingToIntegral) ||
           (Binary && Binary->getType()->isIntegerType() &&
            (Binary->isMultiplicativeOp() || Binary->isShiftOp() ||
             (Binary->isAdditiveOp() &&
              !Binary->getLHS()->getType()->isPointerType())));
  };
  const Place &Target = Found.target();
  return llvm::none_of(inlinableInto(E).Parts, MayFail) &&
         llvm::all_of(Found.Made,
                      [&](const Access &A) { return IsThere(A.Where); }) &&
         (!E->isGLValue() || IsThere(Target)) &&
         (E->isGLValue() || Target.Steps.empty() ||
          IsThere(Target.prefix(Target.Steps.size() - 1))) &&
         !(Number && Number->anySymbol(
                         [&](const Symbol &S) { return !IsThere(S.Where); }));
}

bool Hoisting::makeComputable(const Expr *E) {
  return isHarmless(E) || Edit.Needs.requireReached(seen(E).Of->When);
}

bool Hoisting::isFixed(const Expr *E) {
  return isSteady(E) && isHarmless(E) && !E->HasSideEffects(Nest.AST, false);
}

bool Hoisting::mayShareMemory(QualType A, QualType B) const {
  // As behind two pointers of which nothing but the type is known.
  return Nest.Aliases
             .relate(Place{Place::This}.indexed(Step::Pointee, A),
                     Place{}.indexed(Step::Pointee, B))
             .Kind != Relation::Disjoint;
}

const Access *Hoisting::storeOver(QualType Type) const {
  const auto Found = llvm::find_if(Accesses, [&](const Access *A) {
    return A->Writes && !isRegister(A->Where, Nest.Vars) &&
           mayShareMemory(A->Where.type(), Type);
  });
  return Found == Accesses.end() ? nullptr : *Found;
}

void Hoisting::addCause(const Expr *E, CauseKind Kind,
                        const llvm::Twine &Message) {
  Causes.push_back(
      {noteAt(E->getSourceRange(), Message.str(), Nest.AST), Kind});
}

void Hoisting::noteReload(const Expr *E, const Access &Store) {
  addCause(E, Reload,
           "this is loaded again in each iteration, since for all the compiler "
           "knows the store to " +
               quoted(Store, Nest) + " changes it");
}

bool Hoisting::isReloaded(const Expr *E, bool ThroughPointer) {
  const Seen Found = seen(E);
  const std::optional<Polynomial> &Number = Found.Of->Gives.Integer;
  ThroughPointer |= Number && Number->anySymbol([](const Symbol &S) {
    return S.Kind == Symbol::Length;
  });
  const Access *Store =
      ThroughPointer ? storeOver(Nest.AST.VoidPtrTy) : nullptr;
  for (const Access &A : Found.Made)
    if (!Store && !isRegister(A.Where, Nest.Vars))
      Store = storeOver(A.Where.type());
  if (!Store && E->isGLValue() && !Found.target().varies())
    Store = storeOver(E->getType());
  if (Store)
    noteReload(E, *Store);
  return Store;
}

std::string Hoisting::add(Local New, StringRef NamedAfter) {
  for (const Local &Old : Locals)
    if (Old.Init == New.Init)
      return Old.Name;
  std::string Stem = stemOf(NamedAfter);
  if (New.Role == Local::Pointer && !StringRef(Stem).ends_with("data"))
    Stem += "_data";
  if (New.Name.empty())
    New.Name = unusedName(Stem, Nest.Where, Text);
  return Locals.emplace_back(std::move(New)).Name;
}

bool Hoisting::hoistValue(const Expr *E) {
  const Expr *Inner = E->IgnoreParenImpCasts();
  const QualType Type = E->getType();
  const auto *Unary = dyn_cast<UnaryOperator>(Inner);
  const bool Loads =
      isa<DeclRefExpr, MemberExpr, ArraySubscriptExpr, CallExpr>(Inner) ||
      (Unary && Unary->getOpcode() == UO_Deref);
  if (!Loads || !Type->isScalarType() || Type->isFunctionPointerType() ||
      plain(Inner->getType()) != plain(Type) || Inner->refersToBitField() ||
      !seen(E) || E->isEvaluatable(Nest.AST))
    return false;
  const VarDecl *Var = variableOf(Inner);
  const bool IsRegister = Var && isRegister(Place::of(Var), Nest.Vars);
  const bool IsPointer = Type->isPointerType();
  const bool IsCxx = Nest.AST.getLangOpts().CPlusPlus;
  // In C, the type of a pointer to rows could not be written for every build.
  const bool MayRestrict = AllApart && IsPointer &&
                           !Type->isVoidPointerType() &&
                           (IsCxx || !Type->getPointeeType()->isArrayType());
  // Nor could the type of SQRT(x).
  if (!IsCxx && isa<CallExpr>(Inner) && Inner->getBeginLoc().isMacroID())
    return false;
  const std::optional<Span> Old = spanOf(Inner);
  if ((IsRegister && !MayRestrict) || (!Old && (IsCxx || !IsRegister)) ||
      !isSteady(E))
    return false;
  if (const Seen Found = seen(E);
      E->isGLValue() &&
      (Found.target().Root == Place::Private ||
       isOverwritten({.Where = Found.target(), .When = Found.Of->When})))
    return false;

  const size_t EarlierCauses = Causes.size();
  const bool Calls = llvm::any_of(inlinableInto(E).Parts, staysACall);
  if (Calls)
    addCause(E, RepeatedCall,
             "this is computed again in each iteration, though its result "
             "stays the same");
  if ((!Calls && !isReloaded(E) && !AllApart) || !makeComputable(E)) {
    Causes.resize(EarlierCauses);
    return false;
  }
  Local New{.Role = IsPointer ? Local::Pointer : Local::Value,
            .Init = Old ? Text.code(*Old) : Var->getNameAsString(),
            .Type = Type.getUnqualifiedType(),
            .Target = IsPointer && E->isPRValue() ? seen(E).target() : Place(),
            .Copies = declarationOf(Inner)};
  // A function's parameter can keep the name.
  if (IsRegister && !IsCxx)
    New.Name = New.Init;
  const std::string Name = add(New, New.Init);
  if (Name != New.Init)
    Changes[*Old] = Name;
  return true;
}

void Hoisting::visit(const Stmt *S) {
  if (!S || isa<UnaryExprOrTypeTraitExpr>(S))
    return;
  // A reference to a getter's result is to a copy, and must stay so.
  if (const auto *Copy = dyn_cast<MaterializeTemporaryExpr>(S))
    Copied.insert(Copy->getSubExpr()->IgnoreParenImpCasts());
  if (const auto *Range = dyn_cast<CXXForRangeStmt>(S))
    return visit(Range->getBody());
  const auto *E = dyn_cast<Expr>(S);
  const std::optional<Span> Old =
      E ? Text.spanOf(E->getSourceRange()) : std::nullopt;
  if ((Old && Changes.contains(*Old)) ||
      (E && (E->isPRValue() ? hoistValue(E) : hoistMacro(*E))))
    return;
  if (const auto *Subscript = dyn_cast<ArraySubscriptExpr>(S);
      Subscript && hoistSubscript(*Subscript))
    return;
  const auto *Call = dyn_cast<CallExpr>(S);
  if (Call && (hoistContainer(*Call) || hoistAccessor(*Call)))
    return;
  for (const Stmt *Child : S->children())
    // std::min and its relatives read their arguments through references.
    if (!Call || !selectionOf(*Call) || Child == Call->getCallee() ||
        !hoistValue(cast<Expr>(Child)))
      visit(Child);
}

void Hoisting::dropUnused() {
  const SourceManager &SM = Nest.AST.getSourceManager();
  const std::vector<const DeclRefExpr *> Uses = usesIn(Nest.root().Source);
  const auto IsUnused = [&](const Decl *D) {
    const auto *Var = dyn_cast<VarDecl>(D);
    return Var && countUses(Var, Nest.root().Source) != 0 &&
           !(Var->hasInit() && Var->getInit()->HasSideEffects(Nest.AST)) &&
           llvm::none_of(Uses, [&](const DeclRefExpr *Use) {
             return Use->getDecl() == Var &&
                    !isReplaced(
                        SM.getFileOffset(SM.getFileLoc(Use->getLocation())));
           });
  };
  for (const Node &N : llvm::reverse(Nest.nodes()))
    if (const auto *Declaration = dyn_cast<DeclStmt>(N.Source);
        Declaration && llvm::all_of(Declaration->decls(), IsUnused))
      for (const tma::Edit &Cut : Text.remove(*Declaration, IsUnused)) {
        replace(Changes, Cut);
        Dropped.insert(Declaration);
      }
  const llvm::StringSet<> Names =
      namesIn(Text.code(Edit.Whole, Changes), Nest.AST.getLangOpts());
  std::erase_if(Locals, [&](const Local &Each) {
    return Each.Name != Each.Init && !Names.contains(Each.Name);
  });
}

} // namespace tma::analysis
