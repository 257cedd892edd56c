#include "advisor/report/Excerpt.h"

#include "advisor/report/Terminal.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace tma {
namespace {

constexpr unsigned TabColumns = 8;
constexpr unsigned MaxColumns = 100;
/// What a line that must be cut still shows ahead of the caret.
constexpr unsigned LeadColumns = 30;
constexpr StringLiteral ByteOrderMark = "\xEF\xBB\xBF";

std::optional<StringRef> lineOf(StringRef Source, unsigned Number) {
  for (; Number > 1 && !Source.empty(); --Number)
    Source = Source.split('\n').second;
  if (Number == 0 || Source.empty())
    return std::nullopt;
  return Source.split('\n').first.rtrim();
}

/// A glyph and its place.
struct Cell {
  Glyph Character;
  size_t Offset = 0;
  size_t Column = 0;

  size_t endColumn() const { return Column + Character.Columns; }
};

std::vector<Cell> layOut(StringRef Line) {
  std::vector<Cell> Cells;
  size_t Offset = Line.starts_with(ByteOrderMark) ? ByteOrderMark.size() : 0;
  for (size_t Column = 0; Offset < Line.size();) {
    Glyph G = firstGlyph(Line.substr(Offset));
    if (G.Shown == "\t") {
      G.Columns = TabColumns - Column % TabColumns;
      G.Shown.assign(G.Columns, ' ');
    }
    Cells.push_back({G, Offset, Column});
    Offset += G.Bytes;
    Column += G.Columns;
  }
  return Cells;
}

/// The cells to show: all that fit, with the one at \p Offset among them.
ArrayRef<Cell> windowAround(ArrayRef<Cell> Cells, size_t Offset) {
  if (Cells.empty() || Cells.back().endColumn() <= MaxColumns)
    return Cells;
  const size_t Caret = partition_point(Cells.drop_back(), [&](const Cell &C) {
                         return C.Offset < Offset;
                       })->Column;
  const size_t First = std::min(Caret - std::min<size_t>(Caret, LeadColumns),
                                Cells.back().endColumn() - MaxColumns);
  return Cells.drop_while([&](const Cell &C) { return C.Column < First; })
      .take_while(
          [&](const Cell &C) { return C.endColumn() <= First + MaxColumns; });
}

} // namespace

std::string displayedLine(StringRef Line, unsigned Columns) {
  std::string Text;
  for (const Cell &C : layOut(Line.rtrim().take_front(size_t{8} * Columns)))
    Text += C.Character.Shown;
  return clipped(Text, Columns);
}

std::optional<Excerpt> excerptOf(StringRef Source, const SourcePosition &Where,
                                 unsigned Length) {
  const std::optional<StringRef> Line = lineOf(Source, Where.Line);
  if (!Line)
    return std::nullopt;
  const size_t Begin = std::max(Where.Column, 1U) - 1;
  const size_t End = Begin + std::max(Length, 1U);
  const std::vector<Cell> Cells = layOut(*Line);
  const ArrayRef<Cell> Window = windowAround(Cells, Begin);

  Excerpt E{.Before = Window.data() == Cells.data() ? "" : "..."};
  for (const Cell &C : Window)
    (C.Offset + C.Character.Bytes <= Begin ? E.Before
     : C.Offset < End                      ? E.Marked
                                           : E.After) += C.Character.Shown;
  if (Window.end() != ArrayRef(Cells).end())
    E.After += "...";
  return E;
}

void writeExcerpt(raw_ostream &Out, StringRef Source,
                  const SourcePosition &Where, unsigned Length) {
  const std::optional<Excerpt> E = excerptOf(Source, Where, Length);
  if (!E)
    return;
  const std::string Number = formatv("{0,5}", Where.Line);
  Out << Styled(Style::Faint, Number + " | ") << E->Before << E->Marked
      << E->After << '\n';
  if (Where.Column == 0)
    return;
  std::string Carets(std::max(columnsOf(E->Marked), 1U), '~');
  Carets.front() = '^';
  Out << Styled(Style::Faint, std::string(Number.size(), ' ') + " | ");
  Out.indent(columnsOf(E->Before)) << Styled(Style::Title, Carets) << '\n';
}

} // namespace tma
