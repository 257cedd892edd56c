// The opening of a report narrows the question down step by step: is it the CPU
// at all; bandwidth or arithmetic; which top-down bucket; which line. A row
// that would say nothing is left out.
#include "advisor/report/Funnel.h"
#include "advisor/report/Names.h"
#include "advisor/report/Sections.h"
#include "advisor/report/Terminal.h"
#include "advisor/report/Wording.h"
#include "profiler/profile/Bottleneck.h"
#include "profiler/profile/ByteSize.h"
#include "profiler/profile/RunShares.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

#include <cmath>

using namespace llvm;

namespace tma {
namespace {

constexpr unsigned Margin = 12;
/// The most rows under one label.
constexpr size_t MaxRows = 3;
constexpr size_t MaxCounts = 8;
/// Of the run, or of the slots: worth a row, and worth a word.
constexpr double Notable = 0.15;
constexpr double Visible = 0.01;
/// Of a cost, for the one place that has most of it.
constexpr double LeastToName = 0.05;
/// A share of fewer says little.
constexpr uint64_t FewestSamples = 10;
/// Waits and kernel time below this are those of starting any process.
constexpr double NotableSeconds = 0.05;
constexpr uint64_t NotableBytes = 16 << 20;
constexpr uint64_t NotableMajorFaults = 100;

using Texts = std::vector<std::string>;

/// Joins with commas, and breaks lines only between the items.
Texts packed(ArrayRef<std::string> Items, unsigned Columns) {
  Texts Lines;
  for (const std::string &Item : Items)
    if (!Lines.empty() && columnsOf(Lines.back() + ", " + Item) <= Columns)
      Lines.back() += ", " + Item;
    else
      Lines.push_back(Item);
  return Lines;
}

/// "memory stalls"
std::string costOf(Bucket Main) {
  StringRef Label = labelOf(Main);
  if (Label.consume_back(" bound"))
    return Label.str() + " stalls";
  return Main == Bucket::Retiring ? "useful work" : Label.str();
}

class FunnelMaker {
public:
  FunnelMaker(const Report &R, Marker &Mark, unsigned Columns)
      : R(R), Waits(R.Recorded.Waits), Tree(R.Time.Whole.Tree), Mark(Mark),
        Where(regimeOf(R.Recorded)), Columns(Columns) {}

  Funnel make() {
    addHeadline();
    addRun();
    if (Where != Regime::Waiting) {
      rows("roofline", roofline());
      addTopDown();
      rows("line", lines());
      rows("load", misses(R.Time.Loads, Bucket::MemoryBound, "L3 misses"));
      rows("branch",
           misses(R.Time.Branches, Bucket::BadSpeculation, "mispredicts"));
    }
    rows("counts", packed(counts(), Columns));
    rows("events", events());
    return std::move(Result);
  }

private:
  void rows(StringRef Label, ArrayRef<std::string> Rows) {
    if (!Rows.empty())
      Result.Steps.push_back({Label, Rows});
  }

  void addHeadline() {
    const std::optional<Bucket> Cause = causeOf(Tree);
    std::string &Name = Result.Verdict;
    StringRef &Meaning = Result.Meaning;
    if (Where == Regime::Waiting) {
      Name = "waiting";
      Meaning = "the program is off the CPU for most of its run";
    } else if (Where == Regime::Kernel) {
      Name = "kernel";
      Meaning = "most of the CPU time goes to system calls and page faults";
    } else if (Cause) {
      const Bucket Main = bottleneckOf(Tree).value_or(*Cause);
      Name = (shareIn(Tree, Main) < 0.5 ? "partly " : "") + labelOf(Main).str();
      Meaning = meaningOf(*Cause);
    } else {
      return;
    }
    Name.front() = toUpper(Name.front());
  }

