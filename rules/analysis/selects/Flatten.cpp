#include "rules/analysis/selects/Flatten.h"

#include "rules/analysis/selects/Straightener.h"

using namespace clang;
using namespace tma::analysis;

namespace tma::selects {
namespace {

// A misprediction costs some twenty cycles, in which a core does about this.
constexpr size_t MaxWork = 64, WorkOfSelect = 2;

/// Whether the program may look at flags or traps that more arithmetic raises,
/// or round in a way that makes a sum with zero change its sign.
bool watchesFloats(const ASTContext &AST) {
  const LangOptions &Language = AST.getLangOpts();
  if (Language.RoundingMath ||
      Language.getDefaultExceptionMode() != LangOptions::FPE_Ignore)
    return true;
  return llvm::any_of(
      std::array{"fetestexcept", "feenableexcept", "fesetround", "fesetenv"},
      [&](StringRef Name) {
        const auto Known = AST.Idents.find(Name);
        return Known != AST.Idents.end() &&
               llvm::any_of(
                   AST.getTranslationUnitDecl()->lookup(Known->getValue()),
                   [](const Decl *D) { return D->isUsed(); });
      });
}

bool multipliesFloats(const Stmt *Root) {
  bool Found = false;
  forEachRun(Root, [&](const Stmt *S) {
    const auto *Binary = dyn_cast<BinaryOperator>(S);
    Found |=
        Binary && Binary->getType()->isRealFloatingType() &&
        (Binary->getOpcode() == BO_Mul || Binary->getOpcode() == BO_MulAssign);
  });
  return Found;
}

/// The first is for a user who measures nothing, so it is the one that this
/// compiler is least likely to make a branch of.
std::vector<Style> stylesFor(const Script &Out, bool IsClang) {
  if (Out.selects() == 0 || Out.isConstexpr())
    return {Style::Hinted};
  if (IsClang && !Out.SelectsFloats)
    return {Style::Pinned, Style::Hinted, Style::Indexed, Style::Masked};
  return {Style::Masked, Style::Hinted, Style::Indexed, Style::Pinned};
}

class Writer {
public:
  Writer(const Region &Code, const Surroundings &Around,
         const UnitContext &Unit, std::string Suffix)
      : Code(Code), Around(Around), Unit(Unit), Root(*Code.Statements.front()),
        Out(Around.Function, Around.loopAround(&Root), std::move(Suffix)),
        Text(Out.Text) {}

  Flattened run() {
    const std::optional<Span> First = Text.statement(&Root),
                              Last = Text.statement(Code.Statements.back());
    if (!First || !Last || Root.getBeginLoc().isMacroID())
      return refuse("this is in a macro");
    Whole = {First->Begin, Last->End};
    if (hasDirective() || !Text.directiveBefore(Whole.Begin).empty())
      return refuse("a preprocessor directive goes with this");
    if (llvm::any_of(Code.Statements, mayJumpIn))
      return refuse("other code jumps into this");
    if (Unit.AST.getLangOpts().CPlusPlus && !Unit.AST.getLangOpts().CPlusPlus11)
      return refuse("the edit needs C++11");

    Straightener Body(Code, Around, Out);
    if (Body.Spec.Work + WorkOfSelect * Out.selects() > MaxWork)
      return refuse(
          "to run all of this would cost more than the mispredictions");
    if (Body.Spec.ComputesFloats && watchesFloats(Unit.AST))
      return refuse("this would compute more floating-point numbers, in a "
                    "program that uses their flags or rounding modes");
    const Fix Common = commonTo(Body);
    std::string Guards;
    for (const Expr *Each : Code.Guards)
      Guards += (Guards.empty() ? "" : " && ") + Body.Spec.verbatim(Each);
    if (Out.Obstacle)
      return {{}, Out.Obstacle};

    const bool IsClang =
        llvm::any_of(Unit.Recorded.Units, [](const auto &Each) {
          return StringRef(Each.Producer).contains("clang");
        });
    Flattened Result;
    for (const Style How : stylesFor(Out, IsClang)) {
      Fix &Made = Result.Fixes.emplace_back(Common);
      if (Out.selects() > 0)
        Made.Title += (", selecting " + describe(How)).str();
      const std::string Lines = comments() + Out.code(How);
      Made.Edits.push_back(
          inPlace(Guards.empty() ? Lines : Text.ifElse(Guards, Lines, "")));
      if (std::optional<Edit> Macro = Out.definition(How, IsClang))
        Made.Edits.push_back(std::move(*Macro));
    }
    return Result;
  }

private:
  Flattened refuse(StringRef Why) {
    Out.refuse(&Root, Why);
    return {{}, Out.Obstacle};
  }

  bool hasDirective() const {
    return llvm::any_of(llvm::split(Text[Whole], '\n'), [](StringRef Line) {
      return Line.ltrim().starts_with('#') || Line.contains("_Pragma");
    });
  }

