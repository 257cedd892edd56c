#include "advisor/project/discover/Includes.h"

#include "advisor/project/Files.h"
#include "profiler/profile/UserCode.h"

#include <deque>

namespace fs = llvm::sys::fs;

namespace tma {
namespace {

constexpr size_t MaxIndexedEntries = 50000;

std::optional<Inclusion> inclusionOn(llvm::StringRef Line) {
  const auto Take = [&](llvm::StringRef Token) {
    Line = Line.ltrim();
    return Line.consume_front(Token);
  };
  Take("\uFEFF");
  if (!Take("#") || !(Take("include_next") || Take("include")))
    return std::nullopt;
  if (Take("\""))
    return Inclusion{Line.split('"').first.str(), true};
  if (Take("<"))
    return Inclusion{Line.split('>').first.str(), false};
  return std::nullopt;
}

std::vector<Inclusion> inclusionsOf(llvm::StringRef Text) {
  std::vector<Inclusion> All;
  for (const llvm::StringRef Line : llvm::split(Text, '\n'))
    if (std::optional<Inclusion> Found = inclusionOn(Line))
      All.push_back(std::move(*Found));
  return All;
}

size_t sharedPrefix(llvm::StringRef A, llvm::StringRef B) {
  return std::ranges::mismatch(A, B).in1 - A.begin();
}

} // namespace

IncludeScanner::IncludeScanner(
    const std::map<std::string, std::string> &Overrides) {
  for (const auto &[File, Text] : Overrides)
    Inclusions[File] = inclusionsOf(Text);
}

const std::vector<Inclusion> &
IncludeScanner::inclusionsIn(const std::string &File) {
  const auto [Entry, IsNew] = Inclusions.try_emplace(File);
  if (IsNew)
    Entry->second = inclusionsOf(contentsOf(File));
  return Entry->second;
}

/// The canonical path; empty if there is no such file.
const std::string &IncludeScanner::existing(const std::string &Path) {
  const auto [Entry, IsNew] = Existing.try_emplace(Path);
  if (IsNew && fs::is_regular_file(Path))
    Entry->second = canonicalPath(Path);
  return Entry->second;
}

std::set<std::string> IncludeScanner::filesOf(const CompileCommand &Command,
                                              Rescue OnMissing) {
  std::vector<Flag> Flags = flagsIn(Command.Flags);
  const auto Find = [&](const Inclusion &Header, llvm::StringRef Beside) {
    std::string Found =
        Header.Quoted ? existing(joinPath(Beside, Header.Name)) : "";
    for (const Flag &F : Flags)
      if (Found.empty() && F.isIncludeDirectory())
        Found = existing(
            joinPath(joinPath(Command.Directory, F.Value), Header.Name));
    return Found;
  };

  std::vector<std::string> Pending = {Command.File};
  for (const Flag &F : Flags)
    if (F.isForcedInclude())
      Pending.push_back(Find({F.Value.str(), true}, Command.Directory));
  std::set<std::string> Files;
  while (!Pending.empty()) {
    const std::string File = std::move(Pending.back());
    Pending.pop_back();
    if (File.empty() || isSystemPath(File) || !Files.insert(File).second)
      continue;
    for (const Inclusion &Header : inclusionsIn(File)) {
      if (OnMissing && Find(Header, parentOf(File)).empty()) {
        OnMissing(Header, File);
        Flags = flagsIn(Command.Flags);
      }
      Pending.push_back(Find(Header, parentOf(File)));
    }
  }
  return Files;
}

void FileIndex::build() {
  ByName.emplace();
  size_t Entries = 0;
  for (std::deque Pending = {Top}; !Pending.empty(); Pending.pop_front()) {
    std::error_code Failed;
    for (fs::directory_iterator Entry(Pending.front(), Failed, false), End;
         !Failed && Entry != End; Entry.increment(Failed)) {
      if (++Entries > MaxIndexedEntries)
        return;
      const llvm::StringRef Name = llvm::sys::path::filename(Entry->path());
      if (Entry->type() != fs::file_type::directory_file)
        (*ByName)[Name].push_back(Entry->path());
      else if (!Name.starts_with('.') || Name == ".deps")
        Pending.push_back(Entry->path());
    }
  }
}

std::optional<std::string> FileIndex::find(llvm::StringRef Tail,
                                           llvm::StringRef Near) {
  if (!ByName)
    build();
  std::optional<std::string> Best;
  for (const std::string &Path :
       ByName->lookup(llvm::sys::path::filename(Tail)))
    if (directoryBefore(Path, Tail) &&
        (!Best || sharedPrefix(Path, Near) > sharedPrefix(*Best, Near)))
      Best = Path;
  return Best;
}

std::vector<std::string> FileIndex::files() {
  if (!ByName)
    build();
  std::vector<std::string> All;
  for (const auto &[Name, Paths] : *ByName)
    llvm::append_range(All, Paths);
  llvm::sort(All);
  return All;
}

std::optional<std::string> directoryBefore(llvm::StringRef Path,
                                           llvm::StringRef Tail) {
  if (Path == Tail)
    return ".";
  if (Path.consume_back(Tail) && Path.consume_back("/"))
    return Path.str();
  return std::nullopt;
}

} // namespace tma
