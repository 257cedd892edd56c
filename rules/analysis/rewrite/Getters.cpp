#include "rules/analysis/rewrite/Getters.h"

#include "rules/analysis/effects/Syntax.h"

using namespace clang;

namespace tma::analysis {
namespace {

/// The methods of a member's class that are public and only return something.
std::vector<std::pair<const CXXMethodDecl *, const Expr *>>
oneLinersAround(const FieldDecl &Field) {
  std::vector<std::pair<const CXXMethodDecl *, const Expr *>> Found;
  for (const CXXMethodDecl *Method :
       cast<CXXRecordDecl>(Field.getParent())->methods()) {
    // A method of a template has no body of its own until it is used.
    const FunctionDecl *Pattern = Method->getTemplateInstantiationPattern();
    const auto *Body = dyn_cast_or_null<CompoundStmt>(
        Method->hasBody() || !Pattern ? Method->getBody() : Pattern->getBody());
    const auto *Return = Body && Body->size() == 1
                             ? dyn_cast<ReturnStmt>(Body->body_front())
                             : nullptr;
    if (Return && Return->getRetValue() && Method->getAccess() == AS_public &&
        !Method->isVirtual() && !isa<CXXConversionDecl>(Method) &&
        Method->getRefQualifier() != RQ_RValue)
      Found.emplace_back(Method, Return->getRetValue()->IgnoreParenImpCasts());
  }
  return Found;
}

/// Whichever overload a call picks, it must be one of those that passed.
bool allOverloadsAre(const CXXMethodDecl &Method,
                     llvm::ArrayRef<const CXXMethodDecl *> Passed) {
  return llvm::all_of(Method.getParent()->lookup(Method.getDeclName()),
                      [&](const NamedDecl *Named) {
                        const auto *Other = dyn_cast<CXXMethodDecl>(Named);
                        return Other &&
                               (llvm::is_contained(Passed, Other) ||
                                Other->getMinRequiredArguments() >
                                    Method.getNumParams() ||
                                Other->getNumParams() < Method.getNumParams());
                      });
}

bool isMember(const Expr *E, const FieldDecl &Field) {
  const auto *Member = dyn_cast<MemberExpr>(E->IgnoreParenImpCasts());
  return Member && isa<CXXThisExpr>(Member->getBase()->IgnoreParenImpCasts()) &&
         Member->getMemberDecl()->getDeclName() == Field.getDeclName();
}

/// Whether an index is zero when all parameters are.
bool vanishes(const Expr *E) {
  E = E->IgnoreParenCasts();
  if (const auto *Binary = dyn_cast<BinaryOperator>(E)) {
    const bool Left = vanishes(Binary->getLHS());
    const bool Right = vanishes(Binary->getRHS());
    return Binary->getOpcode() == BO_Mul
               ? Left || Right
               : Binary->isAdditiveOp() && Left && Right;
  }
  const auto *Literal = dyn_cast<IntegerLiteral>(E);
  return Literal ? Literal->getValue().isZero()
                 : isa_and_nonnull<ParmVarDecl>(variableOf(E));
}

bool isFirstElement(const Expr *E, const FieldDecl &Field) {
  E = E->IgnoreParenImpCasts();
  if (const auto *Subscript = dyn_cast<ArraySubscriptExpr>(E))
    return isMember(Subscript->getLHS(), Field) &&
           vanishes(Subscript->getRHS());
  const auto *Call = dyn_cast<CXXOperatorCallExpr>(E);
  return Call && Call->getOperator() == OO_Subscript &&
         isMember(Call->getArg(0), Field) && vanishes(Call->getArg(1));
}

bool pointsToFirstElement(const Expr *E, const FieldDecl &Field) {
  E = E->IgnoreParenImpCasts();
  if (const auto *Address = dyn_cast<UnaryOperator>(E))
    return Address->getOpcode() == UO_AddrOf &&
           isFirstElement(Address->getSubExpr(), Field);
  if (const auto *Sum = dyn_cast<BinaryOperator>(E))
    return Sum->getOpcode() == BO_Add && vanishes(Sum->getRHS()) &&
           pointsToFirstElement(Sum->getLHS(), Field);
  if (const auto *Call = dyn_cast<CXXMemberCallExpr>(E))
    return isMember(Call->getImplicitObjectArgument(), Field) &&
           llvm::is_contained({"data", "get"},
                              Call->getMethodDecl()->getNameAsString());
  return Field.getType()->isPointerType() && isMember(E, Field);
}

} // namespace

std::optional<std::string> getterOf(const FieldDecl &Field) {
  std::vector<const CXXMethodDecl *> Getters;
  for (const auto &[Method, Result] : oneLinersAround(Field)) {
    const QualType Type = Method->getReturnType();
    // A getter that converts or copies gives something else.
    const bool IsFaithful = Field.getASTContext().hasSimilarType(
                                Type.getNonReferenceType().getUnqualifiedType(),
                                Field.getType().getUnqualifiedType()) &&
                            (Type->isReferenceType() || Type->isScalarType());
    if (Method->param_empty() && IsFaithful && isMember(Result, Field))
      Getters.push_back(Method);
  }
  for (const CXXMethodDecl *Method : Getters)
    if (Method->isConst() && allOverloadsAre(*Method, Getters))
      return Method->getNameAsString() + "()";
  return std::nullopt;
}

std::optional<DataGetter> dataGetterOf(const FieldDecl &Field, bool IsMutable,
                                       bool ForWriting) {
  std::vector<const CXXMethodDecl *> Getters;

  for (const auto &[Method, Result] : oneLinersAround(Field)) {
    const QualType Type = Method->getReturnType();
    const bool Leads =
        Type->isReferenceType()
            ? isFirstElement(Result, Field)
            : Type->isPointerType() && pointsToFirstElement(Result, Field);
    const bool TakesIndices =
        llvm::all_of(Method->parameters(), [](const ParmVarDecl *P) {
          return P->getType()->isIntegerType() &&
                 !P->getType()->isEnumeralType();
        });
    if (Leads && TakesIndices)
      Getters.push_back(Method);
  }
  for (const CXXMethodDecl *Method : Getters) {
    if (!(IsMutable || Method->isConst()) ||
        !allOverloadsAre(*Method, Getters) ||
        (ForWriting &&
         Method->getReturnType()->getPointeeType().isConstQualified()))
      continue;
    const std::vector<llvm::StringRef> Zeros(Method->getNumParams(), "0");
    return DataGetter{Method->getNameAsString() + "(" +
                          llvm::join(Zeros, ", ") + ")",
                      Method->getReturnType()->isReferenceType()};
  }
  return std::nullopt;
}

} // namespace tma::analysis
