#include "advisor/optimize/Preflight.h"

#include "advisor/project/Files.h"
#include "advisor/project/discover/BinaryInfo.h"
#include "advisor/verify/rerun/Reprofile.h"
#include "profiler/binary/DebugFile.h"
#include "profiler/collect/Launch.h"
#include "profiler/profile/UserCode.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Program.h"

using namespace llvm;
namespace fs = llvm::sys::fs;

namespace tma {
namespace {

constexpr auto NameIt = "name the program to optimise with --binary";

Expected<std::string> findProgram(const std::string &Name) {
  std::string Found;
  if (!Name.empty())
    if (const ErrorOr<std::string> InPath = sys::findProgramByName(Name))
      Found = *InPath;
  if (!fs::exists(Found))
    return make_error<LaunchError>(
        LaunchError::NotFound,
        "cannot run '" + Name + "': there is no such program" +
            (fs::exists(Name) ? " in PATH; write './" + Name + "'" : ""));
  if (!fs::can_execute(Found))
    return make_error<LaunchError>(LaunchError::CannotRun,
                                   "cannot run '" + Name +
                                       "': it is not an executable file");
  return Found;
}

Error checkContents(const std::string &Name, const OptimizeOptions &Options) {
  const std::unique_ptr<ElfImage> Image = ElfImage::open(Name);
  if (!Image || Image->object().isRelocatableObject())
    return failure("{0} is {1}; {2}", Name,
                   contentsOf(Name).starts_with("#!")
                       ? "a script"
                       : "not a 64-bit ELF program or library",
                   NameIt);
  if (Image->section(".note.bolt_info"))
    return failure("{0} has been through BOLT already; optimise the file that "
                   "the linker made",
                   Name);
  if (!Image->section(".symtab")) {
    if (Options.Binary.empty() && isSystemPath(canonicalPath(Name)))
      return failure(
          "{0} is a stripped, installed program; if it starts yours, "
          "{1}",
          Name, NameIt);
    return failure("{0} is stripped; link it without -s, and strip the "
                   "optimised file with llvm-strip",
                   Name);
  }
  if (Options.Pgo && !hasDwarf(*Image) && !findDebugFile(*Image))
    return failure("{0} has no debug info, which --pgo needs; compile it with "
                   "-g, and do not strip it",
                   Name);
  return Options.Pgo ? Error::success() : checkLinkedForBolt(Name);
}

Error checkDestination(const std::string &Target, const std::string &Output) {
  if (Output.empty() || Output == "-" ||
      (fs::exists(Output) && !fs::is_regular_file(Output)))
    return failure("-o takes the name of a regular file, not '{0}'", Output);
  if (fs::equivalent(Output, Target))
    return failure("-o would overwrite {0}, which the result is checked "
                   "against; name another file",
                   Target);
  // The file is replaced, not written to.
  const std::string Directory = parentOf(canonicalPath(Output));
  if (const std::error_code Failure =
          fs::access(Directory + "/.", fs::AccessMode::Write))
    return failure("cannot write {0}: {1}; name another file with -o", Output,
                   Failure.message());
  return Error::success();
}

} // namespace

Error checkLinkedForBolt(StringRef Binary) {
  const std::unique_ptr<ElfImage> Image = ElfImage::open(Binary);
  if (!Image || !Image->section(".rela.text"))
    return failure("{0} has no relocations, so BOLT cannot move its functions; "
                   "link it with -Wl,--emit-relocs, or use --pgo, which does",
                   Binary);
  // GCC's -static has the program register its unwind tables, which stay the
  // old ones. A training run that throws nothing would not show that.
  if (Image->section(".eh_frame") && !Image->section(".eh_frame_hdr"))
    return failure(
        "{0} has no .eh_frame_hdr, so after BOLT any exception would "
        "abort it; link it with -Wl,--eh-frame-hdr",
        Binary);
  return Error::success();
}

Expected<std::string> checkTarget(const OptimizeOptions &Options) {
  Expected<std::string> Program = findProgram(Options.Command.front());
  if (!Program)
    return Program;
  const std::string Name = Options.Binary.empty() ? *Program : Options.Binary;
  const std::string Target = canonicalPath(Name);
  if (Error Failure = checkContents(Name, Options))
    return Failure;
  if (Error Failure = checkDestination(Target, Options.Output))
    return Failure;

  const BinaryInfo Linked = readLinkage(Target).value_or(BinaryInfo{});
  if (Options.Pgo && !Linked.IsLibrary &&
      none_of(Options.Command, [&](const std::string &Word) {
        return namesProgram(Word, canonicalPath("."), Target);
      }))
    return failure(
        "--pgo must put its own builds in the place of {0}; have {1} "
        "take the program as an argument, and give it there",
        Name, Options.Command.front());
  if (StringRef(Linked.SearchPath).contains("ORIGIN") &&
      parentOf(canonicalPath(Options.Output)) != parentOf(Target))
    Options.Warn(formatv("{0} finds libraries relative to its own directory, "
                         "so {1} may run only once it takes that place",
                         Name, Options.Output)
                     .str());
  return Target;
}

} // namespace tma
