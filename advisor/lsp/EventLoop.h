// One thread owns all of the server's state. Other threads read messages or
// analyse code, and hand it what they have.
#pragma once

#include "llvm/ADT/FunctionExtras.h"

#include <condition_variable>
#include <mutex>
#include <stop_token>
#include <thread>

namespace tma::editor {

class EventLoop {
public:
  using Event = llvm::unique_function<void()>;

  /// Thread-safe.
  void post(Event Next) {
    const std::scoped_lock Guard(Lock);
    Queue.push_back(std::move(Next));
    Posted.notify_one();
  }

  /// Runs all that is posted, after waiting at most so long for the first.
  void run(std::chrono::milliseconds Patience) {
    std::unique_lock Guard(Lock);
    Posted.wait_for(Guard, Patience, [&] { return !Queue.empty(); });
    std::vector<Event> Batch = std::exchange(Queue, {});
    Guard.unlock();
    for (Event &Next : Batch)
      Next();
  }

private:
  std::mutex Lock;
  std::condition_variable Posted;
  std::vector<Event> Queue;
};

/// Work on a thread of its own. Nobody waits for it: once the job is stopped or
/// destroyed, what it posts is dropped.
class Job {
public:
  /// The thread's end of it.
  struct Link {
    EventLoop &Loop;
    std::stop_token Stop;

    void post(EventLoop::Event Next) const {
      Loop.post([Stop = Stop, Next = std::move(Next)]() mutable {
        if (!Stop.stop_requested())
          Next();
      });
    }
  };

  Job() = default;
  Job(const Job &) = delete;
  ~Job() { stop(); }

  void start(EventLoop &Loop, llvm::unique_function<void(const Link &)> Work) {
    stop();
    Running = {};
    std::thread([this, Work = std::move(Work),
                 Back = Link{Loop, Running.get_token()}]() mutable {
      Work(Back);
      Back.post([this] { stop(); });
    }).detach();
  }
  void stop() { Running.request_stop(); }
  bool isRunning() const {
    return Running.stop_possible() && !Running.stop_requested();
  }

private:
  std::stop_source Running{std::nostopstate};
};

} // namespace tma::editor
