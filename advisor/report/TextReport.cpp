// The report for people, in the style of a compiler's diagnostics.
#include "advisor/edit/Diff.h"
#include "advisor/report/Excerpt.h"
#include "advisor/report/Names.h"
#include "advisor/report/Terminal.h"
#include "advisor/report/Wording.h"
#include "advisor/report/Writers.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace tma {
namespace {

constexpr size_t MaxHotspots = 8;
constexpr double MinHotspotShare = 0.01;
constexpr size_t MaxLines = 4;
constexpr double MinLineShare = 0.04;
constexpr unsigned NameColumns = 56;
constexpr size_t DiffContext = 2;
constexpr unsigned ContextColumns = 120;
constexpr size_t MaxDiffLines = 120;

std::string nameOf(const Hotspot &H) {
  // GCC records no more than this of the name of a lambda.
  if (H.Function == "operator()")
    return "lambda or functor";
  return H.Function.empty() ? "(no symbol)"
                            : clipped(shortName(H.Function), NameColumns);
}

class TextWriter {
public:
  TextWriter(const Report &R, raw_ostream &Out) : R(R), Out(Out) {}

  void write() {
    Out << Styled(Style::Bold, "tma-advise: ")
        << printable(describeRun(R.Recorded)) << '\n';
    writeHotspots();
    if (!R.Warnings.empty())
      Out << '\n';
    for (const std::string &Warning : R.Warnings)
      writeMessage(Out, Severity::Warning, Warning);
    for (const Finding &F : R.Findings)
      writeFinding(F);
    if (R.Verified)
      writeSteps(*R.Verified);
    Out << '\n' << printable(describeNextStep(R)) << '\n';
  }

private:
  void writeHotspots() {
    const ArrayRef<Hotspot> Shown =
        ArrayRef(R.Time.Hotspots)
            .take_front(MaxHotspots)
            .take_while([](auto &H) { return H.Share >= MinHotspotShare; });
    double Elsewhere = R.Time.Elsewhere;
    for (const Hotspot &H : drop_begin(R.Time.Hotspots, Shown.size()))
      Elsewhere += H.Share;
    unsigned Width = 0;
    for (const Hotspot &H : Shown)
      Width = std::max(Width, columnsOf(nameOf(H)));

    if (R.Recorded.TimerInterrupts + R.Recorded.LostSamples > 0)
      Out << '\n';
    for (const Hotspot &H : Shown) {
      const std::string Name = nameOf(H);
      Out << Styled(Style::Bold, formatv("{0,8:P1}  ", H.Share)) << Name;
      Out.indent(Width - columnsOf(Name) + 2)
          << printable(H.File.empty() ? sys::path::filename(H.Module).str()
                                      : describePlace(R, H.File, H.Line))
          << '\n';
      writeLines(H);
    }
    writeRemainder(Elsewhere, "elsewhere");
    writeRemainder(R.Time.Unattributed, "unattributed");
    writeRemainder(R.Time.Lost, "lost samples");
  }

  /// Only if the function's own row would leave a wrong impression.
  void writeLines(const Hotspot &H) {
    if (H.Lines.empty() ||
        (H.Lines[0].Callee.empty() && H.Lines[0].Share > H.Share * 2 / 3))
      return;
    for (const HotLine &L : ArrayRef(H.Lines).take_front(MaxLines)) {
      std::string Row = formatv("{0,17:P1} at line {1}", L.Share, L.Line);
      if (!L.Callee.empty())
        Row += ", in " + clipped(shortName(L.Callee), NameColumns);
      if (L.Share >= MinLineShare)
        Out << Styled(Style::Faint, Row) << '\n';
    }
  }

  void writeRemainder(double Share, StringRef Label) {
    if (Share >= 0.0005)
      Out << Styled(Style::Faint, formatv("{0,8:P1}  {1}", Share, Label))
          << '\n';
  }

  std::string positionOf(const SourcePosition &Where) const {
    const std::string Place = describePlace(R, Where.File, Where.Line);
    return Where.Column == 0 ? Place : Place + ":" + utostr(Where.Column);
  }

  void quote(const SourcePosition &Where, unsigned Length) {
    if (const auto Source = R.Sources.find(Where.File);
        Source != R.Sources.end())
      writeExcerpt(Out, Source->second, Where, Length);
  }

  /// A note about no place of its own is put at the finding.
  void writeNote(const Note &N, const Finding &F, StringRef Lead = "") {
    const bool HasPlace = !N.Where.File.empty() && N.Where != F.Where;
    writeMessage(Out, Severity::Note, Lead + N.Message,
                 positionOf(HasPlace ? N.Where : F.Where));
    if (HasPlace)
      quote(N.Where, N.Length);
  }

