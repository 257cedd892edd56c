// All plans go through the units together, so that each round parses a unit
// once. Threads parse a few units ahead, while the plans see them one by one,
// in order: memory stays bounded, and the outcome does not depend on timing.
#include "rules/advice/Codebase.h"

#include "rules/advice/Rollout.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/Support/ThreadPool.h"

#include <deque>

using llvm::sys::path::filename;

namespace tma {
namespace {

constexpr unsigned MaxParsers = 8;
constexpr size_t MaxOtherSites = 2;

/// A unit with what the profile says about it.
struct OpenUnit {
  OpenUnit(ParsedCode Code, const Profile &P)
      : Parsed(std::move(Code)), Sites(findSites(Parsed.AST, P)),
        Context(contextOf(Parsed.AST, P, Parsed.Opts, Sites)) {}

  ParsedCode Parsed;
  std::vector<std::unique_ptr<Site>> Sites;
  UnitContext Context;
};

struct ParseJob {
  const CodeUnit *Unit = nullptr;
  std::vector<Rollout *> For;
  /// If there are any, the job is only to see whether they compile.
  llvm::ArrayRef<Edit> Edits;
  std::shared_ptr<OpenUnit> Open;
  std::string Failure;
};

class Campaign {
public:
  Campaign(std::deque<Rollout> &Plans, Codebase &Code, const Profile &P)
      : Plans(Plans), Code(Code), P(P) {}

  void run() {
    while (gather())
      continue;
    for (Rollout &Plan : live())
      Plan.settle();
    edit();
    Kept.clear();
    for (Rollout &Plan : live())
      Plan.finish();
    recheck();
  }

private:
  static bool isLive(const Rollout &Plan) { return !Plan.blocker(); }
  llvm::iterator_range<
      llvm::filter_iterator<std::deque<Rollout>::iterator, decltype(&isLive)>>
  live() {
    return llvm::make_filter_range(Plans, &isLive);
  }

  std::vector<ParseJob> jobsFor(llvm::function_ref<UnitList(Rollout &)> Units) {
    llvm::MapVector<const CodeUnit *, std::vector<Rollout *>> ByUnit;
    for (Rollout &Plan : live())
      for (const CodeUnit *Unit : Units(Plan))
        ByUnit[Unit].push_back(&Plan);
    std::vector<ParseJob> Jobs;
    for (auto &[Unit, For] : ByUnit)
      Jobs.push_back({Unit, std::move(For)});
    return Jobs;
  }

  /// False if no plan needed another unit.
  bool gather() {
    const std::vector<ParseJob> Jobs = jobsFor(std::mem_fn(&Rollout::widen));
    visit(Jobs, [&](ParseJob &Job) {
      if (!Job.Open && Job.Unit->IsOptional) {
        Unparsable.insert(Job.Unit);
        return Unseen.addUnparsed(Job.Unit->MainFile, Job.Failure);
      }
      if (!checkParse(Job))
        return;
      if (Scanned.insert(Job.Unit).second)
        Unseen.add(Job.Open->Parsed.AST, Job.Open->Parsed.Preprocessor);
      for (Rollout *Plan : Job.For) {
        if (Plan->keepsUnits())
          Kept[Job.Unit] = Job.Open;
        Plan->gather(Job.Open->Context);
      }
    });
    return !Jobs.empty();
  }

  void edit() {
    visit(jobsFor(std::mem_fn(&Rollout::units)), [&](ParseJob &Job) {
      if (checkParse(Job))
        for (Rollout *Plan : Job.For)
          Plan->edit(*Job.Unit, Job.Open->Context, Unseen);
    });
  }

  /// The last net: every unit that reads an edited file must still compile.
  void recheck() {
    std::vector<ParseJob> Jobs;
    for (Rollout &Plan : live()) {
      std::set<llvm::StringRef> Files;
      llvm::SetVector<const CodeUnit *> Units;
      for (const Edit &Each : Plan.edits())
        if (Files.insert(Each.File).second)
          Units.insert_range(Code.unitsIncluding(Each.File));
      for (const CodeUnit *Unit : Units)
        if (!Unit->IsOptional || Scanned.contains(Unit))
          Jobs.push_back({Unit, {&Plan}, Plan.edits()});
    }
    visit(std::move(Jobs), [&](ParseJob &Job) {
      if (!Job.Failure.empty())
        Job.For.front()->block("the edit would not compile: " + Job.Failure);
    });
  }

  static bool checkParse(const ParseJob &Job) {
    for (Rollout *Plan : Job.For)
      if (!Job.Open)
        Plan->block(filename(Job.Unit->MainFile) +
                    " would have to change too, and could not be checked: " +
                    Job.Failure);
      else if (!Job.Open->Parsed.Doubt.empty())
        Plan->block(Job.Open->Parsed.Doubt);
    return Job.Open && Job.Open->Parsed.Doubt.empty();
  }

  void open(ParseJob &Job) const {
    if (!Job.Edits.empty())
      Job.Failure = toString(Code.tryEdits(*Job.Unit, Job.Edits));
    else if (llvm::Expected<ParsedCode> Parsed = Code.parse(*Job.Unit))
      Job.Open = std::make_shared<OpenUnit>(std::move(*Parsed), P);
    else
      Job.Failure = toString(Parsed.takeError());
  }

