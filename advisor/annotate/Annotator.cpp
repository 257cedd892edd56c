#include "advisor/annotate/Annotator.h"

#include "advisor/annotate/Disassembler.h"
#include "advisor/annotate/Notes.h"
#include "advisor/report/Excerpt.h"
#include "advisor/report/Names.h"
#include "profiler/collect/counters/CountedTopDown.h"
#include "profiler/profile/UserCode.h"

#include "llvm/ADT/BitVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace tma {
namespace {

/// Of its function's time, for a row to get notes and a callee to be named.
constexpr double HotShare = 0.02;
/// Of the run, for an instruction to be shown though it is not that hot.
constexpr double WarmShare = 0.001;
constexpr size_t MaxCallees = 4;
/// A line of generated code may have no end.
constexpr unsigned MaxColumns = 240;
/// What is shown on either side of a row with time, and the longest stretch
/// that is filled in between two such windows.
constexpr unsigned ContextLines = 5, ContextSteps = 4, MaxFilled = 6;
/// The function or the loop of such an instruction is shown whole if it has no
/// more than these.
constexpr unsigned MaxWholeFunction = 40, MaxWholeLoop = 80;

bool isHot(const CostMap::Tally &Row, const CostMap::Function &F) {
  return Row.Own > 0 && Row.Own >= HotShare * F.Own;
}

void fillGaps(BitVector &Shown) {
  for (int I = Shown.find_first(), Next = 0; I >= 0; I = Next)
    if (Next = Shown.find_next(I); Next > I && Next - I - 1 <= int(MaxFilled))
      Shown.set(I, Next);
}

void setAround(BitVector &Shown, unsigned Index, unsigned Context) {
  if (Index < Shown.size())
    Shown.set(Index - std::min(Index, Context),
              std::min(Index + Context + 1, Shown.size()));
}

/// Nothing is parsed, so a function is taken to reach from its lines with code
/// to the nearest blank or unindented ones.
std::vector<unsigned> linesAround(const std::set<unsigned> &Seen,
                                  ArrayRef<StringRef> Text) {
  const unsigned Count = Text.size();
  if (*Seen.rbegin() > Count)
    return {Seen.begin(), Seen.end()};
  BitVector Shown(Count + 1);
  for (const unsigned Line : Seen)
    setAround(Shown, Line, ContextLines);
  fillGaps(Shown);
  unsigned First = *Seen.begin(), Last = *Seen.rbegin();
  const auto IsOutermost = [&](unsigned Line) {
    const StringRef Start = Text[Line - 1].take_front();
    return !Start.trim().empty() && Start != "{" && Start != "#";
  };
  while (First > 1 && !IsOutermost(First) && !Text[First - 2].trim().empty())
    --First;
  while (Last < Count && !Text[Last].trim().empty() &&
         !(IsOutermost(Last) && Text[Last - 1].contains('}')))
    ++Last;
  Shown.reset(0, First).reset(Last + 1, Count + 1);
  return {Shown.set_bits_begin(), Shown.set_bits_end()};
}

BitVector stepsAround(const FlowGraph &G, ArrayRef<uint32_t> Hot) {
  const unsigned Count = G.steps().size();
  BitVector Shown(Count, Count <= MaxWholeFunction);
  std::set<uint32_t> Loops;
  for (const uint32_t Step : Hot) {
    setAround(Shown, Step, ContextSteps);
    Loops.insert(G.loopAt(G.addressOf(Step)));
  }
  Loops.erase(NoIndex);
  for (const uint32_t Loop : Loops) {
    BitVector Within(Count);
    for (const auto &[Index, Block] : enumerate(G.blocks()))
      if (G.isWithin(Index, Loop))
        Within.set(G.firstStepOf(Index), Block.LastStep + 1);
    if (Within.count() <= MaxWholeLoop)
      Shown |= Within;
  }
  return Shown;
}

void decodeInto(ListedInstruction &Row, const Disassembler &Code,
                const FlowGraph &G, uint32_t Step) {
  Row.Address = G.addressOf(Step);
  Row.Text = Code.textOf(G, Step);
  for (uint32_t Loop = G.loopAt(Row.Address); Loop != NoIndex;
       Loop = G.loops()[Loop].Parent)
    ++Row.Depth;
  if (const FlowGraph::Step &S = G.steps()[Step];
      S.Distance && S.Leaves != FlowGraph::Flow::Call &&
      G.contains(G.targetOf(Step)))
    Row.Target = G.targetOf(Step);
}

void addRemark(Listing &L, const std::string &Remark) {
  if (!Remark.empty() && !is_contained(L.Remarks, Remark))
    L.Remarks.push_back(Remark);
}

} // namespace

Annotator::Annotator(const CostMap &Costs, AnnotateOptions Opts)
    : Costs(Costs), P(Costs.profile()), Opts(std::move(Opts)) {}

Annotator::~Annotator() = default;

