#include "advisor/cli/Recording.h"

#include "advisor/cli/Console.h"
#include "advisor/store/Store.h"
#include "profiler/profile/ProfileFile.h"

using namespace llvm;

namespace tma {
namespace {

Expected<std::string> keepAt(StringRef Root, const Profile &P) {
  Expected<Store> S = Store::create(Root);
  if (!S)
    return S.takeError();
  std::string Path = S->newProfilePath();
  if (Error Failure = storeProfile(P, Path))
    return Failure;
  S->associate(workingDirectory());
  return Path;
}

} // namespace

Expected<Profile> recordProgram(const Arguments &Args) {
  return record(
      {.Program = {.Command = Args.Operands}, .Source = Args.Evidence});
}

Expected<std::string> keepProfile(const Profile &P, const Project &Proj) {
  Expected<std::string> Path = keepAt(Proj.root(), P);
  if (Path)
    return Path;
  if (auto Here = expectedToOptional(keepAt(workingDirectory(), P))) {
    consumeError(Path.takeError());
    return *Here;
  }
  return createStringError(
      "the profile was not kept: " + toString(Path.takeError()) +
      "; `tma-advise record -o FILE` writes it elsewhere");
}

} // namespace tma
