#include "rules/analysis/arrays/values/Naming.h"

#include "rules/analysis/effects/Syntax.h"
#include "rules/analysis/rewrite/Getters.h"

#include "clang/AST/ASTLambda.h"
#include "clang/AST/StmtCXX.h"

using namespace clang;

namespace tma::arrays {
namespace {

enum Rank { Same = 0, Equal = 4, Shifted = 8, Literal = 12, Stale = 2 };

bool isUsable(QualType Type) {
  Type = Type.getNonReferenceType();
  return Type->isIntegerType() && !Type->isBooleanType() &&
         !Type.isVolatileQualified();
}

/// One that compares with the type without a warning, and holds any offset.
std::string counterFor(QualType Type, unsigned Bits) {
  if (Bits < 32 || !Type->isUnsignedIntegerType())
    return "long";
  const std::string Written = Type.getUnqualifiedType().getAsString();
  return Written == "size_t" || Written == "std::size_t" ? Written
                                                         : "unsigned long";
}

bool mayAccess(const FieldDecl &Field, const DeclContext *From) {
  return Field.getAccess() == AS_public || Field.getAccess() == AS_none ||
         (From && Field.getParent()->Encloses(From));
}

/// Whether a lambda can name what is declared outside it.
bool mayCapture(const FunctionDecl *Function) {
  return !Function || !isLambdaCallOperator(Function) ||
         cast<CXXMethodDecl>(Function)
                 ->getParent()
                 ->getLambdaCaptureDefault() != LCD_None;
}

} // namespace

const Stmt *statementAround(const Stmt *S, const Program &Code) {
  while (S && !isa_and_nonnull<CompoundStmt>(Code.parentOf(S)))
    S = Code.parentOf(S);
  return S;
}

std::vector<const VarDecl *> variablesAt(const Stmt *At, const Program &Code) {
  std::vector<const VarDecl *> Found;
  for (const Stmt *S = At; const Stmt *Parent = Code.parentOf(S); S = Parent) {
    if (const auto *Range = dyn_cast<CXXForRangeStmt>(Parent);
        Range && Range->getBody() == S)
      Found.push_back(Range->getLoopVariable());
    if (const auto *Own = dyn_cast<DeclStmt>(Parent))
      for (const Decl *D : Own->decls())
        if (const auto *Var = dyn_cast<VarDecl>(D);
            Var && Var->getEndLoc() < S->getBeginLoc())
          Found.push_back(Var);
    for (const Stmt *Earlier : llvm::reverse(Code.childrenOf(Parent).take_until(
             [&](const Stmt *Part) { return Part == S; })))
      if (const auto *Declaration = dyn_cast<DeclStmt>(Earlier))
        for (const Decl *D : Declaration->decls())
          if (const auto *Var = dyn_cast<VarDecl>(D))
            Found.push_back(Var);
  }
  const FunctionDecl *Function = Code.functionOf(At);
  if (!Function)
    return Found;
  llvm::append_range(Found, Function->parameters());
  if (isLambdaCallOperator(Function))
    llvm::append_range(
        Found, variablesAt(Code.entity(Function).Mentions.front(), Code));
  return Found;
}

bool Spellings::keep(std::vector<Spelling> Right) {
  if (!Left) {
    Left = std::move(Right);
    return !Left->empty();
  }
  std::erase_if(*Left, [&](Spelling &Old) {
    const auto Again = std::ranges::find(Right, Old.Text, &Spelling::Text);
    if (Again != Right.end())
      Old.Rank = std::max(Old.Rank, Again->Rank);
    return Again == Right.end();
  });
  return !Left->empty();
}

const Spelling *Spellings::best() const {
  return !Left || Left->empty()
             ? nullptr
             : &*std::ranges::min_element(*Left, {}, &Spelling::Rank);
}

const std::vector<Naming::Constant> &
Naming::constantsOf(const ASTContext &AST) {
  const auto [Entry, IsNew] = Constants.try_emplace(&AST);
  if (!IsNew)
    return Entry->second;
  const SourceManager &SM = AST.getSourceManager();
  std::vector<Constant> &All = Entry->second;
  std::set<std::string> Redefined;
  for (const Stmt *S : Code.statements()) {
    const auto *E = dyn_cast<Expr>(S);
    if (!E || &Code.contextOf(S) != &AST || Code.isPattern(S) ||
        isa<ImplicitCastExpr, FullExpr>(E) || !isUsable(E->getType()))
      continue;
    Constant Each{constantNameOf(E, AST), E,
                  SM.getSpellingLoc(E->getBeginLoc())};
    const auto *Name = dyn_cast<DeclRefExpr>(E);
    if (const auto *Given = dyn_cast<SubstNonTypeTemplateParmExpr>(E)) {
      Each.Scope = dyn_cast<DeclContext>(Given->getAssociatedDecl());
      if (!Each.Scope)
        Each.Scope = Code.functionOf(E);
      Each.Declared = Given->getParameter()->getLocation();
    } else if (Name && Name->getDecl()->getNameAsString() == Each.Name) {
      if (isa<VarDecl>(Name->getDecl()) &&
          Name->getDecl()->getParentFunctionOrMethod())
        continue;
      Each.Scope = Name->getDecl()->getDeclContext()->getRedeclContext();
      Each.Declared = Name->getDecl()->getCanonicalDecl()->getLocation();
    } else if (Each.Name.empty() || !E->isIntegerConstantExpr(AST) ||
               !AST.Idents.get(Each.Name).hasMacroDefinition()) {
      continue;
    }
    if (SM.isInSystemHeader(Each.Declared))
      continue;
    const auto Old = llvm::find_if(All, [&](const Constant &Other) {
      return Other.Name == Each.Name && Other.Scope == Each.Scope;
    });
    if (Old == All.end())
      All.push_back(std::move(Each));
    else if (Old->Declared != Each.Declared)
      Redefined.insert(Each.Name);
  }
  std::erase_if(All,
                [&](const Constant &C) { return Redefined.contains(C.Name); });
  return All;
}

void Naming::addFields(const Object &Whole, QualType Type,
                       const std::string &Prefix, const Where &Place,
                       std::vector<Candidate> &Found) {
  const RecordDecl *Record = Type->getAsRecordDecl();
  const ASTContext &AST = Code.contextOf(Place.At);
  if (!Record || !Record->getDefinition() || Record->isUnion() ||
      AST.getSourceManager().isInSystemHeader(Record->getLocation()))
    return;
  for (const FieldDecl *Field : Record->fields()) {
    if (!isUsable(Field->getType()) || !Field->getIdentifier())
      continue;
    const std::optional<std::string> Name = mayAccess(*Field, Place.In.Function)
                                                ? Field->getNameAsString()
                                                : analysis::getterOf(*Field);
    if (Name)
      Found.push_back(
          {Prefix + *Name,
           Vals.fieldOf(Whole, Code.entity(Field), Place.At, Place.In),
           Field->getType()});
  }
}

std::vector<Naming::Candidate> Naming::candidatesAt(const Where &Place) {
  const ASTContext &AST = Code.contextOf(Place.At);
  const SourceManager &SM = AST.getSourceManager();
  const FunctionDecl *Function = Code.functionOf(Place.At);
  std::vector<Candidate> Found;
  for (const Expr *Each : Place.Beside) {
    Each = bare(Each);
    const std::optional<Call> Getter = Call::of(Each);
    const auto *Member = dyn_cast<MemberExpr>(Each);
    const Expr *Base = Member   ? Member->getBase()
                       : Getter ? Getter->Object
                                : nullptr;
    if (!Base || Base->isImplicitCXXThis() || !isPure(Base, Code))
      continue;
    // A smart pointer's arrow is a call of its own.
    const std::optional<Call> Arrow = Call::of(bare(Base));
    const QualType Type = bare(Base)->getType();
    if (const auto Name = Text.operand(
            Arrow && Arrow->Name == "->" ? Arrow->Object : Base, Place.Macro))
      addFields(Vals.objectOf(Base, Place.In),
                Type->isPointerType() ? Type->getPointeeType() : Type,
                Text.plain(*Name) + (Type->isPointerType() ? "->" : "."), Place,
                Found);
  }

  std::set<std::string> Hidden;
  for (const VarDecl *Var : variablesAt(Place.At, Code)) {
    const std::string Name = Var->getNameAsString();
    if (Name.empty() || !Hidden.insert(Name).second ||
        (!mayCapture(Function) && !Function->Encloses(Var->getDeclContext())))
      continue;
    const QualType Type = Var->getType().getNonReferenceType();
    if (isUsable(Type)) {
      const bool IsConstant = Type.isConstQualified() && Var->hasInit() &&
                              !isa<ParmVarDecl>(Var) &&
                              Var->getInit()->isIntegerConstantExpr(AST);
      Found.push_back({Name,
                       IsConstant ? Vals.constant(Name, Var->getInit())
                                  : Vals.of(*Var, Place.At, Place.In),
                       Type});
    } else if (analysis::countUses(Var, statementAround(Place.At, Code)) > 0 &&
               (!Type->isPointerType() || !analysis::bodyOf(Place.At))) {
      // A pointer that is not followed here might be null.
      bool IsFollowed = !Type->isPointerType();
      Code.forEach(Code.parentOf(Place.At), [&](const Stmt *S) {
        const auto *Member = dyn_cast<MemberExpr>(S);
        IsFollowed |= Member && analysis::variableOf(Member->getBase()) == Var;
      });
      if (IsFollowed)
        addFields(Vals.objectOf(*Var, Place.At, Place.In),
                  Type->isPointerType() ? Type->getPointeeType() : Type,
                  Name + (Type->isPointerType() ? "->" : "."), Place, Found);
    }
  }
  const auto *Method = dyn_cast_or_null<CXXMethodDecl>(
      Function ? Function->getNonClosureContext() : nullptr);
  if (Method && Method->isInstance() && mayCapture(Function)) {
    const size_t First = Found.size();
    addFields(Vals.thisOf(Place.In), Method->getFunctionObjectParameterType(),
              "", Place, Found);
    for (Candidate &Field : llvm::drop_begin(Found, First))
      if (!Hidden.insert(Field.Text).second)
        Field.Text = "this->" + Field.Text;
  }

  const SourceLocation Here = SM.getExpansionLoc(Place.At->getBeginLoc());
  for (const Constant &Each : constantsOf(AST)) {
    const DeclContext *Scope = Each.Scope;
    while (Scope && isa<NamespaceDecl>(Scope) &&
           cast<NamespaceDecl>(Scope)->isAnonymousNamespace())
      Scope = Scope->getParent();
    const bool IsVisible =
        !Scope || Scope->isTranslationUnit() ||
        (Function && Scope->Encloses(Function) &&
         !Function->getParent()->getRedeclContext()->isDependentContext());
    const bool IsUnique =
        llvm::count(llvm::map_range(constantsOf(AST),
                                    [&](const Constant &C) {
                                      return C.Name == Each.Name &&
                                             (!C.Scope || !Function ||
                                              C.Scope->Encloses(Function));
                                    }),
                    true) <= 1;
    if (!IsVisible || !IsUnique || Hidden.contains(Each.Name) ||
        !((Scope && Scope->isRecord()) ||
          SM.isBeforeInTranslationUnit(SM.getExpansionLoc(Each.Declared),
                                       Here)))
      continue;
    const VarDecl *Var = analysis::variableOf(Each.Mention);
    Found.push_back({Each.Name,
                     Var && !Each.Mention->isEvaluatable(AST)
                         ? Vals.of(*Var, Place.At, Place.In)
                         : Vals.of(Each.Mention, Vals.anyCallOf(nullptr)),
                     Each.Mention->getType()});
  }
  return Found;
}

std::vector<Spelling> Naming::spell(const Polynomial &Value,
                                    const Where &Place) {
  const std::optional<std::string> Old =
      Place.Stale ? Text.quote(bare(Place.Stale), Place.Macro) : std::nullopt;
  const Polynomial Plain = analysis::unwrapped(Value);
  const Polynomial Resolved = Vals.resolved(Value);
  std::vector<Spelling> Found;
  for (const Candidate &Each : candidatesAt(Place)) {
    const int Age = Old && Text.plain(*Old) == Each.Text ? Stale : 0;
    const Polynomial Own = analysis::unwrapped(Each.Value);
    const bool AreRelated = (Plain - Own).asConstant() && !Own.asConstant();
    const auto Gap = (Resolved - Vals.resolved(Own)).asConstant();
    const QualType Type = Each.Type.getNonReferenceType();
    const unsigned Bits = Code.contextOf(Place.At).getIntWidth(Type);
    const std::string Counter = counterFor(Type, Bits);
    if (Gap == 0)
      Found.push_back({Each.Text, (Plain == Own ? Same : Equal) + Age, Bits,
                       true, Counter});
    else if (Gap && (AreRelated || !Resolved.asConstant()))
      Found.push_back({Each.Text + (*Gap < 0 ? " - " : " + ") +
                           llvm::utostr(*Gap < 0 ? -*Gap : *Gap),
                       (AreRelated ? Same + 1 : Shifted) + Age, Bits, false,
                       Counter});
  }
  if (const auto Number = Resolved.asConstant(); Number && *Number >= 0)
    Found.push_back({llvm::utostr(*Number),
                     Plain.asConstant() ? Same + 1 : Literal, 32, true,
                     "long"});
  return Found;
}

std::vector<Spelling> Naming::spell(llvm::ArrayRef<Polynomial> Factors,
                                    const Where &Place) {
  Polynomial Product = 1;
  Spelling Whole{.IsTight = false};
  bool IsComplete = Factors.size() > 1;
  for (const Polynomial &Each : Factors) {
    Product = Product * Each;
    Spellings Ways;
    IsComplete = IsComplete && Ways.keep(spell(Each, Place));
    if (!IsComplete)
      continue;
    Whole.Text += (Whole.Text.empty() ? "" : " * ") + Ways.best()->operand();
    Whole.Rank = std::max(Whole.Rank, Ways.best()->Rank + 1);
    Whole.Type = Ways.best()->Type;
    Whole.Bits = std::max(Whole.Bits, Ways.best()->Bits);
  }
  std::vector<Spelling> Found = spell(Product, Place);
  if (IsComplete)
    Found.push_back(std::move(Whole));
  return Found;
}

} // namespace tma::arrays
