#include "rules/advice/TextSpan.h"

#include "rules/advice/Locations.h"

using namespace clang;

namespace tma {

std::optional<TextSpan> TextSpans::of(SourceRange Text) {
  const SourceRange Range = SM.getExpansionRange(Text).getAsRange();
  const uint32_t File = indexOf(SM.getFileID(Range.getBegin()));
  if (File == NoIndex)
    return std::nullopt;
  const auto At = [&](SourceLocation Loc) {
    return LineAndColumn{SM.getSpellingLineNumber(Loc),
                         SM.getSpellingColumnNumber(Loc)};
  };
  return TextSpan{File, At(Range.getBegin()), At(Range.getEnd())};
}

uint32_t TextSpans::indexOf(FileID File) {
  const auto [Entry, IsNew] = FileIndices.try_emplace(File, NoIndex);
  if (!IsNew)
    return Entry->second;
  const std::string Path = pathOf(File, SM);
  for (const auto [Index, Source] : llvm::enumerate(P.Files))
    if (Source.Path == Path && !Source.ChangedSinceBuild &&
        Source.Hash == hashSource(SM.getBufferData(File)))
      Entry->second = Index;
  return Entry->second;
}

} // namespace tma
