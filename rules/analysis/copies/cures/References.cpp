// for (auto row : rows)        ->  for (const auto &row : rows)
// std::string name = all[i];   ->  const std::string &name = all[i];
#include "rules/analysis/copies/cures/References.h"

#include "rules/analysis/arrays/values/Changes.h"
#include "rules/analysis/effects/Syntax.h"

#include "llvm/Support/Regex.h"

using namespace clang;

namespace tma::copies {
namespace {

/// The statements from its declaration to its last use.
std::vector<const Stmt *> lifeOf(const VarDecl &Var, Survey &Facts) {
  const arrays::Program &Code = Facts.Code;
  const Stmt *Own = Facts.statementOf(&Var);
  const Stmt *Scope =
      isa<DeclStmt>(Own) ? Code.parentOf(Own) : analysis::bodyOf(Own);
  while (isa<SwitchCase, LabelStmt>(Scope))
    Scope = Code.parentOf(Scope);
  const auto *Block = dyn_cast<CompoundStmt>(Scope);
  if (!Block || arrays::hasLabel(Block, Code) ||
      (isa<DeclStmt>(Own) && Code.parentOf(Own) != Block))
    return {Scope};
  std::vector<const Stmt *> Life(isa<DeclStmt>(Own)
                                     ? llvm::find(Block->body(), Own) + 1
                                     : Block->body_begin(),
                                 Block->body_end());
  const Uses &Done = Facts.usesOf(Var);
  while (!Life.empty() && !Done.Capture &&
         llvm::none_of(Done.Mentions, [&](const Expr *Mention) {
           return Code.encloses(Life.back(), Mention);
         }))
    Life.pop_back();
  return Life;
}

/// Whether the file has `T& x` more often than `T &x`.
bool bindsLeft(llvm::StringRef File) {
  const llvm::Regex Left("[A-Za-z_>]& [A-Za-z_[]"),
      Right("[A-Za-z_>] &[A-Za-z_[]");
  int Votes = 0;
  for (const llvm::StringRef Line : llvm::split(File, '\n'))
    if (Line.contains('&'))
      Votes += int(Left.match(Line)) - int(Right.match(Line));
  return Votes > 0;
}

/// For a pair whose key lacks the map's const, which makes even a reference
/// refer to a copy.
bool deduceType(Cure &C, const VarDecl &Var, const Expr *From) {
  const ASTContext &AST = Var.getASTContext();
  const QualType Type = Var.getType().getNonReferenceType();
  if (AST.hasSameUnqualifiedType(Type, From->getType()) ||
      libraryName(Type) != "pair")
    return true;
  for (const auto &[Ours, Theirs] :
       llvm::zip(typeArguments(Type), typeArguments(From->getType())))
    if (!AST.hasSameUnqualifiedType(Ours, Theirs))
      return C.refuse(nullptr, "the copy converts it to another type");
  for (const Expr *Mention : C.Facts.mentionsOf(&Var))
    if (!isa_and_nonnull<MemberExpr>(C.Code.parentOf(Mention)))
      return C.refuse(Mention, "this needs the pair with the type that it has");
  const auto Written =
      C.regionOf(Var.getTypeSourceInfo()
                         ->getTypeLoc()
                         .getUnqualifiedLoc()
                         .getAs<ReferenceTypeLoc>()
                     ? Var.getTypeSourceInfo()
                           ->getTypeLoc()
                           .getNextTypeLoc()
                           .getSourceRange()
                     : Var.getTypeSourceInfo()->getTypeLoc().getSourceRange(),
                 AST);
  if (Written)
    C.Text.replace(*Written, "auto");
  return Written.has_value();
}

} // namespace

bool mayBeInTemporary(const Place &Original, const Expr *From) {
  bool MakesOne = false;
  analysis::forEachStmt(From, [&](const Stmt *S) {
    const auto *Made = dyn_cast<MaterializeTemporaryExpr>(S);
    MakesOne |= Made && !isHandle(Made->getType());
  });
  return Original.Root == Place::Temporary ||
         (MakesOne && Original.Root != Place::Variable &&
          Original.Root != Place::Parameter);
}

bool isNamedInType(const ValueDecl &D, const Decl &Scope,
                   const arrays::Program &Code) {
  bool IsNamed = false;
  analysis::forEachStmt(Scope, [&](const Stmt *S) {
    const auto *Name = dyn_cast<DeclRefExpr>(S);
    const auto *Member = dyn_cast<MemberExpr>(S);
    if ((Name     ? Name->isNonOdrUse()
         : Member ? Member->isNonOdrUse()
                  : NOUR_None) != NOUR_Unevaluated ||
        Code.knows(S))
      return;
    const ValueDecl *Named = Name ? Name->getDecl() : Member->getMemberDecl();
    const auto *Part = dyn_cast<BindingDecl>(Named);
    IsNamed |= declaresSameEntity(Part ? Part->getDecomposedDecl() : Named, &D);
  });
  return IsNamed;
}

bool isLendable(Cure &C, QualType Type, const Stmt *At) {
  const CXXRecordDecl *Class = Type->getAsCXXRecordDecl();
  if (!C.Code.contextOf(At).getLangOpts().CPlusPlus)
    return C.refuse(At, "C has no references; a pointer to const would do, if "
                        "nothing changes the original meanwhile");
  if (Class && Class->isPolymorphic() && !Class->isEffectivelyFinal())
    return C.refuse(At, "the original may be of a derived class, whose virtual "
                        "functions the copy does not have");
  return C.isPlain(Type, Skipped::Copies);
}

bool isOnlyRead(Cure &C, const Uses &Done, const std::string &Name) {
  if (Done.Handover)
    return C.refuse(Done.Handover, Name + " is moved from here");
  if (Done.Write)
    return C.refuse(Done.Write, Name + " is changed here, and its original "
                                       "must not be");
  if (Done.Escape)
    return C.refuse(Done.Escape,
                    "this may keep or compare an address within " + Name);
  if (Done.Capacity)
    return C.refuse(Done.Capacity,
                    "this could tell " + Name + " from its original");
  C.NeedsPlan |= Done.Alias != nullptr;
  return true;
}

bool isOnlyRead(Cure &C, const VarDecl &Var) {
  if (isNamedInType(Var, *arrays::functionOf(Var), C.Code))
    return C.Text.block(Var, "decltype or a size is taken of " + quoted(Var));
  if (isa<CoroutineBodyStmt>(arrays::functionOf(Var)->getBody()))
    return C.Text.block(Var, "a coroutine may outlive the original");
  C.restOn(Var);
  if (isa<ParmVarDecl>(Var) && Var.getIdentifier())
    C.Changed.insert(&C.Code.entity(&Var));
  return isOnlyRead(C, C.Facts.usesOf(Var), quoted(Var));
}

bool staysSame(Cure &C, const Place &Original, const Effects &Done,
               const std::string &Name) {
  if (const Stmt *Counts =
          C.Facts.findCall({"use_count", "unique"}, [&](QualType Of) {
            return isSmartPointer(Of) &&
                   (Original.RootType.isNull() ||
                    C.Facts.Types.mayOwn(Original.type(), Of));
          }))
    return C.refuse(Counts, "this counts the copies of a shared pointer");
  const Stmt *Change = C.Facts.firstChange(Done, Original);
  return !Change ||
         C.refuse(Change,
                  Change == Done.opaque()
                      ? "code that is not known, or another thread, may "
                        "change the original of " +
                            Name + " from here on"
                      : "this may change the original of " + Name +
                            " while that is in use");
}

bool outlives(Cure &C, const Place &Original, const Expr *From,
              const VarDecl &Var) {
  if (mayBeInTemporary(Original, From) &&
      isa<DeclStmt>(C.Facts.statementOf(&Var)))
    return C.refuse(From, "the original may be a part of a temporary");
  for (const DeclRefExpr *Each : analysis::usesIn(From))
    C.restOn(*analysis::variableOf(Each));
  if (const VarDecl *Root = Original.local())
    C.restOn(*Root);
  return staysSame(C, Original, C.Facts.effectsOf(lifeOf(Var, C.Facts)),
                   quoted(Var));
}

bool addReference(Cure &C, const DeclaratorDecl &D, bool IsConst) {
  const auto *Function = dyn_cast<FunctionDecl>(&D);
  const ASTContext &AST = D.getASTContext();
  if (D.isImplicit() || !D.getTypeSourceInfo() || D.isParameterPack() ||
      (Function && !Function->getFunctionTypeLoc()))
    return C.Text.block(D, "this declaration does not spell out the type");
  const TypeLoc Written = Function
                              ? Function->getFunctionTypeLoc().getReturnLoc()
                              : D.getTypeSourceInfo()->getTypeLoc();
  const AutoType *Deduced = Written.getType()->getContainedAutoType();
  if (Deduced && Deduced->isDecltypeAuto())
    return C.Text.block(D, "decltype(auto) decides the type here");
  const auto Type = C.regionOf(Written.getSourceRange(), AST);
  if (!Type)
    return false;
  if (IsConst && !Written.getType().isConstQualified())
    C.Text.replace(Type->start(), "const ");

  llvm::StringRef Rest = Type->Buffer.substr(Type->Where.End);
  if (const llvm::StringRef Next = Rest.ltrim(); Next.take_while([](char Each) {
        return isAsciiIdentifierContinue(Each);
      }) == "const")
    Rest = Next.drop_front(strlen("const"));
  const bool IsLeft = bindsLeft(Type->Buffer);
  const llvm::StringRef Name = Rest.ltrim(" \t");
  const bool IsSpaced = Name.size() != Rest.size() && !IsLeft;
  const auto At =
      unsigned(Type->Buffer.size() - (IsSpaced ? Name : Rest).size());
  C.Text.replace(Type->with({At, At}), IsLeft || IsSpaced ? "&" : " &");
  return true;
}

bool lendVariable(Cure &C, const VarDecl &Var, const Place &Original,
                  const Expr *From) {
  const Stmt *Own = C.Facts.statementOf(&Var);
  if (const auto *All = dyn_cast<DeclStmt>(Own); All && !All->isSingleDecl())
    return C.refuse(Own, "this declares several variables with one type");
  if (!isLendable(C, Var.getType().getNonReferenceType(), Own) ||
      !isOnlyRead(C, Var) || !outlives(C, Original, From, Var))
    return false;
  const Stmt *NonConst = C.Facts.usesOf(Var).NonConst;
  if (NonConst && (From->IgnoreImpCasts()->getType().isConstQualified() ||
                   !From->isLValue()))
    return C.refuse(NonConst, "this does not take a const " + quoted(Var));
  C.Made.Title = "make " + quoted(Var) + " a reference";
  C.Made.Justification = "neither it nor its original changes while it is used";
  return deduceType(C, Var, From) &&
         (Var.getType()->isReferenceType() || addReference(C, Var, !NonConst));
}

void spotCopiedVariable(const Stmt &S, Survey &Facts,
                        std::vector<Waste> &Found) {
  const auto *Loop = dyn_cast<CXXForRangeStmt>(&S);
  const auto *Declaration =
      Loop ? Loop->getLoopVarStmt() : dyn_cast<DeclStmt>(&S);
  if (!Declaration)
    return;
  for (const Decl *D : Declaration->decls()) {
    const auto *Var = dyn_cast<VarDecl>(D);
    const Expr *From =
        Var && Var->hasLocalStorage() ? originalOf(Var->getInit()) : nullptr;
    if (!From || (Var->getType()->isReferenceType() &&
                  libraryName(From->getType()) != "pair"))
      continue;
    const unsigned Kinds = costOfCopying(Var->getType(), Var->getASTContext());
    const Stmt *Scope = Loop ? Loop : Facts.Code.parentOf(&S);
    const SourceRange Head =
        Loop ? SourceRange(Loop->getBeginLoc(), Loop->getRParenLoc())
             : S.getSourceRange();
    Found.push_back({&S,
                     Var,
                     quoted(*Var) + " is a copy of " +
                         (Loop ? "each element" : quoted(From, Facts.Code)),
                     {{Head, Kinds}, {Scope->getEndLoc(), Kinds & ~OwnCode}},
                     [Var, From](Cure &C) {
                       return lendVariable(C, *Var, C.Facts.placeOf(From),
                                           From);
                     }});
  }
}

} // namespace tma::copies
