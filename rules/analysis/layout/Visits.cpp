// Each value gets the depth of the innermost loop with which it changes: 0 if
// it is the same throughout the site, 1 for the site, more for inner loops. A
// field counts if the record's address has depth 1. Calls are followed, with
// their parameters standing for the arguments.
#include "rules/analysis/layout/Visits.h"

#include "rules/advice/Subject.h"
#include "rules/analysis/effects/Syntax.h"
#include "rules/analysis/layout/Calls.h"

#include "clang/AST/ASTLambda.h"
#include "llvm/Support/Regex.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace clang;
using llvm::SaveAndRestore;

namespace tma::analysis {
namespace {

using Order = RecordWalk::Order;

constexpr size_t MaxCallDepth = 4;
constexpr size_t MaxCalls = 400;

/// Where an address or an index comes from.
struct Source {
  size_t Depth = 0;
  Order Kind = Order::InOrder;
  std::vector<const ValueDecl *> Containers;

  Source &with(const Source &Other) {
    if (Other.Depth > 0 && Other.Depth >= Depth)
      Kind = Other.Depth > Depth ? Other.Kind : std::max(Kind, Other.Kind);
    Depth = std::max(Depth, Other.Depth);
    return *this;
  }
  Source &atLeast(Order Irregular) {
    Kind = std::max(Kind, Irregular);
    return *this;
  }
};

const ValueDecl *namedBy(const Expr *E) {
  const auto *Member = dyn_cast<MemberExpr>(essenceOf(E));
  return Member ? Member->getMemberDecl() : variableOf(essenceOf(E));
}

bool isAnyOf(const FunctionDecl *Callee,
             std::initializer_list<llvm::StringRef> Names) {
  return Callee && llvm::is_contained(Names, Callee->getNameAsString());
}

bool onlyReadsElements(const CallExpr &Algorithm) {
  static const llvm::Regex Name(
      "accumulate|reduce|count|find|for_each|_of|transform|inner_product|"
      "m(in|ax)_element|_bound|search|equal");
  return Name.match(Algorithm.getDirectCallee()->getQualifiedNameAsString());
}

/// For each variable or field, what is assigned to it. A step has no entry.
using Changes = llvm::DenseMap<const ValueDecl *, std::vector<const Expr *>>;

Changes changesIn(llvm::ArrayRef<const Stmt *> Parts) {
  Changes Found;
  const auto Note = [&](const Stmt *S) {
    const auto *Call = dyn_cast<CallExpr>(S);
    const Expr *Target = assignmentTarget(S), *Value = nullptr;
    if (const auto *Assign = dyn_cast<BinaryOperator>(S))
      Value = Assign->getRHS();
    if (Call && isAnyOf(Call->getDirectCallee(),
                        {"operator++", "operator--", "operator+=", "operator=",
                         "pop", "pop_back", "pop_front"})) {
      Target = objectOf(*Call);
      Value = Call->getNumArgs() == 2 ? Call->getArg(1) : nullptr;
    }
    if (const ValueDecl *Changed = Target ? namedBy(Target) : nullptr)
      if (std::vector<const Expr *> &Values = Found[Changed]; Value)
        Values.push_back(Value);
  };
  for (const Stmt *Part : Parts)
    forEachStmt(Part, Note);
  return Found;
}

/// What runs once, and what runs in each iteration.
std::pair<std::vector<const Stmt *>, std::vector<const Stmt *>>
partsOf(const Stmt &Loop) {
  if (const auto *For = dyn_cast<ForStmt>(&Loop))
    return {{For->getInit()}, {For->getCond(), For->getBody(), For->getInc()}};
  if (const auto *For = dyn_cast<CXXForRangeStmt>(&Loop))
    return {{For->getInit(), For->getRangeStmt(), For->getBeginStmt()},
            {For->getLoopVarStmt(), For->getBody(), For->getInc()}};
  return {{}, {Loop.child_begin(), Loop.child_end()}};
}

class VisitFinder {
public:
  explicit VisitFinder(const Site &Hot)
      : Hot(Hot), SM(Hot.Function->getASTContext().getSourceManager()) {}

  std::vector<Visit> run() {
    if (Hot.isLoop())
      walkLoop(*Hot.Node);
    else if (const auto *Call = dyn_cast<CallExpr>(Hot.Node))
      walkAlgorithm(*Call);
    else
      walkOwnBody();
    return std::move(Found);
  }

private:
  void walkLoop(const Stmt &Loop) {
    const auto [Once, Repeated] = partsOf(Loop);
    for (const Stmt *Part : Once)
      walk(Part);
    Loops.push_back(changesIn(Repeated));
    for (const Stmt *Part : Repeated)
      walk(Part);
    Loops.pop_back();
  }

