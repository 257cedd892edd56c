// text = text + word + ' ';     ->  text += word; text += ' ';
// line.substr(at, 3) == "foo"   ->  std::string_view(line).substr(at, 3) ==
// "foo"
#include "rules/analysis/copies/Waste.h"

#include "rules/analysis/effects/Syntax.h"

using namespace clang;

namespace tma::copies {
namespace {

constexpr unsigned StringCosts = Allocating | Copying | Growing | Faulting;

bool append(Cure &C, const CXXOperatorCallExpr &Assignment,
            llvm::ArrayRef<const Expr *> Terms) {
  const Expr *Target = Assignment.getArg(0);
  const Place Whole = C.Facts.placeOf(Target);
  const Effects Done = C.Facts.effectsOf(Assignment.getArg(1));
  if (!C.Facts.effectsOf(Target).Writes.empty())
    if (!isMap(objectType(Call::of(arrays::bare(Target)).value_or(Call()))) ||
        C.Facts.effectsOf(Target).Writes.size() > 1)
      return C.refuse(Target, "this has effects, and would be run once less");
  // What names the string, such as an index, must stay the same too.
  const Stmt *Change = C.Facts.firstChange(Done, Whole);
  C.Code.forEach(Target, [&](const Stmt *S) {
    const auto *Part = dyn_cast<Expr>(S);
    if (!Change && Part && Part->isLValue() &&
        !Part->getType()->isFunctionType() && !isMap(Part->getType()))
      Change = C.Facts.firstChange(Done, C.Facts.placeOf(Part));
  });
  for (const Expr *Each : Terms)
    if (!Change && Terms.size() > 2 && arrays::bare(Each)->isLValue())
      Change = C.Facts.firstChange(Done, C.Facts.placeOf(arrays::bare(Each)));
  if (Change)
    return C.refuse(Change,
                    "this may change the string while it is put together");
  if (!C.hidesCapacity(Target->getType()))
    return false;

  const auto Name = C.regionOf(Target), Old = C.regionOf(&Assignment);
  std::vector<std::string> Texts;
  for (const Expr *Each : Terms.drop_front())
    if (const auto Text = C.regionOf(Each))
      Texts.push_back(C.Text.quote(*Text));
  if (!Name || !Old || Texts.size() + 1 != Terms.size())
    return false;

  // One statement for each term needs no temporary. It shows the terms a string
  // that is half done, and fixes their order.
  const VarDecl *Var = analysis::variableOf(Target);
  const Stmt *Own = statementAround(&Assignment, C.Code);
  const bool IsPrivate =
      Var && Var == Whole.local() && !C.Facts.usesOf(*Var).Escape &&
      !C.Facts.usesOf(*Var).Capture && !C.Facts.usesOf(*Var).Alias &&
      analysis::countUses(Var, &Assignment) == 2;
  const Stmt *Parent = C.Code.parentOf(Own);
  const bool Splits =
      IsPrivate && Done.Writes.empty() && !Done.Failure &&
      arrays::bare(cast<Expr>(isa<Expr>(Own) ? Own : Target)) == &Assignment &&
      (isa<CompoundStmt>(Parent) || analysis::bodyOf(Parent) == Own);
  const std::string Head = Name->text().str() + " += ";
  if (Splits && Texts.size() > 1) {
    C.Text.replace(*Old, arrays::styleAround(Own, C.Code)
                             .placed(Head + llvm::join(Texts, ";\n" + Head),
                                     Old->Where.Begin));
    if (!isa<CompoundStmt>(Parent) && !C.surround(Own, ""))
      return false;
  } else {
    if (Texts.size() > 1 && !isString(Terms[1]->getType()) &&
        !isString(Terms[2]->getType())) {
      if (!memberType(Target->getType(), "value_type")->isCharType())
        return C.refuse(&Assignment,
                        "the terms would need a string to start from");
      Texts[0] = (Terms[1]->getType()->isCharType() ? "std::string(1, "
                                                    : "std::string(") +
                 Texts[0] + ")";
    }
    C.Text.replace(*Old, Head + llvm::join(Texts, " + "));
  }
  C.Made.Title = "append to " + quoted(Target, C.Code) + " in place";
  C.Made.Justification = "the terms do not change the string";
  return true;
}

/// The comparison that the result of a call goes to, and nowhere else.
const CXXOperatorCallExpr *comparisonOf(const Expr *E,
                                        const arrays::Program &Code) {
  const Stmt *Parent = Code.parentOf(E);
  while (isa_and_nonnull<CXXBindTemporaryExpr, MaterializeTemporaryExpr,
                         ImplicitCastExpr, ParenExpr>(Parent))
    Parent = Code.parentOf(Parent);
  const auto *Test = dyn_cast_or_null<CXXOperatorCallExpr>(Parent);
  return Test && Test->isComparisonOp() && Call::of(Test)->IsLibrary ? Test
                                                                     : nullptr;
}

bool compareInPlace(Cure &C, const CXXMemberCallExpr &Part,
                    const CXXOperatorCallExpr &Test) {
  const Call Made = *Call::of(&Part);
  const bool IsArrow = Made.Object->getType()->isPointerType();
  const Place Whole =
      IsArrow ? C.Facts.targetOf(Made.Object) : C.Facts.placeOf(Made.Object);
  const Effects Done = C.Facts.effectsOf(&Test);
  if (const Stmt *Change = C.Facts.firstChange(Done, Whole))
    return C.refuse(Change, "this may change the string before it is compared");
  const auto Object = C.regionOf(Made.Object);
  const auto Name =
      C.regionOf(Part.getCallee()->getEndLoc(), C.Code.contextOf(&Part));
  if (!Object || !Name)
    return false;
  C.Made.Title =
      "compare a part of " + quoted(Made.Object, C.Code) + " in place";
  C.Made.Justification =
      "the same characters are compared, and a position past "
      "the end still throws";
  if (C.Code.contextOf(&Part).getLangOpts().CPlusPlus17 &&
      memberType(objectType(Made), "value_type")->isCharType()) {
    C.Text.replace(Object->start(),
                   IsArrow ? "std::string_view(*" : "std::string_view(");
    C.Text.replace(Object->with({Object->Where.End, Name->Where.Begin}), ").");
    return C.include({"<string_view>", "<bits/stdc++.h>"}, &Part);
  }
  const bool IsLeft = arrays::bare(Test.getArg(0)) == &Part;
  const auto All = C.regionOf(&Test), Other = C.regionOf(Test.getArg(IsLeft));
  if (!All || !Other || Made.written() == 0)
    return C.refuse(&Part, "");
  if (!Done.Writes.empty() ||
      (!IsLeft &&
       Call::of(arrays::bare(Test.getArg(0))).value_or(Call()).is({"substr"})))
    return C.refuse(
        &Test, Done.Writes.empty()
                   ? ""
                   : "the operands have effects, whose order could change");
  std::string New =
      C.Text.quote(Object->with({Object->Where.Begin, Name->Where.Begin})) +
      "compare(";
  for (const Expr *Each : Made.Arguments)
    New += (Each->isDefaultArgument() ? "std::string::npos"
                                      : C.Text.quote(Each).value_or("")) +
           ", ";
  New += Other->text().str() + ")";
  const std::string Sign = getOperatorSpelling(Test.getOperator());
  C.Text.replace(*All,
                 IsLeft ? New + " " + Sign + " 0" : "0 " + Sign + " " + New);
  C.NeedsPlan = true;
  return true;
}

} // namespace

std::vector<const Expr *> termsOf(const Expr *Sum) {
  const std::optional<Call> Plus = Call::of(arrays::bare(Sum));
  if (!Plus || !Plus->is({"+"}) || !isString(Sum->getType()) || Plus->Object)
    return {Sum};
  std::vector<const Expr *> Terms = termsOf(Plus->Arguments[0]);
  Terms.push_back(Plus->Arguments[1]);
  return Terms;
}

void spotRebuiltString(const Stmt &S, Survey &Facts,
                       std::vector<Waste> &Found) {
  const auto *Assignment = dyn_cast<CXXOperatorCallExpr>(&S);
  if (!Assignment || Assignment->getOperator() != OO_Equal ||
      !isString(Assignment->getType()))
    return;
  const Expr *Target = Assignment->getArg(0);
  const std::vector<const Expr *> Terms = termsOf(Assignment->getArg(1));
  if (Terms.size() > 1 &&
      areAlike(Target, Terms.front(), Facts.Code.contextOf(&S)))
    Found.push_back(
        {&S,
         subjectOf(Target, Facts.Code),
         "all of " + quoted(Target, Facts.Code) + " is copied to add to it",
         {{S.getSourceRange(), StringCosts}},
         [Assignment, Terms](Cure &C) {
           return append(C, *Assignment, Terms);
         }});
}

void spotComparedSubstring(const Stmt &S, Survey &Facts,
                           std::vector<Waste> &Found) {
  const auto *Part = dyn_cast<CXXMemberCallExpr>(&S);
  if (!Part || !Call::of(Part)->is({"substr"}) || !isString(Part->getType()))
    return;
  if (const CXXOperatorCallExpr *Test = comparisonOf(Part, Facts.Code))
    Found.push_back(
        {&S,
         subjectOf(Part, Facts.Code),
         quoted(Part, Facts.Code) + " makes a string only to compare it",
         {{Test->getSourceRange(), StringCosts}},
         [Part, Test](Cure &C) { return compareInPlace(C, *Part, *Test); }});
}

} // namespace tma::copies
