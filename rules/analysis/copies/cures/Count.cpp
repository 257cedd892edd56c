// A count is a sum of products. Each loop multiplies the terms of its body by
// its trips, or, if they depend on the loop's variable, sums them in a loop of
// their own.
//
// A count that the program may not reach is allowed only if it is the size of
// something that exists: `n` may come from a damaged file, or be 10^12 in a
// search that stops early.
#include "rules/analysis/copies/cures/Count.h"

#include "rules/analysis/columns/Text.h"
#include "rules/analysis/effects/Syntax.h"

using namespace clang;
using tma::arrays::bare;

namespace tma::copies {
namespace {

/// So many bytes may be reserved in vain for each that the input has,
constexpr int64_t MaxExcess = 4;
/// and so many whatever the input.
constexpr int64_t SmallBytes = 1 << 20;
/// A loop that starts this near to zero is counted from there.
constexpr int64_t NearZero = 16;

struct Factor {
  /// As it is written, and as an operand of type size_t.
  std::string Plain, Operand;
  /// That it is positive. Only a signed one must be tested.
  std::string Guard;
  bool NeedsGuard = false;
  llvm::SmallVector<const Expr *, 2> Sources;
  /// The memory that is known to exist for each unit of it.
  int64_t Bytes = 0;
  /// The subscript that shows as much, if one does.
  const Expr *Witness = nullptr;
};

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

std::string asSize(const std::string &Text) {
  return "static_cast<std::size_t>(" + Text + ")";
}

/// The container of which \p E is the begin(), the end() or the size().
const Expr *ownerOf(const Expr *E,
                    std::initializer_list<llvm::StringRef> Names) {
  const std::optional<Call> Made =
      Call::of(bare(E->IgnoreUnlessSpelledInSource()));
  if (!Made || !Made->is(Names))
    return nullptr;
  return Made->Object              ? Made->Object
         : Made->Arguments.empty() ? nullptr
                                   : Made->Arguments.front();
}

class Counter {
public:
  Counter(const Addition &Each, const Stmt &Top, Cure &C)
      : C(C), Code(C.Code), AST(Code.contextOf(&Top)), Top(Top),
        Target(Each.Container), Done(effectsBesidesGrowth(Top, C.Facts)),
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
  int64_t bytesOf(QualType Type) const {
    return Type.isNull() || Type->isIncompleteType()
               ? 0
               : AST.getTypeSizeInChars(Type).getQuantity();
  }

  std::optional<int64_t> valueOf(const Expr *E) const {
    Expr::EvalResult Value;
    return E->EvaluateAsInt(Value, AST) ? Value.Val.getInt().tryExtValue()
                                        : std::nullopt;
  }

  std::string textOf(const Expr *E) {
    const auto Text = C.regionOf(E);
    return Text ? Text->text().str() : "";
  }
  std::string operandOf(const Expr *E) {
    return arrays::isTight(E) ? textOf(E) : "(" + textOf(E) + ")";
  }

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

  std::optional<Factor> sizeOf(const Expr *Range) {
    Range = Range->IgnoreParenImpCasts();
    const QualType Type = Range->getType()->isPointerType()
                              ? Range->getType()->getPointeeType()
                              : Range->getType();
    if (const ConstantArrayType *Array = AST.getAsConstantArrayType(Type)) {
      const std::string Size =
          "std::size_t{" + llvm::utostr(Array->getZExtSize()) + "}";
      return Factor{.Plain = llvm::utostr(Array->getZExtSize()),
                    .Operand = Size,
                    .Bytes = bytesOf(Array->getElementType())};
    }
    const llvm::StringRef Name = libraryName(Type);
    const bool HasSize = (isContainer(Type) && Name != "forward_list") ||
                         Name == "span" || Name == "basic_string_view";
    if (!HasSize || isa<MaterializeTemporaryExpr>(Range) ||
        (!Range->isLValue() && !Range->getType()->isPointerType()) ||
        areAlike(Range, Target, AST))
      return std::nullopt;
    const std::string Access = accessTo(Range, C);
    return Factor{Access + "size()",
                  Access + "size()",
                  "!" + Access + "empty()",
                  false,
                  {Range},
                  bytesOf(memberType(Type, "value_type"))};
  }