  void walkAlgorithm(const CallExpr &Call) {
    const bool IsOperator = isa<CXXOperatorCallExpr>(Call);
    const Expr *Range =
        Call.getArg(IsOperator || isAnyOf(Call.getDirectCallee(), {"bsearch"}));
    Source Element = sourceOf(Range);
    Element.Depth = 1;
    Loops.emplace_back();
    InSite = &Call;
    for (const Expr *Argument : argumentsOf(Call))
      for (const FunctionDecl *Callback : callbacksIn(*Argument))
        if (const FunctionDecl *Body = definitionOf(Callback)) {
          for (const ParmVarDecl *Parameter : Body->parameters()) {
            const QualType Type = Parameter->getType().getNonReferenceType();
            // What has the type of the result is an accumulator.
            if (!Body->getASTContext().hasSameUnqualifiedType(Type,
                                                              Call.getType()))
              Bound[Parameter] = Source(Element).atLeast(
                  Type->isPointerType() && !Type->isVoidPointerType()
                      ? Order::Indexed
                      : Order::InOrder);
          }
          enter(*Body);
        }
    if (!onlyReadsElements(Call) && !Found.empty() &&
        Found.front().Kind == Order::InOrder)
      Found.emplace_back(Visit(Found.front())).Use = nullptr;
  }

  /// A parameter changes from call to call, unless the function passes it on to
  /// itself as it is.
  void walkOwnBody() {
    const FunctionDecl &Function = *Hot.Function;
    Loops.emplace_back();
    Calls.push_back(&Function);
    bool Recurses = false;
    forEachStmt(Hot.Node, [&](const Stmt *S) {
      const auto *Call = dyn_cast<CallExpr>(S);
      if (!Call || !declaresSameEntity(Call->getDirectCallee(), &Function))
        return;
      Recurses = true;
      if (const Expr *Object = objectOf(*Call))
        if (!isa<CXXThisExpr>(essenceOf(Object)))
          This = {1, Order::Linked};
      for (const auto [Parameter, Argument] :
           llvm::zip(Function.parameters(), argumentsOf(*Call)))
        if (namedBy(Argument) != Parameter)
          Bound[Parameter] = {1, Order::Linked, {Parameter}};
    });
    // A function that is given an index uses its other arguments to look it up.
    for (const bool TakesRecords : {false, true}) {
      if (!Recurses) {
        for (const ParmVarDecl *Parameter : Function.parameters())
          if (TakesRecords || Parameter->getType()->isIntegerType())
            Bound[Parameter] = {1, Order::Indexed, {Parameter}};
        This = {TakesRecords ? 1U : 0U, Order::Indexed};
      }
      if (Found.empty())
        walk(Hot.Node);
    }
  }

  /// Null unless it is the user's, and may be entered now.
  const FunctionDecl *definitionOf(const FunctionDecl *Callee) const {
    const FunctionDecl *Body = nullptr;
    return Callee && Callee->hasBody(Body) && !Body->isImplicit() &&
                   !SM.isInSystemHeader(Body->getLocation()) &&
                   Calls.size() < MaxCallDepth && CallCount < MaxCalls &&
                   !llvm::is_contained(Calls, Body)
               ? Body
               : nullptr;
  }

  void enter(const FunctionDecl &Callee) {
    ++CallCount;
    Calls.push_back(&Callee);
    walk(Callee.getBody());
    Calls.pop_back();
  }

  /// Returns what `this` is in the callee.
  Source bind(const CallExpr &Call, const FunctionDecl &Callee) {
    std::vector<Source> Arguments;
    for (const Expr *Argument : argumentsOf(Call))
      Arguments.push_back(sourceOf(Argument));
    for (auto [Parameter, Argument] : llvm::zip(Callee.parameters(), Arguments))
      Bound[Parameter] = std::move(Argument);
    const Expr *Object = objectOf(Call);
    return Object && !isLambdaCallOperator(&Callee) ? sourceOf(Object) : This;
  }

