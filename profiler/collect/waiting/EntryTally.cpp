#include "profiler/collect/waiting/EntryTally.h"

#include "profiler/profile/UserCode.h"

#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace tma {
namespace {

/// Recursion makes endlessly many stacks, and only their inner frames matter.
constexpr size_t Capacity = 5000;
constexpr size_t MaxFrames = 48;
constexpr size_t FramesWhenFull = 8;

constexpr size_t MaxLines = 50;

void mergeInto(KernelEntry &Sum, const KernelEntry &More) {
  Sum.Seconds += More.Seconds;
  Sum.Count += More.Count;
  if (Sum.File != More.File)
    Sum.File.clear();
}

bool isLarger(const KernelEntry &A, const KernelEntry &B) {
  return std::tie(A.Seconds, A.Count) > std::tie(B.Seconds, B.Count);
}

/// Drops the frames within the user's innermost, and returns that.
Frame cutToUserLine(const Profile &P, std::vector<CodeAddress> &Stack) {
  for (auto At = Stack.begin(); At != Stack.end(); ++At) {
    const Instruction *Code = P.instructionAt(*At);
    if (!Code || isSystemPath(P.Modules[At->Module].Path))
      continue;
    if (const Frame *Line = userFrame(P, *Code)) {
      Stack.erase(Stack.begin(), At);
      return *Line;
    }
  }
  return {};
}

} // namespace

bool EntryTally::add(const KernelEntry &Entry) {
  KernelEntry Kept = Entry;
  Kept.Stack.resize(std::min(Entry.Stack.size(), Entries.size() < Capacity
                                                     ? MaxFrames
                                                     : FramesWhenFull));
  const auto [Known, IsNew] =
      Entries.try_emplace({Kept.Why, Kept.Call, Kept.Stack}, Kept);
  if (!IsNew)
    mergeInto(Known->second, Kept);
  return IsNew;
}

double EntryTally::seconds() const {
  double Sum = 0;
  for (const KernelEntry &Entry : make_second_range(Entries))
    Sum += Entry.Seconds;
  return Sum;
}

std::vector<KernelEntry> EntryTally::byLine(const Profile &P,
                                            double Scale) const {
  // In order, so that each line keeps its most frequent callers.
  auto All = to_vector(make_second_range(Entries));
  stable_sort(All, isLarger);
  std::map<std::tuple<KernelEntry::Cause, std::string, uint32_t, uint32_t>,
           size_t>
      Places;
  std::vector<KernelEntry> Lines;
  for (KernelEntry &Entry : All) {
    Entry.Seconds *= Scale;
    const Frame Line = cutToUserLine(P, Entry.Stack);
    const auto [Place, IsNew] = Places.try_emplace(
        {Entry.Why, Entry.Call, Line.File, Line.Line}, Lines.size());
    if (IsNew)
      Lines.push_back(std::move(Entry));
    else
      mergeInto(Lines[Place->second], Entry);
  }
  stable_sort(Lines, isLarger);
  Lines.resize(std::min(Lines.size(), MaxLines));
  return Lines;
}

} // namespace tma
