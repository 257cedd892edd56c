#include "rules/advice/Subject.h"

#include "rules/advice/Locations.h"
#include "rules/advice/UserCodeVisitor.h"

#include "clang/Index/USRGeneration.h"

using namespace clang;

namespace tma {
namespace {

const NamedDecl &mainDeclaration(const NamedDecl &D) {
  if (const auto *Tag = dyn_cast<TagDecl>(&D); Tag && Tag->getDefinition())
    return *Tag->getDefinition();
  return *cast<NamedDecl>(D.getCanonicalDecl());
}

class Search : public UserCodeVisitor {
public:
  Search(const Subject &Wanted, const ASTContext &AST)
      : UserCodeVisitor(AST), Wanted(Wanted) {}

  const NamedDecl *Found = nullptr;

  bool VisitNamedDecl(const NamedDecl *D) override {
    if (D->isImplicit() || isa<TemplateDecl>(D) || nameOf(*D) != Wanted.Name ||
        keyOf(*D) != Wanted.Key)
      return true;
    // Units may give one tag to different types.
    const auto *Tag = dyn_cast<TagDecl>(&mainDeclaration(*D));
    if (Tag && (!Tag->isCompleteDefinition() ||
                positionOf(Tag->getLocation(), SM) != Wanted.Where))
      return true;
    Found = &mainDeclaration(*D);
    return false;
  }

private:
  const Subject &Wanted;
};

class TypeSearch {
public:
  TypeSearch(const RecordDecl &Wanted, bool EntersRecords)
      : Wanted(Wanted), EntersRecords(EntersRecords) {}

  bool finds(QualType Type) {
    const clang::Type *T = Type.isNull() ? nullptr : &*Type.getCanonicalType();
    if (!T || !Visited.insert(T).second)
      return false;
    if (const auto *Function = dyn_cast<FunctionProtoType>(T))
      if (llvm::any_of(Function->param_types(),
                       [&](QualType Each) { return finds(Each); }))
        return true;
    if (const auto *Function = dyn_cast<FunctionType>(T))
      return finds(Function->getReturnType());
    if (const auto *Atomic = dyn_cast<AtomicType>(T))
      return finds(Atomic->getValueType());
    if (T->isArrayType())
      return finds({T->getArrayElementTypeNoTypeQual(), 0});
    if (const RecordDecl *Record = T->getAsRecordDecl())
      return finds(*Record);
    return finds(T->getPointeeType());
  }

private:
  bool finds(const TemplateArgument &Argument) {
    if (Argument.getKind() == TemplateArgument::Pack)
      return llvm::any_of(Argument.pack_elements(),
                          [&](const auto &Each) { return finds(Each); });
    return Argument.getKind() == TemplateArgument::Type &&
           finds(Argument.getAsType());
  }

  bool finds(const RecordDecl &Record) {
    if (declaresSameEntity(&Record, &Wanted) ||
        declaresSameEntity(&patternOf(Record), &Wanted))
      return true;
    if (const auto *Special =
            dyn_cast<ClassTemplateSpecializationDecl>(&Record))
      if (llvm::any_of(Special->getTemplateArgs().asArray(),
                       [&](const auto &Each) { return finds(Each); }))
        return true;
    if (!EntersRecords || !Record.isCompleteDefinition())
      return false;
    const auto IsTyped = [&](const auto &Part) {
      return finds(Part.getType());
    };
    const auto *Class = dyn_cast<CXXRecordDecl>(&Record);
    return llvm::any_of(llvm::make_pointee_range(Record.fields()), IsTyped) ||
           (Class && llvm::any_of(Class->bases(), IsTyped));
  }

  const RecordDecl &Wanted;
  bool EntersRecords;
  llvm::SmallPtrSet<const Type *, 16> Visited;
};

} // namespace

std::string keyOf(const Decl &D) {
  if (const auto *Parameter = dyn_cast<ParmVarDecl>(&D))
    if (const auto *Function = dyn_cast<FunctionDecl>(D.getDeclContext()))
      return keyOf(*Function) + "#" +
             std::to_string(Parameter->getFunctionScopeIndex());
  llvm::SmallString<128> Usr;
  const bool IsNameless = index::generateUSRForDecl(&D, Usr);
  const auto *Named = dyn_cast<NamedDecl>(&D);
  // A field belongs to its type, and a tag means the same in C and C++.
  if (!IsNameless && Named &&
      (Named->isExternallyVisible() ||
       (isa<TagDecl, FieldDecl>(D) && !D.getParentFunctionOrMethod() &&
        !D.isInAnonymousNamespace())))
    return Usr.str().str();
  // A USR holds only the last part of a path.
  const SourcePosition At = positionOf(D.getCanonicalDecl()->getLocation(),
                                       D.getASTContext().getSourceManager());
  return llvm::formatv("{0} {1}:{2}:{3}", Usr, At.File, At.Line, At.Column);
}

std::string nameOf(const NamedDecl &D) {
  if (const auto *Tag = dyn_cast<TagDecl>(&D))
    if (const TypedefNameDecl *Alias = Tag->getTypedefNameForAnonDecl())
      return Alias->getName().str();
  return D.getIdentifier() ? D.getName().str() : D.getNameAsString();
}

const RecordDecl &patternOf(const RecordDecl &Record) {
  const auto *Class = dyn_cast<CXXRecordDecl>(&Record);
  const RecordDecl *Pattern =
      Class ? Class->getTemplateInstantiationPattern() : nullptr;
  return *(Pattern ? Pattern : &Record);
}

bool mentions(QualType Type, const RecordDecl &Record) {
  return TypeSearch(Record, /*EntersRecords=*/false).finds(Type);
}

bool reaches(QualType Type, const RecordDecl &Record) {
  return TypeSearch(Record, /*EntersRecords=*/true).finds(Type);
}

Subject::Subject(const NamedDecl &D)
    : Key(keyOf(D)), Name(nameOf(D)),
      Where(positionOf(mainDeclaration(D).getLocation(),
                       D.getASTContext().getSourceManager())),
      HasLinkage(D.isExternallyVisible()) {}

const NamedDecl *Subject::in(const ASTContext &AST) const {
  Search Finder(*this, AST);
  Finder.TraverseAST(AST);
  return Finder.Found;
}

} // namespace tma