  void walk(const Stmt *S) {
    if (!S || isa<LambdaExpr, UnaryExprOrTypeTraitExpr>(S) ||
        isAlgorithmCall(*S))
      return;
    const bool IsInOwnText = llvm::all_of(
        Calls, [&](const FunctionDecl *Each) { return Each == Hot.Function; });
    const SaveAndRestore Place(
        InSite, IsInOwnText && (!InSite || !isa<Expr>(InSite)) ? S : InSite);
    if (bodyOf(S))
      return walkLoop(*S);
    if (const auto *Block = dyn_cast<CompoundStmt>(S))
      return walkBlock(*Block);
    if (const auto *Call = dyn_cast<CallExpr>(S))
      walkCall(*Call);
    if (const auto *Member = dyn_cast<MemberExpr>(S))
      noteField(*Member);
    if (const auto *Name = dyn_cast<DeclRefExpr>(S))
      if (const auto *Binding = dyn_cast<BindingDecl>(Name->getDecl()))
        walk(Binding->getBinding());
    if (const Expr *Target = assignmentTarget(S))
      noteAssignment(*cast<Expr>(S), *Target);
    if (const auto *Copy = dyn_cast<CXXConstructExpr>(S))
      if (!Copy->getConstructor()->isTrivial())
        llvm::for_each(Copy->arguments(), [&](auto *E) { noteWhole(*E); });

    for (const Stmt *Child : S->children()) {
      const SaveAndRestore InArm(
          Branch, Child && isArm(*S, Child) ? Child->getSourceRange() : Branch);
      walk(Child);
    }
    if (const auto *Declaration = dyn_cast<DeclStmt>(S))
      for (const Decl *D : Declaration->decls())
        if (const auto *Var = dyn_cast<VarDecl>(D); Var && Var->hasInit())
          Bound[Var] = Source(sourceOf(Var->getInit()));
  }

  /// Within an expression, a trace does not tell which part ran.
  static bool isArm(const Stmt &Parent, const Stmt *Child) {
    const auto *If = dyn_cast<IfStmt>(&Parent);
    return If ? Child == If->getThen() || Child == If->getElse()
              : isa<SwitchCase>(Parent);
  }

  /// What follows a possible jump does not always run.
  void walkBlock(const CompoundStmt &Block) {
    const SaveAndRestore InBlock(Branch);
    bool MayHaveLeft = false;
    for (const Stmt *S : Block.body()) {
      if (std::exchange(MayHaveLeft, false))
        Branch = {S->getBeginLoc(), Block.body_back()->getEndLoc()};
      walk(S);
      if (isa<IfStmt>(S))
        forEachStmt(S, [&](const Stmt *Part) {
          MayHaveLeft |= isa<ContinueStmt, BreakStmt, ReturnStmt>(Part);
        });
    }
  }

  void walkCall(const CallExpr &Call) {
    const FunctionDecl *Callee = Call.getDirectCallee();
    const auto *Method = dyn_cast_or_null<CXXMethodDecl>(Callee);
    if (const Expr *Object = objectOf(Call);
        Object && Method && !Method->isConst())
      markWritten(*Object, /*AlsoRead=*/true);
    if (const FunctionDecl *Body = definitionOf(Callee)) {
      const SaveAndRestore InCallee(This, bind(Call, *Body));
      return enter(*Body);
    }
    const bool IsHarmless =
        (Callee && llvm::is_contained(Calls, Callee->getDefinition())) ||
        isAnyOf(Callee, {"__builtin_prefetch", "free",
                         "operator==", "operator!=", "move", "addressof"});
    if (IsHarmless)
      return;
    // To store a pointer is not to use what it points to.
    const bool IsLibrary = Callee &&
                           SM.isInSystemHeader(Callee->getLocation()) &&
                           !Callee->isExternC();
    for (const Expr *Argument : argumentsOf(Call))
      if (!IsLibrary || !Argument->getType()->isPointerType())
        noteWhole(*Argument);
    if (const Expr *Object = objectOf(Call))
      noteWhole(*Object);
  }

  void noteAssignment(const Expr &Assignment, const Expr &Target) {
    const auto *Plain = dyn_cast<BinaryOperator>(&Assignment);
    markWritten(Target, !Plain || Plain->getOpcode() != BO_Assign);
    if (Plain && Target.getType()->isRecordType()) {
      noteWhole(Target);
      noteWhole(*Plain->getRHS());
    }
  }