std::string Annotator::nameOf(uint32_t File) const {
  return File == NoIndex ? "" : pathFrom(Opts.Directory, P.Files[File].Path);
}

std::string Annotator::placeOf(const CostMap::Function &F) const {
  return F.File != NoIndex || F.Module == NoIndex
             ? nameOf(F.File)
             : sys::path::filename(P.Modules[F.Module].Path).str();
}

const Annotator::Source &Annotator::sourceOf(uint32_t File) {
  const auto [Known, IsNew] = Sources.try_emplace(File);
  Source &S = Known->second;
  if (!IsNew)
    return S;
  const SourceFile &Recorded = P.Files[File];
  std::optional<std::string> Text;
  if (Opts.Originals.contains(Recorded.Path))
    Text = Opts.Originals.at(Recorded.Path);
  else if (sys::fs::is_regular_file(Recorded.Path))
    Text = expectedToOptional(readText(Recorded.Path));

  if (!Text) {
    S.Remark = " is missing or cannot be read; put it back to see its text";
  } else if (Recorded.Hash && Recorded.Hash != hashSource(*Text)) {
    S.Remark = " has changed since this profile was recorded, so its text is "
               "left out; rebuild, and run tma-advise again";
  } else {
    S.Text = std::move(*Text);
    append_range(S.Lines, split(S.Text, '\n'));
    if (Recorded.ChangedSinceBuild)
      S.Remark = " had changed since the program was built, so the times may "
                 "be on the wrong lines; rebuild, and run tma-advise again";
  }
  if (!S.Remark.empty())
    S.Remark.insert(0, nameOf(File));
  return S;
}

Annotator::Binary &Annotator::binaryOf(uint32_t Index) {
  const auto [Known, IsNew] = Binaries.try_emplace(Index);
  Binary &B = Known->second;
  if (!IsNew)
    return B;
  const Module &M = P.Modules[Index];
  std::optional<RecordedBinary> Opened;
  std::vector<std::string> Copies = Opts.Binaries;
  // It may have moved with the tree in which it ran.
  if (isBelow(M.Path, P.Recorded.Directory))
    Copies.push_back(Opts.Directory + "/" +
                     pathFrom(P.Recorded.Directory, M.Path));
  for (const std::string &Path : Copies)
    if (auto Copy = expectedToOptional(RecordedBinary::open(P, Path));
        Copy && &Copy->module() == &M)
      Opened = std::move(Copy);
  if (M.Path.starts_with('['))
    B.Remark = "no assembly: " + M.Path + " is not a file";
  else if (!Opened)
    if (Error Failure = RecordedBinary::open(M).moveInto(Opened))
      B.Remark = "no assembly: " + toString(std::move(Failure));
  if (Opened)
    B.Code = std::make_unique<Disassembler>(std::move(*Opened),
                                            P.Recorded.Directory);
  return B;
}

void Annotator::addCosts(const CostMap::Function &F, const CostMap::Line &Spent,
                         ListedLine &Row) const {
  Row.Total = Spent.Total;
  Row.Own = Spent.Own;
  Row.Notes = notesOn(P, Spent, isHot(Spent, F));
  for (const auto &[Index, Call] : Spent.Callees)
    if (Call.Total.Share > HotShare / 2 * F.Total.Share)
      Row.Callees.push_back(
          {Index, Costs.functions()[Index].Name, Call.Total.Share});
  std::ranges::stable_sort(Row.Callees, std::greater(),
                           &ListedLine::Callee::Share);
  Row.Callees.resize(std::min(Row.Callees.size(), MaxCallees));
}

void Annotator::listSource(const CostMap::Function &F, Listing &L) {
  // The function's own file comes first.
  std::map<std::pair<bool, uint32_t>, std::set<unsigned>> Seen;
  for (const auto &[File, Line] : make_first_range(F.Lines))
    if (File != NoIndex)
      Seen[{File != F.File, File}].insert(Line);

  for (auto &[Key, Lines] : Seen) {
    const uint32_t File = Key.second;
    const Source &S = sourceOf(File);
    const std::string Name = nameOf(File);
    addRemark(L, S.Remark);
    for (const ListedInstruction &I : L.Assembly)
      if (I.File == Name && I.Line != 0 && !S.Lines.empty())
        Lines.insert(I.Line);
    for (const unsigned Line : linesAround(Lines, S.Lines)) {
      ListedLine Row{{.File = Name, .Line = Line}};
      if (Line <= S.Lines.size())
        Row.Text = displayedLine(S.Lines[Line - 1], MaxColumns);
      Row.AfterGap = !L.Source.empty() && (L.Source.back().File != Name ||
                                           L.Source.back().Line + 1 != Line);
      if (const auto Found = F.Lines.find({File, Line}); Found != F.Lines.end())
        addCosts(F, Found->second, Row);
      L.Source.push_back(std::move(Row));
    }
  }
}

