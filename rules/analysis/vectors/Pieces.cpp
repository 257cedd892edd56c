#include "rules/analysis/vectors/Pieces.h"

#include "rules/analysis/vectors/Callees.h"

using namespace clang;
using llvm::StringRef;

namespace tma::analysis {
namespace {

constexpr size_t MaxCopies = 6;

std::vector<const Stmt *> statementsOf(const Stmt *S) {
  if (const auto *Block = dyn_cast_or_null<CompoundStmt>(S))
    return {Block->body_begin(), Block->body_end()};
  return S ? std::vector{S} : std::vector<const Stmt *>();
}

bool hasJump(const Stmt *Root) {
  bool Found = false;
  forEachStmt(Root, [&](const Stmt *S) {
    Found |= isa<BreakStmt, SwitchCase, LabelStmt>(S);
  });
  return Found;
}

} // namespace

const Expr *Pieces::unswitch() {
  const auto IsFixed = [&](const Expr *Test) {
    return Text.spanOf(Test->getSourceRange()) && Hoisted.isFixed(Test) &&
           !Test->isEvaluatable(Edit.Nest.AST);
  };
  const auto IsPlain = [&](const Stmt *S) {
    return Text.statement(S) && !hasJump(S);
  };
  for (const Node *Child : Loop.Children) {
    if (!Text.statement(Child->Source))
      continue;
    if (const auto *If = dyn_cast<IfStmt>(Child->Source)) {
      size_t Copies = 1;
      bool Fits = true;
      for (const Stmt *Rest = If;
           const auto *Next = dyn_cast_or_null<IfStmt>(Rest);
           Rest = Next->getElse(), ++Copies)
        Fits &= !Next->getInit() && !Next->getConditionVariable() &&
                !Next->isConstexpr() && Next->getCond() &&
                IsFixed(Next->getCond()) &&
                llvm::all_of(statementsOf(Next->getThen()), IsPlain) &&
                llvm::all_of(statementsOf(Next->getElse()), IsPlain);
      if (!Fits || Copies > MaxCopies)
        continue;
      Choice = If;
      return If->getCond();
    }
    const auto *Switch = dyn_cast<SwitchStmt>(Child->Source);
    if (!Switch || Switch->getInit() || Switch->getConditionVariable() ||
        !IsFixed(Switch->getCond()))
      continue;
    // Each case must end in a break, and a default there must be.
    bool IsOpen = false, Fits = true, HasDefault = false;
    for (const Stmt *S : statementsOf(Switch->getBody())) {
      if (isa<SwitchCase>(S)) {
        Fits &= !std::exchange(IsOpen, true);
        Cases.emplace_back();
      }
      for (; const auto *Label = dyn_cast<SwitchCase>(S);
           S = Label->getSubStmt()) {
        const auto Own =
            Text.spanOf({Label->getBeginLoc(), Label->getColonLoc()});
        Fits &= Own.has_value();
        Cases.back().first += Text.code(Own.value_or(Span{})) + "\n";
        HasDefault |= isa<DefaultStmt>(Label);
      }
      for (const Stmt *Part : statementsOf(S)) {
        Fits &= IsOpen && (isa<BreakStmt>(Part) || IsPlain(Part));
        IsOpen &= !isa<BreakStmt>(Part);
        if (IsOpen)
          Cases.back().second.push_back(Part);
      }
    }
    // Without a default, another value still runs the rest of the body.
    if (!HasDefault)
      Cases.emplace_back("default:\n", std::vector<const Stmt *>());
    if (Fits && Cases.size() <= MaxCopies) {
      Choice = Switch;
      return Switch->getCond();
    }
    Cases.clear();
  }
  return nullptr;
}

bool Pieces::splitAt(const Polynomial &Pivot) {
  const auto &For = *cast<ForStmt>(Loop.Source);
  const std::optional<Span> Test = Text.spanOf(For.getCond()->getSourceRange());
  if (!Test || !Text.header(&For) || For.getBeginLoc().isMacroID() ||
      !Text.statement(For.getInit()))
    return false;
  const Polynomial Counter = Polynomial::of(Loop.Loop->Counter);
  Speller Spell(Edit.Nest, Text);
  const auto Until = [&](const Polynomial &Limit) {
    const Conjunction Running =
        Loop.When.Domain + Conjunction{Counter - Loop.Loop->Start, Limit};
    const bool IsWithin = llvm::all_of(Loop.Loop->Bounds, [&](const auto &B) {
      return Edit.Nest.solver().implies(Running, B);
    });
    return (IsWithin ? "" : Text.code(*Test, Hoisted.Changes) + " && ") +
           Spell.test(Limit, Loop.Loop->Counter);
  };
  if (Edit.Nest.solver().mayHold({Pivot - Loop.Loop->Start - 1}))
    Before = Until(Pivot - Counter - 1);
  At = Until(Pivot - Counter);
  if (Spell.hasFailed())
    At.clear();
  return !At.empty();
}

bool Pieces::takesPragma() const {
  // GCC warns of a pragma on a loop whose test takes more than a comparison.
  const auto *For = dyn_cast<ForStmt>(Loop.Source);
  bool IsSimple =
      Text.statement(Loop.Source) && For && !StringRef(Before).contains("&&");
  forEachStmt(For ? For->getCond() : nullptr, [&](const Stmt *S) {
    const auto *Binary = dyn_cast<BinaryOperator>(S);
    const auto Own = Text.spanOf(S->getSourceRange());
    IsSimple &= !isa<ConditionalOperator, ExprWithCleanups>(S) &&
                !(Binary && Binary->isLogicalOp()) &&
                !(isa<CallExpr>(S) && !(Own && Hoisted.Changes.contains(*Own)));
  });
  return IsSimple;
}

std::string Pieces::loops(const Touchups &Changes) const {
  const Span Whole = *Text.statement(Loop.Source);
  if (At.empty())
    return Pragma + Text.code(Whole, Changes);
  const auto &For = *cast<ForStmt>(Loop.Source);
  const Span Init = *Text.statement(For.getInit());
  const Span Test = *Text.spanOf(For.getCond()->getSourceRange());
  const auto Piece = [&](StringRef Limit) {
    const std::string Head =
        (Text[{Whole.Begin, Init.Begin}] + "; ").str() +
        (Limit.empty() ? Text.code(Test, Changes) : Limit.str());
    return Head + Text.code({Test.End, Whole.End}, Changes);
  };
  return Text.code(Init, Changes) + "\n" +
         (Before.empty() ? "" : Pragma + Piece(Before) + "\n") + Piece(At) +
         "\n" + Pragma + Piece("");
}

std::string Pieces::loopsWith(llvm::ArrayRef<const Stmt *> Arm) const {
  Touchups Changes = Hoisted.Changes;
  // A variable that only the other arms use would draw a warning.
  std::vector<const Stmt *> Kept = Arm;
  const auto IsUnused = [&](const Decl *D) {
    return isa<VarDecl>(D) &&
           llvm::none_of(Kept, [&](const Stmt *S) { return countUses(D, S); });
  };
  for (const Node *Child : llvm::reverse(Loop.Children)) {
    const auto *Declaration = dyn_cast<DeclStmt>(Child->Source);
    if (Declaration && Text.statement(Declaration) &&
        llvm::all_of(Declaration->decls(), IsUnused) &&
        llvm::none_of(Child->Does.Accesses, std::mem_fn(&Access::Writes)) &&
        llvm::none_of(inlinableInto(Declaration).Parts, assignmentTarget))
      for (const tma::Edit &Cut : Text.remove(*Declaration, IsUnused))
        replace(Changes, Cut);
    else if (Child->Source != Choice)
      Kept.push_back(Child->Source);
  }
  if (Kept.empty() && !Loop.Loop->CounterIsReadLater)
    return "";

  std::vector<std::string> Lines;
  for (const Stmt *S : Arm)
    Lines.push_back(Text.code(*Text.statement(S), Hoisted.Changes));
  std::string Code = llvm::join(Lines, "\n");
  const bool IsBody = Choice == Loop.Loop->Body;
  if (llvm::any_of(Arm, llvm::IsaPred<DeclStmt>) || (IsBody && Arm.size() != 1))
    Code = Text.block("", Code);
  Span Old = *Text.statement(Choice);
  // With no statement left, its line goes too.
  if (const StringRef After = Text[{Old.End, UINT_MAX}].split('\n').first;
      Code.empty() && After.trim().empty() &&
      Text[{Text.startOfLine(Old.Begin), Old.Begin}].trim().empty())
    Old = {Text.startOfLine(Old.Begin),
           Old.End + static_cast<unsigned>(After.size()) + 1};
  replace(Changes, Text.replace(Old, Text.placed(Code, Old.Begin)));
  return loops(Changes);
}

std::string Pieces::branches(const IfStmt &If) const {
  const auto *Next = dyn_cast_or_null<IfStmt>(If.getElse());
  std::string First = Text.ifElse(
      Text.code(*Text.spanOf(If.getCond()->getSourceRange()), Hoisted.Changes),
      loopsWith(statementsOf(If.getThen())),
      Next ? "" : loopsWith(statementsOf(If.getElse())));
  if (!Next)
    return First;
  return First + (StringRef(First).contains(")\n{") ? "\nelse " : " else ") +
         branches(*Next);
}

std::string Pieces::code() const {
  if (!Choice)
    return At.empty() && Pragma.empty() ? "" : loops(Hoisted.Changes);
  if (const auto *If = dyn_cast<IfStmt>(Choice))
    return branches(*If);
  std::vector<std::string> Arms;
  for (const auto &[Labels, Statements] : Cases) {
    const std::string Code = loopsWith(Statements);
    if (!Code.empty() || Labels != "default:\n" ||
        !cast<SwitchStmt>(Choice)->isAllEnumCasesCovered())
      Arms.push_back(Text.block(StringRef(Labels).rtrim(),
                                Code + (Code.empty() ? "break;" : "\nbreak;")));
  }
  const Expr *Test = cast<SwitchStmt>(Choice)->getCond();
  return Text.block(
      "switch (" +
          Text.code(*Text.spanOf(Test->getSourceRange()), Hoisted.Changes) +
          ")",
      llvm::join(Arms, "\n"));
}

} // namespace tma::analysis
