// The drafts, from the most promising down:
//
//   --pgo:  training run ─► recompile ─► record again ─► BOLT    "PGO and BOLT"
//                                 └──────────────────────────    "PGO"
//   always: a run of the code as it was ───────────────► BOLT    "BOLT"
//
// Each is tried in the place of the user's binary, among files that are
// otherwise as the training run found them. The first that behaves the same and
// is not slower is written. The later ones are made only if they are needed.
#include "advisor/optimize/Optimizer.h"

#include "advisor/optimize/Preflight.h"
#include "advisor/optimize/Recompiler.h"
#include "advisor/project/Files.h"
#include "advisor/verify/Contest.h"
#include "advisor/verify/rerun/Reprofile.h"
#include "advisor/verify/rerun/SavedFiles.h"
#include "profiler/collect/Permissions.h"
#include "profiler/export/Export.h"
#include "profiler/export/Sufficiency.h"
#include "profiler/merge/Merger.h"
#include "profiler/profile/ReplaceFile.h"
#include "profiler/profile/UserCode.h"

#include "llvm/Support/FileSystem.h"

#include <csignal>

using namespace llvm;
using namespace std::chrono_literals;

namespace tma {
namespace {

/// After this, timing goes on only until there is an interval at all.
constexpr auto TimeToMeasure = 30s;
/// A run that is too short to learn from is repeated until this has passed.
constexpr auto TimeToTrain = 60s;

/// Whether reruns of the command would put another binary to the test.
Error checkTraining(const Profile &First, const StartingState &Start,
                    const std::string &Target) {
  if (Error Failure = checkRepeatable(First.Recorded))
    return Failure;
  if (is_contained({SIGSEGV, SIGABRT, SIGBUS, SIGILL, SIGFPE},
                   First.Recorded.ExitStatus - 128))
    return createStringError(
        "the program crashed; train it on a run that ends well");
  if (Start.Files && Start.Files->earlier(Target))
    return failure("the command changed {0}; build it first, and train with a "
                   "command that only runs it",
                   Target);
  if (!is_contained(map_range(First.Modules, std::mem_fn(&Module::Path)),
                    Target))
    return failure("the command was not seen to run {0}; give one that keeps "
                   "it busy for a second or more",
                   Target);
  return Error::success();
}

bool lacksData(const Profile &P) {
  std::vector<const Module *> Own;
  for (const Module &M : P.Modules)
    if (!isSystemPath(M.Path))
      Own.push_back(&M);
  return runsNeeded(Own) > 1;
}

} // namespace

class Optimizer::Pipeline {
public:
  explicit Pipeline(const OptimizeOptions &Options) : Options(Options) {}

  Error prepare() {
    if (Error Failure = validate(Options.Verifying))
      return Failure;
    if (Error Failure = checkTarget(Options).moveInto(Original.Path))
      return Failure;
    if (Options.UseBolt)
      if (Error Failure = Bolt::find(Options.BoltCommand).moveInto(Rewriter))
        return Failure;
    if (const std::optional<Refusal> Refused = probePtrace())
      return createStringError("training needs ptrace: " + sentence(*Refused));
    if (Error Failure = tryRerunning())
      return Failure;
    if (Options.Pgo) {
      progress("checking that the program can be rebuilt");
      Expected<Recompiler> Made = Recompiler::create(Original.Path, Options);
      if (!Made)
        return Made.takeError();
      Compiler.emplace(std::move(*Made));
    }
    return Options.Training ? learnFrom(*Options.Training, Original)
                            : Error::success();
  }

  Expected<Optimized> run(const Profile &First, const StartingState &Start) {
    if (Error Failure = checkTraining(First, Start, Original.Path))
      return Failure;
    if (Error Failure = Trials::create(First.Recorded, Start, Options.Verifying)
                            .moveInto(Runs))
      return Failure;
    progress("running the program again");
    if (Error Failure = Runs->meetOriginal())
      return Failure;
    Expected<std::vector<Candidate>> Candidates = plan(First);
    if (!Candidates)
      return Candidates.takeError();

    std::optional<Verdict> Slower;
    for (const Candidate &C : *Candidates) {
      Expected<Draft> Made = C.Make();
      Expected<Verdict> Judged = Made ? judge(*Made) : Made.takeError();
      if (Judged && Judged->Result != Verdict::Kind::Slower)
        return write(*Made, {C.Means, *Judged});
      if (Judged) {
        Slower = *Judged;
        warn(
            formatv("with {0} the program is slower, at {1:F2} times the speed",
                    C.Means, Judged->Measured->Estimate));
      } else if (Error Failure = giveUp(C, Judged.takeError(),
                                        !Slower && &C == &Candidates->back())) {
        return Failure;
      }
    }
    return write(Original, {"", *Slower});
  }

private:
  struct Candidate {
    std::string Means;
    std::function<Expected<Draft>()> Make;
  };

