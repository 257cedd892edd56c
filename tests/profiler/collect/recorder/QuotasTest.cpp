// The files are synthetic, in the layouts of the kernel's documentation.
#include "profiler/collect/waiting/Quotas.h"
#include "tests/profiler/Scratch.h"

#include "llvm/Support/FormatVariadic.h"

#include <regex>

namespace tma {
namespace {

class Quotas : public Scratch {
protected:
  QuotaWatch mount(const std::string &Group, const std::string &System) const {
    return QuotaWatch(
        "24 1 8:1 / / rw - ext4 /dev/sda1 rw\n35 24 0:30 " + Group + " " +
        std::regex_replace(Root.string(), std::regex(" "), "\\040") +
        " rw shared:9 - " + System + "\n");
  }

  void count(const std::string &Group, int Periods, int Throttled,
             const std::string &Time) const {
    write(Group + "cpu.stat",
          llvm::formatv("nr_periods {0}\nnr_throttled {1}\n{2}\nnr_bursts 0\n",
                        Periods, Throttled, Time));
  }
};

TEST_F(Quotas, OfVersion2MayBeSetAboveTheGroup) {
  QuotaWatch Watch = mount("/", "cgroup2 cgroup2 rw,nsdelegate");
  write("pod/cpu.max", "50000 100000\n");
  write("pod/app/cpu.max", "max 100000\n");
  count("pod/", 100, 7, "throttled_usec 1000000");
  Watch.update("0::/pod/app\n");
  EXPECT_FALSE(Watch.worst());

  count("pod/", 120, 22, "throttled_usec 1750000");
  Watch.update("0::/pod/app\n");
  const Throttling Worst = Watch.worst().value_or(Throttling{});
  EXPECT_EQ(Worst.QuotaCpus, 0.5);
  EXPECT_EQ(Worst.Periods, 20U);
  EXPECT_EQ(Worst.ThrottledPeriods, 15U);
  EXPECT_EQ(Worst.Seconds, 0.75);
}

TEST_F(Quotas, OfVersion1AreFoundInAContainer) {
  QuotaWatch Watch = mount("/docker/1f", "cgroup cgroup rw,cpu,cpuacct");
  const char *Groups = "4:cpuset:/other\n3:cpu,cpuacct:/docker/1f\n0::/\n";
  write("cpu.cfs_quota_us", "200000\n");
  write("cpu.cfs_period_us", "100000\n");
  count("", 0, 0, "throttled_time 0");
  Watch.update(Groups);
  count("", 10, 4, "throttled_time 250000000");
  Watch.update(Groups);
  const Throttling Worst = Watch.worst().value_or(Throttling{});
  EXPECT_EQ(Worst.QuotaCpus, 2);
  EXPECT_EQ(Worst.Seconds, 0.25);
}

} // namespace
} // namespace tma
