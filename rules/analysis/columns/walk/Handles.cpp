#include "rules/analysis/columns/walk/Handles.h"

#include "rules/advice/Locations.h"
#include "rules/analysis/effects/Syntax.h"

using namespace clang;
using llvm::StringRef;

namespace tma::analysis::columns {
namespace {

constexpr StringRef ReferenceMark = "reference ";

const ValueDecl *declarationOf(const Expr *E) {
  if (const auto *Name = dyn_cast<DeclRefExpr>(E))
    return Name->getDecl();
  const auto *Member = dyn_cast<MemberExpr>(E);
  return Member ? Member->getMemberDecl() : nullptr;
}

} // namespace

Slot slotOfAll(Kind Is) {
  static const std::map<Kind, Slot> All{{Kind::Vector, Vectors},
                                        {Kind::StdArray, StdArrays},
                                        {Kind::Span, Spans},
                                        {Kind::Buffer, Buffers}};
  return All.contains(Is) ? All.at(Is) : "";
}

bool isInLibrary(const Decl &D) {
  const auto *Function = dyn_cast<FunctionDecl>(&D);
  return D.getASTContext().getSourceManager().isInSystemHeader(
             D.getLocation()) ||
         (Function && Function->getBuiltinID() != 0);
}

StringRef libraryName(const FunctionDecl *Function) {
  if (!Function || !Function->getIdentifier() || !isInLibrary(*Function))
    return "";
  StringRef Name = Function->getName();
  if (Name.consume_front("__builtin_"))
    Name.consume_front("__");
  Name.consume_back("_chk");
  return Name;
}

const Expr *objectOf(const CallExpr &Call) {
  if (const auto *Member = dyn_cast<CXXMemberCallExpr>(&Call))
    return Member->getImplicitObjectArgument();
  return isa<CXXOperatorCallExpr>(Call) &&
                 isa_and_nonnull<CXXMethodDecl>(Call.getDirectCallee())
             ? Call.getArg(0)
             : nullptr;
}

bool Handles::isRecord(const DeclContext *Candidate) const {
  const auto *Met = dyn_cast_or_null<RecordDecl>(Candidate);
  if (!Met)
    return false;
  const auto [Known, IsNew] = IsRecord.try_emplace(Met);
  if (IsNew)
    Known->second =
        nameOf(*Met) == Record.Name && keyOf(*Met) == Record.Key &&
        (!Met->getDefinition() || Subject(*Met).Where == Record.Where);
  if (Known->second)
    Tag = Met;
  return Known->second;
}

Kind Handles::kindOf(QualType Type) const {
  if (Type.isNull() || Type->isDependentType())
    return Kind::None;
  Type = Type.getNonReferenceType();
  const auto IsElement = [&](QualType Part) {
    return isRecord(Part->getAsRecordDecl());
  };
  if (IsElement(Type))
    return Kind::Element;
  if (Type->isPointerType())
    return IsElement(Type->getPointeeType()) ? Kind::Pointer : Kind::None;
  if (Type->isArrayType())
    return IsElement(AST.getBaseElementType(Type)) ? Kind::Array : Kind::None;
  const auto *Class = dyn_cast_or_null<ClassTemplateSpecializationDecl>(
      Type->getAsCXXRecordDecl());
  if (!Class || Class->getTemplateArgs().size() == 0 ||
      Class->getTemplateArgs()[0].getKind() != TemplateArgument::Type)
    return Kind::None;
  const TemplateArgumentList &Arguments = Class->getTemplateArgs();
  const QualType First = Arguments[0].getAsType();
  if (containerName(Type) == "reverse_iterator")
    return kindOf(First) == Kind::Iterator ? Kind::Iterator : Kind::None;
  if (Class->getName() == "__normal_iterator")
    return slotOfAll(kindOf(Arguments[1].getAsType())).empty() ? Kind::None
                                                               : Kind::Iterator;
  if (containerName(Type) == "span" && IsElement(First) &&
      Arguments[1].getAsIntegral().isAllOnes())
    return Kind::Span;
  if (containerName(Type) == "unique_ptr" && kindOf(First) == Kind::Array &&
      IsElement(AST.getAsArrayType(First)->getElementType()) &&
      containerName(Arguments[1].getAsType()) == "default_delete")
    return Kind::Buffer;
  if (!IsElement(First) || First.hasQualifiers())
    return Kind::None;
  if (containerName(Type) == "array")
    return Kind::StdArray;
  return containerName(Type) == "vector" &&
                 containerName(Arguments[1].getAsType()) == "allocator"
             ? Kind::Vector
             : Kind::None;
}

bool Handles::isCursor(const Expr *E) const {
  return kindOf(E) == Kind::Pointer || kindOf(E) == Kind::Iterator;
}

const MemberExpr *Handles::asField(const Expr *E) const {
  const auto *Member = dyn_cast<MemberExpr>(E);
  return Member && isa<FieldDecl>(Member->getMemberDecl()) &&
                 isRecord(Member->getMemberDecl()->getDeclContext())
             ? Member
             : nullptr;
}

const Expr *Handles::bare(const Expr *E) const {
  for (;;) {
    const auto *Cast = dyn_cast<ImplicitCastExpr>(E);
    const auto *Copy = dyn_cast<CXXConstructExpr>(E);
    const bool IsTransparent =
        isa<ParenExpr, FullExpr, MaterializeTemporaryExpr,
            CXXBindTemporaryExpr>(E) ||
        (Cast &&
         (Cast->getCastKind() == CK_NoOp ||
          Cast->getCastKind() == CK_ConstructorConversion ||
          (Cast->getCastKind() == CK_BitCast && kindOf(E) == Kind::Pointer &&
           kindOf(Cast->getSubExpr()) == Kind::Pointer) ||
          (Cast->getCastKind() == CK_LValueToRValue &&
           kindOf(E) != Kind::Element))) ||
        (Copy && Copy->getNumArgs() == 1 && kindOf(E) == Kind::Iterator);
    if (!IsTransparent)
      return E;
    E = cast<Expr>(*E->child_begin());
  }
}

const Expr *Handles::movedIn(const Expr *E) {
  const auto *Call = dyn_cast<CallExpr>(E);
  return Call && Call->getNumArgs() == 1 &&
                 llvm::is_contained({"move", "forward", "as_const"},
                                    libraryName(Call->getDirectCallee()))
             ? Call->getArg(0)
             : nullptr;
}

Slot Handles::thisOf(const FunctionDecl &Method) {
  return ReferenceMark.str() + "this " + keyOf(Method);
}

bool Handles::isReference(const Slot &S) {
  return S.starts_with(ReferenceMark);
}

Slot Handles::addressOf(const Slot &Element) {
  return isReference(Element) ? "&" + Element : Element;
}

Slot Handles::own(const Expr *E) const {
  const SourceManager &SM = AST.getSourceManager();
  const SourcePosition At = positionOf(E->getExprLoc(), SM);
  return llvm::formatv("{0}{1} {2}:{3}:{4} {5}",
                       kindOf(E) == Kind::Element && isa<ConditionalOperator>(E)
                           ? ReferenceMark
                           : "",
                       E->getStmtClassName(), At.File, At.Line, At.Column,
                       SM.getFileOffset(SM.getSpellingLoc(E->getExprLoc())));
}

Slot Handles::slotOf(const ValueDecl &D) const {
  if (const auto Found = Borrowed.find(&D); Found != Borrowed.end())
    return Found->second;
  const auto *Function = dyn_cast<FunctionDecl>(&D);
  const QualType Type = Function ? Function->getReturnType() : D.getType();
  switch (kindOf(Type)) {
  case Kind::None:
    return "";
  case Kind::Element:
    return Type->isReferenceType() || Views.contains(&D)
               ? ReferenceMark.str() + keyOf(D)
               : "";
  case Kind::Pointer:
    return Type->isReferenceType() ? Unnamed : keyOf(D);
  case Kind::Array:
    return keyOf(D);
  default:
    return slotOfType(Type);
  }
}

Slot Handles::slotOfType(QualType Type) const {
  if (kindOf(Type) != Kind::Iterator)
    return slotOfAll(kindOf(Type));
  return slotOfType(cast<ClassTemplateSpecializationDecl>(
                        Type.getNonReferenceType()->getAsCXXRecordDecl())
                        ->getTemplateArgs()
                        .asArray()
                        .back()
                        .getAsType());
}

Slot Handles::slotOf(const Expr *E) const {
  E = bare(E);
  const Kind Is = kindOf(E);
  if (Is == Kind::None || (Is == Kind::Element && E->isPRValue()))
    return "";
  if (const Slot All = slotOfType(E->getType()); !All.empty())
    return All;
  if (const ValueDecl *Named = declarationOf(E))
    return slotOf(*Named);
  if (const Expr *Moved = movedIn(E))
    return slotOf(Moved);
  if (const auto *Call = dyn_cast<CallExpr>(E))
    return slotOfCall(*Call);
  if (const auto *Binary = dyn_cast<BinaryOperator>(E);
      Binary && Binary->isCommaOp())
    return own(E);
  return Is == Kind::Pointer ? slotOfPointer(E) : slotOfElement(E);
}

Slot Handles::slotOfPointee(const Expr *Pointer) const {
  const bool IsThis = isa<CXXThisExpr>(bare(Pointer));
  return IsThis && Method ? thisOf(*Method) : slotOf(Pointer);
}

Slot Handles::slotBehind(const MemberExpr &Member) const {
  return Member.isArrow() ? slotOfPointee(Member.getBase())
                          : slotOf(Member.getBase());
}

Slot Handles::slotOfElement(const Expr *E) const {
  if (const auto *Subscript = dyn_cast<ArraySubscriptExpr>(E)) {
    // A row of a matrix has the slot of the matrix.
    const Expr *Base = Subscript->getBase()->IgnoreParenImpCasts();
    return kindOf(Base) == Kind::Array  ? slotOf(Base)
           : kindOf(E) == Kind::Element ? slotOf(Subscript->getBase())
                                        : own(E);
  }
  if (const auto *Unary = dyn_cast<UnaryOperator>(E);
      Unary && Unary->getOpcode() == UO_Deref && kindOf(E) == Kind::Element)
    return slotOfPointee(Unary->getSubExpr());
  return isa<CompoundLiteralExpr>(E) && kindOf(E) == Kind::Element ? ""
                                                                   : own(E);
}

Slot Handles::slotOfPointer(const Expr *E) const {
  const auto OrOwn = [&](const Expr *Operand) {
    const Slot Found = slotOf(Operand);
    return Found.empty() ? own(E) : Found;
  };
  const auto *Cast = dyn_cast<CastExpr>(E);
  const auto *Unary = dyn_cast<UnaryOperator>(E);
  if (Cast &&
      E->IgnoreParenCasts()->isNullPointerConstant(
          const_cast<ASTContext &>(AST), Expr::NPC_ValueDependentIsNotNull))
    return "";
  if (isa<CXXThisExpr>(E))
    return Method ? addressOf(thisOf(*Method)) : "";
  if (Cast && Cast->getCastKind() == CK_ArrayToPointerDecay)
    return slotOf(Cast->getSubExpr());
  if (Unary && Unary->getOpcode() == UO_AddrOf)
    return addressOf(slotOf(Unary->getSubExpr()));
  if (Unary && Unary->isIncrementDecrementOp())
    return OrOwn(Unary->getSubExpr());
  if (Unary || isa<ArraySubscriptExpr>(E))
    return Unnamed;
  if (const auto *Binary = dyn_cast<BinaryOperator>(E))
    return OrOwn(isCursor(Binary->getLHS()) ? Binary->getLHS()
                                            : Binary->getRHS());
  return own(E);
}

Slot Handles::slotOfCall(const CallExpr &Call) const {
  const FunctionDecl *Callee = Call.getDirectCallee();
  if (!Callee)
    return own(&Call);
  const auto *Member = dyn_cast<CXXMethodDecl>(Callee);
  if (Member && Member->isDefaulted())
    return own(&Call);
  if (!isInLibrary(*Callee))
    return slotOf(*Callee);
  const Expr *Object = objectOf(Call);
  if (!Object && Call.getNumArgs() == 1 &&
      llvm::is_contained({"begin", "end", "cbegin", "cend", "data"},
                         libraryName(Callee)))
    Object = Call.getArg(0);
  if (Object && Object->getType()->isPointerType())
    if (const Slot All = slotOfType(Object->getType()->getPointeeType());
        !All.empty())
      return All;
  if (Object && kindOf(Object) != Kind::None)
    return slotOf(Object);
  return kindOf(&Call) == Kind::Pointer && Call.isGLValue() ? Unnamed
                                                            : own(&Call);
}

} // namespace tma::analysis::columns