  std::optional<Factor> sizeOf(const Expr *Begin, const Expr *End) {
    const Expr *First =
        ownerOf(Begin, {"begin", "cbegin", "rbegin", "crbegin"});
    const Expr *Last = ownerOf(End, {"end", "cend", "rend", "crend"});
    return First && Last && areAlike(First, Last, AST) ? sizeOf(First)
                                                       : std::nullopt;
  }

  /// A name that the loops themselves give to a bound stands for that.
  const Expr *resolved(const Expr *E) const {
    const VarDecl *Var = analysis::variableOf(E);
    const bool IsName =
        C.Facts.isDeclaredIn(Var, &Top) &&
        isa<DeclStmt>(C.Facts.statementOf(Var)) && Var->hasInit() &&
        !C.Facts.usesOf(*Var).Write &&
        (!Var->getType()->isIntegerType() ||
         AST.hasSameUnqualifiedType(
             Var->getType(), Var->getInit()->IgnoreImpCasts()->getType()) ||
         ownerOf(Var->getInit()->IgnoreParenCasts(), {"size", "length"}));
    return IsName ? Var->getInit() : E;
  }

  /// The integers from \p Low, or from zero, up to \p High.
  std::optional<Factor> distance(const Expr *Low, const Expr *High) {
    High = resolved(High)->IgnoreParenImpCasts();
    const QualType Type = High->getType();
    const std::optional<int64_t> First = Low ? valueOf(Low) : 0;
    if (!Type->isIntegralOrUnscopedEnumerationType())
      return std::nullopt;
    if (!First || *First < 0 || *First > NearZero) {
      Low = resolved(Low)->IgnoreParenImpCasts();
      const bool IsSigned = Type->isSignedIntegerType();
      if (!Low->getType()->isIntegerType() ||
          (!(First > 0) && Low->getType()->isSignedIntegerType() != IsSigned))
        return std::nullopt;
      const std::string Text =
          IsSigned && !(First > 0)
              ? asSize(textOf(High)) + " - " + asSize(textOf(Low))
              : asSize(operandOf(High) + " - " + operandOf(Low));
      return Factor{Text,
                    IsSigned && !(First > 0) ? "(" + Text + ")" : Text,
                    operandOf(High) + " > " + operandOf(Low),
                    true,
                    {Low, High}};
    }
    const Expr *Whole = High->IgnoreParenCasts();
    if (const auto *Less = dyn_cast<BinaryOperator>(Whole);
        Less && Less->getOpcode() == BO_Sub &&
        valueOf(Less->getRHS()).value_or(-1) >= 0 &&
        valueOf(Less->getRHS()) <= NearZero)
      Whole = Less->getLHS()->IgnoreParenCasts();
    if (const Expr *Owner = ownerOf(Whole, {"size", "length"}))
      return sizeOf(Owner);
    const std::optional<int64_t> Value = valueOf(High);
    const bool NeedsGuard = !(Value > 0) && !Type->isUnsignedIntegerType();
    const bool IsSize = AST.hasSameUnqualifiedType(Type, AST.getSizeType());
    return Factor{NeedsGuard ? asSize(textOf(High)) : textOf(High),
                  IsSize ? operandOf(High) : asSize(textOf(High)),
                  Value > 0 ? "" : operandOf(High) + " > 0",
                  NeedsGuard,
                  {High},
                  Value > 0 ? SmallBytes / MaxExcess / *Value : 0};
  }

  /// What the last part of a `for` adds to its counter; zero if that is
  /// unclear.
  int64_t stepOf(const Expr *Step, const VarDecl *Var) const {
    if (const auto *Both = dyn_cast<BinaryOperator>(Step);
        Both && Both->isCommaOp())
      return stepOf(Both->getLHS(), Var) + stepOf(Both->getRHS(), Var);
    Step = bare(Step);
    if (const auto *Unary = dyn_cast<UnaryOperator>(Step);
        Unary && Unary->isIncrementDecrementOp())
      return analysis::variableOf(Unary->getSubExpr()) != Var ? 0
             : Unary->isIncrementOp()                         ? 1
                                                              : -1;
    if (const auto *Add = dyn_cast<CompoundAssignOperator>(Step);
        Add && analysis::variableOf(Add->getLHS()) == Var)
      return valueOf(Add->getRHS()).value_or(0) *
             ((Add->getOpcode() == BO_AddAssign) -
              (Add->getOpcode() == BO_SubAssign));
    const std::optional<Call> Made = Call::of(Step);
    return Made && Made->is({"++"}) && Made->Object &&
           analysis::variableOf(Made->Object) == Var;
  }

