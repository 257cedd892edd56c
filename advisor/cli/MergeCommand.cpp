#include "advisor/cli/Commands.h"
#include "advisor/cli/Console.h"
#include "advisor/cli/Saving.h"
#include "advisor/project/Files.h"
#include "advisor/report/Names.h"
#include "profiler/binary/ElfImage.h"
#include "profiler/merge/Merger.h"
#include "profiler/profile/ProfileFile.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"

#include <unistd.h>

using namespace llvm;
namespace fs = llvm::sys::fs;

namespace tma {
namespace {

constexpr uint64_t MaxWeight = 1'000'000;

/// Takes "N," off the front, unless that is how a file's name begins.
Expected<uint64_t> takeWeight(StringRef &Input) {
  const auto [Number, Rest] = Input.split(',');
  double Any = 0;
  if (Rest.empty() || fs::exists(Input) || !to_float(Number, Any))
    return 1;
  uint64_t Weight = 0;
  if (!to_integer(Number, Weight, 10) || Weight == 0 || Weight > MaxWeight)
    return failure("{0}: a weight is a whole number from 1 to {1}; to make a "
                   "run count for less, give the others more",
                   Input, MaxWeight);
  Input = Rest;
  return Weight;
}

/// Feeds the inputs to a Merger, one profile at a time.
class Feeder {
public:
  explicit Feeder(const Arguments &Args) : Args(Args) {}

  Expected<Profile> run() {
    for (const std::string &Path : Args.Binaries) {
      const std::unique_ptr<ElfImage> Image = ElfImage::open(Path);
      if (!Image)
        return failure("--binary: {0} is not a program or library", Path);
      Wanted[identityOf({.BuildId = Image->buildId(),
                         .CodeHash = Image->codeHash()})] = canonicalPath(Path);
    }
    for (const std::string &Input : Args.Operands)
      if (Error Failure = addInput(Input, 1, /*IsListed=*/false))
        return Failure;
    Line.show("");
    if (Merged == 0)
      return createStringError(
          OtherBuilds ? "none of the profiles is of the build that --binary "
                        "names; give the very file that ran, or a copy of it"
                      : "there is no profile to merge among the inputs");
    if (OtherBuilds)
      tell(Severity::Note,
           "left out " + counted(OtherBuilds, "profile") + " of other builds");
    return Sum.finish();
  }

private:
  Error addInput(StringRef Input, uint64_t Outer, bool IsListed) {
    uint64_t Weight = 0;
    if (Error Failure = takeWeight(Input).moveInto(Weight))
      return Failure;
    Weight *= Outer;
    if (!IsListed && !fs::exists(Input) && Input.consume_front("@"))
      return addList(Input, Weight);
    return fs::is_directory(Input) ? addDirectory(Input, Weight)
                                   : addProfile(Input, Weight);
  }

  Error addList(StringRef Path, uint64_t Weight) {
    const auto List = MemoryBuffer::getFileOrSTDIN(Path);
    if (!List)
      return failure("cannot read the list {0}: {1}", Path,
                     List.getError().message());
    StringRef Text = (*List)->getBuffer();
    Text.consume_front("\xEF\xBB\xBF");
    for (StringRef Entry : split(Text, '\n'))
      if (Entry.consume_back("\r"); !Entry.empty())
        if (Error Failure = addInput(Entry, Weight, /*IsListed=*/true))
          return Failure;
    return Error::success();
  }

  /// An earlier sum that lies among its own parts would count them twice.
  Error addDirectory(StringRef Directory, uint64_t Weight) {
    if (access(Directory.str().c_str(), R_OK | X_OK) != 0)
      return passOver(failure("cannot read {0}: {1}", Directory,
                              errnoAsErrorCode().message()));
    for (const std::string &Name : namesIn(Directory)) {
      const std::string Path = joinPath(Directory, Name);
      if (fs::get_file_type(Path, /*Follow=*/false) ==
          fs::file_type::directory_file) {
        if (Error Failure = addDirectory(Path, Weight))
          return Failure;
      } else if (looksLikeProfile(Path) && !fs::equivalent(Path, Args.Output)) {
        if (Error Failure = addProfile(Path, Weight))
          return Failure;
      }
    }
    return Error::success();
  }

  Error addProfile(StringRef Path, uint64_t Weight) {
    Line.show("merging " + Path.str());
    Expected<Profile> Part = loadProfile(Path);
    // Skipping a running total would replace it with a part of itself.
    const bool IsOutput = fs::equivalent(Path, Args.Output);
    if (!Part)
      return IsOutput ? Part.takeError() : passOver(Part.takeError());
    if (!adoptBinaries(*Part)) {
      if (IsOutput)
        return failure("{0} is of another build than --binary, and would be "
                       "lost; name another file with -o",
                       Path);
      ++OtherBuilds;
      return Error::success();
    }
    if (Error Failure = Sum.add(std::move(*Part), Weight)) {
      Error Why =
          failure("cannot merge {0}: {1}", Path, toString(std::move(Failure)));
      return IsOutput ? std::move(Why) : passOver(std::move(Why));
    }
    ++Merged;
    return Error::success();
  }

  /// Whether it ran one of the wanted builds. Those get the paths that they
  /// have here, which is where later commands will look for them.
  bool adoptBinaries(Profile &Part) const {
    bool RanOne = Wanted.empty();
    for (Module &M : Part.Modules)
      if (const auto Here = Wanted.find(identityOf(M)); Here != Wanted.end()) {
        M.Path = Here->second;
        RanOne = true;
      }
    return RanOne;
  }

  Error passOver(Error Failure) {
    const std::string Why = toString(std::move(Failure));
    if (!Args.SkipBad)
      return createStringError(Why +
                               "\n--skip-bad merges the rest without it.");
    Line.show("");
    tell(Severity::Warning, Why);
    return Error::success();
  }

  const Arguments &Args;
  /// The paths of the builds to take, by their identities.
  std::map<std::string, std::string> Wanted;
  Merger Sum;
  uint64_t Merged = 0, OtherBuilds = 0;
  ProgressLine Line;
};

} // namespace

Expected<int> mergeCommand(const Arguments &Args) {
  // The output may be an input too: it is replaced once all have been read.
  if (Error Failure = checkProfileOutput(Args.Output, Args.Binaries))
    return Failure;
  Expected<Profile> Sum = Feeder(Args).run();
  if (!Sum)
    return Sum.takeError();
  if (Error Failure = saveAndTell(*Sum, Args))
    return Failure;
  return 0;
}

} // namespace tma
