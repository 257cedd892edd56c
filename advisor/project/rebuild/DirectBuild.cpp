// The method for a program that has no build system: compile each unit that the
// debug info names, and link as the dynamic section suggests. The objects of
// units that no edit affects are compiled once and kept.
#include "advisor/project/Files.h"
#include "advisor/project/Parse.h"
#include "advisor/project/discover/BinaryInfo.h"
#include "advisor/project/rebuild/Method.h"
#include "advisor/project/rebuild/Step.h"

#include "llvm/Support/Regex.h"
#include "llvm/Support/ThreadPool.h"

namespace tma {
namespace {

/// Those that the compiler's driver adds by itself, given the compile flags.
bool isImplied(llvm::StringRef Library) {
  static const llvm::Regex Name(
      "^(ld-linux|lib(c|c\\+\\+|c\\+\\+abi|gcc_s|gomp|"
      "omp|m|mvec|stdc\\+\\+|unwind|(a|l|t|ub)san)\\.)");
  return Name.match(Library);
}

Words linkFlags(const BinaryInfo &Binary, llvm::ArrayRef<BinaryInfo> All) {
  Words Flags;
  if (Binary.IsLibrary)
    Flags = {"-shared"};
  else if (Binary.IsStatic)
    Flags = {Binary.IsPositionIndependent ? "-static-pie" : "-static"};
  else if (!Binary.IsPositionIndependent)
    Flags = {"-no-pie"};
  const auto ToLinker = [&](const std::string &Word) {
    llvm::append_values(Flags, "-Xlinker", Word);
  };
  if (!Binary.Linker.empty())
    Flags.push_back("-fuse-ld=" + Binary.Linker);
  if (!Binary.Soname.empty())
    ToLinker("-soname=" + Binary.Soname);
  if (!Binary.SearchPath.empty())
    ToLinker("-rpath=" + Binary.SearchPath);
  if (Binary.RpathTagOffset)
    ToLinker("--disable-new-dtags");

  for (const std::string &Directory : Binary.libraryDirectories())
    Flags.push_back("-L" + Directory);
  for (const BinaryInfo &Other : All)
    if (Other.IsLibrary)
      Flags.push_back("-L" + parentOf(Other.Path));
  if (Binary.IsStatic &&
      llvm::none_of(Binary.Units, std::mem_fn(&UnitInfo::IsCxx)))
    Flags.emplace_back("-lm");
  bool BringsMath = false;
  for (const std::string &Library : Binary.Needed) {
    BringsMath |= llvm::StringRef(Library).contains("c++.so");
    if (Library == "libm.so.6" && !BringsMath)
      Flags.emplace_back("-lm");
    else if (!isImplied(Library))
      Flags.push_back(llvm::is_contained(Library, '/') ? Library
                                                       : "-l:" + Library);
  }
  return Flags;
}

class DirectBuild {
public:
  DirectBuild(Project P, Words Flags)
      : P(std::move(P)), Added(std::move(Flags)) {}

  llvm::Error build(View &Files, const std::set<std::string> &Affected) {
    if (!Pristine) {
      llvm::Expected<View> Created = View::create();
      if (!Created)
        return Created.takeError();
      Pristine = std::move(*Created);
    }
    for (const BinaryInfo &Binary : llvm::reverse(P.binaries()))
      if (llvm::any_of(Binary.Units, [&](const UnitInfo &Unit) {
            return Affected.contains(Unit.Main.Path);
          }))
        if (llvm::Error Failed = buildBinary(Binary, Files, Affected))
          return Failed;
    return llvm::Error::success();
  }

private:
  struct Job {
    const UnitInfo *Unit = nullptr;
    std::string Object;
    Words Compiler;
    std::string Directory;
    std::string Failure;
  };

  llvm::Error buildBinary(const BinaryInfo &Binary, View &Files,
                          const std::set<std::string> &Affected) {
    std::vector<Job> Jobs;
    // ThinLTO lists a unit again wherever it is inlined.
    std::set<std::string> Listed;
    for (const UnitInfo &Unit : Binary.Units)
      if (Listed.insert(Unit.Main.Path).second)
        Jobs.push_back(
            {&Unit, llvm::formatv("{0}.tma-{1}.o", Binary.Path, Jobs.size())});
    llvm::DefaultThreadPool Pool;
    for (Job &J : Jobs)
      Pool.async([&] {
        J.Failure = llvm::toString(compile(
            J, Affected.contains(J.Unit->Main.Path) ? Files : *Pristine));
      });
    Pool.wait();

    const Job *Model = &Jobs.front();
    for (const Job &J : Jobs) {
      if (!J.Failure.empty())
        return llvm::createStringError(J.Failure);
      if (J.Unit->IsCxx && !Model->Unit->IsCxx)
        Model = &J;
    }
    Words Link;
    for (const Flag &F : flagsIn(Model->Compiler))
      if (F.Name != "-x")
        F.appendTo(Link);
    llvm::append_values(Link, "-o", Binary.Path);
    for (const Job &J : Jobs)
      Link.push_back(J.Object);
    llvm::append_range(Link, linkFlags(Binary, P.binaries()));
    return runStep(Files, Link, Model->Directory);
  }

  /// Fills in the job. Its object is then named so that any view can read it.
  llvm::Error compile(Job &J, View &Files) const {
    llvm::Expected<CompileCommand> Guess = P.commandFor(J.Unit->Main.Path);
    if (!Guess)
      return Guess.takeError();
    const CompileCommand Command = checkedCommand(P, std::move(*Guess));
    J.Directory = Command.Directory;
    J.Compiler = {Command.Compiler};
    llvm::append_range(J.Compiler, Command.Flags);
    if (!Command.Known)
      llvm::copy_if(Added, std::back_inserter(J.Compiler),
                    [&](llvm::StringRef F) {
                      return J.Unit->IsCxx || !F.contains("++");
                    });

    Words Line = J.Compiler;
    llvm::append_values(Line, "-c", Command.Spelling, "-o", J.Object);
    const bool IsKept = &Files == &*Pristine &&
                        llvm::sys::fs::exists(Files.storageOf(J.Object));
    if (llvm::Error Failed =
            IsKept ? llvm::Error::success() : runStep(Files, Line, J.Directory))
      return Failed;
    J.Object = Files.storageOf(J.Object);
    return llvm::Error::success();
  }

  Project P;
  Words Added;
  /// Where the objects of unchanged units are.
  std::optional<View> Pristine;
};

} // namespace

Method byCompiler(const Project &P, const Words &Flags) {
  return std::bind_front(&DirectBuild::build,
                         std::make_shared<DirectBuild>(P, Flags));
}

} // namespace tma
