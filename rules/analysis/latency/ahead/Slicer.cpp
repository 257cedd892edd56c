// The loop's own header, and the text of the look-ahead.
#include "rules/analysis/latency/ahead/Slicer.h"

#include "rules/analysis/arrays/flow/Family.h"
#include "rules/analysis/effects/Syntax.h"

#include "clang/AST/StmtOpenMP.h"
#include "llvm/Support/FormatVariadic.h"

using namespace clang;
using namespace tma::arrays;
using namespace tma::analysis;

namespace tma::latency {
namespace {

// Expressions, with those of callees, that one slice may look at.
constexpr unsigned MaxExpressions = 10'000;
// No source has these, so they can frame a mark.
constexpr char Open = '\1', Close = '\2';

bool isNatural(const Expr *E, const ASTContext &AST) {
  Expr::EvalResult Value;
  return E && E->EvaluateAsInt(Value, AST) && Value.Val.getInt() >= 0;
}

/// Whether a sum can stand in the place of \p Use without parentheses.
bool takesSum(const Expr *Use, const Program &Code) {
  const Stmt *Parent = Code.parentOf(Use);
  while (isa_and_nonnull<ImplicitCastExpr, MaterializeTemporaryExpr>(Parent))
    Parent = Code.parentOf(Parent);
  if (Use->getBeginLoc().isMacroID())
    return false;
  if (const std::optional<Subscript> Element = Subscript::of(Parent))
    return Element->Index && Code.encloses(Element->Index, Use);
  return isa<ParenExpr, DeclStmt, CXXNamedCastExpr>(Parent) ||
         (isa<CallExpr>(Parent) && !isa<CXXOperatorCallExpr>(Parent));
}

} // namespace

std::string inSteps(int64_t Step, int64_t More) {
  return llvm::formatv("{0}{1} {2}{3}", Open, std::abs(Step), std::abs(More),
                       Close);
}

std::string withDistance(StringRef Text, unsigned Distance) {
  std::string Result;
  for (; Text.contains(Open); Text = Text.split(Close).second) {
    auto [Before, Mark] = Text.split(Open);
    uint64_t Step = 0, More = 0;
    Mark.consumeInteger(10, Step);
    Mark.drop_front().split(Close).first.getAsInteger(10, More);
    Result += Before.str() + llvm::utostr(Distance * Step + More);
  }
  return Result + Text.str();
}

Fact &Fact::operator+=(const Fact &Other) {
  Outer = std::max(Outer, Other.Outer);
  Inner = std::max(Inner, Other.Inner);
  Level = std::max(Level, Other.Level);
  Needs.insert(Other.Needs.begin(), Other.Needs.end());
  Feeds.insert(Other.Feeds.begin(), Other.Feeds.end());
  StaleBy = StaleBy ? StaleBy : Other.StaleBy;
  if (!UnknownAt)
    std::tie(UnknownAt, Why) = std::tie(Other.UnknownAt, Other.Why);
  return *this;
}

Fact &Fact::stir(Motion Least) {
  for (Motion *Each : {&Outer, &Inner})
    *Each = *Each == Motion::Still ? *Each : std::max(*Each, Least);
  return *this;
}

Fact Fact::unknown(const Stmt *At, StringRef Why) {
  return {
      .Outer = Motion::Scattered, .StaleBy = At, .UnknownAt = At, .Why = Why};
}

Slicer::Slicer(const SliceRequest &Request, Disturbance &Does, Storage &Memory,
               const MissedLines &Seen)
    : Request(Request), Loop(Request.Loop), Does(Does), Memory(Memory),
      Code(Memory.Code), Seen(Seen), AST(Code.contextOf(Loop)),
      Top{Loop, {AST, *Loop}}, Budget(MaxExpressions) {}

Slice Slicer::take() {
  for (const Stmt *S = Loop; S; S = Code.parentOf(S))
    IsParallel |= isa<OMPExecutableDirective>(S);
  if (!Request.Trusts)
    Here.Unreached = Does.Exit ? Does.Exit : Does.Opaque;
  Result.Work = Worklist::of(Loop, Code);
  if (Result.Work) {
    Result.Bound =
        Result.Work->Queue->getNameAsString() + ".size() > " + inSteps(1);
  } else if (const std::optional<Course> Known = Course::of(Loop, Memory.All)) {
    Pace = *Known;
    if (const auto *Range = dyn_cast<CXXForRangeStmt>(Loop))
      startRange(*Range);
    else
      startCounted(Pace);
  } else {
    Top.Entry += Fact::unknown(Loop, NoCursor);
    // Its test may be where it waits.
    for (const Stmt *Part : Code.childrenOf(Loop))
      if (const auto *E = dyn_cast<Expr>(Part); E && Part != bodyOf(Loop))
        read(E);
  }
  if (hasLabel(bodyOf(Loop), Code))
    Top.Entry += Fact::unknown(Loop, "a jump may lead into the loop's body");
  run(bodyOf(Loop));

  for (Anchor &Each : Anchors)
    if (Each.IsWanted && Each.Place.At && !Each.Place.Offsets.empty() &&
        !Each.Address.UnknownAt && !Top.Entry.UnknownAt)
      Result.Targets.push_back(std::move(Each.Place));
  return std::move(Result);
}

void Slicer::startCounted(const Course &Pace) {
  const Cursor &Moved = *Pace.find(Pace.Bounded);
  const QualType Type = Moved.Var->getType();
  const bool IsUp = Moved.Step > 0;
  Fact Bound;
  std::string End;
  if (Pace.Bound) {
    Bound = replayed([&] { return read(Pace.Bound); });
    Fact Text;
    End = operand(Pace.Bound, Text);
    if (Pace.Relation == BO_LT)
      Limit = copy(Pace.Bound, Text);
    if (Text.UnknownAt || (Bound.UnknownAt && !isPure(Pace.Bound, Code)) ||
        Pace.Bound->getType()->isFloatingType() ||
        Pace.Bound->IgnoreParenCasts()->getType()->isNullPtrType() ||
        countUses(Moved.Var, Pace.Bound) != 0)
      Top.Entry +=
          Fact::unknown(Pace.Bound, "the loop's bound cannot be tested twice");
  }
  // The tail of a queue moves, but only away.
  const std::optional<Call> Size =
      Pace.Bound ? Call::of(bare(Pace.Bound)) : std::nullopt;
  bool Recedes = false;
  if (Size && Size->Object && Size->is({"size"}))
    Bound = replayed([&] { return header(Size->Object, &Recedes); });
  if (const VarDecl *Tail = Pace.Bound ? variableOf(Pace.Bound) : nullptr;
      Tail && IsUp && Memory.isOutOfReach(Code.entity(Tail)) && !Request.Rows &&
      llvm::all_of(writesIn(Tail, Loop, Memory.All), [&](const Stmt *Write) {
        return stepOf(llvm::cast<Expr>(Write), Code).value_or(0) > 0;
      }))
    Bound = {};
  const Stmt *Cut = Bound.StaleBy      ? Bound.StaleBy
                    : Recedes && !IsUp ? Pace.Bound
                                       : Pace.OtherTest;
  if (!Here.Unreached && !Request.Trusts && !Request.Rows)
    Here.Unreached = Cut;

  // Neither form can overflow, given that the loop's own test has just passed.
  const std::string Name = Moved.Var->getNameAsString();
  const std::string Steps = inSteps(Moved.Step, Pace.Margin);
  const bool IsStrict = Pace.Relation == BO_LT || Pace.Relation == BO_GT;
  const StringRef More = IsStrict ? ">" : ">=";
  const StringRef Wide = AST.getTypeSize(Type) >= 64   ? ""
                         : Type->isSignedIntegerType() ? "LL"
                                                       : "ULL";
  if (Request.Rows)
    Result.Bound = llvm::formatv("{0} + {1}{2} < {3}", Name, Steps, Wide,
                                 boundOfChain(*Request.Rows));
  else if (!IsUp && (!Pace.Bound || End == "0"))
    Result.Bound = llvm::formatv("{0} {1} {2}", Name, More, Steps);
  else if (!Type->isSignedIntegerType() ||
           Pace.Bound->getType()->isUnsignedIntegerType() ||
           isNatural(IsUp ? Pace.Start : Pace.Bound, AST))
    Result.Bound = llvm::formatv("{0} - {1} {2} {3}", IsUp ? End : Name,
                                 IsUp ? Name : End, More, Steps);
  else
    Result.Bound =
        llvm::formatv("{0} {1} {2}{3} {4} {5}", Name, IsUp ? '+' : '-', Steps,
                      Wide, BinaryOperator::getOpcodeStr(Pace.Relation), End);
}

std::string Slicer::boundOfChain(const Chain &Rows) {
  const Subscript End = *Subscript::of(Rows.RowEnd);
  Limit.clear();
  Fact All = replayed([&] {
    return load(contents(End.Base) + read(Rows.Rows), Rows.RowEnd,
                Memory.of(Rows.RowEnd));
  });
  const std::string Text =
      operand(End.Base, All) + "[" + copy(Rows.Rows, All) + "]";
  // Its names must mean in the inner loop what they do in the outer one.
  bool IsShadowed = false;
  Code.forEach(bodyOf(Rows.Outer), [&](const Stmt *S) {
    if (const auto *Declaration = dyn_cast<DeclStmt>(S))
      for (const Decl *D : Declaration->decls())
        for (const Expr *Part : {End.Base, Rows.Rows})
          for (const Span Name : Top.Source.identifiersIn(
                   Top.Source.spanOf(Part->getSourceRange()).value_or(Span{})))
            IsShadowed |=
                isa<NamedDecl>(D) &&
                llvm::cast<NamedDecl>(D)->getNameAsString() == Top.Source[Name];
  });
  if (All.StaleBy || Here.Unreached || IsShadowed)
    Top.Entry += Fact::unknown(
        Rows.RowEnd, "the end of the last row is not known in advance");
  return Text;
}

void Slicer::startRange(const CXXForRangeStmt &For) {
  const Expr *Range = bare(For.getRangeInit());
  const VarDecl &Var = *For.getLoopVariable();
  const QualType Element = pointeeOf(Range->getType());
  Fact Place = Fact::unknown(
      Range,
      "this is no array, vector or span, so a later element is not at hand");
  if (!Element.isNull() && !Range->getType()->isPointerType()) {
    Place = replayed([&] { return header(Range); });
    // Numbered, so that the edits of two loops in one function do not clash.
    const FunctionDecl &Function = *Code.functionOf(Loop);
    unsigned Earlier = 0;
    Code.forEach(Function.getBody(), [&](const Stmt *S) {
      Earlier += isa<CXXForRangeStmt>(S) &&
                 AST.getSourceManager().isBeforeInTranslationUnit(
                     S->getBeginLoc(), Loop->getBeginLoc());
    });
    Result.Position = Top.Source.freshName(
        Earlier ? "position" + llvm::utostr(Earlier + 1) : "position",
        Top.Source.spanOf(Function.getSourceRange()).value_or(Span{}));
  }
  const std::string Index = Result.Position + " + " + inSteps(1);
  const std::string Later = operand(Range, Place) + "[" + Index + "]";
  Result.Bound = Index + " < " + sizeOf(Range, Place);
  if (Place.UnknownAt || !Place.isStill())
    Top.Entry +=
        Place + Fact::unknown(Range, "this changes while the loop runs");
  Place.Outer = Motion::Steady;

  // To copy a string would cost more than the miss.
  const bool Refers = Var.getType()->isReferenceType() ||
                      !Var.getType().isTriviallyCopyableType(AST);
  Fact Value = Place;
  if (!Element.isNull() &&
      !AST.hasSameUnqualifiedType(Element,
                                  Var.getType().getNonReferenceType()) &&
      (Refers || !Element->isIntegerType() || !Var.getType()->isIntegerType()))
    Value += Fact::unknown(Range, "each element is converted");
  else if (!Element.isNull() && !Var.getType()->isReferenceType())
    Value = load(Place, Range, Memory.behind(Range));
  Value.IsPrivate = !Var.getType()->isReferenceType();

  std::vector<const ValueDecl *> Named{&Var};
  if (const auto *Whole = dyn_cast<DecompositionDecl>(&Var))
    Named.assign(Whole->bindings().begin(), Whole->bindings().end());
  const auto Names = llvm::map_to_vector(
      Named, [&](auto *Each) { return nameFor(*Each, false); });
  std::string Type = "auto &";
  if (const auto Written =
          Top.Source.spanOf({Var.getBeginLoc(), Var.getLocation()});
      !Written)
    Value += Fact::unknown(Loop, "a macro hides the loop's variable");
  else if (!Refers || Var.getType()->isReferenceType())
    Type = Top.Source[*Written].drop_back(
        std::max<size_t>(Var.getName().size(), 1));
  const std::string Declared = isa<DecompositionDecl>(Var)
                                   ? "[" + llvm::join(Names, ", ") + "]"
                                   : Names.front();
  Value.Needs.insert(
      add({Line::Statement, Type + Declared + " = " + Later + ";"}));
  for (const auto [Each, Name] : llvm::zip(Named, Names))
    bind(*Each, Value, Name);
}

unsigned Slicer::add(Line New) {
  Scopes += New.Kind == Line::Scope || New.Kind == Line::Call;
  Result.Lines.push_back(std::move(New));
  return Result.Lines.size() - 1;
}

const Cursor *Slicer::cursorOf(const Expr *E) const {
  if (In != &Top)
    return nullptr;
  E = bare(E);
  const auto Updated = std::ranges::find(Pace.Cursors, E, &Cursor::Update);
  return Updated != Pace.Cursors.end() ? &*Updated : Pace.find(variableOf(E));
}

bool Slicer::isPastUpdate(const Expr *Use) const {
  const Expr *Update = cursorOf(Use)->Update;
  if (bare(Use) == Update) {
    const auto *Unary = dyn_cast<UnaryOperator>(Update);
    const auto *Operator = dyn_cast<CXXOperatorCallExpr>(Update);
    return Unary ? Unary->isPrefix()
                 : !Operator || Operator->getNumArgs() == 1 ||
                       Operator->isAssignmentOp();
  }
  return Code.encloses(bodyOf(Loop), Update) &&
         AST.getSourceManager().isBeforeInTranslationUnit(Update->getEndLoc(),
                                                          Use->getBeginLoc());
}

std::string Slicer::copy(const Stmt *S, Fact &F) {
  return copy(S->getSourceRange(), S, F);
}

std::string Slicer::copy(SourceRange Range, const Stmt *Names, Fact &F,
                         Touchups Changes) {
  const SourceText &Text = In->Source;
  const std::optional<Span> Whole = Text.spanOf(Range);
  const auto Replace = [&](const Expr *Use, const std::string &New) {
    const std::optional<Span> Old = Text.spanOf(Use->getSourceRange());
    if (Old && Whole && Whole->Begin <= Old->Begin && Old->End <= Whole->End)
      Changes[*Old] = New;
    else
      F += Fact::unknown(Use, "a macro hides a part of the address");
  };
  const Stmt *Done = nullptr;
  forEachStmt(Names, [&](const Stmt *S) {
    const auto *E = dyn_cast<Expr>(S);
    if (!E || E != bare(E) || (Done && Code.encloses(Done, S)))
      return;
    const auto *Name = dyn_cast<DeclRefExpr>(S);
    if (const auto Known = In->Locals.find(Name ? Name->getDecl() : nullptr);
        Known != In->Locals.end()) {
      const Fact &Value = Known->second.Value;
      F += {.Level = Value.Level,
            .Needs = Value.Needs,
            .UnknownAt = Value.UnknownAt,
            .Why = Value.Why};
      if (Known->second.Name != Name->getDecl()->getName())
        Replace(E, Known->second.Name);
    } else if (Result.Work && E == Result.Work->Front) {
      Replace(E,
              Result.Work->Queue->getNameAsString() + "[" + inSteps(1) + "]");
      Done = S;
    } else if (const Cursor *Moved = cursorOf(E)) {
      const std::string Sum =
          Moved->Var->getNameAsString() + (Moved->Step > 0 ? " + " : " - ") +
          inSteps(Moved->Step, isPastUpdate(E) ? Moved->Step : 0);
      const bool IsAll =
          isa<Expr>(Names) && llvm::cast<Expr>(Names)->IgnoreImplicit() == E;
      Replace(E, IsAll || takesSum(E, Code) ? Sum : "(" + Sum + ")");
      Done = S;
    }
  });
  if (!Whole || Text[*Whole].contains('#') || Text[*Whole].contains("R\"")) {
    F += Fact::unknown(Names ? Names : In->Text,
                       "a macro hides a part of the address");
    return "";
  }
  for (const Span Name : Text.identifiersIn(*Whole))
    if (In->Hidden.contains(Text[Name].str()))
      F += Fact::unknown(Names ? Names : In->Text,
                         "this uses a type or a static variable of the block");
  return Text.code(*Whole, Changes);
}

std::string Slicer::operand(const Expr *E, Fact &F) {
  const std::string Text = copy(E, F);
  const bool IsSum = cursorOf(E) && !isa<ParenExpr>(E->IgnoreImplicit());
  const bool IsMacro = E->getBeginLoc().isMacroID() &&
                       !isa<ParenExpr, IntegerLiteral>(E->IgnoreImplicit());
  return isTight(E) && !IsSum && !IsMacro ? Text : "(" + Text + ")";
}

std::string Slicer::nameFor(const ValueDecl &Var, bool KeepsName) {
  const SourceManager &SM = Var.getASTContext().getSourceManager();
  // Out of its block, it must not hide what others mean by its name.
  forEachStmt(In->Text, [&](const Stmt *S) {
    const auto *Member = dyn_cast<MemberExpr>(S);
    const auto *Name = dyn_cast<DeclRefExpr>(S);
    const ValueDecl *Other = Name ? Name->getDecl()
                             : Member && Member->isImplicitAccess()
                                 ? Member->getMemberDecl()
                                 : nullptr;
    if (Other && Other->getDeclName() == Var.getDeclName())
      KeepsName &= isWithin(Other->getLocation(),
                            In == &Top ? bodyOf(Loop) : In->Text, SM);
  });
  std::string Own = Var.getNameAsString();
  if (KeepsName && In->Taken.insert(Own).second)
    return Own;
  const FunctionDecl *Function = Code.functionOf(In->Text);
  SourceText Names = In->Source;
  for (;;)
    if (std::string Name = Names.freshName(
            Own + "_ahead",
            Names.spanOf(Function->getSourceRange()).value_or(Span{}));
        In->Taken.insert(Name).second)
      return Name;
}

std::string Slicer::sizeOf(const Expr *Container, Fact &F) {
  const std::string Text = operand(Container, F);
  if (Container->getType()->isArrayType())
    return "sizeof " + Text + " / sizeof " + Text + "[0]";
  return Text + ".size()";
}

std::string Slicer::asSize(const Expr *Index, Fact &F) {
  const Expr *Written = Index->IgnoreImplicit();
  if (Written->getType()->isUnsignedIntegerType() &&
      !Written->getType()->isEnumeralType())
    return operand(Index, F);
  return castOf(typeAt("size_t", Index, Code), operand(Index, F), Index, Code);
}

Slice sliceOf(const SliceRequest &Request, Disturbance &Does, Storage &Memory,
              const MissedLines &Seen) {
  return Slicer(Request, Does, Memory, Seen).take();
}

} // namespace tma::latency
