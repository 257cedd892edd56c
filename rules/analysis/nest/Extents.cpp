#include "rules/analysis/nest/Extents.h"

namespace tma::analysis {
namespace {

/// The pointer or container behind which a place lies, or its variable.
Place holderOf(const Place &Where) {
  return Where.prefix(std::max<size_t>(Where.storageDepth(), 1) - 1);
}

/// The one class object that a place is in, if it is not one of an array.
std::optional<Place> objectAround(const Place &Where) {
  Place Object = Where.prefix(Where.storageDepth());
  if (Object.varies() || !Object.type()->isRecordType() ||
      Object.storageDepth() != Object.pointerDepth())
    return std::nullopt;
  return Object;
}

/// A test such as `stride <= 1` would pass for no real array.
bool capsASize(const Polynomial &Condition) {
  constexpr Coefficient Small = 16;
  const Polynomial Folded = Condition.folded();
  return (Folded.constantTerm() - Folded).asSymbol() &&
         Folded.constantTerm() < Small;
}

} // namespace

std::vector<const Access *>
Separations::accessesTo(const Place &Storage) const {
  const size_t Depth = Storage.Steps.size();
  const Place Holder = holderOf(Storage);
  std::vector<const Access *> Group;
  for (const PlacedAccess &Each : Accesses) {
    const Place &Where = Each.What.Where;
    if (Where.Steps.size() < Depth || !Where.prefix(Depth).isLike(Storage))
      continue;
    // All rows of a table count, but not another table of the same shape.
    if (llvm::all_of(llvm::zip(Holder.Steps, Where.Steps),
                     [](const auto &Both) {
                       const auto &[Ours, Theirs] = Both;
                       return Ours.Index.varies() || Ours.Index == Theirs.Index;
                     }))
      Group.push_back(&Each.What);
  }
  return Group;
}

std::optional<Polynomial>
Separations::highest(llvm::ArrayRef<const Access *> Group,
                     llvm::ArrayRef<Polynomial> Values) {
  std::vector<Polynomial> Tops;
  for (const auto [A, Value] : llvm::zip(Group, Values)) {
    const std::optional<Solver::Bound> Top =
        Nest.solver().upperBound(Value, A->When.Domain);
    if (!Top || !llvm::all_of(Top->Provided, [&](const Polynomial &Sign) {
          return Needs.require(Sign, A->When.Domain);
        }))
      return std::nullopt;
    if (!llvm::is_contained(Tops, Top->Value))
      Tops.push_back(Top->Value);
  }
  if (Tops.size() == 1)
    return Tops.front();

  // One of them is usually the highest, at least given a test like `radius >=
  // 0`.
  std::ranges::stable_sort(Tops, {}, &Polynomial::size);
  const Preconditions Before = Needs;
  std::optional<std::pair<Polynomial, Preconditions>> Best;
  for (const Polynomial &Top : Tops) {
    const bool Covers =
        llvm::all_of(llvm::zip(Group, Values), [&](const auto &Each) {
          return Needs.requireThroughout(Top - std::get<1>(Each),
                                         std::get<0>(Each)->When.Domain);
        });
    if (Covers &&
        llvm::none_of(
            llvm::drop_begin(Needs.conditions(), Before.conditions().size()),
            capsASize) &&
        (!Best || Needs.conditions().size() < Best->second.conditions().size()))
      Best = {Top, Needs};
    Needs = Before;
  }
  // With two, no test is needed: the guard can take the larger.
  if (Tops.size() == 2 &&
      !(Best && Best->second.conditions() == Before.conditions()))
    return Nest.symbols().apply(Symbol::Max, {Tops[0], Tops[1]}, {});
  if (!Best)
    return std::nullopt;
  Needs = Best->second;
  return Best->first;
}

std::optional<Separations::Bounds>
Separations::boundsOf(llvm::ArrayRef<const Access *> Group, size_t Step) {
  std::vector<Polynomial> Indices;
  for (const Access *A : Group)
    Indices.push_back(
        Needs.withoutWrapping(A->Where.Steps[Step].Index, A->When.Domain));
  const std::optional<Polynomial> Last = highest(Group, Indices);
  const std::optional<Polynomial> BelowFirst =
      highest(Group, llvm::map_to_vector(Indices, std::negate()));
  if (!Last || !BelowFirst || !Needs.requireComputable(*Last) ||
      !Needs.requireComputable(*BelowFirst))
    return std::nullopt;
  return Bounds{-*BelowFirst, *Last + 1};
}

bool Separations::reaches(llvm::ArrayRef<const Access *> Group, size_t Step,
                          const Polynomial &Index) {
  return llvm::any_of(Group, [&](const Access *A) {
    Preconditions Tried = Needs;
    if (!Tried.requireReached(A->When))
      return false;
    Conjunction Region =
        equal(Tried.withoutWrapping(A->Where.Steps[Step].Index, A->When.Domain),
              Index);
    for (const CountedLoop *Loop : A->When.Loops) {
      if (Loop->Increment != 1 && Loop->Increment != -1)
        return false;
      Region = Region + Loop->Bounds + Loop->Restrictions;
    }
    if (!Nest.solver().alwaysInhabited(Region, Tried.conditions()))
      return false;
    Needs = Tried;
    return true;
  });
}

bool Separations::requireValid(const Place &Where,
                               llvm::ArrayRef<const Access *> Group) {
  if (Where.mayBeInvalid() && llvm::none_of(Group, [&](const Access *A) {
        return Needs.requireReached(A->When);
      }))
    return false;
  return llvm::all_of(Where.Steps, [&](const Step &S) {
    return Needs.requireComputable(S.Index);
  });
}

std::optional<size_t> Separations::extentOf(const Place &Where) {
  const size_t Depth = Where.storageDepth();
  Extent New{Where.prefix(Depth)};
  const std::vector<const Access *> Group = accessesTo(New.Storage);
  Place Holder = holderOf(Where);

  const auto Picks = [](const Step &S) { return S.Index.varies(); };
  if (llvm::count_if(Holder.Steps, Picks) > 1)
    return std::nullopt;
  if (Holder.varies()) {
    const size_t Row =
        llvm::find_if(Holder.Steps, Picks) - Holder.Steps.begin();
    Holder = Holder.prefix(Row);
    // The guard loads each row's pointer, so it must stay within the table.
    std::optional<Bounds> Range;
    if (containerName(Holder.type()) == "vector" &&
        Where.pointerDepth() <= Row && Depth == Row + 2)
      Range = {0, Nest.symbols().length(Holder)};
    else if (Range = boundsOf(Group, Row);
             !Range || Where.prefix(Depth - 1).storageDepth() > Row + 1 ||
             !reaches(Group, Row, Range->first) ||
             !reaches(Group, Row, Range->second - 1))
      return std::nullopt;
    New.Rows = {Row, Range->first, Range->second};
    New.Storage.Steps[Row].Index = 0;
  }
  if (!requireValid(Holder, Group))
    return std::nullopt;

  if (Depth != 0 && (Depth == Where.pointerDepth() ||
                     containerName(holderOf(Where).type()) == "unique_ptr")) {
    New.Elements = boundsOf(Group, Depth - 1);
    if (!New.Elements)
      return std::nullopt;
  }
  if (Depth != 0)
    New.Storage.Steps.back().Index = 0;
  if (!llvm::is_contained(Extents, New))
    Extents.push_back(New);
  return llvm::find(Extents, New) - Extents.begin();
}

bool Separations::separate(const Place &A, const Place &B) {
  const std::optional<Place> First = objectAround(A);
  const std::optional<Place> Second = objectAround(B);
  if (First && Second && First->type() == Second->type() &&
      !First->mayBeInvalid() && !Second->mayBeInvalid()) {
    if (!llvm::is_contained(Objects, std::pair(*First, *Second)) &&
        !llvm::is_contained(Objects, std::pair(*Second, *First)))
      Objects.emplace_back(*First, *Second);
    return true;
  }
  const std::optional<size_t> OfA = extentOf(A);
  const std::optional<size_t> OfB = extentOf(B);
  if (!OfA || !OfB || OfA == OfB)
    return false;
  Pairs.insert(std::minmax(*OfA, *OfB));
  return true;
}

bool Separations::separateRows(const Place &A, const Place &B) {
  const size_t Depth = A.pointerDepth();
  const Place &Picked = holderOf(A.prefix(Depth)).varies() ? A : B;
  const Place &Other = &Picked == &A ? B : A;
  const auto IsOther = [&](const Access *Each) { return Each->Where == Other; };
  if (llvm::none_of(accessesTo(Picked.prefix(Depth)), IsOther))
    return false;
  const std::optional<size_t> Rows = extentOf(Picked.prefix(Depth));
  if (Rows)
    Pairs.emplace(*Rows, *Rows);
  return Rows.has_value();
}

} // namespace tma::analysis
