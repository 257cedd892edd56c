#include "advisor/report/Json.h"
#include "advisor/report/Names.h"
#include "advisor/report/Sections.h"
#include "advisor/report/Table.h"
#include "advisor/report/Terminal.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace tma {
namespace {

/// "24% (22 to 26)"
std::string withInterval(const Gain &G, StringRef Word = "") {
  const auto Points = [](double Part) { return std::lround(Part * 100); };
  return formatv("{0}%{1} ({2} to {3})", Points(G.Estimate), Word,
                 Points(G.Low), Points(G.High));
}

} // namespace

bool Leverage::isOf(const Finding &F) const {
  return Where.File == F.Where.File && Where.Line == F.Where.Line &&
         EndLine == std::max(F.EndLine, F.Where.Line);
}

double Leverage::worth() const {
  return sum_of(map_range(Gains, [](const Gain &G) { return G.Estimate; })) /
         static_cast<double>(Gains.size());
}

const Leverage *Causality::find(const Finding &F) const {
  const auto Found = find_if(Ranked, [&](auto &L) { return L.isOf(F); });
  return Found == Ranked.end() ? nullptr : &*Found;
}

std::string describeCausal(const Report &R, const Finding &F) {
  const Leverage *L = R.Causal ? R.Causal->find(F) : nullptr;
  if (!L)
    return "";
  const Gain &First = L->Gains.front();
  std::string Text =
      formatv("if this code were {0:F0}x as fast, the run would be {1}",
              First.Factor, withInterval(First, " shorter"));
  for (const Gain &G : drop_begin(L->Gains))
    Text += formatv("; if {0:F0}x, {1}", G.Factor, withInterval(G));
  return Text;
}

void writeCausality(const Report &R, raw_ostream &Out) {
  if (!R.Causal)
    return;
  const ArrayRef Rows = R.Causal->Ranked;
  using enum Column::Kind;
  std::vector<Column> Columns = {
      column("code", Name, Rows,
             [](const Leverage &L) { return functionOf(L.Where); }),
      column("", Name, Rows, [&](const Leverage &L) {
        return sourceOf(L.Where, R.Directory);
      })};
  const auto Titles = to_vector(map_range(Rows.front().Gains, [](auto &G) {
    return formatv("if {0:F0}x as fast", G.Factor).str();
  }));
  for (size_t I = 0; I < Titles.size(); ++I)
    Columns.push_back(column(Titles[I], Words, Rows, [&](const Leverage &L) {
      const std::string Cell = withInterval(L.Gains[I]);
      return std::string(3 - std::min<size_t>(Cell.find('%'), 3), ' ') + Cell;
    }));

  const Table Gains(R.Columns, std::move(Columns));
  Gains.writeTitles(Out, "time");
  for (const auto &[Index, L] : enumerate(Rows))
    Gains.writeRow(Out, L.Share, Index);
  Out.indent(Table::Margin)
      << Styled(Style::Faint, "how much shorter the whole run would be, from " +
                                  counted(R.Causal->Reruns, "rerun") +
                                  " with delays")
      << '\n';
}

namespace js {

Json jsonOfGains(const Leverage &L) {
  return array(L.Gains, [](const Gain &G) {
    return object({{"factor", G.Factor},
                   {"gain", number(G.Estimate)},
                   {"low", number(G.Low)},
                   {"high", number(G.High)}});
  });
}

Json jsonOfCausality(const Causality &C) {
  const auto JsonOf = [](const Leverage &L) {
    Json Object = jsonOfPlace(L.Where);
    Object.update(object({{"end_line", unlessZero(L.EndLine)},
                          {"share", number(L.Share)},
                          {"gains", jsonOfGains(L)}}));
    return Object;
  };
  return object({{"reruns", C.Reruns},
                 {"baseline_seconds", number(C.BaselineSeconds)},
                 {"ranked", array(C.Ranked, JsonOf)}});
}

} // namespace js
} // namespace tma
