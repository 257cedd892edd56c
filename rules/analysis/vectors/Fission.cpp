#include "rules/analysis/vectors/Fission.h"

#include "rules/analysis/nest/Names.h"
#include "rules/analysis/rewrite/Comments.h"
#include "rules/analysis/rewrite/Headers.h"
#include "rules/analysis/vectors/Callees.h"
#include "rules/analysis/vectors/Lanes.h"

#include "clang/Basic/TargetInfo.h"

using namespace clang;
using llvm::formatv;

namespace tma::analysis {
namespace {

// Short enough that a core overlaps the halves of neighbouring blocks.
constexpr unsigned BlockLength = 32;
// Less arithmetic than this hides behind the serial part as it is.
constexpr unsigned WorthSplitting = 6;

unsigned weightOf(const Stmt *Code) {
  unsigned Weight = 0;
  for (const Stmt *S : inlinableInto(Code).Parts)
    if (const auto *Binary = dyn_cast<BinaryOperator>(S);
        Binary && Binary->getType()->isArithmeticType() &&
        Binary->getOpcode() != BO_Assign)
      Weight +=
          Binary->getOpcode() == BO_Div && Binary->getType()->isFloatingType()
              ? 4
              : 1;
  return Weight;
}

class Splitter {
public:
  Splitter(NestEdit &Edit, Hoisting &Hoisted)
      : Edit(Edit), Nest(Edit.Nest), Root(Edit.Root), Loop(*Root.Loop),
        Text(Edit.Text), Spell(Nest, Text), Hoisted(Hoisted),
        Side(lanesOf(Nest, Root, Edit.Needs)), Changes(Hoisted.Changes) {}

  llvm::Expected<Fission> run() {
    if (llvm::Error Refused = checkSeparable(Nest, Text, Edit.Whole))
      return Refused;
    if (Side.Pivot || Loop.Breaks || Loop.Continues || !findCut() ||
        !writeHeaders() || !carryOver())
      return Nest.refuse(Root.Source, "the loop cannot be split");
    const auto Half = [&](llvm::ArrayRef<const Node *> Statements,
                          std::vector<std::string> Lines,
                          llvm::ArrayRef<std::string> Last) {
      for (const Node *N : Statements) {
        if (Hoisted.Dropped.contains(N->Source))
          continue;
        const Span Own = *Text.statement(N->Source);
        const unsigned End =
            std::min(Text.commentAfter(Own.End).End, Edit.Whole.End);
        Lines.push_back(
            Text.code({commentsAbove(Text, Own.Begin).Begin, End}, Changes));
      }
      llvm::append_range(Lines, Last);
      return Text.block(Inner, llvm::join(Lines, "\n"));
    };
    Buffers.push_back(Half(front(), Opening, Stores));
    Buffers.push_back(Half(back(), Loads, {}));
    return Fission{Text.block(Outer, llvm::join(Buffers, "\n")),
                   Side.Follows ? Side.Follows : Side.Rounds};
  }

private:
  llvm::ArrayRef<const Node *> front() const {
    return llvm::ArrayRef(Root.Children).take_front(Cut);
  }
  llvm::ArrayRef<const Node *> back() const {
    return llvm::ArrayRef(Root.Children).drop_front(Cut);
  }
  static size_t usesOf(const VarDecl *Var, llvm::ArrayRef<const Node *> Half) {
    return llvm::count_if(
        Half, [&](const Node *N) { return countUses(Var, N->Source) != 0; });
  }

  /// The heaviest part of a serial statement that could be computed ahead.
  void findTerm(const Node &In, const Stmt *S) {
    const auto *E = dyn_cast_or_null<Expr>(S);
    const auto Seen = In.Does.Evaluated.find(E);
    const auto IsFree = [&](const Access &A) {
      return !A.Writes && !Side.Serial.contains(&A);
    };
    const std::vector<const VarDecl *> Assigned = assignedIn(In.Source);
    const auto IsTied = [&](const Stmt *Part) {
      const auto *Use = dyn_cast<DeclRefExpr>(Part);
      const auto *Call = dyn_cast<CallExpr>(Part);
      return (assignmentTarget(Part) && E->HasSideEffects(Nest.AST)) ||
             (Call && !Call->getDirectCallee()) ||
             (Use && (llvm::is_contained(Assigned, variableOf(Use)) ||
                      isWithin(Use->getDecl()->getLocation(), In.Source,
                               Nest.AST.getSourceManager())));
    };
    if (E && E->isPRValue() && E->getType()->isArithmeticType() &&
        Seen != In.Does.Evaluated.end() && !Seen->second.When.IsConditional &&
        Seen->second.When.Loops.size() == 1 && E->getBeginLoc().isFileID() &&
        E->getEndLoc().isFileID() &&
        llvm::all_of(llvm::ArrayRef(In.Does.Accesses)
                         .take_front(Seen->second.EndAccess)
                         .drop_front(Seen->second.FirstAccess),
                     IsFree) &&
        llvm::none_of(inlinableInto(E).Parts, IsTied)) {
      if (!Term || weightOf(E) > weightOf(Term))
        Term = E;
    } else if (S) {
      for (const Stmt *Child : S->children())
        findTerm(In, Child);
    }
  }

