// The tables of hot functions and hot loops.
#include "advisor/report/Names.h"
#include "advisor/report/Sections.h"
#include "advisor/report/Table.h"
#include "advisor/report/Terminal.h"
#include "advisor/report/Wording.h"
#include "profiler/profile/RunShares.h"

#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace tma {
namespace {

constexpr size_t MaxHotspots = 8;
constexpr double MinHotspotShare = 0.01;
constexpr size_t MaxLines = 4;
constexpr double MinLineShare = 0.04;
constexpr size_t MaxLoops = 5;
constexpr double MinLoopShare = 0.05;

template <typename Row>
ArrayRef<Row> hottest(const std::vector<Row> &Rows, size_t Most, double Least) {
  return ArrayRef(Rows).take_front(Most).take_while(
      [&](const Row &R) { return R.Share >= Least; });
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
      R.Columns,
      {column("function", Column::Kind::Name, Shown,
              [](const Hotspot &H) { return functionOf(H.Where); }),
       column("", Column::Kind::Name, Shown,
              [&](const Hotspot &H) { return sourceOf(H.Where, R.Directory); }),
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
      R.Columns,
      {column("loop", Name, Shown,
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
    Out.indent(Table::Margin)
        << Styled(Style::Faint,
                  Twine("the whole run's speedup ") +
                      (any_of(Shown, [](auto &L) { return L.UnstalledSpeedup; })
                           ? "without a loop's stalls, or the loop"
                           : "if a loop took no time"))
        << '\n';
}

} // namespace tma
