#include "advisor/lsp/Workspace.h"

#include "advisor/analyze/Caveats.h"
#include "advisor/store/StoredFindings.h"

#include <sys/resource.h>

using namespace llvm;
using namespace std::chrono_literals;

namespace tma::editor {
namespace {

/// After this, a file gets the findings of one unit, though other units may yet
/// withdraw some.
constexpr auto Patience = 600ms;
/// How long typing must rest before the code is parsed again.
constexpr auto TypingPause = 400ms;
/// The analysis of the whole program gives way to what the user waits for.
constexpr int SurveyNiceness = 10;

auto keyOf(const Finding &F) {
  return std::tuple(F.Rule, F.Where.Line, F.Where.Column);
}

/// Gives \p Take what one unit says of a file, and then the checked findings,
/// unless those need a parse that would begin after the deadline. The analysis
/// is of the texts as they are now if there are \p Unsaved ones, even none.
void analyzeFile(Job &Slot, EventLoop &Loop,
                 const std::shared_ptr<const Recording> &Rec,
                 const std::string &Path,
                 const std::optional<FileContents> &Unsaved,
                 Workspace::Clock::time_point Deadline,
                 const std::function<void(Analysis)> &Take) {
  Slot.start(Loop, [=](const Job::Link &Back) {
    std::atomic<bool> Previewed = false, GaveUp = false;
    const auto Deliver = [&](Analysis Made) {
      Back.post([Take, Made = std::move(Made)] { Take(Made); });
      Previewed = true;
    };
    const AnalysisOptions Opts{
        .Focus = Path,
        .WithoutHeaders = true,
        .Preview = [&](Report Early) { Deliver({std::move(Early)}); },
        .Abandoned =
            [&] {
              if (Back.Stop.stop_requested() ||
                  (Previewed && Workspace::Clock::now() > Deadline))
                GaveUp = true;
              return GaveUp.load();
            }};
    Analysis Made = Unsaved ? Rec->analyzeAsItIs(Opts, *Unsaved)
                            : Rec->analyzeAsRecorded(Opts);
    if (!GaveUp)
      Deliver(std::move(Made));
  });
}

const Finding *findLike(const Finding &Wanted, const Report &In) {
  const auto Found = find_if(In.Findings, [&](const Finding &F) {
    return F.Rule == Wanted.Rule && F.Where == Wanted.Where;
  });
  return Found == In.Findings.end() ? nullptr : &*Found;
}

/// Whether they make the same change, if at other offsets.
bool isSameChange(const Fix &A, const Fix &B) {
  return std::ranges::equal(A.Edits, B.Edits, {}, &Edit::Text, &Edit::Text);
}

/// The verdict on \p Was, restated for the fixes of \p Is.
Verdict carryOver(Verdict V, const Finding &Was, const Finding &Is) {
  if (Was.Fixes.empty() || Is.Fixes.empty())
    return V;
  V.Fix = find_if(Is.Fixes,
                  [&](auto &F) { return isSameChange(F, Was.Fixes.front()); }) -
          Is.Fixes.begin();
  // What did not pay is not offered just because its text has changed.
  const bool IsLost =
      V.Fix == Is.Fixes.size() && V.Result == Verdict::Kind::Faster;
  return IsLost ? Verdict() : V;
}

} // namespace

void Workspace::follow(const std::string &ProfilePath) {
  const bool IsRecovered =
      Loaded && !isLoading() && any_of(Loaded->Lost, [&](const auto &File) {
        return hashSource(Files.onDisk(File.first)) == File.second;
      });
  const uint64_t Stamp = hash_combine(ProfilePath, stampOf(ProfilePath));
  if (std::exchange(ProfileStamp, Stamp) != Stamp || IsRecovered)
    Loading.start(Loop, [this, ProfilePath, Given = Given,
                         Last = Loaded](const Job::Link &Back) {
      Back.post([this, New = Recording::load(ProfilePath, Given,
                                             Last ? Last->Profiled
                                                  : SourceTexts())]() mutable {
        adopt(std::move(New));
      });
    });
  if (!Loaded)
    return;
  const uint64_t OfStore = stampOf(Loaded->Proj.root() + "/.tma");
  if (std::exchange(StoreStamp, OfStore) == OfStore)
    return;
  if (Whole)
    Whole = judge(std::move(*Whole));
  for (auto &[Path, State] : States)
    if (State.First)
      State.First = judge(std::move(*State.First));
}

void Workspace::adopt(Expected<Recording> New) {
  Surveying.stop();
  Rechecking.stop();
  Whole.reset();
  States.clear();
  Loaded.reset();
  if (!New)
    return Tell(lsp::MessageType::Error, toString(New.takeError()));
  Loaded = std::make_shared<Recording>(std::move(*New));
  Tree = Loaded->TreeAtFirst;
}

Workspace::Original Workspace::judge(Analysis Made) const {
  Report Judged = Made.Found;
  if (const std::optional<Store> Kept = Store::open(Loaded->Proj.root()))
    restoreLoneVerdicts(*Kept, Judged);
  return {std::move(Made), std::move(Judged)};
}

bool Workspace::isBusy() const {
  return isLoading() || Surveying.isRunning() || Rechecking.isRunning() ||
         any_of(States, [](auto &S) { return S.second.Looking.isRunning(); });
}

void Workspace::schedule(const std::set<std::string> &Open) {
  if (std::exchange(Generation, Files.generation()) != Files.generation()) {
    LastChange = Clock::now();
    Rechecking.stop();
  }
  if (!Loaded || isLoading())
    return;
  for (const std::string &Path : Open)
    if (!Whole && Loaded->Hot.contains(Path) && !States[Path].First &&
        !States[Path].Looking.isRunning())
      lookFirst(Path);
  if (!Whole && !isBusy())
    analyzeWhole();

  const auto Recheck = [&](auto IsDue) {
    for (const std::string &Path : Open)
      if (!Rechecking.isRunning() && IsDue(Path) && needsRecheck(Path))
        recheck(Path);
  };
  Recheck([&](const std::string &Path) { return Wanted.contains(Path); });
  Recheck([&](auto &) { return Clock::now() - LastChange > TypingPause; });
  Wanted.clear();
}

void Workspace::lookFirst(const std::string &Path) {
  FileState &State = States[Path];
  State.Deadline = Clock::now() + Patience;
  analyzeFile(State.Looking, Loop, Loaded, Path, std::nullopt, State.Deadline,
              [this, &State](Analysis Made) {
                for (const std::string &Warning : Made.Found.Warnings)
                  Tell(lsp::MessageType::Warning, Warning);
                State.First = judge(std::move(Made));
              });
}

void Workspace::analyzeWhole() {
  Surveying.start(Loop, [this, Rec = Loaded](const Job::Link &Back) {
    // On Linux, this is about one thread and those that it starts.
    setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + SurveyNiceness);
    Analysis Made = Rec->analyzeAsRecorded(
        {.Abandoned = [&] { return Back.Stop.stop_requested(); }});
    append_range(Made.Found.Warnings,
                 caveatsOf(Rec->Recorded, Rec->Overview.Directory));
    Back.post([this, Made = std::move(Made)]() mutable {
      for (const std::string &Warning : Made.Found.Warnings)
        Tell(lsp::MessageType::Log, Warning);
      Whole = judge(std::move(Made));
    });
  });
}

