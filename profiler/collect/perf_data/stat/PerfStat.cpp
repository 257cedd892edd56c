// perf prints a row of counts for each interval and each CPU, and may print a
// summary after them. An event that is in several groups appears several times
// in each row, so counts are summed by name and by repeat.
#include "profiler/collect/perf_data/stat/PerfStat.h"

#include "profiler/collect/perf_data/stat/Lines.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/FormatVariadic.h"

#include <cmath>
#include <set>

using namespace llvm;

namespace tma::perf {
namespace {

constexpr StringLiteral Title = "Performance counter stats for ";
constexpr StringLiteral Separators = ",;\t|@";
constexpr size_t MaxLineBytes = 4096;
constexpr size_t MaxNamesShown = 4;

struct Mean {
  double Sum = 0, Weight = 0;

  void add(double Value, double Counts) {
    Sum += Value * Counts;
    Weight += Counts;
  }
  double value() const { return Weight > 0 ? Sum / Weight : 0; }
};

/// "task-clock" for "task-clock:u".
StringRef baseOf(StringRef Event) { return Event.split(':').first; }

/// The counts of one run.
class Block {
public:
  void add(const StatLine &Line) {
    if (Line.Interval != Interval) {
      Interval = Line.Interval;
      Rows.clear();
      IntervalsEnd = parseDecimal(Interval).value_or(IntervalsEnd);
    }
    Row &R = Rows[Line.Place];
    if (!Line.Core.empty() || !Line.Event.empty())
      R.Core = !Line.Core.empty() ? Line.Core : coreOf(Line.Event);
    if (!Line.Event.empty())
      addCount(Line, R);
    for (const auto &[Printed, Value] : Line.Metrics)
      if (const StringRef Name = bucketOfMetric(Printed); !Name.empty())
        Metrics[qualified(R.Core, ("tma_" + Name).str())].add(
            Value, R.FirstCount.value_or(1));
  }

  bool empty() const {
    return Counts.empty() && Metrics.empty() && Uncounted.empty();
  }
  bool hasIntervals() const { return IntervalsEnd > 0; }

  void store(StatReport &Report) const {
    Run &R = Report.Recorded;
    std::map<StringRef, double> ByBase;
    for (const auto &[Key, Total] : Counts) {
      Report.Counts.push_back({Key.first, Total.Count, Total.Coverage.value()});
      ByBase.try_emplace(baseOf(Key.first), Total.Count);
    }
    for (const auto &[Name, Percent] : Metrics)
      Report.Counts.push_back({Name, Percent.value()});

    constexpr double Nano = 1e-9, Milli = 1e-3;
    const auto Any = [&](StringRef A, StringRef B) {
      return std::max(ByBase[A], ByBase[B]);
    };
    R.WallSeconds = Elapsed.value_or(
        std::max(IntervalsEnd, ByBase["duration_time"] * Nano));
    R.SystemSeconds = System.value_or(ByBase["system_time"] * Nano);
    // For the whole system, the clock runs on idle CPUs too.
    const double OnCpu = IsSystemWide ? 0 : Any("task-clock", "cpu-clock");
    R.UserSeconds = User.value_or(
        std::max(ByBase["user_time"] * Nano, OnCpu * Milli - R.SystemSeconds));
    const auto Whole = [](double Count) {
      return static_cast<uint64_t>(std::clamp(Count, 0.0, 0x1p63));
    };
    R.Waits.MajorFaults = Whole(ByBase["major-faults"]);
    R.Waits.MinorFaults =
        Whole(std::max(ByBase["minor-faults"],
                       Any("page-faults", "faults") - ByBase["major-faults"]));
    noteUncounted(R);
  }

  std::optional<double> Elapsed, User, System;
  bool IsSystemWide = false;

private:
  struct Row {
    StringMap<unsigned> Repeats;
    /// How much the row counts for in the mean of a metric.
    std::optional<double> FirstCount;
    std::string Core;
  };
  struct Total {
    double Count = 0;
    Mean Coverage;
  };

  static StringRef coreOf(StringRef Event) {
    return Event.starts_with("cpu_") ? Event.split('/').first : "";
  }

  static std::string qualified(StringRef Core, const std::string &Name) {
    return Core.starts_with("cpu_") && !StringRef(Name).contains('/')
               ? (Core + "/" + Name + "/").str()
               : Name;
  }

  void addCount(const StatLine &Line, Row &R) {
    const std::string Name = qualified(Line.Core, Line.Event);
    const unsigned Repeat = R.Repeats[Name]++;
    IsSystemWide |= !Line.Place.empty() && !Line.Place.contains('-');
    if (!Line.Count || *Line.Count < 0) {
      Uncounted.insert(Name);
      return;
    }
    // Clocks are in milliseconds, but for a few versions that left out "msec".
    const bool IsInNanoseconds = baseOf(Name).ends_with("-clock") &&
                                 Line.Unit != "msec" &&
                                 *Line.Count == std::floor(*Line.Count);
    Total &Sum = Counts[{Name, Repeat}];
    Sum.Count += IsInNanoseconds ? *Line.Count / 1e6 : *Line.Count;
    Sum.Coverage.add(std::clamp(Line.Coverage, 0.0, 1.0), *Line.Count + 1);
    R.FirstCount = R.FirstCount.value_or(*Line.Count + 1);
  }

