//   strcmp(s, "if") == 0   ->   s[0] == 'i' && strcmp(s, "if") == 0
//   text == "if"           ->   std::string_view(text) == "if"
//   std::islower(c)        ->   (c >= 'a' && c <= 'z') || std::islower(c)
#include "rules/analysis/chains/Shortcuts.h"

#include "rules/analysis/arrays/flow/Patch.h"
#include "rules/analysis/conditions/Effort.h"
#include "rules/analysis/effects/Syntax.h"
#include "rules/analysis/rewrite/SourceText.h"

using namespace clang;
using namespace tma::conditions;

namespace tma::chains {
namespace {

/// How often a string that is no match has the literal's first character.
constexpr double ChanceOfInitial = 0.1;
constexpr auto MakesView = "std::string_view(";
constexpr size_t ViewsWorthAName = 3;

class Finder {
public:
  Finder(Interpreter &Meaning, const FunctionDecl &Function)
      : Meaning(Meaning), Function(Function), AST(Function.getASTContext()),
        Text(AST, Function.getBody()->getBeginLoc()) {}

  std::vector<Shortcut> Found;

  /// \p Joint is the operator of which \p E is an operand, if any.
  void search(const Expr *E, BinaryOperatorKind Joint, const Formula &Known) {
    const Expr *Written = E->IgnoreImplicit();
    const auto *Inner = dyn_cast<ParenExpr>(Written);
    const auto *Both = dyn_cast<BinaryOperator>(Written);
    if (Inner && Inner->getLParen().isFileID())
      return search(Inner->getSubExpr(), BO_Comma, Known);
    if (Both && Both->isLogicalOp() && Both->getOperatorLoc().isFileID()) {
      const Formula Left = Meaning.holds(Both->getLHS());
      search(Both->getLHS(), Both->getOpcode(), Known);
      return search(Both->getRHS(), Both->getOpcode(),
                    Known && (Both->getOpcode() == BO_LAnd ? Left : !Left));
    }
    if (isa<ConditionalOperator>(Written) || (Both && Both->isCommaOp()))
      return;
    std::optional<Shortcut> New = view(Written);
    New = New ? New : usualCharacters(Written, Known);
    New = New ? New : initial(Written, Known);
    if (!New)
      return;
    // Mixed operators without parentheses draw a warning.
    if (New->Before.ends_with(Joint == BO_LOr ? "&& " : "|| ") &&
        Joint != BO_Comma) {
      New->Before.insert(0, "(");
      New->After += ")";
    }
    Found.push_back(std::move(*New));
  }

private:
  double cyclesOf(const Expr *E) const { return effortOf(*E, Function).Cycles; }

  /// The text of an operand that is cheap to repeat; else empty.
  std::string copyOf(const Expr *E) const {
    const auto Where = Text.spanOf(E->getSourceRange());
    if (!Where || cyclesOf(E) > CheapCycles)
      return "";
    return arrays::isTight(E) ? Text[*Where].str()
                              : ("(" + Text[*Where] + ")").str();
  }

  /// Unlike a string, a view is compared inline, its size first.
  std::optional<Shortcut> view(const Expr *Test) const {
    if (const auto *Rewritten = dyn_cast<CXXRewrittenBinaryOperator>(Test))
      Test = Rewritten->getDecomposedForm().InnerBinOp;
    const auto Call = LibraryCall::of(Test);
    // Other units may include a header under an older standard.
    if (!Call || !Call->is({"==", "!="}) || !AST.getLangOpts().CPlusPlus17 ||
        !AST.getSourceManager().isWrittenInMainFile(Test->getExprLoc()))
      return std::nullopt;
    for (const size_t Side : {0, 1})
      if (const Expr *String = Call->Arguments[Side];
          String->getType()->isRecordType() &&
          isOwningString(String->getType()) &&
          isa<StringLiteral>(Call->Arguments[1 - Side]->IgnoreImpCasts())) {
        const double Saved = cyclesOf(Test) - CheapCycles;
        return Shortcut{String, MakesView, ")", Saved, Saved};
      }
    return std::nullopt;
  }

  std::optional<Shortcut> usualCharacters(const Expr *Test,
                                          const Formula &Known) {
    const auto Call = LibraryCall::of(Test);
    if (!Call || !isa<CallExpr>(Test) ||
        !Call->is({"isalnum", "isalpha", "islower", "isupper", "isspace"}))
      return std::nullopt;
    const Expr *Character = Call->Arguments[0]->IgnoreParenCasts();
    const std::string Name = copyOf(Character);
    const Values Usual = Call->is({"isspace"})   ? Values::only(' ')
                         : Call->is({"isupper"}) ? Values('A', 'Z')
                                                 : Values('a', 'z');
    if (Name.empty() || !Character->getType()->isIntegerType())
      return std::nullopt;
    const Formula IsUsual = Meaning.isAmong(Character, Usual);
    if (!IsUsual.implies(Meaning.holds(Test)) || Known.implies(!IsUsual))
      return std::nullopt;
    return Shortcut{Test,
                    llvm::formatv(false,
                                  Usual.first() == Usual.last()
                                      ? "{0} == '{1}' || "
                                      : "({0} >= '{1}' && {0} <= '{2}') || ",
                                  Name, char(Usual.first()),
                                  char(Usual.last())),
                    "", cyclesOf(Test) - 1, -1};
  }

