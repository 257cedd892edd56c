#include "profiler/collect/QuickExit.h"

#include <array>
#include <cstdlib>
#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

namespace tma {

void shareOneHeap() { mallopt(M_ARENA_MAX, 1); }

void growHeapInHugePages() {
  // Blocks that are never touched stretch the heap, and are then given back to
  // malloc but not to the kernel.
  constexpr int BlockBytes = 16 << 20;
  std::array<void *, 4> Blocks = {};
  mallopt(M_MMAP_THRESHOLD, 2 * BlockBytes);
  mallopt(M_TRIM_THRESHOLD, 2 * Blocks.size() * BlockBytes);
  for (void *&Block : Blocks)
    Block = std::aligned_alloc(getpagesize(), BlockBytes);
  for (void *Block : Blocks) {
    if (Block)
      madvise(Block, BlockBytes, MADV_HUGEPAGE);
    std::free(Block);
  }
}

} // namespace tma
