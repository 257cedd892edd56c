// Types as they are written outside the declarations of slots, and the fields
// that must get a value before an element is copied field by field.
#include "rules/analysis/columns/walk/Walker.h"
#include "rules/analysis/effects/Syntax.h"

using namespace clang;
using llvm::StringRef;

namespace tma::analysis::columns {
namespace {

/// The fields that \p Body mentions; those of \p Variable, if there is one.
llvm::DenseSet<const ValueDecl *> fieldsNamedIn(const Stmt *Body,
                                                const VarDecl *Variable) {
  llvm::DenseSet<const ValueDecl *> Named;
  forEachStmt(Body, [&](const Stmt *S) {
    const auto *Member = dyn_cast<MemberExpr>(S);
    if (Member && variableOf(Member->getBase()) == Variable)
      Named.insert(Member->getMemberDecl());
  });
  return Named;
}

} // namespace

std::string Walker::qualifier() const {
  std::string Prefix;
  for (const DeclContext *Outer = Tag ? Tag->getDeclContext() : nullptr;
       IsCxx && Outer && !(Scope && Outer->Encloses(Scope));
       Outer = Outer->getParent())
    if (const auto *Named = dyn_cast<NamedDecl>(Outer);
        Named && Named->getIdentifier() && !Outer->isInlineNamespace())
      Prefix.insert(0, Named->getName().str() + "::");
  return Prefix;
}

Code Walker::qualified(Part Which) const {
  return qualifier() + typeCode(Which);
}

/// In `template <class T> void f(std::vector<T> &)`, T may as well be the whole
/// container, if nothing else names it.
bool Walker::isOnlyDeduced(const TypeSourceInfo &Element) const {
  const auto *Function = dyn_cast_or_null<FunctionDecl>(Scope);
  const FunctionTemplateDecl *Template =
      Function ? Function->getPrimaryTemplate() : nullptr;
  if (!Template ||
      !Element.getTypeLoc().getAs<SubstTemplateTypeParmTypeLoc>() ||
      Template->getPreviousDecl() ||
      !Template->isThisDeclarationADefinition() ||
      !Function->getDeclContext()
           ->getRedeclContext()
           ->lookup(Function->getDeclName())
           .isSingleResult())
    return false;
  const StringRef Name = textOf(Element.getTypeLoc().getSourceRange(), AST);
  return countWord(textOf(Template->getSourceRange(), AST), Name) == 2 &&
         countWord(textOf(Function->getParametersSourceRange(), AST), Name) ==
             1 &&
         countWord(
             textOf(Template->getTemplateParameters()->getSourceRange(), AST),
             Name) == 1;
}

void Walker::visitType(TypeLoc Type) {
  if (Type.getBeginLoc().isInvalid() || Type.getType()->isDependentType())
    return;
  const Kind Is = kindOf(Type.getType());
  const Slot Container = slotOfAll(Is);
  const SourceRange Range = Type.getSourceRange();
  if (const auto Template = Type.getAs<TemplateSpecializationTypeLoc>();
      Template && !Container.empty()) {
    const std::optional<Region> Where = regionOf(Range);
    const TypeSourceInfo *Element =
        Template.getNumArgs() ? Template.getArgLoc(0).getTypeSourceInfo()
                              : nullptr;
    if (Where && Element && isOnlyDeduced(*Element))
      return rewrite(Container, *Where,
                     textOf(Element->getTypeLoc().getSourceRange(), AST).str());
    if (!Where || !Element ||
        (Element->getType()->getAs<SubstTemplateTypeParmType>() &&
         !Element->getType()->getAs<TypedefType>()))
      return block(Container, Range,
                   "this container's type comes from a template or a macro");
    if (Is != Kind::StdArray)
      return rewrite(Container, *Where, qualified(ownerOf(Type.getType())));
    const std::optional<Region> Length = regionOf(
        Template.getArgLoc(Template.getNumArgs() - 1).getSourceRange());
    if (Length)
      rewrite(StdArrays, *Where,
              qualified(Part::Array) + "<" + code(*Length) + ">");
  } else if (const auto Alias = Type.getAs<TypedefTypeLoc>()) {
    const TypedefNameDecl &Named = *Alias.getDecl();
    if (const auto *Class = dyn_cast<CXXRecordDecl>(Named.getDeclContext())) {
      const Kind Owner = kindOf(AST.getCanonicalTagType(Class));
      if (Owner == Kind::Vector || Owner == Kind::StdArray)
        need(Owner == Kind::Vector ? Vectors : StdArrays,
             Owner == Kind::Vector ? Part::Vector : Part::Array,
             Named.getName());
    }
    if (!Alias.getQualifierLoc())
      qualifyMember(Named, Range.getBegin());
  } else if (const auto Named = Type.getAs<TagTypeLoc>()) {
    if (!Named.getQualifierLoc())
      qualifyMember(*Named.getDecl(), Named.getNameLoc());
  } else if (const auto Of = Type.getAs<DecltypeTypeLoc>()) {
    const Expr *E = bare(Of.getUnderlyingExpr());
    if (asField(E) || kindOf(E) == Kind::Element)
      block(asField(E) ? slotBehind(*asField(E)) : slotOf(E), Range,
            "this type would become that of a stand-in");
  }

  const TypeLoc Base = specifierOf(Type);
  if (Is != Kind::Pointer || Claimed.contains(Base.getBeginLoc()) ||
      !(Type.getAs<PointerTypeLoc>() || Type.getAs<TypedefTypeLoc>()))
    return;
  // What is left is in casts, sizeof, function types and templates' arguments.
  const std::optional<Region> Where = regionOf(Range);
  const StringRef Next = Where ? fileOf(*Where).substr(Where->End) : ">";
  const bool IsConst = Type.getType()->getPointeeType().isConstQualified();
  if (Next.ltrim().starts_with(">"))
    return block(Unnamed, Range, "pointers to elements are kept in this type");
  rewrite(Unnamed,
          Type.getAs<PointerTypeLoc>() ? withConst(*Where, fileOf(*Where))
                                       : *Where,
          qualified(pointerOf(Part::Ptr, IsConst)) +
              (StringRef(" ,)").contains(Next[0]) ? "" : " "));
}

/// `std::span(Ps)`, whose arguments are not written.
void Walker::visitDeducedType(const TypeSourceInfo *Written, QualType Type) {
  const TypeLoc Name = Written ? specifierOf(Written->getTypeLoc()) : TypeLoc();
  const Slot Of = slotOfAll(kindOf(Type));
  if (Of.empty() || !Name ||
      !Name.getAs<DeducedTemplateSpecializationTypeLoc>())
    return;
  if (Of == StdArrays)
    return block(Of, Name.getSourceRange(),
                 "the type of this container is deduced");
  rewrite(Of, Name.getSourceRange(), qualified(ownerOf(Type)));
}

void Walker::visitTypeDeclaration(const NamedDecl &D) {
  if (const auto *Alias = dyn_cast<TypedefNameDecl>(&D);
      Alias && kindOf(Alias->getUnderlyingType()) == Kind::Pointer)
    Claimed.insert(
        specifierOf(Alias->getTypeSourceInfo()->getTypeLoc()).getBeginLoc());
  const auto *Class = dyn_cast<CXXRecordDecl>(&D);
  if (Class && Class->isThisDeclarationADefinition())
    for (const CXXBaseSpecifier &Base : Class->bases())
      if (kindOf(Base.getType()) != Kind::None)
        for (const Slot &Each : slotsHeldBy(Base.getType()))
          block(Each, Base.getSourceRange(),
                "a class derives from the container");
  if (isRecord(Class) && Class->isFreeStanding() &&
      !Class->isThisDeclarationADefinition())
    if (const std::optional<Region> Where = regionOf(D.getSourceRange()))
      Known.Announcements.push_back(*Where);
}

void Walker::initialiseLocal(const VarDecl &Variable) {
  if (kindOf(Variable.getType()) != Kind::Element ||
      !Variable.hasLocalStorage() || !Tag->getDefinition())
    return;
  const auto *Function = cast<FunctionDecl>(Scope);
  const auto Named = fieldsNamedIn(Function->getBody(), &Variable);
  const bool IsAssigned =
      llvm::is_contained(assignedIn(Function->getBody()), &Variable);
  const std::optional<Region> Name = regionOf(Variable.getLocation());
  if (Name && !IsAssigned && !isShared(Scope) && Variable.isUsed() &&
      llvm::any_of(Tag->getDefinition()->fields(), [&](const FieldDecl *Field) {
        return !Named.contains(Field) && !Field->hasInClassInitializer() &&
               Field->getType().isTrivialType(AST);
      }))
    rewrite(Always, *Name,
            Variable.getName().str() + (IsCxx ? "{}" : " = {0}"));
}

void Walker::initialiseFields(const CXXConstructorDecl &Constructor) {
  if (!isRecord(Constructor.getParent()) || !Constructor.isUserProvided() ||
      !Constructor.doesThisDeclarationHaveABody() ||
      Constructor.isDelegatingConstructor())
    return;
  auto Named = fieldsNamedIn(Constructor.getBody(), nullptr);
  for (const CXXCtorInitializer *Init : Constructor.inits())
    if (Init->isWritten() || Init->isInClassMemberInitializer())
      Named.insert(Init->getMember());
  for (const FieldDecl *Field : Constructor.getParent()->fields())
    if (const std::optional<Region> Last = regionOf(Field->getEndLoc());
        Last && !Named.contains(Field) && Field->getType().isTrivialType(AST))
      rewrite(Always, *Last, code(*Last) + "{}");
}

} // namespace tma::analysis::columns
