// Where a reciprocal is computed depends on what is known of the divisor:
//
//   it provably holds still       once, ahead of the loop
//   it is in the loop's own text  whenever it differs from the last one
//   it is in a callee             each time, for the compiler to move out of
//   the
//                                 loop; or whenever it differs from the last
//                                 one
//
// Only the first rests on a proof. The others evaluate the divisor just where
// the original does, and so are right whatever it turns out to be.
#include "rules/analysis/arithmetic/Undivide.h"

#include "rules/advice/Locations.h"
#include "rules/analysis/arithmetic/Helpers.h"
#include "rules/analysis/arithmetic/Operands.h"
#include "rules/analysis/rewrite/Bodies.h"

#include "clang/AST/ASTLambda.h"
#include "clang/Basic/TargetInfo.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"

using namespace clang;
using llvm::formatv;
using llvm::StringRef;

namespace tma::arithmetic {
namespace {

/// A handler could find a remembered reciprocal half written.
bool handlesSignals(const ASTContext &AST) {
  return llvm::any_of(std::array{"signal", "sigaction"}, [&](StringRef Name) {
    const auto Known = AST.Idents.find(Name);
    return Known != AST.Idents.end() &&
           llvm::any_of(AST.getTranslationUnitDecl()->lookup(Known->getValue()),
                        [](const Decl *D) { return D->isUsed(); });
  });
}

/// The start of the file that holds its text.
SourceLocation startOf(const FunctionDecl &Function) {
  const SourceManager &SM = Function.getASTContext().getSourceManager();
  return SM.getLocForStartOfFile(
      SM.getFileID(SM.getExpansionLoc(Function.getBody()->getBeginLoc())));
}

void forget(Touchups &Changes, Span Within) {
  std::erase_if(Changes, [&](const auto &Old) {
    return Within.Begin <= Old.first.Begin && Old.first.End <= Within.End;
  });
}

class Undivider {
public:
  Undivider(const HotLoop *Loop, const Recipe &How, const ASTContext &AST)
      : Loop(Loop), How(How), AST(AST), IsCxx(AST.getLangOpts().CPlusPlus) {
    if (!Loop)
      return;
    Change.emplace(Loop->Nest);
    // Under a pragma, iterations may run side by side.
    CanDeclare = !llvm::errorToBool(Change->checkText());
  }

  llvm::Expected<Fix> run(llvm::ArrayRef<Division> All) {
    for (const Division &D : All)
      rewrite(D);
    if (Divisors.empty())
      return llvm::make_error<Refusal>(
          noteAt(All.front().Op->getSourceRange(), Obstacle, AST));
    if (!Ahead.empty()) {
      Touchups &Changes = Rewritten[startOf(*Loop->Where.Function)];
      Loop->replace(*Change,
                    llvm::join(llvm::make_second_range(Ahead), "\n") + "\n" +
                        Change->Text.code(Change->Whole, Changes),
                    Names);
      llvm::append_range(Result.Edits, Change->Result.Edits);
      forget(Changes, Change->Whole);
    }
    for (const auto &[File, Changes] : Rewritten)
      for (const auto &[At, New] : Changes)
        Result.Edits.push_back(SourceText(AST, File).replace(At, New));
    Result.Title = llvm::join(Ways, " and ") + " instead of dividing by " +
                   llvm::join(Divisors, ", ");
    Result.Justification = llvm::join(Reasons, "; ");
    return Result;
  }

private:
  using Words = llvm::SetVector<std::string, std::vector<std::string>,
                                std::set<std::string>>;
  /// A division and its text, with the changes to its operands.
  struct Written {
    const Division &D;
    std::string Dividend, Divisor;
    bool IsOwn;
  };

  void rewrite(const Division &D) {
    const SourceText Text(AST, *D.In->getBody());
    const auto Whole = Text.spanOf(D.Op->getSourceRange());
    const auto Left = Text.spanOf(D.Op->getLHS()->getSourceRange());
    const auto Right = Text.spanOf(D.divisor()->getSourceRange());
    const bool IsOwn = Loop && D.In == Loop->Where.Function;
    const bool Assigns = D.Op->isAssignmentOp();
    Obstacle = "this is part of a macro, whose text cannot be edited here";
    if (!Whole || !Left || !Right || Left->End > Right->Begin ||
        !Text[{Left->End, Right->Begin}].contains(D.Op->getOpcodeStr()) ||
        Text[*Whole].contains('#'))
      return;
    Obstacle = "the left side would be evaluated twice";
    if (Assigns && !(isRepeatable(*D.Op->getLHS(), *D.In) &&
                     isRepeatable(*D.divisor(), *D.In)))
      return;
    Obstacle = "the helper that it takes does not suit this function or this "
               "version of the language";
    if (IsCxx ? !AST.getLangOpts().CPlusPlus11 ||
                    (D.In->isConstexpr() && !AST.getLangOpts().CPlusPlus14)
              : !AST.getLangOpts().C99 ||
                    (!D.In->isStatic() && D.In->isInlined()))
      return;
    // A macro may use its argument twice, and a template its text.
    if (!Seen.insert(
                 AST.getSourceManager().getSpellingLoc(D.Op->getOperatorLoc()))
             .second)
      return;

    Touchups &Changes = Rewritten[startOf(*D.In)];
    const Written W{D, Text.touchedUp(*Left, Changes), Text[*Right].str(),
                    IsOwn};
    Obstacle = "no faster form gives the same result";
    const std::string New = D.isFloating()             ? inverted(W)
                            : How.Wraps && D.mayWrap() ? wrapped(W)
                            : D.LooksSteady            ? byReciprocal(W)
                                                       : "";
    if (New.empty())
      return;
    forget(Changes, *Whole);
    Changes[*Whole] = !Assigns ? New
                      : ParentMap(D.In->getBody()).isConsumedExpr(D.Op)
                          ? "(" + W.Dividend + " = " + New + ")"
                          : W.Dividend + " = " + New;
    Divisors.insert("'" + unwrapped(W.Divisor, W.D.divisor()) + "'");
  }

