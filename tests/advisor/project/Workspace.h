#pragma once

#include "advisor/project/Files.h"
#include "advisor/project/Project.h"
#include "advisor/project/View.h"
#include "advisor/project/view/ScratchDirectory.h"

#include <gmock/gmock.h>

namespace tma {

/// The value, or a failed test with the error's message.
template <typename T> T must(llvm::Expected<T> Result) {
  if (!Result)
    throw std::runtime_error(llvm::toString(Result.takeError()));
  return std::move(*Result);
}

/// The message, or a note that there was no error.
template <typename T> std::string errorOf(llvm::Expected<T> Result) {
  return Result ? "(no error)" : llvm::toString(Result.takeError());
}

/// A user's directory, with a space in its name.
class Workspace : public testing::Test {
protected:
  Workspace();

  /// Makes a subdirectory the one that the other members work in.
  void enter(llvm::StringRef Name);
  std::string path(llvm::StringRef Name) const { return joinPath(Root, Name); }
  void write(llvm::StringRef Name, llvm::StringRef Contents) const;

  /// The stdout and stderr of a shell script, which must succeed.
  std::string shell(llvm::StringRef Script) const;
  /// The same in a view, whether it succeeds or not.
  std::string shell(View &Files, llvm::StringRef Script) const;

  Project discover(llvm::StringRef Binary = "app") const {
    return must(Project::discover(path(Binary)));
  }

  /// The name, mode, size, times and checksum of everything in the workspace.
  std::string snapshot() const;

  std::unique_ptr<ScratchDirectory> Scratch = must(ScratchDirectory::create());
  std::string Root;
};

inline constexpr const char *Compilers[] = {"CC=gcc CXX=g++",
                                            "CC=clang-22 CXX=clang++-22"};

template <typename Fixture>
class WithCompiler : public Fixture,
                     public testing::WithParamInterface<const char *> {
protected:
  /// In the script, $CC and $CXX are the compilers.
  void build(const std::string &Script) const {
    this->shell(std::string("export ") + GetParam() + "; " + Script);
  }
};

} // namespace tma
