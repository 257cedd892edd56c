#include "advisor/html/PageData.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/Sequence.h"

using namespace llvm;

namespace tma::js {
namespace {

/// The page holds the listings of so many functions; --annotate has the rest.
constexpr size_t MaxListings = 300;
constexpr double MinListedWeight = 0.0002;
/// How much a caller's time counts, beside a function's own.
constexpr double CallerWeight = 0.2;

double toSixPlaces(double Share) { return std::round(Share * 1e6) / 1e6; }

/// The share, then its parts if any is known.
Json costData(const Cost &C) {
  Json Parts = {toSixPlaces(C.Share)};
  if (sum_of(C.In) > 0)
    for (const double Part : C.In)
      Parts.push_back(toSixPlaces(Part));
  return Parts;
}

Json rowData(const ListedRow &Row, Json More) {
  More.update(
      object({{"text", Row.Text},
              {"line", unlessZero(Row.Line)},
              {"cost", Row.Total.Share > 0 ? costData(Row.Total) : Json()},
              {"own", unlessZero(toSixPlaces(Row.Own))},
              {"notes", Row.Notes},
              {"gap", Row.AfterGap ? Json(true) : Json()}}));
  return More;
}

Json listingData(const Listing &L) {
  const auto OtherFile = [&](const ListedRow &Row) {
    return Row.File == L.Place ? "" : Row.File;
  };
  const auto LineData = [&](const ListedLine &Row) {
    const auto CalleeData = [](const ListedLine::Callee &C) -> Json {
      return {{"id", C.Function}, {"share", toSixPlaces(C.Share)}};
    };
    return rowData(Row, object({{"file", OtherFile(Row)},
                                {"callees", array(Row.Callees, CalleeData)}}));
  };
  const auto InstructionData = [&](const ListedInstruction &Row) {
    return rowData(
        Row, object({{"file", OtherFile(Row)},
                     {"address", utohexstr(Row.Address, /*LowerCase=*/true)},
                     {"depth", unlessZero(Row.Depth)},
                     {"target", Row.Target ? utohexstr(*Row.Target, true) : ""},
                     {"within", Row.Within}}));
  };
  return {{"signature", L.Signature},
          {"cost", costData(L.Total)},
          {"own", toSixPlaces(L.Own)},
          {"why", L.Cause},
          {"source", array(L.Source, LineData)},
          {"assembly", array(L.Assembly, InstructionData)},
          {"remarks", L.Remarks}};
}

/// Inlined library code is left out: its caller's listing has its instructions.
std::vector<uint32_t> functionsToList(const CostMap &Costs) {
  const double Wall = Costs.profile().Recorded.WallSeconds;
  const auto WeightOf = [&](uint32_t Index) {
    const CostMap::Function &F = Costs.functions()[Index];
    if (F.Module == NoIndex || !(F.IsUsers || F.StandsAlone))
      return 0.0;
    return std::max({F.Own, F.IsUsers ? F.Total.Share * CallerWeight : 0,
                     Wall > 0 ? F.EntrySeconds / Wall : 0});
  };
  std::vector<uint32_t> Chosen;
  for (const uint32_t Index : seq(Costs.functions().size()))
    if (WeightOf(Index) >= MinListedWeight)
      Chosen.push_back(Index);
  std::ranges::stable_sort(Chosen, std::greater(), WeightOf);
  Chosen.resize(std::min(Chosen.size(), MaxListings));
  return Chosen;
}

/// Stacks merged by function. It may have a million nodes, so the page gets
/// columns of integers, and only the time that ends at each node.
class CallTree {
public:
  static constexpr uint32_t Root = 0;

  explicit CallTree(const CostMap &Costs) : Costs(Costs), Nodes(1) {}

  uint32_t descend(uint32_t From, CodeAddress Code) {
    for (const auto &[Depth, L] : enumerate(Costs.spotAt(Code).Levels)) {
      const uint32_t Frame = L.Function * 2 + (Depth > 0);
      const auto [Child, IsNew] =
          Children.try_emplace({From, Frame}, Nodes.size());
      if (IsNew)
        Nodes.push_back({From, Frame});
      From = Child->second;
    }
    return From;
  }