  /// Those between the pieces of code that are copied.
  std::string comments() const {
    std::set<Span> Copied;
    const auto Note = [&](const Stmt *S) {
      if (const std::optional<Span> Own = Text.spanOf(S->getSourceRange()))
        Copied.insert(*Own);
    };
    for (const Action &Each : Code.Actions)
      for (const Node *Leaf : leavesOf(Each.Paths))
        Note(Leaf->Source);
    for (const Stmt *S : Code.Statements)
      forEachStmt(S, [&](const Stmt *Part) {
        if (isa<Expr>(Part))
          Note(Part);
      });
    std::string All;
    unsigned Done = Whole.Begin;
    for (const Span Each : Copied) {
      All += Text.commentsIn({Done, Each.Begin});
      Done = std::max(Done, Each.End);
    }
    return All + Text.commentsIn({Done, Whole.End});
  }

  /// Whether more statements, and declarations, can go where this one is.
  bool hasRoom(const Stmt *S) const {
    const Stmt *Block = Around.parentOf(S);
    return isa<CompoundStmt>(Block) && !Around.hasGoto() &&
           !isa_and_nonnull<SwitchStmt>(Around.parentOf(Block));
  }

  Edit inPlace(const std::string &Lines) {
    if (hasRoom(&Root) || isa<DeclStmt>(Root))
      return Text.replace(Whole, Text.placed(Lines, Whole.Begin));
    // The closing brace of a batch's loop is another edit.
    const Stmt *Parent = Around.parentOf(&Root);
    if (bodyOf(Parent) ||
        (isa<IfStmt>(Parent) && cast<IfStmt>(Parent)->getThen() == &Root))
      return Text.replaceWithBlock(Whole, Lines);
    return Text.replace(Whole, Text.placed(Text.block("", Lines), Whole.Begin));
  }

  /// Where the comments start that are directly above a statement.
  unsigned withComments(unsigned Begin) const {
    const StringRef Margin = Text.marginAt(Begin);
    while (Begin == Text.startOfLine(Begin) + Margin.size() &&
           Begin > Margin.size()) {
      const unsigned Above = Text.startOfLine(Text.startOfLine(Begin) - 1);
      if (!Text[{Above, Begin}].starts_with(Margin.str() + "//") ||
          Text[{Above, Begin}].contains("*/"))
        break;
      Begin = Above + Margin.size();
    }
    return Begin;
  }

  void surround(const Batch &Made, std::vector<Edit> &Edits) {
    const std::optional<Span> Loop = Text.statement(Made.Loop);
    if (!Loop || Made.Loop->getBeginLoc().isMacroID() ||
        !Text.directiveBefore(Loop->Begin).empty() ||
        isa<AttributedStmt>(Around.parentOf(Made.Loop))) {
      Out.refuse(Made.Loop, "nothing can go directly before this loop");
      return;
    }
    const bool NeedsBraces = !hasRoom(Made.Loop);
    const unsigned End =
        NeedsBraces ? Loop->End : Text.commentAfter(Loop->End).End;
    const unsigned Begin =
        NeedsBraces ? Loop->Begin : withComments(Loop->Begin);
    Edits.push_back(Text.replace(
        {Begin, Begin},
        Text.placed((NeedsBraces ? "{\n" : "") + Made.Opening + "\n",
                    Loop->Begin) +
            Text.marginAt(Loop->Begin).str()));
    Edits.push_back(Text.replace(
        {End, End},
        Text.placed("\n" + Made.Closing + (NeedsBraces ? "\n}" : ""),
                    Loop->Begin)));
  }

  Fix commonTo(const Straightener &Body) {
    const bool OnlyTests = llvm::all_of(Code.Actions, [](const Action &Each) {
      return Each.Kind == Action::Ask || Each.Kind == Action::Keep;
    });
    Fix Made{.Title = OnlyTests ? "make one test of all the condition"
                      : !Body.Batches.empty()
                          ? "collect the elements in a buffer without a branch"
                      : Body.Choose.MadeTable ? "look the value up in a table"
                      : Body.UsesDummy ? "store to the real slot or to a dummy"
                                       : "compute the result without a branch",
             .Justification =
                 "what now runs on every path cannot fault or overflow, "
                 "and touches no memory that the original left alone",
             .BranchFree = true};
    for (const Batch &Each : Body.Batches) {
      surround(Each, Made.Edits);
      if (Each.IsGuarded) {
        Made.Level = Safety::Guarded;
        Made.Justification = "the elements are appended one by one if the loop "
                             "may read what it appends";
      }
    }
    const Stmt *Loop = Around.loopAround(&Root);
    if (Body.SplitsProduct ||
        (Unit.FusesFreely && (Body.Spec.ComputesFloats || Out.SelectsFloats) &&
         multipliesFloats(Loop ? Loop : Around.Function.getBody()))) {
      Made.Level = Safety::Assumed;
      Made.Assumptions = {"fp-contraction"};
      Made.Justification =
          "the compiler may fuse other multiplications and additions than "
          "before, which changes the last bits; -ffp-contract=off rules that "
          "out";
    }
    return Made;
  }

  const Region &Code;
  const Surroundings &Around;
  const UnitContext &Unit;
  const Stmt &Root;
  Script Out;
  SourceText &Text;
  Span Whole;
};

} // namespace

Flattened flatten(const Region &Code, const Surroundings &Around,
                  const UnitContext &Unit, std::string Suffix) {
  if (Code.Obstacle)
    return {{}, Code.Obstacle};
  return Writer(Code, Around, Unit, std::move(Suffix)).run();
}

} // namespace tma::selects
