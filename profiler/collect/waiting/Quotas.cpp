#include "profiler/collect/waiting/Quotas.h"

#include "profiler/collect/process/ProcFs.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace tma {
namespace {

bool namesCpu(StringRef Controllers) {
  return is_contained(split(Controllers, ','), "cpu");
}

/// A space, for one, is written \040.
std::string unescape(StringRef Field) {
  std::string Path;
  while (!Field.empty()) {
    uint8_t Byte = Field.front();
    const bool IsEscape =
        Byte == '\\' && !Field.substr(1, 3).getAsInteger(8, Byte);
    Path += static_cast<char>(Byte);
    Field = Field.substr(IsEscape ? 4 : 1);
  }
  return Path;
}

/// 0 for "max" and "-1", which mean that there is no limit.
uint64_t amount(StringRef Word) {
  uint64_t Number = 0;
  return Word.trim().getAsInteger(10, Number) ? 0 : Number;
}

/// Since the group was made; nothing if it has no quota.
std::optional<Throttling> readGroup(const std::string &Directory,
                                    bool IsUnified) {
  const auto File = [&](StringRef Name) {
    return readProcFile(Directory + "/" + Name);
  };
  const std::string Limit =
      IsUnified ? File("cpu.max")
                : File("cpu.cfs_quota_us") + " " + File("cpu.cfs_period_us");
  const auto [Quota, Period] = StringRef(Limit).split(' ');
  if (!amount(Quota) || !amount(Period))
    return std::nullopt;
  const std::string Stat = "\n" + File("cpu.stat");
  const auto Field = [&](const std::string &Name) {
    return amount(
        StringRef(Stat).split("\n" + Name + " ").second.split('\n').first);
  };
  return Throttling{double(amount(Quota)) / double(amount(Period)),
                    Field("nr_periods"), Field("nr_throttled"),
                    IsUnified ? double(Field("throttled_usec")) / 1e6
                              : double(Field("throttled_time")) / 1e9};
}

} // namespace

// 35 24 0:30 /docker/1f /sys/fs/cgroup/cpu rw shared:9 - cgroup cgroup rw,cpu
QuotaWatch::QuotaWatch(StringRef Text) {
  for (const StringRef Line : split(Text, '\n')) {
    SmallVector<StringRef> Place, System;
    SplitString(Line.split(" - ").first, Place);
    SplitString(Line.split(" - ").second, System);
    if (Place.size() < 5 || System.size() < 3)
      continue;
    const bool IsUnified = System[0] == "cgroup2";
    if (IsUnified || (System[0] == "cgroup" && namesCpu(System[2])))
      Mounts.push_back(
          {IsUnified, unescape(Place[3].rtrim('/')), unescape(Place[4])});
  }
}

void QuotaWatch::read(const std::string &Directory, bool IsUnified) {
  if (const std::optional<Throttling> Now = readGroup(Directory, IsUnified))
    Limited.try_emplace(Directory, Readings{*Now}).first->second.Last = *Now;
}

// 3:cpu,cpuacct:/docker/1f  or  0::/user.slice
void QuotaWatch::update(StringRef Groups) {
  for (const StringRef Line : split(Groups, '\n')) {
    const auto [Controllers, Group] = Line.split(':').second.split(':');
    for (const Mount &M : Mounts) {
      StringRef Below = Group;
      if (!(M.IsUnified ? Line.starts_with("0::") : namesCpu(Controllers)) ||
          !Below.consume_front(M.Root))
        continue;
      for (; Below.size() > 1; Below = sys::path::parent_path(Below))
        read(M.Directory + Below.str(), M.IsUnified);
      read(M.Directory, M.IsUnified);
    }
  }
}

std::optional<Throttling> QuotaWatch::worst() const {
  std::optional<Throttling> Worst;
  for (const auto &[First, Last] : make_second_range(Limited))
    if (const double Seconds = Last.Seconds - First.Seconds;
        Last.ThrottledPeriods > First.ThrottledPeriods &&
        (!Worst || Seconds > Worst->Seconds))
      Worst = {Last.QuotaCpus, Last.Periods - First.Periods,
               Last.ThrottledPeriods - First.ThrottledPeriods, Seconds};
  return Worst;
}

} // namespace tma
