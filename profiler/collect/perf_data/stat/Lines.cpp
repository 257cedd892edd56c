// The three forms of one line, in a German locale:
//
//   1.001234567 CPU3   1.234.567  cycles   #  25,3 %  tma_retiring  (83,12%)
//   1.001234567,CPU3,1234567,,cycles,830000,83,12,25,%  tma_retiring
//   {"interval" : 1.001234567, "cpu" : "3", "counter-value" : "1234567,000000",
#include "profiler/collect/perf_data/stat/Lines.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace tma::perf {
namespace {

using Words = ArrayRef<StringRef>;

bool isInteger(StringRef Word) {
  return !Word.empty() && all_of(Word, isDigit);
}

/// No locale changes it.
bool isInterval(StringRef Word) {
  const auto [Seconds, Nanoseconds] = Word.split('.');
  return Word == "summary" || (isInteger(Seconds) && isInteger(Nanoseconds) &&
                               Nanoseconds.size() == 9);
}

bool isUncounted(StringRef Word) { return Word.starts_with("<not"); }

/// "S0-D0-C1" or "N0". The number of its CPUs follows.
bool isGroupOfCpus(StringRef Word) {
  return Word.size() > 1 && (Word[0] == 'S' || Word[0] == 'N') &&
         isDigit(Word[1]) && all_of(Word, [](char C) {
           return isUpper(C) || isDigit(C) || C == '-';
         });
}

/// "CPU3", or a thread as "name-1234".
bool isCpuOrThread(StringRef Word) {
  const auto [Name, Id] = Word.rsplit('-');
  return (Word.consume_front("CPU") && isInteger(Word)) ||
         (!Name.empty() && isInteger(Id));
}

void takeLabels(Words &Rest, StatLine &Line) {
  if (!Rest.empty() && isInterval(Rest[0]))
    Line.Interval = Rest.consume_front();
  if (Rest.size() > 1 && isGroupOfCpus(Rest[0]) && isInteger(Rest[1])) {
    Line.Place = Rest[0];
    Rest = Rest.drop_front(2);
  } else if (!Rest.empty() && isCpuOrThread(Rest[0])) {
    Line.Place = Rest.consume_front();
  }
}

/// Digits are grouped in threes or fours, and a count has two decimals, or six
/// in old versions, or none. So the last mark tells what it is.
std::optional<double> parseGrouped(StringRef Word) {
  if (Word.empty() || !isDigit(Word[0]))
    return std::nullopt;
  const size_t Last = Word.find_last_of(".,");
  const size_t After = Word.size() - Last - 1;
  const bool IsDecimal = Last != StringRef::npos && After != 3 && After != 4 &&
                         !Word.substr(Last).contains('\'');
  std::string Plain;
  for (const auto &[Index, C] : enumerate(Word))
    if (!StringRef(".,'").contains(C) || (IsDecimal && Index == Last))
      Plain += C;
  return parseDecimal(Plain);
}

/// Words, but "1 234 567" is one: columns are further apart than that.
SmallVector<StringRef, 8> wordsOf(StringRef Text) {
  SmallVector<StringRef, 8> Found;
  for (StringRef Word;
       !(Word = (Text = Text.ltrim()).take_until(isSpace)).empty();
       Text = Text.drop_front(Word.size())) {
    const bool Continues =
        !Found.empty() && Found.back().end() + 1 == Word.begin() &&
        (Found.back() == "<not" ||
         (Found.back().find_first_not_of("0123456789 ") == StringRef::npos &&
          Word.take_while(isDigit).size() == 3));
    if (Continues)
      Found.back() =
          StringRef(Found.back().begin(), Word.end() - Found.back().begin());
    else
      Found.push_back(Word);
  }
  return Found;
}

bool isHeading(Words Names) {
  return any_of(Names,
                [](StringRef N) { return !bucketOfMetric(N).empty(); }) &&
         none_of(Names,
                 [](StringRef N) { return !N.empty() && isDigit(N[0]); });
}

/// The labels have headings too, so values belong to the last columns.
std::optional<StatLine> rowOf(StatLine Line, Words Values,
                              const Columns &Heading) {
  if (Values.empty() || Values.size() > Heading.size())
    return std::nullopt;
  const auto Unfilled = ArrayRef(Heading).drop_back(Values.size());
  if (any_of(Unfilled, [](StringRef N) { return !bucketOfMetric(N).empty(); }))
    return std::nullopt;
  for (const auto &[Name, Text] :
       zip(ArrayRef(Heading).take_back(Values.size()), Values)) {
    if (const std::optional<double> Value = parseDecimal(Text))
      Line.Metrics.emplace_back(Name, *Value);
    else if (!Text.empty() && !Text.contains("nan"))
      return std::nullopt;
  }
  return Line;
}

/// A name may hold single spaces, and its unit comes before it.
SmallVector<StringRef, 8> headingsOf(StringRef Text) {
  SmallVector<StringRef, 8> Names;
  for (const StringRef Part : split(Text, '%'))
    for (const StringRef Column : split(Part, "  "))
      if (const StringRef Name = Column.split("percent of").first.trim();
          !Name.empty())
        Names.push_back(Name);
  return Names;
}

/// Takes "( +- 0.5% )" and "(83.12%)" from the end; old versions have "[83%]".
void takeBrackets(StringRef &Text, StatLine &Line) {
  while ((Text = Text.rtrim()).ends_with(")") || Text.ends_with("]")) {
    const size_t Open = Text.find_last_of("([");
    const StringRef Inside = Text.substr(Open).substr(1).rtrim(")] ");
    if (!Inside.ends_with("%"))
      return;
    if (const std::optional<double> Percent = parseDecimal(Inside))
      Line.Coverage = *Percent / 100;
    Text = Text.take_front(Open);
  }
}

/// "25.3 %  tma_retiring" or "25.3% retiring".
void addMetric(StringRef Text, StatLine &Line) {
  Text = Text.ltrim();
  const size_t End = Text.find_first_of("% ");
  if (const std::optional<double> Value = parseDecimal(Text.take_front(End)))
    Line.Metrics.emplace_back(Text.substr(End).trim(), *Value);
}

/// In CSV with commas, a decimal comma makes two fields of a number.
std::optional<double> takeNumber(Words &Rest, bool MayBeSplit) {
  if (Rest.empty())
    return std::nullopt;
  std::string Text = Rest.consume_front().str();
  if (MayBeSplit && isInteger(Text) && !Rest.empty() &&
      isInteger(Rest[0].rtrim('%')))
    Text += "." + Rest.consume_front().str();
  return parseDecimal(Text);
}

/// The pairs of a flat object, without quotes. Numbers need not be valid JSON.
SmallVector<std::pair<StringRef, StringRef>, 8> membersOf(StringRef Text) {
  SmallVector<std::pair<StringRef, StringRef>, 8> Members;
  while (Text.contains('"')) {
    const auto [Key, After] = Text.split('"').second.split('"');
    Text = After.ltrim();
    if (!Text.consume_front(":"))
      break;
    StringRef Value;
    Text = Text.ltrim();
    if (Text.consume_front("\"")) {
      std::tie(Value, Text) = Text.split('"');
    } else {
      Value = Text.take_until([](char C) { return C == '"' || C == '}'; });
      Text = Text.drop_front(Value.size());
      Value = Value.rtrim(", ");
    }
    Members.emplace_back(Key, Value);
  }
  return Members;
}

} // namespace

