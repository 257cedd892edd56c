#include "rules/analysis/arithmetic/Helpers.h"

#include "rules/analysis/rewrite/Comments.h"

#include "clang/AST/ExprCXX.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"

using namespace clang;
using namespace tma::analysis;
using llvm::StringRef;

namespace tma::arithmetic {
namespace {

/// By the whole file, so that all its findings write the same text.
StringRef indentOf(StringRef File) {
  bool Opens = false;
  for (const StringRef Line : llvm::split(File, '\n')) {
    const StringRef Margin = Line.take_while(isHorizontalWhitespace);
    if (Opens && !Margin.empty() && Margin != " ")
      return Margin;
    Opens = Margin.empty() && Line.rtrim().ends_with("{");
  }
  return "  ";
}

std::string expanded(StringRef Pattern, StringRef Name, StringRef Indent,
                     const LangOptions &Language) {
  std::string Code;
  while (!Pattern.empty()) {
    const bool InMargin = StringRef(Code).rtrim(" \t").ends_with("\n");
    if (InMargin && Pattern.consume_front("  ")) {
      Code += Indent;
    } else if (Pattern.consume_front("@")) {
      Code += Name;
    } else if (Pattern.consume_front("INLINE")) {
      // Clang warns of an unused inline function in a C file.
      Code += Language.CPlusPlus14 ? "constexpr"
              : Language.CPlusPlus ? "inline"
                                   : "__attribute__((unused)) static inline";
    } else if (Pattern.consume_front("$(")) {
      const auto [Type, Rest] = Pattern.split(')');
      Code += Language.CPlusPlus ? "static_cast<" + Type.str() + ">"
                                 : "(" + Type.str() + ")";
      Pattern = Rest;
    } else {
      Code += Pattern.front();
      Pattern = Pattern.drop_front();
    }
  }
  return Code;
}

/// What a formatter leaves of a text.
std::string essence(StringRef Code) {
  std::string Result = Code.str();
  std::erase_if(Result, [](char C) { return llvm::isSpace(C) || C == '/'; });
  return Result;
}

/// The declaration at file scope that holds the text of \p Function.
SourceLocation startOfOutermost(const FunctionDecl &Function) {
  const SourceManager &SM = Function.getASTContext().getSourceManager();
  const SourceLocation Body =
      SM.getExpansionLoc(Function.getBody()->getBeginLoc());
  for (const Decl *D : Function.getTranslationUnitDecl()->decls())
    if (const CharSourceRange Range = SM.getExpansionRange(D->getSourceRange());
        Range.isValid() && SM.isWrittenInSameFile(Range.getBegin(), Body) &&
        SM.isPointWithin(Body, Range.getBegin(), Range.getEnd()))
      return Range.getBegin();
  return Body;
}

} // namespace

std::string provide(StringRef Stem, StringRef Pattern, const FunctionDecl &User,
                    std::vector<Edit> &Edits, StringRef Needs) {
  const ASTContext &AST = User.getASTContext();
  const SourceManager &SM = AST.getSourceManager();
  const SourceText Text(AST, *User.getBody());
  const SourceLocation Start = startOfOutermost(User);
  const unsigned Before = SM.getFileOffset(Start);
  const bool InHeader = !SM.isWrittenInMainFile(Start);

  // A unit that is not seen here may hold this header and another helper.
  std::string Base = Stem.str();
  if (InHeader) {
    std::string File = llvm::sys::path::stem(SM.getFilename(Start)).lower();
    std::ranges::replace_if(File, std::not_fn(llvm::isAlnum), '_');
    Base = llvm::isUpper(Stem.front())
               ? Base + llvm::convertToCamelFromSnakeCase("_" + File)
               : Base + "_" + File;
  }
  for (unsigned Suffix = 1;; ++Suffix) {
    const std::string Name = Base + (Suffix > 1 ? llvm::utostr(Suffix) : "");
    const std::string Code = expanded(
        Pattern, Name, indentOf(Text[{0, UINT_MAX}]), AST.getLangOpts());
    if (StringRef(essence(Text[{0, Before}])).contains(essence(Code)))
      return Name;
    Edit Added = Text.insertAfterIncludes(Code, Before);
    // The top of a header is outside its include guard, and a helper from an
    // earlier edit lies below the includes.
    if ((InHeader && !Text[{0, Added.Offset}].contains('#')) ||
        (!Needs.empty() && AST.Idents.find(Needs) != AST.Idents.end())) {
      const unsigned At = commentsAbove(Text, Before).Begin;
      Added = Text.replace({At, At}, Text.placed(Code + "\n\n", At));
    }
    const auto Defines = [&](const Edit &Other) {
      return Other.Length == 0 &&
             StringRef(Other.Text).contains(" " + Name + "(");
    };
    if (llvm::is_contained(Edits, Added))
      return Name;
    if (AST.Idents.find(Name) == AST.Idents.end() &&
        llvm::none_of(Edits, Defines)) {
      Edits.push_back(std::move(Added));
      return Name;
    }
  }
}

std::string nameFor(const Expr *E, StringRef Otherwise) {
  E = E->IgnoreParenCasts();
  if (const auto *Unary = dyn_cast<UnaryOperator>(E))
    return nameFor(Unary->getSubExpr(), Otherwise);
  if (const auto *Subscript = dyn_cast<ArraySubscriptExpr>(E))
    return nameFor(Subscript->getBase(), Otherwise);
  const NamedDecl *Named = nullptr;
  if (const auto *Use = dyn_cast<DeclRefExpr>(E))
    Named = Use->getDecl();
  else if (const auto *Member = dyn_cast<MemberExpr>(E))
    Named = Member->getMemberDecl();
  else if (const auto *Call = dyn_cast<CXXMemberCallExpr>(E))
    Named = Call->getMethodDecl();
  const StringRef Name =
      Named && Named->getIdentifier() ? Named->getName().trim('_') : "";
  return (Name.empty() || llvm::isDigit(Name.front()) ? Otherwise : Name).str();
}

} // namespace tma::arithmetic
