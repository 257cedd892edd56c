#include "profiler/export/Tools.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Program.h"

using namespace llvm;

namespace tma {
namespace {

std::string textOf(const Twine &Path) {
  const auto File = MemoryBuffer::getFile(Path);
  return File ? (*File)->getBuffer().str() : "";
}

/// The first line that reports an error, or else the last one.
StringRef complaintIn(StringRef Log) {
  StringRef Last;
  for (const StringRef Line : split(Log.trim(), '\n')) {
    if (Line.contains_insensitive("error"))
      return Line;
    Last = Line;
  }
  return Last;
}

} // namespace

Expected<std::string> findLlvmTool(StringRef Name) {
  for (const std::string &Candidate :
       {formatv("{0}-{1}", Name, LLVM_VERSION_MAJOR).str(),
        (TMA_LLVM_TOOLS "/" + Name).str(), Name.str()})
    if (const auto Found = sys::findProgramByName(Candidate);
        Found && sys::fs::can_execute(*Found))
      return *Found;
  return createStringError(formatv(
      "{0} is not installed; on Debian and Ubuntu it is in the package {1}-{2}",
      Name, Name.contains("bolt") ? "bolt" : "llvm", LLVM_VERSION_MAJOR));
}

Expected<std::string> convert(const Conversion &How, StringRef Input) {
  Expected<std::string> Tool = findLlvmTool(How.Tool);
  if (!Tool)
    return Tool.takeError();
  const auto NoRoom = [](StringRef Why) {
    return createStringError("cannot write a temporary file (" + Why +
                             "); set TMPDIR to a directory with room");
  };
  SmallString<128> Folder;
  if (const auto Failure = sys::fs::createUniqueDirectory("tma-export", Folder))
    return NoRoom(Failure.message());
  const scope_exit Remove(
      [&] { std::ignore = sys::fs::remove_directories(Folder); });
  const std::string In = (Folder + "/in").str(), Out = (Folder + "/out").str(),
                    Log = (Folder + "/log").str();
  if (const auto Failure = sys::writeFileWithEncoding(In, Input))
    return NoRoom(Failure.message());

  const std::string From = How.InputOption.str() + In,
                    To = How.OutputOption.str() + Out;
  SmallVector<StringRef> Words = {*Tool, From, To};
  append_range(Words, How.Arguments);
  std::string Death;
  if (sys::ExecuteAndWait(*Tool, Words, std::nullopt, {"", Log, Log},
                          /*SecondsToWait=*/0, /*MemoryLimit=*/0, &Death) != 0)
    return createStringError(
        formatv("{0} failed: {1}", *Tool,
                Death.empty() ? complaintIn(textOf(Log)).str() : Death));
  return textOf(Out);
}

} // namespace tma
