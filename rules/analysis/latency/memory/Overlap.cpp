// Whether two cells can be the same memory: by their types, and by their roots.
#include "rules/analysis/latency/memory/Storage.h"

using namespace clang;
using namespace tma::arrays;

namespace tma::latency {
namespace {

bool isByte(QualType Type) {
  return Type.isNull() || Type->isCharType() || Type->isStdByteType() ||
         Type->isVoidType() || Type->isVectorType();
}

/// Whether an \p Outer may have an \p Inner among its bytes. The two may be
/// from different units, so this goes by kinds and names.
bool holds(QualType Outer, QualType Inner) {
  if (Outer.isNull() || Inner.isNull())
    return true;
  const auto Leaf = [](QualType Type) {
    return Type.getAtomicUnqualifiedType()->getBaseElementTypeUnsafe();
  };
  const Type *Whole = Leaf(Outer), *Part = Leaf(Inner);
  const RecordDecl *Record = Whole->getAsRecordDecl();
  if (Record) {
    const RecordDecl *Wanted = Part->getAsRecordDecl();
    const auto *Class =
        dyn_cast_or_null<CXXRecordDecl>(Record->getDefinition());
    return !Record->getDefinition() ||
           (Wanted && nameOf(*Wanted) == nameOf(*Record)) ||
           llvm::any_of(Record->fields(),
                        [&](auto *F) { return holds(F->getType(), Inner); }) ||
           (Class && llvm::any_of(Class->bases(), [&](const auto &Base) {
              return holds(Base.getType(), Inner);
            }));
  }
  if (Whole->isPointerOrReferenceType() || Part->isPointerOrReferenceType())
    return Whole->isPointerOrReferenceType() ==
           Part->isPointerOrReferenceType();
  const auto *First = Whole->getAs<BuiltinType>();
  const auto *Second = Part->getAs<BuiltinType>();
  if (!First || !Second)
    return !Part->isRecordType();
  const auto Signless = [](const BuiltinType *Number) {
    StringRef Name = Number->getName(LangOptions());
    Name.consume_front("unsigned ");
    return Name;
  };
  return Signless(First) == Signless(Second);
}

bool isInUnion(const FieldDecl *Field) {
  for (const DeclContext *Scope = Field ? Field->getParent() : nullptr;
       Scope && Scope->isRecord(); Scope = Scope->getParent())
    if (cast<RecordDecl>(Scope)->isUnion())
      return true;
  return false;
}

bool areOtherMembers(const Cell &A, const Cell &B) {
  const auto Contains = [](const FieldDecl *Whole, const FieldDecl *Part) {
    return holds(Whole->getType(),
                 Part->getASTContext().getCanonicalTagType(Part->getParent()));
  };
  return A.Field && B.Field && A.Field->getName() != B.Field->getName() &&
         !Contains(A.Field, B.Field) && !Contains(B.Field, A.Field);
}

} // namespace

bool Storage::mayPointInto(const Cell &Vague, const Cell &Other,
                           bool IsStrict) {
  if (Other.Kind == Cell::Variable && isOutOfReach(*Other.Holder))
    return false;
  if (!IsStrict || isByte(Vague.Outer))
    return true;
  // Numbers are kept in an array of bytes at times, but not class objects.
  const CXXRecordDecl *Class = Vague.Outer->getAsCXXRecordDecl();
  if (isByte(Other.Outer) ||
      isByte({Other.Outer->getBaseElementTypeUnsafe(), 0}))
    return Other.Kind == Cell::Anywhere || Other.Kind == Cell::Allocated ||
           !Class || !Class->hasDefinition() || Class->isPOD();
  return holds(Other.Outer, Vague.Outer) ||
         (Other.Kind == Cell::Anywhere && holds(Vague.Outer, Other.Outer));
}

bool Storage::mayOverlap(const Cell &A, const Cell &B) {
  const bool IsStrict = llvm::all_of(
      All.units(), [](const UnitContext *U) { return U->Opts.StrictAliasing; });
  if (IsStrict && !isInUnion(A.Field) && !isInUnion(B.Field) &&
      (areOtherMembers(A, B) ||
       !(isByte(A.Type) || isByte(B.Type) || holds(A.Type, B.Type) ||
         holds(B.Type, A.Type))))
    return false;
  if (A.Kind == Cell::Anywhere || B.Kind == Cell::Anywhere)
    return A.Kind == Cell::Anywhere ? mayPointInto(A, B, IsStrict)
                                    : mayPointInto(B, A, IsStrict);
  if (A.Kind != B.Kind)
    return false;
  if (A.Kind == Cell::Variable)
    return A.Holder == B.Holder;
  if (A.Kind == Cell::Allocated) {
    const auto [Ours, Theirs] = std::mismatch(A.Calls.rbegin(), A.Calls.rend(),
                                              B.Calls.rbegin(), B.Calls.rend());
    // An inline function has a copy in each unit.
    const auto Text = [&](const Expr *E) {
      return textKeyOf(E->getBeginLoc(), Code.contextOf(E));
    };
    return Text(A.From) == Text(B.From) &&
           (Ours == A.Calls.rend() || Theirs == B.Calls.rend() ||
            Text(*Ours) == Text(*Theirs));
  }
  // An object may have been moved since a pointer was taken from its member.
  const Cells Left = of(A.From), Right = of(B.From);
  const auto IsMember = [](const Cell &Owner) { return Owner.Field; };
  if ((A.IsBehindPointer || B.IsBehindPointer) && llvm::any_of(Left, IsMember))
    return llvm::any_of(Left, [&](const Cell &L) {
      return llvm::any_of(Right, [&](const Cell &R) {
        return mayOverlap(L, R) ||
               (L.Field && R.Field && !areOtherMembers(L, R));
      });
    });
  const auto Element = [](const Cell &C) {
    return pointeeOf(C.From->getType());
  };
  return holds(Element(A), Element(B)) && holds(Element(B), Element(A)) &&
         mayOverlap(Left, Right);
}

bool Storage::mayOverlap(const Cells &A, const Cells &B) {
  return llvm::any_of(A, [&](const Cell &Ours) {
    return llvm::any_of(
        B, [&](const Cell &Theirs) { return mayOverlap(Ours, Theirs); });
  });
}

} // namespace tma::latency
