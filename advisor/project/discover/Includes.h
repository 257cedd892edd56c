// Which headers a unit includes, and from where, going by the text of its
// #include lines. Conditions are ignored, so it finds too many, not too few.
#pragma once

#include "advisor/project/discover/CommandLine.h"

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/StringMap.h"

#include <map>
#include <set>

namespace tma {

struct Inclusion {
  std::string Name;
  bool Quoted = false;
};

/// Reads each file once.
class IncludeScanner {
public:
  IncludeScanner() = default;
  /// \p Overrides are texts that stand in for files on disk.
  explicit IncludeScanner(const std::map<std::string, std::string> &Overrides);

  /// Given a header that is on no search path and the file that asks for it,
  /// adds a flag that finds it, if it can.
  using Rescue = llvm::function_ref<void(const Inclusion &, llvm::StringRef)>;

  /// The main file, and all that it includes outside the system's directories.
  std::set<std::string> filesOf(const CompileCommand &Command,
                                Rescue OnMissing = nullptr);

private:
  const std::vector<Inclusion> &inclusionsIn(const std::string &File);
  const std::string &existing(const std::string &Path);

  llvm::StringMap<std::vector<Inclusion>> Inclusions;
  llvm::StringMap<std::string> Existing;
};

/// The files below a directory, by name. A huge tree is cut short.
class FileIndex {
public:
  explicit FileIndex(std::string Top) : Top(std::move(Top)) {}

  /// The file whose path ends in \p Tail that is closest to \p Near.
  std::optional<std::string> find(llvm::StringRef Tail, llvm::StringRef Near);
  /// Sorted.
  std::vector<std::string> files();

private:
  void build();

  std::string Top;
  std::optional<llvm::StringMap<std::vector<std::string>>> ByName;
};

/// What precedes \p Tail in \p Path, if that is how it ends.
std::optional<std::string> directoryBefore(llvm::StringRef Path,
                                           llvm::StringRef Tail);

} // namespace tma