  void progress(StringRef What) const {
    if (Options.Verifying.Progress)
      Options.Verifying.Progress(What);
  }
  void warn(const std::string &What) {
    if (Warned.insert(What).second)
      Options.Warn(What);
  }

  /// Makes the file that the first stage reads.
  Error learnFrom(const Profile &P, const Draft &Recorded) {
    progress("converting the profile");
    const ExportFormat To = Compiler ? Compiler->format() : ExportFormat::Bolt;
    if (Error Failure = exportProfile(P, To, Recorded.Path).moveInto(Lesson))
      return Failure;
    for (const std::string &Warning : Lesson->Warnings)
      warn(Warning);
    return Error::success();
  }

  Error train(const Profile &First) {
    if (Options.Training)
      return Error::success();
    warnOfBusierModules(First);
    if (Compiler && Compiler->wantsTrainingBuild()) {
      Error Failure = learnFromTrainingBuild();
      if (!Failure)
        return Error::success();
      warn("the first run has to do for training: " +
           toString(std::move(Failure)));
    }
    return learnFrom(withEnoughRuns(First, Original), Original);
  }

  Error learnFromTrainingBuild() {
    progress("recompiling to train");
    Expected<Draft> Built = Compiler->forTraining();
    if (!Built)
      return Built.takeError();
    Expected<Profile> Again = record(*Built);
    return Again ? learnFrom(withEnoughRuns(*Again, *Built), *Built)
                 : Again.takeError();
  }

  Expected<std::vector<Candidate>> plan(const Profile &First) {
    if (Error Failure = train(First))
      return Failure;
    if (!Compiler)
      return std::vector<Candidate>{
          {"BOLT", [this] { return bolt(Original, *Lesson); }}};

    progress("recompiling with the profile");
    Expected<Draft> Recompiled =
        Compiler->withProfile(*Lesson, Rewriter.has_value());
    std::vector<Candidate> All;
    if (Recompiled) {
      if (Rewriter)
        All.push_back({"PGO and BOLT", [this, Input = *Recompiled] {
                         return recordAndBolt(Input);
                       }});
      All.push_back({"PGO", [Input = *Recompiled] { return Input; }});
    } else {
      All.push_back({"PGO", [Why = toString(Recompiled.takeError())] {
                       return createStringError(Why);
                     }});
    }
    if (Rewriter)
      All.push_back({"BOLT", [&] { return boltAlone(First); }});
    return All;
  }

  void warnOfBusierModules(const Profile &P) {
    for (const Module &M : P.Modules)
      if (2 * samplesIn(M) > P.totalSamples() && !isSystemPath(M.Path) &&
          M.Path != Original.Path)
        warn("most of the time is in " + M.Path +
             "; to optimise that, name it with --binary");
  }

  Expected<Draft> boltAlone(const Profile &First) {
    if (!errorToBool(checkLinkedForBolt(Original.Path)))
      return bolt(Original, withEnoughRuns(First, Original));
    progress("rebuilding for BOLT");
    Expected<Draft> Relinked = Compiler->forBolt();
    return Relinked ? recordAndBolt(*Relinked) : Relinked.takeError();
  }

  Expected<Draft> recordAndBolt(const Draft &Input) {
    Expected<Profile> P = record(Input);
    return P ? bolt(Input, withEnoughRuns(*P, Input)) : P.takeError();
  }

  Expected<Draft> bolt(const Draft &Input, const Profile &P) {
    Expected<Exported> Data = exportProfile(P, ExportFormat::Bolt, Input.Path);
    return Data ? bolt(Input, *Data) : Data.takeError();
  }

  Expected<Draft> bolt(const Draft &Input, const Exported &Data) {
    progress("running BOLT");
    return Rewriter->run(Input, Data,
                         [this](StringRef What) { warn(What.str()); });
  }

  /// Nothing else of a rebuild comes along, since nothing else will be shipped.
  Expected<std::shared_ptr<Version>> install(const Draft &D) const {
    Expected<View> Files = View::create();
    if (!Files)
      return Files.takeError();
    if (Error Failure = Files->copyIn(Original.Path, D.Path))
      return Failure;
    return Runs->versionOf({std::move(*Files), {Original.Path}});
  }

