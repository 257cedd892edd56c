#include "advisor/diff/Comparison.h"
#include "advisor/report/Figures.h"
#include "advisor/report/Names.h"
#include "advisor/report/Table.h"
#include "advisor/report/Terminal.h"
#include "profiler/profile/Bottleneck.h"

#include "llvm/Support/FormatVariadic.h"

#include <numbers>

using namespace llvm;

namespace tma {
namespace {

constexpr size_t MaxFunctions = 12;
/// Of the longer of the two times.
constexpr double LeastPart = 0.01;
constexpr unsigned CommandColumns = 50;

struct Row {
  std::string Name, Place;
  Change Seconds;
  Basis How = Basis::Sampled;
};

std::string points(double Part) {
  return formatv(std::abs(Part) < 0.0995 ? "{0:F1}" : "{0:F0}", Part * 100);
}

/// "12% longer (9.1 to 15)", or "no measurable change (-3.2% to 4.1%)"
std::string describeChange(const Change &Time) {
  const double Ratio = Time.After / Time.Before;
  const double Doubt = std::exp(Time.Noise * std::numbers::sqrt2 /
                                std::hypot(Time.Before, Time.After));
  const double Low = Ratio / Doubt - 1, High = Ratio * Doubt - 1;
  if (!Time.isReal())
    return formatv("no measurable change ({0}% to {1}%)", points(Low),
                   points(High));
  if (Ratio > 1)
    return formatv("{0}% longer ({1} to {2})", points(Ratio - 1), points(Low),
                   points(High));
  return formatv("{0}% shorter ({1} to {2})", points(1 - Ratio), points(-High),
                 points(-Low));
}

class ComparisonWriter {
public:
  ComparisonWriter(const Comparison &C, StringRef Directory,
                   std::optional<unsigned> Columns, raw_ostream &Out)
      : C(C), Directory(Directory), Columns(Columns), Out(Out) {}

  void write() {
    writeSide("before", C.Before);
    writeSide("after", C.After);
    Out << '\n';
    writeField("time",
               formatv("{0} -> {1}: {2}", duration(C.Time.Before),
                       duration(C.Time.After), describeChange(C.Time)),
               !C.Time.isReal()          ? Style::Plain
               : C.Time.difference() > 0 ? Style::Bad
                                         : Style::Good);
    writeBottleneck();
    writeTable("time", totals());
    writeTable("bucket", buckets());
    writeTable("function", functions());
    writeTable("waiting for", waits());
    writeLegend();
    if (!C.Warnings.empty())
      Out << '\n';
    for (const std::string &Warning : C.Warnings)
      writeMessage(Out, Severity::Warning, Warning);
  }

private:
  void writeField(StringRef Label, const Twine &Text,
                  Style Look = Style::Plain) {
    Out << Styled(Style::Bold, formatv("{0,10}: ", Label)) << Styled(Look, Text)
        << '\n';
  }

  void writeSide(StringRef Label, const Comparison::Side &S) {
    const Run &R = S.Recorded;
    std::string Text = S.Path + ", " + counted(R.Runs, "run");
    if (!R.Command.empty())
      Text += " of " + clipped(shellLine(R.Command), CommandColumns);
    writeField(Label, Text);
  }

  std::string nameOf(const Bottleneck &B) {
    if (B.Where != Regime::Cpu)
      return B.Where == Regime::Kernel ? "the kernel" : "waiting";
    const std::optional<Bucket> Main = bottleneckOf(B.Tree);
    if (!Main)
      return "";
    const Bucket Cause = *causeOf(B.Tree);
    return Mark.bucket(B.Tree, *Main) +
           (Cause == *Main ? "" : " (" + labelOf(Cause).str() + ")");
  }

  void writeBottleneck() {
    const std::string Was = nameOf(C.Before.Limit), Is = nameOf(C.After.Limit);
    if (!Was.empty() || !Is.empty())
      writeField("bottleneck", (Was.empty() ? "unknown" : Was) + " -> " +
                                   (Is.empty() ? "unknown" : Is));
    const auto Hottest = std::ranges::max_element(
        C.Functions, {}, [](auto &F) { return F.Seconds.After; });
    if (Hottest == C.Functions.end() || C.After.Limit.Where != Regime::Cpu)
      return;
    const std::string Cause = Mark.cause(Hottest->TreeAfter);
    writeField("hottest",
               formatv("now {0}, with {1}{2}", functionOf(Hottest->Where),
                       duration(Hottest->Seconds.After),
                       Cause.empty() ? "" : ", " + Cause));
  }

  bool matters(const Change &Seconds) const {
    return std::max(Seconds.Before, Seconds.After) >=
           LeastPart * std::max(C.Time.Before, C.Time.After);
  }

  std::vector<Row> totals() const {
    std::vector<Row> Rows = {{"wall clock", "", C.Wall},
                             {"CPU, in user code", "", C.User},
                             {"CPU, in the kernel", "", C.Kernel},
                             {"all threads waiting", "", C.Waiting},
                             {"waiting for locks", "", C.LockWaits}};
    erase_if(Rows, [&](const Row &R) { return !matters(R.Seconds); });
    return Rows;
  }

