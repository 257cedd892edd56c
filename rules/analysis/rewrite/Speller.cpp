// The half of the speller that writes places. SpellNumbers.cpp has the other.
#include "rules/analysis/rewrite/Speller.h"

#include "rules/analysis/rewrite/Getters.h"

#include "clang/AST/DeclFriend.h"

using namespace clang;
using llvm::StringRef;

namespace tma::analysis {
namespace {

bool isThis(const Place &P) {
  return P.Root == Place::This && P.Steps.size() == 1;
}

bool isBase(const Step &S) { return S.Kind == Step::Field && !S.Member; }

Place parentOf(const Place &P) { return P.prefix(P.Steps.size() - 1); }

/// Whether the object that a place is in may be changed through it.
bool isMutable(const Place &Object, const FunctionDecl &Function) {
  if (Object.Root == Place::This || Object.Steps.size() > 1)
    return false;
  const QualType Type = Object.Declared->getType();
  // A lambda may hold a constant copy.
  return Object.Declared->getDeclContext() == &Function &&
         !(Object.Steps.empty() ? Type : Type->getPointeeType())
              .isConstQualified();
}

} // namespace

std::string Speller::fail() {
  Failed = true;
  return "";
}

std::string Speller::cast(StringRef Type, StringRef Operand,
                          StringRef Keyword) const {
  if (Nest.AST.getLangOpts().CPlusPlus)
    return (Keyword + "<" + Type + ">(" + Operand + ")").str();
  // What binds loosely has spaces around its operators, as this class writes
  // it.
  int Depth = 0;
  const bool IsLoose = llvm::any_of(Operand, [&](char C) {
    Depth += (C == '(' || C == '[') - (C == ')' || C == ']');
    return C == ' ' && Depth == 0;
  });
  return IsLoose ? ("(" + Type + ")(" + Operand + ")").str()
                 : ("(" + Type + ")" + Operand).str();
}

std::string Speller::typeOf(const VarDecl &Var) const {
  const std::optional<Span> Declared =
      Text.spanOf({Var.getBeginLoc(), Var.getLocation()});
  if (Declared && Var.getType()->isPointerType() &&
      !Var.getType()->getContainedAutoType()) {
    const StringRef Type =
        Text[*Declared].drop_back(Var.getName().size()).rtrim();
    if (Type.ends_with("*") && Type.find_first_of(",(=") == StringRef::npos)
      return Type.str();
  }
  const TypeLoc Written = Var.getTypeSourceInfo()->getTypeLoc();
  const std::optional<Span> Where = Text.spanOf(Written.getSourceRange());
  if (Where && !Var.getType()->getContainedAutoType() &&
      !Var.getType()->isPointerType() && !Text[*Where].contains("const") &&
      !Text[*Where].contains('('))
    return Text[*Where].str();
  return plain(Var.getType()).getAsString(Nest.AST.getPrintingPolicy());
}

std::string Speller::operand(const Expr *E, const Touchups &Changes) {
  const std::optional<Span> Where = Text.spanOf(E->getSourceRange());
  if (!Where)
    return fail();
  E = E->IgnoreImplicit();
  const auto *Operator = dyn_cast<CXXOperatorCallExpr>(E);
  const bool IsTight =
      Operator
          ? llvm::is_contained({OO_Call, OO_Subscript}, Operator->getOperator())
          : isa<DeclRefExpr, MemberExpr, ArraySubscriptExpr, CallExpr,
                ParenExpr, IntegerLiteral, CXXNamedCastExpr>(E);
  const std::string Code = Text.code(*Where, Changes);
  return IsTight ? Code : "(" + Code + ")";
}

std::string Speller::variable(const VarDecl *Var) {
  // Only the nest's own text shows that a name is in scope, and how to qualify
  // it.
  for (const DeclRefExpr *Use : usesIn(Nest.root().Source))
    if (variableOf(Use) == Var && !Nest.isDeclaredInside(Var))
      return Text.spanOf(Use->getSourceRange()) ? operand(Use)
                                                : Var->getNameAsString();
  return fail();
}

bool Speller::isAccessible(const FieldDecl &Field) const {
  const auto *Class = dyn_cast<CXXRecordDecl>(Field.getParent());
  if (!Class || Field.getAccess() == AS_public)
    return true;
  for (const DeclContext *Scope = Nest.Where.Function; Scope;
       Scope = Scope->getParent()) {
    if (Scope->Equals(Class))
      return true;
    for (const FriendDecl *Friend : Class->friends())
      if (const NamedDecl *Named = Friend->getFriendDecl();
          Named && declaresSameEntity(Named, Decl::castFromDeclContext(Scope)))
        return true;
  }
  // The nest's own use of it shows that it may.
  bool IsUsed = false;
  forEachStmt(Nest.root().Source, [&](const Stmt *S) {
    const auto *Member = dyn_cast<MemberExpr>(S);
    IsUsed |= Member && Member->getMemberDecl() == &Field &&
              Field.getAccess() == AS_protected;
  });
  return IsUsed;
}

std::string Speller::select(const Place &Object, StringRef Member) {
  if (!Object.Steps.empty() && isBase(Object.Steps.back())) {
    const CXXRecordDecl *Derived =
        parentOf(Object).type()->getAsCXXRecordDecl();
    const auto Name = Nest.AST.Idents.find(Member.split('(').first);
    const bool IsHidden =
        !Derived || Derived->getNumBases() != 1 ||
        Derived->bases_begin()->getAccessSpecifier() != AS_public ||
        Name == Nest.AST.Idents.end() ||
        !Derived->lookup(Name->getValue()).empty();
    return IsHidden ? fail() : select(parentOf(Object), Member);
  }
  if (isThis(Object)) {
    bool IsImplicit = false;
    forEachStmt(Nest.root().Source, [&](const Stmt *S) {
      const auto *Use = dyn_cast<MemberExpr>(S);
      IsImplicit |= Use && Use->isImplicitAccess() &&
                    Use->getMemberDecl()->getNameAsString() == Member;
    });
    return IsImplicit ? Member.str() : ("this->" + Member).str();
  }
  if (!Object.Steps.empty() && Object.Steps.back().Index == 0) {
    const Place Holder = parentOf(Object);
    const QualType Type = Holder.type();
    if ((Type->isPointerType() &&
         plain(Type->getPointeeType()) == Object.type()) ||
        (containerName(Type) == "unique_ptr" && Object.type()->isRecordType() &&
         !Type.getAsString().ends_with("[]>")))
      return (place(Holder) + "->" + Member).str();
  }
  if (Member.consume_front("operator()"))
    return place(Object) + Member.str();
  if (Member.consume_front("operator[]"))
    return place(Object) + "[" + Member.drop_front().drop_back().str() + "]";
  return (place(Object) + "." + Member).str();
}

std::string Speller::place(const Place &Where) {
  if (Where.Steps.empty())
    return Where.Root == Place::Variable ? variable(Where.Declared) : fail();
  if (isThis(Where))
    return "(*this)";
  const Place Parent = parentOf(Where);
  const Step &Last = Where.Steps.back();
  if (isBase(Last))
    return fail();
  if (Last.Member && Last.Member->isAnonymousStructOrUnion())
    return fail();
  if (Last.Member && isAccessible(*Last.Member))
    return select(Parent, Last.Member->getName());
  if (Last.Member) {
    const std::optional<std::string> Getter = getterOf(*Last.Member);
    return Getter ? select(Parent, *Getter) : fail();
  }
  const QualType From = Parent.type();
  if (Last.Kind == Step::Pointee &&
      plain(From->getPointeeType()) != Last.Type && !Last.Type->isArrayType())
    return fail();
  if (From->isReferenceType())
    return Last.Index == 0 ? place(Parent) : fail();
  const std::string Index = value(Last.Index);
  const bool NeedsPointer = containerName(From) == "unique_ptr";
  return (NeedsPointer ? dataOf(Parent) : place(Parent)) + "[" + Index + "]";
}

std::string Speller::addressOf(const Place &Where) {
  if (isThis(Where))
    return "this";
  if (!Where.Steps.empty() && Where.Steps.back().Kind == Step::Pointee &&
      Where.Steps.back().Index == 0 && parentOf(Where).type()->isPointerType())
    return place(parentOf(Where));
  const CXXRecordDecl *Class = Where.type()->getAsCXXRecordDecl();
  const bool OverloadsAddress =
      Class &&
      !Class->lookup(Nest.AST.DeclarationNames.getCXXOperatorName(OO_Amp))
           .empty();
  const bool IsRegister =
      Where.Steps.empty() && Where.Declared->getStorageClass() == SC_Register;
  // A getter would give the address of a copy.
  const FieldDecl *Field =
      Where.Steps.empty() ? nullptr : Where.Steps.back().Member;
  if (OverloadsAddress || IsRegister || (Field && !isAccessible(*Field)))
    return fail();
  return "&" + place(Where);
}

std::string Speller::dataOf(const Place &Holder, bool ForWriting) {
  if (Holder.Root == Place::This && Holder.Steps.empty())
    return "this";
  const FieldDecl *Field =
      Holder.Steps.empty() ? nullptr : Holder.Steps.back().Member;
  // A constant getter gives a container that cannot be written through.
  if (Field && !isAccessible(*Field) &&
      (!getterOf(*Field) ||
       (ForWriting && !Field->getType()->isPointerType()))) {
    const Place Object = parentOf(Holder);
    const std::optional<DataGetter> Getter = dataGetterOf(
        *Field, ForWriting || isMutable(Object, *Nest.Where.Function),
        ForWriting);
    if (!Getter)
      return fail();
    return (Getter->GivesReference ? "&" : "") + select(Object, Getter->Call);
  }
  const QualType Type = Holder.type();
  if (Type->isPointerType())
    return place(Holder);
  if (Type->isReferenceType())
    return addressOf(Holder.indexed(Step::Pointee, Type->getPointeeType()));
  if (containerName(Type) == "valarray")
    return "std::begin(" + place(Holder) + ")";
  return select(Holder,
                containerName(Type) == "unique_ptr" ? "get()" : "data()");
}

} // namespace tma::analysis
