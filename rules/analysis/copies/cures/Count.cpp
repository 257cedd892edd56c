// A count is a sum of products. Each loop multiplies the terms of its body by
// its trips, or, if they depend on the loop's variable, sums them in a loop of
// their own.
//
// A count that the program may not reach is allowed only if it is the size of
// something that exists: `n` may come from a damaged file, or be 10^12 in a
// search that stops early.
#include "rules/analysis/copies/cures/Count.h"

#include "rules/analysis/copies/cures/Trips.h"
#include "rules/analysis/effects/Syntax.h"

using namespace clang;
using tma::arrays::bare;

namespace tma::copies {
namespace {

struct Term {
  int64_t Times = 1;
  /// From the outermost loop inwards.
  std::vector<Factor> Factors;
  bool IsSure = true;
};
using Terms = std::vector<Term>;

std::string spell(const Terms &Sum) {
  llvm::MapVector<std::string, int64_t, std::map<std::string, unsigned>> Alike;
  for (const Term &Each : Sum)
    Alike[llvm::join(
        llvm::map_range(Each.Factors, std::mem_fn(&Factor::Operand)), " * ")] +=
        Each.Times;
  if (Sum.size() == 1 && Sum[0].Times == 1 && Sum[0].Factors.size() == 1)
    return Sum[0].Factors[0].Plain;
  std::vector<std::string> Parts;
  for (const auto &[Product, Times] : Alike)
    if (!Product.empty())
      Parts.push_back(Times == 1 ? Product
                                 : llvm::itostr(Times) + " * " + Product);
  if (Alike.contains("") || Parts.empty())
    Parts.push_back(llvm::itostr(Alike.lookup("")));
  return llvm::join(Parts, " + ");
}

class Counter : TripCounter {
public:
  Counter(const Addition &Each, const Stmt &Top, Cure &C)
      : TripCounter(C, Top, Each.Container),
        Done(effectsBesidesGrowth(Top, C.Facts)),
        Bytes(isUnordered(Each.type())
                  ? sizeof(void *)
                  : bytesOf(memberType(Each.type(), "value_type"))) {}

  std::optional<Count> run() {
    const Terms Sum = countIn(&Top);
    if (C.Text.blocker() || Sum.empty())
      return std::nullopt;
    Result.IsBound = llvm::none_of(Sum, std::mem_fn(&Term::IsSure));
    if (Result.IsBound && isRisky(Target)) {
      C.refuse(Target, "this may not be valid where nothing is added to it");
      return std::nullopt;
    }
    Result.Number = spell(Sum);
    Result.Guards = guardsOf(Sum, isRisky(Target));
    return Result;
  }

private:
  Terms unknown(const Stmt *At, const llvm::Twine &Why) {
    C.refuse(At, Why);
    return {};
  }

  /// What comes later may be evaluated only if the loops before it run.
  static std::vector<std::string> guardsOf(const Terms &Sum, bool IsFollowed) {
    std::vector<std::string> Guards;
    for (const Term &Each : Sum)
      for (const auto &[Index, F] : llvm::enumerate(Each.Factors)) {
        const bool Shields =
            IsFollowed ||
            llvm::any_of(llvm::drop_begin(Each.Factors, Index + 1),
                         [](const Factor &Later) {
                           return llvm::any_of(Later.Sources, isRisky);
                         });
        if ((F.NeedsGuard || Shields) && !F.Guard.empty() &&
            !llvm::is_contained(Guards, F.Guard))
          Guards.push_back(F.Guard);
      }
    return Guards;
  }

