// An edit for reading. A change of layout may touch dozens of files, all in the
// same way; a reader wants to know which, and to see the hot code and the type.
#include "advisor/edit/Diff.h"
#include "advisor/report/Names.h"
#include "advisor/report/Sections.h"
#include "advisor/report/Terminal.h"

#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Regex.h"

using namespace llvm;

namespace tma {
namespace {

constexpr size_t DiffContext = 2;
constexpr unsigned ContextColumns = 120;
/// A longer diff is summarised, and then so much of it is shown.
constexpr size_t MaxLines = 100;
constexpr size_t SampleLines = 50;
/// At most, above a hunk.
constexpr size_t HeadingLines = 3;
constexpr size_t MaxFiles = 10;

struct FileDiff {
  const FileChange *Change;
  std::string Name;
  std::vector<Hunk> Hunks;

  size_t count(char Mark) const {
    size_t Lines = 0;
    for (const Hunk &H : Hunks)
      Lines += count_if(H.Lines, [&](auto &Line) { return Line.Mark == Mark; });
    return Lines;
  }
};

void writeHunk(const Hunk &H, raw_ostream &Out) {
  Out << Styled(Style::Faint, H.header()) << '\n';
  for (const DiffLine &Line : ArrayRef(H.Lines).take_front(MaxLines)) {
    StringRef Text = Line.Text.rtrim("\r\n");
    Text.consume_front("\xEF\xBB\xBF");
    if (Line.Mark == ' ')
      Out << ' ' << clipped(Text, ContextColumns);
    else
      Out << Styled(Line.Mark == '+' ? Style::Good : Style::Bad,
                    Twine(Line.Mark) + Text);
    Out << '\n';
  }
  if (H.Lines.size() > MaxLines)
    Out << "... and " << counted(H.Lines.size() - MaxLines, "more line")
        << ", which --format patch shows\n";
}

void writeSummary(std::vector<FileDiff> Files, raw_ostream &Out) {
  stable_sort(Files, [](const FileDiff &A, const FileDiff &B) {
    return A.count('+') + A.count('-') > B.count('+') + B.count('-');
  });
  Out << "  " << Styled(Style::Bold, counted(Files.size(), "file") + " change:")
      << '\n';
  for (const FileDiff &File : ArrayRef(Files).take_front(MaxFiles))
    Out << Styled(Style::Good, formatv("{0,8}", "+" + utostr(File.count('+'))))
        << Styled(Style::Bad, formatv("{0,6}", "-" + utostr(File.count('-'))))
        << "  " << printable(File.Name) << '\n';
  if (Files.size() > MaxFiles)
    Out.indent(16) << "and " << Files.size() - MaxFiles << " more\n";
  Out << '\n';
}

bool isEssential(const Hunk &H, const FileDiff &File, const Finding &F) {
  const size_t OldLines =
      count_if(H.Lines, [](const DiffLine &Line) { return Line.Mark != '+'; });
  if (File.Change->Path == F.Where.File && H.SkippedBefore < F.EndLine &&
      H.SkippedBefore + OldLines >= F.Where.Line)
    return true;
  static const Regex Definition(
      R"(^[[:space:]]*(typedef )?(struct|class) [^;(=]*$)");
  return any_of(H.Lines, [](const DiffLine &Line) {
    return Definition.match(Line.Text);
  });
}

/// All, if that is little. Else the essential ones, then others while they fit.
std::set<const Hunk *> chooseHunks(ArrayRef<FileDiff> Files, const Finding &F) {
  std::vector<const Hunk *> Ranked;
  for (const bool Essential : {true, false})
    for (const FileDiff &File : Files)
      for (const Hunk &H : File.Hunks)
        if (isEssential(H, File, F) == Essential)
          Ranked.push_back(&H);
  size_t Lines = 0;
  for (const Hunk *H : Ranked)
    Lines += HeadingLines + H->Lines.size();
  const size_t Room = Lines > MaxLines ? SampleLines : MaxLines;

  std::set<const Hunk *> Chosen;
  for (size_t Used = 0; const Hunk *H : Ranked)
    if (Used < Room) {
      Chosen.insert(H);
      Used += HeadingLines + H->Lines.size();
    }
  return Chosen;
}

} // namespace

void writeChanges(const Report &R, ArrayRef<FileChange> Changes,
                  const Finding &F, raw_ostream &Out) {
  std::vector<FileDiff> Files;
  size_t Hunks = 0;
  for (const FileChange &Change : Changes) {
    Files.push_back({&Change, pathFrom(R.Directory, Change.Path),
                     diffLines(Change.Before, Change.After, DiffContext)});
    Hunks += Files.back().Hunks.size();
  }
  const std::set<const Hunk *> Chosen = chooseHunks(Files, F);

  Out << '\n';
  if (Chosen.size() < Hunks && Files.size() > 1)
    writeSummary(Files, Out);
  for (const FileDiff &File : Files) {
    bool IsFirst = true;
    for (const Hunk &H : File.Hunks) {
      if (!Chosen.contains(&H))
        continue;
      if (std::exchange(IsFirst, false))
        Out << Styled(Style::Bold, "--- " + File.Name) << '\n'
            << Styled(Style::Bold, "+++ " + File.Name) << '\n';
      writeHunk(H, Out);
    }
  }
  if (Chosen.size() < Hunks)
    Out << "... and " << counted(Hunks - Chosen.size(), "more hunk")
        << ", which --format patch shows\n";
}

} // namespace tma
