// The iterations keep their order and the body its text; only the name of each
// accumulator changes. Where the number of iterations is known ahead, they run
// in blocks, which compilers turn into vector code:
//
//   for (auto blocks = n / 8; blocks > 0; --blocks)
//     for (int lane = 0; lane < 8; ++lane, ++i)
//       sum_parts[lane] += a[i];
//
// In any other loop, the parts change places before each iteration.
//
// A polynomial has one part for each block. The block maps h to h * scale +
// part, whatever h is, so only that last step waits for the block before.
#include "rules/analysis/arithmetic/Lanes.h"

#include "rules/analysis/arithmetic/Course.h"
#include "rules/analysis/arithmetic/Helpers.h"
#include "rules/analysis/rewrite/Bodies.h"
#include "rules/analysis/rewrite/Headers.h"

using namespace clang;
using llvm::Error;
using llvm::formatv;
using llvm::StringRef;

namespace tma::arithmetic {
namespace {

constexpr unsigned RotatingLanes = 4;

/// An accumulator, and how the new code names it.
struct Part {
  const Accumulator &Of;
  std::string Target, Type, Name, Scale;
  /// Not a plain local variable: writing it could fault or be seen.
  bool IsShared = false;
  bool IsConditional = false;
};

class Splitter {
public:
  Splitter(const HotLoop &Loop, unsigned Lanes, bool Unrolls)
      : Loop(Loop), Nest(Loop.Nest), AST(Loop.AST), Source(Loop.Where.Node),
        Change(Nest), Text(Change.Text), Spell(Nest, Text), Lanes(Lanes),
        Unrolls(Unrolls) {}

  llvm::Expected<Fix> run(llvm::ArrayRef<Accumulator> All) {
    if (Error Refused = checkForm())
      return Refused;
    const std::optional<Course> Counted = courseOf(Loop, Change, Lanes);
    if (!Counted)
      Lanes = RotatingLanes;
    Lane = fresh("lane");
    for (const Accumulator &A : All)
      if (Error Refused = add(A, Counted.has_value()))
        return Refused;
    llvm::Expected<Guard> Test = Change.guard();
    if (!Test)
      return Test.takeError();
    const std::string Code = Counted ? inBlocks(*Counted, *Test) : rotating();
    if (Spell.hasFailed())
      return refuseMacro(Nest, Source);
    Loop.replace(Change, Code, Names);
    describe(*Test);
    return Change.Result;
  }

private:
  std::string fresh(const llvm::Twine &Stem) {
    return Names.emplace_back(
        Text.freshName(Stem.str(), scopeOf(Loop.Where, Text)));
  }

  Error checkForm() {
    if (Error Refused = Change.checkText())
      return Refused;
    if (isa<DoStmt>(Source))
      return Nest.refuse(Source, "only 'for' and 'while' loops are rewritten");
    if (Source->getBeginLoc().isMacroID() || !Text.header(Source) ||
        !Text.statement(bodyOf(Source)))
      return refuseMacro(Nest, Source);
    if (!AST.getLangOpts().C99 && !AST.getLangOpts().CPlusPlus)
      return Nest.refuse(Source, "the edit needs C99");
    const Stmt *Jump = nullptr;
    forEachStmt(Source, [&](const Stmt *S) {
      const Stmt *Around = S;
      while (Around && Around != Source && !isa<SwitchStmt>(Around))
        Around = Loop.Parents.getParent(Around);
      if (isa<GotoStmt, IndirectGotoStmt, LabelStmt, AsmStmt>(S) ||
          (isa<SwitchCase>(S) && Around == Source))
        Jump = S;
    });
    return Jump ? Nest.refuse(Jump, "control may pass here without going "
                                    "through the start or the end of the loop")
                : Error::success();
  }

  /// Whether only its own name leads to it, and no handler could see it.
  bool isPrivate(const Accumulator &A) const {
    const VarDecl *Var = variableOf(A.Target);
    bool Catches = false;
    forEachStmt(Loop.Where.Function->getBody(), [&](const Stmt *S) {
      Catches |= isa<CXXTryStmt>(S) &&
                 isWithin(Source->getBeginLoc(), S, AST.getSourceManager());
    });
    return Var && Loop.Vars.isLocal(Var) && Loop.Vars.isUnaliased(Var) &&
           !Catches;
  }

