// A struct as a picture: a character for each byte, a row for each cache line.
//
//   Particle, 72 bytes: # hot  . cold  _ padding
//      0  ########................____####################................
//         x       vx                  name
#include "advisor/report/Names.h"
#include "advisor/report/Sections.h"
#include "advisor/report/Terminal.h"

#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace tma {
namespace {

constexpr size_t MaxRows = 6;
constexpr unsigned Margin = 10;

enum Shade : char { Hot = '#', Warm = '+', Cold = '.', Padding = '_' };

Shade shadeOf(const StructMap::Field &F) {
  if (F.Use >= 0.5)
    return Hot;
  return F.Use >= 0.05 ? Warm : Cold;
}

/// Where the rows to show begin: all, or else those in which a used field does.
std::set<uint64_t> chooseRows(const StructMap &Map) {
  std::set<uint64_t> Rows = {0};
  if (Map.Bytes <= MaxRows * CacheLineBytes)
    for (uint64_t Offset = 0; Offset < Map.Bytes; Offset += CacheLineBytes)
      Rows.insert(Offset);
  for (const StructMap::Field &F : Map.Fields)
    if (shadeOf(F) != Cold && Rows.size() < MaxRows)
      Rows.insert(alignDown(F.Offset, CacheLineBytes));
  return Rows;
}

std::string barOf(const StructMap &Map, uint64_t Start) {
  std::string Bar(std::min<uint64_t>(Map.Bytes - Start, CacheLineBytes),
                  Padding);
  for (const StructMap::Field &F : Map.Fields)
    for (uint64_t Byte = std::max(F.Offset, Start);
         Byte < std::min(F.Offset + F.Bytes, Start + Bar.size()); ++Byte)
      // Bit-fields and the members of a union share bytes.
      if (char &Shown = Bar[Byte - Start]; Shown == Padding || Shown == Cold)
        Shown = shadeOf(F);
  return Bar;
}

/// The name of each used field below its first byte, on as many lines as
/// needed.
std::vector<std::string> labelsOf(const StructMap &Map, uint64_t Start) {
  std::vector<std::string> Lines;
  for (const StructMap::Field &F : Map.Fields) {
    if (shadeOf(F) == Cold || alignDown(F.Offset, CacheLineBytes) != Start)
      continue;
    const unsigned Column = F.Offset - Start;
    auto Line = find_if(Lines, [&](const std::string &Used) {
      return columnsOf(Used) < Column;
    });
    if (Line == Lines.end())
      Line = Lines.emplace(Line);
    Line->append(Column - columnsOf(*Line), ' ') += F.Name;
  }
  return Lines;
}

void writeBar(StringRef Bar, raw_ostream &Out) {
  while (!Bar.empty()) {
    const StringRef Run = Bar.take_front(Bar.find_first_not_of(Bar.front()));
    Out << Styled(is_contained({Hot, Warm}, Bar.front()) ? Style::Title
                                                         : Style::Faint,
                  Run);
    Bar = Bar.drop_front(Run.size());
  }
}

} // namespace

void writeStructMap(const StructMap &Map, raw_ostream &Out) {
  Out << "\n    " << Styled(Style::Bold, Map.Name) << ", "
      << counted(Map.Bytes, "byte");
  if (Map.Waste > 0)
    Out << "; " << percent(Map.Waste) << " of what is fetched goes unused";
  Out << '\n';

  std::string AllBars;
  uint64_t Shown = 0;
  const auto Skip = [&](uint64_t To) {
    if (Shown < To)
      Out.indent(Margin) << Styled(Style::Faint,
                                   "(" + counted(To - Shown, "more byte") + ")")
                         << '\n';
  };
  for (const uint64_t Start : chooseRows(Map)) {
    Skip(Start);
    const std::string Bar = barOf(Map, Start);
    Out << Styled(Style::Faint, formatv("{0,8}  ", Start));
    writeBar(Bar, Out);
    Out << '\n';
    for (const std::string &Labels : labelsOf(Map, Start))
      Out.indent(Margin) << printable(Labels) << '\n';
    AllBars += Bar;
    Shown = Start + Bar.size();
  }
  Skip(Map.Bytes);

  std::vector<std::string> Key;
  for (const auto &[Sign, Meaning] : {std::pair(Hot, "used by the hot code"),
                                      {Warm, "sometimes"},
                                      {Cold, "not used"},
                                      {Padding, "padding"}})
    if (is_contained(AllBars, Sign))
      Key.push_back(formatv("{0} {1}", static_cast<char>(Sign), Meaning));
  Out.indent(Margin) << Styled(Style::Faint, join(Key, "   ")) << '\n';
}

} // namespace tma