  /// Is it the CPU at all?
  void addRun() {
    const std::optional<RunShares> Shares = sharesOf(R.Recorded);
    if (!Shares)
      return;
    Texts Parts = {percent(Shares->User) + " own code"};
    for (const auto &[Share, Name] :
         {std::pair(Shares->Kernel, " kernel"),
          {Shares->Waiting, Waits.BlockedSeconds ? " waiting" : " off the CPU"},
          {Shares->Queued, " queued for a CPU"}})
      if (Share >= Visible)
        Parts.push_back(percent(Share) + Name);
    if (Shares->isParallel())
      Parts.push_back("on " + rounded(Shares->Cpus) + " CPUs");
    rows("time", packed(Parts, Columns));

    const double Wall = R.Recorded.WallSeconds;
    rows("waits", sites(R.Time.Blocked, Wall, "for"));
    rows("locks", sites(R.Time.Contended, Wall, "for"));
    rows("kernel",
         sites(R.Time.InKernel,
               R.Recorded.UserSeconds + R.Recorded.SystemSeconds, "in"));
    rows("system", system(*Shares));
  }

  std::string at(const Whereabouts &Place) const {
    if (Place.Module.empty())
      return "";
    const bool IsExact =
        !Place.File.empty() || (Place.Function.empty() && Place.Address != 0);
    return (IsExact ? " at " : " in ") + describePlace(R, Place);
  }

  /// The largest, if together they are much of \p OfSeconds.
  Texts sites(ArrayRef<KernelSite> Sites, double OfSeconds,
              StringRef Preposition) const {
    double Seconds = 0;
    for (const KernelSite &Site : Sites)
      Seconds += Site.Entry.Seconds;
    Texts Rows;
    if (Seconds < std::max(Notable * OfSeconds, NotableSeconds))
      return Rows;
    for (const auto &[Entry, Place] : Sites.take_front(MaxRows))
      if (Rows.empty() || Entry.Seconds >= Seconds / 10)
        Rows.push_back(formatv("{0} {1} {2}{3}", duration(Entry.Seconds),
                               Preposition, describe(Entry), at(Place)));
    return Rows;
  }

  Texts system(const RunShares &Shares) const {
    Texts Rows;
    if (const std::optional<Throttling> &T = Waits.Throttled)
      Rows.push_back(
          formatv("held back for {0} by a cgroup's quota of {1} CPUs",
                  duration(T->Seconds), rounded(T->QuotaCpus)));
    Texts Traffic;
    const bool FaultsCost = any_of(R.Time.InKernel, [](const KernelSite &S) {
      return S.Entry.Why == KernelEntry::Cause::MinorFault &&
             S.Entry.Seconds >= NotableSeconds;
    });
    if (Shares.Kernel >= Notable && FaultsCost)
      Traffic.push_back(counted(Waits.MinorFaults, "page fault"));
    if (Waits.MajorFaults >= NotableMajorFaults)
      Traffic.push_back(counted(Waits.MajorFaults, "page fault") +
                        " from disk");
    for (const auto &[Bytes, What] :
         {std::pair(Waits.SwappedBytes, " swapped out"),
          {Waits.BytesRead, " read from disk"},
          {Waits.BytesWritten, " written to disk"}})
      if (Bytes >= NotableBytes)
        Traffic.push_back(byteSize(Bytes) + What);
    append_range(Rows, packed(Traffic, Columns));
    return Rows;
  }

  /// Bandwidth or arithmetic?
  Texts roofline() {
    const std::optional<Roofline> &Position = R.Time.Whole.Position;
    if (!Position)
      return {};
    const auto Rate = [&](double Reached, double Peak) {
      return Mark(Basis::Modelled, rounded(Reached / 1e9)) + " of " +
             rounded(Peak / 1e9);
    };
    const std::optional<Roofline::Roof> Limit = Position->limit();
    return {
        formatv("{0}: {1} GB/s, {2} GFLOP/s",
                !Limit                               ? "below both roofs"
                : Limit == Roofline::Roof::Bandwidth ? "near peak bandwidth"
                                                     : "near peak arithmetic",
                Rate(Position->BytesPerSecond, Position->PeakBytesPerSecond),
                Rate(Position->FlopsPerSecond, Position->PeakFlopsPerSecond))};
  }

