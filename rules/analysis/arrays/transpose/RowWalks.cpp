// What walked along the rows will walk across memory. A fill or a sum often
// does not mind its order, and then its loops change places with the indices.
#include "rules/analysis/arrays/transpose/Transpose.h"

#include "rules/analysis/nest/Legality.h"

using namespace clang;
using namespace tma::analysis;

namespace tma::arrays {
namespace {

bool isElementOf(const Place &Where, const Entities &Arrays,
                 const Program &Code) {
  const auto IsOne = [&](const ValueDecl *D) {
    return D && Arrays.contains(&Code.entity(D));
  };
  return !Where.Steps.empty() &&
         (IsOne(Where.Declared) ||
          llvm::any_of(llvm::drop_end(Where.Steps),
                       [&](const Step &S) { return IsOne(S.Member); }));
}

bool isExact(const Access &Update, const LoopNest &Nest) {
  if (!Update.Reduces || Update.Reduces->Operator == Reduction::Count ||
      !Update.Where.Declared || !Update.Where.Steps.empty() ||
      !Nest.Vars.isUnaliased(Update.Where.Declared))
    return false;
  const Reduction &How = *Update.Reduces;
  // No array in memory has enough of them to fill a sum of twice their width.
  const bool HasRoom =
      How.Operator == Reduction::Add && How.Operand &&
      Nest.AST.getIntWidth(Update.Where.type()) >= 64 &&
      How.Operand->IgnoreParenImpCasts()->getType()->isIntegerType() &&
      Nest.AST.getIntWidth(How.Operand->IgnoreParenImpCasts()->getType()) <= 32;
  return How.Hazard == Reduction::None || (How.Hazard == Reduction::Overflows &&
                                           (How.NeverDecreases || HasRoom));
}

bool mayFail(const Stmt *Loop, Values &Vals) {
  return !Vals.always(Loop, [&](const Frame &Home) {
    bool Fails = false;
    forEachReached(Loop, Home, Vals,
                   [&](const Stmt *S, const Frame &In, const Stmt *) {
                     const std::optional<Call> Made = Call::of(S);
                     const std::optional<Subscript> Element = Subscript::of(S);
                     if (isa<CXXThrowExpr>(S) ||
                         (Made && Made->Callee && Made->Callee->isNoReturn()))
                       Fails = Fails || !Vals.isUnreachable(S, In);
                     Fails |= Element && Element->IsChecked;
                     return true;
                   });
    return !Fails;
  });
}

/// The one statement of a loop's body.
const Stmt *onlyStatementOf(const ForStmt &Loop) {
  const auto *Block = dyn_cast<CompoundStmt>(Loop.getBody());
  return !Block               ? Loop.getBody()
         : Block->size() == 1 ? Block->body_front()
                              : nullptr;
}

/// Whether all elements that the nest reaches are at the counters' place.
bool keepsToItsElement(const ForStmt &Outer, const ForStmt &Inner,
                       Family &Arrays, const Transposed &Done) {
  Values &Vals = Arrays.Vals;
  return Vals.always(&Inner, [&](const Frame &In) {
    std::vector<const Symbol *> Counters;
    for (const ForStmt *Loop : {&Outer, &Inner})
      if (const VarDecl *Var = counterOf(*Loop).first)
        Counters.push_back(Vals.of(*Var, Inner.getBody(), In).asSymbol());
    if (Counters.size() != 2 || !Counters[0] || !Counters[1])
      return false;
    std::optional<std::pair<Polynomial, Polynomial>> Only;
    const auto IsOwn = [&](const Visit &Each) {
      const std::pair Place(Vals.resolved(Each.Row.value_or(0)),
                            Vals.resolved(Each.Index));
      const auto IsPlain = [&](const Polynomial &Index) {
        return llvm::all_of(Index.terms(), [&](const auto &Term) {
          return llvm::all_of(Term.first, [&](const Symbol *S) {
            return !Vals.variesIn(Polynomial::of(S), &Outer, In) ||
                   llvm::is_contained(Counters, S);
          });
        });
      };
      const auto Moves = [&](const Polynomial &Index) {
        return llvm::count_if(Index.terms(), [&](const auto &Term) {
          return Vals.variesIn({Term.first, 1}, &Outer, In);
        });
      };
      // In a flat array, the inner loop must stay within the outer one's step.
      const auto StaysInRow = [&] {
        const Polynomial Stride = Place.second.divide(Counters[0]).first;
        const Polynomial Offset = Place.second.divide(Counters[1]).first *
                                  Polynomial::of(Counters[1]);
        return Vals.proves({Offset, Stride - 1 - Offset}, Inner.getBody(), In);
      };
      if (!Only)
        Only = Place;
      return Each.Direction == Visit::AlongRow && Only == Place &&
             Done.InRange.contains(Each.Element) && IsPlain(Place.first) &&
             IsPlain(Place.second) &&
             (Each.Row ? Moves(Place.first) == 1 && Moves(Place.second) == 1
                       : Moves(Place.second) == 2 && StaysInRow());
    };
    size_t Others = 0;
    for (const Visit &Each : visitsOf(&Inner, In, Vals)) {
      if (!Arrays.Holders.contains(Each.Array.Holder))
        Others += Each.Row && Each.Direction == Visit::AlongRow;
      else if (!IsOwn(Each))
        return false;
    }
    // Still: to the outer loop, it moves in both directions.
    return Only && Others == 0 &&
           llvm::all_of(visitsOf(&Outer, In, Vals), [&](const Visit &Each) {
             return !Arrays.Holders.contains(Each.Array.Holder) ||
                    Each.Direction == Visit::Still;
           });
  });
}

bool maySwap(const ForStmt &Outer, const ForStmt &Inner, Family &Arrays,
             const Transposed &Done) {
  const Program &Code = Arrays.Code;
  const std::optional<Region> Whole = Arrays.Text.regionOf(&Outer);
  const SourceText Style = styleAround(&Outer, Code);
  const std::optional<Span> First = Style.header(&Outer);
  const std::optional<Span> Second = Style.header(&Inner);
  return Whole && First && Second && !Whole->text().contains('#') &&
         Style.directiveBefore(First->Begin).empty() &&
         keepsToItsElement(Outer, Inner, Arrays, Done) &&
         iterationsCommute(&Outer, Arrays.Holders, Arrays.All);
}

} // namespace

bool iterationsCommute(const Stmt *Loop, const Entities &Arrays,
                       Workspace &All) {
  const Program &Code = All.Code;
  const Site Where{Loop, Code.functionOf(Loop)};
  if (!Where.Function || Code.isPattern(Loop))
    return false;
  const Variables Vars(*Where.Function);
  const LoopNest Nest(Where, Vars, All.unitOf(Loop));
  std::vector<const Access *> Accesses;
  for (const Node &N : Nest.nodes()) {
    const bool IsHeader =
        &N == &Nest.root() || (N.Parent == &Nest.root() && bodyOf(N.Source) &&
                               N.Parent->Children.size() == 1);
    if (!N.Does.Obstacles.empty() || (IsHeader && (!N.Loop || N.Loop->Breaks)))
      return false;
    // The inner header must be fit to run first.
    if (IsHeader && N.Parent &&
        (!isRectangular(*N.Loop) || needsRootToRun(N, Nest) ||
         countUses(Nest.root().Loop->Variable, N.Source) !=
             countUses(Nest.root().Loop->Variable, N.Loop->Body)))
      return false;
    llvm::append_range(Accesses, llvm::make_pointer_range(N.Does.Accesses));
  }
  const auto IsHarmless = [&](const Access *A) {
    if (isElementOf(A->Where, Arrays, Code))
      return true;
    if (A->Writes)
      return isExact(*A, Nest) && llvm::all_of(Accesses, [&](const Access *B) {
               return B->Where != A->Where ||
                      (B->Reduces &&
                       B->Reduces->Operator == A->Reduces->Operator);
             });
    // A reference from outside may be to one of the elements.
    const bool IsLoneReferent = !A->Where.Steps.empty() &&
                                A->Where.Steps.back().Kind == Step::Pointee &&
                                A->Where.Steps.back().Index == 0 &&
                                A->Where.type()->isScalarType();
    return !IsLoneReferent;
  };
  return llvm::all_of(Accesses, IsHarmless) && !mayFail(Loop, All.values());
}

void swapRowWalks(Family &Arrays, Transposed &Done) {
  const Program &Code = Arrays.Code;
  Marks Reaching(Code);
  for (const Expr *Element : Done.InRange)
    Reaching.add(Element);
  const auto InnerOf = [](const Stmt *S) {
    return dyn_cast_or_null<ForStmt>(onlyStatementOf(*cast<ForStmt>(S)));
  };
  for (const Stmt *S : Code.statements()) {
    if (!isa<ForStmt>(S) || !Reaching.has(S) || !InnerOf(S) ||
        Done.Unaffected.contains(InnerOf(S)) || Done.Unaffected.contains(S))
      continue;
    const std::vector<const Stmt *> Copies = Arrays.Text.copiesOf(S, {});
    if (!llvm::is_contained(Copies, S) ||
        !llvm::all_of(Copies, [&](const Stmt *Copy) {
          return maySwap(*cast<ForStmt>(Copy), *InnerOf(Copy), Arrays, Done);
        }))
      continue;
    const SourceText Style = styleAround(S, Code);
    const Region Whole = *Arrays.Text.regionOf(S);
    Arrays.Text.exchange(Whole.with(*Style.header(S)),
                         Whole.with(*Style.header(InnerOf(S))));
    for (const Stmt *Copy : Copies)
      Done.Unaffected.insert_range(
          std::array<const Stmt *, 2>{Copy, InnerOf(Copy)});
  }
}

} // namespace tma::arrays