  /// Nothing else in the loop may touch it.
  Error isolate(Part &P) {
    if (Error Refused = checkMovable(Nest, Change.Needs))
      return Refused;
    const auto IsAtMention = [&](const Access &A) {
      const auto *E = dyn_cast<Expr>(A.Source);
      return E && llvm::is_contained(P.Of.Mentions, E->IgnoreParenImpCasts());
    };
    const auto Write =
        llvm::find_if(Change.Accesses, [&](const PlacedAccess &A) {
          return A.What.Writes && IsAtMention(A.What);
        });
    if (Write == Change.Accesses.end() || Write->What.Where.varies() ||
        (!variableOf(P.Of.Target) && !Loop.holdsStill(P.Of.Target)))
      return Nest.refuse(P.Of.Target,
                         "this may not be the same object in every iteration");
    const Access &Own = Write->What;
    if (P.IsConditional && P.Of.isExtreme() && Own.Where.mayBeInvalid())
      return Nest.refuse(P.Of.Target,
                         "the edit would read this where the loop may not");
    Dependences Depends(Nest, Change.Needs);
    // Not Change.Accesses, which has only one of several equal reads.
    for (const Node &N : Nest.nodes())
      for (const Access &Other : N.Does.Accesses) {
        if (IsAtMention(Other) && Other.Where == Own.Where)
          continue;
        const Relation Between = Nest.Aliases.relate(Own.Where, Other.Where);
        if (Between.isOneArray() &&
            Depends.mayMeet(Own, Other, Between.SharedSteps))
          return Nest.refuse(Other.Source, quoted(Other, Nest) + " may use '" +
                                               P.Target +
                                               "' before it is complete");
        if ((Between.Kind == Relation::SameRows &&
             !Change.Apart->separateRows(Own.Where, Other.Where)) ||
            (Between.Kind == Relation::MayOverlap &&
             !Change.Apart->separate(Between.First, Between.Second)))
          Change.Agreed.Untestable = {&Own, &Other};
      }
    Change.HasFallback = !Change.Needs.conditions().empty() ||
                         !Change.Needs.rowLengths().empty();
    return Error::success();
  }

  Error add(const Accumulator &A, bool IsCounted) {
    const std::optional<Span> Written = Text.spanOf(A.Target->getSourceRange());
    if (!Written)
      return refuseMacro(Nest, A.Target);
    const bool IsPolynomial = A.Kind == Accumulator::Polynomial;
    const std::string Stem = nameFor(A.Target, "total");
    Part &P = Parts.emplace_back(
        Part{.Of = A,
             .Target = Text.code(*Written),
             .Type = typeOf(A, Text[*Written]),
             .Name = fresh(Stem + (IsPolynomial ? "_part" : "_parts")),
             .Scale = IsPolynomial ? fresh(Stem + "_scale") : "",
             .IsShared = !isPrivate(A),
             .IsConditional = !llvm::all_of(A.Updates, [&](const Stmt *S) {
               return Loop.alwaysRuns(S);
             })});
    if (Error Refused = P.IsShared ? isolate(P) : Error::success())
      return Refused;
    if (!IsCounted && (IsPolynomial || P.IsShared))
      return Nest.refuse(
          Source, "the number of iterations is not known when the loop starts" +
                      std::string(P.IsShared ? ", and '" + P.Target +
                                                   "' is no local variable"
                                             : ""));
    if (IsPolynomial &&
        (P.IsConditional || llvm::any_of(A.Factors, [&](const auto &By) {
           return By.Named && !Loop.holdsStill(By.Named);
         })))
      return Nest.refuse(A.Updates.front(),
                         "the factor is not the same in every iteration");

    size_t Unrenamed =
        llvm::count_if(Text.identifiersIn(Change.Whole), [&](Span Word) {
          return Text[Word] == P.Target &&
                 !Text[{0, Word.Begin}].rtrim().ends_with(".") &&
                 !Text[{0, Word.Begin}].rtrim().ends_with("->");
        });
    const std::string New =
        IsPolynomial ? P.Name : P.Name + "[" + (IsCounted ? Lane : "0") + "]";
    for (const Expr *Mention : A.Mentions) {
      const std::optional<Span> At = Text.spanOf(Mention->getSourceRange());
      if (!At)
        return refuseMacro(Nest, Mention);
      if (Renames.emplace(*At, New).second && Unrenamed > 0)
        --Unrenamed;
    }
    if (Unrenamed > 0)
      return Nest.refuse(Source, "a macro names '" + P.Target +
                                     "' but drops it in this build");
    if (A.isFloating() && !Rounded)
      Rounded = &P;
    return Error::success();
  }

