#include "clang-plugin/host/Places.h"

using namespace clang;

namespace tma {
namespace {

CharSourceRange rangeFrom(SourceLocation Begin, unsigned Length) {
  return CharSourceRange::getCharRange(
      Begin, Begin.getLocWithOffset(static_cast<int>(Length)));
}

} // namespace

SourceLocation startOf(StringRef File, const SourceManager &SM) {
  const OptionalFileEntryRef Entry =
      SM.getFileManager().getOptionalFileRef(File);
  return Entry ? SM.getLocForStartOfFile(SM.translateFile(*Entry))
               : SourceLocation();
}

PlacedNote place(const Note &N, SourceLocation Otherwise,
                 const SourceManager &SM) {
  const SourceLocation Start = startOf(N.Where.File, SM);
  if (Start.isInvalid())
    return {.Where = Otherwise,
            .Message = llvm::formatv("{0} (at {1}:{2})", N.Message,
                                     N.Where.File, N.Where.Line)};
  PlacedNote Placed{.Where = SM.translateLineCol(SM.getFileID(Start),
                                                 std::max(N.Where.Line, 1U),
                                                 std::max(N.Where.Column, 1U)),
                    .Message = N.Message};
  if (N.Length != 0)
    Placed.Ranges.push_back(rangeFrom(Placed.Where, N.Length));
  return Placed;
}

std::vector<FixItHint> hintsOf(ArrayRef<Edit> Edits, const SourceManager &SM) {
  std::vector<FixItHint> Hints;
  for (const Edit &E : Edits) {
    const SourceLocation Begin =
        startOf(E.File, SM).getLocWithOffset(static_cast<int>(E.Offset));
    Hints.push_back(
        FixItHint::CreateReplacement(rangeFrom(Begin, E.Length), E.Text));
  }
  return Hints;
}

} // namespace tma
