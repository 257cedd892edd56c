#include "profiler/collect/waiting/Quotas.h"

#include "profiler/collect/process/ProcFs.h"

#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace tma {
namespace {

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

void QuotaWatch::update(StringRef Groups) {
  for (const auto &[Path, IsUnified] : Mounted.foldersOf(Groups))
    if (const std::optional<Throttling> Now = readGroup(Path, IsUnified))
      Limited.try_emplace(Path, Readings{*Now}).first->second.Last = *Now;
}

double QuotaWatch::fewestCpus() const {
  double Fewest = std::numeric_limits<double>::infinity();
  for (const Readings &Group : make_second_range(Limited))
    Fewest = std::min(Fewest, Group.Last.QuotaCpus);
  return Fewest;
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
