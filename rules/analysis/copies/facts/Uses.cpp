// Follows an object from each mention outwards, through all that selects a part
// of it or takes its address, until its value is read or written.
#include "rules/analysis/copies/facts/Survey.h"

#include "rules/analysis/columns/Text.h"
#include "rules/analysis/effects/Syntax.h"

#include "llvm/Support/SaveAndRestore.h"

using namespace clang;

namespace tma::copies {
namespace {

/// Whether an expression is a part of the object, or a handle that leads to
/// one.
enum Mode { Part, Handle };

/// Whether a const overload has the very same text.
bool hasConstTwin(const CXXMethodDecl &Method) {
  const auto TextOf = [](const FunctionDecl &F) {
    // Only what is called is instantiated.
    const FunctionDecl *Pattern = F.getTemplateInstantiationPattern();
    const Stmt *Body = (Pattern ? Pattern : &F)->getBody();
    return Body ? analysis::columns::textOf(Body->getSourceRange(),
                                            F.getASTContext())
                : "";
  };
  return llvm::any_of(Method.getParent()->methods(), [&](const auto *Other) {
    return Other->isConst() && Other->getDeclName() == Method.getDeclName() &&
           !TextOf(*Other).empty() && TextOf(*Other) == TextOf(Method);
  });
}

class UseSearch {
public:
  explicit UseSearch(Survey &Facts) : Facts(Facts), Code(Facts.Code) {}

  Uses Found;

  /// \p Holder is a variable, a binding, or a method for its `this`.
  void follow(const ValueDecl &Holder, Mode As) {
    if (!Seen.insert({&Holder, As, Calls.empty() ? nullptr : Calls.back()})
             .second)
      return;
    const auto *Method = dyn_cast<FunctionDecl>(&Holder);
    const auto *Whole = dyn_cast<DecompositionDecl>(&Holder);
    if (Whole) {
      for (const BindingDecl *Each : Whole->bindings())
        follow(*Each, As);
      return;
    }
    for (const Expr *Mention : Facts.mentionsOf(&Holder)) {
      if (Code.functionOf(Mention) !=
          (Method ? Method : arrays::functionOf(Holder)))
        note(Found.Capture, Mention);
      for (const Stmt *S = Mention; S && !Method; S = Code.parentOf(S))
        if (isa<OMPExecutableDirective>(S) &&
            !Facts.isDeclaredIn(dyn_cast<VarDecl>(&Holder), S))
          note(Found.Capture, Mention);
      Found.Mentions.push_back(Mention);
      climb(Mention, As);
    }
  }

  void climb(const Expr *E, Mode As) {
    if (const arrays::Entity *Target = Code.initializedBy(E);
        Target && !Call::of(Code.parentOf(E)))
      return initialize(Target->decl(), E, As);
    const Stmt *Parent = Code.parentOf(E);
    if (const auto *Range = dyn_cast_or_null<CXXForRangeStmt>(Parent);
        Range && Range->getRangeInit() == E)
      return iterate(*Range, As);
    const auto *Outer = dyn_cast_or_null<Expr>(Parent);
    if (!Outer) {
      if (!Parent || isa<AsmStmt, OMPExecutableDirective>(Parent))
        escape(E);
    } else if (const auto *Cast = dyn_cast<CastExpr>(Outer)) {
      convert(*Cast, As);
    } else if (const auto *Member = dyn_cast<MemberExpr>(Outer)) {
      select(*Member, As);
    } else if (const std::optional<Call> Made = Call::of(Outer)) {
      pass(E, As, *Made, Outer);
    } else if (isa<UnaryOperator, BinaryOperator>(Outer)) {
      operate(E, As, *Outer);
    } else if (isa<ArraySubscriptExpr>(Outer)) {
      climb(Outer, Part);
    } else if (isa<ParenExpr, FullExpr, MaterializeTemporaryExpr,
                   CXXBindTemporaryExpr, ConditionalOperator>(Outer) ||
               (isa<InitListExpr>(Outer) && Outer->isGLValue())) {
      climb(Outer, As);
    } else if (isa<LambdaExpr>(Outer)) {
      note(Found.Capture, E);
    } else if (!isa<UnaryExprOrTypeTraitExpr>(Outer)) {
      escape(E);
    }
  }

private:
  /// What happens in a callee is shown at the call.
  void note(const Stmt *&What, const Stmt *At) {
    What = What ? What : Calls.empty() ? At : Calls.front();
  }
  void escape(const Stmt *At) { note(Found.Escape, At); }
  void alias(const Expr *E) {
    note(Found.Alias, E);
    climb(E, Handle);
  }

