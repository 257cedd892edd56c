// A shortest edit script by Myers' algorithm. Think of a grid with the old
// lines along x and the new along y: a step right removes a line, a step down
// adds one, and a diagonal step over equal lines is free. Round D finds, for
// each diagonal K = x - y, the furthest point that D paid steps can reach. The
// time is lines times differences, and an edit makes few differences.
#include "advisor/edit/Diff.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/FormatVariadic.h"

#include <filesystem>

using namespace llvm;

namespace tma {
namespace {

std::vector<StringRef> splitLines(StringRef Text) {
  std::vector<StringRef> Lines;
  while (!Text.empty()) {
    const size_t Length = std::min(Text.find('\n'), Text.size() - 1) + 1;
    Lines.push_back(Text.take_front(Length));
    Text = Text.drop_front(Length);
  }
  return Lines;
}

/// The furthest x on the diagonals -D, -D + 2, ... D, after D paid steps.
using Frontier = std::vector<int>;

/// Whether the best way to slot \p I of the next frontier adds a line.
bool arrivesByAdding(const Frontier &Last, size_t I) {
  return I == 0 || (I < Last.size() && Last[I - 1] < Last[I]);
}

/// Where the paid step to slot \p I of the next frontier lands.
int landing(const Frontier &Last, size_t I) {
  return arrivesByAdding(Last, I) ? Last[I] : Last[I - 1] + 1;
}

/// The frontiers up to the one that reaches the corner, which is cut short
/// after the slot that does. None if that takes more than \p Most paid steps.
std::vector<Frontier> search(ArrayRef<StringRef> Old, ArrayRef<StringRef> New,
                             size_t Most) {
  std::vector<Frontier> Rounds;
  for (int D = 0; Rounds.size() <= Most; ++D) {
    Rounds.emplace_back();
    for (int I = 0; I <= D; ++I) {
      int X = D == 0 ? 0 : landing(Rounds[D - 1], I);
      int Y = X - (2 * I - D);
      while (X < std::ssize(Old) && Y < std::ssize(New) && Old[X] == New[Y])
        ++X, ++Y;
      Rounds[D].push_back(X);
      if (X >= std::ssize(Old) && Y >= std::ssize(New))
        return Rounds;
    }
  }
  return {};
}

/// Every line of both texts, marked.
std::vector<DiffLine> align(ArrayRef<StringRef> Old, ArrayRef<StringRef> New,
                            size_t Most) {
  const std::vector<Frontier> Rounds = search(Old, New, Most);
  std::vector<DiffLine> Script;
  if (Rounds.empty()) {
    for (const auto &[Mark, Lines] : {std::pair('-', Old), {'+', New}})
      for (const StringRef Line : Lines)
        Script.push_back({Mark, Line});
    return Script;
  }
  size_t X = Old.size(), Y = New.size(), I = Rounds.back().size() - 1;
  for (size_t D = Rounds.size(); D-- > 0;) {
    const size_t Landed = D == 0 ? 0 : landing(Rounds[D - 1], I);
    for (; X > Landed; --Y)
      Script.push_back({' ', Old[--X]});
    if (D == 0)
      break;
    if (arrivesByAdding(Rounds[D - 1], I)) {
      Script.push_back({'+', New[--Y]});
    } else {
      Script.push_back({'-', Old[--X]});
      --I;
    }
  }
  std::reverse(Script.begin(), Script.end());
  return Script;
}

bool isChange(const DiffLine &Line) { return Line.Mark != ' '; }

/// A name as git writes it: quoted if it holds special characters, and ended
/// by a tab if it holds a space.
std::string patchName(StringRef Prefix, StringRef Name) {
  const auto IsSpecial = [](unsigned char C) {
    return C < ' ' || C == '"' || C == '\\' || C == 0x7f;
  };
  if (none_of(Name, IsSpecial))
    return (Prefix + Name + (Name.contains(' ') ? "\t" : "")).str();
  std::string Quoted;
  raw_string_ostream Out(Quoted);
  Out << '"' << Prefix;
  for (const char C : Name) {
    if (IsSpecial(C))
      Out << format("\\%03o", C);
    else
      Out << C;
  }
  Out << '"';
  return Quoted;
}

} // namespace

std::string Hunk::header() const {
  const auto Range = [&](size_t Skipped, char OtherSide) {
    const size_t Count = count_if(
        Lines, [&](const DiffLine &Line) { return Line.Mark != OtherSide; });
    // An empty range is named after the line that precedes it.
    return formatv("{0},{1}", Skipped + (Count != 0), Count).str();
  };
  return "@@ -" + Range(SkippedBefore, '+') + " +" + Range(SkippedAfter, '-') +
         " @@";
}

std::vector<Hunk> diffLines(StringRef Before, StringRef After, size_t Context,
                            size_t Most) {
  const std::vector<DiffLine> Script =
      align(splitLines(Before), splitLines(After), Most);
  std::vector<Hunk> Hunks;
  size_t OldLines = 0, NewLines = 0;
  bool InHunk = false;
  for (const auto [I, Line] : enumerate(Script)) {
    const ArrayRef<DiffLine> Nearby = ArrayRef(Script)
                                          .take_front(I + Context + 1)
                                          .drop_front(I - std::min(I, Context));
    const bool Shown = any_of(Nearby, isChange);
    if (Shown && !InHunk)
      Hunks.push_back({OldLines, NewLines});
    if (Shown)
      Hunks.back().Lines.push_back(Line);
    InHunk = Shown;
    OldLines += Line.Mark != '+';
    NewLines += Line.Mark != '-';
  }
  return Hunks;
}

std::string unifiedDiff(ArrayRef<FileChange> Changes, StringRef Root) {
  std::string Patch;
  raw_string_ostream Out(Patch);
  for (const FileChange &Change : Changes) {
    if (Change.Before == Change.After)
      continue;
    const std::string Name =
        std::filesystem::path(Change.Path).lexically_relative(Root.str());
    Out << "--- " << patchName("a/", Name) << "\n+++ " << patchName("b/", Name)
        << '\n';
    for (const Hunk &H : diffLines(Change.Before, Change.After, 3)) {
      Out << H.header() << '\n';
      for (const DiffLine &Line : H.Lines) {
        Out << Line.Mark << Line.Text;
        if (!Line.Text.ends_with('\n'))
          Out << "\n\\ No newline at end of file\n";
      }
    }
  }
  return Patch;
}

} // namespace tma
