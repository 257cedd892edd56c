#include "rules/analysis/arrays/transpose/Sweeps.h"

#include "rules/analysis/effects/Syntax.h"

#include "clang/AST/StmtCXX.h"

using namespace clang;

namespace tma::arrays {
namespace {

class SweepFinder {
public:
  explicit SweepFinder(Workspace &All)
      : All(All), Code(All.Code), Vals(All.values()), Sizes(Vals) {}

  std::optional<Sweep> ofCounter(const Use &Part) {
    const std::optional<Count> Loop =
        Count::behind(Subscript::of(Part.By)->Index, Vals);
    const bool IsPattern = Code.isPattern(Part.By);
    if (!Loop || !(IsPattern || Sizes.isWhole(Loop->Limit, Part.Whole)))
      return std::nullopt;
    Sweep Found{Loop->Loop};
    Code.forEach(Loop->Loop->getBody(), [&](const Stmt *S) {
      const std::optional<Subscript> Element = Subscript::of(S);
      if (Element && Element->Index &&
          analysis::variableOf(Element->Index->IgnoreParenCasts()) ==
              Loop->Counter) {
        Found.Arrays.push_back(Element->Base);
        Found.Elements.push_back(cast<Expr>(S));
      }
    });
    Found.Commutes = commutes(Found);
    Found.IsBlind = Found.Commutes &&
                    analysis::countUses(Loop->Counter, Loop->Loop->getBody()) ==
                        Found.Elements.size();
    return Found;
  }

  Sweep ofRange(const Use &Part) {
    Sweep Found{Part.By, {Part.Whole}};
    Found.IsBlind = Found.Commutes = commutes(Found);
    return Found;
  }

  std::optional<Sweep> ofCall(const Use &Part) {
    const Stmt *By = callTaking(Part, Code);
    const std::optional<Call> Made = Call::of(By);
    if (!Made || !Made->IsLibrary)
      return std::nullopt;
    Sweep Found{By};
    if (!findArrays(*Made, Found) ||
        llvm::none_of(Found.Arrays,
                      [&](const Expr *Array) {
                        return originOf(Array, Code).Holder ==
                               originOf(Part.Whole, Code).Holder;
                      }) ||
        (Part.Kind == Use::Offset &&
         !Code.encloses(Made->Arguments[1], Part.By)))
      return std::nullopt;
    Found.IsBlind = isBlind(*Made, cast<Expr>(By), Found);
    Found.Commutes = Found.IsBlind || Made->is({"iota"});
    return Found;
  }

private:
  bool commutes(const Sweep &Loop) {
    if (Code.isPattern(Loop.By)) {
      // It is no part of this program, so its looks must do.
      bool IsPlain = true;
      Code.forEach(analysis::bodyOf(Loop.By), [&](const Stmt *S) {
        const auto *Binary = dyn_cast<BinaryOperator>(S);
        IsPlain &= (!isa<CallExpr>(S) || Subscript::of(S)) &&
                   !(Binary && Binary->isShiftOp());
      });
      return IsPlain;
    }
    Entities Own;
    for (const Expr *Array : Loop.Arrays)
      if (const Source From = originOf(Array, Code);
          From.Kind == Source::Held) {
        Own.insert(From.Holder);
        for (const Source &Before : sourcesOf(*From.Holder, Code))
          if (Before.Holder && isa<FunctionDecl>(From.Holder->decl()))
            Own.insert(Before.Holder);
      }
    if (Own.empty() || elementTypeOf(heldType(*Own.front())).isNull())
      return false;
    // Any other element of the same type may be one of theirs.
    const QualType Element = elementTypeOf(heldType(*Own.front()));
    return llvm::all_of(
               visitsOf(Loop.By, Vals.anyCallOf(Code.functionOf(Loop.By)),
                        Vals),
               [&](const Visit &Each) {
                 const QualType Type = heldType(*Each.Array.Holder);
                 return llvm::is_contained(Loop.Elements, Each.Element) ||
                        (fixedLengthOf(Type) && Type.isConstQualified()) ||
                        Each.Element->getType()
                                .getCanonicalType()
                                .getUnqualifiedType()
                                .getAsString() != Element.getCanonicalType()
                                                      .getUnqualifiedType()
                                                      .getAsString();
               }) &&
           iterationsCommute(Loop.By, Own, All);
  }

