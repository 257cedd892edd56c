#include "advisor/lsp/Presenter.h"

#include "advisor/apply/Style.h"
#include "advisor/edit/Diff.h"
#include "advisor/report/Diagnostics.h"
#include "advisor/report/Names.h"
#include "advisor/report/Sections.h"
#include "advisor/report/Terminal.h"
#include "advisor/report/Wording.h"

using namespace llvm;

namespace tma::editor {
namespace {

constexpr double MinHintShare = 0.01;
/// Too few samples stand behind the cause of a smaller share.
constexpr double MinCauseShare = 0.05;

/// Markdown, in which the user's names and code stay text; or else plain text.
class Page {
public:
  explicit Page(bool IsMarkdown) : IsMarkdown(IsMarkdown) {}

  void heading(StringRef Title, StringRef Rest) {
    const StringRef Bold = IsMarkdown ? "**" : "";
    Text += (Bold + Title + Bold + ": " + escaped(Rest) + "\n\n").str();
  }
  void item(StringRef Words) { Text += "- " + escaped(Words) + "\n"; }

  void block(StringRef Language, function_ref<void(raw_ostream &)> Write) {
    std::string Body, Fence = "```";
    raw_string_ostream Out(Body);
    Write(Out);
    while (StringRef(Body).contains(Fence))
      Fence += '`';
    Body = StringRef(Body).trim('\n').str() + "\n";
    Text += "\n" + (IsMarkdown
                        ? (Fence + Language + "\n" + Body + Fence + "\n").str()
                        : Body);
  }

  std::string Text;

private:
  std::string escaped(StringRef Words) const {
    const std::string Plain = printable(Words);
    std::string Result;
    for (const auto [I, C] : enumerate(Plain)) {
      const bool IsInName = I > 0 && isAlnum(Plain[I - 1]);
      if (IsMarkdown &&
          (StringRef("\\`*[<&~").contains(C) || (C == '_' && !IsInName)))
        Result += '\\';
      Result += C;
    }
    return Result;
  }

