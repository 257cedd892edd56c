// Decides what must change along with an array whose elements are wrapped: all
// that refers to it as a whole. Pointers to one element stay as they are, as
// long as none of them is ever moved to the next.
#include "rules/advice/Locations.h"
#include "rules/analysis/sharing/Calls.h"
#include "rules/analysis/sharing/Cures.h"
#include "rules/analysis/sharing/Wrapping.h"

#include "llvm/ADT/SetOperations.h"

using namespace clang;

namespace tma::analysis::sharing {
namespace {

/// The field that holds the elements in place, if one does.
const Leg *enclosingField(const Route &Origin, const Leg &Element) {
  const bool IsFirst = &Element == Origin.Legs.data();
  return Element.Kind == Leg::Element && !IsFirst &&
                 (&Element - 1)->Kind == Leg::Field
             ? &Element - 1
             : nullptr;
}

class ElementPlan final : public Plan {
public:
  ElementPlan(const Subject &Array, Route Written, Flows Known,
              const Subject *Enclosing)
      : Plan({Array}, "pad"), Written(std::move(Written)),
        Known(std::move(Known)) {
    if (Enclosing) {
      Exposed.emplace(*Enclosing);
      ExposedKey = Enclosing->Key;
    }
  }

  void gather(const UnitContext &Unit) override {
    const LangOptions &Language = Unit.AST.getLangOpts();
    Known.gather(Unit.AST);
    if (Exposed)
      Exposed->gather(Unit);
    Syntax.meet(Language);
    HasAlignedNew &= Language.AlignedAllocation;
    IsCxx &= Language.CPlusPlus;
    for (const auto &Name : Unit.AST.Idents)
      if (Name.getKey().starts_with_insensitive("padded"))
        Taken.insert(Name.getKey().str());
    walk(
        *Unit.AST.getTranslationUnitDecl(),
        [&](const Spot &At) {
          if (wholeRangeOf(*At.Node))
            Rewritable.push_back(positionOf(At.Node->getBeginLoc(),
                                            Unit.AST.getSourceManager()));
        },
        [&](const Decl &D) {
          if (isa<VarDecl, FieldDecl>(D) && !isa<ParmVarDecl>(D))
            if (cast<NamedDecl>(D).getNameAsString() == Subjects.front().Name)
              Namesakes.insert(keyOf(D));
        });
  }

  std::vector<std::string> namesToFollow() const override {
    std::set<std::string> Keys;
    findFamily(Keys);
    llvm::set_union(Keys, elementPointers(Keys));
    Known.originsOf(Written, &Keys);
    std::vector<std::string> Names = Known.Routes.namesOf(Keys);
    if (Exposed)
      llvm::append_range(Names, Exposed->namesToFollow());
    return Names;
  }

  std::optional<Note> settle(Fix &Draft) override {
    if (std::optional<Note> Blocker = findFamily(Change.Family))
      return Blocker;
    if (std::optional<Note> Blocker = findStrayPointer())
      return Blocker;
    if (std::optional<Note> Blocker = chooseSpacing())
      return Blocker;
    chooseAnchor();
    const std::string Array = nameOfArray();
    Draft.Title = "give each element of '" + Array + "' its own cache line";
    chooseName(Array);
    return std::nullopt;
  }

  UnitEdits edit(const UnitContext &Unit) override {
    return Change.editsIn(Unit.AST);
  }

private:
  Note atSubject(std::string Reason) const {
    return {Subjects.front().Where, 0, std::move(Reason)};
  }

  std::optional<Note> findFamily(std::set<std::string> &Family) const {
    for (const Route &Origin : Known.originsOf(Written)) {
      const Leg *Element = Origin.threadLeg();
      if (Origin.Root == Route::Unknown && !Element)
        return atSubject("it is not known what this points to");
      if (!Element || Element->Key.empty())
        return atSubject("this does not lead to an array of its own, with an "
                         "element for each thread");
      Family.insert(Element->Key);
    }
    for (size_t Before = 0;
         std::exchange(Before, Family.size()) != Family.size();)
      for (const auto &[Holder, Sources] : Known.Sources)
        for (const Flows::Source &Each : Sources) {
          const std::string From = Each.From.holder();
          if (Family.contains(From))
            Family.insert(Holder);
          if (!Family.contains(Holder) || Each.From.Root == Route::Nowhere ||
              (Each.From.Root == Route::Heap && From.empty() &&
               Each.From.Legs.back().Index == Leg::First))
            continue;
          if (From.empty())
            return because(Each.Where, "the pointer to the array may be given "
                                       "something else here");
          Family.insert(From);
        }
    return std::nullopt;
  }

  bool isElement(const Route &R, const std::set<std::string> &Family) const {
    return llvm::any_of(Known.originsOf(R), [&](const Route &Origin) {
      return !Origin.Legs.empty() && Origin.Legs.back().Kind != Leg::Field &&
             Family.contains(Origin.Legs.back().Key);
    });
  }

