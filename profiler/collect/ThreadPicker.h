// Decides which threads to take bursts from. A line that two threads fight
// over shows only if one is traced, then the other, and then the first again.
#pragma once

#include "profiler/collect/process/ProcFs.h"

#include "llvm/ADT/SmallVector.h"

#include <optional>
#include <set>
#include <utility>

namespace tma {

class ThreadPicker {
public:
  void noteSample(ThreadId Running) {
    Sampled.insert(Running);
    Last = Running;
  }

  void forget(pid_t Process) {
    std::erase_if(Sampled, [&](ThreadId T) { return T.Process == Process; });
    if (Last && Last->Process == Process)
      Last.reset();
  }

  bool hasCandidate() const { return Last.has_value(); }

  /// It was sampled last, so it is likely running, and in hot code.
  ThreadId pickOne() { return *std::exchange(Last, std::nullopt); }

  /// The threads to trace now, in order.
  llvm::SmallVector<ThreadId, 3> pick() {
    const ThreadId First = pickOne();
    const std::optional<ThreadId> Other = neighbourOf(First);
    Sampled.clear();
    if (Other)
      return {First, *Other, First};
    return {First};
  }

private:
  /// Threads that were started one after the other tend to have their data
  /// side by side. The one above and the one below take turns.
  std::optional<ThreadId> neighbourOf(ThreadId T) {
    llvm::SmallVector<ThreadId, 2> Near;
    const auto At = Sampled.find(T);
    if (At != Sampled.begin() && std::prev(At)->Process == T.Process)
      Near.push_back(*std::prev(At));
    if (std::next(At) != Sampled.end() && std::next(At)->Process == T.Process)
      Near.push_back(*std::next(At));
    if (Near.empty())
      return std::nullopt;
    return Near[Turn++ % Near.size()];
  }

  /// Since the last pick.
  std::set<ThreadId> Sampled;
  std::optional<ThreadId> Last;
  unsigned Turn = 0;
};

} // namespace tma
