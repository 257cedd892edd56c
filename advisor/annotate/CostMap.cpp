#include "advisor/annotate/CostMap.h"

#include "advisor/report/Names.h"
#include "profiler/collect/counters/CountedTopDown.h"
#include "profiler/profile/Bottleneck.h"
#include "profiler/profile/UserCode.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace tma {
namespace {

Cost mixOf(const TopDown &Tree) {
  Cost Mix{.Share = 1};
  const std::vector<Bucket> Main = mainBuckets(Tree);
  for (auto [B, Part] : zip(Bottlenecks, Mix.In))
    Part = is_contained(Main, B) ? shareIn(Tree, B) : 0;
  return Mix;
}

} // namespace

void Cost::add(const Cost &Part, double Factor) {
  Share += Part.Share * Factor;
  for (size_t I = 0; I < In.size(); ++I)
    In[I] += Part.In[I] * Factor;
}

CostMap::CostMap(const Profile &P)
    : P(P), AllSamples(double(std::max<uint64_t>(
                P.totalSamples() + P.Recorded.LostSamples, 1))),
      Slices(slicesOf(P)) {
  for (const StackNode &Node : P.Stacks)
    if (Node.Code.Module == NoIndex && Node.Samples > 0)
      Slices.push_back({{}, Node.Caller, 1, double(Node.Samples)});
  findHomes();
  for (const Slice &S : Slices)
    enter(S.Code);
  findCauses();
  countSamples();
  countEntries();
}

// Static functions of one name are told apart by their files. A single frame
// cannot say which that is: a body may include another file, and GCC sometimes
// gives an instruction the line of a function inlined next to it.
CostMap::Copy CostMap::copyOf(const Frame &F, uint32_t Module,
                              uint32_t Unit) const {
  const StringRef Symbol =
      F.Function == NoIndex ? "" : withoutCloneSuffix(P.Functions[F.Function]);
  const bool IsUnique = Symbol.starts_with("_Z") &&
                        !Symbol.starts_with("_ZL") &&
                        !Symbol.contains("_GLOBAL__N");
  return {Symbol, {Module, IsUnique ? NoIndex : Unit}};
}

void CostMap::findHomes() {
  for (const auto &[Index, M] : enumerate(P.Modules))
    for (const Instruction &Code : make_second_range(M.Instructions))
      for (const Frame &F : Code.Frames)
        if (F.File != NoIndex)
          ++Homes[copyOf(F, Index, Code.Unit)][F.File];
}

uint32_t CostMap::functionOf(const Frame &F, uint32_t Module, uint32_t Unit) {
  const Copy Key = copyOf(F, Module, Unit);
  const auto Home = Homes.find(Key);
  const uint32_t File = Home == Homes.end()
                            ? NoIndex
                            : max_element(Home->second, less_second())->first;
  const StringRef Symbol = Key.first;
  const auto [Known, IsNew] = Indices.try_emplace(
      {Symbol, File, File == NoIndex ? Module : NoIndex}, Functions.size());
  if (!IsNew)
    return Known->second;
  Function &New = Functions.emplace_back();
  New.Symbol = Symbol;
  New.File = File;
  New.Module = Module;
  New.Name = !Symbol.empty() ? shortName(Symbol)
             : Module == NoIndex
                 ? "unattributed"
                 : sys::path::filename(P.Modules[Module].Path).str();
  New.IsUsers = File != NoIndex && !isSystemPath(P.Files[File].Path) &&
                !isSystemPath(P.Modules[Module].Path);
  return Known->second;
}

CostMap::Spot &CostMap::enter(CodeAddress Code) {
  const auto [Known, IsNew] = Spots.try_emplace(keyOf(Code));
  Spot &S = Known->second;
  if (!IsNew)
    return S;
  const Instruction *I = P.instructionAt(Code);
  const Frame Unknown;
  for (const Frame &F : reverse(I && !I->Frames.empty() ? ArrayRef(I->Frames)
                                                        : ArrayRef(Unknown))) {
    const uint32_t Index = functionOf(F, Code.Module, I ? I->Unit : NoIndex);
    Function &Holder = Functions[Index];
    // GCC describes the part that it split off a function as inlined in it.
    if (!S.Levels.empty() && S.Levels.back().Function == Index)
      S.Levels.pop_back();
    if (S.Levels.empty())
      Holder.StandsAlone = true;
    else
      S.Levels.back().Inlined = &S.Levels.back().Costs->Callees[Index];
    if (Holder.Code.empty() || Holder.Code.back() != Code)
      Holder.Code.push_back(Code);
    const Position At =
        F.File == NoIndex || F.Line == 0 ? Nowhere : Position(F.File, F.Line);
    S.Levels.push_back({Index, At, &Holder.Lines[At]});
  }
  return S;
}

