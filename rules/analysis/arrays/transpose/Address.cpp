#include "rules/analysis/arrays/transpose/Address.h"

#include "rules/analysis/effects/Syntax.h"

#include "llvm/Support/SaveAndRestore.h"

using namespace clang;

namespace tma::arrays {
namespace {

void addFactors(const Expr *E, llvm::SmallVectorImpl<const Expr *> &Factors) {
  const auto *Product = dyn_cast<BinaryOperator>(E->IgnoreImplicit());
  if (!Product || Product->getOpcode() != BO_Mul)
    return Factors.push_back(E);
  addFactors(Product->getLHS(), Factors);
  addFactors(Product->getRHS(), Factors);
}

class Splitter {
public:
  Splitter(const AddressRules &Rules, Values &Vals)
      : Rules(Rules), Vals(Vals), Code(Vals.Code) {}

  Address Result;

  void addOffset(Framed Offset, int Sign, bool IsStep = false) {
    const llvm::SaveAndRestore Stepping(AloneIsRow,
                                        IsStep || Rules.StrideAloneIsRow);
    const size_t Own = Result.Pieces.size();
    Result.Pieces.push_back({bare(Offset.E), {}, Offset.In});
    std::vector<Term> Terms;
    addTerms(Offset.E, *Offset.In, Sign, false, Terms);
    Formula &Piece = Result.Pieces[Own];
    if (Terms.size() > 1 || Terms.front().Kind != Term::Column)
      Piece.Root = throughCasts(Offset.E);
    Piece.Terms = std::move(Terms);
  }

  bool addPointer(Framed Pointer) {
    const llvm::SaveAndRestore Deeper(Depth, Depth + 1);
    const Source From = originOf(Pointer.E, Code);
    if (From.Kind == Source::Offset) {
      const Advance Step = Advance::of(From.Value);
      addOffset({Step.By, Pointer.In}, Step.Backwards ? -1 : 1);
      return addPointer({Step.Pointer, Pointer.In});
    }
    if (!Rules.Interior.contains(From.Holder)) {
      Result.Array = Pointer;
      return From.Kind == Source::Held;
    }
    const Framed Start = startOf({From.Value, Pointer.In});
    return Start.E && Depth < MaxDepth && addPointer(Start);
  }

private:
  static constexpr unsigned MaxDepth = 12;

  /// Through parentheses, and casts that keep an index.
  const Expr *throughCasts(const Expr *E) const {
    for (E = bare(E); const auto *Cast = dyn_cast<CastExpr>(E);
         E = bare(Cast->getSubExpr()))
      if (!E->getType()->isIntegerType() ||
          Code.contextOf(E).getIntWidth(E->getType()) < 32 ||
          !(Cast->getSubExpr()->getType()->isIntegerType() ||
            Cast->isTypeDependent()))
        break;
    return E;
  }

  /// What a variable or a call starts from. The steps that a loop adds to it
  /// become pieces, and must all be whole rows.
  Framed startOf(Framed Carrier) {
    const VarDecl *Var = analysis::variableOf(Carrier.E);
    if (!Var)
      return Vals.definitionOf(Carrier.E, *Carrier.In);
    const Entity &Named = Code.entity(Var);
    const Changes &Known = Vals.changesTo(Named);
    if (!Var->hasLocalStorage() || Var->getType()->isReferenceType() ||
        Known.isUnpredictable())
      return {};
    const auto IsStep = [](const auto &Write) {
      return isa<CompoundAssignOperator>(Write.first);
    };
    if (llvm::none_of(Known.Writes, IsStep))
      return Vals.definitionOf(Carrier.E, *Carrier.In);

    std::vector<Framed> Starts;
    if (const auto *Parameter = dyn_cast<ParmVarDecl>(Var))
      Starts.push_back(Vals.argumentFor(*Parameter, *Carrier.In));
    else if (Var->hasInit())
      Starts.push_back({Var->getInit(), Carrier.In});
    for (const auto &[Write, Name] : Known.Writes) {
      const auto *Assign = dyn_cast<BinaryOperator>(Write);
      if (Code.functionOf(Write) != Carrier.In->Function)
        continue;
      if (Assign && Assign->getOpcode() == BO_Assign &&
          comesFirst(Assign, Carrier.E)) {
        Starts.push_back({Assign->getRHS(), Carrier.In});
        continue;
      }
      if (!Assign ||
          (Assign->getOpcode() != BO_AddAssign &&
           Assign->getOpcode() != BO_SubAssign) ||
          isa_and_nonnull<ImplicitCastExpr, ArraySubscriptExpr>(
              Code.parentOf(Assign)))
        return {};
      const Polynomial Before = Result.Column;
      addOffset({Assign->getRHS(), Carrier.In}, 1, /*IsStep=*/true);
      Result.Advances = true;
      Result.Drifts |= Result.Column != Before;
    }
    return Starts.size() == 1 ? Starts.front() : Framed{};
  }

  /// Whether \p Write runs before \p Read, each time that the loops around both
  /// come round.
  bool comesFirst(const Stmt *Write, const Stmt *Read) const {
    const Stmt *Parent = Code.parentOf(Write);
    while (isa<BinaryOperator>(Parent) &&
           cast<BinaryOperator>(Parent)->isCommaOp())
      Write = std::exchange(Parent, Code.parentOf(Parent));
    const auto *For = dyn_cast<ForStmt>(Parent);
    return (isa<CompoundStmt>(Parent) || (For && For->getInit() == Write)) &&
           Code.encloses(Parent, Read) &&
           Write->getBeginLoc() < Read->getBeginLoc();
  }

