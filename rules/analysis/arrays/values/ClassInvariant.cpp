// The length of a field's array, in terms of the fields beside it.
#include "rules/analysis/arrays/values/Lengths.h"

using namespace clang;

namespace tma::arrays {
namespace {

/// Whether a field is given the array of another field of its own object.
bool isOfSameObject(const Source &From, Values &Vals) {
  const auto *Giver = dyn_cast<MemberExpr>(From.Value);
  const auto *Taker = dyn_cast_or_null<MemberExpr>(From.Receiver);
  const Frame &In = Vals.anyCallOf(Vals.Code.functionOf(From.Giver));
  return From.Kind == Source::Held && Giver && Taker &&
         Vals.objectOf(Giver->getBase(), In).Key ==
             Vals.objectOf(Taker->getBase(), In).Key;
}

} // namespace

/// The statements around a source in which no element is used. Within them the
/// array and its sizes may disagree; at their end they must not.
struct Lengths::Window {
  llvm::ArrayRef<const Stmt *> Statements;
  /// Null if the source is an initialiser outside a constructor.
  const Stmt *Block = nullptr;
};

std::vector<const FieldDecl *> sizesBeside(const Entity &Field) {
  std::vector<const FieldDecl *> Found;
  llvm::copy_if(cast<FieldDecl>(Field.decl()).getParent()->fields(),
                std::back_inserter(Found), [](const FieldDecl *Each) {
                  return Each->getType()->isIntegerType() &&
                         Each->getIdentifier();
                });
  return Found;
}

Lengths::Window Lengths::windowOf(const Source &From, const Entity &Field,
                                  const Marks &Uses) {
  const auto IsBusy = [&](const Stmt *S) {
    return Uses.has(S) || hasLabel(S, Code);
  };
  const FunctionDecl *Function = Code.functionOf(From.Giver);
  if (!From.Receiver) {
    if (Code.parentOf(From.Giver) || !Function)
      return {};
    const Stmt *Body = Function->getBody();
    return {Code.childrenOf(Body).take_until(IsBusy), Body};
  }
  const Stmt *Own = From.Giver;
  while (Code.parentOf(Own) && !isa<CompoundStmt>(Code.parentOf(Own)))
    Own = Code.parentOf(Own);
  const Stmt *Block = Code.parentOf(Own);
  const llvm::ArrayRef<const Stmt *> All = Code.childrenOf(Block);
  const auto *Begin = llvm::find(All, Own);
  if (!Block)
    return {};
  // Another source has a window of its own.
  const auto Ends = [&](const Stmt *S) {
    return IsBusy(S) ||
           llvm::any_of(sourcesOf(Field, Code), [&](const Source &Other) {
             return Other.Kind == Source::Allocation && Other.Receiver &&
                    Code.encloses(S, Other.Giver);
           });
  };
  const auto *End = std::find_if(Begin + 1, All.end(), Ends);
  while (Begin != All.begin() && !Ends(Begin[-1]))
    --Begin;
  while (End - 1 != llvm::find(All, Own) && isa<ReturnStmt>(End[-1]))
    --End;
  return {{Begin, End}, Block};
}

std::optional<Polynomial> Lengths::givenTo(const Entity &Size,
                                           const Source &From,
                                           const Window &Around,
                                           const Frame &In) {
  if (const Stmt *List = From.Receiver ? nullptr : Code.parentOf(From.Giver)) {
    for (const Stmt *Part : Code.childrenOf(List))
      if (Code.initializedBy(cast<Expr>(Part)) == &Size)
        return count(cast<Expr>(Part), In);
    return std::nullopt;
  }
  const auto *Member = dyn_cast_or_null<MemberExpr>(From.Receiver);
  const Object Whole =
      Member ? Vals.objectOf(Member->getBase(), In) : Vals.thisOf(In);
  if (!Around.Statements.empty())
    return Vals.fieldOf(Whole, Size, Around.Statements.back(), In, true);
  return Vals.fieldOf(Whole, Size, Around.Block ? Around.Block : From.Giver,
                      In);
}

bool Lengths::establish(const Entity &Field, const Source &From,
                        const Window &Around, const Frame &In, bool NeedsNames,
                        Search &Found, Invariant &Result) {
  if (!add(From, In, Found))
    return false;
  std::vector<std::pair<const Entity *, Polynomial>> Given;
  for (const FieldDecl *Each : sizesBeside(Field))
    if (const auto Value = givenTo(Code.entity(Each), From, Around, In))
      Given.emplace_back(&Code.entity(Each), analysis::unwrapped(*Value));

  Invariant Added;
  for (Length Size : Found.Sizes) {
    Entities Taken;
    for (Polynomial &Factor : Size.Factors) {
      // Of fields with one value, each factor takes its own: `n * n` is
      // `rows * cols`.
      const auto Pick = [&](const Polynomial &Value, bool MayBeTaken) {
        return llvm::find_if(Given, [&](const auto &Each) {
          return (MayBeTaken || !Taken.contains(Each.first)) &&
                 (Each.second == Value ||
                  (MayBeTaken && Vals.same(Each.second, Value)));
        });
      };
      const auto AsField = [&](const Polynomial &Value) {
        auto Match = Pick(Value, false);
        if (Match == Given.end())
          Match = Pick(Value, true);
        if (Match == Given.end())
          return std::optional<Polynomial>();
        Taken.insert(Match->first);
        return std::optional(Vals.placeholder(tagOf(Match->first)));
      };
      Factor = analysis::unwrapped(Factor);
      // A size that is the same for all objects needs no field.
      bool IsNamed = true;
      const std::optional<Polynomial> Whole = AsField(Factor);
      Factor = Whole ? *Whole : Factor.substitute([&](const Symbol &S) {
        const Polynomial Part = Polynomial::of(&S);
        const std::optional<Polynomial> Held = AsField(Part);
        IsNamed &= Held || Vals.isFixed(Part);
        return Held.value_or(Part);
      });
      if (!IsNamed && NeedsNames)
        return false;
      if (!IsNamed)
        Factor = Vals.placeholder("unnamed");
    }
    Added.Sizes.push_back(std::move(Size));
    Added.Fields.insert_range(Taken);
  }
  for (const Length &Size : Added.Sizes)
    if (!llvm::is_contained(Result.Sizes, Size))
      Result.Sizes.push_back(Size);
  Result.Fields.insert_range(Added.Fields);
  return true;
}

bool Lengths::keeps(const Invariant &Claimed, const Source &Copy,
                    const Window &Around) {
  const Frame &In = Vals.anyCallOf(Code.functionOf(Copy.Giver));
  const Object Other =
      Vals.objectOf(cast<MemberExpr>(Copy.Value)->getBase(), In);
  const Stmt *Start = Copy.Receiver && !Around.Statements.empty()
                          ? Around.Statements.front()
                          : Copy.Giver;
  return llvm::all_of(Claimed.Fields, [&](const Entity *Size) {
    const std::optional<Polynomial> Own = givenTo(*Size, Copy, Around, In);
    return Own && Vals.same(*Own, Vals.fieldOf(Other, *Size, Start, In));
  });
}

const std::optional<Lengths::Invariant> &
Lengths::invariantOf(const Entity &Field, QualType Element) {
  const auto [Entry, IsNew] = Invariants.try_emplace(&Field);
  if (!IsNew)
    return Entry->second;
  // Two buffers of an object that change places have their lengths in common.
  Entities Buffers;
  Buffers.insert(&Field);
  std::vector<std::pair<const Entity *, Source>> Sources;
  Marks Uses(Code);
  size_t Next = 0;
  while (Next < Buffers.size()) {
    const Entity &Buffer = *Buffers[Next++];
    if (unclearRefillOf(Buffer, Code))
      return Entry->second;
    for (const Source &From : sourcesOf(Buffer, Code))
      if (From.Holder != &Buffer && isOfSameObject(From, Vals))
        Buffers.insert(From.Holder);
      else
        Sources.emplace_back(&Buffer, From);
    for (const Expr *Mention : mentionsOf(Buffer, Code))
      if (const Use Each = useOf(Mention, Code);
          !llvm::is_contained({Use::Refill, Use::Release, Use::Test},
                              Each.Kind) &&
          Each.Target != &Buffer)
        Uses.add(Mention);
  }

  Invariant Result;
  std::vector<std::pair<Source, Window>> Copies;
  std::vector<const Stmt *> Free;
  for (const auto &[Buffer, From] : Sources) {
    const Window Around = windowOf(From, *Buffer, Uses);
    if (From.Kind != Source::Nothing || From.Receiver ||
        llvm::none_of(Buffer->Mentions, [&](const Expr *Mention) {
          return Code.functionOf(Mention) == Code.functionOf(From.Giver);
        }))
      llvm::append_range(Free, Around.Statements);
    if (From.Holder == Buffer && isa<MemberExpr>(From.Value)) {
      Copies.emplace_back(From, Around);
      continue;
    }
    const auto Establish = [&](bool NeedsNames) {
      Invariant Trial = Result;
      if (!Vals.always(From.Giver, [&](const Frame &In) {
            Search Found{Element};
            return establish(Field, From, Around, In, NeedsNames, Found, Trial);
          }))
        return false;
      // Sizes that differ with the caller are no more use than unknown ones.
      if (NeedsNames && llvm::any_of(Trial.Sizes, [&](const Length &Each) {
            return !Vals.same(Each.total(), Trial.Sizes.front().total());
          }))
        return false;
      Result = std::move(Trial);
      return true;
    };
    if (!Establish(true) && !Establish(false))
      return Entry->second;
  }
  const auto ChangesOnlyThere = [&](const Entity *Size) {
    const Changes &Known = Vals.changesTo(*Size);
    return !Known.isUnpredictable() &&
           llvm::all_of(Known.Writes, [&](const auto &Write) {
             const auto *Assign = dyn_cast<BinaryOperator>(Write.first);
             const Frame &In = Vals.anyCallOf(Code.functionOf(Write.first));
             return !Write.second ||
                    (Assign && Assign->getOpcode() == BO_Assign &&
                     Vals.of(Assign->getRHS(), In) == 0) ||
                    llvm::any_of(Free, [&](const Stmt *S) {
                      return Code.encloses(S, Write.first);
                    });
           });
  };
  if (llvm::all_of(Result.Fields, ChangesOnlyThere) &&
      llvm::all_of(Copies, [&](const auto &Copy) {
        return keeps(Result, Copy.first, Copy.second);
      }))
    Entry->second = std::move(Result);
  return Entry->second;
}

} // namespace tma::arrays
