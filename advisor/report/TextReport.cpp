// The report for people, in the style of a compiler's diagnostics.
#include "advisor/report/Excerpt.h"
#include "advisor/report/Names.h"
#include "advisor/report/Sections.h"
#include "advisor/report/Terminal.h"
#include "advisor/report/Wording.h"
#include "advisor/report/Writers.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace tma {
namespace {

class TextWriter {
public:
  TextWriter(const Report &R, raw_ostream &Out) : R(R), Out(Out) {}

  void write() {
    Out << Styled(Style::Bold, "tma-advise: ")
        << printable(describeRun(R.Recorded, R.Time.Events)) << '\n';
    Marker Mark;
    writeFunnel(R, Mark, Out);
    writeHotspots(R, Mark, Out);
    writeLoops(R, Mark, Out);
    if (Mark.wasUsed())
      Out << '\n' << Styled(Style::Faint, "  " + ModelledKey) << '\n';
    writeCausality(R, Out);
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
        << Styled(Style::Bold,
                  formatv("{0} ({1:P0} of the {2}) [{3}]", F.Message, F.Share,
                          R.Time.sharesAreTime() ? "time" : "samples", F.Rule))
        << '\n';
    quote(F.Where, 1);
    for (const Note &N : F.Evidence)
      writeNote(N, F);
    if (const std::string Effect = describeCausal(R, F); !Effect.empty())
      writeNote({.Message = Effect}, F);
    if (F.Map)
      writeStructMap(*F.Map, Out);

    const Verdict *V = R.verdictOn(F);
    if (!F.Fixes.empty())
      writeFix(F, V);
    else if (!F.Builds.empty())
      writeBuildChange(F.Builds.front(), V);
    else if (F.Obstacle)
      writeNote(*F.Obstacle, F, "no edit: ");
    else if (V && V->Result != Verdict::Kind::NotTried)
      writeVerdict(*V);
  }

  void writeField(StringRef Label, Style Look, StringRef Text) {
    Out << Styled(Style::Bold, formatv("{0,10}: ", Label));
    constexpr StringLiteral Margin = "            ";
    ListSeparator Indent(Margin);
    for (const StringRef Line : split(Text.rtrim('\n'), '\n'))
      for (const std::string &Part :
           wrapped(Line, R.Columns.value_or(UINT_MAX) - Margin.size()))
        Out << Indent << Styled(Look, Part) << '\n';
  }

  void writeVerdict(const Verdict &V) {
    writeField("measured",
               V.Result == Verdict::Kind::Faster ? Style::Title : Style::Bad,
               describeVerdict(V, *R.Verified));
  }

  void writeBuildChange(const BuildChange &Change, const Verdict *V) {
    Out << '\n';
    writeField("flags", Style::Bold, join(Change.Flags, " "));
    writeField("how", Style::Plain, describeLine(R, Change));
    if (!Change.Price.empty())
      writeField("price", Style::Plain, Change.Price);
    if (V)
      writeVerdict(*V);
  }

  void writeFix(const Finding &Found, const Verdict *V) {
    const Fix &F = Found.Fixes.front();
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
      writeChanges(R, *Changes, Found, Out);
    else
      writeMessage(Out, Severity::Error, toString(Changes.takeError()));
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
    writeChanges(R, V.Changes, V.Steps.front().Applied, Out);
  }

  const Report &R;
  raw_ostream &Out;
};

} // namespace

void writeText(const Report &R, raw_ostream &Out) {
  TextWriter(R, Out).write();
}

} // namespace tma