  bool IsMarkdown;
};

/// Empty unless the first fix was measured faster.
std::string gainOf(const Report &R, const Finding &F) {
  const Verdict *V = R.verdictOn(F);
  return V && V->Result == Verdict::Kind::Faster ? describeGain(*V->Measured)
                                                 : "";
}

/// Whole lines are replaced. An editor may decode a file that is not yet open
/// in any way, and then no column but the first is certain.
std::optional<std::vector<lsp::TextEdit>>
textEdits(StringRef Before, StringRef After, Encoding Units) {
  const Lines Positions(Before, Units);
  std::vector<lsp::TextEdit> Edits;
  for (const Hunk &H : diffLines(Before, After, /*Context=*/0)) {
    const size_t Begin = offsetOf({"", unsigned(H.SkippedBefore + 1)}, Before);
    size_t End = Begin;
    std::string Text;
    for (const DiffLine &Line : H.Lines)
      if (Line.Mark == '-')
        End += Line.Text.size();
      else
        Text += Line.Text;
    // JSON has no way to spell such bytes, so the user's would be lost.
    if (!json::isUTF8(Text) || StringRef(Text).contains("\uFFFD"))
      return std::nullopt;
    Edits.push_back({Positions.rangeOf({Begin, End}), std::move(Text)});
  }
  return Edits;
}

} // namespace

bool Presenter::touches(lsp::Range Selected, const Finding &F) {
  return Selected.start.line < int64_t(F.EndLine) &&
         Selected.end.line >= int64_t(F.Where.Line) - 1;
}

/// A note without a length marks the rest of its line.
lsp::Range Presenter::rangeOf(const Note &N) const {
  const StringRef Text = Files.asShown(N.Where.File);
  const size_t Begin =
      Lines(Text).offsetOf({int(N.Where.Line) - 1, int(N.Where.Column) - 1});
  const Lines Positions(Text, Editor.Units);
  return Positions.rangeOf({Begin, N.Length
                                       ? Begin + N.Length
                                       : Positions.line(N.Where.Line - 1).End});
}

/// LLVM's type for it has no code, and its JSON only borrows each URI.
json::Value Presenter::diagnostic(const Report &R, const Finding &F) const {
  std::string Message = printable(headlineOf(R, F));
  if (const std::string Gain = gainOf(R, F); !Gain.empty())
    Message += "; the fix measured " + Gain;
  json::Array Related;
  for (const Note &N : notesOf(R, F))
    Related.push_back(json::Object{
        {"location",
         json::Object{{"uri", Files.uriOf(N.Where.File).uri().str()},
                      {"range", rangeOf(N)}}},
        {"message", printable(N.Message)}});
  return json::Object{{"range", rangeOf({F.Where})},
                      {"severity", int(lsp::DiagnosticSeverity::Warning)},
                      {"source", "tma-advise"},
                      {"code", F.Rule},
                      {"message", Message},
                      {"relatedInformation", std::move(Related)}};
}

json::Array Presenter::diagnostics(const Report &R) const {
  json::Array All;
  for (const Finding &F : R.Findings)
    All.push_back(diagnostic(R, F));
  return All;
}

std::vector<FileChange> Presenter::changesOf(const Fix &F) const {
  std::vector<FileChange> Changes =
      expectedToOptional(
          tma::changesOf(F.Edits,
                         [&](StringRef Path) -> Expected<std::string> {
                           return Files.textOf(Path.str());
                         }))
          .value_or(std::vector<FileChange>());
  for_each(Changes, conformToStyle);
  return Changes;
}

std::string Presenter::describe(const Report &R, const Finding &F) const {
  Page Out(Editor.Markdown);
  Out.heading(F.Rule, headlineOf(R, F));
  for (const Note &N : notesOf(R, F))
    Out.item(N.Where == F.Where ? N.Message
                                : describePlace(R, N.Where.File, N.Where.Line) +
                                      ": " + N.Message);
  const Fix *Offered = offeredFix(R, F);
  if (!Offered && !F.Fixes.empty())
    for (const std::string &Name : R.unadmitted(F.Fixes.front()))
      Out.item("offered only by tma-advise lsp --assume " + Name);
  if (Offered && !Offered->Edits.empty() && !workspaceEdit(*Offered))
    Out.item("the edit holds text that is not UTF-8, so only tma-advise --fix "
             "can make it");
  if (F.Map)
    Out.block("text", [&](raw_ostream &To) { writeStructMap(*F.Map, To); });
  if (Offered)
    Out.block("diff", [&](raw_ostream &To) {
      writeChanges(R, changesOf(*Offered), F, To);
    });
  return Out.Text;
}

/// Elsewhere in a loop, it would get in the way of clangd's.
json::Value Presenter::hover(const Report &R, const Document &In,
                             lsp::Position At) const {
  const auto IsHere = [&](const Note &N) {
    return N.Where.File == In.Path && N.Where.Line - 1 == unsigned(At.line);
  };
  std::vector<std::string> Parts;
  for (const Finding &F : R.Findings)
    if (IsHere({F.Where}) || any_of(notesOf(R, F), IsHere))
      Parts.push_back(describe(R, F));
  if (Parts.empty())
    return nullptr;
  return json::Object{
      {"contents",
       lsp::MarkupContent{Editor.Markdown ? lsp::MarkupKind::Markdown
                                          : lsp::MarkupKind::PlainText,
                          join(Parts, "\n")}}};
}

std::optional<json::Value> Presenter::workspaceEdit(const Fix &F) const {
  lsp::WorkspaceEdit Plain;
  json::Array Versioned;
  for (const FileChange &Change : changesOf(F)) {
    const StringRef Shown = Files.asShown(Change.Path);
    const StringRef Hidden = StringRef(Change.Before).drop_back(Shown.size());
    StringRef After = Change.After;
    After.consume_front(Hidden);
    auto Edits = textEdits(Shown, After, Editor.Units);
    if (!Edits)
      return std::nullopt;
    const std::string Uri = Files.uriOf(Change.Path).uri().str();
    const Document *Open = Files.documentOf(Change.Path);
    if (!Open && Files.hidesCarriageReturns())
      for (lsp::TextEdit &Each : *Edits)
        std::erase(Each.newText, '\r');
    Plain.changes[Uri] = *Edits;
    Versioned.push_back(
        json::Object{{"textDocument",
                      json::Object{{"uri", Uri},
                                   {"version", Open ? json::Value(Open->Version)
                                                    : nullptr}}},
                     {"edits", *Edits}});
  }
  if (Versioned.empty())
    return std::nullopt;
  if (Editor.VersionedEdits)
    return json::Object{{"documentChanges", std::move(Versioned)}};
  return Plain;
}

json::Array Presenter::quickFixes(const Report &R, lsp::Range Selected) const {
  json::Array Actions;
  for (const Finding &F : R.Findings) {
    const Fix *Best = touches(Selected, F) ? offeredFix(R, F) : nullptr;
    for (const Fix &Each : F.Fixes) {
      std::optional<json::Value> Edit = Best && R.unadmitted(Each).empty()
                                            ? workspaceEdit(Each)
                                            : std::nullopt;
      if (!Edit)
        continue;
      std::string Remarks = safetyName(Each.Level).str();
      if (&Each == F.Fixes.data() && !gainOf(R, F).empty())
        Remarks += ", measured " + gainOf(R, F);
      const bool IsFirst = Actions.empty();
      Actions.push_back(json::Object{
          {"title", printable(formatv("{0} ({1})", Each.Title, Remarks).str())},
          {"kind", lsp::CodeAction::kQuickFix},
          {"diagnostics", json::Array{diagnostic(R, F)}},
          {"isPreferred", IsFirst},
          {"edit", std::move(*Edit)}});
    }
  }
  return Actions;
}

json::Array Presenter::hints(const Recording &From, const Document &In,
                             lsp::Range Visible) const {
  if (!From.Profiled.contains(In.Path))
    return {};
  // A line may be in several functions, and call several of a library's.
  std::map<unsigned, std::vector<const HotLine *>> ByLine;
  for (const Hotspot &Function : From.Overview.Time.Hotspots)
    if (Function.Where.File == In.Path)
      for (const HotLine &Part : Function.Lines)
        ByLine[Part.Line].push_back(&Part);
  ByLine.erase(0);

  const auto Moved = Files.driftOf(In.Path, From.Profiled.at(In.Path));
  const Lines Positions(In.Text, Editor.Units);
  json::Array Hints;
  for (const auto &[Line, Parts] : ByLine) {
    double Share = 0;
    for (const HotLine *Part : Parts)
      Share += Part->Share;
    const std::optional<Span> Code = Moved->follow(Line, 0, Line);
    if (!Code || Share < MinHintShare)
      continue;
    const int Now = Positions.positionOf(Code->End).line;
    if (Now < Visible.start.line || Now > Visible.end.line)
      continue;
    const HotLine &Most =
        **std::ranges::max_element(Parts, {}, &HotLine::Share);
    std::string Label = percent(Share) + (From.Overview.Time.sharesAreTime()
                                              ? " of the time"
                                              : " of the samples");
    const std::string Cause = Most.Callee.empty()
                                  ? Marker().cause(Most.Tree)
                                  : "mostly in " + shortName(Most.Callee);
    if (Most.Share > std::max(Share / 2, MinCauseShare) && !Cause.empty())
      Label += ", " + Cause;
    Hints.push_back(json::Object{
        {"position", Positions.positionOf(Positions.line(Now).End)},
        {"label", printable(Label)},
        {"paddingLeft", true}});
  }
  return Hints;
}

} // namespace tma::editor