bool Workspace::needsRecheck(const std::string &Path) {
  FileState &State = States[Path];
  const Original *Then = originalOf(Path);
  if (!Then || State.Looking.isRunning() || proofFor(Path))
    return false;
  // The analysis that is under way may prove them.
  if (!Whole && Surveying.isRunning() && !Then->Tree &&
      Tree == Loaded->TreeAtFirst && Files.unsaved().empty())
    return false;
  if (none_of(Then->Found.Findings, [&](const Finding &F) {
        return F.Where.File == Path && follow(F, Then->Found);
      }))
    return false;
  if (Wanted.contains(Path))
    return true;
  if (!State.Latest)
    return !hasSameSources(Then->Found);
  const Report &Last = State.Latest->Found;
  return State.CheckedAt != Generation &&
         (!Last.Sources.contains(Path) || !hasSameSources(Last));
}

/// Typing alone is no reason to read a whole project again.
void Workspace::recheck(const std::string &Path) {
  analyzeFile(Rechecking, Loop, Loaded, Path, Files.unsaved(),
              Wanted.contains(Path) ? Clock::time_point::max()
                                    : Clock::now() + Patience,
              [this, Path, Began = Generation](Analysis Made) {
                Files.refresh();
                if (Began == Files.generation())
                  takeRecheck(Path, std::move(Made));
              });
}

void Workspace::takeRecheck(const std::string &Path, Analysis Made) {
  FileState &State = States[Path];
  State.CheckedAt = Generation;
  Tree = Made.Tree.value_or(Tree);
  const Original *Then = originalOf(Path);
  if (!hasSameSources(Made.Found))
    Made.Found = {.Warnings = {"a file changed while it was being read"}};
  // One unit need not use all of a header.
  const bool IsConclusive = Made.Tree || Loaded->Proj.unitOf(Path);
  if (Then && IsConclusive && Made.Found.Sources.contains(Path)) {
    State.Refuted.clear();
    for (const Finding &Was : Then->Found.Findings)
      if (const auto Is = follow(Was, Then->Found);
          Is && Is->Where.File == Path && !findLike(*Is, Made.Found))
        State.Refuted.insert(keyOf(Was));
  }
  State.Latest = std::move(Made);
}

const Workspace::Original *Workspace::originalOf(const std::string &Path) {
  if (Whole)
    return &*Whole;
  const FileState &State = States[Path];
  const bool MayImprove =
      State.Looking.isRunning() && Clock::now() < State.Deadline;
  return State.First && !MayImprove ? &*State.First : nullptr;
}

