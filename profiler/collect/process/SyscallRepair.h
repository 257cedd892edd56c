#pragma once

namespace tma {

class StoppedThread;

/// Undoes what stopping the thread did to the system call that it was in.
void repairSystemCall(StoppedThread &Thread);

} // namespace tma
