#include "advisor/optimize/Bolt.h"

#include "advisor/project/Files.h"
#include "advisor/project/discover/Elf.h"
#include "advisor/project/rebuild/Step.h"
#include "profiler/binary/DebugFile.h"
#include "profiler/export/Tools.h"

#include "llvm/Config/llvm-config.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"

using namespace llvm;

namespace tma {
namespace {

constexpr auto ProfilePath = "/tma-advise/bolt.fdata";
constexpr auto OutputPath = "/tma-advise/bolted";

uint64_t codeBytesOf(const Draft &D) {
  const std::unique_ptr<ElfImage> Image = ElfImage::open(D.Path);
  const auto Text = Image ? Image->section(".text") : std::nullopt;
  return Text ? Text->getSize() : 0;
}

/// BOLT 22 drops a file that a DWARF 5 line table lists twice, as GCC's do, but
/// does not renumber the references to those after it.
bool hasLostSourceFiles(const Draft &Input, const Draft &Output) {
  const DebugInfo Old = openDebugInfo(Input.Path),
                  New = openDebugInfo(Output.Path);
  if (!Old.Context || !New.Context)
    return false;
  const auto FilesOf = [](DWARFUnit &Unit) {
    std::vector<StringRef> Names;
    if (const auto *Table = Unit.getContext().getLineTableForUnit(&Unit))
      for (const auto &File : Table->Prologue.FileNames)
        Names.push_back(sys::path::filename(dwarf::toStringRef(File.Name)));
    return Names;
  };
  for (const auto &[Before, After] :
       zip(Old.Context->compile_units(), New.Context->compile_units()))
    if (Before->getVersion() >= 5 && FilesOf(*Before) != FilesOf(*After))
      return true;
  return false;
}

Expected<Draft> attempt(const Words &Command, const Draft &Input,
                        const Exported &Profile, bool KeepDebugInfo) {
  Expected<View> Files = View::create();
  if (!Files)
    return Files.takeError();
  if (Error Failure = Files->write(ProfilePath, Profile.Bytes))
    return Failure;
  Words Line = {Command.front(), Input.Path, "-o",
                OutputPath,      "-data",    ProfilePath};
  append_range(Line, Profile.Flags);
  if (KeepDebugInfo)
    Line.emplace_back("-update-debug-sections");
  // Padding to huge pages would make a small program many times as large.
  if (codeBytesOf(Input) < HugePageBytes && Command.size() == 1)
    Line.emplace_back("-no-huge-pages");
  // The last of an option counts.
  append_range(Line, drop_begin(Command));
  if (Error Failure = runStep(*Files, Line, canonicalPath(".")))
    return Failure;
  std::string Made = Files->storageOf(OutputPath);
  if (!ElfImage::open(Made))
    return failure("`{0}` wrote no binary", Command.front());
  return Draft{std::make_shared<View>(std::move(*Files)), std::move(Made)};
}

} // namespace

Expected<Bolt> Bolt::find(StringRef Command) {
  const std::vector<Words> Given = splitShell(Command);
  Words Line = Given.empty() ? Words() : Given.front();
  if (Line.empty() || Line.front().starts_with('-')) {
    Expected<std::string> Installed = findLlvmTool("llvm-bolt");
    if (!Installed)
      return Installed.takeError();
    Line.insert(Line.begin(), *Installed);
  } else if (const auto Found = sys::findProgramByName(Line.front());
             !Found || !sys::fs::can_execute(*Found)) {
    return failure("--bolt: there is no program {0}; Debian has llvm-bolt in "
                   "the package bolt-{1}",
                   Line.front(), LLVM_VERSION_MAJOR);
  }
  return Bolt(std::move(Line));
}

Expected<Draft> Bolt::run(const Draft &Input, const Exported &Profile,
                          function_ref<void(StringRef)> Warn) const {
  const std::unique_ptr<ElfImage> Image = ElfImage::open(Input.Path);
  const bool HasDebugInfo = Image && hasDwarf(*Image);
  Expected<Draft> Made = attempt(Command, Input, Profile, HasDebugInfo);
  if (Made && HasDebugInfo && hasLostSourceFiles(Input, *Made))
    Warn("BOLT has mixed up the names of source files in the debug info, as it "
         "does with GCC's DWARF 5; compile with -gdwarf-4");
  if (Made || !HasDebugInfo)
    return Made;
  // BOLT's rewriter of DWARF knows fewer forms than compilers write.
  const std::string Why = toString(Made.takeError());
  Expected<Draft> Bare = attempt(Command, Input, Profile, false);
  if (Bare)
    Warn("BOLT's output has no debug info, since it could not be kept: " + Why);
  return Bare;
}

} // namespace tma
