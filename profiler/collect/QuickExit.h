// The user waits for our exit, and most of that is the kernel freeing our
// memory page by page.
#pragma once

namespace tma {

/// Starts a process that shares our memory, does nothing, and ends just after
/// us. The kernel then frees the memory on its account, while nobody waits.
/// Call it once, on the main thread.
void leaveMemoryToAnHeir();

} // namespace tma
