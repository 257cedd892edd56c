#include "rules/analysis/rewrite/Bodies.h"

#include "rules/analysis/effects/Syntax.h"

using namespace clang;

namespace tma::analysis {

std::string statementsOf(const Stmt &Loop, const SourceText &Text,
                         const Touchups &Changes) {
  const Stmt *Body = bodyOf(&Loop);
  Span Code = *Text.statement(Body);
  if (isa<CompoundStmt>(Body) && Body->getBeginLoc().isFileID()) {
    const llvm::StringRef Inside = Text[{Code.Begin + 1, Code.End - 1}];
    Code.Begin = Text.commentAfter(Code.Begin + 1).End;
    Code.End -= 1 + Inside.size() - Inside.rtrim().size();
    Code.End = std::max(Code.Begin, Code.End);
    Code.Begin += Text[Code].size() - Text[Code].ltrim().size();
  }
  return Text.commentsIn({Text.header(&Loop)->End, Code.Begin}) +
         Text.code(Code, Changes);
}

Span scopeOf(const Site &Where, const SourceText &Text) {
  // The names of a class and of the file count too: they may not be hidden.
  return {0, Text.spanOf(Where.Function->getBody()->getSourceRange())
                 .value_or(Span{0, UINT_MAX})
                 .End};
}

} // namespace tma::analysis
