#include "rules/analysis/arrays/values/Visits.h"

#include "rules/analysis/effects/Syntax.h"

#include "clang/AST/StmtCXX.h"

using namespace clang;

namespace tma::arrays {
namespace {

using Visitor =
    llvm::function_ref<bool(const Stmt *, const Frame &, const Stmt *)>;

void reach(const Stmt *S, const Frame &In, const Stmt *Call, unsigned Depth,
           Values &Vals, Visitor Visit) {
  constexpr unsigned MaxDepth = 4;
  if (!Visit(S, In, Call ? Call : S))
    return;
  for (const Stmt *Part : Vals.Code.childrenOf(S))
    reach(Part, In, Call, Depth, Vals, Visit);
  const auto *E = dyn_cast<Expr>(S);
  if (const Frame *Callee = E && Depth < MaxDepth ? Vals.enter(E, In) : nullptr)
    reach(Callee->Function->getBody(), *Callee, Call ? Call : S, Depth + 1,
          Vals, Visit);
}

class Tracer {
public:
  Tracer(const Stmt *Loop, const Frame &Home, Values &Vals)
      : Loop(Loop), Home(Home), Vals(Vals), Code(Vals.Code) {}

  void trace(Visit &Each, const Subscript &Element) {
    if (Element.Index)
      Each.Index = Vals.of(Element.Index, *Each.In);
    follow({Element.Base, Each.In}, Each, /*InRow=*/true);
    bool Strides = Each.Row && (RowMoves || varies(*Each.Row));
    bool Steps = false;
    const auto Note = [&](const Polynomial &Factor) {
      const std::optional<Coefficient> Number =
          Vals.resolved(Factor).asConstant();
      const bool IsLong =
          !Each.Row && (!Number || std::max(*Number, -*Number) > MaxChannels);
      (IsLong ? Strides : Steps) = true;
    };
    Each.Index = analysis::unwrapped(Each.Index);
    for (const auto &[Product, Factor] : Each.Index.terms())
      for (const Symbol *S : Product)
        if (varies(Polynomial::of(S))) {
          Note(Polynomial(Product, Factor).divide(S).first *
               Vals.stepOf(S).value_or(1));
        }
    llvm::for_each(PointerSteps, Note);
    Each.IsScattered = !Each.Row && Each.Index.anySymbol([&](const Symbol &S) {
      const std::optional<Polynomial> Step =
          S.Kind == Symbol::Counter ? Vals.stepOf(&S) : std::nullopt;
      return varies(Polynomial::of(&S)) &&
             (S.Kind == Symbol::Counter
                  ? !Step || varies(*Step)
                  : S.Kind == Symbol::Remainder &&
                        !S.Operands.front().asSymbol() &&
                        !(S.Operands.front() - 1).asSymbol());
    });
    if (Strides != Steps)
      Each.Direction = Strides ? Visit::DownColumn : Visit::AlongRow;
  }

private:
  using Coefficient = analysis::Coefficient;
  /// A step of no more is from one pixel to the next.
  static constexpr Coefficient MaxChannels = 4;

  bool varies(const Polynomial &Value) {
    return Vals.variesIn(Value, Loop, Home);
  }

  void follow(Framed Array, Visit &Each, bool InRow) {
    if (constexpr unsigned MaxLinks = 16; ++Links > MaxLinks)
      return;
    const Source From = originOf(Array.E, Code);
    const Frame &In = *Array.In;
    if (From.Kind == Source::Offset) {
      const Advance Step = Advance::of(From.Value);
      if (InRow)
        Each.Index += Vals.of(Step.By, In) * (Step.Backwards ? -1 : 1);
      return follow({Step.Pointer, &In}, Each, InRow);
    }
    if (const std::optional<Subscript> Row = Subscript::of(From.Value);
        Row && Row->Index && InRow) {
      Each.Row = Vals.of(Row->Index, In);
      return follow({Row->Base, &In}, Each, false);
    }
    if (From.Kind != Source::Held)
      return;
    if (const CXXForRangeStmt *Rows = rangeLoopOf(From.Value, Code)) {
      Each.Row = Vals.placeholder(tagOf(Rows));
      RowMoves = Rows == Loop;
      return follow({Rows->getRangeInit(), &In}, Each, false);
    }
    // What is not seen to come from another array is the array itself.
    Each.Array = From;
    const bool IsCall = isa<FunctionDecl>(From.Holder->decl());
    if (!IsCall && !isAutomatic(*From.Holder))
      return;
    Framed Before = Vals.definitionOf(From.Value, In);
    if (!IsCall && heldType(*From.Holder)->isPointerType())
      for (const auto &[Write, Name] : Vals.changesTo(*From.Holder).Writes) {
        const auto *Adds = dyn_cast<CompoundAssignOperator>(Write);
        if (!Adds && !isa<UnaryOperator>(Write))
          continue;
        if (Code.loopAround(Write) == Loop)
          PointerSteps.push_back(Adds ? Vals.of(Adds->getRHS(), In) : 1);
        if (const std::vector<Source> All = sourcesOf(*From.Holder, Code);
            All.size() == 1 &&
            Code.functionOf(All.front().Giver) == In.Function)
          Before = {All.front().Value, &In};
      }
    const bool Refers =
        heldType(*From.Holder)->isPointerType() ||
        (IsCall ? From.Value->isGLValue()
                : From.Holder->decl().getType()->isReferenceType());
    if (!Before.E || !Refers)
      return;
    follow(Before, Each, InRow);
    // What a factory returns is another array for each caller.
    const Entity &Last = *Each.Array.Holder;
    if (!IsCall &&
        (isa<FunctionDecl>(Last.decl()) ||
         (isAutomatic(Last) && !isa<ParmVarDecl>(Last.decl()) &&
          functionOf(Last.decl()) != functionOf(From.Holder->decl()) &&
          !isa<ParmVarDecl>(From.Holder->decl()))))
      Each.Array = From;
  }

