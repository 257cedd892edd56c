// Addresses and lines move from build to build, and so do symbols: a function
// that gains a parameter is mangled anew, a lambda is numbered anew, and GCC
// names an inlined static function otherwise than its out-of-line copy. What
// stays is the plain name, so functions are first grouped by that. Within a
// group, they are told apart by their file and their order in it. Where that
// order is in doubt they are added up, which is coarse but never wrong.
//
// Samples are charged by their inline stacks, so it does not matter what was
// inlined. The exception is an accessor, which a report charges to its caller
// only where it was inlined. Here it goes to its caller in both builds.
#include "advisor/diff/Matching.h"

#include "advisor/analyze/Charger.h"
#include "advisor/report/Names.h"
#include "profiler/profile/Slices.h"
#include "profiler/profile/UserCode.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace tma {
namespace {

/// Out of line, the braces around its one statement have code as well.
constexpr unsigned AccessorLines = 3;
/// Of a group's samples. One build may well have no sample of such a member.
constexpr double Negligible = 0.02;

/// A plain name, and the name of the file without its folders.
using Key = std::pair<std::string, std::string>;

/// One symbol, or several that are taken for one function.
struct Member : FunctionSamples {
  unsigned FirstLine = UINT_MAX, LastLine = 0;
  std::map<unsigned, double> Lines;

  void absorb(const Member &Other) {
    if (Other.Samples > Samples)
      Where = Other.Where;
    Samples += Other.Samples;
    FirstLine = std::min(FirstLine, Other.FirstLine);
    LastLine = std::max(LastLine, Other.LastLine);
    for (const auto &[Address, Fraction] : Other.Code)
      Code[Address] += Fraction;
    for (const auto &[Line, Count] : Other.Lines)
      Lines[Line] += Count;
  }

  FunctionSamples finish() {
    if (!Lines.empty())
      Where.Line = max_element(Lines, less_second())->first;
    return std::move(*this);
  }
};
using Members = std::vector<Member>;

/// One of the two profiles.
class Build {
public:
  explicit Build(const Profile &P) : P(P), Slices(slicesOf(P)) {}

  /// Adds those that a report would mostly charge to their callers.
  void addAccessors(std::set<Key> &Into) {
    const Charger Charges(P);
    std::map<Key, double> Balance;
    for (const Slice &S : Slices)
      if (const Instruction *Code = P.instructionAt(S.Code)) {
        const StringRef Charged = Charges.charge(S.Code).Function;
        for (const Frame &F : make_filter_range(Code->Frames, isUsers())) {
          const bool IsCharged = symbolOf(F.Function) == Charged;
          Balance[keyOf(F)] += IsCharged ? -S.Samples : S.Samples;
          if (IsCharged)
            break;
        }
      }
    for (const auto &[Name, Samples] : Balance)
      if (Samples > 0)
        Into.insert(Name);
  }

  /// One build may have met only one line of a long function.
  void dropLongOnes(std::set<Key> &Accessors) {
    std::map<std::pair<uint32_t, uint32_t>, std::set<unsigned>> Lines;
    for (const Module &M : P.Modules)
      for (const Instruction &Code : make_second_range(M.Instructions))
        for (const Frame &F : make_filter_range(Code.Frames, isUsers()))
          if (std::set<unsigned> &Seen = Lines[{F.Function, F.File}];
              F.Line != 0 && Seen.insert(F.Line).second &&
              *Seen.rbegin() - *Seen.begin() >= AccessorLines)
            Accessors.erase(keyOf(F));
  }

  std::map<Key, Members> groups(const std::set<Key> &Accessors) {
    std::map<Key, std::map<Whereabouts, Member>> Symbols;
    for (const Slice &S : Slices) {
      if (S.Samples <= 0)
        continue;
      const auto [At, F] = ownerOf(S, Accessors);
      const uint32_t Function = F ? F->Function : holderOf(P.instructionAt(At));
      const Whereabouts Where = {symbolOf(Function).str(),
                                 F ? P.Files[F->File].Path : "", 0,
                                 P.Modules[At.Module].Path};
      const Key Name = {
          plainName(Function),
          sys::path::filename(F ? Where.File : Where.Module).str()};
      Member Part{{Where, S.Samples, {{S.Code, S.Fraction}}}};
      if (F && F->Line != 0) {
        Part.FirstLine = Part.LastLine = F->Line;
        Part.Lines[F->Line] = S.Samples;
      }
      Symbols[Name][Where].absorb(Part);
    }
    std::map<Key, Members> Groups;
    for (auto &[Name, Found] : Symbols)
      append_range(Groups[Name], make_second_range(Found));
    return Groups;
  }

private:
  std::function<bool(const Frame &)> isUsers() const {
    return [this](const Frame &F) {
      return F.File != NoIndex && !isSystemPath(P.Files[F.File].Path);
    };
  }