  std::optional<Shortcut> initial(const Expr *Test, const Formula &Known) {
    Meaning.Keywords.clear();
    const Formula Holds = Meaning.holds(Test);
    if (Meaning.Keywords.empty())
      return std::nullopt;
    const Interpreter::Keyword Word = Meaning.Keywords.front();
    const QualType Type = Word.String->IgnoreImpCasts()->getType();
    const std::string Name = copyOf(Word.String);
    const bool HasCharacters =
        Type->isRecordType()
            ? isOwningString(Type)
            : Type->getPointeeOrArrayElementType()->isCharType();
    if (Name.empty() || !HasCharacters || !llvm::isPrint(Word.Initial) ||
        !Holds.implies(Word.StartsAlike) || Known.implies(Word.StartsAlike) ||
        !Meaning.isDefined(Test).implies(Word.HasInitial &&
                                         Meaning.isDefined(Word.String)))
      return std::nullopt;
    const bool IsSpecial = Word.Initial == '\'' || Word.Initial == '\\';
    return Shortcut{Test,
                    llvm::formatv("{0}[0] == '{1}{2}' && ", Name,
                                  IsSpecial ? "\\" : "", Word.Initial),
                    "", -1, (1 - ChanceOfInitial) * cyclesOf(Test) - 1};
  }

  Interpreter &Meaning;
  const FunctionDecl &Function;
  const ASTContext &AST;
  analysis::SourceText Text;
};

/// The operand of `&&` and `||` that is evaluated in any case.
const Expr *firstIn(const Expr *Condition) {
  const auto *Both = dyn_cast<BinaryOperator>(Condition->IgnoreParenImpCasts());
  return Both && Both->isLogicalOp() ? firstIn(Both->getLHS()) : Condition;
}

/// The variable or field that it names, however deep within others.
const ValueDecl *placeOf(const Expr *E) {
  E = E->IgnoreParenImpCasts();
  if (const auto *Name = dyn_cast<DeclRefExpr>(E))
    return Name->getDecl();
  const auto *Member = dyn_cast<MemberExpr>(E);
  return Member && (isa<CXXThisExpr>(Member->getBase()->IgnoreImpCasts()) ||
                    placeOf(Member->getBase()))
             ? Member->getMemberDecl()
             : nullptr;
}

} // namespace

std::string shareView(const Chain &Tests, llvm::MutableArrayRef<Shortcut> All,
                      const FunctionDecl &Function) {
  const ASTContext &AST = Function.getASTContext();
  analysis::SourceText Text(AST, Tests.range().getBegin());
  const auto TextOf = [&](const Shortcut &Each) {
    return Text[Text.spanOf(Each.Around->getSourceRange())
                    .value_or(analysis::Span{})];
  };
  const auto IsFirst = [&](const Shortcut &Each) {
    return analysis::isWithin(Each.Around->getBeginLoc(),
                              firstIn(Tests.Links.front().Condition),
                              AST.getSourceManager());
  };
  if (Tests.Kind != Chain::Form::Ifs || All.size() < ViewsWorthAName ||
      !placeOf(All.front().Around) || llvm::none_of(All, IsFirst) ||
      llvm::any_of(All,
                   [&](const Shortcut &Each) {
                     return Each.Before != MakesView ||
                            TextOf(Each) != TextOf(All.front());
                   }) ||
      llvm::any_of(Tests.Links, [&](const Link &Each) {
        return effortOf(*Each.Condition, Function).Effect.has_value();
      }))
    return "";
  // No jump may pass the declaration, nor another chain's edit repeat it.
  size_t Compared = 0;
  bool HasJumps = false;
  analysis::forEachStmt(Function.getBody(), [&](const Stmt *S) {
    const auto *Call = dyn_cast<CXXOperatorCallExpr>(S);
    Compared += Call && Call->isComparisonOp() &&
                llvm::any_of(Call->arguments(), [](const Expr *Side) {
                  return isa<StringLiteral>(Side->IgnoreImpCasts());
                });
    HasJumps |= isa<LabelStmt, SwitchCase>(S);
  });
  if (HasJumps || Compared > All.size())
    return "";
  const std::string Name = Text.freshName(
      placeOf(All.front().Around)->getName().rtrim('_').str() + "_view",
      Text.spanOf(Function.getSourceRange()).value_or(analysis::Span{}));
  const std::string Viewed = TextOf(All.front()).str();
  for (Shortcut &Each : All)
    Each = {.Around = Each.Around, .Instead = Name};
  return "const std::string_view " + Name + " = " + Viewed + ";";
}

std::vector<Shortcut> shortcutsIn(const Expr *Condition,
                                  BinaryOperatorKind Joint,
                                  const Formula &Known, Interpreter &Meaning,
                                  const FunctionDecl &Function) {
  Finder Search(Meaning, Function);
  Search.search(Condition, Joint, Known);
  return std::move(Search.Found);
}

} // namespace tma::chains