  bool isEndOf(const Expr *End, const Expr *Array) {
    const Source Start = originOf(Array, Code);
    const Source From = originOf(End, Code);
    const std::optional<Call> Made = Call::of(From.Value);
    const Expr *Other = nullptr;
    if (Made && Made->is({"end", "cend"}))
      Other = Made->Object ? Made->Object : Made->Arguments.front();
    if (From.Kind == Source::Offset) {
      const Advance Step = Advance::of(From.Value);
      if (!Step.Backwards && Sizes.isWhole(Step.By, Array))
        Other = Step.Pointer;
    }
    const Source Same = Other ? originOf(Other, Code) : Source{};
    const Frame &In = Vals.anyCallOf(Code.functionOf(End));
    return Start.Holder && Same.Holder == Start.Holder &&
           (!isa<MemberExpr>(Start.Value) ||
            Vals.objectOf(cast<MemberExpr>(Start.Value)->getBase(), In).Key ==
                Vals.objectOf(cast<MemberExpr>(Same.Value)->getBase(), In).Key);
  }

  /// Whether the call takes arrays whole, and which.
  bool findArrays(const Call &Made, Sweep &Found) {
    const llvm::ArrayRef<const Expr *> Given = Made.Arguments;
    if (Made.is({"==", "!="}) && Given.size() == 2) {
      Found.Arrays = {Given[0], Given[1]};
      return Given[0]->getType()->isRecordType();
    }
    Found.Arrays = {Made.Object ? Made.Object : Given.front()};
    if (Made.Object)
      return Made.is({"fill"});
    if (Made.is({"memcpy", "memmove"}))
      Found.Arrays.push_back(Given[1]);
    if (Made.is({"copy", "copy_n", "equal", "move", "swap_ranges"}) &&
        Given.size() == 3)
      Found.Arrays.push_back(Given[2]);
    if (Made.is({"memset", "memcpy", "memmove"}))
      return Sizes.isWhole(Given[2], Given[0], /*InBytes=*/true);
    if (Made.is({"fill_n", "copy_n"}))
      return Sizes.isWhole(Given[1], Given[0]);
    if (Made.is({"fwrite", "fread"}))
      return isa<UnaryExprOrTypeTraitExpr>(bare(Given[1])) &&
             Sizes.isWhole({Given[1], Given[2]}, Given[0], /*InBytes=*/true);
    return Given.size() >= 2 && isEndOf(Given[1], Given[0]);
  }

  bool isBlind(const Call &Made, const Expr *By, const Sweep &Found) const {
    if (Found.Arrays.size() == 2 ||
        Made.is({"memset", "fill", "fill_n", "count"}))
      return true;
    const Entity *Holder = originOf(Found.Arrays.front(), Code).Holder;
    const QualType Element =
        Holder ? elementTypeOf(heldType(*Holder)) : QualType();
    if (Element.isNull() || !Element->isIntegerType() || By->isTypeDependent())
      return false;
    const ASTContext &AST = Code.contextOf(By);
    if (Made.is({"accumulate", "reduce"}) && Made.Arguments.size() == 3)
      return By->getType()->isUnsignedIntegerType()
                 ? AST.getIntWidth(By->getType()) >= AST.getIntWidth(Element) &&
                       !By->getType()->isBooleanType()
                 : By->getType()->isIntegerType() &&
                       AST.getIntWidth(By->getType()) >= 64 &&
                       AST.getIntWidth(Element) <= 32;
    // Which of several equal extremes it finds does not show in the value.
    const Stmt *User = Code.parentOf(By);
    while (isa_and_nonnull<ImplicitCastExpr, MaterializeTemporaryExpr>(User))
      User = Code.parentOf(User);
    const std::optional<Call> Reads = Call::of(User);
    return Made.is({"max_element", "min_element"}) &&
           Made.Arguments.size() == 2 &&
           (Subscript::of(User).value_or(Subscript{By, By}).Index == nullptr ||
            (Reads && Reads->is({"*"}))) &&
           isa_and_nonnull<ImplicitCastExpr>(Code.parentOf(User)) &&
           cast<Expr>(Code.parentOf(User))->isPRValue();
  }

  Workspace &All;
  const Program &Code;
  Values &Vals;
  Lengths Sizes;
};

} // namespace

std::optional<Sweep> sweepOf(const Use &Part, Workspace &All) {
  SweepFinder Finder(All);
  if (Part.Kind == Use::Element)
    return Finder.ofCounter(Part);
  if (Part.Kind == Use::RangeFor)
    return Finder.ofRange(Part);
  return Finder.ofCall(Part);
}

} // namespace tma::arrays