// The samples of counters skid too far to judge an instruction by, so each
// takes the figures of its loop, or else of its function. The model does the
// rest.
void CostMap::findCauses() {
  using Region = std::tuple<uint32_t, uint32_t, std::optional<uint32_t>>;
  const auto RegionsOf = [&](CodeAddress Code, const Instruction &I) {
    return std::array{Region(Code.Module, holderOf(&I), I.Loop),
                      Region(Code.Module, holderOf(&I), std::nullopt)};
  };
  std::map<Region, Portion> Regions;
  for (const CodeAddress Code : make_first_range(Spots))
    if (const Instruction *I = P.instructionAt(Code);
        I && !P.Counted.Cores.empty())
      for (const Region &R : RegionsOf(Code, *I))
        Regions[R][Code] = 1;
  std::map<Region, TopDown> Counted;
  for (const auto &[R, Code] : Regions)
    if (const TopDown Tree = countedTopDown(
            P.Counted, to_vector_of<CodeAddress>(make_first_range(Code)));
        !Tree.empty())
      Counted[R] = diagnose(P, Code, Tree).Tree;

  for (auto &[Code, S] : Spots) {
    const Instruction *I = P.instructionAt(Code);
    if (!I)
      continue;
    TopDown Tree = treeOf(I->Time);
    for (const auto Around = RegionsOf(Code, *I);
         const Region &R : reverse(Around))
      if (const auto Found = Counted.find(R); Found != Counted.end())
        Tree = Found->second;
    S.Mix = mixOf(Tree);
    for (const Bucket B : mainBuckets(Tree))
      IsModelled |= Tree.at(B).How == Basis::Modelled;
  }
}

void CostMap::countSamples() {
  /// A node of the stack tree: its instruction, and the call that led there.
  struct Visit {
    Spot *Where;
    Tally *Call;
  };
  std::vector<Visit> Visits;
  const auto VisitOf = [&](CodeAddress Code, uint32_t Caller) -> Visit {
    Spot &S = enter(Code);
    if (Caller == NoIndex)
      return {&S, nullptr};
    Line &From = *Visits[Caller].Where->Levels.back().Costs;
    return {&S, &From.Callees[S.Levels.front().Function]};
  };
  Visits.reserve(P.Stacks.size());
  for (const StackNode &Node : P.Stacks)
    Visits.push_back(VisitOf(Node.Code, Node.Caller));

  for (const Slice &S : Slices) {
    const Visit Top = VisitOf(S.Code, S.Caller);
    for (const Level &L : Top.Where->Levels)
      L.Costs->Code[S.Code] += S.Fraction;
    if (S.Samples <= 0)
      continue;
    Cost Part;
    Part.add(Top.Where->Mix, shareOf(S));
    const auto Count = [&](const Visit &V, double Own) {
      const auto Add = [&](Tally *T) {
        if (T && std::exchange(T->Last, &S) != &S) {
          T->Total.add(Part);
          T->Own += Own;
        }
      };
      Add(V.Where);
      Add(V.Call);
      for (const Level &L : V.Where->Levels) {
        Add(&Functions[L.Function]);
        Add(L.Costs);
        Add(L.Inlined);
      }
    };
    Count(Top, Part.Share);
    for (uint32_t I = S.Caller; I != NoIndex; I = P.Stacks[I].Caller)
      Count(Visits[I], 0);
  }
}

void CostMap::countEntries() {
  const Waiting &W = P.Recorded.Waits;
  for (const KernelEntry &Entry : concat<const KernelEntry>(
           W.Blocked, W.Contended, W.InKernel, W.Faults)) {
    for (const CodeAddress Code : Entry.Stack)
      enter(Code);
    if (Entry.Stack.empty() || Entry.Seconds <= 0)
      continue;
    for (const Level &L : enter(Entry.Stack.front()).Levels) {
      L.Costs->Entries.push_back(&Entry);
      Functions[L.Function].EntrySeconds += Entry.Seconds;
    }
  }
}

} // namespace tma
