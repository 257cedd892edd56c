#include "profiler/collect/perf_data/ImportedBinaries.h"

#include "profiler/profile/UserCode.h"

#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace tma::perf {
namespace {

/// A missing file is mentioned if it has this share of the samples.
constexpr double NotableShare = 0.02;
constexpr size_t MaxMentions = 5;

void swapModules(Profile &P, uint32_t A, uint32_t B) {
  std::swap(P.Modules[A], P.Modules[B]);
  const auto Moved = [&](CodeAddress Code) {
    Code.Module = Code.Module == A ? B : Code.Module == B ? A : Code.Module;
    return Code;
  };
  const auto MoveKeys = [&](auto &ByCode) {
    for (const auto &[Code, Value] : std::exchange(ByCode, {}))
      ByCode[Moved(Code)] = Value;
  };
  for (StackNode &Node : P.Stacks)
    Node.Code = Moved(Node.Code);
  for (SampledEvent &Event : P.Events)
    MoveKeys(Event.CountAt);
  for (CoreCounts &Core : P.Counted.Cores)
    for_each(make_second_range(Core.Placed), MoveKeys);
}

} // namespace

Binaries::File &ImportedBinaries::fileFor(const WantedBinary &Wanted) {
  const auto [Place, IsNew] =
      Entries.try_emplace({Wanted.Path, Wanted.BuildId}, Entry{Wanted});
  Entry &E = Place->second;
  if (IsNew)
    E.Mapped.Load = [this, &E](File &F) {
      FoundBinary Found = Finder.find(E.Wanted);
      F.Image = std::move(Found.Image);
      F.Path = std::move(Found.Path);
      E.Problem = std::move(Found.Problem);
    };
  return E.Mapped;
}

void ImportedBinaries::setBuildId(StringRef Path, StringRef BuildId) {
  if (const auto Known = Entries.find({Path.str(), ""}); Known != Entries.end())
    Known->second.Wanted.BuildId = BuildId;
}

CodeAddress ImportedBinaries::kernel() { return codeAt(Kernel, 0); }

void ImportedBinaries::finish(Profile &P) const {
  std::vector<uint64_t> SamplesIn(P.Modules.size());
  for (const StackNode &Node : P.Stacks)
    if (Node.Code.Module != NoIndex)
      SamplesIn[Node.Code.Module] += Node.Samples;
  std::vector<const Entry *> Used;
  for (const auto &[Key, E] : Entries)
    if (E.Mapped.Module != NoIndex)
      Used.push_back(&E);
  const auto SamplesOf = [&](const Entry *E) {
    return static_cast<double>(SamplesIn[E->Mapped.Module]);
  };
  std::ranges::stable_sort(Used, std::greater(), SamplesOf);
  const auto Program =
      find_if(Used, [](const Entry *E) { return E->Wanted.isProgram(); });

  std::vector<std::string> &Notes = P.Recorded.Limitations;
  const double Notable = NotableShare * static_cast<double>(P.totalSamples());
  size_t Mentions = 0;
  for (const Entry *const &E : Used) {
    const bool IsOwnProgram =
        Program != Used.end() && E == *Program && !isSystemPath(E->Wanted.Path);
    if (!E->Problem.empty() && (IsOwnProgram || SamplesOf(E) >= Notable) &&
        Mentions++ < MaxMentions)
      Notes.push_back(E->Problem);
  }
  for (const std::string &Path : Finder.unused())
    Notes.push_back(formatv(
        "--binary {0} was not used, because no sample is in a file with its "
        "build id or, where none was recorded, its name; give the very build "
        "that ran.",
        Path));
  if (Program != Used.end())
    swapModules(P, 0, (*Program)->Mapped.Module);
}

} // namespace tma::perf
