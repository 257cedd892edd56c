#include "rules/analysis/effects/Locals.h"

namespace tma::analysis {
namespace {

/// The part of a value that `+=` changes; null if it has none.
Polynomial *positionIn(Value &V) {
  if (V.Integer)
    return &*V.Integer;
  std::vector<Step> &Steps = V.Target.Steps;
  return Steps.empty() || Steps.back().Kind == Step::Field
             ? nullptr
             : &Steps.back().Index;
}

} // namespace

Value choose(const Polynomial &Condition, const Value &Then, const Value &Else,
             SymbolTable &Symbols) {
  Value Result;
  if (Then.Integer && Else.Integer)
    Result.Integer = Symbols.select(Condition, *Then.Integer, *Else.Integer);
  if (!Then.Target.isLike(Else.Target))
    return Result;
  Result.Target = Then.Target;
  for (auto [Ours, Theirs] : llvm::zip(Result.Target.Steps, Else.Target.Steps))
    Ours.Index = Symbols.select(Condition, Ours.Index, Theirs.Index);
  return Result;
}

std::optional<Locals::Key> Locals::keyOf(const Place &Where) {
  Key Result{Where.PrivateId};
  for (const Step &S : Where.Steps) {
    if (S.Kind != Step::Field || (S.Member && S.Member->isBitField()) ||
        (S.Member && S.Member->getParent()->isUnion()))
      return std::nullopt;
    Result.push_back(reinterpret_cast<uintptr_t>(
        S.Member ? static_cast<const void *>(S.Member)
                 : S.Type.getAsOpaquePtr()));
  }
  return Result;
}

bool Locals::isWithin(const Key &Part, const Key &Whole) {
  return llvm::ArrayRef(Part).take_front(Whole.size()) == llvm::ArrayRef(Whole);
}

void Locals::set(const Place &Where, Value V) {
  const std::optional<Key> Exact = keyOf(Where);
  const Key Overwritten = Exact.value_or(Key{Where.PrivateId});
  // An object of which a part changes is no longer a copy of anything.
  std::erase_if(Values, [&](const auto &Entry) {
    return isWithin(Entry.first, Overwritten) ||
           isWithin(Overwritten, Entry.first);
  });
  if (Exact)
    Values[*Exact] = std::move(V);
}

void Locals::copy(const Place &To, const Place &From) {
  if (From.Root != Place::Private)
    return set(To, Value::at(From));
  if (const std::optional<Place> Original = originalOf(From))
    return set(To, Value::at(*Original));
  const Locals Before = *this;
  set(To, {});
  const std::optional<Key> Source = keyOf(From);
  const std::optional<Key> Destination = keyOf(To);
  if (!Source || !Destination)
    return;
  for (const auto &[Part, V] : Before.Values)
    if (isWithin(Part, *Source)) {
      Key Moved = *Destination;
      llvm::append_range(Moved, llvm::drop_begin(Part, Source->size()));
      Values[Moved] = V;
    }
}

const Value *Locals::find(const Place &Where) const {
  const std::optional<Key> Exact = keyOf(Where);
  const auto Found = Exact ? Values.find(*Exact) : Values.end();
  return Found == Values.end() ? nullptr : &Found->second;
}

std::optional<Place> Locals::originalOf(const Place &Where) const {
  for (size_t Depth = 0; Depth < Where.Steps.size(); ++Depth) {
    const Value *Whole = find(Where.prefix(Depth));
    if (!Whole || Whole->Target.Root == Place::Unknown)
      continue;
    Place Original = Whole->Target;
    llvm::append_range(Original.Steps, llvm::drop_begin(Where.Steps, Depth));
    return Original;
  }
  return std::nullopt;
}

void Locals::blur(llvm::function_ref<bool(unsigned)> IsChosen,
                  const Polynomial &Cause, SymbolTable &Symbols) {
  for (auto &[Where, V] : Values)
    if (IsChosen(Where.front()))
      V = V.Integer ? Value{Symbols.unknown({*V.Integer, Cause})} : Value{};
}

void Locals::generalize(llvm::function_ref<bool(unsigned)> IsChosen,
                        SymbolTable &Symbols) {
  for (auto &[Where, V] : Values) {
    if (!IsChosen(Where.front()))
      continue;
    if (Polynomial *Position = positionIn(V))
      *Position = Symbols.unknown();
    else
      V = {};
  }
}

void Locals::extrapolate(const Locals &Entry, const Locals &Before,
                         const Locals &After, const Polynomial &Iterations) {
  for (auto [Where, Start] : Before.Values) {
    const auto Found = After.Values.find(Where);
    if (Found == After.Values.end() || !Entry.Values.contains(Where))
      continue;
    Value End = Found->second;
    Value Result = Entry.Values.at(Where);
    if (!positionIn(Start) || !positionIn(End) || !positionIn(Result))
      continue;
    const Polynomial Change =
        std::exchange(*positionIn(End), *positionIn(Start)) -
        *positionIn(Start);
    if (End != Start || Change.varies())
      continue;
    *positionIn(Result) += Change * Iterations;
    Values[Where] = Result;
  }
}

bool Locals::keeps(const Locals &Earlier) const {
  return llvm::all_of(Earlier.Values, [&](const auto &Entry) {
    const auto Found = Values.find(Entry.first);
    return Found != Values.end() && Found->second == Entry.second;
  });
}

void Locals::merge(const Polynomial &Condition, const Locals &Then,
                   SymbolTable &Symbols) {
  std::erase_if(Values, [&](const auto &Entry) {
    return !Then.Values.contains(Entry.first);
  });
  for (auto &[Where, V] : Values)
    if (const Value &Other = Then.Values.at(Where); V != Other)
      V = choose(Condition, Other, V, Symbols);
}

} // namespace tma::analysis
