// A function may be named as any report shows it: by its short name or the end
// of that, its signature, its symbol, or a line of it. FILE:NAME and
// MODULE:NAME choose among functions of one name.
#include "advisor/annotate/Annotator.h"
#include "advisor/report/Names.h"
#include "advisor/report/Terminal.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace tma {
namespace {

using Function = CostMap::Function;
using Functions = std::vector<const Function *>;

constexpr size_t MaxListed = 8;

class Finder {
public:
  Finder(const CostMap &Costs, StringRef Directory)
      : P(Costs.profile()), Directory(Directory) {
    for (const Function &F : Costs.functions())
      if (F.Module != NoIndex)
        All.push_back(&F);
    std::ranges::stable_sort(All, std::greater(), [](const Function *F) {
      return std::pair(F->Total.Share, F->EntrySeconds);
    });
  }

  Expected<Functions> find(StringRef Asked) const {
    if (All.empty())
      return createStringError("this profile has no samples of code; record a "
                               "longer run, or import a `perf record -g`");
    const Functions Found = matching(Asked);
    if (Found.empty())
      return unknown(Asked);
    if (areOne(Found))
      return Found;
    return createStringError(
        formatv("'{0}' names {1} functions; give --annotate one of these:{2}",
                Asked, Found.size(), listOf(Found)));
  }

private:
  template <typename Test> Functions select(Test Holds) const {
    Functions Chosen;
    copy_if(All, std::back_inserter(Chosen),
            [&](const Function *F) { return Holds(*F); });
    return Chosen;
  }

  bool endsIn(StringRef Path, StringRef End) const {
    SmallString<128> Absolute(End);
    sys::path::make_absolute(Directory, Absolute);
    sys::path::remove_dots(Absolute, /*remove_dot_dot=*/true);
    return Path == End || Path == Absolute || Path.ends_with("/" + End.str());
  }

  /// On any line, if \p Line is 0.
  bool hasCodeAt(const Function &F, StringRef File, unsigned Line = 0) const {
    return any_of(make_first_range(F.Lines), [&](CostMap::Position At) {
      return At != CostMap::Nowhere && (Line == 0 || At.second == Line) &&
             endsIn(P.Files[At.first].Path, File);
    });
  }

  bool isIn(const Function &F, StringRef Place) const {
    return Place.empty() || endsIn(P.Modules[F.Module].Path, Place) ||
           hasCodeAt(F, Place);
  }

  /// The first and the last line of its own file that the profile knows.
  static std::pair<unsigned, unsigned> spanOf(const Function &F) {
    if (F.Lines.lower_bound({F.File, 0}) == F.Lines.upper_bound({F.File, ~0U}))
      return {};
    return {F.Lines.lower_bound({F.File, 0})->first.second,
            std::prev(F.Lines.upper_bound({F.File, ~0U}))->first.second};
  }

  /// Instances of one template, or a static function inlined and not.
  static bool isSameText(const Function &A, const Function &B) {
    return &A == &B ||
           (A.File != NoIndex && A.File == B.File && A.Name == B.Name &&
            spanOf(A).first <= spanOf(B).second &&
            spanOf(B).first <= spanOf(A).second);
  }

  static bool areOne(ArrayRef<const Function *> Some) {
    return all_of(Some, [&](auto *F) { return isSameText(*F, *Some.front()); });
  }

  Functions named(StringRef Name, StringRef Place) const {
    const StringRef Symbol =
        Name.contains(':') ? Name : withoutCloneSuffix(Name);
    const Functions Exact = select([&](const Function &F) {
      return (F.Name == Name || F.Symbol == Symbol ||
              (Name.contains('(') && demangle(F.Symbol) == Name)) &&
             isIn(F, Place);
    });
    return !Exact.empty() ? Exact : select([&](const Function &F) {
      return StringRef(F.Name).ends_with("::" + Name.str()) && isIn(F, Place);
    });
  }