  /// Without parentheses, for a place where an argument goes.
  static std::string unwrapped(StringRef Code, const Expr *E) {
    const auto *Parens = dyn_cast<ParenExpr>(E->IgnoreImpCasts());
    const auto *Inner =
        Parens ? dyn_cast<BinaryOperator>(Parens->getSubExpr()) : nullptr;
    return (Inner && !Inner->isCommaOp() && Code.starts_with("(") &&
                    Parens->getLParen().isFileID()
                ? Code.drop_front().drop_back().trim()
                : Code)
        .str();
  }

  std::string call(const Written &W, const Operation &Helper) {
    return formatv("{0}({1}, {2})",
                   provide(Helper, W.D, !W.IsOwn, Result.Edits),
                   unwrapped(W.Dividend, W.D.Op->getLHS()),
                   unwrapped(W.Divisor, W.D.divisor()));
  }

  std::string wrapped(const Written &W) {
    const Division &D = W.D;
    Ways.insert("wrap around");
    const auto IsPlain = [&](const Expr *E) {
      return plain(E->IgnoreImpCasts()->getType()) == D.type();
    };
    if (W.IsOwn && IsPlain(D.Op->getLHS()) && IsPlain(D.divisor()) &&
        !D.Op->isAssignmentOp() && isRepeatable(*D.Op, *D.In) &&
        isDividendAtMost(D, *Loop, 2, 1)) {
      Reasons.insert("the loop's bounds keep the sum below twice the divisor");
      const std::string X = unwrapped(W.Dividend, D.Op->getLHS());
      return formatv("({0} < {1} ? {0} : {2})", X, W.Divisor,
                     isDividendAtMost(D, *Loop, 1, 0) ? "0"
                                                      : X + " - " + W.Divisor);
    }
    Reasons.insert("a sum of twice the divisor or more is still divided");
    const bool IsSigned = D.type()->isSignedIntegerType();
    constexpr StringRef Purpose =
        "Gives x % d, without dividing if x is less than 2 * d.";
    // Whether a step passes the end is easy to predict; for a sum it is not.
    if (D.stepsAround())
      return call(
          W,
          {"step_around", Purpose.str(),
           std::string(IsSigned ? "if (x < 0 || d < 0)\n    return x % d;\n  "
                                : "") +
               "return x < d ? x : x - d < d ? x - d : x % d;"});
    return call(
        W,
        {"wrap_around", Purpose.str(),
         IsSigned ? "if (x >= d && d > 0)\n    x -= d;\n"
                    "  return 0 <= x && x < d ? x : x % d;"
                  : "if (x >= d)\n    x -= d;\n  return x < d ? x : x % d;"});
  }

  /// The divisor as it can be computed ahead of the loop; empty if it cannot.
  std::string early(const Written &W) const {
    const std::optional<std::string> Test =
        W.IsOwn && CanDeclare ? testToComputeAhead(W.D, *Loop, Change->Text)
                              : std::nullopt;
    return !Test           ? ""
           : Test->empty() ? unwrapped(W.Divisor, W.D.divisor())
                           : *Test + " ? " + W.Divisor + " : 1";
  }

  /// The name of a variable ahead of the loop; one for equal declarations.
  std::string declare(StringRef Type, const llvm::Twine &Stem, StringRef Value,
                      StringRef Divisor) {
    const std::string Key = (Type + " " + Value + " " + Divisor).str();
    const auto [Entry, IsNew] = Ahead.try_emplace(Key);
    if (IsNew) {
      Names.push_back(Change->Text.freshName(
          Stem.str(), scopeOf(Loop->Where, Change->Text)));
      Entry->second = formatv("{0} {1} = {2};", Type, Names.back(), Value);
    }
    return Names[Entry - Ahead.begin()];
  }