  void writeFinding(const Finding &F) {
    Out << '\n'
        << Styled(Style::Bold, positionOf(F.Where) + ": ")
        << Styled(Style::Warning, "warning: ")
        << Styled(Style::Bold, formatv("{0} ({1:P0} of the time) [{2}]",
                                       F.Message, F.Share, F.Rule))
        << '\n';
    quote(F.Where, 1);
    for (const Note &N : F.Evidence)
      writeNote(N, F);

    const Verdict *V = R.verdictOn(F);
    if (!F.Fixes.empty())
      writeFix(F.Fixes.front(), V);
    else if (F.Obstacle)
      writeNote(*F.Obstacle, F, "no edit: ");
    else if (V && V->Result != Verdict::Kind::NotTried)
      writeVerdict(*V);
  }

  void writeField(StringRef Label, Style Look, StringRef Text) {
    Out << Styled(Style::Bold, formatv("{0,10}: ", Label));
    ListSeparator Indent("            ");
    for (const StringRef Line : split(Text.rtrim('\n'), '\n'))
      Out << Indent << Styled(Look, Line) << '\n';
  }

  void writeVerdict(const Verdict &V) {
    writeField("measured",
               V.Result == Verdict::Kind::Faster ? Style::Title : Style::Bad,
               describeVerdict(V, *R.Verified));
  }

  void writeFix(const Fix &F, const Verdict *V) {
    Out << '\n';
    writeField("fix", Style::Bold, F.Title);
    writeField(safetyName(F.Level), Style::Plain, F.Justification);
    if (!F.Assumptions.empty())
      writeField("needs", Style::Plain,
                 "--assume " + join(F.Assumptions, " --assume "));
    if (V)
      writeVerdict(*V);
    using enum Verdict::Kind;
    if (V && is_contained({NoGain, Slower, SameCode}, V->Result))
      return;
    if (auto Changes = R.changesOf(F.Edits))
      writeDiff(*Changes);
    else
      writeMessage(Out, Severity::Error, toString(Changes.takeError()));
  }

  void writeDiffLine(const DiffLine &Line) {
    StringRef Text = Line.Text.rtrim("\r\n");
    Text.consume_front("\xEF\xBB\xBF");
    if (Line.Mark == ' ')
      Out << ' ' << clipped(Text, ContextColumns);
    else
      Out << Styled(Line.Mark == '+' ? Style::Good : Style::Bad,
                    Twine(Line.Mark) + Text);
    Out << '\n';
  }

  void writeDiff(ArrayRef<FileChange> Changes) {
    Out << '\n';
    size_t Written = 0, Skipped = 0;
    for (const FileChange &Change : Changes) {
      const std::string Name = pathFrom(R.Directory, Change.Path);
      if (Written < MaxDiffLines)
        Out << Styled(Style::Bold, "--- " + Name) << '\n'
            << Styled(Style::Bold, "+++ " + Name) << '\n';
      for (const Hunk &H :
           diffLines(Change.Before, Change.After, DiffContext)) {
        if (Written >= MaxDiffLines) {
          ++Skipped;
          continue;
        }
        Out << Styled(Style::Faint, H.header()) << '\n';
        for (const DiffLine &Line : H.Lines)
          writeDiffLine(Line);
        Written += H.Lines.size();
      }
    }
    if (Skipped > 0)
      Out << "... and " << counted(Skipped, "more hunk")
          << ", which --format patch shows\n";
  }

  /// A lone step is one of the findings, whose verdict has said it all.
  void writeSteps(const Verification &V) {
    if (!V.Notes.empty())
      Out << '\n';
    for (const std::string &Remark : V.Notes)
      writeMessage(Out, Severity::Note, Remark);
    if (V.Steps.size() < 2)
      return;
    const Verdict Total{.Result = Verdict::Kind::Faster, .Measured = V.Total};
    Out << '\n'
        << Styled(Style::Bold, counted(V.Steps.size(), "step") + " together: ")
        << Styled(Style::Title, describeVerdict(Total, V)) << '\n';
    for (const auto &[I, S] : enumerate(V.Steps)) {
      const Finding &F = S.Applied;
      Out << printable(formatv("{0,4}. {1}: {2}: {3} [{4}]", I + 1,
                               describePlace(R, F.Where.File, F.Where.Line),
                               F.Fixes.front().Title, describeGain(S.Gain),
                               F.Rule)
                           .str())
          << '\n';
    }
    writeDiff(V.Changes);
  }

  const Report &R;
  raw_ostream &Out;
};

} // namespace

void writeText(const Report &R, raw_ostream &Out) {
  TextWriter(R, Out).write();
}

} // namespace tma
