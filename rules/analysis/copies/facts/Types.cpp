#include "rules/analysis/copies/facts/Types.h"

using namespace clang;

namespace tma::copies {
namespace {

const CXXRecordDecl *definitionOf(QualType Type) {
  const CXXRecordDecl *Class = Type->getAsCXXRecordDecl();
  return Class ? Class->getDefinition() : nullptr;
}

std::vector<QualType> partsOf(QualType Type) {
  if (Type->isArrayType())
    return {Type->getAsArrayTypeUnsafe()->getElementType()};
  if (!libraryName(Type).empty())
    return isHandle(Type) ? std::vector<QualType>() : typeArguments(Type);
  std::vector<QualType> Parts;
  const CXXRecordDecl *Class = definitionOf(Type);
  if (Class)
    for (const CXXBaseSpecifier &Base : Class->bases())
      Parts.push_back(Base.getType());
  const bool OwnsPointees = Class && Class->hasUserDeclaredDestructor() &&
                            Class->getDestructor()->isUserProvided();
  if (const RecordDecl *Record = Type->getAsRecordDecl())
    for (const FieldDecl *Field : Record->fields()) {
      Parts.push_back(Field->getType());
      while (OwnsPointees && Parts.back()->isPointerType())
        Parts.push_back(Parts.back()->getPointeeType());
    }
  return Parts;
}

bool isEmpty(const Stmt *Body) {
  return isa_and_nonnull<CompoundStmt>(Body) && Body->children().empty();
}

/// Whether it is written out, and yet does what the default would.
bool isLikeDefault(const CXXMethodDecl &Method) {
  const FunctionDecl *Body = Method.getDefinition();
  if (!Body || !isEmpty(Body->getBody()))
    return false;
  const auto *Copier = dyn_cast<CXXConstructorDecl>(Body);
  if (!Copier)
    return isa<CXXDestructorDecl>(Body);
  const auto Copies = [&](const CXXCtorInitializer *Init) {
    const auto *From =
        dyn_cast<MemberExpr>(Init->getInit()->IgnoreUnlessSpelledInSource());
    const auto *Other = From ? dyn_cast<DeclRefExpr>(From->getBase()) : nullptr;
    return Other && Other->getDecl() == Copier->getParamDecl(0) &&
           From->getMemberDecl() == Init->getMember();
  };
  return llvm::all_of(Copier->inits(), Copies) &&
         Copier->getNumCtorInitializers() ==
             llvm::range_size(Method.getParent()->fields());
}

bool isAffected(const CXXMethodDecl &Method, Skipped Step) {
  const auto *Maker = dyn_cast<CXXConstructorDecl>(&Method);
  return isa<CXXDestructorDecl>(Method) ||
         (Maker && Maker->isCopyOrMoveConstructor()) ||
         (Step != Skipped::Copies && (Method.isCopyAssignmentOperator() ||
                                      Method.isMoveAssignmentOperator()));
}

} // namespace

bool anyPart(QualType Type, llvm::function_ref<bool(QualType)> Test) {
  llvm::SmallVector<QualType> Pending{Type};
  llvm::SmallPtrSet<void *, 16> Seen;
  while (!Pending.empty()) {
    const QualType Next = Pending.pop_back_val().getCanonicalType();
    if (!Seen.insert(Next.getAsOpaquePtr()).second)
      continue;
    if (Test(Next))
      return true;
    llvm::append_range(Pending, partsOf(Next));
  }
  return false;
}

bool holdsHandles(QualType Type) {
  return anyPart(Type, [](QualType Part) {
    return isHandle(Part) || Part->isReferenceType() ||
           libraryName(Part) == "reference_wrapper";
  });
}

unsigned TypeNames::idOf(QualType Type) {
  const clang::Type *Bare = Type->getCanonicalTypeUnqualified().getTypePtr();
  const auto [Known, IsNew] = ByType.try_emplace(Bare);
  if (IsNew) {
    const std::string Spelled =
        Bare->isPointerType() ? "*" : QualType(Bare, 0).getAsString();
    llvm::StringRef Name = Spelled;
    Name.consume_front("unsigned ");
    Known->second = ByName.try_emplace(Name, ByName.size()).first->second;
  }
  return Known->second;
}

bool TypeNames::mayOwn(QualType Outer, QualType Inner) {
  return anyPart(Outer, [&](QualType Part) {
    if (areSame(Part, Inner))
      return true;
    if (const llvm::StringRef Name = libraryName(Part); !Name.empty())
      return Name == "function" || Name == "any";
    const CXXRecordDecl *Class = definitionOf(Part);
    return Part->isVoidType() ||
           (Part->isRecordType() && Part->isIncompleteType()) ||
           (Class && Class->isPolymorphic() && !Class->isEffectivelyFinal());
  });
}

std::vector<Quirk> quirksOf(QualType Type, Skipped Step) {
  std::vector<Quirk> Found;
  anyPart(Type, [&](QualType Part) {
    const auto Add = [&](const char *Why, const CXXMethodDecl *Code = nullptr) {
      Found.push_back({Part, Why, Code});
    };
    const CXXRecordDecl *Class = definitionOf(Part);
    const llvm::StringRef Name = libraryName(Part);
    if (Part.isVolatileQualified())
      Add("is volatile");
    if (!Class)
      return false;
    if (!Name.empty()) {
      const QualType Allocator = memberType(Part, "allocator_type");
      if (!Allocator.isNull() && libraryName(Allocator) != "allocator")
        Add("has an allocator of its own");
      const bool IsValue =
          isContainer(Part) || Class->isTriviallyCopyable() ||
          llvm::is_contained({"pair", "tuple", "variant", "allocator"}, Name) ||
          Step == Skipped::Moves ||
          (Name == "unique_ptr" &&
           libraryName(memberType(Part, "deleter_type")) == "default_delete");
      if (!IsValue && !(isSmartPointer(Part) && Step == Skipped::Copies))
        Add("is more than a value");
      return false;
    }
    if (Step == Skipped::Copies && Class->hasMutableFields())
      Add("has a mutable field");
    // What a smart pointer owns may be of a derived class.
    if (Step == Skipped::Destructions && Class->isPolymorphic())
      Add("is polymorphic");
    for (const Decl *Member : Class->decls()) {
      const auto *Method =
          dyn_cast_or_null<CXXMethodDecl>(Member->getAsFunction());
      if (!Method)
        continue;
      if (isa<CXXConstructorDecl>(Method) && isa<TemplateDecl>(Member) &&
          Method->getNumParams() == 1 &&
          Method->getParamDecl(0)->getType()->isRValueReferenceType())
        Add("has a constructor template that may copy it");
      if (Method->isUserProvided() && isAffected(*Method, Step) &&
          !isLikeDefault(*Method))
        Add(isa<CXXDestructorDecl>(Method) ? "has a destructor of its own"
                                           : "is copied by code of its own",
            Method);
    }
    return false;
  });
  return Found;
}

} // namespace tma::copies
