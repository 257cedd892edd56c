// Walks a profile by the lists of fields that store it, so a new member is
// checked with no more code unless it has a rule of its own.
#include "profiler/profile/Validity.h"

#include "profiler/profile/Wire.h"

#include "llvm/ADT/STLExtras.h"

#include <cmath>

using namespace llvm;

namespace tma {
namespace {

bool isIndex(uint32_t Index, size_t Count) {
  return Index == NoIndex || Index < Count;
}

/// A stored enumeration must say where it ends.
constexpr Basis last(Basis) { return Basis::Counted; }
constexpr Bucket last(Bucket) { return Bucket(BucketCount - 1); }
constexpr EventRole last(EventRole) { return EventRole::Operation; }
constexpr Exit last(Exit) { return Exit::Return; }
constexpr HugePages last(HugePages) { return HugePages::Always; }
constexpr auto last(KernelEntry::Cause) { return KernelEntry::Cause::Child; }
constexpr auto last(AccessPattern::Shape) {
  return AccessPattern::Shape::Scattered;
}

class Checker {
public:
  explicit Checker(const Profile &P) : P(P) {}

  template <typename T> bool accepts(const T &Value) const {
    if constexpr (std::is_enum_v<T>) {
      return Value >= T{} && Value <= last(Value);
    } else if constexpr (std::is_floating_point_v<T>) {
      return std::isfinite(Value);
    } else if constexpr (std::is_integral_v<T> ||
                         std::is_same_v<T, std::string>) {
      return true;
    } else if constexpr (std::ranges::range<T>) {
      return all_of(Value,
                    [this](const auto &Part) { return this->accepts(Part); });
    } else if constexpr (requires { Value.has_value(); }) {
      return !Value || accepts(*Value);
    } else {
      bool Valid = keepsItsRule(Value);
      wire::Schema<T>::fields(Value, [&](uint64_t, const auto &Member) {
        Valid = Valid && accepts(Member);
      });
      return Valid;
    }
  }

private:
  bool keepsItsRule(const auto &) const { return true; }
  bool keepsItsRule(const CodeAddress &Code) const {
    return isIndex(Code.Module, P.Modules.size());
  }
  bool keepsItsRule(const Frame &F) const {
    return isIndex(F.Function, P.Functions.size()) &&
           isIndex(F.File, P.Files.size());
  }
  bool keepsItsRule(const Unit &U) const {
    return isIndex(U.File, P.Files.size());
  }
  bool keepsItsRule(const AccessPattern &A) const {
    return A.BytesUsedPerLine <= CacheLineBytes;
  }
  bool keepsItsRule(const Run &R) const {
    return std::min({R.WallSeconds, R.UserSeconds, R.SystemSeconds}) >= 0;
  }
  // Parents and callers come first, which rules out cycles.
  bool keepsItsRule(const Module &M) const {
    for (const auto &[Index, Loop] : enumerate(M.Loops))
      if (!isIndex(Loop.Parent, Index))
        return false;
    return all_of(make_second_range(M.Instructions), [&](const Instruction &I) {
      return isIndex(I.Unit, P.Units.size()) && isIndex(I.Loop, M.Loops.size());
    });
  }
  bool keepsItsRule(const Profile &) const {
    return all_of(enumerate(P.Stacks), [](const auto &Node) {
      return isIndex(Node.value().Caller, Node.index());
    });
  }

  const Profile &P;
};

} // namespace

bool isValid(const Profile &P) { return Checker(P).accepts(P); }

} // namespace tma