  /// In words that stay right when a typedef or a template's argument changes.
  std::string typeOf(const Accumulator &A, StringRef Target) const {
    const VarDecl *Var = variableOf(A.Target);
    if (A.partType(AST) != A.type())
      return A.partType(AST).getAsString();
    if (Var && Loop.Vars.isLocal(Var) && !Var->getType()->isReferenceType() &&
        !Var->getType()->getContainedAutoType())
      return Spell.typeOf(*Var);
    if (AST.getLangOpts().CPlusPlus11 &&
        !isa<BuiltinType>(A.Target->getType()) &&
        !AST.isPromotableIntegerType(A.type()))
      return formatv("decltype(+{0})", Target);
    return (AST.getLangOpts().CPlusPlus
                ? A.type()
                : A.Target->getType().getUnqualifiedType())
        .getAsString();
  }

  std::string overLanes(llvm::ArrayRef<std::string> Lines) const {
    const std::string Head =
        formatv("for (int {0} = 0; {0} < {1}; ++{0})", Lane, Lanes);
    return Lines.size() == 1 ? Head + "\n" + Text.indented(Lines.front())
                             : Text.block(Head, llvm::join(Lines, "\n"));
  }

  /// `Target = Target Rest`, in the unsigned type if the target has another.
  std::string assignWrapping(const Part &P, StringRef Rest) const {
    if (P.Of.partType(AST) == P.Of.type())
      return formatv("{0} = {0} {1};", P.Target, Rest);
    return formatv("{0} = {1};", P.Target,
                   Spell.cast(P.Of.type().getAsString(),
                              Spell.cast(P.Type, P.Target) + " " + Rest.str()));
  }

  std::string merged(const Part &P) const {
    const std::string Own = P.Name + "[" + Lane + "]";
    const bool IsSum = P.Of.Kind == Accumulator::Sum;
    if (P.Of.isExtreme())
      return formatv("if ({0} {1} {2})\n{3}", Own,
                     P.Of.Kind == Accumulator::Least ? "<" : ">", P.Target,
                     Text.indented(P.Target + " = " + Own + ";"));
    const std::string Update =
        P.Of.partType(AST) == P.Of.type()
            ? P.Target + (IsSum ? " += " : " *= ") + Own + ";"
            : assignWrapping(P, "* " + Own);
    return P.IsShared && P.IsConditional
               ? formatv("if ({0} != {1})\n{2}", Own, IsSum ? 0 : 1,
                         Text.indented(Update))
               : Update;
  }

  /// Puts the declarations of the parts ahead of \p Code, and their merging
  /// behind it.
  std::string withParts(StringRef Code) const {
    std::vector<std::string> Lines, Starts, Merges;
    for (const Part &P : Parts) {
      if (P.Of.Kind == Accumulator::Polynomial)
        continue;
      Lines.push_back(formatv("{0} {1}[{2}] = {3};", P.Type, P.Name, Lanes,
                              AST.getLangOpts().CPlusPlus ? "{}" : "{0}"));
      if (P.Of.Kind != Accumulator::Sum)
        Starts.push_back(formatv("{0}[{1}] = {2};", P.Name, Lane,
                                 P.Of.isExtreme() ? P.Target : "1"));
      Merges.push_back(merged(P));
    }
    if (!Starts.empty())
      Lines.push_back(overLanes(Starts));
    Lines.push_back(Code.str());
    if (!Merges.empty())
      Lines.push_back(overLanes(Merges));
    return llvm::join(Lines, "\n");
  }

