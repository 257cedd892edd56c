#include "advisor/optimize/Recompiler.h"

#include "advisor/project/Files.h"
#include "advisor/project/Flags.h"
#include "advisor/project/discover/BuildTree.h"
#include "advisor/project/discover/GuessCommand.h"
#include "profiler/export/Tools.h"

#include "llvm/Support/FileSystem.h"

using namespace llvm;

namespace tma {
namespace {

constexpr auto ProfilePath = "/tma-advise/samples.profile";

bool isByGcc(const UnitInfo &Unit) { return !gccVersionOf(Unit).empty(); }
bool isByClang(const UnitInfo &Unit) {
  return StringRef(Unit.Producer).contains("clang version");
}

} // namespace

Expected<Recompiler> Recompiler::create(const std::string &Target,
                                        const OptimizeOptions &Options) {
  Expected<Project> P = Project::discover(Target, Options.BuildDirectory);
  if (!P)
    return P.takeError();
  if (P->binaries().empty() || P->binaries().front().Path != Target)
    return failure("--pgo cannot find the sources of {0}; run from within its "
                   "source tree, or name the build directory with -p",
                   Target);
  const std::string &BuildCommand = Options.Verifying.BuildCommand;
  Expected<Rebuilder> Builder =
      Rebuilder::create(*P, canonicalPath("."), BuildCommand);
  if (!Builder)
    return Builder.takeError();
  Recompiler R(std::move(*Builder), Target);

  const std::vector<UnitInfo> &All = P->binaries().front().Units;
  R.IsGcc = count_if(All, isByGcc) > count_if(All, isByClang);
  std::vector<const UnitInfo *> Own;
  for (const UnitInfo &Unit : All)
    if (R.IsGcc ? isByGcc(Unit) : isByClang(Unit)) {
      Own.push_back(&Unit);
      R.Units.push_back(Unit.Main.Path);
    }
  if (Own.empty())
    return failure("--pgo needs Clang or GCC, and {0} was compiled by {1}",
                   Target, All.front().Producer);
  if (R.IsGcc && all_of(make_pointee_range(Own), isUnoptimised))
    return failure("{0} was compiled without optimisation, where a profile "
                   "changes nothing; add -O2",
                   Target);
  if (!R.IsGcc)
    if (Error Failure = findLlvmTool("llvm-profgen").takeError())
      return Failure;
  Expected<CompileCommand> Command = P->commandFor(R.Units.front());
  if (!Command)
    return Command.takeError();
  R.Compiler = pathOfCompiler(*Command);
  // Only the llvm-profgen of the same release is sure to read its probes.
  R.HasReadableProbes = all_of(Own, [](const UnitInfo *Unit) {
    return StringRef(Unit->Producer)
        .contains(formatv("clang version {0}.", LLVM_VERSION_MAJOR).str());
  });
  R.HasTrainingFlags = any_of(Command->Flags, [](StringRef Flag) {
    return Flag.ends_with("-for-profiling");
  });

  // A rebuild that does not give back the user's binary has lost a flag, such
  // as a -D or -rdynamic, and that may break a release in ways that training
  // does not show. Where the commands are known, the smallest unit will do.
  const bool IsKnown =
      !BuildCommand.empty() || P->buildTree().Runs != BuildTree::Tool::None;
  std::ranges::stable_sort(R.Units, {}, [](const std::string &File) {
    uint64_t Bytes = 0;
    return sys::fs::file_size(File, Bytes) ? UINT64_MAX : Bytes;
  });
  const auto Tried = ArrayRef(R.Units).take_front(IsKnown ? 1 : R.Units.size());
  if (Error Failure = R.Builder.baseline(Tried).takeError())
    return Failure;
  if (BuildCommand.empty() && !R.Builder.reproducesBinaries())
    return failure(
        "{0} comes out differently when it is rebuilt, so a flag may "
        "be missing; give the command that builds it with --build",
        Target);
  return R;
}

Expected<Draft> Recompiler::forTraining() {
  // A probe marks each block, however the optimiser moves and merges lines.
  return build({HasReadableProbes ? "-fpseudo-probe-for-profiling"
                                  : "-fdebug-info-for-profiling",
                "-funique-internal-linkage-names"},
               /*ForBolt=*/false, "");
}

Expected<Draft> Recompiler::forBolt() {
  return build({}, /*ForBolt=*/true, "");
}

Expected<Draft> Recompiler::withProfile(const Exported &Profile, bool ForBolt) {
  Words Flags = Profile.Flags;
  Flags.push_back(
      std::string(IsGcc ? "-fauto-profile=" : "-fprofile-sample-use=") +
      ProfilePath);
  return build(Flags, ForBolt, Profile.Bytes);
}

Expected<Draft> Recompiler::build(Words Flags, bool ForBolt,
                                  StringRef Profile) {
  const Words LinkerFlags =
      ForBolt ? Words{"--emit-relocs", "--eh-frame-hdr"} : Words{};
  // BOLT does best with whole functions, and garbles GCC's DWARF 5.
  if (ForBolt && IsGcc)
    append_values(Flags, "-fno-reorder-blocks-and-partition", "-gdwarf-4");
  // Other inlining brings other warnings, which -Werror would make fatal.
  Flags.emplace_back("-w");
  Expected<Variant> Built = Builder.recompile(Units, [&](View &Files) -> Error {
    if (Error Failure = Files.write(ProfilePath, Profile))
      return Failure;
    if (IsGcc)
      return addToGcc(Files, Compiler, Flags, LinkerFlags);
    addToClang(Files, Flags, LinkerFlags);
    return Error::success();
  });
  if (!Built)
    return failure("cannot rebuild {0} with {1}: {2}", Target, join(Flags, " "),
                   toString(Built.takeError()));
  std::string Path = Built->Files.storageOf(Target);
  return Draft{std::make_shared<View>(std::move(Built->Files)),
               std::move(Path)};
}

} // namespace tma
