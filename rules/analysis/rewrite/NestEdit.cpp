#include "rules/analysis/rewrite/NestEdit.h"

#include "rules/analysis/nest/Names.h"
#include "rules/analysis/rewrite/Headers.h"

#include "llvm/ADT/StringSet.h"
#include "llvm/Support/Regex.h"

using namespace clang;
using llvm::Error;
using llvm::StringRef;

namespace tma::analysis {

Error checkSeparable(const LoopNest &Nest, const SourceText &Text, Span Whole) {
  for (const Node &N : Nest.nodes())
    if (!Text.statement(N.Source) || (N.Loop && !Text.header(N.Source)))
      return refuseMacro(Nest, N.Source);
  std::set<unsigned> Compiled;
  llvm::StringSet<> Locals;
  const auto Add = [&](const NamedDecl *Named, SourceLocation Loc) {
    if (const std::optional<Span> Name =
            Text.spanOf(Nest.AST.getSourceManager().getSpellingLoc(Loc)))
      Compiled.insert(Name->Begin);
    if (isa<VarDecl>(Named) && Nest.isDeclaredInside(Named))
      Locals.insert(Named->getName());
  };
  forEachStmt(Nest.root().Source, [&](const Stmt *S) {
    if (const auto *Use = dyn_cast<DeclRefExpr>(S))
      Add(Use->getDecl(), Use->getLocation());
    if (const auto *Use = dyn_cast<MemberExpr>(S))
      Add(Use->getMemberDecl(), Use->getMemberLoc());
    for (const VarDecl *Var : declaredBy(S))
      if (Var)
        Add(Var, Var->getLocation());
  });
  for (const Node &N : Nest.nodes()) {
    for (const VarDecl *Var : N.Temporaries)
      Locals.insert(Var->getName());
    if (N.Loop)
      Add(N.Loop->Variable, N.Loop->Variable->getLocation());
  }
  // A counter stays in scope wherever it was.
  for (const Node &N : Nest.nodes())
    if (N.Loop)
      Locals.erase(N.Loop->Variable->getName());
  for (const Span Name : Text.identifiersIn(Whole))
    if (!Compiled.contains(Name.Begin) && Locals.contains(Text[Name]))
      return Nest.refuse(
          Nest.root().Source,
          "a macro names '" + Text[Name] +
              "' but drops it in this build, so the edit could break another");
  return Error::success();
}

Error NestEdit::checkLoops(const LoopSet &Crossed) {
  if (Error Refused = checkMovable(Nest, Needs))
    return Refused;
  for (const Node &N : Nest.nodes()) {
    if (&N != &Root && !Crossed.contains(&N))
      continue;
    if (N.Loop->Breaks)
      return Nest.refuse(N.Source, "this loop can end early, so which "
                                   "iterations run depends on their order");
    for (const Access &A : N.Does.Accesses)
      if (A.Writes && !(A.Reduces && A.Reduces->Operator == Reduction::Count))
        return Nest.refuse(
            A.Source, "this changes memory each time the loop's header runs");
    // A range-based loop's copy of an element is made where its header is.
    if (!N.Loop->Variable->getType()->isReferenceType() &&
        isa<CXXForRangeStmt>(N.Source) &&
        Nest.Known.Changed.contains({N.Source, N.Loop->Variable}))
      return Nest.refuse(N.Source,
                         "the body changes this loop's copy of an element");
  }
  return Error::success();
}

Error NestEdit::checkText(std::optional<Span> Part) {
  const std::optional<Span> Written = Part ? Part : Text.statement(Root.Source);
  if (!Written)
    return refuseMacro(Nest, Root.Source);
  Whole = *Written;
  // What an inactive branch holds was not analysed, and a pragma is bound to
  // its loop.
  for (const StringRef Line : llvm::split(Text[Whole], '\n'))
    if (Line.ltrim().starts_with("#") || Line.contains("_Pragma") ||
        Line.rtrim().ends_with("\\") || Line.contains("R\""))
      return Nest.refuse(Root.Source,
                         "the loops contain a preprocessor directive, which "
                         "may not suit another order");
  static const llvm::Regex ForOneLoop(
      "omp|acc|GCC|clang|unroll|ivdep|simd|vector|loop");
  static const llvm::Regex ForInnerLoops("collapse|ordered|tile|interchange");
  for (const Site *Loop = &Nest.Where; Loop; Loop = Loop->Parent) {
    const std::optional<Span> Start = Text.spanOf(
        Nest.AST.getSourceManager().getExpansionLoc(Loop->Node->getBeginLoc()));
    if (Start && (Loop == &Nest.Where ? ForOneLoop : ForInnerLoops)
                     .match(Text.directiveBefore(Start->Begin)))
      return Nest.refuse(
          Loop->Node,
          "the pragma on this loop would come to mean another loop");
  }
  return Error::success();
}

Error NestEdit::checkOrder(const Schedule &Order) {
  Apart.emplace(Nest, Accesses, Needs);
  Error Refused = analysis::checkOrder(Nest, Order, Accesses, Needs, *Apart)
                      .moveInto(Agreed);
  HasFallback = !Needs.conditions().empty() || !Needs.rowLengths().empty();
  return Refused;
}

llvm::Expected<Guard> NestEdit::guard() {
  std::optional<Guard> Test(std::in_place, Nest, Text, Whole);
  if (!Test->add(Needs))
    return Nest.refuse(
        Root.Source,
        "the edit would need a test of sizes that cannot be named here");
  Guard Full = *Test;
  const bool TestsOverlap = !Apart->Pairs.empty() || !Apart->Objects.empty();
  const bool AssumesApart = Agreed.Untestable || !Full.add(*Apart);
  if (!AssumesApart) {
    Test.emplace(Full);
    HasFallback |= TestsOverlap;
  }
  rate(*Test, AssumesApart);
  Result.Edits = Test->Includes;
  return *Test;
}

void NestEdit::rate(const Guard &Test, bool AssumesApart) {
  std::vector<std::string> Reasons;
  if (Agreed.Reassociated) {
    Result.Assumptions.emplace_back("reassociation");
    Reasons.push_back(
        quoted(*Agreed.Reassociated, Nest) +
        " is accumulated in another order, so its last bits may change");
  }
  const auto Any = [&](bool Effects::*Operation) {
    return llvm::any_of(Nest.nodes(),
                        [&](const Node &N) { return N.Does.*Operation; });
  };
  if (Nest.FusesFreely && Any(&Effects::MultipliesFloats) &&
      Any(&Effects::AddsFloats)) {
    Result.Assumptions.emplace_back("fp-contraction");
    Reasons.emplace_back("the compiler may fuse other multiplications and "
                         "additions than before, which changes the last "
                         "bits; -ffp-contract=off rules that out");
  }
  if (AssumesApart) {
    Result.Assumptions.emplace_back("no-overlap");
    Reasons.push_back(Agreed.Untestable
                          ? quoted(*Agreed.Untestable->first, Nest) + " and " +
                                quoted(*Agreed.Untestable->second, Nest) +
                                " must not overlap unless their indices say "
                                "so, and no cheap test can tell"
                          : "the arrays must not overlap, and their "
                            "addresses cannot be named here for a test");
  }
  if (HasFallback)
    Reasons.push_back("the new loops run only if " + Test.describe());
  if (Reasons.empty())
    Reasons.emplace_back(
        Agreed.MustWrap.empty()
            ? "no two accesses whose order matters change places"
            : "the sum is the same in any order, and is now unsigned so that "
              "it cannot overflow on the way");
  Result.Justification = llvm::join(Reasons, "; ");
  Result.Level = !Result.Assumptions.empty() ? Safety::Assumed
                 : HasFallback               ? Safety::Guarded
                                             : Safety::Proven;
}

bool NestEdit::needsBraces(bool IsOneStatement) const {
  bool IsInBlock = false;
  bool IsUnderIf = false;
  forEachStmt(Nest.Where.Function->getBody(), [&](const Stmt *S) {
    IsInBlock |=
        isa<CompoundStmt>(S) && llvm::is_contained(S->children(), Root.Source);
    const auto *If = dyn_cast<IfStmt>(S);
    IsUnderIf |= If && If->getThen()->getEndLoc() == Root.Source->getEndLoc();
  });
  return !IsInBlock && (IsUnderIf || !IsOneStatement);
}

void NestEdit::replaceNest(StringRef Code, bool IsOneStatement) {
  Result.Edits.push_back(
      needsBraces(IsOneStatement && !Code.starts_with("{"))
          ? Text.replaceWithBlock(Whole, Code)
          : Text.replace(Whole, Text.placed(Code, Whole.Begin)));
}

} // namespace tma::analysis
