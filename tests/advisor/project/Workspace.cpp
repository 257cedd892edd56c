#include "tests/advisor/project/Workspace.h"

#include "llvm/Support/Program.h"

#include <filesystem>
#include <fstream>
#include <sys/mman.h>

namespace tma {

Workspace::Workspace() : Root(Scratch->path()) { enter("user/my project"); }

void Workspace::enter(llvm::StringRef Name) {
  Root = path(Name);
  std::filesystem::create_directories(Root);
}

void Workspace::write(llvm::StringRef Name, llvm::StringRef Contents) const {
  std::filesystem::create_directories(parentOf(path(Name)));
  std::ofstream(path(Name)) << std::string_view(Contents);
}

std::string Workspace::shell(llvm::StringRef Script) const {
  const std::string Log = joinPath(Scratch->path(), "log");
  std::filesystem::remove(Log);
  const int Status = llvm::sys::ExecuteAndWait(
      "/bin/sh", {"sh", "-ec", "cd \"$1\"; " + Script.str(), "sh", Root},
      std::nullopt, {llvm::StringRef(), Log, Log});
  if (Status != 0)
    throw std::runtime_error(Script.str() + " failed:\n" + contentsOf(Log));
  return contentsOf(Log);
}

std::string Workspace::shell(View &Files, llvm::StringRef Script) const {
  const int Log = memfd_create("log", MFD_CLOEXEC);
  must(Files.run({.Arguments = {"sh", "-ec", Script.str()},
                  .Directory = Root,
                  .Streams = {-1, Log, Log}}));
  const std::string Output = contentsOf("/proc/self/fd/" + std::to_string(Log));
  close(Log);
  return Output;
}

std::string Workspace::snapshot() const {
  return shell("cd '" + Scratch->path() +
               "/user'; find . -printf '%p %M %n %s %T@ %C@\\n' | sort;"
               "find . -type f -exec cksum {} + | sort");
}

} // namespace tma
