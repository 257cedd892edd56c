#include "rules/analysis/layout/Sequence.h"

#include "rules/advice/Locations.h"
#include "rules/advice/Subject.h"
#include "rules/analysis/effects/Syntax.h"
#include "rules/analysis/layout/Calls.h"

#include "clang/AST/DeclFriend.h"
#include "clang/Basic/Builtins.h"

using namespace clang;

namespace tma::analysis {
namespace {

/// Whether to copy, move or destroy a value only ever manages its own memory.
bool isQuiet(QualType Type, llvm::SmallPtrSetImpl<const Decl *> &Open) {
  const CXXRecordDecl *Class =
      Type->getBaseElementTypeUnsafe()->getAsCXXRecordDecl();
  if (!Class || !Open.insert(Class).second)
    return true;
  if (!Class->hasDefinition())
    return false;
  if (Class->isTriviallyCopyable())
    return true;
  if (llvm::is_contained(
          {"basic_string", "vector", "array", "deque", "list", "forward_list",
           "map", "multimap", "set", "multiset", "unordered_map",
           "unordered_set", "pair", "optional", "unique_ptr", "default_delete",
           "allocator", "atomic"},
          containerName(Class->getASTContext().getCanonicalTagType(Class))))
    return llvm::all_of(
        cast<ClassTemplateSpecializationDecl>(Class)
            ->getTemplateArgs()
            .asArray(),
        [&](const TemplateArgument &Each) {
          if (Each.getKind() != TemplateArgument::Type)
            return true;
          // A deleter of the user's may do anything.
          const RecordDecl *Part = Each.getAsType()->getAsRecordDecl();
          const bool IsDeleter =
              Class->getName() == "unique_ptr" &&
              &Each != cast<ClassTemplateSpecializationDecl>(Class)
                           ->getTemplateArgs()
                           .data();
          return (!IsDeleter || (Part && Part->isInStdNamespace())) &&
                 isQuiet(Each.getAsType(), Open);
        });
  const auto IsQuiet = [&](const auto &Part) {
    return isQuiet(Part.getType(), Open);
  };
  const auto IsOwnSpecial = [](const CXXMethodDecl *Method) {
    const auto *Constructor = dyn_cast<CXXConstructorDecl>(Method);
    return (Method->isUserProvided() || Method->isVirtual()) &&
           (isa<CXXDestructorDecl>(Method) ||
            Method->isCopyAssignmentOperator() ||
            Method->isMoveAssignmentOperator() ||
            (Constructor && Constructor->isCopyOrMoveConstructor()));
  };
  return llvm::none_of(Class->methods(), IsOwnSpecial) &&
         llvm::all_of(Class->bases(), IsQuiet) &&
         llvm::all_of(llvm::make_pointee_range(Class->fields()), IsQuiet);
}

bool isQuiet(QualType Type) {
  llvm::SmallPtrSet<const Decl *, 8> Open;
  return isQuiet(Type, Open);
}

/// What evaluating one field's value does.
struct Conduct {
  /// A local variable or parameter, and perhaps one field of it.
  using Local = std::pair<const VarDecl *, const ValueDecl *>;
  std::vector<Local> Reads, Writes;
  /// The other fields of the record that it uses.
  std::set<unsigned> Fields;
  bool UsesAllFields = false;
  bool ReadsElsewhere = false;
  bool WritesElsewhere = false;
  /// A pointer or a lambda could lead to what it reads or writes by name.
  bool ReadsAliased = false, WritesAliased = false;

  bool disturbs(const Conduct &Other) const {
    const auto Overlaps = [&](const Local &Mine) {
      return llvm::any_of(llvm::concat<const Local>(Other.Reads, Other.Writes),
                          [&](const Local &Theirs) {
                            return Mine.first == Theirs.first &&
                                   (!Mine.second || !Theirs.second ||
                                    Mine == Theirs);
                          });
    };
    return llvm::any_of(Writes, Overlaps) ||
           (WritesElsewhere &&
            (Other.WritesElsewhere || Other.ReadsElsewhere)) ||
           (WritesAliased && (Other.ReadsElsewhere || Other.WritesElsewhere)) ||
           (WritesElsewhere && Other.ReadsAliased);
  }
};

class Observer {
public:
  explicit Observer(const ASTContext &AST) : AST(AST) {}

  Conduct Seen;
  /// The fields used through `this`, null for all, and whether to write them.
  std::vector<std::pair<const FieldDecl *, bool>> Own;