  const Stmt *Loop;
  const Frame &Home;
  Values &Vals;
  const Program &Code;
  std::vector<Polynomial> PointerSteps;
  bool RowMoves = false;
  unsigned Links = 0;
};

} // namespace

Advance Advance::of(const Expr *Offset) {
  if (const auto *Address = dyn_cast<UnaryOperator>(Offset)) {
    const Subscript Element = *Subscript::of(bare(Address->getSubExpr()));
    return {Element.Base, Element.Index};
  }
  if (const auto *Sum = dyn_cast<BinaryOperator>(Offset)) {
    const bool IsLeft = !Sum->getLHS()->getType()->isIntegerType();
    return {IsLeft ? Sum->getLHS() : Sum->getRHS(),
            IsLeft ? Sum->getRHS() : Sum->getLHS(), Sum->getOpcode() == BO_Sub};
  }
  const Call Made = *Call::of(Offset);
  return {Made.Object ? Made.Object : Made.Arguments.front(),
          Made.Arguments.back(), Made.Name == "-"};
}

const CXXForRangeStmt *rangeLoopOf(const Expr *Variable, const Program &Code) {
  const VarDecl *Var = analysis::variableOf(Variable);
  for (const Stmt *S = Variable; S && Var; S = Code.parentOf(S))
    if (const auto *Loop = dyn_cast<CXXForRangeStmt>(S);
        Loop && Loop->getLoopVariable() == Var)
      return Loop;
  return nullptr;
}

void forEachReached(const Stmt *Root, const Frame &In, Values &Vals,
                    Visitor Visit) {
  reach(Root, In, nullptr, 0, Vals, Visit);
}

std::vector<Visit> visitsOf(const Stmt *Loop, const Frame &In, Values &Vals,
                            llvm::ArrayRef<const Stmt *> Skipped) {
  std::vector<Visit> Found;
  forEachReached(
      Loop, In, Vals,
      [&](const Stmt *S, const Frame &Where, const Stmt *Shown) {
        const std::optional<Subscript> Element = Subscript::of(S);
        const auto *E = dyn_cast<Expr>(S);
        if (Element && elementTypeOf(E->getType()).isNull() &&
            !isa_and_nonnull<UnaryExprOrTypeTraitExpr>(Vals.Code.parentOf(S))) {
          Visit Each{E, &Where, Shown};
          Tracer(Loop, In, Vals).trace(Each, *Element);
          if (Each.Array.Holder)
            Found.push_back(std::move(Each));
        }
        return !llvm::is_contained(Skipped, S);
      });
  return Found;
}

std::vector<Visit> visitsOf(const Site &Hot, Values &Vals) {
  std::vector<const Stmt *> Skipped;
  for (const Site *Inner : Hot.Children)
    if (!Inner->Measured.Accesses.empty() ||
        !Inner->Measured.L3Misses.empty() || !Inner->Children.empty() ||
        (Inner->Measured.Share > Hot.Measured.Share / 2 &&
         Hot.Measured.Accesses.empty()))
      Skipped.push_back(Inner->Node);
  const Frame &Home = Vals.anyCallOf(Hot.Function);
  bool IsOuter = !Skipped.empty();
  forEachReached(Hot.Node, Home, Vals,
                 [&](const Stmt *S, const Frame &In, const Stmt *) {
                   IsOuter |= &In != &Home && analysis::bodyOf(S);
                   return true;
                 });
  std::vector<Visit> Found = visitsOf(Hot.Node, Home, Vals, Skipped);
  // The time of an outer loop is that of its inner ones, not of its own steps.
  for (Visit &Each : Found)
    if (IsOuter && Each.Direction == Visit::AlongRow)
      Each.Direction = Visit::Still;
  return Found;
}

} // namespace tma::arrays