  void noteUncounted(Run &R) const {
    std::vector<std::string> Names;
    copy_if(Uncounted, std::back_inserter(Names), [&](const std::string &Name) {
      return !Counts.contains({Name, 0});
    });
    if (Names.empty())
      return;
    if (Names.size() > MaxNamesShown) {
      Names[MaxNamesShown - 1] =
          formatv("and {0} more", Names.size() - MaxNamesShown + 1);
      Names.resize(MaxNamesShown);
    }
    R.Limitations.push_back(
        "perf stat did not count " + join(Names, ", ") +
        ", because the machine lacks them or they never had their turn; `perf "
        "list` there shows what it has.");
  }

  template <typename Key, typename Value>
  using InOrder = MapVector<Key, Value, std::map<Key, unsigned>>;

  std::string Interval;
  double IntervalsEnd = 0;
  /// Of this interval, by place.
  StringMap<Row> Rows;
  InOrder<std::pair<std::string, unsigned>, Total> Counts;
  InOrder<std::string, Mean> Metrics;
  SetVector<std::string, std::vector<std::string>, std::set<std::string>>
      Uncounted;
};

class StatReader {
public:
  void read(StringRef Line) {
    if (Line.ltrim().starts_with(Title))
      return beginTitled(Line.ltrim().drop_front(Title.size()));
    // Each run that --append adds has this, whatever the form.
    if (Line.starts_with("# started on"))
      return begin();
    if (readTime(Line))
      return;
    if (const std::optional<StatLine> Parsed = parse(Line)) {
      if (Parsed->Interval == "summary" && !IsSummary)
        beginSummary();
      Current.add(*Parsed);
    }
  }

  std::optional<StatReport> finish() {
    begin();
    return Found ? std::optional(std::move(Report)) : std::nullopt;
  }

private:
  std::optional<StatLine> parse(StringRef Line) {
    if (auto Json = parseJsonLine(Line, Heading))
      return Json;
    if (!IsTitled)
      for (const char Separator : Separators)
        if (Line.contains(Separator))
          if (auto Csv = parseCsvLine(Line, Separator, Heading))
            return Csv;
    // Elsewhere, "3 files" is more likely the program's own output.
    auto Text = parseTextLine(Line, Heading);
    return Text && (IsTitled || !Text->Interval.empty()) ? Text : std::nullopt;
  }

  bool readTime(StringRef Line) {
    const auto [Numbers, What] = Line.split(" seconds ");
    const auto Seconds = parseDecimal(Numbers.ltrim().split(' ').first);
    if (!IsTitled || !Seconds || *Seconds < 0)
      return HasEnded;
    if (What.starts_with("time elapsed"))
      Current.Elapsed = Seconds;
    else if (What.starts_with("user"))
      Current.User = Seconds;
    else if (What.starts_with("sys"))
      Current.System = Seconds;
    // What follows the times is advice, or another program's output.
    HasEnded |= !What.empty();
    return HasEnded;
  }

  void begin() {
    if (!Current.empty() || Current.Elapsed) {
      Current.store(Report);
      Found = true;
    }
    Current = {};
    Heading.clear();
    IsTitled = IsSummary = HasEnded = false;
  }

  /// It repeats the intervals before it.
  void beginSummary() {
    Current = {};
    IsSummary = true;
  }

  /// "'./app 3' (5 runs):", "process id '12':" or "'system wide':".
  void beginTitled(StringRef Subject) {
    if (Current.hasIntervals())
      beginSummary();
    else
      begin();
    IsTitled = true;
    Current.IsSystemWide =
        Subject.starts_with("'system wide'") || Subject.starts_with("'CPU(s) ");
    // perf joins the arguments with spaces, so those within one are lost.
    if (!Current.IsSystemWide && Subject.consume_front("'")) {
      SmallVector<StringRef> Arguments;
      SplitString(Subject.rsplit('\'').first, Arguments);
      Report.Recorded.Command.assign(Arguments.begin(), Arguments.end());
    }
  }

  StatReport Report;
  bool Found = false;
  Block Current;
  Columns Heading;
  bool IsTitled = false, IsSummary = false, HasEnded = false;
};

} // namespace

bool isUtf16(StringRef Text) {
  return hasUTF16ByteOrderMark(ArrayRef(Text.data(), Text.size()));
}

std::optional<StatReport> parseStat(StringRef Text) {
  std::string Converted;
  if (isUtf16(Text) &&
      convertUTF16ToUTF8String(ArrayRef(Text.data(), Text.size()), Converted))
    Text = Converted;
  Text.consume_front("\ufeff");
  StatReader Reader;
  for (const StringRef Line : split(Text, '\n'))
    if (!Line.trim().empty())
      Reader.read(withPlainDigits(Line.take_front(MaxLineBytes).rtrim("\r")));
  return Reader.finish();
}

} // namespace tma::perf