  std::set<std::string>
  elementPointers(const std::set<std::string> &Family) const {
    std::set<std::string> Found;
    for (const std::string &Holder : llvm::make_first_range(Known.Sources))
      if (isElement({Route::Behind, Holder}, Family))
        Found.insert(Holder);
    return Found;
  }

  std::optional<Note> findStrayPointer() const {
    for (const Flows::Escape &E : Known.Escapes)
      if (E.IsPointer && !Change.Family.contains(E.What.holder()) &&
          !llvm::is_contained(Rewritable, E.Where.Where) &&
          isElement(E.What, Change.Family))
        return because(E.Where, "a pointer to one element may be used to reach "
                                "the next here");
    std::set<std::string> Holders = elementPointers(Change.Family);
    llvm::set_union(Holders, Change.Family);
    for (const std::string &Holder : Holders) {
      const Subject &Owner = Known.Routes.ownerOf(Holder);
      const bool IsParameter = Holder.starts_with(Owner.Key + "#");
      if (IsParameter && !Known.Defined.contains(Owner.Key))
        return Note{Owner.Where, 0,
                    "the source of this function was not found"};
      if (IsParameter && Change.Family.contains(Holder) &&
          !Known.Sources.contains(Holder))
        return Note{Owner.Where, 0, "no call of this function was found"};
    }
    return std::nullopt;
  }

  /// Aligns unless some of the storage cannot be.
  std::optional<Note> chooseSpacing() {
    std::vector<Route> Origins = Known.originsOf(Written);
    for (const std::string &Member : Change.Family)
      if (Known.Sources.contains(Member))
        llvm::append_range(Origins, Known.originsOf({Route::Behind, Member}));
    bool Aligns = true;
    for (const Route &Origin : Origins)
      for (const Leg &Each : Origin.Legs) {
        if (Each.Kind == Leg::Field || !Change.Family.contains(Each.Key))
          continue;
        const Leg *Field = enclosingField(Origin, Each);
        if (Field && Known.Routes.ownerOf(Field->Key).Key != ExposedKey)
          return atSubject("the array is a part of a struct in another unit");
        Aligns &= Each.Kind == Leg::Owned
                      ? HasAlignedNew
                      : !Field && Origin.Root == Route::Variable;
      }
    if (Aligns)
      Change.Alignment = Syntax;
    return Exposed ? Exposed->blocker(OnlyGrows) : std::nullopt;
  }

  /// A header comes before the files that include it.
  void chooseAnchor() {
    const auto PlaceOf = [&](const std::string &Key) {
      const SourcePosition &At = Known.Routes.ownerOf(Key).Where;
      const SourcePosition &Own = Known.Routes.subjectOf(Key).Where;
      return std::tuple(Known.Units.contains(At.File), At.File, At.Line,
                        Own.Line, Own.Column);
    };
    Change.Anchor = *std::ranges::min_element(Change.Family, {}, PlaceOf);
  }

  std::string nameOfArray() const {
    return Known.Routes
        .subjectOf(Known.originsOf(Written).front().threadLeg()->Key)
        .Name;
  }

  void chooseName(llvm::StringRef Array) {
    Array = Array.trim('_');
    Array.consume_front("m_") || Array.consume_front("g_");
    std::string Stem =
        IsCxx ? "Padded" + llvm::convertToCamelFromSnakeCase(Array, true)
              : "padded_" + llvm::convertToSnakeFromCamelCase(Array);
    // Another array of that name may get a struct from the same patch.
    if (!llvm::set_is_subset(Namesakes, Change.Family))
      Stem += llvm::utostr(Subjects.front().Where.Line);
    Change.Name = Stem;
    for (unsigned Suffix = 2; Taken.contains(Change.Name); ++Suffix)
      Change.Name = Stem + llvm::utostr(Suffix);
  }

  const Route Written;
  Flows Known;
  std::optional<Exposure> Exposed;
  std::string ExposedKey;
  AlignmentSyntax Syntax;
  bool HasAlignedNew = true;
  bool IsCxx = true;
  std::set<std::string> Taken;
  std::set<std::string> Namesakes;
  /// Calls of algorithms that the rewriting takes care of.
  std::vector<SourcePosition> Rewritable;
  Wrapping Change;
};

} // namespace

std::optional<Fix> padElements(const Route &Written, const Flows &Known) {
  const Route Origin = Known.originsOf(Written).front();
  const Leg *Element = Origin.threadLeg();
  // Without an element, the array may yet turn up in another unit.
  const std::string &Key = Element ? Element->Key : Written.Key;
  if (Key.empty() || (!Element && Written.Root != Route::Behind))
    return std::nullopt;
  const Leg *Field = Element ? enclosingField(Origin, *Element) : nullptr;
  return Fix{.Justification = "all uses of the array are rewritten, and no "
                              "pointer moves from one element to another",
             .Pending = std::make_shared<ElementPlan>(
                 Known.Routes.subjectOf(Key), Written, Known,
                 Field ? &Known.Routes.ownerOf(Field->Key) : nullptr)};
}

} // namespace tma::analysis::sharing
