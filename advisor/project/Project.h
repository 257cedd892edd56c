// How the user's program is built, learnt by reading files. Nothing that is
// found in a binary or a build tree is run.
#pragma once

#include "advisor/project/CompileCommand.h"
#include "profiler/profile/Profile.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"

#include <map>
#include <memory>
#include <string>
#include <vector>

namespace tma {

/// Texts that stand in for files on disk, by absolute path.
using FileContents = std::map<std::string, std::string>;

struct BinaryInfo;
struct BuildTree;
struct UnitInfo;

/// Copies are cheap and share what was learnt. All members are thread-safe.
/// Paths are absolute, without dots or symbolic links.
class Project {
public:
  /// The project behind the modules of \p P. \p BuildDirectory is the user's
  /// `-p`; only a bad one is an error.
  static llvm::Expected<Project> discover(const Profile &P,
                                          llvm::StringRef BuildDirectory = "");
  /// The same for executables and shared libraries, the main one first.
  static llvm::Expected<Project> discover(llvm::ArrayRef<std::string> Binaries,
                                          llvm::StringRef BuildDirectory = "");

  /// The top of the repository or of the sources, else the working directory.
  const std::string &root() const;

  /// Where a file or directory that the debug info names is now. It differs if
  /// the tree has moved, or was built with -ffile-prefix-map.
  std::string locate(llvm::StringRef RecordedPath) const;

  /// Whether a file may be edited: it is not the system's, a third party's,
  /// fetched by the build, or generated.
  bool isOwn(llvm::StringRef File) const;

  /// How the unit with this main file was compiled for the binaries.
  llvm::Expected<CompileCommand> commandFor(llvm::StringRef MainFile) const;

  /// Has commandFor() give a guess that was checked and corrected from now on.
  void remember(const CompileCommand &Checked) const;
  /// Remembers the guesses that an earlier discovery of this project checked.
  /// A source that was saved since can no longer be held against the binary.
  void rememberFrom(const Project &Earlier) const;

  /// The main files of the units that are or include \p File, also those of
  /// other targets where the build tree names them.
  std::vector<std::string>
  unitsIncluding(llvm::StringRef File,
                 const FileContents &Overrides = {}) const;

  /// The binaries that this project builds, the main one first.
  llvm::ArrayRef<BinaryInfo> binaries() const;
  const BuildTree &buildTree() const;
  /// What the debug info says of a unit; null if it is in none of the binaries.
  const UnitInfo *unitOf(llvm::StringRef MainFile) const;
  /// Where each directory that has moved since the build is now.
  std::map<std::string, std::string> moves() const;

private:
  struct State;
  explicit Project(std::shared_ptr<State> Shared) : Shared(std::move(Shared)) {}
  std::shared_ptr<State> Shared;
};

/// The root of the project that holds a directory, for when there is no binary
/// to start from: the top of its repository, else the directory itself.
std::string projectRootAround(llvm::StringRef Directory);

} // namespace tma
