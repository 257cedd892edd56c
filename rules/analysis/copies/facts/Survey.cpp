// Who names what, and who calls whom.
#include "rules/analysis/copies/facts/Survey.h"

#include "rules/advice/UserCodeVisitor.h"
#include "rules/analysis/layout/Calls.h"

#include "clang/AST/ASTLambda.h"

using namespace clang;

namespace tma::copies {
namespace {

class MethodSearch : public UserCodeVisitor {
public:
  MethodSearch(const ASTContext &AST, std::string Name,
               std::vector<const CXXMethodDecl *> &Found)
      : UserCodeVisitor(AST), Name(std::move(Name)), Found(Found) {}

  bool VisitCXXMethodDecl(const CXXMethodDecl *D) override {
    if (D->isVirtual() && !D->isDependentContext() &&
        D->getNameAsString() == Name)
      Found.push_back(D);
    return true;
  }

private:
  std::string Name;
  std::vector<const CXXMethodDecl *> &Found;
};

void addSlots(const CXXMethodDecl &Method, std::set<std::string> &Slots) {
  Slots.insert(keyOf(Method));
  for (const CXXMethodDecl *Base : Method.overridden_methods())
    addSlots(*Base, Slots);
}

/// Finds the user's functions behind the library's.
class CallbackSearch {
public:
  std::vector<const FunctionDecl *> Found;

  void enter(const FunctionDecl *Callee) {
    if (!Callee || !Seen.insert(Callee->getCanonicalDecl()).second)
      return;
    if (const auto *Destructor = dyn_cast<CXXDestructorDecl>(Callee))
      destroy(Destructor->getFunctionObjectParameterType());
    if (!Callee->isDefaulted() && !Callee->isImplicit() &&
        !Callee->getASTContext().getSourceManager().isInSystemHeader(
            Callee->getLocation()))
      return Found.push_back(Callee);
    if (const auto *Maker =
            dyn_cast_or_null<CXXConstructorDecl>(Callee->getDefinition()))
      for (const CXXCtorInitializer *Init : Maker->inits())
        scan(Init->getInit());
    scan(Callee->getBody());
  }

private:
  void destroy(QualType Type) {
    anyPart(Type, [&](QualType Part) {
      if (const CXXRecordDecl *Class = Part->getAsCXXRecordDecl();
          Class && Class->hasDefinition())
        enter(Class->getDestructor());
      return false;
    });
  }

  void scan(const Stmt *S) {
    if (!S)
      return;
    if (const std::optional<Call> Made = Call::of(S))
      enter(Made->Callee);
    else if (const auto *Delete = dyn_cast<CXXDeleteExpr>(S))
      destroy(Delete->getDestroyedType());
    else if (const auto *Default = dyn_cast<CXXDefaultInitExpr>(S))
      scan(Default->getExpr());
    for (const Stmt *Child : S->children())
      scan(Child);
  }

