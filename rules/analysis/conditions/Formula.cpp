#include "rules/analysis/conditions/Formula.h"

#include "llvm/ADT/STLExtras.h"

#include <map>
#include <optional>

namespace tma::conditions {

Values::Values(Number First, Number Last) {
  if (First <= Last)
    Ranges.emplace_back(First, Last);
}

Values Values::shifted(Number By) const {
  Values Moved = *this;
  for (auto &[First, Last] : Moved.Ranges) {
    First += By;
    Last += By;
  }
  return Moved & all();
}

Values Values::operator~() const {
  Values Gaps;
  Number Next = -Huge;
  for (const auto &[First, Last] : Ranges) {
    llvm::append_range(Gaps.Ranges, Values(Next, First - 1).Ranges);
    Next = Last + 1;
  }
  llvm::append_range(Gaps.Ranges, Values(Next, Huge).Ranges);
  return Gaps;
}

Values Values::operator&(const Values &Other) const {
  Values Common;
  for (const auto &[First, Last] : Ranges)
    for (const auto &[From, To] : Other.Ranges)
      if (First <= To && From <= Last)
        Common.Ranges.emplace_back(std::max(First, From), std::min(Last, To));
  return Common;
}

/// A conjunction of two parts, or else a statement about one unknown.
struct Formula::Node {
  std::vector<Formula> Parts;
  std::string Unknown;
  Values IfTrue, IfFalse;
};

Formula::Formula(std::string Unknown, const Values &Wanted,
                 const Values &Domain) {
  const Values IfTrue = Wanted & Domain, IfFalse = ~Wanted & Domain;
  IsNegated = IfTrue.empty();
  if (!IfTrue.empty() && !IfFalse.empty())
    Top = std::make_shared<Node>(Node{{}, std::move(Unknown), IfTrue, IfFalse});
}

Formula Formula::operator!() const {
  Formula Opposite = *this;
  Opposite.IsNegated = !IsNegated;
  return Opposite;
}

Formula Formula::operator&&(const Formula &Other) const {
  if (!Top || !Other.Top)
    return (Top ? !Other.IsNegated : IsNegated) ? *this : Other;
  Formula Both;
  Both.Top = std::make_shared<Node>(Node{{*this, Other}});
  return Both;
}

/// Looks for values that satisfy some formulas. It draws all that follows
/// without a choice, and then tries each side of the first that is left.
class Formula::Search {
public:
  using Knowledge = std::map<llvm::StringRef, Values>;

  bool mayHold(std::vector<Formula> Open, Knowledge Known) {
    for (bool Learnt = true; std::exchange(Learnt, false);)
      for (const Formula &Each : std::exchange(Open, {}))
        if (!assume(Each, Known, Open, Learnt))
          return false;
    if (Open.empty() || Steps > MaxSteps)
      return true;
    return llvm::any_of(Open.front().Top->Parts, [&](const Formula &Part) {
      std::vector<Formula> Chosen = Open;
      Chosen.front() = !Part;
      return mayHold(std::move(Chosen), Known);
    });
  }

private:
  static constexpr unsigned MaxSteps = 200'000;

  std::optional<bool> valueOf(const Formula &F, const Knowledge &Known) {
    if (!F.Top)
      return !F.IsNegated;
    if (++Steps > MaxSteps)
      return std::nullopt;
    if (F.Top->Parts.empty()) {
      const auto Found = Known.find(F.Top->Unknown);
      if (Found != Known.end() && (Found->second & F.Top->IfTrue).empty())
        return F.IsNegated;
      if (Found != Known.end() && (Found->second & F.Top->IfFalse).empty())
        return !F.IsNegated;
      return std::nullopt;
    }
    std::optional<bool> Value = !F.IsNegated;
    for (const Formula &Part : F.Top->Parts) {
      const std::optional<bool> OfPart = valueOf(Part, Known);
      if (OfPart == false)
        return F.IsNegated;
      Value = OfPart ? Value : std::nullopt;
    }
    return Value;
  }

  /// False if that is a contradiction.
  bool assume(const Formula &F, Knowledge &Known, std::vector<Formula> &Open,
              bool &Learnt) {
    if (!F.Top || Steps > MaxSteps)
      return F.Top || !F.IsNegated;
    const std::vector<Formula> &Parts = F.Top->Parts;
    if (Parts.empty()) {
      Values &Left =
          Known.try_emplace(F.Top->Unknown, Values::all()).first->second;
      Left = Left & (F.IsNegated ? F.Top->IfFalse : F.Top->IfTrue);
      Learnt = true;
      return !Left.empty();
    }
    if (!F.IsNegated)
      return llvm::all_of(Parts, [&](const Formula &Part) {
        return assume(Part, Known, Open, Learnt);
      });
    for (const size_t Side : {0, 1})
      if (const std::optional<bool> Value = valueOf(Parts[Side], Known))
        return !*Value || assume(!Parts[1 - Side], Known, Open, Learnt);
    Open.push_back(F);
    return true;
  }

  unsigned Steps = 0;
};

bool Formula::implies(const Formula &Conclusion) const {
  return !Search().mayHold({!Conclusion, *this}, {});
}

} // namespace tma::conditions