  StringRef symbolOf(uint32_t Function) const {
    return Function == NoIndex ? "" : withoutCloneSuffix(P.Functions[Function]);
  }

  const std::string &plainName(uint32_t Function) {
    const auto [Known, IsNew] = PlainNames.try_emplace(Function);
    if (IsNew)
      Known->second = shortName(symbolOf(Function));
    return Known->second;
  }

  Key keyOf(const Frame &F) {
    return {plainName(F.Function),
            sys::path::filename(P.Files[F.File].Path).str()};
  }

  /// The innermost frame of the user's that is no accessor, if there is one.
  std::pair<CodeAddress, const Frame *>
  ownerOf(const Slice &S, const std::set<Key> &Accessors) {
    std::pair<CodeAddress, const Frame *> Owner = {S.Code, nullptr};
    for (StackNode Node{S.Code, S.Caller};; Node = P.Stacks[Node.Caller]) {
      if (const Instruction *Code = P.instructionAt(Node.Code);
          Code && !isSystemPath(P.Modules[Node.Code.Module].Path))
        for (const Frame &F : make_filter_range(Code->Frames, isUsers())) {
          Owner = {Node.Code, &F};
          if (!Accessors.contains(keyOf(F)))
            return Owner;
        }
      if (Node.Caller == NoIndex)
        return Owner;
    }
  }

  const Profile &P;
  const std::vector<Slice> Slices;
  std::map<uint32_t, std::string> PlainNames;
};

Member sumOf(const Members &All) {
  Member Sum;
  for (const Member &M : All)
    Sum.absorb(M);
  return Sum;
}

/// In the order of the source. Symbols that share lines are one function, as
/// the instances of a template are.
Members distinct(Members All) {
  const double Least = sumOf(All).Samples * Negligible;
  std::ranges::sort(All, {}, [](const Member &M) {
    return std::tie(M.Where.File, M.FirstLine);
  });
  Members Kept;
  for (const Member &M : All) {
    Member *Last = Kept.empty() ? nullptr : &Kept.back();
    if (Last && (std::min(M.Samples, Last->Samples) < Least ||
                 (M.Where.File == Last->Where.File &&
                  (M.Lines.empty() || M.FirstLine <= Last->LastLine))))
      Last->absorb(M);
    else
      Kept.push_back(M);
  }
  return Kept;
}

/// The functions of one name, in both builds.
using Group = std::array<Members, 2>;

/// If a name is in one file of the earlier build and only in another of the
/// later, the function has moved, or one build lacks debug info.
void followMoves(std::map<Key, Group> &Groups) {
  std::map<StringRef, std::array<SmallVector<Group *, 1>, 2>> Lonely;
  for (auto &[Name, G] : Groups)
    if (!Name.first.empty() && (G[0].empty() || G[1].empty()))
      Lonely[Name.first][G[0].empty()].push_back(&G);
  for (auto &[Old, New] : make_second_range(Lonely))
    if (Old.size() == 1 && New.size() == 1)
      std::swap((*Old[0])[0], (*New[0])[0]);
}

} // namespace

std::vector<FunctionPair> matchFunctions(const Profile &Before,
                                         const Profile &After) {
  Build Builds[] = {Build(Before), Build(After)};
  std::set<Key> Accessors;
  for (Build &B : Builds)
    B.addAccessors(Accessors);
  for (Build &B : Builds)
    B.dropLongOnes(Accessors);

  std::map<Key, Group> Groups;
  for (auto [Side, B] : enumerate(Builds))
    for (auto &[Name, Found] : B.groups(Accessors))
      Groups[Name][Side] = distinct(std::move(Found));
  followMoves(Groups);

  std::vector<FunctionPair> Pairs;
  for (auto &[Old, New] : make_second_range(Groups))
    if (Old.size() != New.size())
      Pairs.push_back({sumOf(Old).finish(), sumOf(New).finish()});
    else
      for (auto [Earlier, Later] : zip(Old, New))
        Pairs.push_back({Earlier.finish(), Later.finish()});
  return Pairs;
}

} // namespace tma