bool Workspace::hasSameSources(const Report &R) {
  return all_of(R.Sources, [&](const auto &File) {
    return File.second == Files.textOf(File.first);
  });
}

bool Workspace::hasSameCode(const Report &R) {
  return all_of(R.Sources, [&](const auto &File) {
    return File.second == Files.textOf(File.first) ||
           Files.driftOf(File.first, File.second)->isSameCode();
  });
}

const Analysis *Workspace::proofFor(const std::string &Path) {
  const std::optional<Analysis> &Latest = States[Path].Latest;
  for (const Analysis *A : std::array<const Analysis *, 2>{
           originalOf(Path), Latest ? &*Latest : nullptr})
    if (A && A->Tree == Tree && A->Unsaved == Files.unsaved() &&
        hasSameSources(A->Found))
      return A;
  return nullptr;
}

bool Workspace::confirmFixes(const std::string &Path) {
  Files.refresh();
  if (proofFor(Path))
    Tree = Loaded->stampOfTree();
  Wanted.insert(Path);
  return proofFor(Path) != nullptr;
}

/// The profile knows nothing of the new code, so the rule may well speak again.
bool Workspace::isApplied(const Fix &F, const Report &In) {
  return !F.Edits.empty() && all_of(F.Edits, [&](const Edit &E) {
    const auto Then = In.Sources.find(E.File);
    return Then != In.Sources.end() && Then->second != Files.textOf(E.File) &&
           Files.driftOf(E.File, Then->second)->mayInclude(E);
  });
}

std::optional<Finding> Workspace::follow(const Finding &Was, const Report &In) {
  const auto Follow = [&]<typename T>(const std::string &File, const T &What) {
    const auto Text = In.Sources.find(File);
    return Text == In.Sources.end()
               ? std::optional<T>()
               : Files.driftOf(File, Text->second)->follow(What);
  };
  std::optional<Finding> Is = Follow(Was.Where.File, Was);
  if (!Is || any_of(Was.Fixes, [&](auto &F) { return isApplied(F, In); }))
    return std::nullopt;
  const auto Move = [&](Note &N) {
    N = Follow(N.Where.File, N).value_or(Note{.Message = N.Message});
  };
  for_each(Is->Evidence, Move);
  if (Is->Obstacle)
    Move(*Is->Obstacle);
  return Is;
}

std::set<std::string> Workspace::filesWithFindings() const {
  std::set<std::string> Paths;
  if (Whole)
    for (const Finding &F : Whole->Found.Findings)
      Paths.insert(F.Where.File);
  return Paths;
}

std::optional<Report> Workspace::reportOn(const std::string &Path) {
  if (isLoading())
    return std::nullopt;
  if (!Loaded || (!Whole && !Loaded->Hot.contains(Path)))
    return Report();
  const Original *Then = originalOf(Path);
  if (!Then)
    return std::nullopt;
  const Report &Judged = Then->Judged;
  const Analysis *Proof = proofFor(Path);
  const bool IsSameCode = hasSameCode(Judged);

  Report Now{.Time = {.Events = Judged.Time.Events},
             .Assumptions = Given.Assumptions,
             .Directory = Judged.Directory};
  Verification Verdicts{.EmptyCheck =
                            Judged.Verified && Judged.Verified->EmptyCheck};
  for (const Finding &Was : Judged.Findings) {
    std::optional<Finding> Is =
        Was.Where.File == Path ? follow(Was, Judged) : std::nullopt;
    if (!Is || (!IsSameCode && States[Path].Refuted.contains(keyOf(Was))))
      continue;
    if (const Finding *Proven =
            Proof ? findLike(Proof == Then ? Was : *Is, Proof->Found)
                  : nullptr) {
      copy_if(Proven->Fixes, std::back_inserter(Is->Fixes), [&](const Fix &F) {
        return all_of(F.Edits, [&](const Edit &E) {
          return Proof->Found.Sources.contains(E.File);
        });
      });
      if (Proof != Then)
        Is->Obstacle = Proven->Obstacle;
    } else if (!Was.Fixes.empty()) {
      Is->Obstacle =
          Note{.Message = !Proof ? "it is checked for the present code when "
                                   "you ask for a quick fix"
                          : Proof->Found.Warnings.empty()
                              ? "it is not proven for the code as it is"
                              : Proof->Found.Warnings.back()};
    }
    Verdict &V = Verdicts.Verdicts.emplace_back(carryOver(
        Judged.Verified ? *Judged.verdictOn(Was) : Verdict(), Was, *Is));
    if (!IsSameCode && V.Measured)
      V.Detail = "that was before the code last changed";
    Now.Findings.push_back(std::move(*Is));
  }
  Now.adopt(std::move(Verdicts));
  return Now;
}

} // namespace tma::editor