  /// Whether \p S runs in each iteration that \p Body starts.
  bool alwaysRuns(const Stmt *S, const Stmt *Body) const {
    for (const Stmt *Outer; S != Body; S = Outer) {
      Outer = Code.parentOf(S);
      const auto *Logic = dyn_cast<BinaryOperator>(Outer);
      const auto *Block = dyn_cast<CompoundStmt>(Outer);
      const bool Chooses =
          isa<IfStmt, SwitchStmt, AbstractConditionalOperator>(Outer) ||
          (Logic && Logic->isLogicalOp());
      if (Chooses ? S != Code.childrenOf(Outer).front()
                  : !isa<Expr, DeclStmt, CompoundStmt>(Outer))
        return false;
      if (Block &&
          std::any_of(Block->body_begin(), llvm::find(Block->body(), S),
                      [&](const Stmt *Earlier) {
                        return jumpsOut<ContinueStmt>(Earlier);
                      }))
        return false;
    }
    return true;
  }

  /// Whether a `break` or a `continue` in \p Root is for a loop around it.
  template <typename Jump> bool jumpsOut(const Stmt *Root) const {
    if (analysis::bodyOf(Root) ||
        (std::is_same_v<Jump, BreakStmt> && isa<SwitchStmt>(Root)))
      return false;
    return isa<Jump>(Root) ||
           llvm::any_of(Code.childrenOf(Root),
                        [&](const Stmt *S) { return jumpsOut<Jump>(S); });
  }

  /// How many dimensions a subscript can cover. None if it may wrap around.
  unsigned rankOf(const Expr *Subscript) const {
    int Rank = 0;
    Code.forEach(Subscript, [&](const Stmt *S) {
      const auto *Binary = dyn_cast<BinaryOperator>(S);
      const std::optional<Call> Made = Call::of(S);
      if (isa<ArraySubscriptExpr>(S) ||
          (Binary && Binary->getOpcode() == BO_Mul) ||
          (Made && Made->is({"[]"}) && !isMap(objectType(*Made))))
        ++Rank;
      else if (Made || isa<ConditionalOperator>(S) ||
               (Binary && !Binary->isAdditiveOp()))
        Rank = INT_MIN;
    });
    return std::max(Rank, 0);
  }

  void findWitness(Factor &Trips, const VarDecl *Var, const Stmt *Body) const {
    Code.forEach(Body, [&](const Stmt *S) {
      const auto *E = dyn_cast<Expr>(S);
      if (isa<ArraySubscriptExpr, CXXOperatorCallExpr>(S) && rankOf(E) > 0 &&
          analysis::countUses(Var, S) > 0 && alwaysRuns(S, Body) &&
          bytesOf(E->getType()) > Trips.Bytes)
        std::tie(Trips.Bytes, Trips.Witness) =
            std::pair(bytesOf(E->getType()), E);
    });
  }

  Terms addedBy(const Addition &Each, const Stmt *At) {
    const Call &Made = Each.Made;
    const llvm::ArrayRef<const Expr *> Given =
        llvm::ArrayRef(Made.Arguments).take_front(Made.written());
    const auto Of = [&](const std::optional<Factor> &Size, bool IsSure = true) {
      return Size ? Terms{{1, {*Size}, IsSure}}
                  : unknown(At, "how much this adds is not known beforehand");
    };
    if (Made.Object != Each.Container) {
      const auto *Named =
          Made.Object ? dyn_cast<DeclRefExpr>(bare(Made.Object)) : nullptr;
      const std::string Name =
          Named ? Named->getDecl()->getNameAsString() : Made.Name;
      const bool IsSure = llvm::is_contained(
          {"copy", "move", "transform", "reverse_copy", "merge", "partial_sum"},
          Name);
      if (Name.ends_with("_n"))
        return C.Facts.effectsOf(At).Failure ? Of({})
                                             : Of(distance(nullptr, Given[1]));
      const std::optional<Factor> Size = isHandle(Given[0]->getType())
                                             ? sizeOf(Given[0], Given[1])
                                             : sizeOf(Given[0]);
      Terms Sum = Of(Size, IsSure && !C.Facts.effectsOf(At).Failure);
      if (Size && !Sum[0].IsSure && Bytes > MaxExcess * Size->Bytes)
        return Of({});
      if (Name == "merge" && Given.size() >= 5)
        llvm::append_range(Sum, Of(sizeOf(Given[2], Given[3])));
      return Sum;
    }
    if (isUnordered(Each.type()))
      return {{.IsSure = false}};
    if (Made.is({"insert"}))
      return Given.size() == 2 && !isHandle(Given[1]->getType()) ? Terms(1)
             : Given.size() == 3 ? Of(sizeOf(Given[1], Given[2]))
                                 : Of({});
    if (!Made.is({"+=", "append"}) || Given[0]->getType()->isAnyCharacterType())
      return Terms(1);
    if (Given.size() == 2 && Given[0]->getType()->isIntegerType())
      return Of(distance(nullptr, Given[0]));
    if (const auto *Literal = dyn_cast<StringLiteral>(bare(Given[0]));
        Literal && Given.size() == 1)
      return {{Literal->getLength()}};
    return Of(Given.size() == 1 && !Given[0]->getType()->isPointerType()
                  ? sizeOf(Given[0])
                  : std::nullopt);
  }

