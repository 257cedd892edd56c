#include "rules/analysis/sharing/WrapDeclarations.h"

#include "rules/analysis/sharing/Calls.h"
#include "rules/analysis/symbolic/Place.h"

#include "clang/AST/TypeLoc.h"

using namespace clang;

namespace tma::analysis::sharing {
namespace {

TypeLoc stripped(TypeLoc Loc) {
  return Loc.getUnqualifiedLoc().IgnoreParens().getUnqualifiedLoc();
}

/// Null where a typedef or `auto` hides it.
TypeLoc elementLocOf(TypeLoc Whole) {
  Whole = stripped(Whole);
  if (const auto Reference = Whole.getAs<ReferenceTypeLoc>())
    return elementLocOf(Reference.getPointeeLoc());
  if (const auto Array = Whole.getAs<ArrayTypeLoc>())
    return stripped(Array.getElementLoc());
  if (const auto Pointer = Whole.getAs<PointerTypeLoc>())
    return stripped(Pointer.getPointeeLoc());
  const auto Template = Whole.getAs<TemplateSpecializationTypeLoc>();
  if (!Template || Template.getTypePtr()->isTypeAlias() ||
      !Template.getArgLoc(0).getTypeSourceInfo())
    return {};
  const TypeLoc First = Template.getArgLoc(0).getTypeSourceInfo()->getTypeLoc();
  return standardName(Whole.getType()) == "unique_ptr" ? elementLocOf(First)
                                                       : stripped(First);
}

/// The declaration at namespace level that holds \p D.
const Decl *outermost(const Decl *D) {
  const DeclContext *Scope = D->getLexicalDeclContext();
  if (Scope->isFileContext() || isa<LinkageSpecDecl>(Scope))
    return D;
  return outermost(cast<Decl>(Scope));
}

/// The start of the lines of comment that stand right above a line.
unsigned aboveComments(unsigned Line, const SourceText &Text) {
  while (Line != 0) {
    const unsigned Before = Text.startOfLine(Line - 1);
    const llvm::StringRef Code = Text[{Before, Line}].trim();
    if (Code.ends_with("*/")) {
      const unsigned Open = Text[{0, Line}].rfind("/*");
      if (!Text[{Text.startOfLine(Open), Open}].trim().empty())
        break;
      Line = Text.startOfLine(Open);
    } else if (Code.starts_with("//")) {
      Line = Before;
    } else {
      break;
    }
  }
  return Line;
}

} // namespace

QualType elementTypeOf(QualType Whole) {
  Whole = Whole.getNonReferenceType();
  if (const ArrayType *Array = Whole->getAsArrayTypeUnsafe())
    return Array->getElementType();
  if (Whole->isPointerType())
    return Whole->getPointeeType();
  const llvm::StringRef Name = standardName(Whole);
  if (Name == "unique_ptr")
    return firstArgument(Whole)->isArrayType()
               ? elementTypeOf(firstArgument(Whole))
               : QualType();
  return Name == "array" || Name == "vector" ? firstArgument(Whole)
                                             : QualType();
}

bool isZero(const Expr *E, const ASTContext &AST) {
  E = bare(E);
  if (const auto *List = dyn_cast<InitListExpr>(E))
    return llvm::all_of(List->inits(),
                        [&](const Expr *Part) { return isZero(Part, AST); });
  if (const auto *Made = dyn_cast<CXXConstructExpr>(E))
    return standardName(E->getType()) == "atomic" &&
           (Made->getNumArgs() == 0 || isZero(Made->getArg(0), AST));
  Expr::EvalResult Result;
  return isa<ImplicitValueInitExpr>(E) ||
         (E->EvaluateAsRValue(Result, AST) && !Result.HasSideEffects &&
          ((Result.Val.isInt() && Result.Val.getInt().isZero()) ||
           (Result.Val.isFloat() && Result.Val.getFloat().isPosZero())));
}

std::string TypeWrapper::spelling() const {
  return (AST.getLangOpts().CPlusPlus ? "" : "struct ") + Change.Name;
}

SourceRange TypeWrapper::rangeOf(TypeLoc Base) const {
  const auto Atomic = Base.getAs<AtomicTypeLoc>();
  if (!Atomic || Atomic.getLParenLoc().isValid())
    return Base.getSourceRange();
  // Used as a qualifier, `_Atomic` may stand on either side.
  const SourceRange Value = Atomic.getValueLoc().getSourceRange();
  return {std::min(Atomic.getKWLoc(), Value.getBegin()),
          std::max(Atomic.getKWLoc(), Value.getEnd())};
}

void TypeWrapper::retypeWhole(TypeLoc Whole) {
  const QualType Type = Whole.getType();
  if (Type->getContainedAutoType() || Type->isVoidPointerType())
    return;
  if (const TypeLoc Element = elementLocOf(Whole))
    return retype(Element);
  Edits.block(Whole.getSourceRange(), "this type hides that of the elements");
}

void TypeWrapper::retype(TypeLoc Element) {
  Element = stripped(Element);
  if (const auto Row = Element.getAs<ArrayTypeLoc>()) {
    Edits.add(replace(Row.getBracketsRange(), "", AST), Row.getBracketsRange());
    return retype(Row.getElementLoc());
  }
  if (Element.getAs<PointerTypeLoc>())
    return Edits.block(Element.getSourceRange(), "the elements are pointers");
  Edits.add(replace(rangeOf(Element), spelling(), AST), rangeOf(Element));
}

std::string TypeWrapper::fieldFor(const DeclaratorDecl &Anchor) const {
  TypeLoc Element = elementLocOf(Anchor.getTypeSourceInfo()->getTypeLoc());
  std::string Field = "value";
  if (!Element) {
    plain(elementTypeOf(Anchor.getType()))
        .getAsStringInternal(Field, AST.getPrintingPolicy());
    return Field + ";";
  }
  for (; const auto Row = Element.getAs<ArrayTypeLoc>();
       Element = stripped(Row.getElementLoc()))
    Field += textOf(Row.getBracketsRange(), AST);
  return textOf(rangeOf(Element), AST) + " " + Field + ";";
}

void TypeWrapper::define(const DeclaratorDecl &Anchor) {
  const QualType Element = elementTypeOf(Anchor.getType());
  if (Element.isNull() || Element->isIncompleteType() ||
      Element->isVariablyModifiedType())
    return Edits.block(Anchor.getLocation(),
                       "the size of the elements is not known here");
  const SourceManager &SM = AST.getSourceManager();
  const auto *Var = dyn_cast<VarDecl>(&Anchor);
  const bool IsLocal =
      Change.Family.size() == 1 && Var && Var->isLocalVarDecl();
  const Decl &Next = IsLocal ? Anchor : *outermost(&Anchor);
  const SourceLocation Start = SM.getExpansionLoc(Next.getBeginLoc());
  const SourceText Text(AST, Start);

  std::string Head = "struct " + Change.Name;
  std::string Body = fieldFor(Anchor);
  if (!Change.Alignment) {
    // An element that is aligned to its size never spans two lines.
    const TypeInfoChars Info = AST.getTypeInfoInChars(Element);
    const uint64_t Size = Info.Width.getQuantity();
    const bool IsSmall = Info.Width == Info.Align && Size < CacheLineBytes;
    Body += "\n" + paddingField("padding",
                                CacheLineBytes - (IsSmall ? Size : 0), Text);
  } else if (Change.Alignment->appliesToTypes()) {
    Head = "struct " + Change.Alignment->specifier() + " " + Change.Name;
  } else {
    Body = Change.Alignment->specifier() + " " + Body;
  }
  const std::string Comment =
      Change.Alignment ? Text.comment("A cache line for each thread.") + "\n"
                       : "";

  const unsigned Offset = SM.getFileOffset(Start);
  const unsigned Line = Text.startOfLine(Offset);
  const llvm::StringRef Before = Text[{Line, Offset}].trim();
  if (!Before.empty() && Before != "typedef")
    return Edits.block(Start, "a struct cannot be defined before this");
  const unsigned At = aboveComments(Line, Text);
  const std::string Code = Text.placed(
      Comment + Text.block(Head, Body) + (IsLocal ? ";\n" : ";\n\n"), Offset);
  // It comes first among the edits at this offset.
  std::vector<Edit> &All = Edits.Result.Edits;
  All.insert(All.begin(),
             Text.replace({At, At}, Text.marginAt(Offset).str() + Code));
}

} // namespace tma::analysis::sharing
