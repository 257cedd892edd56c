// A directory in which a test writes, builds and runs programs.
#pragma once

#include "llvm/Support/Error.h"
#include "llvm/Support/FileSystem.h"

#include <filesystem>
#include <fstream>
#include <gmock/gmock.h>

namespace tma {

class Scratch : public testing::Test {
protected:
  Scratch() {
    llvm::SmallString<128> Made;
    EXPECT_FALSE(llvm::sys::fs::createUniqueDirectory("tma test", Made));
    Root = std::filesystem::canonical(Made.str().str());
  }
  ~Scratch() override { std::filesystem::remove_all(Root); }

  std::string path(const std::string &Name) const { return Root / Name; }

  void write(const std::string &Name, const std::string &Contents) const {
    std::filesystem::create_directories((Root / Name).parent_path());
    std::filesystem::remove(Root / Name);
    std::ofstream(Root / Name) << Contents;
  }

  std::string read(const std::string &Name) const {
    std::ifstream In(Root / Name);
    return {std::istreambuf_iterator<char>(In), {}};
  }

  /// $TESTS is tests/profiler in the checkout.
  void shell(const std::string &Script) const {
    const std::string Command = "set -e; TESTS=$PWD/tests/profiler; cd '" +
                                Root.string() + "'; " + Script;
    // NOLINTNEXTLINE(bugprone-command-processor)
    if (std::system(Command.c_str()) != 0)
      throw std::runtime_error("failed: " + Script);
  }

  template <typename T> static T orThrow(llvm::Expected<T> Result) {
    if (!Result)
      throw std::runtime_error(toString(Result.takeError()));
    return std::move(*Result);
  }

  std::filesystem::path Root;
};

} // namespace tma
