// What all cures have in common.
#include "rules/analysis/copies/Waste.h"

#include "rules/advice/Locations.h"
#include "rules/analysis/columns/Text.h"
#include "rules/analysis/effects/Syntax.h"

using namespace clang;

namespace tma::copies {
namespace {

/// A smaller struct is copied with a few instructions.
constexpr int64_t MinCopiedBytes = 256;

std::string keyOfText(const VarDecl &Var) {
  return arrays::textKeyOf(Var.getLocation(), Var.getASTContext());
}

/// Whether it changes nothing but the objects that it is about.
bool keepsToItself(const FunctionDecl &Member, Survey &Facts) {
  const auto Bodies = Facts.bodiesOf(Member);
  // What is never used is not instantiated.
  if (Bodies.empty())
    return Member.isTemplateInstantiation() && !Member.isUsed();
  return llvm::all_of(Bodies, [&](const FunctionDecl *Body) {
    const Effects Done = Facts.effectsOf(*Body);
    return llvm::none_of(Done.Writes, [](const Effects::Write &Each) {
      return Each.Where.Root == Place::Variable || Each.Where.RootType.isNull();
    });
  });
}

} // namespace

void Cure::restOn(const VarDecl &Var) {
  RestsOn.insert(keyOfText(Var));
  // A parameter would count as a part of its function's interface.
  if (Var.isLocalVarDecl() && Var.getIdentifier() && !Var.isImplicit())
    Changed.insert(&Code.entity(&Var));
}

void Cure::claim(const VarDecl &Var) {
  restOn(Var);
  Claimed.insert(keyOfText(Var));
  if (isa<ParmVarDecl>(Var))
    Changed.insert(&Code.entity(&Var));
}

bool Cure::refuse(const Stmt *Where, const llvm::Twine &Why) {
  return Text.block(Code.knows(Where) ? Where : At, Why);
}

bool Cure::isPlain(QualType Type, Skipped Step) {
  for (const Quirk &Each : quirksOf(Type, Step)) {
    const std::string Name = "'" +
                             Each.Of.getUnqualifiedType().getAsString(
                                 Code.contextOf(At).getPrintingPolicy()) +
                             "' ";
    if (!Each.Code)
      return refuse(At, Name + Each.Why);
    if (!keepsToItself(*Each.Code, Facts))
      return Text.block(*Each.Code,
                        Name + Each.Why + ", whose effects may be seen");
    Made.Level = Safety::Assumed;
    Made.Assumptions = {PlainCopies.str()};
  }
  return true;
}

bool Cure::hidesCapacity(QualType Type) {
  if (!anyPart(Type, hasCapacity))
    return true;
  Follows.emplace_back("capacity");
  const Stmt *Asks = Facts.findCall(
      {"capacity"}, [&](QualType Of) { return Facts.Types.mayOwn(Type, Of); });
  return !Asks || refuse(Asks, "this could tell that the capacity has changed");
}

std::optional<arrays::Region> Cure::regionOf(SourceRange Range,
                                             const ASTContext &AST) {
  const SourceManager &SM = AST.getSourceManager();
  std::optional<arrays::Region> Found = arrays::regionOf(Range, AST);
  if (Found && !SM.isMacroArgExpansion(Range.getBegin()) &&
      !SM.isMacroArgExpansion(Range.getEnd()))
    return Found;
  Text.block(noteAt(
      Range, "a macro hides the text that would have to change here", AST));
  return std::nullopt;
}

bool Cure::surround(const Stmt *S, const std::string &Before,
                    const std::string &After) {
  const std::optional<arrays::Region> Whole =
      S->getBeginLoc().isFileID() ? Text.statement(S) : std::nullopt;
  if (!Whole)
    return Text.blockInMacro(S);
  const analysis::SourceText Style = arrays::styleAround(S, Code);
  const Stmt *Parent = Code.parentOf(S);
  if (isa_and_nonnull<OMPExecutableDirective, AttributedStmt>(Parent) ||
      !Style.directiveBefore(Whole->Where.Begin).empty())
    return refuse(S, "a pragma or an attribute belongs to this loop");
  std::string Tail =
      After.empty() ? "" : Style.placed("\n" + After, Whole->Where.Begin);
  if (!isa<CompoundStmt>(Parent)) {
    const ASTContext &AST = Code.contextOf(S);
    const SourceManager &SM = AST.getSourceManager();
    const unsigned Opening = SM.getFileOffset(
        Lexer::findPreviousToken(S->getBeginLoc(), SM, AST.getLangOpts(),
                                 /*IncludeComments=*/false)
            ->getEndLoc());
    if (Whole->Buffer.slice(Style.startOfLine(Opening), Whole->Where.Begin)
            .contains('#'))
      return Text.blockInMacro(S);
    Text.replace(Whole->with({Opening, Opening}), " {");
    Tail += Style.placed(
        "\n}", SM.getFileOffset(SM.getExpansionLoc(Parent->getBeginLoc())));
  }
  // The text between is left alone, so that other edits may be made in it.
  const unsigned End = Style.commentAfter(Whole->Where.End).End;
  Text.replace(Whole->with({End, End}), Tail);
  return Before.empty() || Text.insertBefore(S, Before);
}

bool Cure::include(llvm::ArrayRef<llvm::StringRef> AnyOf, const Stmt *For) {
  const std::optional<arrays::Region> Where = regionOf(For);
  return Where &&
         (arrays::styleAround(For, Code).include(AnyOf, Where->Where.Begin,
                                                 Includes) ||
          refuse(For, "there is no place to include " + AnyOf.front()));
}

const Expr *originalOf(const Expr *Initializer) {
  for (const Expr *E = Initializer; E;) {
    const auto *Cast = dyn_cast<ImplicitCastExpr>(E);
    const auto *Copy = dyn_cast<CXXConstructExpr>(E);
    if (Cast && Cast->getCastKind() == CK_LValueToRValue)
      return Cast->getSubExpr();
    if (Copy && Copy->isElidable()) {
      E = Copy->getArg(0);
    } else if (Copy && !isa<CXXTemporaryObjectExpr>(Copy)) {
      const bool Converts = Copy->getNumArgs() == 1 &&
                            libraryName(E->getType()) == "pair" &&
                            libraryName(Copy->getArg(0)->getType()) == "pair";
      const bool Copies =
          Converts || Copy->getConstructor()->isCopyConstructor();
      E = Copies ? Copy->getArg(0)->IgnoreParenNoopCasts(
                       Copy->getConstructor()->getASTContext())
                 : nullptr;
      return E && E->isLValue() && !isa<MaterializeTemporaryExpr>(E)
                 ? Copy->getArg(0)
                 : nullptr;
    } else if (Cast || isa<FullExpr, MaterializeTemporaryExpr,
                           CXXBindTemporaryExpr, ParenExpr>(E)) {
      E = cast<Expr>(*E->child_begin());
    } else {
      break;
    }
  }
  return nullptr;
}

unsigned costOfCopying(QualType Type, const ASTContext &AST) {
  Type = Type.getNonReferenceType();
  if (!Type->isRecordType() || Type->isIncompleteType() ||
      Type->isDependentType())
    return 0;
  if (!Type.isTriviallyCopyableType(AST))
    return Allocating | Copying | Faulting;
  return AST.getTypeSizeInChars(Type).getQuantity() < MinCopiedBytes
             ? 0
             : Copying | OwnCode;
}

const Stmt *statementAround(const Stmt *S, const arrays::Program &Code) {
  while (isa_and_nonnull<Expr, DeclStmt, ReturnStmt>(Code.parentOf(S)))
    S = Code.parentOf(S);
  return S;
}

const Stmt *statementAfter(const Stmt *S, const arrays::Program &Code) {
  const auto *Block = dyn_cast_or_null<CompoundStmt>(Code.parentOf(S));
  return Block && Block->body_back() != S ? llvm::find(Block->body(), S)[1]
                                          : nullptr;
}

bool areAlike(const Expr *A, const Expr *B, const ASTContext &AST) {
  llvm::FoldingSetNodeID First, Second;
  arrays::bare(A)->Profile(First, AST, /*Canonical=*/false);
  arrays::bare(B)->Profile(Second, AST, /*Canonical=*/false);
  return First == Second;
}

bool isSteady(const Expr *E, const Stmt *Loop, const Effects &Done,
              Survey &Facts, const VarDecl *Excepted) {
  const Effects Own = Facts.effectsOf(E);
  bool Steady = Own.Writes.empty();
  // What a callee reads is not followed, but for what it is handed.
  for (const FunctionDecl *Callee : Own.Callees)
    for (const DeclRefExpr *Name : analysis::usesIn(Callee->getBody()))
      if (!analysis::variableOf(Name)->hasLocalStorage() ||
          Name->refersToEnclosingVariableOrCapture())
        Steady &= Name->getType().isConstQualified();
  Facts.Code.forEach(E, [&](const Stmt *S) {
    const auto *Name = dyn_cast<DeclRefExpr>(S);
    const auto *Part = Name ? dyn_cast<BindingDecl>(Name->getDecl()) : nullptr;
    const auto *Var = dyn_cast_or_null<VarDecl>(Part ? Part->getDecomposedDecl()
                                                : Name ? Name->getDecl()
                                                       : nullptr);
    if (Var && Var != Excepted && Name->isNonOdrUse() != NOUR_Unevaluated)
      Steady &= !Facts.Code.encloses(Loop, Facts.statementOf(Var));
    const auto *Read = dyn_cast<ImplicitCastExpr>(S);
    const std::optional<Call> Made = Call::of(S);
    std::optional<Place> Input;
    if (Read && Read->getCastKind() == CK_LValueToRValue)
      Input = Facts.placeOf(Read->getSubExpr());
    else if (Made && Made->Object)
      Input = Made->Object->getType()->isPointerType()
                  ? Facts.targetOf(Made->Object)
                  : Facts.placeOf(Made->Object);
    if (Input && Made && isContainer(objectType(*Made)))
      Input = Input->extent(Facts.Code.contextOf(S));
    if (Input && (!Excepted || Input->Holder != Excepted))
      Steady = Steady && !Facts.firstChange(Done, *Input);
  });
  return Steady;
}

const NamedDecl *subjectOf(const Expr *E, const arrays::Program &Code) {
  if (const auto *Member = dyn_cast<MemberExpr>(arrays::bare(E)))
    return Member->getMemberDecl();
  const std::vector<const DeclRefExpr *> Names = analysis::usesIn(E);
  return Names.empty() ? Code.functionOf(E) : Names.front()->getDecl();
}

std::string quoted(const Expr *E, const arrays::Program &Code) {
  constexpr size_t MaxLength = 40;
  const llvm::StringRef Text =
      Code.knows(E)
          ? analysis::columns::textOf(E->getSourceRange(), Code.contextOf(E))
          : "";
  return Text.empty() || Text.size() > MaxLength || Text.contains('\n')
             ? "this"
             : "'" + Text.str() + "'";
}

std::string spelled(const NamedDecl &D) {
  std::string Name;
  llvm::raw_string_ostream(Name) << D;
  return Name;
}

std::string quoted(const NamedDecl &D) {
  const auto *Method = dyn_cast<CXXMethodDecl>(&D);
  if (Method && Method->getParent()->isLambda())
    return "the lambda";
  return D.getDeclName() || isa<DecompositionDecl>(D) ? "'" + spelled(D) + "'"
                                                      : "its argument";
}

} // namespace tma::copies
