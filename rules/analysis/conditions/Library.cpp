#include "rules/analysis/conditions/Library.h"

#include "rules/analysis/effects/Syntax.h"

#include "clang/AST/ASTContext.h"
#include "clang/Basic/SourceManager.h"

using namespace clang;
using llvm::StringRef;

namespace tma::conditions {
namespace {

constexpr StringRef CharacterTests[] = {
    "isalnum", "isalpha", "isblank", "iscntrl", "isdigit", "isgraph",
    "islower", "isprint", "ispunct", "isspace", "isupper", "isxdigit"};

bool isFromLibrary(const Decl &D) {
  return D.isImplicit() ||
         D.getASTContext().getSourceManager().isInSystemHeader(D.getLocation());
}

/// (*__ctype_b_loc())[(int)(c)] & (unsigned short)_ISalpha
std::optional<LibraryCall> characterMacroOf(const BinaryOperator &And) {
  const auto *Entry =
      dyn_cast<ArraySubscriptExpr>(And.getLHS()->IgnoreParenImpCasts());
  const auto *Mask = dyn_cast<DeclRefExpr>(And.getRHS()->IgnoreParenCasts());
  if (And.getOpcode() != BO_And || !Entry || !Mask ||
      !isFromLibrary(*Mask->getDecl()))
    return std::nullopt;
  for (const StringRef Name : CharacterTests)
    if (Mask->getDecl()->getNameAsString() == ("_IS" + Name.substr(2)).str())
      return LibraryCall{Name, {Entry->getIdx()}};
  return std::nullopt;
}

const ClassTemplateSpecializationDecl *classOfChars(QualType Type) {
  Type = Type->isPointerType() ? Type->getPointeeType() : Type;
  const StringRef Name = analysis::containerName(Type);
  if (Name != "basic_string" && Name != "basic_string_view")
    return nullptr;
  const auto *Class =
      cast<ClassTemplateSpecializationDecl>(Type->getAsCXXRecordDecl());
  const TemplateArgumentList &Given = Class->getTemplateArgs();
  const bool IsPlain =
      Given[0].getAsType()->isCharType() &&
      llvm::all_of(Given.asArray().drop_front(), [](const auto &Policy) {
        return !analysis::containerName(Policy.getAsType()).empty();
      });
  return IsPlain ? Class : nullptr;
}

} // namespace

std::optional<LibraryCall> LibraryCall::of(const Expr *E) {
  if (const auto *And = dyn_cast<BinaryOperator>(E))
    return characterMacroOf(*And);
  const auto *Call = dyn_cast<CallExpr>(E);
  const FunctionDecl *Callee = Call ? Call->getDirectCallee() : nullptr;
  // A program may have a function of its own with a library's name.
  if (!Callee ||
      !isFromLibrary(Callee->getDefinition() ? *Callee->getDefinition()
                                             : *Callee->getFirstDecl()))
    return std::nullopt;
  const auto *Method = dyn_cast<CXXMethodDecl>(Callee);
  const std::string Qualified = Callee->getQualifiedNameAsString();
  if (!Callee->isExternC() && !StringRef(Qualified).starts_with("std::") &&
      !StringRef(Qualified).starts_with("__gnu_cxx::") &&
      (Method || !StringRef(Qualified).starts_with("str")))
    return std::nullopt;

  LibraryCall Made;
  if (Callee->isOverloadedOperator())
    Made.Name = getOperatorSpelling(Callee->getOverloadedOperator());
  else if (const IdentifierInfo *Suffix = Callee->getLiteralIdentifier())
    Made.Name = Suffix->getName();
  else if (isa<CXXConversionDecl>(Callee))
    Made.Name = "to";
  else if (Callee->getIdentifier())
    Made.Name = Callee->getName();
  Made.Name.consume_front("__builtin_");
  if (const auto *Member = dyn_cast<CXXMemberCallExpr>(Call))
    Made.Arguments.push_back(Member->getImplicitObjectArgument());
  llvm::append_range(Made.Arguments, Call->arguments());
  return Made;
}

bool LibraryCall::testsCharacter() const {
  return llvm::is_contained(CharacterTests, Name) && Arguments.size() == 1;
}

bool isString(QualType Type) { return classOfChars(Type); }

bool isOwningString(QualType Type) {
  return isString(Type) && classOfChars(Type)->getName() == "basic_string";
}

} // namespace tma::conditions
