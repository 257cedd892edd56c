// Loops within the body. A short one is walked up to three times: whole, for
// the addresses that it loads; line by line, for the rows that it sweeps; and
// for its first iteration alone, as for a probe sequence or a chain.
#include "rules/analysis/effects/Syntax.h"
#include "rules/analysis/latency/ahead/Slicer.h"

#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace clang;
using namespace tma::arrays;
using namespace tma::analysis;

namespace tma::latency {
namespace {

constexpr int64_t MaxLinesOfRow = 8;

/// How many of the widest elements that the counter selects fill a cache line.
int64_t elementsInLine(const ForStmt &For, const VarDecl &Counter) {
  int64_t Widest = 0;
  forEachStmt(For.getBody(), [&](const Stmt *S) {
    const std::optional<Subscript> Element = Subscript::of(S);
    if (Element && Element->Index && countUses(&Counter, Element->Index) > 0 &&
        cast<Expr>(S)->getType()->isConstantSizeType())
      Widest =
          std::max(Widest, Counter.getASTContext()
                               .getTypeSizeInChars(cast<Expr>(S)->getType())
                               .getQuantity());
  });
  return Widest > 0 ? CacheLineBytes / Widest : 0;
}

} // namespace

void Slicer::runLoop(const Stmt *Inner) {
  const auto Before = In->Locals;
  const auto *For = dyn_cast<ForStmt>(Inner);
  const auto *Range = dyn_cast<CXXForRangeStmt>(Inner);
  // A long loop looks ahead by itself, and so do the rows of a sparse matrix.
  if (Seen.tripsOf(Inner).value_or(0) <= FewTrips &&
      !Chain::of(Inner, Memory.All)) {
    const llvm::SaveAndRestore Around(Here);
    const bool IsFree = !Here.Wanted;
    const bool IsWhole = IsFree && sweep(Inner, /*ByLines=*/false);
    const bool IsByLines = IsFree && sweep(Inner, /*ByLines=*/true);
    const bool IsSwept = IsWhole || IsByLines;
    if (IsSwept)
      Here.Wanted = {Motion::Still,
                     IsByLines ? Motion::Still : Motion::Strided};
    Here.IsInInnerLoop = true;
    const auto *While = dyn_cast<WhileStmt>(Inner);
    const Expr *Test = For     ? For->getCond()
                       : While ? While->getCond()
                               : nullptr;
    run(For ? For->getInit() : Range ? Range->getInit() : nullptr);
    run(For     ? For->getConditionVariableDeclStmt()
        : While ? While->getConditionVariableDeclStmt()
                : nullptr);
    if (IsSwept && For)
      In->Locals[Course::of(Inner, Memory.All)->Bounded].Value.Inner =
          Motion::Steady;
    if (Range) {
      firstOf(bare(Range->getRangeInit()));
    } else {
      if (Test) {
        forget(Test);
        const llvm::SaveAndRestore Usually(Here.IsDoubtful);
        assume(Test, read(Test), true);
      }
      ++Scopes;
      // A plain count of unknown length may be long.
      if (IsSwept || !For || Seen.tripsOf(Inner) || earlyEndOf(Inner, Code) ||
          !Course::of(Inner, Memory.All))
        run(bodyOf(Inner));
    }
  }
  In->Locals = Before;
  const std::vector<const ValueDecl *> Changed = changedBy(Inner);
  const size_t Lines = Result.Lines.size();
  if (Changed.size() == 1 && isa<VarDecl>(Changed.front()) &&
      !jumpOutOf(Inner, Code))
    mutate(*llvm::cast<VarDecl>(Changed.front()), Inner);
  else
    forget(Inner);
  // A probe sequence mostly ends where it starts, and that guess costs no miss.
  for (const ValueDecl *Var : Changed) {
    const auto Old = Before.find(Var);
    Local &New = In->Locals[Var];
    if (Old == Before.end() || Old->second.Value.Outer != Motion::Scattered ||
        (!New.Value.UnknownAt && New.Value.Level == Old->second.Value.Level))
      continue;
    Result.Lines.resize(Lines);
    New = Old->second;
    New.Value.StaleBy = Inner;
  }
}

/// Repeats a whole inner loop in the look-ahead, as for the neighbours of a
/// vertex that comes later. With \p ByLines it takes one step for each cache
/// line, as for a row of a table.
bool Slicer::sweep(const Stmt *Inner, bool ByLines) {
  const llvm::SaveAndRestore Around(Here);
  const llvm::SaveAndRestore Before(In->Locals);
  const llvm::SaveAndRestore Names(In->Taken);
  // The walk of the first iteration will find the addresses in the header.
  Here.Wanted = {Motion::Scattered, Motion::Still};
  const auto *For = dyn_cast<ForStmt>(Inner);
  const auto *Range = dyn_cast<CXXForRangeStmt>(Inner);
  const std::optional<Pass> Head = For                 ? passOf(*For, ByLines)
                                   : Range && !ByLines ? passOf(*Range)
                                                       : std::nullopt;
  if (!Head || Head->Value.UnknownAt)
    return false;

  Fact Each = Head->Value;
  Each.Needs.insert(add({Line::Scope, Head->Text}));
  Each.Inner = Motion::Steady;
  Here.Wanted = ByLines ? std::pair(Motion::Steady, Motion::Strided)
                        : std::pair(Motion::Scattered, Motion::Scattered);
  doubt(Each.StaleBy);
  doubt(earlyEndOf(Inner, Code));
  Here.IsCurrent = false;
  Here.IsInInnerLoop = true;
  Here.Guards += Each;
  const bool Refers = Head->Var->getType()->isReferenceType();
  if (Range && !Refers)
    Each = load(Each, Range->getRangeInit(),
                Memory.behind(bare(Range->getRangeInit())));
  Each.IsPrivate = !Refers;
  bind(*Head->Var, Each, Head->Name);
  run(bodyOf(Inner));
  return true;
}

std::optional<Slicer::Pass> Slicer::passOf(const CXXForRangeStmt &For) {
  const VarDecl &Var = *For.getLoopVariable();
  const Expr *All = bare(For.getRangeInit());
  const QualType Element = elementOfRange(All->getType()), Type = Var.getType();
  const bool IsCheap =
      !Element.isNull() &&
      (Type->isReferenceType() ||
       Type.isTriviallyCopyableType(Var.getASTContext())) &&
      (Element->isIntegerType() ||
       ASTContext::hasSameUnqualifiedType(Element, Type.getNonReferenceType()));
  if (For.getInit() || !IsCheap ||
      (!isa<DecompositionDecl>(Var) && nameFor(Var, true) != Var.getName()))
    return std::nullopt;
  Pass Head{firstOf(All), &Var, Var.getNameAsString()};
  Head.Text = copy({For.getBeginLoc(), For.getRParenLoc()}, All, Head.Value);
  forget(&For);
  // Its length must be its own, or known to be small.
  return Head.Value.Outer != Motion::Still || Seen.tripsOf(&For)
             ? std::optional(Head)
             : std::nullopt;
}

std::optional<Slicer::Pass> Slicer::passOf(const ForStmt &For, bool ByLines) {
  const std::optional<Course> Own = Course::of(&For, Memory.All);
  if (!Own || !Own->Start || !Own->Bound || Own->OtherTest || !For.getInc() ||
      bare(For.getInc()) != Own->find(Own->Bounded)->Update)
    return std::nullopt;
  const VarDecl &Var = *Own->Bounded;
  const ASTContext &Unit = Var.getASTContext();
  const std::string Name =
      nameFor(Var, isWithin(Var.getLocation(), &For, Unit.getSourceManager()));
  Fact Value = read(Own->Start);
  const std::string Start = copy(Own->Start, Value);
  forget(&For);
  In->Locals[&Var] = {{.IsPrivate = true}, Name};
  Value = risky(Value + read(Own->Bound), &For);

  Expr::EvalResult Count;
  const bool IsFixed = Value.Outer == Motion::Still;
  const bool IsShort = Value.Outer == Motion::Scattered || Seen.tripsOf(&For) ||
                       (Own->Bound->EvaluateAsInt(Count, Unit) &&
                        Count.Val.getInt() <= FewTrips);
  const int64_t Step = elementsInLine(For, Var);
  const bool IsRow = IsFixed && Start == "0" && Step > 0 &&
                     Own->Relation == BO_LT && stepOf(For.getInc(), Code) == 1;
  if (ByLines ? !IsRow : !IsShort)
    return std::nullopt;
  std::string Text = "for (" + declarationOf(Var, Var.getType(), Name) + " = " +
                     Start + "; " + copy(For.getCond(), Value);
  Text += ByLines ? llvm::formatv(" && {0} < {1}; {0} += {2})", Name,
                                  MaxLinesOfRow * Step, Step)
                        .str()
                  : "; " + copy(For.getInc(), Value) + ")";
  return Pass{Value, &Var, Name, Text};
}

} // namespace tma::latency