/// What one function of the machine code holds of the listed one.
struct Annotator::Stretch {
  /// Null where the code cannot be decoded.
  Disassembler *Code;
  const FlowGraph *Graph;
  std::string Within;
  /// By step, or by address if there is no graph.
  std::map<uint64_t, ListedInstruction> Rows;
  /// The steps that must be shown.
  std::vector<uint32_t> Anchors;
};

std::map<CodeAddress, Annotator::Stretch>
Annotator::stretchesOf(const CostMap::Function &F, Listing &L) {
  const double Hot = HotShare * F.Total.Share;
  std::map<CodeAddress, Stretch> Stretches;
  for (const CodeAddress At : F.Code) {
    if (At.Module == NoIndex)
      continue;
    Binary &B = binaryOf(At.Module);
    const FlowGraph *G = B.Code ? B.Code->graphAt(At.Address) : nullptr;
    const CostMap::Spot &Spot = Costs.spotAt(At);
    const CostMap::Level &Own = *find_if(reverse(Spot.Levels), [&](auto &Each) {
      return &Costs.functions()[Each.Function] == &F;
    });
    const bool IsShown =
        !Own.Costs->Entries.empty() ||
        Spot.Total.Share > (G ? std::min(Hot, WarmShare) : Hot);
    if (!G && !IsShown)
      continue;
    if (!G)
      addRemark(L, B.Code ? "no assembly for code that is not x86-64, or whose "
                            "bounds no symbol gives"
                          : B.Remark);
    Stretch &S = Stretches[{At.Module, G ? G->addressOf(0) : 0}];
    S.Code = B.Code.get();
    S.Graph = G;
    if (G && &Own != Spot.Levels.begin())
      S.Within = Costs.functions()[Spot.Levels.front().Function].Name;
    if (G && IsShown)
      S.Anchors.push_back(G->stepAt(At.Address));

    ListedInstruction &Row = S.Rows[G ? G->stepAt(At.Address) : At.Address];
    Row.Address = At.Address;
    Row.File = nameOf(Own.At.first);
    Row.Line = Own.At.second;
    // A call is in the profile as a caller too, and a recursion may put one
    // sample in both.
    const double Room = std::max(Own.Costs->Total.Share - Row.Total.Share, 0.0);
    Row.Total.add(Spot.Total,
                  Spot.Total.Share > Room ? Room / Spot.Total.Share : 1);
    Row.Own += Spot.Own;
    append_range(Row.Notes, notesOn(P, At, isHot(Spot, F)));
  }
  return Stretches;
}

/// For a step that the profile lacks. Returns whether it is the function's.
bool Annotator::addLine(const CostMap::Function &F, Stretch &S,
                        uint32_t Step) const {
  if (S.Rows.contains(Step))
    return true;
  const auto At = S.Code->lineIn(F.Symbol, S.Graph->addressOf(Step));
  // The sources may have moved since the debug info named them.
  for (auto Line = F.Lines.begin(); At && Line != F.Lines.end();
       Line = F.Lines.upper_bound({Line->first.first, UINT32_MAX}))
    if (const uint32_t File = Line->first.first;
        File != NoIndex && sys::path::filename(At->first) ==
                               sys::path::filename(P.Files[File].Path))
      S.Rows[Step] = {{.File = nameOf(File), .Line = At->second}};
  return At.has_value();
}

void Annotator::listAssembly(const CostMap::Function &F, Listing &L) {
  for (auto &[Start, S] : stretchesOf(F, L)) {
    if (!S.Graph)
      append_range(L.Assembly, make_second_range(S.Rows));
    if (S.Anchors.empty())
      continue;
    BitVector Shown = stepsAround(*S.Graph, S.Anchors);
    for (const unsigned Step : to_vector(Shown.set_bits()))
      Shown[Step] = addLine(F, S, Step);
    fillGaps(Shown);
    for (const unsigned Step : Shown.set_bits()) {
      addLine(F, S, Step);
      ListedInstruction Row = S.Rows[Step];
      decodeInto(Row, *S.Code, *S.Graph, Step);
      Row.Within = S.Within;
      Row.AfterGap = !L.Assembly.empty() && (Step == 0 || !Shown[Step - 1]);
      L.Assembly.push_back(std::move(Row));
    }
  }
}

Listing Annotator::list(const CostMap::Function &F) {
  Portion Code;
  for (const CodeAddress At : F.Code)
    Code[At] = 1;
  Listing L{.Signature = F.Symbol.empty() ? F.Name : demangle(F.Symbol),
            .Place = placeOf(F),
            .Total = F.Total,
            .Own = F.Own,
            .Cause = causeIn(P, Code, countedTopDown(P.Counted, F.Code))};
  listAssembly(F, L);
  listSource(F, L);
  if (L.Source.empty() && F.Module != NoIndex)
    addRemark(L, "no source: this code of " + L.Place + " has no known lines" +
                     (isSystemPath(P.Modules[F.Module].Path)
                          ? ""
                          : "; compile it with -g, and do not strip it"));
  return L;
}

} // namespace tma
