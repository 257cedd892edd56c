// What a perf.data says about itself: its events, and the machine and the files
// that they were recorded from. A file keeps this in sections that its header
// points to. A pipe cannot point ahead, and has the same in records.
#pragma once

#include "profiler/collect/perf_data/Input.h"
#include "profiler/collect/perf_data/Records.h"
#include "profiler/profile/Machine.h"

#include <map>
#include <unordered_map>

namespace tma::perf {

/// The records that perf adds to the kernel's.
enum ToolRecord : uint32_t {
  AttributesRecord = 64,
  TracingDataRecord = 66,
  BuildIdRecord = 67,
  FinishedRoundRecord = 68,
  AuxInfoRecord = 70,
  AuxDataRecord = 71,
  StatRecord = 76,
  EventUpdateRecord = 78,
  FeatureRecord = 80,
  CompressedRecord = 81,
  AlignedCompressedRecord = 83,
};

/// The path and the id, in hex, that a BuildIdRecord holds.
std::pair<std::string, std::string> buildIdIn(Bytes Whole);

class Header {
public:
  struct Described {
    perf_event_attr Attributes;
    /// Empty if the file gives none.
    std::string Name;
  };

  static bool isAtStartOf(Input &In);
  /// Leaves the input at the first record.
  static llvm::Expected<Header> read(Input &In);
  /// Takes from one of perf's own records whatever belongs here.
  void update(Bytes Whole);

  /// Into Events; nothing for a sample of an unknown event.
  std::optional<uint32_t> eventOf(Bytes Whole) const {
    return Events.size() == 1 ? 0 : eventAmongMany(Whole);
  }
  std::optional<uint32_t> eventWithId(uint64_t Id) const;

  bool IsPipe = false;
  /// Where the records end; absent if the header does not say.
  std::optional<uint64_t> DataEnd;
  std::vector<Described> Events;
  /// These are empty if they are not known.
  std::string HostName, Architecture, CpuId;
  std::vector<std::string> CommandLine;
  Machine Host;
  /// In hex, by path.
  std::map<std::string, std::string> BuildIds;
  /// The names of the PMUs, by their perf_event_attr::type.
  std::map<uint32_t, std::string> Pmus;
  bool HasSpeTrace = false;
  /// It is from `perf stat record`.
  bool HasCounts = false;

private:
  llvm::Error readSections(Input &In);
  void addEvent(Bytes Attributes, Bytes Ids);
  void addFeature(uint64_t Number, Bytes Contents);
  void nameEvents(Bytes Contents);
  std::optional<uint32_t> eventAmongMany(Bytes Whole) const;

  std::unordered_map<uint64_t, uint32_t> EventOfId;
};

} // namespace tma::perf
