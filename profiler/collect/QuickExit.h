// The user waits for our exit, and most of that is the kernel freeing our heap
// page by page. These tune malloc, for the rest of the process's life, so that
// the heap is a few huge pages.
#pragma once

namespace tma {

/// Before there is a second thread, which would get a heap of its own.
void shareOneHeap();
/// After the program was started, which need not wait for the first such page.
void growHeapInHugePages();

} // namespace tma