  static Terms doubted(Terms Sum) {
    for (Term &Each : Sum)
      Each.IsSure = false;
    return Sum;
  }

  Terms countIn(const Stmt *S) {
    if (!S)
      return {};
    if (analysis::bodyOf(S))
      return countOfLoop(*S);
    if (const auto *If = dyn_cast<IfStmt>(S)) {
      Terms Sum = countIn(If->getCond());
      const Terms Then = countIn(If->getThen()), Else = countIn(If->getElse());
      const bool AreEqual = spell(Then) == spell(Else) &&
                            llvm::all_of(Else, std::mem_fn(&Term::IsSure));
      llvm::append_range(
          Sum,
          AreEqual ? Then : doubted(Then.size() < Else.size() ? Else : Then));
      return Sum;
    }
    Terms Sum;
    for (const Stmt *Child : Code.childrenOf(S))
      llvm::append_range(Sum, alwaysRuns(Child, S) ? countIn(Child)
                                                   : doubted(countIn(Child)));
    if (isa<SwitchStmt>(S) && Sum.size() > 1)
      Sum.resize(1);
    if (const std::optional<Addition> Each = Addition::at(*S);
        Each && areAlike(Each->Container, Target, AST))
      llvm::append_range(Sum, addedBy(*Each, S));
    return Sum;
  }