  Expected<Profile> record(const Draft &D) {
    progress("recording the new build");
    Expected<std::shared_ptr<Version>> V = install(D);
    if (!V)
      return V.takeError();
    Expected<Profile> P = reprofile((*V)->Build, (*V)->Program, Runs->timeout(),
                                    /*ForTraining=*/true);
    if (P && P->Recorded.ExitStatus != (*V)->Program.first().ExitStatus)
      return failure(
          "a new build exits with status {0} when it is recorded, which is "
          "done on a copy and with its changes to files held back",
          P->Recorded.ExitStatus);
    return P;
  }

  /// Adds as many runs of \p D as its counts need and time allows. A run that
  /// fails ends that, and the export then says what is lacking.
  Profile withEnoughRuns(const Profile &First, const Draft &D) {
    const Seconds Allowed = std::min<Seconds>(
        TimeToTrain, Options.Verifying.Budget.value_or(TimeToTrain));
    const auto Deadline =
        Clock::now() + Allowed - Seconds(2 * First.Recorded.WallSeconds);
    Profile Known = First;
    while (Clock::now() < Deadline && lacksData(Known)) {
      Expected<Profile> More = record(D);
      Merger Sum;
      cantFail(Sum.add(Known));
      if (errorToBool(More ? Sum.add(std::move(*More)) : More.takeError()))
        break;
      Known = Sum.finish();
    }
    return Known;
  }

  Expected<Verdict> judge(const Draft &D) {
    progress("checking and timing the result");
    Expected<std::shared_ptr<Version>> V = install(D);
    if (!V)
      return V.takeError();
    const Clock::time_point Began = Clock::now();
    Deadlines Until = {Began + TimeToMeasure, Clock::time_point::max()};
    if (const auto &Budget = Options.Verifying.Budget)
      Until.Soft = Until.Hard =
          Began + std::chrono::duration_cast<Clock::duration>(*Budget);
    // Behaviour is checked, however small the budget.
    if (Error Failure = Runs->cost(**V).takeError())
      return Failure;
    if (Error Failure = Runs->check(**V))
      return Failure;
    Expected<PairedRuns> Timed =
        compareSpeed([&] { return Runs->cost(*Runs->baseline()); },
                     [&] { return Runs->cost(**V); }, Until, Random);
    if (!Timed)
      return Timed.takeError();
    return verdictOn(0, *Timed);
  }

  Error giveUp(const Candidate &C, Error Failure, bool IsLastHope) {
    const std::string Why =
        (Failure.isA<Rejection>()
             ? "with " + C.Means + " the program behaves differently: "
             : "");
    const std::string Message = Why + toString(std::move(Failure));
    if (IsLastHope)
      return createStringError(Message);
    warn(C.Means + " was given up: " + Message);
    return Error::success();
  }

  Expected<Optimized> write(const Draft &D, Optimized Result) {
    if (Error Failure = Runs->checkIsEmpty().moveInto(Result.EmptyCheck))
      return Failure;
    for (const std::string &Note : Runs->takeNotes())
      warn(Note);
    const auto Bytes = MemoryBuffer::getFile(D.Path);
    const ErrorOr<sys::fs::perms> Mode = sys::fs::getPermissions(Original.Path);
    if (const std::error_code Failure =
            !Bytes  ? Bytes.getError()
            : !Mode ? Mode.getError()
                    : replaceFile(Options.Output, (*Bytes)->getBuffer(),
                                  *Mode & sys::fs::all_all))
      return failure("cannot write {0}: {1}", Options.Output,
                     Failure.message());
    return Result;
  }

  const OptimizeOptions &Options;
  Draft Original;
  std::optional<Bolt> Rewriter;
  std::optional<Recompiler> Compiler;
  std::optional<Exported> Lesson;
  std::unique_ptr<Trials> Runs;
  std::set<std::string> Warned;
  std::mt19937 Random{std::random_device()()};
};

Optimizer::Optimizer(std::unique_ptr<Pipeline> Impl) : Impl(std::move(Impl)) {}
Optimizer::Optimizer(Optimizer &&) noexcept = default;
Optimizer::~Optimizer() = default;

Expected<Optimizer> Optimizer::prepare(const OptimizeOptions &Options) {
  auto Made = std::make_unique<Pipeline>(Options);
  if (Error Failure = Made->prepare())
    return Failure;
  return Optimizer(std::move(Made));
}

Expected<Optimized> Optimizer::run(const Profile &First,
                                   const StartingState &Start) {
  return Impl->run(First, Start);
}

} // namespace tma
