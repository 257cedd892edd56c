#include "advisor/apply/Style.h"

#include "advisor/edit/Diff.h"

#include "clang/Format/Format.h"
#include "llvm/Support/SourceMgr.h"

using namespace llvm;
namespace format = clang::format;
using clang::tooling::Range;

namespace tma {
namespace {

/// Each run of new lines, as bytes of the new text.
std::vector<Range> changedRanges(const FileChange &Change) {
  std::vector<Range> Ranges;
  for (const Hunk &H : diffLines(Change.Before, Change.After, /*Context=*/0))
    for (const DiffLine &Line : H.Lines)
      if (Line.Mark == '+')
        Ranges.emplace_back(Line.Text.data() - Change.After.data(),
                            Line.Text.size());
  return clang::tooling::calculateRangesAfterReplacements({}, Ranges);
}

std::string withCarriageReturns(StringRef Text) {
  std::string Result;
  for (const char C : Text) {
    if (C == '\n' && !Result.ends_with('\r'))
      Result += '\r';
    Result += C;
  }
  return Result;
}

/// Whether a replacement of white space alters changed lines alone. The space
/// before a line's first token includes the end of the line above.
bool staysWithin(const Edit &E, StringRef Text, ArrayRef<Range> Ranges) {
  const StringRef Old = Text.substr(E.Offset, E.Length);
  const size_t Kept = std::ranges::mismatch(Old, E.Text).in1 - Old.begin();
  return any_of(Ranges, [&](const Range &R) {
    return R.getOffset() <= E.Offset + Kept &&
           E.Offset + E.Length < R.getOffset() + R.getLength();
  });
}

} // namespace

void conformToStyle(FileChange &Change) {
  const StringRef Before = Change.Before;
  if (Before.contains('\n') && Before.count('\n') == Before.count("\r\n"))
    Change.After = withCarriageReturns(Change.After);

  std::optional<format::FormatStyle> Style =
      expectedToOptional(format::getStyle(
          "file", Change.Path, "none", Change.After, nullptr,
          /*AllowUnknownOptions=*/true, [](const SMDiagnostic &, void *) {}));
  if (!Style)
    return;
  Style->LineEnding = format::FormatStyle::LE_DeriveLF;

  const std::vector<Range> Ranges = changedRanges(Change);
  std::vector<Edit> Layout;
  for (const auto &R :
       format::reformat(*Style, Change.After, Ranges, Change.Path))
    Layout.push_back({Change.Path, R.getOffset(), R.getLength(),
                      R.getReplacementText().str()});

  // Options such as InsertBraces make edits that are only right together.
  erase_if(Layout, [&](const Edit &E) {
    const bool OnlySpace =
        StringRef(E.Text).trim().empty() &&
        StringRef(Change.After).substr(E.Offset, E.Length).trim().empty();
    return !OnlySpace || !staysWithin(E, Change.After, Ranges);
  });
  Change.After = cantFail(applyEdits(Change.After, Layout));
}

} // namespace tma