  /// A row for each large bucket that has parts to name, then the others.
  Texts buckets(const TopDown &Of) {
    Texts Rows, Others;
    for (const Bucket B : mainBuckets(Of)) {
      if (shareIn(Of, B) < Visible)
        continue;
      const std::vector<Bucket> Parts = partsOf(Of, B);
      std::string Text = Mark.bucket(Of, B);
      if (shareIn(Of, B) < Notable || Parts.front() == B) {
        Others.push_back(Text);
        continue;
      }
      ListSeparator Comma;
      Text += ": ";
      for (const Bucket Part : ArrayRef(Parts).take_front(MaxRows))
        Text += StringRef(Comma).str() + Mark.bucket(Of, Part);
      append_range(Rows, packed(std::exchange(Others, {}), Columns));
      Rows.push_back(Text);
    }
    append_range(Rows, packed(Others, Columns));
    return Rows;
  }

  /// Which bucket?
  void addTopDown() {
    const std::vector<CoreCounts> &Cores = R.Time.Counted.Cores;
    rows("top-down", buckets(Tree));
    Texts Rows;
    for (const CoreCounts &Core : Cores) {
      append_range(Rows, packed(counters(Core), Columns));
      if (Cores.size() > 1)
        for (const std::string &Row : buckets(Core.Tree))
          Rows.push_back("  " + Row);
    }
    rows("counters", Rows);
  }

  Texts counters(const CoreCounts &Core) const {
    Texts Parts;
    if (!Core.Core.empty())
      Parts.push_back(Core.Core);
    if (R.Time.Counted.Cores.size() > 1)
      Parts.push_back(percent(Core.TimeShare) + " of the time");
    if (const auto Ipc = instructionsPerCycle(Core))
      Parts.push_back(formatv("{0:F2} instructions a cycle", *Ipc));
    if (Core.Coverage < 0.995)
      Parts.push_back(percent(Core.Coverage) + " coverage");
    return Parts;
  }

  /// A place, and the share of all slots that it has in one bucket.
  struct Candidate {
    double Share;
    Basis How;
    std::string Place;
  };

  /// Its lines; or, as only the model tells lines apart, the function itself.
  std::vector<Candidate> candidatesIn(const Hotspot &H, Bucket Main) const {
    if (!H.Why.Tree.contains(Main))
      return {};
    const auto [Share, How] = H.Why.Tree.at(Main);
    double InLines = 0;
    for (const HotLine &L : H.Lines)
      InLines += L.Share * shareIn(L.Tree, Main);
    if (InLines == 0 && H.Where.Function.empty())
      return {};
    if (InLines == 0)
      return {{H.Share * Share, How, " in " + shortName(H.Where.Function)}};

    const double Scale = How == Basis::Modelled ? 1 : H.Share * Share / InLines;
    std::vector<Candidate> Lines;
    Lines.reserve(H.Lines.size());
    for (const HotLine &L : H.Lines)
      Lines.push_back(
          {L.Share * shareIn(L.Tree, Main) * Scale, Basis::Modelled,
           " at " + describePlace(R, H.Where.File, L.Line) +
               (L.Callee.empty() ? "" : ", in " + shortName(L.Callee))});
    return Lines;
  }

  /// Which line? Those that have most of the bottleneck.
  Texts lines() {
    const std::optional<Bucket> Main = bottleneckOf(Tree);
    if (!Main)
      return {};
    std::vector<Candidate> Ranked;
    for (const Hotspot &H : R.Time.Hotspots)
      append_range(Ranked, candidatesIn(H, *Main));
    std::ranges::stable_sort(Ranked, std::greater(), &Candidate::Share);
    Texts Rows;
    for (const Candidate &C : ArrayRef(Ranked).take_front(MaxRows))
      if (const double Part = std::min(C.Share / shareIn(Tree, *Main), 1.0);
          Part >= (Rows.empty() ? LeastToName : Notable))
        Rows.push_back(Mark.percent(Part, C.How) + " of the " + costOf(*Main) +
                       C.Place);
    return Rows;
  }

