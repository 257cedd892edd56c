#include "rules/analysis/arrays/values/Changes.h"

#include "rules/analysis/arrays/flow/ArrayFlow.h"
#include "rules/analysis/effects/Syntax.h"

#include "clang/AST/StmtOpenMP.h"

using namespace clang;

namespace tma::arrays {
namespace {

/// The library calls these where it copies, moves or drops a whole object.
bool isSpecialMember(const FunctionDecl &Function) {
  return isa<CXXConstructorDecl, CXXDestructorDecl>(Function) ||
         Function.getOverloadedOperator() == OO_Equal;
}

/// What a move leaves behind has no elements, so its sizes do not matter.
bool isLeftBehind(const Expr *Mention, const Program &Code) {
  const auto *Member = dyn_cast<MemberExpr>(Mention);
  const FunctionDecl *Function = Code.functionOf(Mention);
  if (!Member || !Function)
    return false;
  const VarDecl *From = analysis::variableOf(Member->getBase());
  return isa<CXXDestructorDecl>(Function) ||
         (isSpecialMember(*Function) && From &&
          From->getType()->isRValueReferenceType());
}

bool onlyReads(const Call &Made) {
  return Made.IsLibrary &&
         (isa_and_nonnull<CXXConstructorDecl, CXXConversionDecl>(Made.Callee) ||
          Made.is({"make_unique", "make_shared",  "make_pair", "make_tuple",
                   "emplace",     "emplace_back", "push_back", "async",
                   "format",      "print",        "println",   "<<",
                   "[]",          "at",           "*",         "->",
                   "get",         "data",         "begin",     "end",
                   "front",       "back",         "size",      "free",
                   "move",        "forward"}));
}

bool contains(QualType Type, const Entity &Field, const Program &Code,
              unsigned Depth = 0) {
  constexpr unsigned MaxDepth = 8;
  const RecordDecl *Record =
      Type->getBaseElementTypeUnsafe()->getAsRecordDecl();
  if (!Record || !Record->getDefinition() || Depth > MaxDepth)
    return false;
  const auto Within = [&](QualType Part) {
    return contains(Part->isPointerType() ? Part->getPointeeType() : Part,
                    Field, Code, Depth + 1);
  };
  if (Record->getASTContext().getSourceManager().isInSystemHeader(
          Record->getLocation())) {
    const auto *Generic = dyn_cast<ClassTemplateSpecializationDecl>(Record);
    return Generic &&
           llvm::any_of(Generic->getTemplateArgs().asArray(),
                        [&](const TemplateArgument &Each) {
                          return Each.getKind() == TemplateArgument::Type &&
                                 Within(Each.getAsType());
                        });
  }
  if (const auto *Class = dyn_cast<CXXRecordDecl>(Record->getDefinition()))
    for (const CXXBaseSpecifier &Base : Class->bases())
      if (Within(Base.getType()))
        return true;
  return llvm::any_of(Record->fields(), [&](const FieldDecl *Each) {
    return (Each->getDeclName().getAsString() == Field.name() &&
            &Code.entity(Each) == &Field) ||
           (!Each->getType()->isPointerType() && Within(Each->getType()));
  });
}

/// Whether \p S may put another value into a whole object that has the field.
bool replacesObject(const Stmt *S, const Entity &Field, const Program &Code) {
  if (const auto *Assign = dyn_cast<BinaryOperator>(S))
    return Assign->isAssignmentOp() &&
           contains(Assign->getLHS()->getType(), Field, Code);
  std::optional<Call> Made = Call::of(S);
  if (!Made || !Made->Callee || onlyReads(*Made) ||
      !(Made->IsLibrary || (Made->Name == "=" && Made->Callee->isDefaulted())))
    return false;
  if (Made->Object)
    Made->Arguments.push_back(Made->Object);
  return llvm::any_of(Made->Arguments, [&](const Expr *Argument) {
    const auto Target = [](QualType Type) {
      return Type->isPointerType() ? Type->getPointeeType() : Type;
    };
    return !Target(Argument->getType()).isConstQualified() &&
           contains(Target(Argument->IgnoreParenCasts()->getType()), Field,
                    Code);
  });
}

class WriteSearch {
public:
  WriteSearch(const Entity &Value, const Program &Code)
      : Result{decltype(Changes::Writes)(), Marks(Code)}, Value(Value),
        Code(Code) {}

  Changes Result;

  void add(const Stmt *Write, const Expr *Mention) {
    const FunctionDecl *Function = Code.functionOf(Write);
    const auto *Member = dyn_cast_or_null<MemberExpr>(Mention);
    const bool Constructs = isa_and_nonnull<CXXConstructorDecl>(Function) &&
                            Member && isa<CXXThisExpr>(bare(Member->getBase()));
    Result.Writes[Write] = Mention;
    Result.Dirty.add(Write, !isAutomatic(Value) && !Constructs);
    if (!isAutomatic(Value))
      return;
    // A lambda changes what it has captured whenever it is called.
    const VarDecl *Var = Mention ? analysis::variableOf(Mention) : nullptr;
    Result.Escapes |= Var && functionOf(*Var) != Function;
  }

