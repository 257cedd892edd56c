// The report in the form of `clang-tidy --export-fixes`. Its reader,
// clang-apply-replacements, applies all of it or, after a conflict, nothing. So
// it holds the edits of the patch, each with the finding that it comes from.
#include "advisor/edit/Diff.h"
#include "advisor/report/Diagnostics.h"
#include "advisor/report/Writers.h"

#include "llvm/Support/JSON.h"
#include "llvm/Support/YAMLParser.h"

using namespace llvm;

namespace tma {
namespace {

std::string quoted(StringRef Text) {
  // The escaper stops at the first byte that is not UTF-8.
  return '"' +
         yaml::escape(json::isUTF8(Text) ? Text.str() : json::fixUTF8(Text),
                      /*EscapePrintable=*/false) +
         '"';
}

/// An edit for each run of changed lines.
std::vector<Edit> editsOf(ArrayRef<FileChange> Changes) {
  std::vector<Edit> Edits;
  for (const FileChange &Change : Changes)
    for (const Hunk &H : diffLines(Change.Before, Change.After, 0)) {
      Edit &E = Edits.emplace_back(Edit{Change.Path});
      E.Offset = offsetOf({.Line = static_cast<unsigned>(H.SkippedBefore + 1)},
                          Change.Before);
      for (const DiffLine &Line : H.Lines)
        if (Line.Mark == '+')
          E.Text += Line.Text;
        else
          E.Length += Line.Text.size();
    }
  return Edits;
}

/// Steps rest on each other, so the finding behind the first one gets them all.
std::vector<Contribution> verifiedContributions(const Report &R) {
  std::vector<Contribution> All(R.Findings.size());
  if (R.Verified->Steps.empty() || !R.UndoPatch.empty())
    return All;
  const Finding &First = R.Verified->Steps.front().Applied;
  for (const auto &[F, Its] : zip(R.Findings, All))
    if (F.Rule == First.Rule && F.Where == First.Where)
      Its.Edits = editsOf(R.Verified->Changes);
  return All;
}

/// \p Lead is what stands before the first key.
void writeMessage(const Report &R, const Note &N, ArrayRef<Edit> Edits,
                  StringRef Lead, raw_ostream &Out) {
  const auto Source = R.Sources.find(N.Where.File);
  const std::string Margin(Lead.size(), ' ');
  Out << Lead << "Message:         " << quoted(N.Message) << '\n'
      << Margin << "FilePath:        " << quoted(N.Where.File) << '\n'
      << Margin << "FileOffset:      "
      << (Source == R.Sources.end() ? 0 : offsetOf(N.Where, Source->second))
      << '\n'
      << Margin << "Replacements:" << (Edits.empty() ? "    []\n" : "\n");
  for (const Edit &E : Edits)
    Out << Margin << "  - FilePath:        " << quoted(E.File) << '\n'
        << Margin << "    Offset:          " << E.Offset << '\n'
        << Margin << "    Length:          " << E.Length << '\n'
        << Margin << "    ReplacementText: " << quoted(E.Text) << '\n';
}

} // namespace

void writeYaml(const Report &R, raw_ostream &Out) {
  std::vector<Contribution> All = R.Verified
                                      ? verifiedContributions(R)
                                      : contributionsOf(R, Applier::TakesAll);
  // One fix may rely on an edit of another, so none can go alone.
  if (any_of(All, [](auto &Its) { return !areUnicode(Its.Edits); }))
    for (Contribution &Its : All)
      if (!Its.Edits.empty())
        Its = {.Omission = "YAML cannot hold an edit that is not UTF-8; use "
                           "--format patch"};

  for (const std::string &Warning : R.Warnings)
    Out << "# warning: " << quoted(Warning) << '\n';
  Out << "---\nMainSourceFile:  "
      << quoted(R.Findings.empty() ? "" : R.Findings.front().Where.File)
      << "\nDiagnostics:" << (R.Findings.empty() ? "     []\n" : "\n");
  for (const auto &[F, Its] : zip(R.Findings, All)) {
    Out << "  - DiagnosticName:  tma-" << F.Rule
        << "\n    DiagnosticMessage:\n";
    writeMessage(R, {F.Where, 0, headlineOf(R, F)}, Its.Edits, "      ", Out);
    std::vector<Note> Notes = notesOf(R, F);
    if (!Its.Omission.empty())
      Notes.push_back({F.Where, 0, "the fix is left out: " + Its.Omission});
    Out << "    Notes:" << (Notes.empty() ? "           []\n" : "\n");
    for (const Note &N : Notes)
      writeMessage(R, N, {}, "      - ", Out);
    Out << "    Level:           Warning\n"
        << "    BuildDirectory:  " << quoted(R.Root) << '\n';
  }
  Out << "...\n";
}

} // namespace tma
