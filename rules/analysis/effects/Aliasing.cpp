// Every place lies in one of three kinds of storage: a variable, what a
// container owns, or whatever is behind a pointer. The first two are complete
// objects, which overlap no other; all doubt comes from the third. Pointers are
// told apart by where they came from, by `restrict`, and by their types.
#include "rules/analysis/effects/Aliasing.h"

#include "clang/AST/DeclCXX.h"

using namespace clang;

namespace tma::analysis {
namespace {

bool isOwned(const Place &P) { return P.storageDepth() > P.pointerDepth(); }

bool isBehindPointer(const Place &P) {
  return P.pointerDepth() != 0 && !isOwned(P);
}

QualType storageType(const Place &P) {
  return P.prefix(P.storageDepth()).type();
}

bool isByte(QualType Type) {
  return Type->isCharType() || Type->isStdByteType() || Type->isVoidType() ||
         Type->isVectorType();
}

bool isInUnion(const Step &S) {
  return S.Member && S.Member->getParent()->isUnion();
}

/// The variable that holds the last pointer on the way to \p P, if one does.
const VarDecl *pointerVariable(const Place &P) {
  return isBehindPointer(P) && P.pointerDepth() == 1 ? P.Declared : nullptr;
}

} // namespace

bool Aliasing::areCompatible(QualType A, QualType B) const {
  if (A->isIntegralOrEnumerationType() && B->isIntegralOrEnumerationType())
    return AST.getTypeSize(A) == AST.getTypeSize(B);
  return A == B ||
         (A->isPointerOrReferenceType() && B->isPointerOrReferenceType());
}

bool Aliasing::holds(QualType Outer, QualType Inner) const {
  Outer = plain(AST.getBaseElementType(Outer));
  Inner = plain(AST.getBaseElementType(Inner));
  if (areCompatible(Outer, Inner))
    return true;
  if (const auto *Complex = Outer->getAs<ComplexType>())
    return holds(Complex->getElementType(), Inner);
  const RecordDecl *Record = Outer->getAsRecordDecl();
  if (!Record)
    return false;
  if (!Record->getDefinition())
    return true;
  Record = Record->getDefinition();
  if (const auto *Class = dyn_cast<CXXRecordDecl>(Record))
    for (const CXXBaseSpecifier &Base : Class->bases())
      if (holds(Base.getType(), Inner))
        return true;
  return llvm::any_of(Record->fields(), [&](const FieldDecl *Field) {
    return holds(Field->getType(), Inner);
  });
}

bool Aliasing::isExclusive(const Place &Behind, const Place &Other) const {
  const auto IsFromCaller = [&](const Place &P) {
    const VarDecl *Pointer = pointerVariable(P);
    return (P.Root == Place::This && P.storageDepth() == 1) ||
           (isa_and_nonnull<ParmVarDecl>(Pointer) && Vars.isLocal(Pointer) &&
            Vars.isUnchanged(Pointer));
  };
  const auto IsUnique = [&](const Place &P) {
    const VarDecl *Pointer = pointerVariable(P);
    return Pointer && (Vars.holdsFreshMemory(Pointer) ||
                       (Pointer->getType().isRestrictQualified() &&
                        Vars.isLocal(Pointer) && Vars.isUnchanged(Pointer)));
  };
  // Any other pointer may be a copy of the unique one, a smart one too.
  const bool MayBeAdopted =
      isOwned(Other) &&
      containerName(Other.prefix(Other.storageDepth() - 1).type()) ==
          "unique_ptr";
  if (IsUnique(Behind) && !MayBeAdopted &&
      (!isBehindPointer(Other) || IsUnique(Other) || IsFromCaller(Other)))
    return true;
  const VarDecl *Var = Other.Declared;
  if (Other.storageDepth() != 0 || !Var)
    return false;
  return Vars.isUnaliased(Var) ||
         (Var->getType().isConstant(AST) && !Var->getType()->isRecordType()) ||
         (Vars.isLocal(Var) && IsFromCaller(Behind));
}

bool Aliasing::mayPointInto(const Place &Behind, const Place &Other) const {
  const QualType Pointee = plain(AST.getBaseElementType(storageType(Behind)));
  const QualType Storage = plain(AST.getBaseElementType(storageType(Other)));
  // Numbers are kept in a vector of bytes at times, but not class objects.
  if (isOwned(Other) && Pointee->isRecordType() &&
      AST.getLangOpts().CPlusPlus && !Pointee.isPODType(AST))
    return holds(Storage, Pointee);
  if (!IsStrict || isByte(Pointee) || isByte(Storage))
    return true;
  if (!holds(Storage, Pointee))
    return false;
  return llvm::any_of(Behind.Steps, isInUnion) ||
         llvm::any_of(Other.Steps, isInUnion) ||
         holds(Behind.type(), Other.type()) ||
         holds(Other.type(), Behind.type());
}

Relation Aliasing::relateStorage(const Place &A, const Place &B) const {
  if (isOwned(A) && isOwned(B)) {
    const Place OwnerOfA = A.prefix(A.storageDepth() - 1);
    const Place OwnerOfB = B.prefix(B.storageDepth() - 1);
    return OwnerOfA.type() == OwnerOfB.type()
               ? relateStorage(OwnerOfA, OwnerOfB)
               : Relation{};
  }
  const bool IsABehind = isBehindPointer(A);
  const bool IsBBehind = isBehindPointer(B);
  if ((IsABehind && isExclusive(A, B)) || (IsBBehind && isExclusive(B, A)))
    return {};
  if ((IsABehind && mayPointInto(A, B)) || (IsBBehind && mayPointInto(B, A)))
    return {Relation::MayOverlap, 0, A, B};
  return {};
}

Relation Aliasing::relate(const Place &A, const Place &B) const {
  if (!A.hasRootOf(B))
    return relateStorage(A, B);
  const auto [Ours, Theirs] =
      std::ranges::mismatch(A.Steps, B.Steps, &Step::isLike);
  const size_t Shared = Ours - A.Steps.begin();
  const size_t Pointer = std::max(A.pointerDepth(), B.pointerDepth());
  const bool Diverge = Ours != A.Steps.end() && Theirs != B.Steps.end();
  // One pointer cast to two types, or two members of a union.
  if (Diverge && (Ours->Kind != Step::Field || isInUnion(*Ours)) &&
      (Ours->Kind == Step::Pointee ||
       std::max(A.storageDepth(), B.storageDepth()) > Shared))
    return {Relation::MayOverlap, 0, A, B};
  if (Shared < Pointer)
    return relateStorage(A, B);

  bool HasRows = false;
  for (size_t Depth = 0; Depth + 1 < Pointer; ++Depth) {
    const Polynomial &OfA = A.Steps[Depth].Index;
    const Polynomial &OfB = B.Steps[Depth].Index;
    if (OfA.varies() || OfB.varies())
      HasRows = true;
    else if (OfA != OfB)
      return relateStorage(A, B);
  }
  if (!A.mayNestWith(B))
    return {};
  return {HasRows ? Relation::SameRows : Relation::SameArray, Shared};
}

} // namespace tma::analysis
