// Every figure is combined by an operation that is associative: a sum, a least
// or greatest, or "the first that has one". Tables grow in the order in which
// their entries are met, and nothing is ever cut to a size, since what a
// partial sum has dropped might have mattered in the whole.
#include "profiler/merge/Merger.h"

#include "profiler/merge/Code.h"
#include "profiler/merge/Means.h"
#include "profiler/merge/Runs.h"
#include "profiler/merge/SharedLines.h"
#include "profiler/profile/UserCode.h"

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"

using namespace llvm;
using namespace tma::merge;

namespace tma {
namespace {

constexpr auto Timer = "cpu-clock";
/// Stands for a file's hash where the runs were built from several versions.
constexpr uint64_t NoSingleVersion = 0;

/// Finds the entry of \p Table that has this key, or appends \p New.
template <typename Indices, typename T>
uint32_t intern(Indices &Known, const typename Indices::key_type &Key,
                std::vector<T> &Table, T New) {
  const auto [Entry, IsNew] = Known.try_emplace(Key, Table.size());
  if (IsNew)
    Table.push_back(std::move(New));
  return Entry->second;
}

/// A host may lack the sources, or have others than those that were compiled.
void addFile(SourceFile &Sum, const SourceFile &Part) {
  const auto Trust = [](const SourceFile &F) {
    return F.Hash == NoSingleVersion ? 3
           : !F.Hash                 ? 0
                                     : 2 - F.ChangedSinceBuild;
  };
  if (Trust(Part) > Trust(Sum))
    Sum = Part;
  else if (Trust(Part) == 2 && Trust(Sum) == 2 && Part.Hash != Sum.Hash)
    Sum = {Sum.Path, NoSingleVersion, /*ChangedSinceBuild=*/true};
}

/// The event behind the stacks; empty if there are none.
std::string mainEventOf(const Profile &P) {
  return P.totalSamples() == 0 ? ""
         : P.Events.empty()    ? Timer
                               : P.Events[0].Name;
}

/// The sizes are lower bounds, so the largest is the best.
void addCodeUse(CodeUse &Sum, const CodeUse &Part, const Adder &By) {
  By.addEach(Sum, Part, &CodeUse::Instructions, &CodeUse::TakenBranches);
  const auto Sizes = [](auto &Use) {
    return std::tie(Use.LineBytes, Use.UsedBytes, Use.Pages);
  };
  if (Sizes(Part) > Sizes(Sum))
    Sizes(Sum) = Sizes(Part);
}

StringRef nameOf(const Module &M) { return sys::path::filename(M.Path); }

bool holds(const Profile &P, const Module &Build) {
  return is_contained(map_range(P.Modules, identityOf), identityOf(Build));
}

} // namespace

std::string identityOf(const Module &M) {
  return !M.BuildId.empty() ? M.BuildId
         : M.CodeHash       ? formatv("#{0:x-}", M.CodeHash).str()
                            : M.Path;
}

class Merger::Sum {
public:
  Sum() {
    All.Recorded.Runs = 0;
    All.Recorded.Waits.BlockedSeconds = 0;
  }

  Error check(const Profile &Part) const {
    if (const std::string Event = mainEventOf(Part);
        !Event.empty() && !MainEvent.empty() && Event != MainEvent)
      return createStringError(
          formatv("its samples are of {0} and the earlier ones of {1}, which "
                  "do not add up; merge each kind apart",
                  Event, MainEvent));
    // Hosts may differ in their system libraries, which then stay apart.
    for (const Module &New : Part.Modules)
      if (!isSystemPath(New.Path) && !ModuleIndices.contains(identityOf(New)))
        for (const Module &Known : All.Modules)
          if (nameOf(Known) == nameOf(New) && !isSystemPath(Known.Path) &&
              !holds(Part, Known))
            return createStringError(formatv(
                "it is of another build of {0} than the earlier ones ({1:8}, "
                "not {2:8}); --binary FILE takes only the runs of that build",
                New.Path, identityOf(New), identityOf(Known)));
    return Error::success();
  }

  void add(Profile Part, uint64_t Weight) {
    if (MainEvent.empty())
      MainEvent = mainEventOf(Part);
    if (Part.Events.empty() && Part.Recorded.TimerInterrupts != 0)
      Part.Events = {{Timer, Part.Recorded.TimerInterrupts, EventRole::Time}};
    meansToTotals(Part);

    Adder By{Weight};
    addTables(Part, By);
    for (const auto &[Index, M] : zip(By.Modules, Part.Modules))
      Code[Index].add(All.Modules[Index], std::move(M), By);
    addStacks(Part, By);
    for (SharedLine &Line : Part.Shared.Lines)
      Lines.add(std::move(Line), By);
    By.add(All.Shared.Contenders, Part.Shared.Contenders);
    addCodeUse(All.Fetched, Part.Fetched, By);
    Runs.add(All, Part, By);
  }

  Profile finish() {
    for (Module &M : All.Modules)
      ModuleSum::finish(M);
    All.Shared.Lines = Lines.finish();
    Runs.finish(All);
    std::ranges::sort(All.Events, {}, [&](const SampledEvent &E) {
      return std::pair(E.Name != MainEvent, E.Name);
    });
    totalsToMeans(All);
    return std::move(All);
  }

private:
  void addTables(const Profile &Part, Adder &By) {
    for (const std::string &Name : Part.Functions)
      By.Functions.push_back(
          intern(FunctionIndices, Name, All.Functions, Name));
    for (const SourceFile &File : Part.Files) {
      By.Files.push_back(intern(FileIndices, File.Path, All.Files, File));
      addFile(All.Files[By.Files.back()], File);
    }
    for (Unit U : Part.Units) {
      U.File = By.Files(U.File);
      By.Units.push_back(
          intern(UnitIndices, {U.File, U.Directory, U.Producer}, All.Units, U));
    }
    for (const Module &M : Part.Modules)
      By.Modules.push_back(intern(
          ModuleIndices, identityOf(M), All.Modules,
          {.Path = M.Path, .BuildId = M.BuildId, .CodeHash = M.CodeHash}));
    Code.resize(All.Modules.size());
  }

  void addStacks(const Profile &Part, const Adder &By) {
    Renumbering Nodes;
    for (const StackNode &Node : Part.Stacks) {
      const StackNode New{By.moved(Node.Code), Nodes(Node.Caller)};
      Nodes.push_back(intern(NodeIndices,
                             {New.Caller, New.Code.Module, New.Code.Address},
                             All.Stacks, New));
      By.add(All.Stacks[Nodes.back()].Samples, Node.Samples);
    }
  }

  /// Until finish(), it has totals in place of shares and rates.
  Profile All;
  std::string MainEvent;
  std::map<std::string, uint32_t> FunctionIndices, FileIndices, ModuleIndices;
  std::map<std::tuple<uint32_t, std::string, std::string>, uint32_t>
      UnitIndices;
  /// With 64 bits for each part, since NoIndex is DenseMap's empty key in 32.
  DenseMap<std::tuple<uint64_t, uint64_t, uint64_t>, uint32_t> NodeIndices;
  std::vector<ModuleSum> Code;
  SharedLineSum Lines;
  RunSum Runs;
};

Merger::Merger() : Impl(std::make_unique<Sum>()) {}
Merger::~Merger() = default;

Error Merger::add(Profile Part, uint64_t Weight) {
  if (Error Failure = Impl->check(Part))
    return Failure;
  Impl->add(std::move(Part), Weight);
  return Error::success();
}

Profile Merger::finish() { return Impl->finish(); }

} // namespace tma