  /// \p MayWrite says whether the lvalue \p S may be changed by its user.
  void walk(const Stmt *S, bool MayWrite = true) {
    if (!S || isa<UnaryExprOrTypeTraitExpr>(S))
      return;
    const auto *E = dyn_cast<Expr>(S);
    if (E && !E->getType().isNull())
      MayWrite &= !E->getType().isConstQualified();
    if (E && !E->getType().isNull() && E->getType().isVolatileQualified())
      Seen.WritesElsewhere = true;
    if (const auto *Default = dyn_cast<CXXDefaultInitExpr>(S))
      return walk(Default->getExpr());
    if (const auto *Default = dyn_cast<CXXDefaultArgExpr>(S))
      return walk(Default->getExpr());
    if (const auto *Opaque = dyn_cast<OpaqueValueExpr>(S))
      return walk(Opaque->getSourceExpr(), MayWrite);
    if (const auto *Cast = dyn_cast<CastExpr>(S))
      return walk(Cast->getSubExpr(),
                  MayWrite && Cast->getCastKind() != CK_LValueToRValue &&
                      !(Cast->getCastKind() == CK_ArrayToPointerDecay &&
                        isa<StringLiteral>(Cast->getSubExpr())));
    if (const auto *Member = dyn_cast<MemberExpr>(S))
      return walkMember(*Member, MayWrite);
    if (const auto *Name = dyn_cast<DeclRefExpr>(S))
      return access(dyn_cast<VarDecl>(Name->getDecl()), nullptr, MayWrite);
    if (const auto *Element = dyn_cast<ArraySubscriptExpr>(S)) {
      if (!essenceOf(Element->getBase())->getType()->isArrayType())
        accessElsewhere(MayWrite);
      walk(Element->getIdx());
      return walk(Element->getBase(), MayWrite);
    }
    const auto *Unary = dyn_cast<UnaryOperator>(S);
    if (Unary && Unary->getOpcode() == UO_Deref &&
        !(Depth > 0 && isa<CXXThisExpr>(essenceOf(Unary->getSubExpr()))))
      accessElsewhere(MayWrite);
    // To store `this` is harmless, but code that is given it may look.
    Seen.UsesAllFields |= Depth == 0 && isa<CXXThisExpr>(S) && Calls > 0;
    Seen.WritesElsewhere |= isa<CXXThrowExpr, AsmStmt, AtomicExpr, VAArgExpr,
                                CXXDeleteExpr, CoroutineSuspendExpr>(S);

    const auto *Call = dyn_cast<CallExpr>(S);
    const auto *Construct = dyn_cast<CXXConstructExpr>(S);
    if (Call || Construct)
      enter(Call ? Call->getDirectCallee() : Construct->getConstructor());
    const bool IsCall = Call || Construct || isa<LambdaExpr>(S);
    Calls += IsCall;
    for (const Stmt *Part : S->children())
      walk(Part, !isa<ParenExpr, AbstractConditionalOperator>(S) || MayWrite);
    Calls -= IsCall;
  }

private:
  void accessElsewhere(bool Writes) {
    (Writes ? Seen.WritesElsewhere : Seen.ReadsElsewhere) = true;
  }

  void walkMember(const MemberExpr &Member, bool MayWrite) {
    const auto *Field = dyn_cast<FieldDecl>(Member.getMemberDecl());
    const auto *Method = dyn_cast<CXXMethodDecl>(Member.getMemberDecl());
    const Expr *Base = Member.getBase()->IgnoreParenImpCasts();
    if (Method)
      MayWrite = !Method->isConst();
    if (const auto *Static = dyn_cast<VarDecl>(Member.getMemberDecl()))
      return access(Static, nullptr, MayWrite);
    if (Field && Field->getType()->isReferenceType())
      accessElsewhere(MayWrite);
    if (isa<CXXThisExpr>(Base)) {
      // In a callee, this is the object, which the caller has accounted for.
      if (Depth == 0)
        Own.emplace_back(Field, MayWrite);
      return;
    }
    if (Member.isArrow())
      accessElsewhere(MayWrite);
    if (Field && !Member.isArrow() && variableOf(Base))
      return access(variableOf(Base), Field, MayWrite);
    walk(Member.getBase(), MayWrite);
  }

  void access(const VarDecl *Var, const ValueDecl *Part, bool Writes) {
    if (!Var || Var->isUsableInConstantExpressions(AST))
      return;
    if (!Var->hasLocalStorage())
      return accessElsewhere(Writes);
    if (Depth > 0)
      return;
    (Writes ? Seen.Writes : Seen.Reads).emplace_back(Var, Part);
    if (Var->getType()->isLValueReferenceType())
      accessElsewhere(Writes);
    else if (!Var->getType()->isReferenceType() && isAliased(*Var))
      (Writes ? Seen.WritesAliased : Seen.ReadsAliased) = true;
  }

