#include "rules/analysis/rewrite/Reorder.h"

#include "rules/analysis/nest/Legality.h"
#include "rules/analysis/nest/Names.h"
#include "rules/analysis/rewrite/Guard.h"
#include "rules/analysis/rewrite/Headers.h"
#include "rules/analysis/rewrite/NestPrinter.h"

#include "llvm/Support/Regex.h"

using namespace clang;
using llvm::Error;
using llvm::StringRef;

namespace tma::analysis {
namespace {

class Reorderer {
public:
  Reorderer(const LoopNest &Nest, const Reordering &Plan)
      : Nest(Nest), Root(Nest.root()), Plan(Plan), Text(Nest.AST, *Root.Source),
        Needs(Nest), Locals(Nest, Plan.Crossed, Plan.InPlace, Needs),
        Order(Plan.schedule(Nest)), Accesses(accessesOf(Nest)) {}

  llvm::Expected<Fix> run(StringRef Title) {
    Result.Title = Title;
    for (const auto Step :
         {&Reorderer::checkLoops, &Reorderer::arrange,
          &Reorderer::checkAccesses, &Reorderer::checkText, &Reorderer::write})
      if (Error Refused = (this->*Step)())
        return Refused;
    return Result;
  }

private:
  Error checkLoops() {
    if (Error Refused = checkMovable(Nest, Needs))
      return Refused;
    for (const Node &N : Nest.nodes()) {
      if (&N != &Root && !Plan.Crossed.contains(&N))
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

  Error arrange() {
    if (Error Refused = Locals.analyse(Accesses))
      return Refused;
    if (!Plan.Permutation.empty()) {
      for (const Node *Loop : Plan.Permutation)
        if (needsRootToRun(*Loop, Nest) || !isRectangular(*Loop->Loop) ||
            llvm::any_of(namedInHeader(*Loop), [&](const VarDecl *Var) {
              return Nest.isDeclaredInside(Var) &&
                     !isWithin(Var->getLocation(), Loop->Source,
                               Nest.AST.getSourceManager());
            }))
          return Nest.refuse(
              Loop->Source,
              "the bounds of this loop depend on the loops around it");
      return Error::success();
    }
    if (Error Refused = fitBounds(Order, Nest, [&](const Node &Loop) {
          return Locals.namesRoot(Loop);
        }))
      return Refused;
    return Locals.arrange(Order);
  }

  Error checkAccesses() {
    Apart.emplace(Nest, Accesses, Needs);
    if (Error Refused =
            checkOrder(Nest, Order, Accesses, Needs, *Apart).moveInto(Agreed))
      return Refused;
    HasFallback = !Needs.conditions().empty() || !Needs.rowLengths().empty();
    const bool MayHarm =
        llvm::any_of(
            Plan.Crossed,
            [&](const Node *Loop) { return needsRootToRun(*Loop, Nest); }) ||
        llvm::any_of(Locals.Hoisted, [](const Node *Definition) {
          return !usesIn(Definition->Source).empty();
        });
    if (MayHarm && !Needs.requireReached(Root.Children.front()->When))
      return Nest.refuse(Root.Source,
                         "if this loop were empty, the inner loop's bounds "
                         "might not be safe to compute");
    return Error::success();
  }

  Error checkText() {
    const std::optional<Span> Written = Text.statement(Root.Source);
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
      const std::optional<Span> Start =
          Text.spanOf(Nest.AST.getSourceManager().getExpansionLoc(
              Loop->Node->getBeginLoc()));
      if (Start && (Loop == &Nest.Where ? ForOneLoop : ForInnerLoops)
                       .match(Text.directiveBefore(Start->Begin)))
        return Nest.refuse(
            Loop->Node,
            "the pragma on this loop would come to mean another loop");
    }
    return Error::success();
  }

  Error write() {
    NestPrinter Printer(Nest, Text, Whole);
    for (const Access *Sum : Agreed.MustWrap)
      if (Error Refused = Printer.makeUnsigned(*Sum))
        return Refused;
    NestPrinter::Printed New;
    if (Error Refused = Printer.print(Order, Locals.Expansions).moveInto(New))
      return Refused;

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

    if (Test->isEmpty() && New.InPlace) {
      Result.Edits = {Text.replace(Whole, Text.touchedUp(Whole, *New.InPlace))};
      return Error::success();
    }
    std::string Code = New.Code;
    if (!Test->isEmpty())
      Code = Test->around(Code, HasFallback ? Text.code(Whole) : "");
    Result.Edits = Test->Includes;
    if (!HasFallback)
      removeUnusedVariables();
    const bool IsOneStatement = New.IsOneStatement || !Test->isEmpty();
    Result.Edits.push_back(
        needsBraces(IsOneStatement && !Code.starts_with("{"))
            ? Text.replaceWithBlock(Whole, Code)
            : Text.replace(Whole, Text.placed(Code, Whole.Begin)));
    return Error::success();
  }

  bool needsBraces(bool IsOneStatement) const {
    bool IsInBlock = false;
    bool IsUnderIf = false;
    forEachStmt(Nest.Where.Function->getBody(), [&](const Stmt *S) {
      IsInBlock |= isa<CompoundStmt>(S) &&
                   llvm::is_contained(S->children(), Root.Source);
      const auto *If = dyn_cast<IfStmt>(S);
      IsUnderIf |= If && If->getThen()->getEndLoc() == Root.Source->getEndLoc();
    });
    return !IsInBlock && (IsUnderIf || !IsOneStatement);
  }

  /// A variable from outside that was expanded may have no use left.
  void removeUnusedVariables() {
    const Stmt *Body = Nest.Where.Function->getBody();
    const auto IsUnused = [&](const Decl *D) {
      return llvm::any_of(Locals.Expansions, [&](const Expansion &Each) {
        return Each.Var == D && !Nest.isDeclaredInside(D) &&
               countUses(D, Body) == countUses(D, Each.Level->Loop->Body) &&
               !(Each.Var->hasInit() &&
                 Each.Var->getInit()->HasSideEffects(Nest.AST));
      });
    };
    forEachStmt(Body, [&](const Stmt *S) {
      if (const auto *Declaration = dyn_cast<DeclStmt>(S))
        llvm::append_range(Result.Edits, Text.remove(*Declaration, IsUnused));
    });
  }

  void rate(const Guard &Test, bool AssumesApart) {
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
                            ? quoted(*Agreed.Untestable->first, Nest) +
                                  " and " +
                                  quoted(*Agreed.Untestable->second, Nest) +
                                  " must not overlap unless their indices say "
                                  "so, and no cheap test can tell"
                            : "the arrays must not overlap, and their "
                              "addresses cannot be named here for a test");
    }
    if (HasFallback)
      Reasons.push_back("the new order runs only if " + Test.describe());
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

