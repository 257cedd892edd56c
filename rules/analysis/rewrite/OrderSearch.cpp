#include "rules/analysis/rewrite/OrderSearch.h"

using llvm::formatv;

namespace tma::analysis {
namespace {

// A new order must fetch at most this share of the lines, by the model.
constexpr double WorthwhileCost = 0.55;
// Another loop of the nest is crossed too if that saves this much of its own.
constexpr double WorthwhileForSibling = 0.8;
constexpr size_t MaxPermutedLoops = 5;

class OrderSearch {
public:
  OrderSearch(const LoopNest &Nest, const Locality &Model, const Node &Hot)
      : Nest(Nest), Model(Model), Hot(Hot), Root(Nest.root()) {}

  std::vector<BetterOrder> run() {
    std::vector<const Node *> Path;
    for (const Node *N = &Hot; N != &Root; N = N->Parent)
      Path.insert(Path.begin(), N);
    LoopSet Crossed;
    for (const Node *Loop : Path) {
      Crossed.insert(Loop);
      addSinking(Crossed, *Loop);
    }
    // The hot loop may have inner loops that the compiler left no trace of.
    for (const Node &Inner : Nest.nodes())
      if (Inner.Loop && &Inner != &Hot && Inner.isWithin(Hot))
        addSinking(withPathTo(Inner, Crossed), Inner);
    addPermutations();
    return Found;
  }

private:
  LoopSet withPathTo(const Node &Loop, LoopSet Crossed) const {
    for (const Node *N = &Loop; N != &Root; N = N->Parent)
      Crossed.insert(N);
    return Crossed;
  }

  void add(Reordering Plan, std::string Title) {
    const Schedule Now{asWritten(Root)};
    const Schedule New = Plan.schedule(Nest);
    const double Cost = Model.cost(New, Root) / Model.cost(Now, Root);
    if (Model.cost(New, Hot) <= WorthwhileCost * Model.cost(Now, Hot) &&
        Cost < 1)
      Found.push_back({&Nest, std::move(Plan), Cost, std::move(Title)});
  }

  void addSinking(const LoopSet &Crossed, const Node &Deepest) {
    LoopSet WithSiblings = Crossed;
    for (const Node &Other : Nest.nodes()) {
      if (!Other.Loop || &Other == &Root || Other.isWithin(Deepest))
        continue;
      const LoopSet Wider = withPathTo(Other, WithSiblings);
      if (Model.cost(sink(Nest, Wider), Other) <
          WorthwhileForSibling * Model.cost(sink(Nest, WithSiblings), Other))
        WithSiblings = Wider;
    }
    const std::string Title =
        formatv("move loop '{0}' inside loop '{1}'", Root.Loop->Counter->Name,
                Deepest.Loop->Counter->Name);
    const auto AddBothHomes = [&](const LoopSet &Loops) {
      add({.Crossed = Loops, .InPlace = true}, Title);
      if (perfectChain(Root).size() <= Loops.size())
        add({.Crossed = Loops, .InPlace = false}, Title);
    };
    AddBothHomes(WithSiblings);
    if (WithSiblings != Crossed)
      AddBothHomes(Crossed);
  }

  void addPermutations() {
    const std::vector<const Node *> Chain = perfectChain(Root);
    if (Chain.size() < 3 || Chain.size() > MaxPermutedLoops)
      return;
    const LoopSet Crossed(Chain.begin() + 1, Chain.end());
    auto Positions = llvm::to_vector(llvm::seq(Chain.size()));
    while (std::ranges::next_permutation(Positions).found) {
      // Other innermost loops belong to the nests that they are the root of.
      if (Positions.back() != 0 ||
          std::ranges::is_sorted(llvm::drop_end(Positions)))
        continue;
      std::vector<const Node *> Order;
      std::vector<std::string> Names;
      for (const size_t Position : Positions) {
        Order.push_back(Chain[Position]);
        Names.push_back("'" + Order.back()->Loop->Counter->Name + "'");
      }
      add({Crossed, Order}, "order the loops " + llvm::join(Names, ", "));
    }
  }

  const LoopNest &Nest;
  const Locality &Model;
  const Node &Hot;
  const Node &Root;
  std::vector<BetterOrder> Found;
};

} // namespace

std::vector<BetterOrder> betterOrders(const LoopNest &Nest,
                                      const Locality &Model, const Node &Hot) {
  return OrderSearch(Nest, Model, Hot).run();
}

} // namespace tma::analysis
