#include "rules/analysis/rewrite/Comments.h"

using llvm::StringRef;

namespace tma::analysis {
namespace {

bool endsLine(const SourceText &Text, unsigned Offset) {
  return Text[{Offset, UINT_MAX}].split('\n').first.trim().empty();
}

} // namespace

Span commentsAbove(const SourceText &Text, unsigned Offset) {
  Span Found{Offset, Offset};
  if (!Text[{Text.startOfLine(Offset), Offset}].trim().empty())
    return Found;
  for (unsigned Line = Text.startOfLine(Offset); Line > 0;) {
    const StringRef Before = Text[{0, Line}];
    Line = Text.startOfLine(Before.rtrim(" \t\r\n").ends_with("*/")
                                ? std::min<size_t>(Before.rfind("/*"), Line - 1)
                                : Line - 1);
    const unsigned First = Line + Text.marginAt(Line).size();
    const unsigned End = Text.commentAfter(First).End;
    if (End == First || End > Found.Begin ||
        Text[{End, Found.Begin}].count('\n') != 1 || !endsLine(Text, End))
      break;
    Found.Begin = First;
  }
  return Found;
}

std::optional<Span> commentBehind(const SourceText &Text, unsigned Offset) {
  const StringRef Rest = Text[{Offset, UINT_MAX}];
  const StringRef Marks = Rest.substr(0, Rest.find_first_not_of(" \t&|:;,){"));
  const Span Found = Text.commentAfter(Offset + Marks.rtrim().size());
  return endsLine(Text, Found.End) ? std::optional(Found) : std::nullopt;
}

} // namespace tma::analysis
