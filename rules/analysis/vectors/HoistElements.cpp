// The part of hoisting that turns containers and accessors into pointers.
//
//   v[i]             ->  v_data[i]             with v_data = v.data()
//   image.at(x, y)   ->  image_data[y * w + x] with image_data = &image.at(0,
//   0)
#include "rules/analysis/vectors/Hoisting.h"

#include "rules/analysis/vectors/Lanes.h"

using namespace clang;
using llvm::StringRef;

namespace tma::analysis {
namespace {

/// The object of a member call or an operator, and the other arguments.
std::pair<const Expr *, llvm::ArrayRef<const Expr *>>
partsOf(const CallExpr &Call) {
  const llvm::ArrayRef<const Expr *> All(Call.getArgs(), Call.getNumArgs());
  if (const auto *Member = dyn_cast<CXXMemberCallExpr>(&Call))
    return {Member->getImplicitObjectArgument(), All};
  if (isa<CXXOperatorCallExpr>(Call) &&
      isa_and_nonnull<CXXMethodDecl>(Call.getDirectCallee()))
    return {All.front(), All.drop_front()};
  return {nullptr, All};
}

/// The last statement of a function that does nothing else but assert.
const Stmt *soleStatementOf(const FunctionDecl &Function) {
  const auto *Body = dyn_cast_or_null<CompoundStmt>(Function.getBody());
  if (!Body || Body->body_empty())
    return nullptr;
  return llvm::all_of(llvm::drop_end(Body->body()),
                      [](const Stmt *S) {
                        return isa<Expr>(S) && assignedIn(S).empty();
                      })
             ? Body->body_back()
             : nullptr;
}

bool isLoadOf(const Expr *E, QualType Type) {
  const auto *Load = dyn_cast_or_null<ImplicitCastExpr>(E);
  return Load && Load->getCastKind() == CK_LValueToRValue &&
         plain(Load->getType()) == Type;
}

/// Whether it is like `T get(int x, int y) { return data[y * w + x]; }`.
bool returnsElement(const FunctionDecl &Getter, QualType Type) {
  const auto *Return = dyn_cast_or_null<ReturnStmt>(soleStatementOf(Getter));
  const Expr *Result = Return ? Return->getRetValue() : nullptr;
  if (!isLoadOf(Result, Type))
    return false;
  const auto *Operator =
      dyn_cast<CXXOperatorCallExpr>(Result->IgnoreParenImpCasts());
  return isa<ArraySubscriptExpr>(Result->IgnoreParenImpCasts()) ||
         (Operator && !containerName(Operator->getArg(0)->getType()).empty());
}

/// Whether it is like `void set(int x, int y, T v) { data[y * w + x] = v; }`.
bool storesLastArgument(const FunctionDecl &Setter, QualType Type) {
  const auto *Assign =
      dyn_cast_or_null<BinaryOperator>(soleStatementOf(Setter));
  return Assign && Assign->getOpcode() == BO_Assign &&
         isLoadOf(Assign->getRHS(), Type) && !Setter.param_empty() &&
         variableOf(Assign->getRHS()) ==
             Setter.getDefinition()->parameters().back() &&
         assignedIn(Assign).empty();
}

/// Whether arguments of other types still call the same function.
bool hasOneSignature(const FunctionDecl &Callee) {
  const auto Types = [](const FunctionDecl &F) {
    return llvm::map_range(F.parameters(), [](const ParmVarDecl *P) {
      return plain(P->getType());
    });
  };
  return llvm::all_of(
      Callee.getParent()->getRedeclContext()->lookup(Callee.getDeclName()),
      [&](const NamedDecl *Named) {
        const auto *Other = dyn_cast<FunctionDecl>(Named);
        return Other && (Other->getNumParams() != Callee.getNumParams() ||
                         llvm::equal(Types(*Other), Types(Callee)));
      });
}

} // namespace

Place arrayOf(const Place &Where) {
  Place Array = Where.prefix(Where.storageDepth());
  if (!Array.Steps.empty())
    Array.Steps.back().Index = 0;
  return Array;
}

bool isElement(const Place &Where) {
  return (Where.Root == Place::Variable || Where.Root == Place::This) &&
         !Where.Steps.empty() && Where.Steps.back().leavesObject() &&
         !arrayOf(Where).varies();
}

void Hoisting::noteWrapping(const Expr *E) {
  addCause(E, UnclearIndex,
           "this index might wrap around, so the compiler cannot take the "
           "elements to be neighbours");
}

bool Hoisting::mayWrap(const Place &Element) const {
  return !Element.Steps.empty() &&
         Element.Steps.back().Index.anySymbol([&](const Symbol &S) {
           return S.Kind == Symbol::Wrapped && !Nest.symbols().isWide(S.Type) &&
                  S.Varies && !S.Operands.front().asSymbol();
         });
}

std::optional<std::string> Hoisting::offsetFrom(const Place &Base,
                                                const Place &Element,
                                                const Occasion &When) {
  const Preconditions Before = Edit.Needs;
  const size_t EarlierLocals = Locals.size();
  Speller Spell(Nest, Text);
  bool Failed = false;
  const auto Named = [&](const Symbol &S) {
    const bool HasNoName = llvm::any_of(When.Loops, [&](const CountedLoop *L) {
      return L->Counter == &S && !isa<ForStmt>(L->Source);
    });
    if ((S.Kind == Symbol::Counter && !HasNoName) ||
        S.Kind == Symbol::Constant ||
        (S.Kind == Symbol::Stored && isRegister(S.Where, Nest.Vars)))
      return Polynomial::of(&S);
    const std::string Init = Spell.value(Polynomial::of(&S));
    Failed |= S.Varies || S.Type.isNull() || Spell.hasFailed() ||
              !Edit.Needs.requireComputable(Polynomial::of(&S));
    return Failed ? 0
                  : Polynomial::of(Nest.symbols().counter(
                        add({.Init = Init, .Type = S.Type}, Init), S.Type));
  };
  const auto Exact = [&](const Place &Where) {
    return Edit.Needs.withoutWrapping(Where.Steps.back().Index, When.Domain);
  };
  std::string Offset =
      Spell.index((Exact(Element) - Exact(Base)).substitute(Named));
  if (!Failed && !Spell.hasFailed())
    return Offset;
  Edit.Needs = Before;
  Locals.resize(EarlierLocals);
  return std::nullopt;
}

bool Hoisting::hoistSubscript(const ArraySubscriptExpr &E) {
  const Seen Element = seen(&E);
  const Seen Base = seen(E.getBase());
  const std::optional<Span> Index = spanOf(E.getIdx());
  if (!Element || !Base || !Index || !mayWrap(Element.target()) ||
      !Base.target().isLike(Element.target()) ||
      E.getIdx()->HasSideEffects(Nest.AST))
    return false;
  const std::optional<std::string> Offset =
      offsetFrom(Base.target(), Element.target(), Element.Of->When);
  if (!Offset)
    return false;
  noteWrapping(E.getIdx());
  Changes[*Index] = *Offset;
  visit(E.getBase());
  return true;
}

bool Hoisting::hoistContainer(const CallExpr &Call) {
  const auto [Object, Arguments] = partsOf(Call);
  const Seen Element = seen(&Call);
  if (!Object || !Element || Arguments.size() != 1 || !Call.isGLValue() ||
      !isElement(Element.target()))
    return false;
  const bool IsArrow = Object->getType()->isPointerType();
  const StringRef Kind = containerName(
      IsArrow ? Object->getType()->getPointeeType() : Object->getType());
  const Expr *Index = Arguments.front();
  const std::optional<Span> Whole = spanOf(&Call);
  const std::optional<Span> Inside = spanOf(Index);
  if (!llvm::is_contained(
          {"vector", "span", "basic_string", "basic_string_view", "unique_ptr"},
          Kind) ||
      !Index->IgnoreImpCasts()->getType()->isIntegerType() || !Whole ||
      !Inside || !spanOf(Object) || !isSteady(Object) ||
      !makeComputable(Object))
    return false;
  const bool Checks = isa<CXXMemberCallExpr>(Call);
  if (Checks)
    addCause(&Call, UnclearIndex, "this checks its index in each iteration");
  const Place First = arrayOf(Element.target());
  const std::optional<std::string> Offset =
      mayWrap(Element.target()) && !Index->HasSideEffects(Nest.AST) &&
              Element.target().Steps.back().Kind == Step::Owned
          ? offsetFrom(First, Element.target(), Element.Of->When)
          : std::nullopt;
  if (Offset)
    noteWrapping(Index);
  if (!Checks && !Offset && !isReloaded(Object, /*ThroughPointer=*/true) &&
      !AllApart)
    return false;

  const std::string Container = Speller(Nest, Text).operand(Object);
  const std::string Dot = IsArrow ? "->" : ".";
  // Before C++17, a string's data() is constant.
  const std::string Init =
      Kind == "basic_string" && !Nest.AST.getLangOpts().CPlusPlus17
          ? "&" + Container + (IsArrow ? "->operator[](0)" : "[0]")
          : Container + Dot + (Kind == "unique_ptr" ? "get()" : "data()");
  const bool Owns = First.Steps.back().Kind == Step::Owned;
  const std::string Name = add({.Role = Local::Pointer,
                                .Init = Init,
                                .Type = Nest.AST.getPointerType(Call.getType()),
                                .Target = First},
                               Container);
  if (Offset && Owns) {
    Changes[*Whole] = Name + "[" + *Offset + "]";
    return true;
  }
  Changes[{Whole->Begin, Inside->Begin}] = Name + "[";
  if (Checks)
    Changes[{Inside->End, Whole->End}] = "]";
  visit(Index);
  return true;
}

std::optional<Local> Hoisting::firstElementOf(const CallExpr &Call) {
  const Seen Element = seen(&Call);
  const Occasion &When = Element.Of->When;
  const auto AtStart = [&](Polynomial Value) {
    for (const CountedLoop *Loop : llvm::reverse(When.Loops))
      Value = Value.substitute(Loop->Counter, Loop->Start);
    return Value;
  };
  if (When.IsConditional || !hasOneSignature(*Call.getDirectCallee()))
    return std::nullopt;
  for (const CountedLoop *Loop : When.Loops)
    for (const Polynomial &Bound : Loop->Bounds)
      if (!Edit.Needs.require(AtStart(Bound)))
        return std::nullopt;

  const auto [Object, Arguments] = partsOf(Call);
  if (Object && !isa<CXXThisExpr>(Object->IgnoreImpCasts()) &&
      !isSteady(Object))
    return std::nullopt;
  Speller Spell(Nest, Text);
  Touchups First;
  const auto Exact = [&](const Polynomial &Value) {
    return AtStart(Edit.Needs.withoutWrapping(Value, When.Domain));
  };
  for (const Expr *Argument : Arguments) {
    if (Argument->isEvaluatable(Nest.AST) || isSteady(Argument))
      continue;
    const Seen Given = seen(Argument);
    if (!Given || !Given.Of->Gives.Integer || !spanOf(Argument) ||
        Exact(*Given.Of->Gives.Integer).varies())
      return std::nullopt;
    First[*spanOf(Argument)] = Spell.value(Exact(*Given.Of->Gives.Integer));
  }
  Place Target = Element.target();
  Target.Steps.back().Index = Exact(Target.Steps.back().Index);
  if (Spell.hasFailed() || Target.varies())
    return std::nullopt;
  return Local{
      .Role = Local::Pointer,
      .Init = (Call.isGLValue() ? "&" : "") + Text.code(*spanOf(&Call), First),
      .Type = Call.isGLValue() ? Nest.AST.getPointerType(Call.getType())
                               : Call.getType(),
      .Target = Target};
}

std::optional<Local> Hoisting::dataFor(const Place &Element, QualType Type,
                                       const Occasion &When) {
  Speller Spell(Nest, Text);
  const Place Holder = Element.prefix(Element.Steps.size() - 1);
  const std::string Init = Spell.dataOf(Holder, !Type.isConstQualified());
  // A pointer that was cast gives other elements than its own type does.
  if (const QualType Held = Holder.type();
      Held.isNull() || (Held->isPointerType() &&
                        plain(Held->getPointeeType()) != Element.type()))
    return std::nullopt;
  if (Spell.hasFailed() || !Edit.Needs.requireReached(When))
    return std::nullopt;
  return Local{.Role = Local::Pointer,
               .Init = Init,
               .Type = Nest.AST.getPointerType(Type),
               .Target = arrayOf(Element),
               .Copies =
                   Holder.Steps.empty()
                       ? static_cast<const DeclaratorDecl *>(Holder.Declared)
                       : Holder.Steps.back().Member};
}

bool Hoisting::hoistAccessor(const CallExpr &Call) {
  const Seen Found = seen(&Call);
  const FunctionDecl *Callee = Call.getDirectCallee();
  const std::optional<Span> Whole = spanOf(&Call);
  if (!Found || !Callee || !Callee->hasBody() || !Whole || selectionOf(Call) ||
      !Nest.AST.getLangOpts().CPlusPlus)
    return false;
  // It gives the element or its address, or loads it, or stores to it.
  const bool Leads = Call.isGLValue() || Call.getType()->isPointerType();
  if (!Leads && (Found.Made.empty() || Copied.contains(&Call)))
    return false;
  const Place Element = Leads ? Found.target() : Found.Made.back().Where;
  const bool Sets = !Leads && Found.Made.back().Writes;
  const auto [Object, Arguments] = partsOf(Call);
  if (!isElement(Element) || !Element.varies() ||
      Element.type()->isArrayType() ||
      !(Leads || (Sets ? storesLastArgument(*Callee, Element.type())
                       : returnsElement(*Callee, Element.type()))) ||
      llvm::any_of(Found.Made.drop_back(Sets), std::mem_fn(&Access::Writes)) ||
      (Sets && !spanOf(Arguments.back())))
    return false;
  const auto Indices = Arguments.drop_back(Sets);
  const auto MustStay = [&](const Expr *Part) { return !canDrop(Part); };
  if (llvm::any_of(Indices, MustStay) || (Object && MustStay(Object)) ||
      llvm::any_of(Indices, std::mem_fn(&Expr::isGLValue)))
    return false;
  const bool IsPointer = Leads && !Call.isGLValue();
  const QualType Type = IsPointer ? Call.getType()->getPointeeType()
                        : Leads   ? Call.getType()
                        : Sets    ? Element.type()
                                  : Element.type().withConst();
  const bool IsOwn =
      !Object || !spanOf(Object) || isa<CXXThisExpr>(Object->IgnoreImpCasts());
  const std::optional<std::string> New = throughPointer(
      Call, Element, Type,
      IsOwn ? Callee->getNameAsString() : Text[*spanOf(Object)].str());
  if (!New)
    return false;
  if (!Sets) {
    Changes[*Whole] = IsPointer ? "(&" + *New + ")" : *New;
    return true;
  }
  const Span Stored = *spanOf(Arguments.back());
  Changes[{Whole->Begin, Stored.Begin}] = *New + " = ";
  Changes[{Stored.End, Whole->End}] = "";
  visit(Arguments.back());
  return true;
}

bool Hoisting::hoistMacro(const Expr &E) {
  const auto *Subscript = dyn_cast<ArraySubscriptExpr>(E.IgnoreParens());
  if (!Subscript || !spanOf(&E) || !seen(&E) || !isElement(seen(&E).target()) ||
      !seen(&E).target().varies() || E.getType()->isArrayType() ||
      !Subscript->getRBracketLoc().isMacroID() ||
      Text.spanOf(Subscript->getIdx()->getSourceRange()) || !canDrop(&E))
    return false;
  const std::optional<std::string> New =
      throughPointer(E, seen(&E).target(), E.getType(), "");
  if (New)
    Changes[*spanOf(&E)] = *New;
  return New.has_value();
}

bool Hoisting::canDrop(const Expr *E) {
  bool Can = true;
  forEachStmt(E, [&](const Stmt *S) {
    Can &=
        !assignmentTarget(S) && !(isa<CallExpr>(S) && !isSteady(cast<Expr>(S)));
  });
  return Can;
}

std::optional<std::string> Hoisting::throughPointer(const Expr &E,
                                                    const Place &Element,
                                                    QualType Type,
                                                    StringRef NamedAfter) {
  const Seen Found = seen(&E);
  const Access *Store = storeOver(Nest.AST.VoidPtrTy);
  for (const Access &A : Found.Made)
    if (!Store && !A.Where.varies() && !isRegister(A.Where, Nest.Vars))
      Store = storeOver(A.Where.type());
  if (!Store && !mayWrap(Element) && !AllApart)
    return std::nullopt;

  const Preconditions Before = Edit.Needs;
  std::optional<std::string> New;
  const auto Try = [&](const std::optional<Local> &Base) {
    if (const auto Offset =
            Base ? offsetFrom(Base->Target, Element, Found.Of->When)
                 : std::nullopt)
      New = add(*Base, NamedAfter.empty() ? Base->Init : NamedAfter) + "[" +
            *Offset + "]";
  };
  for (const Local &Old : std::vector(Locals))
    if (!New && Old.Role == Local::Pointer && isElement(Old.Target) &&
        arrayOf(Old.Target) == arrayOf(Element) &&
        (Type.isConstQualified() ||
         !Old.Type->getPointeeType().isConstQualified()))
      Try(Old);
  if (!New)
    Try(dataFor(Element, Type, Found.Of->When));
  if (!New && isa<CallExpr>(E) &&
      (E.isGLValue() || E.getType()->isPointerType()))
    Try(firstElementOf(cast<CallExpr>(E)));
  if (!New)
    Edit.Needs = Before;
  else if (mayWrap(Element))
    noteWrapping(&E);
  else if (Store)
    noteReload(&E, *Store);
  return New;
}

} // namespace tma::analysis
