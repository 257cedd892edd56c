// A source of timer samples.
#pragma once

#include "profiler/collect/process/ProcFs.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/STLFunctionalExtras.h"

#include <array>
#include <chrono>
#include <functional>
#include <string>
#include <sys/types.h>
#include <vector>

namespace tma {

/// The general registers, by their numbers in DWARF.
struct RegisterFile {
  enum Number { FramePointer = 6, StackPointer = 7, Pc = 16, Count };
  std::array<uint64_t, Count> Values = {};
};

/// How much of the top of a stack a sample holds, at most.
constexpr uint32_t SampledStackBytes = 16 << 10;

struct Sample {
  pid_t Process = 0;
  pid_t Thread = 0;
  /// The milliseconds of CPU time, or the faults, that it stands for.
  uint32_t Weight = 1;
  RegisterFile Registers;
  /// From the stack pointer upwards.
  llvm::ArrayRef<uint8_t> Stack;
  /// Where it ran; negative if that is not known.
  int Cpu = -1;
  enum class Trigger : uint8_t { Timer, MinorFault, MajorFault };
  Trigger By = Trigger::Timer;
};

/// The clock of all records: CLOCK_MONOTONIC, in nanoseconds.
inline uint64_t monotonicNow() {
  return std::chrono::steady_clock::now().time_since_epoch() /
         std::chrono::nanoseconds(1);
}

/// It also keeps the AddressSpaces that it was given up to date: when a sample
/// is delivered, they are as they were when it was taken.
class Sampler {
public:
  virtual ~Sampler() = default;

  /// Delivers the samples that are new since the last call.
  virtual void collect(llvm::function_ref<void(const Sample &)> Deliver) = 0;
  /// The longest that the next call should be put off.
  virtual std::chrono::milliseconds patience() const = 0;
  /// Catches up with a process that may have changed without being sampled.
  virtual void refresh(ThreadId /*Id*/) {}

  /// Told the time of each change to the address spaces, before it is made.
  std::function<void(uint64_t)> BeforeChange = [](uint64_t) {};
  uint64_t LostSamples = 0;
  std::vector<std::string> Limitations;

protected:
  void noteUnsampled(llvm::StringRef Program, llvm::StringRef Why) {
    const std::string Sentence =
        (Program + " was not sampled: " + Why + ".").str();
    if (!llvm::is_contained(Limitations, Sentence))
      Limitations.push_back(Sentence);
  }
};

} // namespace tma