  bool isDiscarded(const Expr *E) const {
    const Stmt *Parent = Code.parentOf(E);
    if (isa_and_nonnull<FullExpr>(Parent))
      return isDiscarded(cast<Expr>(Parent));
    return Parent && !isa<Expr>(Parent) && !Code.initializedBy(E);
  }

  void bind(const VarDecl &Var, const Stmt *At, Mode As) {
    const QualType Type = Var.getType();
    const bool IsMutable = As == Handle
                               ? isMutableHandle(Type.getNonReferenceType())
                               : !Type.getNonReferenceType().isConstQualified();
    const TypeSourceInfo *Written = Var.getTypeSourceInfo();
    if (IsMutable && !(Written && Written->getType()->getContainedAutoType()) &&
        !(Type->getContainedAutoType()))
      note(Found.NonConst, At);
    follow(Var, As);
  }

  void initialize(const ValueDecl &Target, const Expr *E, Mode As) {
    const auto *Var = dyn_cast<VarDecl>(&Target);
    if (Var && Var->hasLocalStorage()) {
      note(Found.Alias, E);
      if (As == Handle || Var->getType()->isReferenceType())
        bind(*Var, E, As);
    } else if (isa<FunctionDecl>(Target) && !Calls.empty() && Calls.back()) {
      llvm::SaveAndRestore Returned(
          Calls, std::vector(Calls.begin(), Calls.end() - 1));
      climb(Returned.get().back(), As);
    } else {
      escape(E);
    }
  }

  void iterate(const CXXForRangeStmt &Range, Mode As) {
    const QualType Type = Range.getRangeInit()->getType();
    note(Found.Order, Range.getRangeInit());
    if (As == Part && !isContainer(Type) && !Type->isArrayType()) {
      // The user's own iterators are not followed.
      escape(Range.getRangeInit());
    } else if (Range.getLoopVariable()->getType()->isReferenceType()) {
      bind(*Range.getLoopVariable(), Range.getRangeInit(), Part);
    } else if (isHandle(Range.getLoopVariable()->getType()) &&
               !isHandle(memberType(Type, "value_type").isNull()
                             ? Type
                             : memberType(Type, "value_type"))) {
      bind(*Range.getLoopVariable(), Range.getRangeInit(), Handle);
    }
  }

  void convert(const CastExpr &Cast, Mode As) {
    switch (Cast.getCastKind()) {
    case CK_LValueToRValue:
      return As == Handle ? climb(&Cast, As) : void();
    case CK_ArrayToPointerDecay:
      return climb(&Cast, Handle);
    case CK_ToVoid:
    case CK_PointerToBoolean:
      return;
    case CK_BitCast:
    case CK_NoOp:
    case CK_DerivedToBase:
    case CK_UncheckedDerivedToBase:
    case CK_ConstructorConversion:
    case CK_UserDefinedConversion:
      if (isa<ExplicitCastExpr>(Cast) &&
          (As == Handle ? isMutableHandle(Cast.getType())
                        : !Cast.getType().isConstQualified()))
        note(Found.NonConst, &Cast);
      return climb(&Cast, As);
    default:
      escape(&Cast);
    }
  }

  void select(const MemberExpr &Member, Mode As) {
    if (const auto *Field = dyn_cast<FieldDecl>(Member.getMemberDecl())) {
      if (!Field->getType()->isReferenceType())
        climb(&Member, Part);
      return;
    }
    const Stmt *Parent = Code.parentOf(&Member);
    if (const std::optional<Call> Made = Call::of(Parent);
        Made && Made->Object == Member.getBase())
      pass(Made->Object, Member.isArrow() ? Part : As, *Made,
           cast<Expr>(Parent));
  }