  /// Whether its function takes its address, binds it, or captures it.
  static bool isAliased(const VarDecl &Var) {
    const auto *Owner = dyn_cast<FunctionDecl>(Var.getDeclContext());
    if (!Owner || Var.getType().isConstQualified())
      return false;
    const auto Names = [&](const Expr *E) {
      return E && variableOf(E) == Var.getCanonicalDecl();
    };
    bool Found = false;
    forEachStmt(Owner->getBody(), [&](const Stmt *S) {
      const auto *Unary = dyn_cast<UnaryOperator>(S);
      const auto *Name = dyn_cast<DeclRefExpr>(S);
      Found |= Unary && Unary->getOpcode() == UO_AddrOf &&
               Names(Unary->getSubExpr());
      Found |= Names(Name) && Name->refersToEnclosingVariableOrCapture();
      if (const auto *Declaration = dyn_cast<DeclStmt>(S))
        for (const Decl *D : Declaration->decls())
          if (const auto *Other = dyn_cast<VarDecl>(D))
            Found |=
                Other->getType()->isReferenceType() && Names(Other->getInit());
    });
    return Found;
  }

  bool isHarmlessInLibrary(const FunctionDecl &Callee) const {
    if (const auto *Method = dyn_cast<CXXMethodDecl>(&Callee)) {
      const QualType Class = AST.getCanonicalTagType(Method->getParent());
      return !Method->isStatic() && Method->getParent()->isInStdNamespace() &&
             isQuiet(Class) && containerName(Class) != "atomic" &&
             Method->getParent()->getName() != "random_device" &&
             Method->getParent()->getName() != "reference_wrapper";
    }
    const unsigned Id = Callee.getBuiltinID();
    const Builtin::Context &Builtins = AST.BuiltinInfo;
    return (Id != 0 && (Builtins.isConst(Id) || Builtins.isPure(Id) ||
                        Builtins.isConstWithoutErrnoAndExceptions(Id))) ||
           (Callee.isInStdNamespace() &&
            llvm::is_contained({"min", "max", "abs", "sqrt", "sin", "cos",
                                "to_string", "operator+", "exchange"},
                               Callee.getNameAsString()));
  }

  /// What it does to its arguments is judged by their types.
  void enter(const FunctionDecl *Callee) {
    constexpr unsigned MaxDepth = 4;
    if (Callee && Callee->isTrivial())
      return;
    const FunctionDecl *Body = nullptr;
    const auto *Method = dyn_cast_or_null<CXXMethodDecl>(Callee);
    if (Callee &&
        AST.getSourceManager().isInSystemHeader(Callee->getLocation())) {
      Seen.WritesElsewhere |= !isHarmlessInLibrary(*Callee);
      Seen.ReadsElsewhere |=
          llvm::any_of(Callee->parameters(),
                       [](const ParmVarDecl *Each) {
                         return Each->getType()->isPointerType();
                       }) ||
          (Method && !isa<CXXConstructorDecl>(Method));
    } else if (!Callee || !Callee->hasBody(Body) || Depth == MaxDepth ||
               (Method && Method->isVirtual())) {
      Seen.WritesElsewhere = true;
    } else {
      ++Depth;
      if (const auto *Constructor = dyn_cast<CXXConstructorDecl>(Body))
        for (const CXXCtorInitializer *Each : Constructor->inits())
          walk(Each->getInit());
      walk(Body->getBody());
      --Depth;
      // A lambda reaches its captures without `this`.
      Seen.WritesElsewhere |= Method && Method->getParent()->isLambda() &&
                              Method->getParent()->capture_size() > 0;
    }
  }

