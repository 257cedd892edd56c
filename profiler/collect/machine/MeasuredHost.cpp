#include "profiler/collect/machine/MeasuredHost.h"

#include "profiler/collect/Host.h"
#include "profiler/collect/machine/Arena.h"
#include "profiler/collect/machine/Measure.h"
#include "profiler/collect/process/CacheFile.h"
#include "profiler/collect/process/ProcFs.h"
#include "profiler/profile/Wire.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Threading.h"

using namespace llvm;
using namespace std::chrono;

namespace tma {
namespace {

/// Change it with the way that anything is measured.
constexpr StringLiteral Method = "tma-machine 1";
/// After this, the firmware or the memory may be different.
constexpr minutes Lifetime = days(30);

struct Entry {
  MachineLimits Limits;
  /// When it was last measured, in seconds since 1970.
  int64_t Time = 0;
  /// How often it has been.
  uint32_t Measurements = 0;

  /// A good one is checked once, since a VM cannot see every neighbour. A
  /// machine that is always busy is asked ever more seldom.
  minutes patience() const {
    if (!Limits.Rough)
      return Measurements == 1 ? days(1) : Lifetime;
    return std::min(minutes(1 << std::min(2 * Measurements, 16U)), Lifetime);
  }

  static void fields(auto &Self, auto Field) {
    Field(1, Self.Limits);
    Field(2, Self.Time);
    Field(3, Self.Measurements);
  }
};

std::optional<Entry> load(const std::string &Path) {
  const std::optional<std::string> Body = readCacheFile(Path, Method);
  Entry Kept;
  if (!Body || !wire::Reader::message(*Body, Kept))
    return std::nullopt;
  return Kept;
}

void store(const Entry &New, const std::string &Path) {
  wire::Writer Body;
  Body.message(New);
  writeCacheFile(Path, Method, Body.Out);
}

/// One for each kind of machine, so that hosts can share a home directory, and
/// a VM can move. Empty if the user has no home.
std::string cacheFile() {
  std::string Key = utostr(hardware_concurrency().compute_thread_count());
  const std::string Info = readProcFile("/proc/cpuinfo");
  for (const StringRef Line : split(StringRef(Info).split("\n\n").first, '\n'))
    if (is_contained({"vendor_id", "cpu family", "model", "model name",
                      "stepping", "cache size", "siblings", "flags"},
                     Line.split(':').first.trim()))
      Key += Line;
  return cachePath("machine-" + utohexstr(hashSource(Key)));
}

/// An advertised size is exact, unless it is that of another machine.
void correct(uint64_t &Advertised, uint64_t Measured) {
  if (Advertised >= 2 * Measured || 2 * Advertised <= Measured)
    Advertised = Measured;
}

} // namespace

std::optional<MachineLimits>
cachedLimits(const std::string &File, Measuring When, sys::TimePoint<> Now,
             function_ref<MachineLimits()> Measure) {
  const std::optional<Entry> Kept =
      When == Measuring::Afresh ? std::nullopt : load(File);
  if (When == Measuring::Never)
    return Kept ? std::optional(Kept->Limits) : std::nullopt;
  const auto Age = abs(Now - sys::toTimePoint(Kept ? Kept->Time : 0));
  if (Kept && Age <= Kept->patience() &&
      !(When == Measuring::UnlessGood && Kept->Limits.Rough))
    return Kept->Limits;

  Entry New{Measure(), sys::toTimeT(Now), Kept ? Kept->Measurements + 1 : 1};
  if (Kept && (Age < Lifetime || New.Limits.Rough))
    New.Limits = bestOf(Kept->Limits, New.Limits);
  store(New, File);
  return New.Limits;
}

Machine measuredHost(Measuring When) {
  Machine Host = describeHost();
  Host.Limits = cachedLimits(cacheFile(), When, system_clock::now(),
                             [] { return measureLimits(spareMemory() / 2); });
  if (Host.Limits && !Host.Limits->Rough) {
    correct(Host.L1DataBytes, Host.Limits->L1Bytes);
    correct(Host.L2Bytes, Host.Limits->L2Bytes);
  }
  return Host;
}

} // namespace tma
