// A build runs hundreds of compilers, which know nothing of each other. What
// they share is an ancestor, so the first to speak leaves a file in its name.
#include "clang-plugin/host/News.h"

#include "advisor/store/Store.h"

#include "llvm/ADT/StringSet.h"
#include "llvm/Support/Regex.h"

#include <fcntl.h>
#include <unistd.h>

using namespace llvm;

namespace tma {
namespace {

/// The id and the start time of the outermost build tool that led straight to
/// this process; empty if there is none.
std::string enclosingBuild() {
  // The kernel keeps 15 characters of a name.
  const Regex Tool(
      "^(g?make|ninja.*|samu|scons|xargs|clang.*|run-clang-tidy.?)$");
  const Regex GoBetween("^((ba|da)?sh|cmake|s?ccache|libtool)$");
  // In /proc/PID/stat, counted from the field after the name.
  constexpr size_t Parent = 1, StartTime = 19;
  std::string Build;
  for (std::string Id = std::to_string(getppid());;) {
    const auto Stat = MemoryBuffer::getFileAsStream("/proc/" + Id + "/stat");
    const auto [Name, Rest] =
        (Stat ? (*Stat)->getBuffer() : "").split('(').second.rsplit(") ");
    const auto Fields = to_vector(split(Rest, ' '));
    if (Fields.size() <= StartTime)
      return Build;
    if (Tool.match(Name))
      Build = Id + " " + Fields[StartTime].str();
    else if (!GoBetween.match(Name))
      return Build;
    Id = Fields[Parent];
  }
}

} // namespace

bool isNews(StringRef Topic) {
  constexpr auto Kind = "said-";
  static StringSet<> Said;
  if (!Said.insert(Topic).second)
    return false;
  const std::string Build = enclosingBuild();
  if (Build.empty())
    return true;
  const std::string Mark = cacheEntry(Kind, Build + " " + Topic.str());
  if (sys::fs::exists(Mark))
    return false;
  if (!prepareCache(Kind))
    return true;
  const int File = open(Mark.c_str(), O_CREAT | O_EXCL | O_WRONLY, 0600);
  return File < 0 ? errno != EEXIST : close(File) == 0;
}

} // namespace tma
