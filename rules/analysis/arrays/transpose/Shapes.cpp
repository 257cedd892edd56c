#include "rules/analysis/arrays/transpose/Shapes.h"

namespace tma::arrays {
namespace {

constexpr size_t MaxFactors = 4;

/// The factors in \p Mask make a row.
Shape cut(const Length &Size, unsigned Mask) {
  Shape Result{.Columns = 1};
  for (const auto [Bit, Factor] : llvm::enumerate(Size.Factors))
    if (Mask >> Bit & 1)
      Result.Columns = Result.Columns * Factor;
    else
      Result.Rows.push_back(Factor);
  return Result;
}

auto masksOf(const Length &Size) {
  const size_t Count = Size.Factors.size();
  return llvm::reverse(
      llvm::seq(1U, Count < 2 || Count > MaxFactors ? 1U : (1U << Count) - 1));
}

} // namespace

std::map<Cuts::Way, Shape> Cuts::waysFor(const Length &Size,
                                         const Polynomial &Stride,
                                         Values &Vals) const {
  std::map<Way, Shape> Ways;
  for (const unsigned Mask : masksOf(Size))
    if (const Shape Each = cut(Size, Mask); Vals.same(Each.Columns, Stride))
      Ways[Mask] = Each;
  const auto Total = Vals.resolved(Size.total()).asConstant();
  const auto Number = Vals.resolved(Stride).asConstant();
  if (Total && Number && *Number > 1 && *Total % *Number == 0)
    Ways[-*Number] = {{*Total / *Number}, Stride};
  if (const auto Known = Left.find(Size.Origin); Known != Left.end())
    std::erase_if(Ways, [&](const auto &Each) {
      return !Known->second.contains(Each.first);
    });
  return Ways;
}

std::vector<Shape> Cuts::shapesOf(const LengthList &Sizes,
                                  const Polynomial &Index, Values &Vals) const {
  std::vector<Polynomial> Strides;
  for (const unsigned Mask : masksOf(Sizes.front()))
    Strides.push_back(cut(Sizes.front(), Mask).Columns);
  // One that the index is written with is the one that its author means.
  const Polynomial Plain = analysis::unwrapped(Index);
  std::ranges::stable_partition(Strides, [&](const Polynomial &Stride) {
    return analysis::unwrapped(Stride).anySymbol(
        [&](const Symbol &S) { return Plain.mentions(&S); });
  });
  for (const Polynomial Number = Vals.resolved(Index);
       const auto &[Product, Factor] : Number.terms())
    if (!Product.empty())
      Strides.emplace_back(Factor < 0 ? -Factor : Factor);
  if (const auto Known = Left.find(Sizes.front().Origin); Known != Left.end())
    for (const Way Each : Known->second)
      if (Each < 0)
        Strides.emplace_back(-Each);

  std::vector<Shape> Found;
  for (const Polynomial &Stride : Strides) {
    const std::map<Way, Shape> Ways = waysFor(Sizes.front(), Stride, Vals);
    // The channels of a pixel are no row.
    constexpr analysis::Coefficient MaxChannels = 4;
    const bool IsPixel = Sizes.front().Factors.size() > 2 &&
                         Vals.resolved(Stride).asConstant().value_or(
                             MaxChannels + 1) <= MaxChannels;
    if (IsPixel || Ways.empty() || llvm::any_of(Found, [&](const Shape &Old) {
          return Vals.same(Old.Columns, Stride);
        }))
      continue;
    auto Own = llvm::find_if(Ways, [&](const auto &Each) {
      return Each.first > 0 && Each.second.Columns == Stride;
    });
    if (Own == Ways.end())
      Own = std::prev(Ways.end());
    // `n * n` is cut the usual way, with the rows first.
    for (auto Later = Own; Later != Ways.end(); ++Later)
      if (Later->second.Columns == Own->second.Columns)
        Own = Later;
    if (llvm::all_of(Sizes, [&](const Length &Size) {
          return !waysFor(Size, Stride, Vals).empty() &&
                 Vals.same(Size.total(), Sizes.front().total());
        }))
      Found.push_back(Own->second);
  }
  return Found;
}

void Cuts::settle(const LengthList &Sizes, const Shape &Chosen, Values &Vals) {
  for (const Length &Size : Sizes) {
    const std::map<Way, Shape> Ways = waysFor(Size, Chosen.Columns, Vals);
    Left[Size.Origin] = {llvm::make_first_range(Ways).begin(),
                         llvm::make_first_range(Ways).end()};
  }
}

bool Cuts::knows(const LengthList &Sizes) const {
  return llvm::any_of(
      Sizes, [&](const Length &Size) { return Left.contains(Size.Origin); });
}

} // namespace tma::arrays