  /// A lambda shares its lines with the function around it; the hottest wins.
  Functions atLine(StringRef File, unsigned Line) const {
    Functions Found =
        select([&](const Function &F) { return hasCodeAt(F, File, Line); });
    if (Found.empty())
      Found = select([&](const Function &F) {
        return F.File != NoIndex && isIn(F, File) && spanOf(F).first <= Line &&
               Line <= spanOf(F).second;
      });
    const Function *Hottest = Found.empty() ? nullptr : Found.front();
    erase_if(Found, [&](const Function *F) {
      return F->File == Hottest->File && !isSameText(*F, *Hottest);
    });
    return Found;
  }

  Functions matching(StringRef Asked) const {
    if (Asked.empty())
      return {};
    if (Functions Found = named(Asked, ""); !Found.empty())
      return Found;
    auto [Place, Rest] = Asked.split(':');
    if (unsigned Line = 0; !Rest.consumeInteger(10, Line) && Line > 0)
      return atLine(Place, Line);
    return Rest.empty() ? Functions() : named(Rest, Place);
  }

  /// The shortest way to name it and no other.
  std::string handleOf(const Function &F) const {
    const auto Hottest = std::ranges::max_element(F.Lines, {}, [&](auto &Line) {
      return std::pair(Line.first.first == F.File, Line.second.Total.Share);
    });
    const std::string Place =
        pathFrom(Directory, F.File == NoIndex ? P.Modules[F.Module].Path
                                              : P.Files[F.File].Path);
    for (const std::string &Handle :
         {F.Name, Place + ":" + utostr(Hottest->first.second),
          Place + ":" + F.Name})
      if (const Functions Found = matching(Handle);
          is_contained(Found, &F) && areOne(Found))
        return Handle;
    return Place + ":" + F.Symbol.str();
  }

  std::string listOf(ArrayRef<const Function *> Some) const {
    std::vector<std::string> Handles;
    size_t Width = 0;
    for (const Function *F : Some.take_front(MaxListed))
      Width = std::max(Width,
                       Handles.emplace_back(shellLine({handleOf(*F)})).size());
    std::string List;
    for (const auto &[Handle, F] : zip(Handles, Some)) {
      List += formatv("\n{0,6:P1}  {1}", F->Total.Share, Handle);
      if (const std::string Signature = demangle(F->Symbol);
          Signature != Handle)
        List += std::string(Width - Handle.size() + 2, ' ') +
                clipped(Signature, DefaultColumns);
    }
    if (Some.size() > MaxListed)
      List += formatv("\n        and {0} more", Some.size() - MaxListed);
    return List;
  }

  Error unknown(StringRef Asked) const {
    const unsigned Typos = 1 + Asked.size() / 5;
    Functions Near = select([&](const Function &F) {
      const StringRef Name = F.Name;
      const StringRef Base = Name.substr(Name.rfind(':') + 1);
      return Name.contains_insensitive(Asked) ||
             any_of(std::array{Name, Base}, [&](StringRef Each) {
               return Each.edit_distance_insensitive(Asked, true, Typos) <=
                      Typos;
             });
    });
    const bool HasNear = !Near.empty() && !Asked.empty();
    if (!HasNear) {
      Near =
          select([](const Function &F) { return F.Own + F.EntrySeconds > 0; });
      std::ranges::stable_sort(Near, std::greater(), &Function::Own);
      Near.resize(std::min(Near.size(), MaxListed));
    }
    return createStringError(
        formatv("no sample of this profile is in '{0}'; {1}:{2}", Asked,
                HasNear ? "these have similar names"
                        : "these are the hottest functions",
                listOf(Near)));
  }

  const Profile &P;
  const StringRef Directory;
  /// Hottest first.
  Functions All;
};

} // namespace

Expected<Functions> findFunction(const CostMap &Costs, StringRef Asked,
                                 StringRef Directory) {
  return Finder(Costs, Directory).find(Asked);
}

} // namespace tma
