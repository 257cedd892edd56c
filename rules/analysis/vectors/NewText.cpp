#include "rules/analysis/vectors/NewText.h"

#include "rules/analysis/effects/Syntax.h"

#include "clang/Lex/Lexer.h"

using namespace clang;
using llvm::StringRef;

namespace tma::analysis {

std::string unusedName(StringRef Stem, const Site &In, SourceText &Text) {
  const ASTContext &AST = In.Function->getASTContext();
  const SourceManager &SM = AST.getSourceManager();
  const Span File{0, SM.getFileIDSize(SM.getFileID(
                         SM.getExpansionLoc(In.Node->getBeginLoc())))};
  bool IsTaken = llvm::any_of(Text.identifiersIn(File),
                              [&](Span Used) { return Text[Used] == Stem; });
  if (const auto Known = AST.Idents.find(Stem); Known != AST.Idents.end()) {
    IsTaken |= Known->getValue()->getTokenID() != tok::identifier;
    for (const DeclContext *Scope = In.Function; Scope;
         Scope = Scope->getParent())
      IsTaken |=
          Scope->isLookupContext() && !Scope->lookup(Known->getValue()).empty();
    // A macro may name more than the file shows.
    forEachStmt(In.Node, [&](const Stmt *S) {
      const auto *Use = dyn_cast<DeclRefExpr>(S);
      const auto *Member = dyn_cast<MemberExpr>(S);
      const ValueDecl *Named = Use      ? Use->getDecl()
                               : Member ? Member->getMemberDecl()
                                        : nullptr;
      IsTaken |= Named && Named->getIdentifier() == Known->getValue();
    });
  }
  return Text.freshName(IsTaken ? ("local_" + Stem).str() : Stem.str(), File);
}

llvm::StringSet<> namesIn(const std::string &Code,
                          const LangOptions &Language) {
  Lexer Raw({}, Language, Code.data(), Code.data(), Code.data() + Code.size());
  llvm::StringSet<> Names;
  bool IsMember = false;
  for (Token Next; Raw.LexFromRawLexer(Next), Next.isNot(tok::eof);) {
    if (Next.is(tok::raw_identifier) && !IsMember)
      Names.insert(Next.getRawIdentifier());
    IsMember = Next.isOneOf(tok::period, tok::arrow);
  }
  return Names;
}

void replace(Touchups &Changes, const Edit &New) {
  const Span Old{New.Offset, New.Offset + New.Length};
  std::erase_if(Changes, [&](const auto &Each) {
    return Old.Begin <= Each.first.Begin && Each.first.End <= Old.End;
  });
  Changes[Old] = New.Text;
}

} // namespace tma::analysis
