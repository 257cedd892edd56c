// libFuzzer's way into `import`, for perf.data and for `perf stat` output.
#include "profiler/collect/perf_data/Import.h"
#include "profiler/profile/Validity.h"

#include <sys/mman.h>
#include <unistd.h>

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const uint8_t *Data, size_t Size) {
  static const int File = memfd_create("input", 0);
  if (ftruncate(File, 0) != 0 || pwrite(File, Data, Size, 0) < 0)
    abort();
  const auto Imported = llvm::expectedToOptional(tma::importRecordings(
      {.Files = {"/proc/self/fd/" + std::to_string(File)}}));
  if (Imported && !tma::isValid(*Imported))
    abort();
  return 0;
}