  Terms countOfLoop(const Stmt &Loop) {
    const Stmt *Body = analysis::bodyOf(&Loop);
    Terms Sum = countIn(Body);
    if (Sum.empty())
      return Sum;
    bool Leaves = jumpsOut<BreakStmt>(Body) || C.Facts.effectsOf(Body).Failure;
    Code.forEach(
        Body, [&](const Stmt *S) { Leaves |= isa<ReturnStmt, GotoStmt>(S); });
    const auto *Range = dyn_cast<CXXForRangeStmt>(&Loop);

    const VarDecl *Var = Range ? Range->getLoopVariable() : nullptr;
    std::optional<Factor> Trips = !Range ? tripsOf(Loop, Var, Leaves)
                                  : Range->getInit()
                                      ? std::nullopt
                                      : sizeOf(Range->getRangeInit());
    if (!Trips || !llvm::all_of(Trips->Sources, [&](const Expr *Source) {
          return Range ? C.Facts.effectsOf(Source).Writes.empty()
                       : isSteady(Source, &Loop, Done, C.Facts);
        }))
      return unknown(&Loop,
                     "the number of iterations is not known before the loop");
    Leaves |= isa<WhileStmt>(Loop) && jumpsOut<ContinueStmt>(Body);
    if (!Range && !Leaves)
      findWitness(*Trips, Var, Body);

    // Beside what is sure, a few more elements do no harm.
    const bool HasSure = llvm::any_of(Sum, std::mem_fn(&Term::IsSure));
    std::erase_if(Sum, [&](const Term &Each) {
      return HasSure && !Each.IsSure && !Each.Factors.empty();
    });
    const bool IsSure = HasSure && !Leaves;
    const auto Varies = [&](const Term &Each, const VarDecl *But) {
      return llvm::any_of(Each.Factors, [&](const Factor &F) {
        return !llvm::all_of(F.Sources, [&](const Expr *Source) {
          return isSteady(Source, &Loop, Done, C.Facts, But);
        });
      });
    };
    if (llvm::any_of(Sum,
                     [&](const Term &Each) { return Varies(Each, nullptr); })) {
      const bool CanSum = &Loop == &Top && C.Facts.isDeclaredIn(Var, &Loop) &&
                          llvm::none_of(Sum, [&](const Term &Each) {
                            return Varies(Each, Var) ||
                                   (!IsSure && (!(Range || Trips->Bytes > 0) ||
                                                !isHarmless(Each)));
                          });
      return CanSum ? summed(Loop, *Var, Sum, IsSure)
                    : unknown(&Loop, "how much each iteration adds is not "
                                     "known before the loop");
    }
    for (Term &Each : Sum) {
      const Expr *Witness =
          Each.Factors.size() == 1 ? Each.Factors[0].Witness : nullptr;
      const bool IsCovered =
          Each.Factors.empty() ? Each.Times * Bytes <= MaxExcess * Trips->Bytes
                               : !Leaves && Witness && rankOf(Witness) > 1 &&
                                     analysis::countUses(Var, Witness) > 0;
      if (!IsSure && !IsCovered)
        return unknown(
            &Loop,
            "the loop may add far fewer elements than it has iterations, "
            "so a count of those could be huge; an estimate would do");
      Each.Factors.insert(Each.Factors.begin(), *Trips);
      Each.IsSure = IsSure;
    }
    return Sum;
  }

  /// Whether it may be counted even if the program never comes to it.
  bool isHarmless(const Term &Each) const {
    return Each.Factors.empty() ||
           (Each.Factors.size() == 1 &&
            llvm::none_of(Each.Factors[0].Sources, isRisky) &&
            Each.Times * Bytes <= MaxExcess * Each.Factors[0].Bytes);
  }

  Terms summed(const Stmt &Loop, const VarDecl &Var, const Terms &Sum,
               bool IsSure) {
    analysis::SourceText Style = arrays::styleAround(&Loop, Code);
    const auto Header = Style.header(&Loop);
    const auto All = C.regionOf(Code.functionOf(&Loop)->getSourceRange(), AST);
    if (!Header || !All)
      return unknown(&Loop, "a macro hides the loop");
    std::string Stem = "total";
    if (const auto *Named = dyn_cast<DeclRefExpr>(bare(Target)))
      Stem = Named->getDecl()->getNameAsString() + "_size";
    else if (const auto *Member = dyn_cast<MemberExpr>(bare(Target)))
      Stem = Member->getMemberDecl()->getName().rtrim('_').str() + "_size";
    const std::string Total = Style.freshName(Stem, All->Where);
    std::string Add = Total + " += " + spell(Sum) + ";";
    if (const auto Guards = guardsOf(Sum, false); !Guards.empty())
      Add = "if (" + llvm::join(Guards, " && ") + ")\n" + Style.indented(Add);
    const auto *Range = dyn_cast<CXXForRangeStmt>(&Loop);
    Result.Preparation = "std::size_t " + Total + " = 0;\n" +
                         (Range ? "for (const auto &" + spelled(Var) + " : " +
                                      textOf(Range->getRangeInit()) + ")"
                                : Style.code(*Header)) +
                         "\n" + Style.indented(Add) + "\n";
    C.NeedsPlan = true;
    return {{1, {{Total, Total, Total + " > 0"}}, IsSure}};
  }

  const Effects Done;
  /// Of one element.
  const int64_t Bytes;
  Count Result;
};

} // namespace

std::optional<Count> countOf(const Addition &Each, const Stmt &Top, Cure &C) {
  return Counter(Each, Top, C).run();
}

} // namespace tma::copies