  const ASTContext &AST;
  unsigned Depth = 0;
  unsigned Calls = 0;
};

Conduct conductOf(const FieldList &List, const FieldList::Item &Item,
                  const RecordDecl &Record) {
  Observer Watch(Record.getASTContext());
  Watch.walk(Item.Value);
  // In an aggregate's braces, `this` is the object of the enclosing function.
  const bool IsInRecord =
      List.Kind == FieldList::Form::Names || Item.Text.isInvalid();
  for (const auto &[Field, Writes] : Watch.Own) {
    const bool IsOwn =
        Field && declaresSameEntity(&patternOf(*Field->getParent()), &Record);
    if (IsOwn && IsInRecord)
      Watch.Seen.Fields.insert(Field->getFieldIndex());
    Watch.Seen.UsesAllFields |= !Field && IsInRecord;
    (Writes ? Watch.Seen.WritesElsewhere : Watch.Seen.ReadsElsewhere) = true;
  }
  Watch.Seen.UsesAllFields &= IsInRecord;
  return Watch.Seen;
}

std::string quoted(const RecordDecl &Record, unsigned Index) {
  return "'" + nameOf(**std::next(Record.field_begin(), Index)) + "'";
}

bool comparesInOrder(const CXXRecordDecl &Class) {
  return llvm::any_of(Class.decls(), [](const Decl *Member) {
    if (const auto *Friend = dyn_cast<FriendDecl>(Member))
      Member = Friend->getFriendDecl();
    const auto *Function = dyn_cast_or_null<FunctionDecl>(Member);
    return Function && Function->getOverloadedOperator() == OO_Spaceship &&
           llvm::any_of(Function->redecls(),
                        std::mem_fn(&FunctionDecl::isDefaulted));
  });
}

bool isAssignedByDefault(const CXXRecordDecl &Class) {
  return llvm::any_of(Class.methods(), [](const CXXMethodDecl *Method) {
    return Method->getOverloadedOperator() == OO_Equal &&
           Method->isDefaulted() && Method->isUsed();
  });
}

} // namespace

void addOrderOfMembers(const RecordDecl &Record, KeptOrder &Kept) {
  const auto *Class = dyn_cast<CXXRecordDecl>(&Record);
  if (!Class || Class->isDependentContext())
    return;
  const bool IsOrdered = comparesInOrder(*Class);
  const bool IsAssigned = isAssignedByDefault(*Class);
  const auto HasDestructor = [](const FieldDecl *Field) {
    return Field->getType().isDestructedType() != QualType::DK_none;
  };
  std::vector<bool> IsLoud;
  for (const FieldDecl *Field : Record.fields())
    IsLoud.push_back(!isQuiet(Field->getType()));
  for (const FieldDecl *Later : Record.fields())
    for (const FieldDecl *Earlier : Record.fields()) {
      const unsigned A = Earlier->getFieldIndex(), B = Later->getFieldIndex();
      if (A == B)
        break;
      const std::string Both = quoted(Record, A) + " and " + quoted(Record, B);
      std::string Why;
      if (IsOrdered)
        Why = "a defaulted <=> compares " + Both + " in this order";
      else if ((IsLoud[A] && (IsLoud[B] || HasDestructor(Later))) ||
               (IsLoud[B] && HasDestructor(Earlier)))
        Why = "the order in which " + Both + " are destroyed may matter";
      // As in `*Node = std::move(*Node->Next)`.
      else if (IsAssigned && HasDestructor(Later) &&
               reaches(Later->getType(), Record))
        Why = "to assign " + quoted(Record, B) +
              " may free the record that is being assigned from";
      if (!Why.empty())
        Kept.try_emplace(
            {A, B}, noteAt(Later->getLocation(), Why, Record.getASTContext()));
    }
}

void addOrderOfValues(const FieldList &List, const RecordDecl &Record,
                      KeptOrder &Kept) {
  std::vector<Conduct> Each;
  Each.reserve(List.Items.size());
  for (const FieldList::Item &Item : List.Items)
    Each.push_back(conductOf(List, Item, Record));
  const auto Keep = [&](unsigned A, unsigned B, const FieldList::Item &At) {
    const auto [First, Second] = std::minmax(A, B);
    if (A != B && !Kept.contains({First, Second}))
      Kept[{First, Second}] = noteAt(
          At.Text.isValid() ? At.Text : SourceRange(List.Where),
          "the order in which " + quoted(Record, First) + " and " +
              quoted(Record, Second) + " are initialised here may matter",
          Record.getASTContext());
  };
  for (const auto [Item, Does] : llvm::zip(List.Items, Each)) {
    for (const FieldDecl *Field : Record.fields())
      if (Does.UsesAllFields || Does.Fields.contains(Field->getFieldIndex()))
        Keep(Item.Field, Field->getFieldIndex(), Item);
    if (Does.WritesElsewhere || !Does.Writes.empty())
      for (const auto [Other, OtherDoes] : llvm::zip(List.Items, Each))
        if (Does.disturbs(OtherDoes))
          Keep(Item.Field, Other.Field, Item);
  }
}

} // namespace tma::analysis
