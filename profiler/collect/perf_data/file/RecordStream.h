// The records of one file or pipe as they were written, unpacked if they were
// compressed.
#pragma once

#include "profiler/collect/perf_data/file/Header.h"

struct ZSTD_DCtx_s;

namespace tma::perf {

class RecordStream {
public:
  /// Without an end, the records go on for as long as the input does.
  RecordStream(std::unique_ptr<Input> In, std::optional<uint64_t> End);

  /// Empty after the last. It is valid until the next call. A record of trace
  /// data includes that data, though its header does not count it.
  Bytes next();
  /// Why the records stopped early, as "it is cut short"; else empty.
  const std::string &damage() const { return Damage; }

private:
  Bytes nextStored();
  Bytes nextUnpacked();
  bool unpackMore();
  Bytes stop(const llvm::Twine &Why);

  std::unique_ptr<Input> In;
  std::optional<uint64_t> End;
  /// Of the last record, which stays in the input while it is in use.
  uint64_t Unread = 0;
  std::string Damage;

  std::unique_ptr<ZSTD_DCtx_s, size_t (*)(ZSTD_DCtx_s *)> Unpacker;
  /// What is left of the last compressed record.
  Bytes Packed;
  bool MayHaveMore = false;
  std::vector<uint8_t> Unpacked;
  size_t UnpackedBegin = 0;
};

} // namespace tma::perf
