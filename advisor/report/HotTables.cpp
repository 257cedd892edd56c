// The tables of hot functions and hot loops.
#include "advisor/report/Names.h"
#include "advisor/report/Sections.h"
#include "advisor/report/Terminal.h"
#include "advisor/report/Wording.h"
#include "profiler/profile/RunShares.h"

#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace tma {
namespace {

constexpr size_t MaxHotspots = 8;
constexpr double MinHotspotShare = 0.01;
constexpr size_t MaxLines = 4;
constexpr double MinLineShare = 0.04;
constexpr size_t MaxLoops = 5;
constexpr double MinLoopShare = 0.05;

constexpr unsigned ShareColumns = 8;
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

struct Column {
  enum class Kind { Name, Words, Number };
  StringRef Title;
  Kind Holds = Kind::Words;
  std::vector<std::string> Cells;
  unsigned Width = 0;

  void fit(unsigned Most) {
    Width = columnsOf(Title);
    for (std::string &Cell : Cells) {
      Cell = shortened(Cell, Most);
      Width = std::max(Width, columnsOf(Cell));
    }
  }
};

/// Rows that begin with a share. An empty column is left out, and names give
/// way to the width of the terminal.
class Table {
public:
  Table(const Report &R, std::vector<Column> All) : Columns(std::move(All)) {
    erase_if(Columns, [](const Column &C) {
      return all_of(C.Cells, [](StringRef Cell) { return Cell.empty(); });
    });
    unsigned Width = ShareColumns;
    for (Column &C : Columns) {
      C.fit(UINT_MAX);
      Width += Gap + C.Width;
    }
    const auto Slack = [](const Column &C) {
      return C.Holds == Column::Kind::Name && C.Width > LeastColumns ? C.Width
                                                                     : 0;
    };
    for (; Width > R.Columns.value_or(DefaultColumns); --Width)
      if (Column &Widest = *std::ranges::max_element(Columns, {}, Slack);
          Slack(Widest))
        --Widest.Width;
    for (Column &C : Columns)
      C.fit(C.Width);
  }

  void writeTitles(raw_ostream &Out, StringRef First) const {
    Out << '\n'
        << Styled(Style::Faint,
                  formatv("{0,8}{1}", First,
                          row([](const Column &C) { return C.Title; })))
        << '\n';
  }

  void writeRow(raw_ostream &Out, double Share, size_t Index) const {
    Out << Styled(Style::Bold, formatv("{0,8:P1}", Share))
        << printable(row(
               [&](const Column &C) -> StringRef { return C.Cells[Index]; }))
        << '\n';
  }

private:
  std::string row(function_ref<StringRef(const Column &)> CellOf) const {
    std::string Row;
    for (const Column &C : Columns) {
      const std::string Cell = CellOf(C).str();
      const std::string Fill(C.Width - columnsOf(Cell), ' ');
      Row.append(Gap, ' ');
      Row += C.Holds == Column::Kind::Number ? Fill + Cell : Cell + Fill;
    }
    return StringRef(Row).rtrim(' ').str();
  }

  std::vector<Column> Columns;
};

template <typename Row>
ArrayRef<Row> hottest(const std::vector<Row> &Rows, size_t Most, double Least) {
  return ArrayRef(Rows).take_front(Most).take_while(
      [&](const Row &R) { return R.Share >= Least; });
}

template <typename Row, typename Function>
Column column(StringRef Title, Column::Kind Holds, ArrayRef<Row> Rows,
              Function CellOf) {
  Column C{Title, Holds};
  for (const Row &R : Rows)
    C.Cells.push_back(CellOf(R));
  return C;
}

/// With the percent signs one below the other.
template <typename Row> Column causes(ArrayRef<Row> Rows, Marker &Mark) {
  Column C = column("bottleneck", Column::Kind::Words, Rows,
                    [&](const Row &R) { return Mark.cause(R.Why.Tree); });
  size_t Digits = 0;
  for (const std::string &Cell : C.Cells)
    Digits = std::max(Digits, Cell.find('%') + 1);
  for (std::string &Cell : C.Cells)
    if (!Cell.empty())
      Cell.insert(0, Digits - 1 - Cell.find('%'), ' ');
  return C;
}

StringRef titleOfShares(const Report &R) {
  return R.Time.sharesAreTime() ? "time" : "samples";
}

/// Only if the function's own row would leave a wrong impression.
void writeLines(const Report &R, const Hotspot &H, raw_ostream &Out) {
  if (H.Lines.empty() ||
      (H.Lines[0].Callee.empty() && H.Lines[0].Share > H.Share * 2 / 3))
    return;
  const auto Shown = hottest(H.Lines, MaxLines, MinLineShare);
  if (Shown.size() == 1 && Shown[0].Callee.empty())
    return;
  for (const HotLine &L : Shown) {
    std::string Row = formatv("{0,17:P1} at line {1}", L.Share, L.Line);
    if (!L.Callee.empty())
      Row += ", in " + shortName(L.Callee);
    Out << Styled(Style::Faint,
                  clipped(Row, R.Columns.value_or(DefaultColumns)))
        << '\n';
  }
}

std::string describeRoof(const HotLoop &L, Marker &Mark) {
  const std::optional<Roofline> &Position = L.Why.Position;
  if (!Position)
    return "";
  const Roofline::Roof Roof = Position->nearest();
  if (Position->fractionOf(Roof) < 0.005)
    return "";
  return Mark.percent(std::min(Position->fractionOf(Roof), 1.0),
                      Basis::Modelled) +
         (Roof == Roofline::Roof::Bandwidth ? " GB/s" : " FLOP");
}

std::string describeSpeedup(double Speedup) {
  return (Speedup < 1.995 ? formatv("{0:F2}", Speedup).str()
                          : rounded(Speedup)) +
         "x";
}

} // namespace