  /// One half is free of all that passes from iteration to iteration, so the
  /// two can only meet within an iteration, where they keep their order.
  bool findCut() {
    const auto IsSerial = [&](const Node *N) {
      return llvm::any_of(accessesIn(Nest, *N), [&](const Access *A) {
        return Side.Serial.contains(A);
      });
    };
    const llvm::ArrayRef All(Root.Children);
    const size_t Before = All.take_until(IsSerial).size();
    const size_t After =
        llvm::find_if(llvm::reverse(All), IsSerial) - All.rbegin();
    if (Before == All.size() ||
        llvm::any_of(Root.Does.Accesses,
                     [&](const Access &A) { return Side.Serial.contains(&A); }))
      return false;
    // With FMA, a product that is stored is no longer fused with its sum. And
    // the type of a term in a template could not be written.
    if (!All[Before]->Loop && !Nest.AST.getTargetInfo().hasFeature("fma") &&
        !Nest.Where.Function->isTemplateInstantiation())
      findTerm(*All[Before], All[Before]->Source);
    if (Term && weightOf(Term) < 2)
      Term = nullptr;
    const auto Weight = [](llvm::ArrayRef<const Node *> Half) {
      unsigned Sum = 0;
      for (const Node *N : Half)
        Sum += weightOf(N->Source);
      return Sum;
    };
    const unsigned Ahead =
        Weight(All.take_front(Before)) + (Term ? weightOf(Term) : 0);
    const unsigned Behind = Weight(All.take_back(After));
    Cut = Ahead >= Behind ? Before : All.size() - After;
    Term = Ahead >= Behind ? Term : nullptr;
    return std::max(Ahead, Behind) >= WorthSplitting;
  }

  bool writeHeaders() {
    const auto *For = dyn_cast<ForStmt>(Root.Source);
    const auto *Range = dyn_cast<CXXForRangeStmt>(Root.Source);
    const auto *Test =
        For ? dyn_cast<BinaryOperator>(For->getCond()->IgnoreParens())
            : nullptr;
    const Expr *Source = For ? counterOf(*For).second : Range->getRangeInit();
    const std::optional<Span> Given = Text.spanOf(Source->getSourceRange());
    if (!Given || Loop.Increment != 1 || Loop.CounterIsReadLater ||
        !Nest.solver().implies({}, Loop.Start) ||
        (For ? !Test || Test->getOpcode() != BO_LT ||
                   variableOf(Test->getLHS()) != Loop.Variable ||
                   countUses(Loop.Variable, Test->getRHS()) != 0 ||
                   Nest.AST.isPromotableIntegerType(Loop.Counter->Type) ||
                   (isa<DeclStmt>(For->getInit()) &&
                    !cast<DeclStmt>(For->getInit())->isSingleDecl())
             : !Source->isLValue() || !Hoisted.isFixed(Source) ||
                   !Source->getType()->isRecordType()))
      return false;
    const std::string Index =
        For ? Loop.Counter->Name : unusedName("index", Nest.Where, Text);
    const std::string First = unusedName("block", Nest.Where, Text);
    const std::string End = unusedName("block_end", Nest.Where, Text);
    const std::string Type = For ? Spell.typeOf(*Loop.Variable) : "std::size_t";
    const std::string Limit = For ? Spell.operand(Test->getRHS(), Changes)
                                  : Spell.operand(Source) + ".size()";
    Outer = formatv("for ({0} {1} = {2}, {3}; {1} < {4}; {1} = {3})", Type,
                    First, For ? Text.code(*Given, Changes) : "0", End, Limit);
    Buffers.push_back(formatv("{0} = {1} - {2} < {3} ? {1} : {2} + {3};", End,
                              Limit, First, BlockLength));
    Inner = For ? headerWith(Loop, First, Index + " < " + End, Text, Spell)
                : formatv("for ({0} {1} = {2}; {1} < {3}; ++{1})", Type, Index,
                          First, End)
                      .str();
    Slot = "[" + Index + " - " + First + "]";
    if (Range) {
      const auto Declared = Text.spanOf(
          {Loop.Variable->getBeginLoc(), Loop.Variable->getLocation()});
      if (!Declared)
        return false;
      Element = Text.code(*Declared) + " = " + Spell.operand(Source) + "[" +
                Index + "];";
    }
    return !Spell.hasFailed() &&
           (Nest.AST.getLangOpts().CPlusPlus || Nest.AST.getLangOpts().C99);
  }