  llvm::DenseSet<const FunctionDecl *> Seen;
};

} // namespace

const FunctionDecl *ownerOfThis(const FunctionDecl *Function) {
  while (Function && isLambdaCallOperator(Function))
    Function = arrays::functionOf(*Function);
  return Function;
}

bool decaysToPointer(const FunctionDecl &Function) {
  return isLambdaCallOperator(&Function) &&
         llvm::any_of(Function.getParent()->decls(), [](const Decl *Member) {
           if (!isa_and_nonnull<CXXConversionDecl>(Member->getAsFunction()))
             return false;
           const auto *Generic = dyn_cast<FunctionTemplateDecl>(Member);
           return Generic ? !Generic->specializations().empty()
                          : Member->isUsed();
         });
}

Survey::Survey(arrays::Workspace &All, bool LooksFurther)
    : Code(All.Code), LooksFurther(LooksFurther), All(All) {
  for (const UnitContext *Unit : All.units())
    IsStrict &= Unit->Opts.StrictAliasing;
  for (const Stmt *S : Code.statements()) {
    if (Code.isPattern(S))
      continue;
    if (const auto *Name = dyn_cast<DeclRefExpr>(S)) {
      if (!isa<FunctionDecl>(Name->getDecl()))
        Mentions[Name->getDecl()].push_back(Name);
    } else if (const auto *This = dyn_cast<CXXThisExpr>(S)) {
      Mentions[ownerOfThis(Code.functionOf(S))].push_back(This);
    } else if (const auto *Range = dyn_cast<CXXForRangeStmt>(S)) {
      for (const DeclStmt *Each :
           {Range->getLoopVarStmt(), Range->getBeginStmt(),
            Range->getRangeStmt()})
        Declarations[cast<VarDecl>(Each->getSingleDecl())] = S;
    } else if (const auto *Declaration = dyn_cast<DeclStmt>(S)) {
      for (const Decl *D : Declaration->decls())
        if (const auto *Var = dyn_cast<VarDecl>(D))
          Declarations[Var] = S;
    } else if (const std::optional<Call> Made = Call::of(S);
               Made && !Made->Arguments.empty() &&
               Made->is({"move", "swap", "exchange", "splice", "merge"})) {
      Moved.push_back(Made->Object ? objectType(*Made)
                                   : Made->Arguments.front()->getType());
    }
  }
}

llvm::ArrayRef<const Expr *> Survey::mentionsOf(const Decl *D) const {
  const auto Found = Mentions.find(D);
  return Found == Mentions.end() ? llvm::ArrayRef<const Expr *>()
                                 : llvm::ArrayRef(Found->second);
}

bool Survey::isDeclaredIn(const VarDecl *Var, const Stmt *Outer) const {
  return Var && Var->hasLocalStorage() &&
         Code.encloses(Outer, statementOf(Var));
}

const Stmt *Survey::findCall(std::initializer_list<llvm::StringRef> Names,
                             llvm::function_ref<bool(QualType)> Test) const {
  for (const Stmt *S : Code.statements())
    if (isa<CXXMemberCallExpr>(S) && !Code.isPattern(S))
      if (const Call Made = *Call::of(S); Made.is(Names) && Made.Object &&
                                          Test(objectType(Made)) &&
                                          !onlyTunesCapacity(S, Code))
        return S;
  return nullptr;
}

bool Survey::isModelled(const Call &Made) {
  return Made.Callee &&
         (Made.IsLibrary || Made.Callee->isDefaulted() ||
          (Made.Callee->isImplicit() && !isLambdaCallOperator(Made.Callee)));
}

std::vector<const FunctionDecl *>
Survey::familyOf(const FunctionDecl &F) const {
  std::vector<const FunctionDecl *> Family;
  const auto *Method = dyn_cast<CXXMethodDecl>(&F);
  const arrays::Entity &Own = Code.entity(&F);
  if (!Method || !Method->isVirtual()) {
    for (const ValueDecl *Each : Own.Declarations)
      Family.push_back(cast<FunctionDecl>(Each));
    return Family;
  }
  std::vector<const CXXMethodDecl *> Namesakes;
  for (const UnitContext *Unit : All.units())
    MethodSearch(Unit->AST, F.getNameAsString(), Namesakes)
        .TraverseAST(Unit->AST);
  // A class with two bases joins two slots.
  std::set<std::string> Slots;
  addSlots(*Method, Slots);
  for (size_t Known = 0; std::exchange(Known, Slots.size()) != Slots.size();)
    for (const CXXMethodDecl *Each : Namesakes) {
      std::set<std::string> Theirs;
      addSlots(*Each, Theirs);
      if (!llvm::is_contained(Family, Each) &&
          llvm::any_of(Theirs,
                       [&](auto &Key) { return Slots.contains(Key); })) {
        Family.push_back(Each);
        Slots.merge(Theirs);
      }
    }
  return Family;
}

std::vector<const FunctionDecl *>
Survey::bodiesOf(const FunctionDecl &Callee) const {
  const auto *Method = dyn_cast<CXXMethodDecl>(&Callee);
  const bool IsVirtual = Method && Method->isVirtual() &&
                         !Method->hasAttr<FinalAttr>() &&
                         !Method->getParent()->isEffectivelyFinal();
  if (const FunctionDecl *Own = Callee.getDefinition();
      !IsVirtual && Own && Code.knows(Own->getBody()))
    return {Own};
  if (!LooksFurther || (IsVirtual && isa<CXXDestructorDecl>(Method)))
    return {};
  llvm::SetVector<const FunctionDecl *> Bodies;
  for (const FunctionDecl *Each : familyOf(Callee))
    if (const arrays::Entity &Whole = Code.entity(Each); Whole.Definition)
      Bodies.insert(Whole.Definition);
    else if (!Each->isPureVirtual())
      return {};
  return {Bodies.begin(), Bodies.end()};
}

std::vector<const FunctionDecl *> Survey::callbacksOf(const Call &Made) {
  const auto [Known, IsNew] = Callbacks.try_emplace(Made.Callee);
  if (IsNew) {
    CallbackSearch Search;
    Search.enter(Made.Callee);
    Known->second = std::move(Search.Found);
  }
  std::vector<const FunctionDecl *> Found = Known->second;
  for (const Expr *Argument : Made.Arguments)
    if (!Argument->getType()->isRecordType())
      for (const FunctionDecl *Named : analysis::callbacksIn(*Argument))
        if (!isModelled({.Callee = Named,
                         .IsLibrary = Named->isInStdNamespace() ||
                                      Named->getBuiltinID() != 0}))
          Found.push_back(Named);
  return Found;
}

std::optional<llvm::ArrayRef<const Expr *>>
Survey::callsOf(const FunctionDecl &F) {
  const bool IsShared = F.isExternallyVisible() && !isLambdaCallOperator(&F);
  if (IsShared && !LooksFurther)
    return std::nullopt;
  const arrays::Entity &Whole = Code.entity(&F);
  if (Whole.HasUnseenCallers || decaysToPointer(F) ||
      !llvm::all_of(Whole.Mentions, llvm::IsaPred<LambdaExpr>))
    return std::nullopt;
  Trusted.insert(&F);
  return llvm::ArrayRef(Whole.Calls);
}

} // namespace tma::copies
