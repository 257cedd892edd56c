#include "advisor/project/Rebuild.h"

#include "advisor/project/Files.h"
#include "advisor/project/Flags.h"
#include "advisor/project/discover/BuildTree.h"
#include "advisor/project/discover/GuessCommand.h"
#include "advisor/project/rebuild/Builder.h"
#include "advisor/project/rebuild/MachineCode.h"
#include "advisor/project/rebuild/Step.h"
#include "profiler/profile/UserCode.h"

namespace tma {

struct Rebuilder::State {
  /// Notes the user's other programs that a check ran. Returns whether there
  /// is a new one that the edits affect.
  bool notePrograms(llvm::ArrayRef<std::string> Executed,
                    const FileContents &Edits) {
    bool FoundNew = false;
    for (const std::string &Program : Executed) {
      if (isSystemPath(Program) || !Seen.insert(Program).second ||
          !readLinkage(Program))
        continue;
      if (Main.project().buildTree().Targets.contains(Program)) {
        Targets.push_back(Program);
        FoundNew |= !Edits.empty();
      } else if (const Project Other =
                     llvm::cantFail(Project::discover(Program));
                 !Other.binaries().empty()) {
        FoundNew |= Others.emplace_back(Other, nullptr).isAffectedBy(Edits);
      }
    }
    return FoundNew;
  }

  llvm::Error updatePrograms(View &Files, const FileContents &Edits) {
    if (Edits.empty())
      return llvm::Error::success();
    if (const Method Build = byTargets(Main.project().buildTree(), Targets))
      if (llvm::Error Failed = Build(Files, {}))
        return Failed;
    for (Builder &Other : Others)
      if (Other.isAffectedBy(Edits))
        if (llvm::Error Failed = Other.update(Files, Edits))
          return Failed;
    return llvm::Error::success();
  }

  Builder Main;
  std::string Directory;
  std::set<std::string> Seen;
  /// The programs that checks run: those that the build tree has a target for,
  /// and the rest.
  std::vector<std::string> Targets;
  std::vector<Builder> Others;
};

Rebuilder::Rebuilder(std::unique_ptr<State> Impl) : Impl(std::move(Impl)) {}
Rebuilder::Rebuilder(Rebuilder &&) noexcept = default;
Rebuilder::~Rebuilder() = default;

llvm::Expected<Rebuilder> Rebuilder::create(const Project &P,
                                            llvm::StringRef Directory,
                                            llvm::StringRef BuildCommand) {
  if (P.binaries().empty())
    return failure("cannot rebuild a program whose sources are unknown; build "
                   "it with -g, and run from within its source tree");
  const std::vector<std::string> Binaries = pathsOfBinaries(P);
  for (const std::string &Binary : Binaries)
    if (!llvm::sys::fs::exists(Binary))
      return failure("{0} is gone; build it, and run tma-advise again", Binary);
  return Rebuilder(std::make_unique<State>(
      State{Builder(P, BuildCommand.empty()
                           ? nullptr
                           : byCommand(BuildCommand.str(), Directory.str())),
            Directory.str(),
            {Binaries.begin(), Binaries.end()}}));
}

llvm::Expected<Variant> Rebuilder::baseline(llvm::ArrayRef<std::string> Files) {
  return Impl->Main.baseline(Files);
}

bool Rebuilder::reproducesBinaries() const {
  return Impl->Main.reproducesBinaries();
}

llvm::Expected<Variant> Rebuilder::rebuild(const FileContents &Edits) {
  return Impl->Main.rebuild(Edits);
}

llvm::Expected<Variant>
Rebuilder::recompile(llvm::ArrayRef<std::string> Units,
                     llvm::function_ref<llvm::Error(View &)> Prepare) {
  return Impl->Main.recompile(Units, Prepare);
}

llvm::Expected<Variant> Rebuilder::withFlags(const Words &Flags) {
  const Project &P = Impl->Main.project();
  Words Units;
  std::set<std::string> Gccs;
  for (const BinaryInfo &Binary : P.binaries())
    for (const UnitInfo &Unit : Binary.Units) {
      llvm::Expected<CompileCommand> Command = P.commandFor(Unit.Main.Path);
      if (!Command)
        return Command.takeError();
      Units.push_back(Unit.Main.Path);
      if (!gccVersionOf(Unit).empty())
        Gccs.insert(pathOfCompiler(*Command));
      // A precompiled header must be made again too, with the same flags.
      for (const Flag &F : flagsIn(Command->Flags))
        if (const std::string Path = canonicalPath(Command->Directory, F.Value);
            (F.Name == "-include" || F.Name == "-Xclang") &&
            llvm::sys::path::extension(Path).starts_with(".h") &&
            llvm::sys::fs::exists(Path))
          Units.push_back(Path);
    }
  return recompile(Units, [&](View &Files) -> llvm::Error {
    addToClang(Files, Flags);
    for (const std::string &Gcc : Gccs)
      if (llvm::Error Failed = addToGcc(Files, Gcc, Flags))
        return Failed;
    return llvm::Error::success();
  });
}

// Only running a check tells which programs it runs. When it meets one that
// lacks the edits, it starts over.
llvm::Expected<CheckResult>
Rebuilder::check(const Variant &V, llvm::StringRef Command,
                 std::optional<std::chrono::duration<double>> Timeout) {
  llvm::Expected<View> Files = V.Files.branch();
  if (!Files)
    return Files.takeError();
  if (llvm::Error Failed = Impl->updatePrograms(*Files, V.Edits))
    return Failed;
  llvm::Expected<CheckResult> Ran =
      checkAsItIs(*Files, Command, Impl->Directory, Timeout);
  if (Ran && Impl->notePrograms(Ran->Executed, V.Edits))
    return check(V, Command, Timeout);
  return Ran;
}

llvm::Expected<CheckResult>
checkAsItIs(View &Files, llvm::StringRef Command, const std::string &Directory,
            std::optional<std::chrono::duration<double>> Timeout) {
  llvm::Expected<Transcript> Ran =
      runCaptured(Files, {.Arguments = {"/bin/sh", "-c", Command.str()},
                          .Directory = Directory,
                          .Timeout = Timeout});
  if (!Ran)
    return Ran.takeError();
  return CheckResult{Ran->Ended.ExitStatus == 0, std::move(Ran->Output),
                     std::move(Ran->Ended.Executed)};
}

bool sameMachineCode(const Variant &A, const Variant &B) {
  return llvm::all_of(A.Binaries, [&](const std::string &Binary) {
    return loadTheSame(A.Files.storageOf(Binary), B.Files.storageOf(Binary));
  });
}

} // namespace tma