void writeHotspots(const Report &R, Marker &Mark, raw_ostream &Out) {
  const auto Shown = hottest(R.Time.Hotspots, MaxHotspots, MinHotspotShare);
  double Elsewhere = R.Time.Elsewhere;
  for (const Hotspot &H : drop_begin(R.Time.Hotspots, Shown.size()))
    Elsewhere += H.Share;
  if (Shown.empty() && Elsewhere + R.Time.Unattributed + R.Time.Lost == 0)
    return;

  const Table Functions(
      R, {column("function", Column::Kind::Name, Shown,
                 [](const Hotspot &H) {
                   return H.Where.Function.empty()
                              ? "(no symbol)"
                              : shortName(H.Where.Function);
                 }),
          column("", Column::Kind::Name, Shown,
                 [&](const Hotspot &H) {
                   return H.Where.File.empty()
                              ? sys::path::filename(H.Where.Module).str()
                              : describePlace(R, H.Where);
                 }),
          causes(Shown, Mark)});
  Functions.writeTitles(Out, titleOfShares(R));
  for (const auto &[Index, H] : enumerate(Shown)) {
    Functions.writeRow(Out, H.Share, Index);
    writeLines(R, H, Out);
  }
  for (const auto &[Share, Label] : {std::pair(Elsewhere, "elsewhere"),
                                     {R.Time.Unattributed, "unattributed"},
                                     {R.Time.Lost, "lost samples"}})
    if (Share >= 0.0005)
      Out << Styled(Style::Faint, formatv("{0,8:P1}  {1}", Share, Label))
          << '\n';
}

void writeLoops(const Report &R, Marker &Mark, raw_ostream &Out) {
  const auto Shown = hottest(R.Time.Loops, MaxLoops, MinLoopShare);
  if (Shown.empty() || regimeOf(R.Recorded) == Regime::Waiting)
    return;
  using enum Column::Kind;
  const Basis OfMost = sharesOf(R.Recorded).value_or(RunShares{}).isParallel()
                           ? Basis::Modelled
                           : Basis::Sampled;
  const Table Loops(
      R, {column("loop", Name, Shown,
                 [&](const HotLoop &L) { return describePlace(R, L.Where); }),
          causes(Shown, Mark),
          column("of peak", Number, Shown,
                 [&](const HotLoop &L) { return describeRoof(L, Mark); }),
          column("unstalled", Number, Shown,
                 [&](const HotLoop &L) {
                   return L.UnstalledSpeedup
                              ? Mark(Basis::Modelled,
                                     describeSpeedup(*L.UnstalledSpeedup))
                              : "";
                 }),
          column("at most", Number, Shown, [&](const HotLoop &L) {
            return L.MostSpeedup ? Mark(OfMost, describeSpeedup(*L.MostSpeedup))
                                 : "";
          })});
  Loops.writeTitles(Out, titleOfShares(R));
  for (const auto &[Index, L] : enumerate(Shown))
    Loops.writeRow(Out, L.Share, Index);
  if (Shown.front().MostSpeedup)
    Out.indent(ShareColumns + Gap)
        << Styled(Style::Faint,
                  Twine("the whole run's speedup ") +
                      (any_of(Shown, [](auto &L) { return L.UnstalledSpeedup; })
                           ? "without a loop's stalls, or the loop"
                           : "if a loop took no time"))
        << '\n';
}

} // namespace tma
