// Most files of a build are cold, and must cost next to nothing, however large
// the profile. So the first compile to read a profile leaves the list of its
// hot files in the user's cache, and the others read only that.
#include "clang-plugin/host/Consult.h"

#include "advisor/store/Store.h"
#include "clang-plugin/host/Isolation.h"
#include "clang-plugin/host/News.h"
#include "profiler/profile/ReplaceFile.h"
#include "profiler/profile/Wire.h"
#include "rules/advice/Locations.h"

#include <dlfcn.h>

using namespace llvm;

namespace tma {

/// Sends all members of a type, which both ends know alike, in their order.
#define TMA_SEND(Type, ...)                                                    \
  template <> struct wire::Schema<Type> {                                      \
    static void fields(auto &Value, auto Field) {                              \
      auto &[__VA_ARGS__] = Value;                                             \
      uint64_t Number = 0;                                                     \
      [&](auto &...Members) { (Field(++Number, Members), ...); }(__VA_ARGS__); \
    }                                                                          \
  }
TMA_SEND(SourcePosition, File, Line, Column);
TMA_SEND(Note, Where, Length, Message);
TMA_SEND(Edit, File, Offset, Length, Text);
TMA_SEND(Warning, Rule, Headline, Notes, FixIts);
TMA_SEND(HotFiles, Files);
TMA_SEND(Answer, Warnings, Remarks, Hot);

namespace {

constexpr std::chrono::minutes TimeLimit{5};
constexpr auto OffSwitch = "TMA_DISABLE";
constexpr auto HotLists = "hot-";

template <typename T> std::string encode(const T &Value) {
  wire::Writer Bytes;
  Bytes.message(Value);
  return std::move(Bytes.Out);
}

/// Empty if the profile is not there.
std::string hotListOf(StringRef Profile) {
  sys::fs::file_status File;
  if (sys::fs::status(Profile, File))
    return "";
  return cacheEntry(
      HotLists,
      formatv("{0} {1} {2} {3}", File.getUniqueID().getDevice(),
              File.getUniqueID().getFile(), File.getSize(),
              File.getLastModificationTime().time_since_epoch().count())
          .str());
}

bool isKnownToBeCold(const SourceFile &Main, StringRef HotList) {
  const auto Bytes = MemoryBuffer::getFile(HotList);
  HotFiles Hot;
  return Bytes && wire::Reader::message((*Bytes)->getBuffer(), Hot) &&
         none_of(Hot.Files,
                 [&](auto &Recorded) { return mayBeSameFile(Recorded, Main); });
}

Answer askEngine(const Question &Q) {
  Expected<std::string> Bytes = inIsolation(
      [&] {
        // The engine parses other units, and Clang gives each to the plugin.
        setenv(OffSwitch, "1", /*overwrite=*/1);
        Expected<const Engine *> Loaded = loadEngine();
        return encode(Loaded
                          ? (*Loaded)->Ask(Q)
                          : Answer{.Remarks = {toString(Loaded.takeError())}});
      },
      TimeLimit);
  Answer A;
  if (Bytes)
    wire::Reader::message(*Bytes, A);
  else
    A.Remarks.push_back(formatv("no advice for {0}: its analysis {1}; try "
                                "`tma-advise report`",
                                Q.Main.Path, toString(Bytes.takeError())));
  return A;
}

} // namespace

Expected<const Engine *> loadEngine() {
  // The name may be relative, and the working directory may change later.
  static const std::string Path = [] {
    Dl_info Self;
    SmallString<128> Real;
    dladdr(HotLists, &Self);
    std::ignore = sys::fs::real_path(Self.dli_fname, Real);
    return (sys::path::parent_path(Real) + "/libTmaEngine.so").str();
  }();
  if (void *Library = dlopen(Path.c_str(), RTLD_LAZY))
    if (const void *Found = dlsym(Library, "TmaEngine"))
      return static_cast<const Engine *>(Found);
  return createStringError(formatv("cannot load the rules: {0}; keep the "
                                   "libraries of one installation together",
                                   dlerror()));
}

Answer consult(clang::ASTContext &AST, StringRef Profile, const Options &Opts) {
  if (!StringRef(std::getenv(OffSwitch)).empty())
    return {};
  const clang::SourceManager &SM = AST.getSourceManager();
  const SourceFile Main{pathOf(SM.getMainFileID(), SM),
                        hashSource(SM.getBufferData(SM.getMainFileID()))};
  // A configure script may take any output for a failure of its test.
  if (sys::path::stem(Main.Path) == "conftest" ||
      !sys::fs::is_regular_file(Main.Path))
    return {};
  Expected<std::string> Path = profileFor(Main.Path, Profile);
  if (!Path) {
    const std::string Why = toString(Path.takeError());
    if (!isNews(Why))
      return {};
    return {.Remarks = {formatv("no advice for {0}: {1}",
                                sys::path::filename(Main.Path), Why)}};
  }

  const std::string HotList = hotListOf(*Path);
  if (isKnownToBeCold(Main, HotList))
    return {};
  Answer A = askEngine({AST, Main, *Path, Opts});
  if (A.Hot && !HotList.empty() && !sys::fs::exists(HotList) &&
      prepareCache(HotLists))
    std::ignore = replaceFile(HotList, encode(*A.Hot));
  erase_if(A.Remarks, std::not_fn(isNews));
  return A;
}

} // namespace tma