  std::string byReciprocal(const Written &W) {
    const Division &D = W.D;
    if (!AST.getTargetInfo().hasInt128Type())
      return "";
    Ways.insert("multiply by a reciprocal");
    Reasons.insert("the integer reciprocal gives the exact result for all "
                   "operands");
    const std::string Early = early(W), Stem = nameFor(D.divisor(), "divisor");
    const Reciprocal By(D.type(), How.For, *D.In, Result.Edits);
    if (W.IsOwn && CanDeclare) {
      const std::string Type = IsCxx ? "auto" : By.type();
      const std::string Kept =
          Early.empty()
              ? declare(Type, "by_" + Stem, By.of("1"), W.Divisor)
              : declare("const " + Type, "by_" + Stem, By.of(Early), W.Divisor);
      return By.divide(
          IsCxx ? W.Dividend : unwrapped(W.Dividend, D.Op->getLHS()),
          Early.empty() ? By.of(unwrapped(W.Divisor, D.divisor()), Kept) : Kept,
          D.isRemainder());
    }
    const std::string Verb = D.isRemainder() ? "modulo" : "divide";
    // A lambda counts as constexpr if it can, whether or not it has to.
    const bool IsConstexpr =
        D.In->isConstexpr() && (Loop || !isLambdaCallOperator(D.In));
    if (!How.Remembers || IsConstexpr || handlesSignals(AST))
      return call(
          W, {"fast_" + Verb,
              "Once this is inlined, a loop computes the reciprocal only once.",
              "return " + By.divide("x", By.of("d"), D.isRemainder()) + ";",
              By.type()});
    // Another unit may install a handler, which could tear the kept value.
    assume("no-signal-reentry");
    Reasons.insert("no signal handler gets to this division");
    return call(
        W,
        {Verb + (D.isRemainder() ? "_" : "_by_") + Stem,
         "Keeps the reciprocal of the last divisor. Not for signal handlers.",
         formatv("static {0} {1} last{2};\n  return {3};",
                 IsCxx ? "thread_local" : "__thread", By.type(),
                 IsCxx ? "(0)" : "",
                 By.divide("x", By.of("d", "last"), D.isRemainder()))
             .str(),
         By.type(), IsCxx ? "inline" : "INLINE"});
  }

  void assume(const std::string &Name) {
    Result.Level = Safety::Assumed;
    if (!llvm::is_contained(Result.Assumptions, Name))
      Result.Assumptions.push_back(Name);
  }

  std::string inverted(const Written &W) {
    const Division &D = W.D;
    const Expr *Bare = D.divisor()->IgnoreParenImpCasts();
    const std::string Early = early(W), Stem = nameFor(Bare, "divisor");
    const bool IsExact = How.InvertsFloats == Recipe::IfExact;
    if (How.InvertsFloats == Recipe::Never ||
        (IsExact &&
         (Early != W.Divisor || !Bare->getType()->isIntegerType() ||
          Loop->Nest.FusesFreely || !isRepeatable(*D.Op->getLHS(), *D.In))))
      return "";
    Ways.insert("multiply by a reciprocal");
    Result.Level = std::max(Result.Level, Safety::Guarded);
    if (!IsExact)
      assume("reciprocal");
    Reasons.insert(IsExact ? "the reciprocal is used only if the divisor is a "
                             "power of two, and so is exact"
                           : "x * (1 / d) may differ from x / d in its last "
                             "bit, and by more if 1 / d is out of range");
    if (Early.empty())
      return call(W, {"times_inverse",
                      "Once this is inlined, a loop computes 1 / d only once.",
                      "return x * (1 / d);"});
    const Speller Spell(Loop->Nest, Change->Text);
    const std::string Type = D.type().getAsString();
    const std::string Inverse = declare(
        IsCxx ? "const auto" : "const " + Type, "inverse_" + Stem,
        "1 / " + (plain(Bare->getType()) != D.type() ? Spell.cast(Type, Early)
                  : Early == W.Divisor               ? Early
                                                     : "(" + Early + ")"),
        W.Divisor);
    if (!IsExact)
      return W.Dividend + " * " + Inverse;
    const std::string Flag = declare(
        IsCxx ? "const bool" : "const int", Stem + "_is_power_of_two",
        formatv("{0} > 0 && ({0} & ({0} - 1)) == 0", Early).str(), W.Divisor);
    return formatv("({0} ? {1} * {2} : {1} / {3})", Flag, W.Dividend, Inverse,
                   W.Divisor);
  }

  const HotLoop *Loop;
  const Recipe &How;
  const ASTContext &AST;
  const bool IsCxx;
  std::optional<NestEdit> Change;
  bool CanDeclare = false;

  /// By the start of their file.
  llvm::MapVector<SourceLocation, Touchups> Rewritten;
  llvm::DenseSet<SourceLocation> Seen;
  /// The declarations that go ahead of the loop, and their names.
  llvm::MapVector<std::string, std::string, std::map<std::string, unsigned>>
      Ahead;
  std::vector<std::string> Names;
  Words Ways, Divisors, Reasons;
  std::string Obstacle;
  Fix Result;
};

} // namespace

llvm::Expected<Fix> undivide(llvm::ArrayRef<Division> All, const HotLoop *Loop,
                             const Recipe &How) {
  return Undivider(Loop, How, All.front().In->getASTContext()).run(All);
}

} // namespace tma::arithmetic