std::optional<StatLine> parseTextLine(StringRef Text, Columns &Heading) {
  StatLine Line;
  takeBrackets(Text, Line);
  if (const auto Names = headingsOf(Text.ltrim("# "));
      isHeading(Names) && !Text.ltrim().drop_front().contains('#')) {
    Heading.assign(Names.begin(), Names.end());
    return std::nullopt;
  }
  const auto [Counted, Comment] = Text.split('#');
  const auto All = wordsOf(Counted);
  Words Rest = All;
  // A thread's name may hold spaces.
  if (const auto *Thread = find_if(Rest, isCpuOrThread);
      Thread != Rest.end() && Thread != Rest.begin() && !isDigit(Rest[0][0]) &&
      !isUncounted(Rest[0]) && !isGroupOfCpus(Rest[0]))
    Rest = {Thread, Rest.end()};
  takeLabels(Rest, Line);
  if (auto Row = rowOf(Line, Rest, Heading))
    return Row;
  addMetric(Comment, Line);
  if (Rest.size() >= 2) {
    std::string Number = Rest[0].str();
    erase(Number, ' ');
    Line.Count = parseGrouped(Number);
  }
  if (!Line.Count && (Rest.size() < 2 || !isUncounted(Rest[0]))) {
    // "TopdownL1 (cpu_core)" stands for the events that are not shown.
    if (Rest.size() == 2 && Rest[1].starts_with("("))
      Line.Core = Rest[1].trim("()");
    return Line.Metrics.empty() ? std::nullopt : std::optional(Line);
  }
  Rest = Rest.drop_front();
  if (Rest.size() > 1 &&
      is_contained({"msec", "ns", "Joules", "MiB", "Bytes"}, Rest[0]))
    Line.Unit = Rest.consume_front();
  Line.Event = Rest[0];
  if (Rest.size() > 1 && Rest[1].starts_with("["))
    Line.Core = Rest[1].trim("[]");
  return Line;
}

