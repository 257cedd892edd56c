#include "rules/analysis/columns/walk/Reach.h"

#include "rules/analysis/effects/Syntax.h"

using namespace clang;

namespace tma::analysis::columns {
namespace {

bool isAccessor(const FunctionDecl &Callee) {
  return llvm::is_contained({OO_Subscript, OO_Star, OO_Arrow},
                            Callee.getOverloadedOperator()) ||
         llvm::is_contained({"at", "front", "back", "begin", "end", "data"},
                            libraryName(&Callee));
}

bool isStream(QualType Type) {
  const RecordDecl *Record =
      Type->getPointeeOrArrayElementType()->getAsRecordDecl();
  return containerName(Type).ends_with("stream") ||
         (Record && Record->getName() == "_IO_FILE");
}

bool isMutableHandle(QualType Parameter) {
  return (Parameter->isReferenceType() || Parameter->isPointerType()) &&
         !Parameter->getPointeeType().isConstQualified();
}

} // namespace

std::vector<const FunctionDecl *> targetsOf(const Expr *Callable) {
  Callable = Callable->IgnoreParenImpCasts();
  if (const auto *Address = dyn_cast<UnaryOperator>(Callable);
      Address && Address->getOpcode() == UO_AddrOf)
    Callable = Address->getSubExpr();
  if (const auto *Name = dyn_cast<DeclRefExpr>(Callable))
    if (const auto *Function = dyn_cast<FunctionDecl>(Name->getDecl()))
      return {Function};
  const CXXRecordDecl *Class = Callable->getType()->getAsCXXRecordDecl();
  std::vector<const FunctionDecl *> Targets;
  if (!Class || !Class->hasDefinition() || isInLibrary(*Class))
    return Targets;
  for (const NamedDecl *Each : Class->lookup(
           Class->getASTContext().DeclarationNames.getCXXOperatorName(OO_Call)))
    if (const auto *Template = dyn_cast<FunctionTemplateDecl>(Each))
      llvm::append_range(Targets, Template->specializations());
    else if (const auto *Function = dyn_cast<FunctionDecl>(Each))
      Targets.push_back(Function);
  return Targets;
}

Reach::Reach(llvm::ArrayRef<const Stmt *> Roots, const Handles &Types)
    : Types(Types) {
  for (const Stmt *Root : Roots)
    add(Root);
}

void Reach::follow(const FunctionDecl *Function) {
  if (!Function || isInLibrary(*Function) || Function->isTrivial() ||
      !Followed.insert(Function).second)
    return;
  const auto *Method = dyn_cast<CXXMethodDecl>(Function);
  const FunctionDecl *Definition = nullptr;
  add(Function->getBody(Definition));
  IsComplete &= (Definition || Function->isDefaulted()) &&
                !(Method && Method->isVirtual());
  if (const auto *Made = dyn_cast_or_null<CXXConstructorDecl>(Definition))
    for (const CXXCtorInitializer *Init : Made->inits())
      add(Init->getInit());
}

void Reach::noteCall(const FunctionDecl *Callee, const Expr *Object,
                     llvm::ArrayRef<const Expr *> Arguments) {
  IsComplete &= Callee != nullptr;
  follow(Callee);
  if (Callee && Object && !isInLibrary(*Callee) &&
      !cast<CXXMethodDecl>(Callee)->isConst())
    Receivers.push_back(Object);
  if (!Callee || !(isInLibrary(*Callee) || Callee->isDefaulted()) ||
      isAccessor(*Callee))
    return;
  if (Object && !cast<CXXMethodDecl>(Callee)->isConst()) {
    const bool KeepsIdentity = Types.kindOf(Object) == Kind::Vector &&
                               !Callee->isOverloadedOperator() &&
                               libraryName(Callee) != "swap";
    Resizes |= KeepsIdentity;
    if (!KeepsIdentity)
      Targets.push_back(Object);
  }
  IsComplete &= !Object || containerName(Object->getType()) != "function";
  for (const auto [Index, Argument] : llvm::enumerate(Arguments)) {
    const std::vector<const FunctionDecl *> Called = targetsOf(Argument);
    for (const FunctionDecl *Each : Called)
      follow(Each);
    IsComplete &=
        !Called.empty() || !(Argument->getType()->isFunctionPointerType() ||
                             containerName(Argument->getType()) == "function");
    if (Types.isCursor(Argument) ||
        isMutableHandle(Index < Callee->getNumParams()
                            ? Callee->getParamDecl(Index)->getType()
                            : Argument->getType()))
      Targets.push_back(Argument);
  }
}

void Reach::add(const Stmt *S) {
  if (!S)
    return;
  Code.push_back(S);
  if (const Expr *Target = assignmentTarget(S))
    Targets.push_back(Target);
  if (const auto *Call = dyn_cast<CallExpr>(S)) {
    const Expr *Object = objectOf(*Call);
    noteCall(Call->getDirectCallee(), Object,
             llvm::ArrayRef(Call->getArgs(), Call->getNumArgs())
                 .drop_front(Object && isa<CXXOperatorCallExpr>(Call)));
  } else if (const auto *Made = dyn_cast<CXXConstructExpr>(S)) {
    noteCall(Made->getConstructor(), nullptr,
             {Made->getArgs(), Made->getNumArgs()});
    follow(Made->getConstructor()->getParent()->getDestructor());
  } else if (const auto *Region = dyn_cast<CapturedStmt>(S)) {
    add(Region->getCapturedStmt());
  } else if (const auto *Argument = dyn_cast<CXXDefaultArgExpr>(S)) {
    add(Argument->getExpr());
  } else if (const auto *Init = dyn_cast<CXXDefaultInitExpr>(S)) {
    add(Init->getExpr());
  } else if (const auto *Temporary = dyn_cast<CXXBindTemporaryExpr>(S)) {
    follow(Temporary->getTemporary()->getDestructor());
  }
  IsComplete &=
      !isa<CoroutineSuspendExpr, CXXDeleteExpr, AsmStmt, AtomicExpr>(S);
  for (const Stmt *Child : S->children())
    add(Child);
}

bool Reach::holdsArrays(QualType Type, unsigned Depth) const {
  constexpr unsigned MaxDepth = 6;
  const Kind Is = Types.kindOf(Type);
  if (Is != Kind::None || Depth == MaxDepth)
    return Is != Kind::Element && Is != Kind::Iterator;
  if (Type->isPointerType() || Type->isReferenceType() || Type->isArrayType())
    return holdsArrays(Type->isArrayType()
                           ? QualType(Type->getArrayElementTypeNoTypeQual(), 0)
                           : Type->getPointeeType(),
                       Depth + 1);
  const RecordDecl *Record = Type->getAsRecordDecl();
  const auto Holds = [&](QualType Part) {
    return holdsArrays(Part, Depth + 1);
  };
  if (const auto *Class =
          dyn_cast_or_null<ClassTemplateSpecializationDecl>(Record);
      Class && isInLibrary(*Class))
    return llvm::any_of(
        Class->getTemplateArgs().asArray(), [&](const TemplateArgument &Each) {
          return Each.getKind() == TemplateArgument::Pack ||
                 (Each.getKind() == TemplateArgument::Type &&
                  Types.kindOf(Each.getAsType()) != Kind::Element &&
                  (Types.kindOf(Each.getAsType()) != Kind::None ||
                   (!Each.getAsType()->isBuiltinType() && Depth < 2 &&
                    Holds(Each.getAsType()))));
        });
  const auto *Class = dyn_cast_or_null<CXXRecordDecl>(Record);
  return Record && !isInLibrary(*Record) &&
         ((Class && Class->hasDefinition() && Class->getNumBases() != 0) ||
          llvm::any_of(Record->fields(), [&](const FieldDecl *Field) {
            return Holds(Field->getType());
          }));
}

bool Reach::mayAssign(const ValueDecl &Variable) const {
  return llvm::any_of(Targets, [&](const Expr *Target) {
    return variableOf(Target) == &Variable;
  });
}

bool Reach::mayReseat(const Expr *Array) const {
  return !IsComplete || llvm::any_of(Targets, [&](const Expr *Target) {
    const Expr *Changed = Target->IgnoreParenCasts();
    // Another pointer that is a variable cannot be this one.
    const VarDecl *Other = variableOf(Changed);
    if (Other && Other->getType()->isPointerType() &&
        Types.kindOf(Changed) == Kind::Pointer &&
        !(Types.isCursor(Array) && variableOf(Array) &&
          variableOf(Array)->getType()->isReferenceType()))
      return Other == variableOf(Array);
    return holdsArrays(Changed->getType());
  });
}

bool Reach::mayWriteElements() const {
  const auto MayBeInElement = [&](const Expr *E) {
    if (holdsArrays(E->getType()) || Types.isCursor(E))
      return true;
    for (;;) {
      E = E->IgnoreParenCasts();
      const auto *Member = dyn_cast<MemberExpr>(E);
      const auto *Call = dyn_cast<CallExpr>(E);
      if (isStream(E->getType()))
        return false;
      if (Types.kindOf(E) == Kind::Element || Types.asField(E))
        return !(Member ? Types.slotBehind(*Member) : Types.slotOf(E)).empty();
      // Only what a variable owns is surely no part of an element.
      if (E->getType()->isPointerType())
        return true;
      if (const VarDecl *Variable = variableOf(E))
        return Variable->getType()->isReferenceType();
      if (Member && Member->getMemberDecl()->getType()->isReferenceType())
        return true;
      if (Member && isa<CXXThisExpr>(Member->getBase()->IgnoreImpCasts()))
        return !holdsArrays(Member->getBase()->getType());
      if (Member)
        E = Member->getBase();
      else if (const auto *Subscript = dyn_cast<ArraySubscriptExpr>(E))
        E = Subscript->getBase();
      else if (Call && objectOf(*Call) &&
               llvm::is_contained({"vector", "array", "basic_string"},
                                  containerName(objectOf(*Call)->getType())))
        E = objectOf(*Call);
      else
        return !E->isPRValue();
    }
  };
  return !IsComplete || Resizes || llvm::any_of(Targets, MayBeInElement) ||
         llvm::any_of(Receivers, MayBeInElement);
}

} // namespace tma::analysis::columns