  void operate(const Expr *E, Mode As, const Expr &Operation) {
    const auto *Unary = dyn_cast<UnaryOperator>(&Operation);
    const auto *Binary = dyn_cast<BinaryOperator>(&Operation);
    if (analysis::assignmentTarget(&Operation) == E) {
      if (As == Part)
        note(Found.Write, &Operation);
      if (As == Handle || Operation.isGLValue())
        climb(&Operation, As);
    } else if (Unary && Unary->getOpcode() == UO_Deref) {
      climb(Unary, Part);
    } else if (Unary && Unary->getOpcode() == UO_AddrOf && As == Part) {
      alias(Unary);
    } else if (Binary && Binary->getOpcode() == BO_Assign) {
      assign(Binary->getLHS(), E);
    } else if (Binary && Binary->isCommaOp()) {
      if (E == Binary->getRHS())
        climb(Binary, As);
    } else if (Operation.getType()->isPointerType() && As == Handle && Binary) {
      climb(Binary, Handle);
    } else if (Binary && As == Handle) {
      compare(Binary->getLHS(), Binary->getRHS());
    } else {
      escape(E);
    }
  }

  void assign(const Expr *Target, const Expr *Value) {
    const VarDecl *Var = analysis::variableOf(Target);
    if (Var && Var->hasLocalStorage() && !Var->getType()->isReferenceType())
      bind(*Var, Value, Handle);
    else
      escape(Value);
  }

  /// Addresses in one container compare alike, wherever it is.
  void compare(const Expr *Left, const Expr *Right) {
    const Place A = Facts.targetOf(Left), B = Facts.targetOf(Right);
    const bool AreKin = A.Holder && A.Holder == B.Holder;
    if (!AreKin && A.Root != Place::Temporary && B.Root != Place::Temporary)
      escape(Left);
  }

  void enter(const FunctionDecl &Body, const Expr *At,
             llvm::function_ref<void()> Follow) {
    constexpr size_t MaxDepth = 8;
    if (Calls.size() >= MaxDepth || !Body.getBody())
      return escape(At);
    Calls.push_back(At);
    Follow();
    Calls.pop_back();
  }

  void pass(const Expr *E, Mode As, const Call &Made, const Expr *At) {
    if (Survey::isModelled(Made))
      return passToLibrary(E, As, Made, At);
    const auto Bodies = Made.Callee ? Facts.bodiesOf(*Made.Callee)
                                    : std::vector<const FunctionDecl *>();
    const size_t Index = llvm::find(Made.Arguments, E) - Made.Arguments.begin();
    if (Bodies.empty())
      escape(At);
    if (E->isXValue() && E != Made.Object)
      note(Found.Handover, At);
    for (const FunctionDecl *Body : Bodies)
      enter(*Body, At, [&] {
        if (E == Made.Object) {
          const auto *Method = cast<CXXMethodDecl>(Body);
          if (!Method->isConst() && !hasConstTwin(*Method) && Calls.size() == 1)
            note(Found.NonConst, At);
          const bool WasConst = !Found.NonConst;
          follow(*Body, Handle);
          // Whatever it calls, its const twin compiles.
          if (WasConst && hasConstTwin(*Method))
            Found.NonConst = nullptr;
        } else if (Index < Body->getNumParams()) {
          bind(*Body->getParamDecl(Index), At, As);
        } else {
          escape(At);
        }
      });
  }

