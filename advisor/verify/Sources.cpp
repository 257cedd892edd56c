#include "advisor/verify/Sources.h"

#include "advisor/apply/Style.h"
#include "advisor/edit/Diff.h"

using namespace llvm;

namespace tma {
namespace {

struct Shift {
  int Lines = 0, Bytes = 0;
};

/// How far the lines \p First to \p Last, from 1, have moved between two texts.
/// Nothing if any of them has changed.
std::optional<Shift> shiftOf(size_t First, size_t Last, StringRef Before,
                             StringRef After) {
  Shift Moved;
  for (const Hunk &H : diffLines(Before, After, /*Context=*/0)) {
    if (H.SkippedBefore >= Last)
      break;
    size_t End = H.SkippedBefore;
    for (const DiffLine &Line : H.Lines) {
      const int Sign = Line.Mark == '+' ? 1 : -1;
      End += Sign < 0;
      Moved.Lines += Sign;
      Moved.Bytes += Sign * static_cast<int>(Line.Text.size());
    }
    if (End >= First)
      return std::nullopt;
  }
  return Moved;
}

} // namespace

Expected<std::string> Sources::original(StringRef Path) {
  if (const auto Known = Originals.find(Path.str()); Known != Originals.end())
    return Known->second;
  Expected<std::string> Text = readText(Path);
  if (Text)
    Originals[Path.str()] = *Text;
  return Text;
}

Expected<FileContents> Sources::edit(const FileContents &Base, const Fix &F) {
  Expected<std::vector<FileChange>> Changes =
      changesOf(F.Edits, [&](StringRef Path) -> Expected<std::string> {
        const auto Edited = Base.find(Path.str());
        return Edited == Base.end() ? original(Path) : Edited->second;
      });
  if (!Changes)
    return Changes.takeError();
  FileContents Result = Base;
  for (FileChange &Change : *Changes) {
    conformToStyle(Change);
    Result[Change.Path] = std::move(Change.After);
  }
  return Result;
}

std::optional<Finding> Sources::carryOver(Finding F,
                                          const FileContents &Base) const {
  const auto ShiftIn = [&](const std::string &File, size_t First,
                           size_t Last) -> std::optional<Shift> {
    if (!Base.contains(File))
      return Shift{};
    return shiftOf(First, Last, Originals.at(File), Base.at(File));
  };
  const std::optional<Shift> OfCode =
      ShiftIn(F.Where.File, F.Where.Line, F.EndLine);
  if (!OfCode)
    return std::nullopt;
  F.Where.Line += OfCode->Lines;
  F.EndLine += OfCode->Lines;
  F.Evidence.clear();
  for (Fix &Alternative : F.Fixes)
    for (Edit &E : Alternative.Edits) {
      const auto LineAt = [&](size_t Offset) {
        return StringRef(Originals.at(E.File)).take_front(Offset).count('\n') +
               1;
      };
      const std::optional<Shift> Moved =
          ShiftIn(E.File, LineAt(E.Offset),
                  LineAt(E.Offset + std::max(E.Length, 1U) - 1));
      if (!Moved)
        return std::nullopt;
      E.Offset += Moved->Bytes;
    }
  return F;
}

std::vector<FileChange> Sources::changesTo(const FileContents &Edited) const {
  std::vector<FileChange> Changes;
  for (const auto &[Path, Text] : Edited)
    if (Text != Originals.at(Path))
      Changes.push_back({Path, Originals.at(Path), Text});
  return Changes;
}

} // namespace tma