  std::optional<Factor> tripsOf(const ForStmt &For, const VarDecl *Var,
                                const Expr *Start, bool &Leaves) {
    const Expr *Test = For.getCond();
    if (!Var || !Start || !Test || !For.getInc() ||
        C.Facts.firstChange(C.Facts.effectsOf(For.getBody()),
                            {Place::Variable, Var, Var->getType()}))
      return std::nullopt;
    for (const BinaryOperator *And;
         (And = dyn_cast<BinaryOperator>(Test = bare(Test))) &&
         And->getOpcode() == BO_LAnd;
         Test = And->getLHS())
      Leaves = true;
    const int64_t Step = stepOf(For.getInc(), Var);
    if (const auto *Rewritten = dyn_cast<CXXRewrittenBinaryOperator>(Test))
      return Step == 1 ? sizeOf(Start, resolved(Rewritten->getRHS()))
                       : std::nullopt;
    if (const auto *Differs = dyn_cast<CXXOperatorCallExpr>(Test);
        Differs && Differs->getNumArgs() == 2)
      return Step == 1 ? sizeOf(Start, resolved(Differs->getArg(1)))
                       : std::nullopt;

    const auto *Compare = dyn_cast<BinaryOperator>(Test);
    if (!Compare || !Compare->isComparisonOp() || Step == 0 ||
        !Var->getType()->isIntegerType())
      return std::nullopt;
    const Expr *Left = bare(Compare->getLHS());
    if (const auto *Ahead = dyn_cast<BinaryOperator>(Left);
        Ahead && Ahead->getOpcode() == BO_Add &&
        valueOf(Ahead->getRHS()).value_or(NearZero + 1) <= NearZero)
      Left = Ahead->getLHS();
    const BinaryOperatorKind Sign = Compare->getOpcode();
    const bool IsInclusive = Sign == (Step > 0 ? BO_LE : BO_GE);
    if (analysis::variableOf(Left) != Var ||
        !(IsInclusive || Sign == (Step > 0 ? BO_LT : BO_GT) ||
          (Sign == BO_NE && std::abs(Step) == 1)))
      return std::nullopt;
    // The counter may be narrower than its first value.
    if (!valueOf(Start) &&
        !AST.hasSameUnqualifiedType(Start->IgnoreImpCasts()->getType(),
                                    Var->getType()) &&
        !(Step < 0 &&
          distance(Compare->getRHS(), Start).value_or(Factor()).Bytes > 0))
      return std::nullopt;
    std::optional<Factor> Trips = Step > 0 ? distance(Start, Compare->getRHS())
                                           : distance(Compare->getRHS(), Start);
    if (Trips &&
        (std::abs(Step) > 1 ||
         (IsInclusive && valueOf(Step > 0 ? Start : Compare->getRHS()) != 1 &&
          (Step > 0 || Trips->Bytes == 0)))) {
      Trips->Plain =
          Trips->Operand +
          (std::abs(Step) > 1 ? " / " + llvm::itostr(std::abs(Step)) : "") +
          " + 1";
      Trips->Operand = "(" + Trips->Plain + ")";
    }
    return Trips;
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
    const auto *For = dyn_cast<ForStmt>(&Loop);
    const auto [Var, Start] = For ? analysis::counterOf(*For)
                              : Range
                                  ? std::pair<const VarDecl *, const Expr *>(
                                        Range->getLoopVariable(), nullptr)
                                  : std::pair<const VarDecl *, const Expr *>();
    std::optional<Factor> Trips = For ? tripsOf(*For, Var, Start, Leaves)
                                  : Range && !Range->getInit()
                                      ? sizeOf(Range->getRangeInit())
                                      : std::nullopt;
    if (!Trips || !llvm::all_of(Trips->Sources, [&](const Expr *Source) {
          return Range ? C.Facts.effectsOf(Source).Writes.empty()
                       : isSteady(Source, &Loop, Done, C.Facts);
        }))
      return unknown(&Loop,
                     "the number of iterations is not known before the loop");
    if (For && !Leaves)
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

  Cure &C;
  const arrays::Program &Code;
  const ASTContext &AST;
  const Stmt &Top;
  const Expr *Target;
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