  void add(uint32_t Node, const Cost &Mix, double Amount) {
    Nodes[Node].Own.add(Mix, Amount);
  }

  /// \p Each is what a whole number stands for in the column "own".
  Json data(StringRef Name, double Each) const {
    using Thousandths = std::array<long, Bottlenecks.size()>;
    std::map<Thousandths, size_t> MixIndices;
    std::vector<Thousandths> Mixes;
    Json Parents, Frames, Own, Mix;
    for (const auto &[Index, N] : enumerate(Nodes)) {
      Thousandths Parts{};
      for (auto [Rounded, Part] : zip(Parts, N.Own.In))
        Rounded = N.Own.Share > 0 ? std::lround(1000 * Part / N.Own.Share) : 0;
      const auto [Known, IsNew] = MixIndices.try_emplace(Parts, Mixes.size());
      if (IsNew)
        Mixes.push_back(Parts);
      Parents.push_back(Index - N.Parent);
      Frames.push_back(N.Frame);
      Own.push_back(std::llround(N.Own.Share / Each));
      Mix.push_back(Known->second);
    }
    Json Data = {{"name", Name.str()}, {"each", Each}, {"mixes", Mixes}};
    Data["back"] = std::move(Parents);
    Data["frame"] = std::move(Frames);
    Data["own"] = std::move(Own);
    Data["mix"] = std::move(Mix);
    return Data;
  }

private:
  struct Node {
    uint32_t Parent = Root;
    /// Twice the function, plus one if it was inlined.
    uint32_t Frame = 0;
    Cost Own;
  };

  const CostMap &Costs;
  std::vector<Node> Nodes;
  DenseMap<std::pair<uint32_t, uint32_t>, uint32_t> Children;
};

/// In shares of all samples.
Json cpuTree(const CostMap &Costs) {
  CallTree Tree(Costs);
  std::vector<uint32_t> Nodes;
  const auto NodeOf = [&](CodeAddress Code, uint32_t Caller) {
    return Tree.descend(Caller == NoIndex ? CallTree::Root : Nodes[Caller],
                        Code);
  };
  for (const StackNode &Node : Costs.profile().Stacks)
    Nodes.push_back(NodeOf(Node.Code, Node.Caller));
  for (const Slice &S : Costs.slices())
    if (S.Samples > 0)
      Tree.add(NodeOf(S.Code, S.Caller), Costs.spotAt(S.Code).Mix,
               Costs.shareOf(S));
  return Tree.data("cpu", Costs.shareOf({.Samples = 0.001}));
}

/// In seconds.
Json entryTree(const CostMap &Costs, StringRef Name,
               ArrayRef<KernelEntry> Entries) {
  CallTree Tree(Costs);
  for (const KernelEntry &Entry : Entries) {
    uint32_t Node = CallTree::Root;
    for (const CodeAddress Code : reverse(Entry.Stack))
      Node = Tree.descend(Node, Code);
    Tree.add(Node, {.Share = 1}, Entry.Seconds);
  }
  return Tree.data(Name, 1e-6);
}

} // namespace

Json codeData(const CostMap &Costs, Annotator &Lister) {
  const Waiting &Waits = Costs.profile().Recorded.Waits;
  const auto FunctionData = [&](const CostMap::Function &F) {
    return Json{F.Name, Lister.placeOf(F), F.IsUsers ? 1 : 0};
  };
  const auto ListingData = [&](uint32_t Index) {
    Json Object = listingData(Lister.list(Costs.functions()[Index]));
    Object["id"] = Index;
    return Object;
  };
  Json Data = {{"bottlenecks",
                array(Bottlenecks, [](Bucket B) { return nameOf(B).str(); })},
               {"modelled", Costs.isModelled()}};
  Data["functions"] = array(Costs.functions(), FunctionData);
  Data["listings"] = array(functionsToList(Costs), ListingData);
  Data["flames"].push_back(cpuTree(Costs));
  Data["flames"].push_back(entryTree(Costs, "waits", Waits.Blocked));
  Data["flames"].push_back(entryTree(Costs, "locks", Waits.Contended));
  Data["flames"].push_back(entryTree(Costs, "kernel", Waits.InKernel));
  return Data;
}

} // namespace tma::js
