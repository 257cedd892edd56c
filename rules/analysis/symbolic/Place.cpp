#include "rules/analysis/symbolic/Place.h"

using namespace clang;

namespace tma::analysis {
namespace {

template <typename Predicate>
size_t depthOfLast(llvm::ArrayRef<Step> Steps, Predicate Test) {
  return std::find_if(Steps.rbegin(), Steps.rend(), Test).base() -
         Steps.begin();
}

} // namespace

QualType plain(QualType Type) {
  return Type.getCanonicalType().getUnqualifiedType();
}

Place Place::then(Step Next) const {
  Place Result = *this;
  Result.Steps.push_back(std::move(Next));
  return Result;
}

Place Place::field(const FieldDecl *Member) const {
  return then({Step::Field, plain(Member->getType()), 0, Member});
}

Place Place::indexed(Step::StepKind Kind, QualType Type,
                     Polynomial Index) const {
  return then({Kind, plain(Type), std::move(Index)});
}

Place Place::prefix(size_t Length) const {
  Place Result = *this;
  Result.Steps.erase(Result.Steps.begin() + static_cast<ptrdiff_t>(Length),
                     Result.Steps.end());
  return Result;
}

bool Place::hasRootOf(const Place &Other) const {
  return Root == Other.Root && Declared == Other.Declared &&
         PrivateId == Other.PrivateId;
}

bool Place::isLike(const Place &Other) const {
  return hasRootOf(Other) &&
         std::ranges::equal(Steps, Other.Steps, &Step::isLike);
}

bool Place::mayNestWith(const Place &Other) const {
  if (!hasRootOf(Other))
    return false;
  const auto [Ours, Theirs] =
      std::ranges::mismatch(Steps, Other.Steps, &Step::isLike);
  const size_t Common = Ours - Steps.begin();
  if (std::max(storageDepth(), Other.storageDepth()) > Common)
    return false;
  return Ours == Steps.end() || Theirs == Other.Steps.end() ||
         (Ours->Member && Ours->Member->getParent()->isUnion());
}

bool Place::varies() const {
  return llvm::any_of(Steps, [](const Step &S) { return S.Index.varies(); });
}

size_t Place::storageDepth() const {
  return depthOfLast(Steps, std::mem_fn(&Step::leavesObject));
}

size_t Place::pointerDepth() const {
  return depthOfLast(Steps,
                     [](const Step &S) { return S.Kind == Step::Pointee; });
}

QualType Place::type() const {
  if (!Steps.empty())
    return Steps.back().Type;
  return Declared ? plain(Declared->getType()) : QualType();
}

bool Place::mayBeInvalid() const {
  for (const auto [Depth, S] : llvm::enumerate(Steps)) {
    const QualType From = prefix(Depth).type();
    const bool IsBound = From.isNull() || From->isReferenceType();
    const bool IsFixed = S.Index.folded().asConstant().has_value();
    if (S.leavesObject() ? S.Kind == Step::Owned || !IsBound : !IsFixed)
      return true;
  }
  return false;
}

} // namespace tma::analysis
