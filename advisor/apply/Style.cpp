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

/// The part of a change of white space that lies within the changed lines. The
/// space before a line's first token begins on the line above.
std::optional<Edit> confine(Edit E, ArrayRef<Range> Ranges) {
  const unsigned End = E.Offset + E.Length;
  const Range *Within = find_if(Ranges, [&](const Range &R) {
    return R.getOffset() <= End && End < R.getOffset() + R.getLength();
  });
  if (Within == Ranges.end())
    return std::nullopt;
  if (E.Offset >= Within->getOffset())
    return E;
  const size_t LineEnd = E.Text.rfind('\n');
  if (LineEnd == std::string::npos)
    return std::nullopt;
  return Edit{E.File, Within->getOffset(), End - Within->getOffset(),
              E.Text.substr(LineEnd + 1)};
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
  Style->InsertBraces = Style->RemoveBracesLLVM = false;

  const std::vector<Range> Ranges = changedRanges(Change);
  std::vector<Edit> Layout;
  for (const auto &R :
       format::reformat(*Style, Change.After, Ranges, Change.Path)) {
    const StringRef Old =
        StringRef(Change.After).substr(R.getOffset(), R.getLength());
    // Changes to tokens may be right only together with some outside the lines.
    if (!Old.trim().empty() || !R.getReplacementText().trim().empty())
      continue;
    if (const auto E = confine({Change.Path, R.getOffset(), R.getLength(),
                                R.getReplacementText().str()},
                               Ranges))
      Layout.push_back(*E);
  }
  Change.After = cantFail(applyEdits(Change.After, Layout));
}

} // namespace tma