  std::vector<Row> buckets() const {
    std::vector<Row> Rows;
    for (const BucketChange &B : C.Buckets)
      if (matters(B.Seconds))
        Rows.push_back({labelOf(B.Which).str(), "", B.Seconds, B.How});
    return Rows;
  }

  std::vector<Row> functions() const {
    std::vector<Row> Rows;
    Row Rest{"elsewhere"};
    for (const FunctionChange &F : C.Functions)
      if (Rows.size() < MaxFunctions && matters(F.Seconds)) {
        Rows.push_back(
            {functionOf(F.Where), sourceOf(F.Where, Directory), F.Seconds});
      } else {
        Rest.Seconds.Before += F.Seconds.Before;
        Rest.Seconds.After += F.Seconds.After;
        Rest.Seconds.Noise = std::hypot(Rest.Seconds.Noise, F.Seconds.Noise);
      }
    if (matters(Rest.Seconds))
      Rows.push_back(Rest);
    return Rows;
  }

  std::vector<Row> waits() const {
    std::vector<Row> Rows;
    for (const WaitChange &W : C.Waits)
      if (Rows.size() < MaxFunctions && matters(W.Seconds))
        Rows.push_back({W.For + (W.WhileOthersRan ? ", while others ran" : ""),
                        sourceOf(W.Where, Directory), W.Seconds});
    return Rows;
  }

  void writeTable(StringRef Title, ArrayRef<Row> Rows) {
    if (Rows.empty())
      return;
    using enum Column::Kind;
    const auto Times = [&](StringRef Heading, double Change::*Seconds) {
      return column(Heading, Number, Rows, [&](const Row &R) {
        return Mark(R.How, duration(R.Seconds.*Seconds));
      });
    };
    const Table Changes(
        Columns,
        {column("noise", Number, Rows,
                [](const Row &R) {
                  return formatv("{0,7}", duration(R.Seconds.Noise)).str();
                }),
         Times("  before", &Change::Before), Times("   after", &Change::After),
         column(Title, Name, Rows, std::mem_fn(&Row::Name)),
         column("", Name, Rows, std::mem_fn(&Row::Place))});
    Changes.writeTitles(Out, "change");
    for (const auto &[Index, R] : enumerate(Rows)) {
      const double By = R.Seconds.difference();
      Changes.writeRow(Out,
                       R.Seconds.isReal()
                           ? (By > 0 ? "+" : "-") + duration(std::abs(By))
                           : ".",
                       Index);
    }
  }

  void writeLegend() {
    std::string Text = "Times are for one run, and CPU times are summed over "
                       "threads. A dot is a change within the noise. ";
    if (Mark.wasUsed())
      Text += (ModelledMark + " marks a modelled figure, whose noise lacks the "
                              "model's error. ")
                  .str();
    Text += formatv(
        C.IsDeviationMeasured
            ? "The runs differ among themselves by about {0}%."
            : "One run each cannot show how runs differ, so {0}% is assumed; "
              "to measure that, `tma-advise merge` several runs on each side.",
        points(C.Deviation));
    Out << '\n';
    for (const std::string &Line :
         wrapped(Text, Columns.value_or(DefaultColumns) - 2))
      Out << Styled(Style::Faint, "  " + Line) << '\n';
  }

  const Comparison &C;
  StringRef Directory;
  std::optional<unsigned> Columns;
  raw_ostream &Out;
  Marker Mark;
};

} // namespace

std::string describe(const Gate &Verdict, const Comparison &C) {
  const std::string Limit = "the limit of " + points(Verdict.Limit) + "%";
  const double Part = C.Time.difference() / C.Time.Before;
  switch (Verdict.Result) {
  case Gate::Outcome::Pass:
    return "passed: the time has not grown beyond " + Limit;
  case Gate::Outcome::Inconclusive:
    return formatv("passed, but only for want of proof: the time has grown by "
                   "{0}%, which is above {1} but within the noise of {2}%; "
                   "`tma-advise merge` more runs on each side",
                   points(Part), Limit, points(C.Time.Noise / C.Time.Before));
  case Gate::Outcome::Fail:
    return formatv("failed: the time has grown by {0}%, which is above {1}",
                   points(Part), Limit);
  }
  llvm_unreachable("unknown outcome");
}

void writeText(const Comparison &C, const std::optional<Gate> &Verdict,
               StringRef Directory, std::optional<unsigned> Columns,
               raw_ostream &Out) {
  ComparisonWriter(C, Directory, Columns, Out).write();
  if (Verdict)
    Out << '\n'
        << Styled(Verdict->Result == Gate::Outcome::Fail ? Style::Error
                                                         : Style::Bold,
                  "The check " + describe(*Verdict, C) + ".")
        << '\n';
}

} // namespace tma
