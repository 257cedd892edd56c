#include "rules/analysis/rewrite/Reorder.h"

#include "rules/analysis/nest/Names.h"
#include "rules/analysis/rewrite/NestEdit.h"
#include "rules/analysis/rewrite/NestPrinter.h"

using namespace clang;
using llvm::Error;
using llvm::StringRef;

namespace tma::analysis {
namespace {

class Reorderer : NestEdit {
public:
  Reorderer(const LoopNest &Nest, const Reordering &Plan)
      : NestEdit(Nest), Plan(Plan),
        Locals(Nest, Plan.Crossed, Plan.InPlace, Needs),
        Order(Plan.schedule(Nest)) {}

  llvm::Expected<Fix> run(StringRef Title) {
    Result.Title = Title;
    if (Error Refused = checkLoops(Plan.Crossed))
      return Refused;
    for (const auto Step :
         {&Reorderer::arrange, &Reorderer::checkAccesses, &Reorderer::write})
      if (Error Refused = (this->*Step)())
        return Refused;
    return Result;
  }

private:
  Error arrange() {
    if (Error Refused = Locals.analyse(Accesses))
      return Refused;
    if (!Plan.Permutation.empty()) {
      for (const Node *Loop : Plan.Permutation)
        if (needsRootToRun(*Loop, Nest))
          return Nest.refuse(
              Loop->Source, "these bounds might not be safe to compute outside "
                            "the loops around them");
      const auto IsFree = [&](const Node *Loop) {
        return isRectangular(*Loop->Loop) &&
               llvm::none_of(namedInHeader(*Loop), [&](const VarDecl *Var) {
                 return Nest.isDeclaredInside(Var) &&
                        !isWithin(Var->getLocation(), Loop->Source,
                                  Nest.AST.getSourceManager());
               });
      };
      return llvm::all_of(Plan.Permutation, IsFree)
                 ? Error::success()
                 : fitPermutedBounds(Order, Nest);
    }
    if (Error Refused = fitBounds(Order, Nest, [&](const Node &Loop) {
          return Locals.namesRoot(Loop);
        }))
      return Refused;
    return Locals.arrange(Order);
  }

  Error checkAccesses() {
    if (Error Refused = checkOrder(Order))
      return Refused;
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

  Error write() {
    if (Error Refused = checkText())
      return Refused;
    NestPrinter Printer(Nest, Text, Whole);
    for (const Access *Sum : Agreed.MustWrap)
      if (Error Refused = Printer.makeUnsigned(*Sum))
        return Refused;
    NestPrinter::Printed New;
    if (Error Refused = Printer.print(Order, Locals.Expansions).moveInto(New))
      return Refused;

    llvm::Expected<Guard> Test = guard();
    if (!Test)
      return Test.takeError();
    nameExpansions();

    if (Test->isEmpty() && New.InPlace) {
      Result.Edits = {Text.replace(Whole, Text.touchedUp(Whole, *New.InPlace))};
      return Error::success();
    }
    std::string Code = New.Code;
    if (!Test->isEmpty())
      Code = Test->around(Code, HasFallback ? Text.code(Whole) : "");
    if (!HasFallback)
      removeUnusedVariables();
    replaceNest(Code, New.IsOneStatement || !Test->isEmpty());
    return Error::success();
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

  void nameExpansions() {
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

  const Reordering &Plan;
  Temporaries Locals;
  Schedule Order;
};

} // namespace

llvm::Expected<Fix> reorder(const LoopNest &Nest, const Reordering &Plan,
                            StringRef Title) {
  return Reorderer(Nest, Plan).run(Title);
}

} // namespace tma::analysis
