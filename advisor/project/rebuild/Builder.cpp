// Where a build system wrote down its commands, there is one way to rebuild.
// Otherwise there are several guesses, and a good test for them: the right one,
// given the unchanged sources, makes the very binary that the user has.
#include "advisor/project/rebuild/Builder.h"

#include "advisor/project/Files.h"
#include "advisor/project/Flags.h"
#include "advisor/project/discover/BuildTree.h"
#include "advisor/project/discover/GuessCommand.h"
#include "advisor/project/rebuild/MachineCode.h"

namespace tma {
namespace {

/// After this many tries and this long, a build that works is taken even if it
/// is not the user's. The count keeps a busy machine from cutting it short.
constexpr unsigned LeastTries = 4;
constexpr std::chrono::seconds SearchTime{10};

/// Compiling all of a larger program is too much for a second opinion on make.
constexpr size_t MaxUnitsBesideMake = 50;

/// Flags that may have left no trace, the likeliest first.
std::vector<Words> variationsFor(const UnitInfo &Unit) {
  if (!gccVersionOf(Unit).empty())
    return {{}, {"-UNDEBUG"}};
  if (isUnoptimised(Unit))
    return {{"-O0"}, {"-O0", "-UNDEBUG"}, {"-O0", "-std=gnu++20"}};
  std::vector<Words> Variations = {{},
                                   {"-O3"},
                                   {"-O3", "-march=native"},
                                   {"-march=native"},
                                   {"-O0"},
                                   {"-O1"},
                                   {"-O3", "-ffast-math"},
                                   {"-O3", "-march=native", "-ffast-math"},
                                   {"-fno-omit-frame-pointer"},
                                   {"-Os"},
                                   {"-UNDEBUG"}};
  if (Unit.IsCxx)
    Variations.insert(Variations.begin() + 3,
                      {Words{"-std=gnu++20"}, Words{"-O3", "-std=gnu++20"}});
  return Variations;
}

/// Lists of methods. If one fails, so would the rest of its list.
std::vector<std::vector<Method>> candidatesFor(const Project &P) {
  if (Method Known = byTargets(P.buildTree(), pathsOfBinaries(P)))
    return {{std::move(Known)}};
  std::vector<Method> WithMake, Direct;
  if (Method Plain = byMakefile(P, std::nullopt))
    WithMake.push_back(std::move(Plain));
  for (const Words &Flags : variationsFor(P.binaries().front().Units.front())) {
    if (!WithMake.empty())
      WithMake.push_back(byMakefile(P, Flags));
    Direct.push_back(byCompiler(P, Flags));
  }
  if (!WithMake.empty() &&
      P.binaries().front().Units.size() > MaxUnitsBesideMake)
    return {WithMake};
  return {WithMake, Direct};
}

/// The sources that were written after a binary that has them.
std::set<std::string> newerSources(const Project &P) {
  std::set<std::string> Newer;
  for (const BinaryInfo &Binary : P.binaries()) {
    std::set<std::string> Sources;
    for (const UnitInfo &Unit : Binary.Units) {
      Sources.insert(Unit.Main.Path);
      for (const SeenFile &Header : Unit.Headers)
        Sources.insert(Header.Path);
    }
    const llvm::sys::TimePoint<> Built = modifiedAt(Binary.Path);
    llvm::copy_if(Sources, std::inserter(Newer, Newer.end()),
                  [&](const auto &File) { return modifiedAt(File) > Built; });
  }
  return Newer;
}

bool reproduces(const Variant &V) {
  return llvm::all_of(V.Binaries, [&](const std::string &Binary) {
    return loadTheSame(Binary, V.Files.storageOf(Binary));
  });
}

double resemblanceOf(const Variant &V) {
  double Least = 1;
  for (const std::string &Binary : V.Binaries)
    Least = std::min(Least, resemblance(Binary, V.Files.storageOf(Binary)));
  return Least;
}

/// A build tree that has moved still names its files by their old paths.
llvm::Expected<View> viewOf(const Project &P) {
  llvm::Expected<View> Files = View::create();
  for (const auto &[Old, New] : P.moves())
    if (Files && Old.starts_with('/') && !llvm::sys::fs::exists(Old))
      if (llvm::Error Failed = Files->link(Old, New))
        return Failed;
  return Files;
}

} // namespace

std::set<std::string>
Builder::affectedUnits(const FileContents &Changed) const {
  std::set<std::string> Units;
  for (const std::string &File : llvm::make_first_range(Changed))
    for (std::string &Unit : P.unitsIncluding(File))
      Units.insert(std::move(Unit));
  return Units;
}

bool Builder::isAffectedBy(const FileContents &Edits) const {
  return llvm::any_of(affectedUnits(Edits),
                      [&](const std::string &Unit) { return P.unitOf(Unit); });
}

llvm::Expected<Variant> Builder::build(const Method &How,
                                       const FileContents &Changed,
                                       const std::set<std::string> &Affected,
                                       Preparation Prepare) {
  llvm::Expected<View> Files = viewOf(P);
  if (!Files)
    return Files.takeError();
  if (Prepare)
    if (llvm::Error Failed = Prepare(*Files))
      return Failed;
  for (const auto &[Path, Text] : Changed)
    if (llvm::Error Failed = Files->write(Path, Text))
      return Failed;
  if (llvm::Error Failed = How(*Files, Affected))
    return Failed;

  std::vector<std::string> Binaries = pathsOfBinaries(P);
  if (!Changed.empty() && !anyRemade(*Files, Binaries))
    return failure("the build does not remake {0} after a change to {1}",
                   Binaries.front(), Changed.begin()->first);
  return Variant{std::move(*Files), std::move(Binaries)};
}

llvm::Expected<Variant> Builder::choose(const FileContents &Unchanged) {
  const auto Deadline = std::chrono::steady_clock::now() + SearchTime;
  std::optional<Variant> Best;
  double BestScore = -1;
  unsigned Tries = 0;
  std::string FirstFailure;
  for (const std::vector<Method> &Family : candidatesFor(P))
    for (const Method &How : Family) {
      if (++Tries > LeastTries && Best &&
          std::chrono::steady_clock::now() > Deadline)
        break;
      llvm::Expected<Variant> Built = build(How, Unchanged);
      if (!Built) {
        const std::string Failure = llvm::toString(Built.takeError());
        FirstFailure = FirstFailure.empty() ? Failure : FirstFailure;
        break;
      }
      if (reproduces(*Built)) {
        Chosen = How;
        return Built;
      }
      const double Score = resemblanceOf(*Built);
      if (Score > BestScore) {
        BestScore = Score;
        Best = std::move(*Built);
        Chosen = How;
      }
      // What still differs is not down to the flags that this family varies.
      if (Score == 1)
        break;
    }
  if (!Best)
    return llvm::createStringError(FirstFailure);
  return std::move(*Best);
}

llvm::Expected<Variant> Builder::baseline(llvm::ArrayRef<std::string> Files) {
  // Times alone do not show that a source has changed, as after a checkout.
  const std::set<std::string> Newer = newerSources(P);
  FileContents Unchanged;
  for (const std::string &File : llvm::concat<const std::string>(Files, Newer))
    Unchanged[File] = contentsOf(File);

  llvm::Expected<Variant> Built =
      Chosen ? build(Chosen, Unchanged) : choose(Unchanged);
  Reproduces = Built && reproduces(*Built);
  const std::string &Main = P.binaries().front().Path;
  if (!Reproduces && !Newer.empty()) {
    llvm::consumeError(Built.takeError());
    return failure("{0} has changed since {1} was built; rebuild it, and run "
                   "tma-advise again",
                   *Newer.begin(), Main);
  }
  if (!Built)
    return failure("cannot rebuild {0}, even without an edit: {1}; give the "
                   "command that builds it with --build",
                   Main, llvm::toString(Built.takeError()));
  return Built;
}

llvm::Error Builder::chooseFor(const FileContents &Edits) {
  if (Chosen)
    return llvm::Error::success();
  return baseline(llvm::to_vector(llvm::make_first_range(Edits))).takeError();
}

llvm::Expected<Variant> Builder::rebuild(const FileContents &Edits) {
  if (llvm::Error Failed = chooseFor(Edits))
    return Failed;
  llvm::Expected<Variant> Built = build(Chosen, Edits);
  if (Built)
    Built->Edits = Edits;
  return Built;
}

llvm::Expected<Variant> Builder::recompile(llvm::ArrayRef<std::string> Units,
                                           Preparation Prepare) {
  FileContents Unchanged;
  for (const std::string &File : Units)
    Unchanged[File] = contentsOf(File);
  if (llvm::Error Failed = chooseFor(Unchanged))
    return Failed;
  // To ask which units include each of them would take quadratic time.
  return build(Chosen, Unchanged, {Units.begin(), Units.end()}, Prepare);
}

llvm::Error Builder::update(View &Files, const FileContents &Edits) {
  if (llvm::Error Failed = chooseFor(Edits))
    return Failed;
  return Chosen(Files, affectedUnits(Edits));
}

} // namespace tma