std::optional<StatLine> parseCsvLine(StringRef Text, char Separator,
                                     Columns &Heading) {
  SmallVector<StringRef, 12> All;
  for (const StringRef Field : split(Text, Separator))
    All.push_back(Field.trim());
  Words Rest = All;
  const Words Filled = Rest.drop_back(All.back().empty());
  if (Filled.size() > 1 && isHeading(Filled) && !Filled[0].empty() &&
      none_of(Filled, isCpuOrThread) && none_of(Filled, isGroupOfCpus)) {
    Heading.assign(Filled.begin(), Filled.end());
    return std::nullopt;
  }
  StatLine Line;
  takeLabels(Rest, Line);
  if (auto Row = rowOf(
          Line, Rest.drop_back(!Rest.empty() && All.back().empty()), Heading))
    return Row;
  constexpr size_t MinFields = 4;
  if (Rest.size() < MinFields)
    return std::nullopt;
  // perf cuts a metric at a decimal comma, so it is always one field.
  if (const auto Value = parseDecimal(Rest.end()[-2]);
      Value && !parseDecimal(Rest.back()))
    Line.Metrics.emplace_back(Rest.back(), *Value);
  if (Rest[0].empty()) {
    for (const StringRef Field : Rest.drop_back())
      if (Field.ends_with(")"))
        Line.Core = Field.rsplit('(').second.drop_back(Field.contains('('));
    return Line.Metrics.empty() ? std::nullopt : std::optional(Line);
  }

  const bool MayBeSplit = Separator == ',';
  const bool IsUncounted = isUncounted(Rest[0]);
  Line.Count = takeNumber(Rest, MayBeSplit);
  Line.Unit = Rest.consume_front();
  // "cpu/event=0x3c,umask=0/" is not quoted.
  Line.Event = Rest.consume_front();
  while (MayBeSplit && count(Line.Event, '/') % 2 == 1 && !Rest.empty())
    Line.Event += "," + Rest.consume_front().str();
  // Then perhaps a cgroup and a variance, and the time that it ran.
  while (!Rest.empty() &&
         (!isInteger(Rest[0]) || (Rest.size() > 1 && Rest[1].ends_with("%") &&
                                  isInteger(Rest[1].drop_back()))))
    Rest = Rest.drop_front();
  Rest = Rest.drop_front(!Rest.empty());
  const std::optional<double> Percent = takeNumber(Rest, MayBeSplit);
  if ((!Line.Count && !IsUncounted) || !Percent || *Percent > 100 ||
      none_of(Line.Event, isAlpha))
    return std::nullopt;
  Line.Coverage = *Percent / 100;
  return Line;
}

std::optional<StatLine> parseJsonLine(StringRef Text, Columns &Heading) {
  if (!Text.ltrim(" [").starts_with("{") && !Text.contains("\"metric-value\""))
    return std::nullopt;
  StatLine Line;
  SmallVector<StringRef> Units, Values;
  for (const auto &[Key, Value] : membersOf(Text)) {
    if (Key == "interval" || Key == "timestamp")
      Line.Interval = Value;
    else if (is_contained({"cpu", "core", "cache", "cluster", "die", "socket",
                           "node", "thread"},
                          Key))
      Line.Place = Value;
    else if (Key == "event")
      Line.Event = Value;
    else if (Key == "counter-value")
      Line.Count = parseDecimal(Value);
    else if (Key == "pcnt-running")
      Line.Coverage = parseDecimal(Value).value_or(100) / 100;
    else if (Key == "metricgroup")
      Line.Core = Value.split('(').second.rtrim(')');
    else if (Key == "unit")
      Units.push_back(Line.Unit = Value);
    else if (Key == "metric-value")
      Values.push_back(Value);
    else if (const auto Number = parseDecimal(
                 Key == "metric-unit" && !Values.empty() ? Values.pop_back_val()
                                                         : Value))
      Line.Metrics.emplace_back(Key == "metric-unit" ? Value : Key, *Number);
  }
  if (Line.Event.empty() && isHeading(Units))
    Heading.assign(Units.begin(), Units.end());
  if (auto Row = rowOf(Line, Values, Heading))
    return Row;
  return Line;
}

} // namespace tma::perf
