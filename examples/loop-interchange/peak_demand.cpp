// Finds each household's highest meter reading. A record holds the readings of
// all households at one time.
#include "../support.h"

#include <algorithm>
#include <vector>

namespace {

#ifdef SMALL
constexpr std::size_t kRecords = 48, kHouseholds = 32, kReports = 200'000;
#else
constexpr std::size_t kRecords = 8'760, kHouseholds = 500, kReports = 30;
#endif

using Records = std::vector<std::vector<double>>;

std::vector<double> PeakDemand(const Records &records) {
  std::vector<double> peaks(records.front().size(), 0.0);
  // Hot nest
  for (std::size_t household = 0; household < peaks.size(); ++household) {
    for (const auto &record : records) {
      peaks[household] = std::max(peaks[household], record[household]);
    }
  }
  return peaks;
}

} // namespace

int main(int argc, char **argv) {
  Records records(kRecords, std::vector<double>(kHouseholds));
  for (std::size_t hour = 0; hour < kRecords; ++hour) {
    for (std::size_t household = 0; household < kHouseholds; ++household) {
      records[hour][household] =
          0.01 * noise(hour, household) * noise(household, hour);
    }
  }

  uint64_t sum = 0;
  const std::size_t reports = rounds_to_run(argc, argv, kReports);
  for (std::size_t report = 0; report < reports; ++report) {
    records[report % kRecords][report % kHouseholds] += 100;
    const std::vector<double> peaks = PeakDemand(records);
    sum = checksum(sum, peaks.data(), peaks.size() * sizeof(double));
  }
  print_checksum(sum);
}
