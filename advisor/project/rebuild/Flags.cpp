// There is no one way to give a build more flags: a makefile may override
// CFLAGS, CMake would have to configure again, and a script may do anything.
// But every build ends in a compiler's driver, and both drivers can be told to
// add flags to whatever they are asked: Clang by an environment variable, and
// GCC by a `specs` file in its own directory, which here exists only in the
// view. That also reaches a compiler behind ccache, libtool or mpicc.
#include "advisor/project/Flags.h"

#include "advisor/project/Files.h"
#include "advisor/project/discover/Elf.h"
#include "advisor/project/discover/GuessCommand.h"
#include "advisor/project/rebuild/Step.h"

#include "llvm/DebugInfo/DWARF/DWARFCompileUnit.h"
#include "llvm/DebugInfo/DWARF/DWARFDebugAbbrev.h"

using namespace llvm;

namespace tma {
namespace {

Expected<std::string> ask(View &Files, const std::string &Gcc,
                          const std::string &Question) {
  Expected<Transcript> Ran =
      runCaptured(Files, {{Gcc, Question}, "/", /*Environment=*/{"LC_ALL=C"}});
  if (!Ran)
    return Ran.takeError();
  if (Ran->Ended.ExitStatus != 0)
    return failure("`{0} {1}` failed", Gcc, Question);
  return Ran->Output;
}

/// Clang describes the calls that a function makes only if it optimises.
bool lacksCallSites(const UnitInfo &Unit) {
  const DebugInfo Info = openDebugInfo(Unit.Binary);
  DWARFUnit *Compiled =
      Info.Context && Unit.Offset
          ? Info.Context->getCompileUnitForOffset(*Unit.Offset)
          : nullptr;
  if (!Compiled || Compiled->getVersion() < 5)
    return false;
  const auto *Shapes =
      Compiled->getNonSkeletonUnitDIE().getDwarfUnit()->getAbbreviations();
  const auto Has = [&](dwarf::Attribute Name) {
    return Shapes && any_of(*Shapes, [&](const auto &Shape) {
             return Shape.findAttributeIndex(Name).has_value();
           });
  };
  return Has(dwarf::DW_AT_frame_base) && !Has(dwarf::DW_AT_call_all_calls);
}

bool recordsFlags(const UnitInfo &Unit) {
  return StringRef(Unit.Producer).contains(" -g");
}

} // namespace

bool isUnoptimised(const UnitInfo &Unit) {
  const StringRef Level = StringRef(Unit.Producer).rsplit(" -O").second;
  if (recordsFlags(Unit))
    return Level.empty() || Level.starts_with("0");
  return StringRef(Unit.Producer).contains("clang version") &&
         lacksCallSites(Unit);
}

Words flagsAsBuilt(const Project &P, const CompileCommand &Command) {
  const UnitInfo *Unit = P.unitOf(Command.File);
  if (!Unit)
    return {};
  if (!gccVersionOf(*Unit).empty())
    return recordsFlags(*Unit) ? recordedFlags(*Unit)
           : Command.Known     ? Command.Flags
                               : Words{};
  Words Flags = Command.Flags;
  if (isUnoptimised(*Unit))
    Flags.emplace_back("-O0");
  return Flags;
}

std::string pathOfCompiler(const CompileCommand &Command) {
  return StringRef(Command.Compiler).contains('/')
             ? joinPath(Command.Directory, Command.Compiler)
             : Command.Compiler;
}

void addToClang(View &Files, Words Flags, const Words &LinkerFlags) {
  Flags.emplace_back("-Qunused-arguments");
  for (const std::string &Flag : LinkerFlags)
    Flags.push_back("-Wl," + Flag);
  // '#' has it say nothing, and '+' appends a flag.
  const char *Earlier = std::getenv("CCC_OVERRIDE_OPTIONS");
  Files.define(formatv("CCC_OVERRIDE_OPTIONS=#{0} +{1}",
                       StringRef(Earlier).ltrim('#'), join(Flags, " +")));
}

Error addToGcc(View &Files, const std::string &Gcc, const Words &Flags,
               const Words &LinkerFlags) {
  std::string Directories;
  if (Error Failure =
          ask(Files, Gcc, "-print-search-dirs").moveInto(Directories))
    return Failure;
  const std::string Path = canonicalPath(
      StringRef(Directories).split("install: ").second.split('\n').first,
      "specs");
  // The file takes the place of the built-in specs, so it must repeat them.
  std::string Specs = contentsOf(Path);
  if (Specs.empty())
    if (Error Failure = ask(Files, Gcc, "-dumpspecs").moveInto(Specs))
      return Failure;
  return Files.write(Path,
                     formatv("{0}\n\n*self_spec:\n+ {1}\n\n*link:\n+ {2}\n\n",
                             StringRef(Specs).rtrim(), join(Flags, " "),
                             join(LinkerFlags, " "))
                         .str());
}

} // namespace tma
