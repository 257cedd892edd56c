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

void writeExcerpt(raw_ostream &Out, StringRef Source,
                  const SourcePosition &Where, unsigned Length) {
  const std::optional<StringRef> Line = lineOf(Source, Where.Line);
  if (!Line)
    return;
  const size_t Begin = std::max(Where.Column, 1U) - 1;
  const size_t End = Begin + std::max(Length, 1U);
  const std::vector<Cell> Cells = layOut(*Line);
  const ArrayRef<Cell> Window = windowAround(Cells, Begin);

  std::string Text = Window.data() == Cells.data() ? "" : "...";
  size_t Indent = Text.size(), Underlined = 0;
  for (const Cell &C : Window) {
    Text += C.Character.Shown;
    if (C.Offset + C.Character.Bytes <= Begin)
      Indent += C.Character.Columns;
    else if (C.Offset < End)
      Underlined += C.Character.Columns;
  }
  if (Window.end() != ArrayRef(Cells).end())
    Text += "...";

  const std::string Number = formatv("{0,5}", Where.Line);
  Out << Styled(Style::Faint, Number + " | ") << Text << '\n';
  if (Where.Column == 0)
    return;
  std::string Carets(std::max<size_t>(Underlined, 1), '~');
  Carets.front() = '^';
  Out << Styled(Style::Faint, std::string(Number.size(), ' ') + " | ");
  Out.indent(Indent) << Styled(Style::Title, Carets) << '\n';
}

} // namespace tma