  std::string addBuffer(llvm::StringRef Type, llvm::StringRef Stem,
                        llvm::StringRef Value) {
    const std::string Name = unusedName(Stem, Nest.Where, Text);
    Buffers.push_back(formatv("{0} {1}[{2}];", Type, Name, BlockLength));
    Stores.push_back(Name + Slot + " = " + Value.str() + ";");
    return Name + Slot;
  }

  /// Hands the second half what the first one has computed for it.
  bool carryOver() {
    if (llvm::any_of(Root.Temporaries, [&](const VarDecl *Var) {
          return usesOf(Var, back()) != 0 &&
                 (Term || usesOf(Var, front()) != 0);
        }))
      return false;
    const auto IsInBack = [&](const VarDecl *Var) {
      size_t Uses = 0;
      for (const Node *N : back())
        Uses += countUses(Var, N->Source);
      return Uses > (Term ? countUses(Var, Term) : 0);
    };
    std::vector<const VarDecl *> Declared;
    if (const VarDecl *Each = Loop.Variable; !Element.empty()) {
      if (usesOf(Each, front()) != 0 || (Term && countUses(Each, Term) != 0))
        Opening.push_back(Element);
      if (Each->getType()->isReferenceType() || Opening.empty()) {
        if (IsInBack(Each))
          Loads.push_back(Element);
        if (!Each->getType()->isReferenceType() &&
            !Root.Does.Accesses.empty() &&
            Nest.Known.isWritten(Root.Does.Accesses.back().Where))
          return false;
      } else {
        Declared.push_back(Each);
      }
    }
    for (const Node *N : front())
      if (!Hoisted.Dropped.contains(N->Source))
        llvm::append_range(Declared, declaredBy(N->Source));
    for (const VarDecl *Var : Declared) {
      if (Var && !IsInBack(Var))
        continue;
      if (!Var || !Var->getType()->isArithmeticType() ||
          !isRegister(Place::of(Var), Nest.Vars) ||
          (Nest.Where.Function->isTemplateInstantiation() &&
           Var->getType()->getContainedAutoType()))
        return false;
      const std::string Type = Spell.typeOf(*Var);
      const std::string Name = Var->getNameAsString();
      Loads.push_back(formatv("{0}{1} {2} = {3};",
                              Var->getType().isConstQualified() ? "const " : "",
                              Type, Name,
                              addBuffer(Type, Name + "_block", Name)));
    }
    if (!Term)
      return true;
    const Span Old = *Text.spanOf(Term->getSourceRange());
    replace(Changes,
            Text.replace(
                Old, addBuffer(plain(Term->getType())
                                   .getAsString(Nest.AST.getPrintingPolicy()),
                               "terms", Text.code(Old, Changes))));
    return true;
  }

  NestEdit &Edit;
  const LoopNest &Nest;
  const Node &Root;
  const CountedLoop &Loop;
  SourceText &Text;
  Speller Spell;
  Hoisting &Hoisted;
  const Lanes Side;
  Touchups Changes;

  /// The first statement of the second half, and a part of it that is not.
  size_t Cut = 0;
  const Expr *Term = nullptr;
  std::string Outer, Inner, Slot;
  /// For a range-based loop, the declaration of its element.
  std::string Element;
  std::vector<std::string> Buffers, Opening, Stores, Loads;
};

} // namespace

llvm::Expected<Fission> splitAroundSerialPart(NestEdit &Edit,
                                              Hoisting &Hoisted) {
  return Splitter(Edit, Hoisted).run();
}

} // namespace tma::analysis