  /// \p E is the value, or with \p IsPointer its address.
  void follow(const Expr *E, const Expr *Mention, bool IsPointer) {
    const QualType Type =
        IsPointer ? E->getType()->getPointeeType() : E->getType();
    if (Type.isConstQualified() || !(IsPointer || E->isGLValue()))
      return;
    const Stmt *Parent = Code.parentOf(E);
    if (const Entity *Target = Code.initializedBy(E))
      return lend(*Target, Parent, Mention, IsPointer);
    if (!isa_and_nonnull<Expr>(Parent) ||
        isa<UnaryExprOrTypeTraitExpr, LambdaExpr>(Parent)) {
      // In a declaration, it is the size of an array or a structured binding.
      Result.Escapes |=
          isa_and_nonnull<AsmStmt>(Parent) ||
          (isa_and_nonnull<DeclStmt>(Parent) && isa<MemberExpr>(E));
      return;
    }
    const auto *Outer = cast<Expr>(Parent);
    const auto *Unary = dyn_cast<UnaryOperator>(Parent);
    if (isa<MemberExpr>(Parent) && Call::of(Code.parentOf(Parent)))
      Outer = cast<Expr>(Code.parentOf(Parent));
    if (const std::optional<Call> Made = Call::of(Outer)) {
      if (!Made->IsLibrary || Made->is({"ref", "addressof"}))
        Result.Escapes = true;
      else if (IsPointer || !onlyReads(*Made))
        add(Outer, Mention);
    } else if (!IsPointer && analysis::assignmentTarget(Parent) == E) {
      add(Parent, Mention);
    } else if (Unary && (Unary->getOpcode() == UO_AddrOf ||
                         Unary->getOpcode() == UO_Deref)) {
      follow(Outer, Mention, Unary->getOpcode() == UO_AddrOf);
    } else if (!IsPointer || (isa<ParenExpr, CastExpr>(Parent) &&
                              Outer->getType()->isPointerType())) {
      follow(Outer, Mention, IsPointer);
    } else {
      Result.Escapes = true;
    }
  }

private:
  /// To a parameter, it is lent for the call, unless the callee keeps it.
  void lend(const Entity &Target, const Stmt *To, const Expr *Mention,
            bool IsPointer) {
    if (!IsPointer && !heldTypeIsReference(Target))
      return;
    if (!isa<ParmVarDecl>(Target.decl()) ||
        !Code.definitionOf(cast<Expr>(To))) {
      Result.Escapes = true;
      return;
    }
    add(To, Mention);
    if (!Lent.insert(&Target).second)
      return;
    WriteSearch Inside(Target, Code);
    Inside.Lent = Lent;
    for (const Expr *Each : mentionsOf(Target, Code)) {
      const auto *Loaded = dyn_cast_or_null<CastExpr>(Code.parentOf(Each));
      if (IsPointer && !Loaded)
        Result.Escapes = true;
      else
        Inside.follow(IsPointer ? Loaded : Each, Each, IsPointer);
    }
    Result.Escapes |= Inside.Result.Escapes;
    if (!isAutomatic(Value))
      for (const auto &[Write, Name] : Inside.Result.Writes)
        add(Write, nullptr);
  }

  static bool heldTypeIsReference(const Entity &Target) {
    const auto *Function = dyn_cast<FunctionDecl>(&Target.decl());
    return (Function ? Function->getReturnType() : Target.decl().getType())
        ->isReferenceType();
  }

  const Entity &Value;
  const Program &Code;
  llvm::DenseSet<const Entity *> Lent;
};

} // namespace

void Marks::add(const Stmt *S, bool InCallers) {
  const FunctionDecl *Function = Code->functionOf(S);
  while (S && Marked.insert(S).second)
    S = Code->parentOf(S);
  if (!InCallers || !Function)
    return;
  const Entity &Callee = Code->entity(Function);
  if (!Functions.insert(&Callee).second)
    return;
  Incomplete |= Code->isOpen(Callee) && !isSpecialMember(*Function);
  for (const Expr *Each : Callee.Calls)
    add(Each);
}

bool isAutomatic(const Entity &Value) {
  const auto *Var = dyn_cast<VarDecl>(&Value.decl());
  return Var && Var->hasLocalStorage();
}

bool hasLabel(const Stmt *S, const Program &Code) {
  bool Found = false;
  Code.forEach(S, [&](const Stmt *Part) {
    const Stmt *Switch = isa<SwitchCase>(Part) ? Part : nullptr;
    while (Switch && !isa<SwitchStmt>(Switch))
      Switch = Code.parentOf(Switch);
    Found |= isa<LabelStmt>(Part) || (Switch && !Code.encloses(S, Switch));
  });
  return Found;
}

Changes changesOf(const Entity &Value, const Program &Code) {
  WriteSearch Search(Value, Code);
  for (const Expr *Mention : Value.Mentions)
    if (!Code.isPattern(Mention) && !isLeftBehind(Mention, Code))
      Search.follow(Mention, Mention, /*IsPointer=*/false);
  if (isa<FieldDecl>(Value.decl()))
    for (const Stmt *S : Code.statements())
      if (!Code.isPattern(S) && replacesObject(S, Value, Code))
        Search.add(S, nullptr);
  Search.Result.Escapes |=
      Value.decl().getType().isVolatileQualified() && !isAutomatic(Value);
  return std::move(Search.Result);
}

} // namespace tma::arrays
