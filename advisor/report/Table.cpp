#include "advisor/report/Table.h"

#include "advisor/report/Names.h"
#include "advisor/report/Terminal.h"

#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace tma {
namespace {

constexpr unsigned Gap = 2;
/// A name or a place is never cut shorter, however narrow the terminal.
constexpr unsigned LeastColumns = 18;

/// Drops the outer folders of a path, or the outer scopes of a name.
std::string shortened(StringRef Text, unsigned Columns) {
  if (columnsOf(Text) <= Columns)
    return Text.str();
  const StringRef Separator = Text.contains("::") ? "::" : "/";
  std::string Short = Text.str();
  for (StringRef Rest = Text.split(Separator).second;
       !Rest.empty() && columnsOf(Short) > Columns;
       Rest = Rest.split(Separator).second)
    Short = (columnsOf(Rest) + 4 > Columns || Separator != "/" ? "" : ".../") +
            Rest.str();
  return clipped(Short, Columns);
}

void fit(Column &C, unsigned Most) {
  C.Width = columnsOf(C.Title);
  for (std::string &Cell : C.Cells) {
    Cell = shortened(Cell, Most);
    C.Width = std::max(C.Width, columnsOf(Cell));
  }
}

} // namespace

std::string functionOf(const Whereabouts &Where) {
  return Where.Function.empty() ? "(no symbol)" : shortName(Where.Function);
}

std::string sourceOf(const Whereabouts &Where, StringRef Directory) {
  if (Where.File.empty())
    return sys::path::filename(Where.Module).str();
  return formatv("{0}:{1}", pathFrom(Directory, Where.File), Where.Line);
}

Table::Table(std::optional<unsigned> TerminalColumns, std::vector<Column> All)
    : Columns(std::move(All)) {
  erase_if(Columns, [](const Column &C) {
    return all_of(C.Cells, [](StringRef Cell) { return Cell.empty(); });
  });
  unsigned Width = Margin - Gap;
  for (Column &C : Columns) {
    fit(C, UINT_MAX);
    Width += Gap + C.Width;
  }
  const auto Slack = [](const Column &C) {
    return C.Holds == Column::Kind::Name && C.Width > LeastColumns ? C.Width
                                                                   : 0;
  };
  for (; !Columns.empty() && Width > TerminalColumns.value_or(DefaultColumns);
       --Width)
    if (Column &Widest = *std::ranges::max_element(Columns, {}, Slack);
        Slack(Widest))
      --Widest.Width;
  for (Column &C : Columns)
    fit(C, C.Width);
}

void Table::writeTitles(raw_ostream &Out, StringRef First) const {
  Out << '\n'
      << Styled(Style::Faint,
                formatv("{0,8}{1}", First,
                        row([](const Column &C) { return C.Title; })))
      << '\n';
}

void Table::writeRow(raw_ostream &Out, StringRef Figure, size_t Index) const {
  Out << Styled(Style::Bold, formatv("{0,8}", Figure))
      << printable(
             row([&](const Column &C) -> StringRef { return C.Cells[Index]; }))
      << '\n';
}

void Table::writeRow(raw_ostream &Out, double Share, size_t Index) const {
  writeRow(Out, formatv("{0:P1}", Share).str(), Index);
}

std::string Table::row(function_ref<StringRef(const Column &)> CellOf) const {
  std::string Row;
  for (const Column &C : Columns) {
    const std::string Cell = CellOf(C).str();
    const std::string Fill(C.Width - columnsOf(Cell), ' ');
    Row.append(Gap, ' ');
    Row += C.Holds == Column::Kind::Number ? Fill + Cell : Cell + Fill;
  }
  return StringRef(Row).rtrim(' ').str();
}

} // namespace tma
