// Threaded programs in which `hot` takes the most CPU time, and `key` is what
// holds the run back. Defining HOT or KEY as N divides that function's work by
// N, which is the real edit that an estimate is held against.
#include <atomic>
#include <barrier>
#include <chrono>
#include <condition_variable>
#include <cstdio>
#include <mutex>
#include <string_view>
#include <thread>
#include <unistd.h>
#include <vector>

#ifndef HOT
#define HOT 1
#endif
#ifndef KEY
#define KEY 1
#endif

namespace {

constexpr long StepsPerMicrosecond = 700;
std::atomic<unsigned long> Sink;

// Each has its loop on one line, since Coz speeds up lines.
[[gnu::noinline]] void hot(long Microseconds) {
  unsigned long X = Microseconds;
  long Steps = Microseconds * StepsPerMicrosecond / HOT;
  // clang-format off
  while (Steps-- > 0) X = (X ^ X >> 7) * 0x9e3779b97f4a7c15; // hot
  // clang-format on
  Sink += X;
}

[[gnu::noinline]] void key(long Microseconds) {
  unsigned long X = Microseconds;
  long Steps = Microseconds * StepsPerMicrosecond / KEY;
  // clang-format off
  while (Steps-- > 0) X = (X ^ X >> 9) * 0xbf58476d1ce4e5b9; // key
  // clang-format on
  Sink += X;
}

[[gnu::noinline]] void rest(long Microseconds) {
  unsigned long X = Microseconds;
  for (long I = 0; I < Microseconds * StepsPerMicrosecond; ++I)
    X = (X ^ X >> 11) * 0x94d049bb133111eb;
  Sink += X;
}

/// The microseconds of the longer thread's work.
constexpr long Total = 300'000;

/// One thread is in `hot` for 60% of the time; the other has more to do.
void lighter(long Span) { hot(Span * 60 / 100); }
void heavier(long Span) {
  key(Span * 55 / 100);
  rest(Span * 45 / 100);
}

void join() {
  const std::jthread Other(lighter, Total);
  heavier(Total);
}

void barrier(long Span) {
  std::barrier Meeting(2);
  const auto Rounds = [&](void (*Work)(long)) {
    for (long Done = 0; Done < Total; Done += Span) {
      Work(Span);
      Meeting.arrive_and_wait();
    }
  };
  const std::jthread Other(Rounds, lighter);
  Rounds(heavier);
}

void pipeline() {
  constexpr long Span = 500, Items = Total / Span, Room = 4;
  std::mutex Lock;
  std::condition_variable Changed;
  long Queued = 0;
  const auto Move = [&](long Unless, long By) {
    std::unique_lock Guard(Lock);
    Changed.wait(Guard, [&] { return Queued != Unless; });
    Queued += By;
    Changed.notify_one();
  };
  const std::jthread Producer([&] {
    for (long I = 0; I < Items; ++I) {
      lighter(Span);
      Move(Room, 1);
    }
  });
  for (long I = 0; I < Items; ++I) {
    Move(0, -1);
    heavier(Span);
  }
}

/// Both threads take turns with a lock that is nearly always held.
void mutex() {
  constexpr long Span = 2000;
  std::mutex Lock;
  const auto Work = [&] {
    for (long Done = 0; Done < Total; Done += 2 * Span) {
      hot(Span * 80 / 100);
      const std::scoped_lock Guard(Lock);
      key(Span * 60 / 100);
      rest(Span * 40 / 100);
    }
  };
  const std::jthread Other(Work);
  Work();
}

/// A serial step between parallel loops.
void openmp() {
  constexpr long Span = 3000;
  for (long Done = 0; Done < Total; Done += Span) {
    key(Span * 60 / 100);
#pragma omp parallel for num_threads(2)
    for (int I = 0; I < 2; ++I)
      hot(Span * 40 / 100);
  }
}

/// The longer thread also sleeps, and the main one polls for its end.
void sleeper() {
  std::atomic<bool> Done = false;
  const std::jthread Light(lighter, Total);
  const std::jthread Heavy([&] {
    for (int I = 0; I < 10; ++I) {
      key(Total * 5 / 100);
      std::this_thread::sleep_for(std::chrono::microseconds(Total * 5 / 100));
    }
    Done = true;
  });
  while (!Done)
    usleep(2000);
}

/// Twice as many workers as CPUs, and then a serial step.
void crowd() {
  const unsigned Workers = 2 * std::thread::hardware_concurrency();
  {
    std::vector<std::jthread> Pool(Workers);
    for (std::jthread &Worker : Pool)
      Worker = std::jthread(hot, Total * 20 / 100);
  }
  key(Total * 60 / 100);
}

} // namespace

int main(int Count, char **Words) {
  const std::string_view Shape = Count > 1 ? Words[1] : "";
  const std::pair<std::string_view, void (*)()> Shapes[] = {
      {"join", join},
      {"barrier", [] { barrier(10'000); }},
      {"fine-barrier", [] { barrier(400); }},
      {"pipeline", pipeline},
      {"mutex", mutex},
      {"openmp", openmp},
      {"sleeper", sleeper},
      {"crowd", crowd}};
  for (const auto &[Name, Run] : Shapes)
    if (Shape.empty())
      std::printf("%.*s\n", int(Name.size()), Name.data());
    else if (Shape == Name)
      Run();
}