    for (const bool IsArray : {true, false}) {
      std::vector<std::string> Names;
      for (const Expansion &Each : Locals.Expansions)
        if (const std::string Name = "'" + Each.Var->getNameAsString() + "'";
            !Each.FinalStore == IsArray && !llvm::is_contained(Names, Name))
          Names.push_back(Name);
      const bool IsOne = Names.size() == 1;
      if (!Names.empty())
        Result.Title += ", with " + llvm::join(Names, " and ") +
                        (IsArray ? IsOne ? " as an array" : " as arrays"
                         : IsOne ? " kept in its destination"
                                 : " kept in their destinations");
    }
  }

  const LoopNest &Nest;
  const Node &Root;
  const Reordering &Plan;
  SourceText Text;
  Preconditions Needs;
  Temporaries Locals;
  Schedule Order;
  std::vector<PlacedAccess> Accesses;
  std::optional<Separations> Apart;
  Terms Agreed;
  Span Whole;
  /// Without one, the guard only skips a nest that has nothing to do.
  bool HasFallback = false;
  Fix Result;
};

} // namespace

llvm::Expected<Fix> reorder(const LoopNest &Nest, const Reordering &Plan,
                            StringRef Title) {
  return Reorderer(Nest, Plan).run(Title);
}

} // namespace tma::analysis
