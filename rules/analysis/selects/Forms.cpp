#include "rules/analysis/selects/Forms.h"

#include "rules/analysis/layout/Calls.h"

#include "clang/Basic/Builtins.h"

using namespace clang;
using namespace tma::analysis;

namespace tma::selects {
namespace {

constexpr int64_t MaxPlainBytes = 64;

const Expr *valueOf(const Expr *E) {
  const std::optional<Update> Step = updateOf(bare(E));
  return bare(Step && Step->IsPostfix ? Step->Target : E);
}

/// Apart from their operands.
bool areAlike(const Expr *A, const Expr *B) {
  if (const auto *Use = dyn_cast<DeclRefExpr>(A))
    return declaresSameEntity(Use->getDecl(), cast<DeclRefExpr>(B)->getDecl());
  if (const auto *Member = dyn_cast<MemberExpr>(A))
    return Member->getMemberDecl() == cast<MemberExpr>(B)->getMemberDecl();
  if (const auto *Binary = dyn_cast<BinaryOperator>(A))
    return Binary->getOpcode() == cast<BinaryOperator>(B)->getOpcode();
  if (const auto *Unary = dyn_cast<UnaryOperator>(A))
    return Unary->getOpcode() == cast<UnaryOperator>(B)->getOpcode();
  if (const auto *Number = dyn_cast<IntegerLiteral>(A))
    return Number->getValue() == cast<IntegerLiteral>(B)->getValue();
  if (const auto *Number = dyn_cast<FloatingLiteral>(A))
    return Number->getValue().bitwiseIsEqual(
        cast<FloatingLiteral>(B)->getValue());
  if (const auto *Letter = dyn_cast<CharacterLiteral>(A))
    return Letter->getValue() == cast<CharacterLiteral>(B)->getValue();
  if (const auto *Flag = dyn_cast<CXXBoolLiteralExpr>(A))
    return Flag->getValue() == cast<CXXBoolLiteralExpr>(B)->getValue();
  return isa<ArraySubscriptExpr, CallExpr, CXXThisExpr, ExplicitCastExpr,
             ConditionalOperator>(A);
}

/// `T t = *a; *a = *b; *b = t;`, or the same with references.
bool exchangesParameters(const FunctionDecl &Function) {
  const auto *Body = dyn_cast_or_null<CompoundStmt>(Function.getBody());
  if (!Body || Body->size() != 3 || Function.isWeak())
    return false;
  const auto ParameterOf = [](const Expr *E) -> const VarDecl * {
    const Expr *Pointer = E && elementOf(bare(E)) ? pointerOf(E) : nullptr;
    const VarDecl *Var = E ? variableOf(bare(Pointer ? Pointer : E)) : nullptr;
    return isa_and_nonnull<ParmVarDecl>(Var) &&
                   (Pointer || Var->getType()->isReferenceType())
               ? Var
               : nullptr;
  };
  const auto *First = dyn_cast<DeclStmt>(Body->body_front());
  const auto *Saved = First && First->isSingleDecl()
                          ? dyn_cast<VarDecl>(First->getSingleDecl())
                          : nullptr;
  const std::optional<Update> Second = updateOf(Body->body_begin()[1]),
                              Third = updateOf(Body->body_back());
  if (!Saved || !Saved->hasLocalStorage() || !Second || !Third ||
      Second->Op != BO_Assign || Third->Op != BO_Assign)
    return false;
  const VarDecl *A = ParameterOf(Saved->getInit()),
                *B = ParameterOf(Third->Target);
  return A && B && A != B && ParameterOf(Second->Target) == A &&
         ParameterOf(Second->Value) == B &&
         variableOf(bare(Third->Value)) == Saved &&
         llvm::all_of(
             std::array{Second->Target, Third->Target}, [&](const Expr *E) {
               return ASTContext::hasSameType(
                   E->getType(), Saved->getType().withoutLocalFastQualifiers());
             });
}

} // namespace

const Expr *bare(const Expr *E) {
  for (const Expr *Before = nullptr; Before != E;) {
    E = (Before = E)->IgnoreImplicit()->IgnoreParenImpCasts();
    const auto *Copy = dyn_cast<CXXConstructExpr>(E);
    if (Copy && Copy->getNumArgs() == 1 &&
        Copy->getConstructor()->isTrivial() &&
        Copy->getParenOrBraceRange().isInvalid())
      E = Copy->getArg(0);
  }
  return E;
}

const Expr *unwrapped(const Expr *E) {
  for (const Expr *Before = nullptr; Before != E;) {
    E = (Before = E)->IgnoreParens();
    if (const auto *Full = dyn_cast<FullExpr>(E))
      E = Full->getSubExpr();
  }
  return E;
}

bool isSame(const Expr *A, const Expr *B) {
  if (!A || !B)
    return A == B;
  A = valueOf(A);
  B = valueOf(B);
  return A == B ||
         (A->getStmtClass() == B->getStmtClass() &&
          ASTContext::hasSameType(A->getType(), B->getType()) &&
          areAlike(A, B) &&
          std::equal(A->child_begin(), A->child_end(), B->child_begin(),
                     B->child_end(), [](const Stmt *X, const Stmt *Y) {
                       return isSame(cast<Expr>(X), cast<Expr>(Y));
                     }));
}

bool isIterator(QualType Type) {
  const CXXRecordDecl *Class = Type->getAsCXXRecordDecl();
  return isa_and_nonnull<ClassTemplateSpecializationDecl>(Class) &&
         (Class->getName() == "__normal_iterator" ||
          Class->getName() == "__wrap_iter");
}

bool isContiguous(QualType Type) {
  const StringRef Name = containerName(Type);
  if (Name == "unique_ptr")
    return containerName(argumentOf(Type, 1)) == "default_delete";
  if (Name == "vector")
    return !argumentOf(Type)->isBooleanType();
  return llvm::is_contained(
      {"array", "span", "basic_string", "basic_string_view"}, Name);
}

bool isPlain(QualType Type, const ASTContext &AST) {
  if (Type->isIncompleteType() || !Type->isConstantSizeType() ||
      Type.isVolatileQualified())
    return false;
  const int64_t Bytes = AST.getTypeSizeInChars(Type).getQuantity();
  if (containerName(Type) == "pair")
    return Bytes <= MaxPlainBytes && isPlain(argumentOf(Type), AST) &&
           isPlain(argumentOf(Type, 1), AST);
  if (const RecordDecl *Record = Type->getAsRecordDecl())
    return Bytes <= MaxPlainBytes && Type.isTriviallyCopyableType(AST) &&
           !Record->hasVolatileMember() && !Record->hasFlexibleArrayMember() &&
           !containerName(Type).starts_with("atomic");
  return Bytes <= 8 && (Type->isIntegralOrEnumerationType() ||
                        Type->isRealFloatingType() || Type->isPointerType());
}

std::optional<Element> elementOf(const Expr *E) {
  E = bare(E);
  if (const auto *Subscript = dyn_cast<ArraySubscriptExpr>(E))
    return Element{Subscript->getBase(), Subscript->getIdx()};
  if (const auto *Unary = dyn_cast<UnaryOperator>(E))
    if (Unary->getOpcode() == UO_Deref)
      return Element{Unary->getSubExpr()};
  const auto *Call = dyn_cast<CXXOperatorCallExpr>(E);
  if (!Call || !isLibraryQuery(*Call))
    return std::nullopt;
  if (Call->getOperator() == OO_Subscript)
    return Element{Call->getArg(0), Call->getArg(1)};
  if (Call->getOperator() == OO_Star)
    return Element{Call->getArg(0)};
  return std::nullopt;
}

const Expr *wholeOf(const Expr *E) {
  if (const auto *Member = dyn_cast<MemberExpr>(bare(E)))
    return Member->isArrow() || !isa<FieldDecl>(Member->getMemberDecl()) ||
                   Member->getMemberDecl()->getType()->isReferenceType()
               ? nullptr
               : bare(Member->getBase());
  const std::optional<Element> Part = elementOf(E);
  const QualType Type = Part ? bare(Part->Base)->getType() : QualType();
  return Part && (Type->isArrayType() || containerName(Type) == "array")
             ? bare(Part->Base)
             : nullptr;
}

const Expr *pointerOf(const Expr *E) {
  if (const auto *Member = dyn_cast<MemberExpr>(bare(E))) {
    if (!Member->isArrow())
      return nullptr;
    const auto *Arrow = dyn_cast<CXXOperatorCallExpr>(bare(Member->getBase()));
    return Arrow && Arrow->getOperator() == OO_Arrow ? Arrow->getArg(0)
                                                     : Member->getBase();
  }
  const std::optional<Element> Part = elementOf(E);
  return Part && !Part->Index ? Part->Base : nullptr;
}

const VarDecl *rootOf(const Expr *E) {
  while (const Expr *Whole = wholeOf(E))
    E = Whole;
  return variableOf(bare(E));
}

std::optional<Update> updateOf(const Stmt *S) {
  if (const auto *Full = dyn_cast<FullExpr>(S))
    S = Full->getSubExpr();
  if (const auto *Binary = dyn_cast<BinaryOperator>(S))
    if (Binary->isAssignmentOp())
      return Update{Binary->getLHS(), Binary->getOpcode(), Binary->getRHS()};
  if (const auto *Unary = dyn_cast<UnaryOperator>(S))
    if (Unary->isIncrementDecrementOp())
      return Update{Unary->getSubExpr(),
                    Unary->isIncrementOp() ? BO_AddAssign : BO_SubAssign,
                    nullptr, Unary->isPostfix()};
  const auto *Call = dyn_cast<CXXOperatorCallExpr>(S);
  const auto *Method =
      Call ? dyn_cast_or_null<CXXMethodDecl>(Call->getDirectCallee()) : nullptr;
  if (!Method)
    return std::nullopt;
  const Expr *Target = Call->getArg(0);
  const OverloadedOperatorKind Op = Call->getOperator();
  if ((Method->isCopyAssignmentOperator() ||
       Method->isMoveAssignmentOperator()) &&
      (Method->isTrivial() || containerName(Target->getType()) == "pair") &&
      isPlain(Target->getType(), Method->getASTContext()))
    return Update{Target, BO_Assign, Call->getArg(1)};
  if (!isIterator(Target->getType()))
    return std::nullopt;
  if (Op == OO_PlusPlus || Op == OO_MinusMinus)
    return Update{Target, Op == OO_PlusPlus ? BO_AddAssign : BO_SubAssign,
                  nullptr, Call->getNumArgs() == 2};
  if (Op == OO_PlusEqual || Op == OO_MinusEqual)
    return Update{Target, BinaryOperator::getOverloadedOpcode(Op),
                  Call->getArg(1)};
  return std::nullopt;
}

std::optional<std::array<const Expr *, 2>> swapOf(const Stmt *S) {
  const auto *Call = dyn_cast<CallExpr>(S);
  const FunctionDecl *Callee = Call ? Call->getDirectCallee() : nullptr;
  if (!Callee || Call->getNumArgs() != 2 || objectOf(*Call) ||
      !((Callee->isInStdNamespace() && nameOf(*Call) == "swap") ||
        exchangesParameters(*Callee)))
    return std::nullopt;
  std::array Objects{Call->getArg(0), Call->getArg(1)};
  for (const Expr *&Object : Objects) {
    const auto *Address = dyn_cast<UnaryOperator>(Object->IgnoreParens());
    if (Address && Address->getOpcode() == UO_AddrOf)
      Object = Address->getSubExpr();
    if (!Object->isLValue() ||
        !isPlain(Object->getType(), Callee->getASTContext()))
      return std::nullopt;
  }
  return Objects;
}

const Expr *appendedTo(const Stmt *S) {
  const auto *Call = dyn_cast<CallExpr>(S);
  const Expr *Object = Call ? objectOf(*Call) : nullptr;
  if (!Object)
    return nullptr;
  const auto &Method = *cast<CXXMethodDecl>(Call->getDirectCallee());
  const QualType Type = Method.getFunctionObjectParameterType();
  const StringRef Name = containerName(Type);
  if ((Name != "vector" && Name != "basic_string") || !isContiguous(Type) ||
      !isPlain(argumentOf(Type), Method.getASTContext()))
    return nullptr;
  const auto Arguments = argumentsOf(*Call);
  if (nameOf(*Call) == "emplace_back" && Arguments.size() == 2)
    return containerName(argumentOf(Type)) == "pair" ? Object : nullptr;
  const bool Appends = nameOf(*Call) == "push_back" ||
                       nameOf(*Call) == "emplace_back" ||
                       Method.getOverloadedOperator() == OO_PlusEqual;
  return Appends && Arguments.size() == 1 &&
                 ASTContext::hasSameUnqualifiedType(Arguments[0]->getType(),
                                                    argumentOf(Type))
             ? Object
             : nullptr;
}

StringRef nameOf(const CallExpr &Call) {
  const FunctionDecl *Callee = Call.getDirectCallee();
  return Callee && Callee->getIdentifier() ? Callee->getName() : "";
}

bool isLibraryQuery(const CallExpr &Call) {
  if (selectionOf(Call))
    return Call.getType()->isScalarType();
  const auto *Operator = dyn_cast<CXXOperatorCallExpr>(&Call);
  const Expr *Object = Operator ? Call.getArg(0) : objectOf(Call);
  if (!Object || !Call.getDirectCallee())
    return false;
  QualType Type = Object->getType();
  Type = Type->isPointerType() ? Type->getPointeeType() : Type;
  if (isIterator(Type))
    return Operator && !updateOf(&Call) && !Operator->isAssignmentOp();
  if (!isContiguous(Type))
    return false;
  if (Operator)
    return llvm::is_contained({OO_Subscript, OO_Star, OO_Arrow},
                              Operator->getOperator());
  return llvm::is_contained({"size", "length", "empty", "data", "get", "begin",
                             "end", "cbegin", "cend", "front", "back"},
                            nameOf(Call));
}

const Expr *unhinted(const Expr *Condition) {
  const auto *Call = dyn_cast<CallExpr>(Condition->IgnoreParenImpCasts());
  if (Call && Call->getBuiltinCallee() == Builtin::BI__builtin_expect)
    return unhinted(Call->getArg(0));
  return Condition->IgnoreImplicit()->IgnoreParenImpCasts();
}

const BinaryOperator *logicalOf(const Stmt *S) {
  const auto *Binary = dyn_cast<BinaryOperator>(S);
  return Binary && Binary->isLogicalOp() ? Binary : nullptr;
}

llvm::SmallVector<const Stmt *> operandsOf(const Stmt *S) {
  llvm::SmallVector<const Stmt *> Operands;
  if (const auto *Default = dyn_cast<CXXDefaultArgExpr>(S))
    return {Default->getExpr()};
  if (const auto *Default = dyn_cast<CXXDefaultInitExpr>(S))
    return {Default->getExpr()};
  if (const auto *Lambda = dyn_cast<LambdaExpr>(S))
    llvm::append_range(Operands, Lambda->capture_inits());
  else if (!isa<UnaryExprOrTypeTraitExpr, CXXNoexceptExpr>(S))
    llvm::append_range(Operands, S->children());
  llvm::erase(Operands, nullptr);
  return Operands;
}

bool hasAddress(const Expr *Object) {
  for (const Expr *Part = Object; Part; Part = wholeOf(Part)) {
    const auto *Member = dyn_cast<MemberExpr>(bare(Part));
    const auto *Field =
        Member ? dyn_cast<FieldDecl>(Member->getMemberDecl()) : nullptr;
    if (Field && (Field->isBitField() || Field->hasAttr<PackedAttr>() ||
                  Field->getParent()->hasAttr<PackedAttr>() ||
                  Field->getParent()->hasAttr<MaxFieldAlignmentAttr>()))
      return false;
  }
  const CXXRecordDecl *Class = Object->getType()->getAsCXXRecordDecl();
  const VarDecl *Var = rootOf(Object);
  // A constant of a class may have no definition.
  return !(Var && (Var->getStorageClass() == SC_Register ||
                   (Var->isStaticDataMember() && !Var->hasDefinition()))) &&
         !(Class && llvm::any_of(Class->methods(), [](const auto *Method) {
             return Method->getOverloadedOperator() == OO_Amp;
           }));
}

bool hasDummy(QualType Type, const ASTContext &AST) {
  const CXXRecordDecl *Class = Type->getAsCXXRecordDecl();
  if (!isPlain(Type, AST) || !Class)
    return isPlain(Type, AST);
  if (containerName(Type) == "pair")
    return llvm::all_of(Class->fields(), [&](const FieldDecl *Field) {
      return hasDummy(Field->getType(), AST);
    });
  return Class->hasDefaultConstructor() &&
         llvm::all_of(Class->ctors(),
                      [](const CXXConstructorDecl *Made) {
                        return !Made->isDefaultConstructor() ||
                               (!Made->isUserProvided() && !Made->isDeleted() &&
                                Made->getAccess() == AS_public);
                      }) &&
         llvm::all_of(Class->bases(),
                      [&](const CXXBaseSpecifier &Base) {
                        return hasDummy(Base.getType(), AST);
                      }) &&
         llvm::all_of(Class->fields(), [&](const FieldDecl *Field) {
           const Expr *Init = Field->getInClassInitializer();
           return Init ? Init->isEvaluatable(AST)
                       : !Field->getType()->isReferenceType() &&
                             hasDummy(AST.getBaseElementType(Field->getType()),
                                      AST);
         });
}

QualType argumentOf(QualType Type, unsigned Index) {
  return cast<ClassTemplateSpecializationDecl>(Type->getAsCXXRecordDecl())
      ->getTemplateArgs()[Index]
      .getAsType();
}

} // namespace tma::selects