  /// Which instruction? Every program has a worst one, so it is named only if
  /// such misses cost much, or if nothing tells what they cost.
  Texts misses(ArrayRef<MissSite> Sites, Bucket Main, StringRef Noun) {
    const bool IsLoad = Main == Bucket::MemoryBound;
    const Bucket Cost =
        IsLoad && Tree.contains(Bucket::L3Bound) ? Bucket::DramBound : Main;
    Texts Rows;
    if (Tree.contains(Main) && shareIn(Tree, Cost) < Notable)
      return Rows;
    for (const auto &[Place, Column, M] : Sites.take_front(MaxRows)) {
      if ((M.Samples > 0 && M.Samples < FewestSamples) ||
          M.Share < (Rows.empty() ? LeastToName : Notable))
        break;
      std::string Row = formatv("{0} of {1}{2}", Mark.percent(M.Share, M.How),
                                Noun, at(Place));
      if (Column != 0)
        Row += ":" + utostr(Column);
      if (M.Rate >= Visible)
        Row += formatv(", {0} of its runs", Mark.percent(*M.Rate, M.How));
      else if (M.Cycles && M.How != Basis::Modelled)
        Row += formatv(", {0:F0} cycles each", *M.Cycles);
      Rows.push_back(Row);
    }
    return Rows;
  }

  /// Where each event occurs most, unless the rows above have used it.
  Texts events() const {
    Texts Rows;
    for (const auto &[Event, Sites] : zip(R.Time.Events, R.Time.EventSites))
      if (&Event != R.Time.Events.data() && Event.Samples >= FewestSamples &&
          Rows.size() < MaxCounts && !Sites.empty() &&
          Sites.front().Figures.Share >= Visible &&
          (Event.Role == EventRole::Other ||
           R.Time.Counted.Requested.contains(Event.Name)))
        Rows.push_back(percent(Sites.front().Figures.Share) + " of " +
                       Event.Name + at(Sites.front().Where));
    return Rows;
  }

  /// Those that the user asked for, or all if the profile has nothing else.
  Texts counts() const {
    std::map<std::string, double> Counts = R.Time.Counted.Requested;
    if (Counts.empty() && !causeOf(Tree) && R.Time.Hotspots.empty())
      for (const CoreCounts &Core : R.Time.Counted.Cores)
        for (const auto &[Name, Count] : Core.Events)
          Counts[Name] += Count;
    Texts Items;
    for (const auto &[Name, Count] : Counts)
      Items.push_back(formatv("{0:N} {1}", std::llround(Count), Name));
    if (R.Time.Counted.Requested.empty() && Items.size() > MaxCounts) {
      Items.resize(MaxCounts);
      Items.push_back(
          formatv("and {0} more in --format json", Counts.size() - MaxCounts));
    }
    return Items;
  }

  const Report &R;
  const Waiting &Waits;
  const TopDown &Tree;
  Marker &Mark;
  const Regime Where;
  const unsigned Columns;
  Funnel Result;
};

} // namespace

Funnel funnelOf(const Report &R, Marker &Mark, unsigned Columns) {
  return FunnelMaker(R, Mark, Columns).make();
}

void writeFunnel(const Report &R, Marker &Mark, raw_ostream &Out) {
  const unsigned Columns = R.Columns.value_or(DefaultColumns) - Margin;
  const Funnel F = funnelOf(R, Mark, Columns);
  if (!F.Verdict.empty())
    Out << "\n  " << Styled(Style::Bold, F.Verdict + ":") << ' ' << F.Meaning
        << ".\n";
  if (!F.Steps.empty())
    Out << '\n';
  for (auto [Label, Rows] : F.Steps)
    for (const std::string &Row : Rows) {
      ListSeparator Hang("  ");
      for (const std::string &Line :
           wrapped(Row, columnsOf(Row) > Columns ? Columns - 2 : Columns))
        Out << Styled(Style::Faint,
                      formatv("  {0,-10}", std::exchange(Label, "")))
            << Hang << printable(Line) << '\n';
    }
}

} // namespace tma
