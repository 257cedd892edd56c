// The `.tma` directory at a project's root: the latest profiles, and what was
// found in them. What it holds ends up as edits and commands, so only the
// user's own is ever read.
#pragma once

#include "llvm/Support/Error.h"

#include <optional>
#include <string>

namespace tma {

class Store {
public:
  /// The one at \p Root, which is made if need be.
  static llvm::Expected<Store> create(llvm::StringRef Root);
  /// The one at \p Root, if there is one and it is the user's.
  static std::optional<Store> open(llvm::StringRef Root);

  const std::string &directory() const { return Directory; }

  /// A path for one more profile. The oldest ones make room for it, but not
  /// those of the other ranks of a parallel job.
  std::string newProfilePath() const;

  std::string findingsPath(uint64_t Key) const;
  /// Makes room for one more file of findings.
  void pruneFindings() const;

  /// Lets newestProfile() find this store from a directory outside the project,
  /// such as a build tree.
  void associate(llvm::StringRef WorkingDirectory) const;

private:
  explicit Store(std::string Directory) : Directory(std::move(Directory)) {}
  std::string Directory;
};

/// Where the user's cache keeps what is of one \p Kind about \p Key. Empty if
/// the user has no home.
std::string cacheEntry(llvm::StringRef Kind, llvm::StringRef Key);
/// Makes room for one more entry of a kind. False if there can be none.
bool prepareCache(llvm::StringRef Kind);

/// This machine's name, as a part of a file's name.
std::string hostName();

/// Of the nearest store at or above a directory, and of the one associated with
/// it. The error says how to get a profile.
llvm::Expected<std::string> newestProfile(llvm::StringRef WorkingDirectory);

constexpr auto ProfileVariable = "TMA_PROFILE";

/// The profile that speaks for a source file, in every host but the command
/// line. That is \p Given, else $TMA_PROFILE, else the newest in the nearest
/// store above the file. The first two name a profile, a store or a directory
/// that has one. The error says how to get a profile.
llvm::Expected<std::string> profileFor(llvm::StringRef SourceFile,
                                       llvm::StringRef Given = "");

} // namespace tma