  void passToLibrary(const Expr *E, Mode As, const Call &Made, const Expr *At) {
    const bool IsObject = E == Made.Object;
    const QualType Type = IsObject ? objectType(Made) : E->getType();
    const QualType Result = At->getType();
    if (As == Part ? useOf(E, Made) != Use::Reads : writesThrough(E, Made))
      note(Found.Write, At);
    if (As == Part && ((E->isXValue() && !IsObject) || Made.is({"swap"})))
      note(Found.Handover, At);
    if (Made.is({"capacity", "use_count", "unique"}) && IsObject &&
        !onlyTunesCapacity(At, Code))
      note(Found.Capacity, At);
    if (isUnordered(Type) &&
        !(IsObject &&
          Made.is({"[]", "at", "find", "count", "contains", "insert", "emplace",
                   "try_emplace", "insert_or_assign", "end", "cend", "size",
                   "empty", "clear", "reserve"})) &&
        !(Made.is({"erase"}) && isDiscarded(At)))
      note(Found.Order, At);
    if (As == Handle && Made.is({"++", "next", "advance"}))
      note(Found.Order, At);
    if (isOpaque(Made))
      escape(At);
    lendToCallbacks(As == Part ? Type : pointeeOf(Type), Made, At);

    if (As == Handle && Made.is({"==", "!=", "<", ">", "<=", ">=", "-"}) &&
        libraryName(Type).contains("iterator") && !isHandle(Result))
      return compare(Made.Object ? Made.Object : Made.Arguments.front(),
                     Made.Arguments.back());
    if (As == Handle && !IsObject && Made.is({"="}) &&
        isHandle(objectType(Made)))
      return assign(Made.Object, E);
    if (As == Handle && !Type->isRecordType() && Made.is({"printf", "<<"}) &&
        !pointeeOf(Type)->isCharType())
      escape(At);
    if (Made.Object && !IsObject && Made.Name != "()") {
      // Only a forwarded object, not one of the elements' type, becomes a view.
      if (holdsHandles(objectType(Made)) && !isHandle(objectType(Made)) &&
          (As == Handle || !Facts.Types.mayOwn(objectType(Made), Type)))
        escape(At);
    } else if (At->isGLValue()) {
      if (Facts.Types.areSame(Type, Result))
        climb(At, As);
      else if (IsObject || Facts.Types.mayOwn(Type, Result))
        climb(At, Part);
    } else if (isSmartPointer(Type)) {
      return;
    } else if (isHandle(Result)) {
      alias(At);
    } else if ((holdsHandles(Result) ||
                libraryName(Result).contains("iterator")) &&
               !isDiscarded(At) &&
               (As == Handle || !Facts.Types.mayOwn(Result, Type)) &&
               !Made.is({"back_inserter", "inserter"})) {
      if (libraryName(Result) == "pair" && IsObject)
        followPair(At);
      else
        escape(At);
    }
  }

  /// The iterator in the result of insert() is seldom used.
  void followPair(const Expr *Result) {
    const Stmt *Parent = Code.parentOf(Result);
    while (isa_and_nonnull<MaterializeTemporaryExpr, FullExpr>(Parent) &&
           !Code.initializedBy(Result))
      Parent = Code.parentOf(Result = cast<Expr>(Parent));
    const arrays::Entity *Target = Code.initializedBy(Result);
    const auto *Whole =
        Target ? dyn_cast<DecompositionDecl>(&Target->decl()) : nullptr;
    const auto *Member = dyn_cast_or_null<MemberExpr>(Parent);
    if (!Whole && !Member)
      return escape(Result);
    if (Member && isHandle(Member->getType()))
      alias(Member);
    for (const BindingDecl *Each :
         Whole ? Whole->bindings() : llvm::ArrayRef<BindingDecl *>())
      if (isHandle(Each->getType().getNonReferenceType()))
        follow(*Each, Handle);
  }

  void lendToCallbacks(QualType Type, const Call &Made, const Expr *At) {
    for (const FunctionDecl *Callback : Facts.callbacksOf(Made)) {
      if (isa<CXXDestructorDecl>(Callback))
        continue;
      const auto Bodies = Facts.bodiesOf(*Callback);
      if (Bodies.empty())
        escape(At);
      for (const FunctionDecl *Body : Bodies)
        for (const ParmVarDecl *Each : Body->parameters())
          if (Each->getType()->isReferenceType() &&
              (Type.isNull() ||
               Facts.Types.mayOwn(Type, Each->getType()->getPointeeType())))
            enter(*Body, At, [&] { bind(*Each, At, Part); });
    }
  }

  Survey &Facts;
  const arrays::Program &Code;
  /// Those that led to the code at hand, outermost first.
  std::vector<const Expr *> Calls;
  std::set<std::tuple<const Decl *, Mode, const Expr *>> Seen;
};

} // namespace

const Uses &Survey::usesOf(const VarDecl &Var) {
  const auto [Known, IsNew] = UsesOfVariables.try_emplace(&Var);
  if (IsNew) {
    UseSearch Search(*this);
    Search.follow(Var, Part);
    Known->second = std::move(Search.Found);
  }
  return Known->second;
}

Uses Survey::usesOf(const Expr &Object) {
  UseSearch Search(*this);
  Search.climb(&Object, Part);
  return std::move(Search.Found);
}

} // namespace tma::copies
