// A perf.data: a file, a pipe, or the folder that `perf record --threads`
// makes.
#pragma once

#include "profiler/collect/perf_data/file/RecordStream.h"
#include "profiler/collect/perf_data/file/TimeOrder.h"

namespace tma::perf {

class PerfFile {
public:
  /// Folder holds further records in files named data.N; it may be empty.
  static llvm::Expected<PerfFile> open(std::unique_ptr<Input> In,
                                       llvm::StringRef Folder);

  /// Delivers the kernel's records by time, each with the index of its event,
  /// and also build ids and the pieces of an SPE trace. A pipe's header grows
  /// meanwhile.
  void read(TimeOrder::Consumer Deliver);

  const Header &header() const { return About; }
  /// Why there were fewer records than perf meant to write; else empty.
  std::string damage() const;
  /// Samples of no known event.
  uint64_t strayRecords() const { return Strays; }

private:
  explicit PerfFile(Header About) : About(std::move(About)) {}
  /// Returns the record's time, or 0.
  uint64_t route(Bytes Whole, TimeOrder &Order, TimeOrder::Consumer Deliver);

  Header About;
  std::vector<RecordStream> Streams;
  uint64_t Strays = 0;
};

} // namespace tma::perf