  void markWritten(const Expr &Target, bool AlsoRead) {
    for (const Expr *Part = essenceOf(&Target); Part;) {
      const auto *Member = dyn_cast<MemberExpr>(Part);
      const auto *Element = dyn_cast<ArraySubscriptExpr>(Part);
      if (Member)
        Written[Member] = AlsoRead;
      Part =
          Member && !Member->isArrow() ? essenceOf(Member->getBase())
          : Element && essenceOf(Element->getBase())->getType()->isArrayType()
              ? essenceOf(Element->getBase())
              : nullptr;
    }
  }

  void noteField(const MemberExpr &Use) {
    const auto *Field = dyn_cast<FieldDecl>(Use.getMemberDecl());
    // In `P.Pos.X`, the record that is visited is P.
    if (Field && (Use.isArrow() || !isPartOfRecord(*Use.getBase())))
      note(Field->getParent(), *Use.getBase(), &Use);
    else if (Field && Use.getBase()->IgnoreParens() == essenceOf(Use.getBase()))
      Parts[essenceOf(Use.getBase())] = Field;
  }

  static bool isPartOfRecord(const Expr &E) {
    const auto *Member = dyn_cast<MemberExpr>(essenceOf(&E));
    return Member && !Member->getMemberDecl()->getType()->isReferenceType();
  }

  void noteWhole(const Expr &E) {
    const Expr &Inner = *essenceOf(&E);
    const QualType Type = Inner.getType();
    if (Type->isPointerType())
      note(Type->getPointeeType()->getAsRecordDecl(), Inner, nullptr);
    else if (!isPartOfRecord(Inner))
      note(Type->getAsRecordDecl(), Inner, nullptr);
  }

  void note(const RecordDecl *Record, const Expr &Address,
            const MemberExpr *Use) {
    if (!Record || !Record->isCompleteDefinition() || Record->isLambda() ||
        SM.isInSystemHeader(Record->getLocation()))
      return;
    Source From = sourceOf(&Address);
    if (From.Depth != 1)
      return;
    const auto Write = Written.find(Use);
    Found.push_back({Use, Record, From.Kind, std::move(From.Containers),
                     Write == Written.end() || Write->second,
                     Write != Written.end(), InSite, Branch,
                     Parts.lookup(Use)});
  }

  Source sourceOf(const Expr *Written) {
    const Expr *E = essenceOf(Written);
    if (isa<CXXThisExpr>(E))
      return This;
    if (const VarDecl *Var = variableOf(E))
      return sourceOfVariable(*Var);
    if (const auto *Member = dyn_cast<MemberExpr>(E))
      return sourceOfField(*Member);
    if (const auto *Element = dyn_cast<ArraySubscriptExpr>(E))
      return loadedFrom(
          sourceOf(Element->getBase()).with(sourceOf(Element->getIdx())), *E);
    if (const auto *Call = dyn_cast<CallExpr>(E))
      return sourceOfCall(*Call);
    // A record that is made here is in no array.
    if (isa<CXXConstructExpr, InitListExpr, CompoundLiteralExpr, CXXNewExpr>(E))
      return {};

    Source Result;
    for (const Stmt *Child : E->children())
      if (const auto *Operand = dyn_cast_or_null<Expr>(Child)) {
        const Source Part = sourceOf(Operand);
        Result.with(Part);
        if (!Operand->getType()->isArithmeticType())
          llvm::append_range(Result.Containers, Part.Containers);
      }
    const auto *Unary = dyn_cast<UnaryOperator>(E);
    const auto *Binary = dyn_cast<BinaryOperator>(E);
    if (Unary && Unary->getOpcode() == UO_Deref)
      return loadedFrom(Result, *E);
    const bool IsAffine =
        Unary ||
        (Binary && (Binary->isAdditiveOp() || Binary->getOpcode() == BO_Mul));
    return Result.atLeast(IsAffine ? Order::InOrder : Order::Indexed);
  }

  /// An address or an index that is read from memory may lead anywhere.
  static Source loadedFrom(Source Place, const Expr &Value) {
    const QualType Type = Value.getType();
    return Place.atLeast(Type->isScalarType() ||
                                 containerName(Type).ends_with("_ptr")
                             ? Order::Indexed
                             : Order::InOrder);
  }

  Source sourceOfVariable(const VarDecl &Var) {
    Source Result;
    if (Bound.contains(&Var)) {
      Result = Bound.at(&Var);
    } else if (Var.isLocalVarDecl() && Var.hasInit() &&
               Open.insert(&Var).second) {
      Result.Containers = sourceOf(Var.getInit()).Containers;
      Open.erase(&Var);
    }
    if (Result.Containers.empty() && !Var.isImplicit())
      Result.Containers = {&Var};
    return withChanges(std::move(Result), Var);
  }