  std::string inBlocks(const Course &Counted, Guard &Test) {
    std::string Before, After;
    std::string Body = Counted.Element + statementsOf(*Source, Text, Renames);
    for (const Part &P : Parts) {
      if (P.Of.Kind != Accumulator::Polynomial)
        continue;
      Before += formatv("{0} {1} = 0, {2} = 1;\n", P.Type, P.Name, P.Scale);
      for (const auto &[Number, Named] : P.Of.Factors)
        Body += formatv(
            "\n{0} *= {1};", P.Scale,
            Named ? Spell.operand(Named)
                  : llvm::utostr(Number & llvm::maxUIntN(AST.getIntWidth(
                                              P.Of.partType(AST)))) +
                        "U");
      After += "\n" + assignWrapping(P, "* " + P.Scale + " + " + P.Name);
    }
    const std::string Blocks = fresh("blocks");
    const std::string Count = formatv(
        "{0} {1} = {2};", AST.getLangOpts().CPlusPlus11 ? "auto" : "long",
        Blocks, Counted.Blocks);
    const std::string Block =
        Before +
        (Unrolls ? formatv("#pragma GCC unroll {0}\n", Lanes).str() : "") +
        Text.block(formatv("for (int {0} = 0; {0} < {1}; ++{0}, {2})", Lane,
                           Lanes, Counted.Step)
                       .str(),
                   Body) +
        After;
    // An empty loop does not touch its accumulators, which need not exist.
    const bool MustRun = llvm::any_of(Parts, std::mem_fn(&Part::IsShared));
    std::string Code = withParts(Text.block(
        formatv("for ({0} {1} > 0; --{1})", MustRun ? ";" : Count, Blocks)
            .str(),
        Block));
    if (MustRun)
      Code = Count + "\n" + Text.ifElse(Blocks + " > 0", Code, "");
    if (!Test.isEmpty())
      Code = Test.around(Code, "");

    llvm::append_range(Names, Counted.Names);
    std::vector<std::string> Lines = Counted.Start;
    Lines.insert(Lines.begin(), reason());
    llvm::append_values(Lines, Code, Counted.Rest);
    return llvm::join(Lines, "\n");
  }

  std::string rotating() {
    std::string Turn;
    for (const Part &P : Parts) {
      const std::string Oldest = fresh(nameFor(P.Of.Target, "total") + "_last");
      Turn += formatv("const {0} {1} = {2}[{3}];\n", P.Type, Oldest, P.Name,
                      Lanes - 1);
      for (unsigned To = Lanes - 1; To > 0; --To)
        Turn += formatv("{0}[{1}] = {0}[{2}];\n", P.Name, To, To - 1);
      Turn += formatv("{0}[0] = {1};\n", P.Name, Oldest);
    }
    return reason() + "\n" +
           withParts(Text.block(Text.code(*Text.header(Source)),
                                Turn + statementsOf(*Source, Text, Renames)));
  }

  std::string reason() const {
    return Text.comment("Partial results do not have to wait for each other.");
  }

  void describe(const Guard &Test) {
    Fix &Result = Change.Result;
    Result.Title =
        formatv("split {0} into {1} parts",
                llvm::join(llvm::map_range(Parts,
                                           [](const Part &P) {
                                             return "'" + P.Target + "'";
                                           }),
                           ", "),
                Lanes);
    if (Result.Assumptions.empty() && Test.isEmpty())
      Result.Justification = Rounded
                                 ? ""
                                 : "integers that wrap give the same result "
                                   "in any order, and so do their extremes";
    if (!Rounded)
      return;
    // Whoever accepts another order accepts other last bits.
    std::erase(Result.Assumptions, "fp-contraction");
    Result.Assumptions.insert(Result.Assumptions.begin(), "reassociation");
    Result.Level = Safety::Assumed;
    Result.Justification =
        whyItRounds(Rounded->Of, "'" + Rounded->Target + "'") +
        (Result.Justification.empty() ? "" : "; " + Result.Justification);
  }

  const HotLoop &Loop;
  const LoopNest &Nest;
  const ASTContext &AST;
  const Stmt *Source;
  NestEdit Change;
  SourceText &Text;
  Speller Spell;
  unsigned Lanes;
  const bool Unrolls;
  std::string Lane;
  std::deque<Part> Parts;
  const Part *Rounded = nullptr;
  Touchups Renames;
  std::vector<std::string> Names;
};

} // namespace

llvm::Expected<Fix> splitIntoLanes(const HotLoop &Loop,
                                   llvm::ArrayRef<Accumulator> All,
                                   unsigned Lanes, bool Unrolls) {
  return Splitter(Loop, Lanes, Unrolls).run(All);
}

} // namespace tma::arithmetic