  /// Skips the jobs of plans that have been blocked meanwhile.
  void visit(std::vector<ParseJob> Jobs,
             llvm::function_ref<void(ParseJob &)> Visit) {
    const auto IsWanted = [&](ParseJob &Job) {
      std::erase_if(Job.For, [](Rollout *Plan) { return !isLive(*Plan); });
      return !Job.For.empty() && !Unparsable.contains(Job.Unit);
    };
    llvm::DefaultThreadPool Pool(
        {.ThreadsRequested = MaxParsers, .Limit = true});
    std::vector<std::shared_future<void>> Parses(Jobs.size());
    for (size_t Next = 0, Started = 0; Next < Jobs.size(); ++Next) {
      for (; Started < std::min(Jobs.size(), Next + Pool.getMaxConcurrency());
           ++Started) {
        ParseJob &Job = Jobs[Started];
        Job.Open = Kept.lookup(Job.Unit);
        if (!Job.Open && IsWanted(Job))
          Parses[Started] = Pool.async([&] { open(Job); });
      }
      if (Parses[Next].valid())
        Parses[Next].wait();
      if (IsWanted(Jobs[Next]))
        Visit(Jobs[Next]);
      Jobs[Next].Open.reset();
    }
  }

  std::deque<Rollout> &Plans;
  Codebase &Code;
  const Profile &P;
  UnseenCode Unseen;
  llvm::DenseSet<const CodeUnit *> Scanned, Unparsable;
  llvm::DenseMap<const CodeUnit *, std::shared_ptr<OpenUnit>> Kept;
};

const Subject *subjectOf(const Finding &F) {
  for (const Fix &Each : F.Fixes)
    if (Each.Pending)
      return &Each.Pending->Subjects.front();
  return nullptr;
}

/// One edit serves every loop over its subject.
void mergeBySubject(std::vector<Finding> &Findings) {
  std::ranges::stable_sort(Findings, std::greater(), &Finding::Share);
  std::map<std::tuple<std::string, std::string, std::string>,
           std::pair<size_t, size_t>>
      Hottest;
  std::vector<Finding> Merged;
  for (Finding &F : Findings) {
    if (const Subject *About = subjectOf(F)) {
      const auto [Entry, IsNew] = Hottest.try_emplace(
          {F.Rule, About->Key, About->Where.File}, Merged.size(), 0);
      auto &[Index, Others] = Entry->second;
      if (!IsNew && Others++ < MaxOtherSites)
        Merged[Index].Evidence.push_back(
            {F.Where, 0,
             llvm::formatv("the same holds here, in {0:P0} of the time",
                           F.Share)});
      if (!IsNew)
        continue;
    }
    Merged.push_back(std::move(F));
  }
  Findings = std::move(Merged);
}

void dropYielding(std::vector<Finding> &Findings) {
  const std::vector<Finding> All = Findings;
  std::erase_if(Findings, [&](const Finding &F) {
    return llvm::any_of(All, [&](const Finding &Other) {
      return Other.Rule == F.YieldsTo && Other.safety() <= Safety::Guarded &&
             Other.overlaps(F);
    });
  });
}

/// Mere advice on a record adds nothing to a safe fix of it for the same code.
void dropRepetitions(std::vector<Finding> &Findings) {
  const std::vector<Finding> All = Findings;
  std::erase_if(Findings, [&](const Finding &F) {
    return F.Map && F.Fixes.empty() &&
           llvm::any_of(All, [&](const Finding &Other) {
             return Other.Map && Other.Map->Name == F.Map->Name &&
                    Other.Where == F.Where && Other.safety() <= Safety::Guarded;
           });
  });
}

} // namespace

void carryOutPlans(std::vector<Finding> &Findings, Codebase &Code,
                   const Profile &P) {
  dropYielding(Findings);
  mergeBySubject(Findings);
  std::deque<Rollout> Plans;
  for (Finding &F : Findings)
    for (Fix &Draft : F.Fixes)
      if (Draft.Pending)
        Plans.emplace_back(Draft, F.Where, Code);
  Campaign(Plans, Code, P).run();

  auto Outcome = Plans.begin();
  for (Finding &F : Findings) {
    if (!subjectOf(F))
      continue;
    std::optional<Note> Blocker;
    for (Fix &Draft : std::exchange(F.Fixes, {})) {
      const std::optional<Note> Reason = std::exchange(Draft.Pending, nullptr)
                                             ? Outcome++->blocker()
                                             : std::nullopt;
      const auto IsSame = [&](const Fix &Old) {
        return Old.Edits == Draft.Edits;
      };
      if (!Reason && llvm::none_of(F.Fixes, IsSame))
        F.Fixes.push_back(std::move(Draft));
      Blocker = Blocker ? Blocker : Reason;
    }
    std::ranges::stable_partition(
        F.Fixes, [](const Fix &Each) { return Each.Level < Safety::Assumed; });
    if (F.Fixes.empty())
      F.Obstacle = Blocker;
    keepToOwnFiles(F, Code);
  }
  std::erase_if(Findings, [](const Finding &F) {
    return F.Obstacle && F.Obstacle->Message.empty();
  });
  dropRepetitions(Findings);
}

void keepToOwnFiles(Finding &F, Codebase &Code) {
  std::string Foreign;
  std::erase_if(F.Fixes, [&](const Fix &Candidate) {
    const auto Bad = llvm::find_if(
        Candidate.Edits, [&](const Edit &E) { return !Code.isOwn(E.File); });
    if (Bad != Candidate.Edits.end())
      Foreign = Bad->File;
    return Bad != Candidate.Edits.end();
  });
  if (F.Fixes.empty() && !Foreign.empty())
    F.Obstacle = Note{.Where = F.Where,
                      .Message = Code.nameOf(Foreign) +
                                 " is generated or a third party's, so the "
                                 "change belongs where it comes from"};
}

} // namespace tma