  std::optional<Term> asRow(const Expr *E, const Frame &In) const {
    const auto *Shift = dyn_cast<BinaryOperator>(E);
    if (Shift && Shift->getOpcode() == BO_Shl)
      return Rules.IsStride({E}, In) ? std::optional(Term{Term::Row,
                                                          E,
                                                          false,
                                                          {Shift->getRHS()},
                                                          {Shift->getLHS()}})
                                     : std::nullopt;
    llvm::SmallVector<const Expr *> Factors;
    addFactors(E, Factors);
    for (const size_t Length : {1, 2})
      for (size_t End = Factors.size(); End >= Length; --End) {
        const auto Run = llvm::ArrayRef(Factors).slice(End - Length, Length);
        if ((Length == Factors.size() && !AloneIsRow) ||
            (Length == 1 && isShift(Run.front())) || !Rules.IsStride(Run, In))
          continue;
        Term Found{Term::Row, E, false, {Run.begin(), Run.end()}};
        Found.Factors.append(Factors.begin(), Factors.begin() + End - Length);
        Found.Factors.append(Factors.begin() + End, Factors.end());
        return Found;
      }
    return std::nullopt;
  }

  static bool isShift(const Expr *E) {
    const auto *Shift = dyn_cast<BinaryOperator>(E);
    return Shift && Shift->getOpcode() == BO_Shl;
  }

  /// Tries something, and takes it back unless it finds a row.
  bool findsRow(llvm::function_ref<bool()> Attempt) {
    const Address Before = Result;
    if (Attempt() &&
        llvm::any_of(llvm::drop_begin(Result.Pieces, Before.Pieces.size()),
                     [](const Formula &F) { return F.has(Term::Row); }))
      return true;
    Result = Before;
    return false;
  }

  bool addCarried(const Expr *E, const Frame &In, int Sign) {
    const llvm::SaveAndRestore Deeper(Depth, Depth + 1);
    const Entity *Carrier = carrierOf(E, Code);
    return Carrier && Depth < MaxDepth &&
           !Rules.Untouchable.contains(Carrier) && !Code.isPattern(E) &&
           findsRow([&] {
             const Framed Start = startOf({E, &In});
             if (Start.E)
               addOffset(Start, Sign);
             return Start.E && !Result.Drifts;
           });
  }

  void addTerms(const Expr *Written, const Frame &In, int Sign, bool IsNegative,
                std::vector<Term> &Terms) {
    const Expr *E = throughCasts(Written);
    const int Own = IsNegative ? -Sign : Sign;
    if (std::optional<Term> Row = asRow(E, In)) {
      Polynomial Product = Own;
      for (const Expr *Factor : Row->Factors)
        Product = Product * Vals.of(Factor, In);
      Result.Row += Product;
      Row->IsNegative = IsNegative;
      return Terms.push_back(std::move(*Row));
    }
    if (const auto *Sum = dyn_cast<BinaryOperator>(E);
        Sum && Sum->isAdditiveOp() &&
        !Sum->getLHS()->getType()->isPointerType()) {
      const Address Before = Result;
      std::vector<Term> Parts;
      addTerms(Sum->getLHS(), In, Sign, IsNegative, Parts);
      addTerms(Sum->getRHS(), In, Sign,
               IsNegative != (Sum->getOpcode() == BO_Sub), Parts);
      if (llvm::any_of(Parts,
                       [](const Term &T) { return T.Kind != Term::Column; }))
        return llvm::append_range(Terms, Parts);
      Result = Before;
    }
    if (addCarried(E, In, Own))
      return Terms.push_back({Term::Carried, Written, IsNegative});
    Result.Column += Vals.of(Written, In) * Own;
    Terms.push_back({Term::Column, Written, IsNegative});
  }

  const AddressRules &Rules;
  Values &Vals;
  const Program &Code;
  bool AloneIsRow = false;
  unsigned Depth = 0;
};

} // namespace

const Expr *Formula::stride() const {
  const auto Row = std::ranges::find(Terms, Term::Row, &Term::Kind);
  return Row == Terms.end() ? nullptr : Row->Stride.back();
}

const Entity *carrierOf(const Expr *Carried, const Program &Code) {
  Carried = bare(bare(Carried)->IgnoreParenCasts());
  if (const std::optional<Call> Made = Call::of(Carried))
    return Made->Callee && !Made->IsLibrary ? &Code.entity(Made->Callee)
                                            : nullptr;
  return Code.named(Carried);
}

std::optional<Address> addressOf(const Expr *Element, const Frame &In,
                                 const AddressRules &Rules, Values &Vals) {
  const Subscript Parts = Subscript::of(Element).value_or(Subscript{Element});
  Splitter Split(Rules, Vals);
  if (Parts.Index)
    Split.addOffset({Parts.Index, &In}, 1);
  if (!Split.addPointer({Parts.Base, &In}))
    return std::nullopt;
  return std::move(Split.Result);
}

} // namespace tma::arrays