  Source sourceOfField(const MemberExpr &Use) {
    const auto *Field = dyn_cast<FieldDecl>(Use.getMemberDecl());
    Source Result = sourceOf(Use.getBase());
    if (!Field)
      return Result;
    Result.Containers = {Field};
    if (Result.Depth == 0)
      return withChanges(std::move(Result), *Field);
    if (mentions(Field->getType(), *Field->getParent()))
      return Result.atLeast(Order::Linked);
    return loadedFrom(std::move(Result), Use);
  }

  Source withChanges(Source Result, const ValueDecl &D) {
    for (size_t Depth = Loops.size(); Depth > 0; --Depth) {
      const auto Entry = Loops[Depth - 1].find(&D);
      if (Entry == Loops[Depth - 1].end())
        continue;
      // The records of an inner loop are not the site's, even the first.
      Result.with({Depth});
      const SaveAndRestore Deeper(Following, Following + 1);
      if (Following == 1)
        Followed.clear();
      if (Following <= MaxCallDepth && Followed.insert(&D).second)
        for (const Expr *Value : std::vector(Entry->second))
          Result.with(sourceOf(Value));
      break;
    }
    return Result;
  }

  Source sourceOfCall(const CallExpr &Call) {
    const FunctionDecl *Callee = Call.getDirectCallee();
    const FunctionDecl *Body = definitionOf(Callee);
    const auto *Block =
        Body ? dyn_cast<CompoundStmt>(Body->getBody()) : nullptr;
    const auto *Return = dyn_cast_or_null<ReturnStmt>(
        Block && Block->size() == 1 ? Block->body_back() : nullptr);
    if (Return && Return->getRetValue()) {
      const SaveAndRestore InCallee(This, bind(Call, *Body));
      Calls.push_back(Body);
      const Source Result = sourceOf(Return->getRetValue());
      Calls.pop_back();
      return Result;
    }
    const bool IsAccessor =
        isAnyOf(Callee, {"operator[]", "operator*", "operator->", "operator+",
                         "operator-", "operator++", "at", "data", "get", "move",
                         "begin", "cbegin", "rbegin", "end", "size"});
    if (!IsAccessor && Call.isPRValue() && Call.getType()->isRecordType() &&
        !SM.isInSystemHeader(Call.getType()->getAsRecordDecl()->getLocation()))
      return {};
    const Expr *Object = objectOf(Call);
    Source Result = Object ? sourceOf(Object) : Source();
    for (const Expr *Argument : argumentsOf(Call))
      Result.with(sourceOf(Argument));
    if (!IsAccessor) {
      const auto *Method = dyn_cast_or_null<CXXMethodDecl>(Callee);
      const bool MayDiffer = !Method || (Body && !Method->isConst());
      return Result.with({MayDiffer ? Loops.size() : 0})
          .atLeast(Order::Indexed);
    }
    const RecordDecl *Class =
        Object ? Object->getType()->getAsRecordDecl() : nullptr;
    static const llvm::Regex OfNodes("List_|list_|tree_|Node_|map$");
    if (Class && OfNodes.match(Class->getName()))
      Result.atLeast(Order::Indexed);
    return Call.isGLValue() ? loadedFrom(std::move(Result), Call) : Result;
  }

  const Site &Hot;
  const SourceManager &SM;
  std::vector<Changes> Loops;
  llvm::DenseMap<const ValueDecl *, Source> Bound;
  Source This;
  /// The variables whose sources are being worked out.
  llvm::SmallPtrSet<const ValueDecl *, 4> Open;
  /// How many assignments deep a question is, and whose it has taken in. Once
  /// is enough, and an interpreter's variables have hundreds each.
  size_t Following = 0;
  llvm::SmallPtrSet<const ValueDecl *, 4> Followed;
  std::vector<const FunctionDecl *> Calls;
  size_t CallCount = 0;
  /// Whether each is read too.
  llvm::DenseMap<const MemberExpr *, bool> Written;
  llvm::DenseMap<const Expr *, const FieldDecl *> Parts;
  const Stmt *InSite = nullptr;
  SourceRange Branch;
  std::vector<Visit> Found;
};

} // namespace

std::vector<Visit> visitsIn(const Site &Hot) { return VisitFinder(Hot).run(); }

} // namespace tma::analysis
