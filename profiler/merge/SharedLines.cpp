#include "profiler/merge/SharedLines.h"

#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace tma::merge {
namespace {

uint64_t total(const SharedLine &Line, uint64_t LineUse::*Count) {
  return sum_of(map_range(Line.Uses, std::mem_fn(Count)), uint64_t{0});
}

void putBusiestFirst(SharedLine &Line) {
  std::ranges::sort(Line.Uses, std::greater(), [](const LineUse &U) {
    return std::tie(U.Accesses, U.Code, U.Callers, U.Thread, U.Written, U.Read);
  });
}

} // namespace

SharedLineSum::Place SharedLineSum::placeOf(const LineUse &Use) {
  return {Use.Code, Use.Callers, Use.Written != 0};
}

void SharedLineSum::add(SharedLine Line, const Adder &By) {
  Kind Key{.IsMostlyTrue = 2 * total(Line, &LineUse::TrueAccesses) >
                           total(Line, &LineUse::Accesses)};
  for (LineUse &Use : Line.Uses) {
    Use.Code = By.moved(Use.Code);
    By.move(Use.Callers);
    Use.Accesses = SaturatingMultiply(Use.Accesses, By.Weight);
    Use.TrueAccesses = SaturatingMultiply(Use.TrueAccesses, By.Weight);
    Key.Places.insert(placeOf(Use));
  }
  for (const LineVariable &Variable : Line.Variables)
    Key.Variables.insert(Variable.Symbol);
  putBusiestFirst(Line);

  const auto [Known, IsNew] = Lines.try_emplace(std::move(Key), Line);
  if (IsNew)
    return;
  for (const LineUse &Use : Line.Uses)
    Adder().addEach(
        *std::ranges::find(Known->second.Uses, placeOf(Use), placeOf), Use,
        &LineUse::Accesses, &LineUse::TrueAccesses);
}

std::vector<SharedLine> SharedLineSum::finish() {
  std::vector<SharedLine> All;
  for (SharedLine &Line : make_second_range(Lines))
    putBusiestFirst(All.emplace_back(std::move(Line)));
  std::ranges::stable_sort(All, std::greater(), [](const SharedLine &Line) {
    return total(Line, &LineUse::Accesses);
  });
  return All;
}

} // namespace tma::merge
