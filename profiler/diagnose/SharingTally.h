// Finds the cache lines that threads fight over.
//
// Only one thread is traced at a time, so nothing shows two of them on a line
// at once. What shows is an alternation: one thread uses the line, then
// another, then the first again. That rules out memory that is handed on, and a
// thread that comes after another and gets its addresses.
#pragma once

#include "profiler/diagnose/CodeModel.h"
#include "profiler/diagnose/Trace.h"

#include <deque>

namespace tma {

/// A hardware sample with a data address.
struct SampledAccess {
  pid_t Process = 0;
  pid_t Thread = 0;
  /// The instruction that made the access, then its callers.
  std::vector<CodeAddress> Stack;
  /// What to add to an ELF address of that instruction's module.
  uint64_t Bias = 0;
  uint64_t Address = 0;
  bool Writes = false;
};

class SharingTally {
public:
  explicit SharingTally(CodeModel &Code) : Code(Code) {}

  /// In the order of the profile's modules. Image may be null.
  void addModule(std::shared_ptr<const ElfImage> Image);
  /// Both in the order of time.
  void addTrace(std::shared_ptr<const Trace> T);
  void addSample(const SampledAccess &Sample);

  /// Call it once all traces have been replayed.
  Sharing finish();

  /// The load bias of each module that was seen.
  using Biases = std::map<uint32_t, uint64_t>;
  /// Accesses in the order of time.
  struct Period {
    struct Call {
      CodeAddress Code;
      uint32_t Caller = NoIndex;
    };
    struct Touch {
      CodeAddress Code;
      uint64_t Line = 0;
      ByteMask Bytes = 0;
      pid_t Process = 0;
      pid_t Thread = 0;
      uint32_t Caller = NoIndex; ///< Into Calls.
      bool Reads = false;
      bool Writes = false;
    };
    std::vector<Touch> Touches;
    std::vector<Call> Calls;
    std::map<pid_t, Biases> Loaded;
  };

private:
  struct Line {
    SharedLine Seen;
    uint64_t Accesses = 0;
    Biases Loaded;
  };
  struct Count {
    uint64_t Contended = 0;
    uint64_t True = 0;
  };
  using LineKey = std::pair<pid_t, uint64_t>;

  /// The touches before \p FirstNew have been counted already.
  void examine(const Period &Seen, size_t FirstNew);
  void count(const Period &Seen, const Period::Touch &T, bool IsTrue);
  std::vector<LineKey> busiestLines() const;
  SharedLine describe(LineKey Key);

  CodeModel &Code;
  std::vector<std::shared_ptr<const ElfImage>> Images;
  /// Each is of another thread.
  std::deque<std::shared_ptr<const Trace>> Recent;
  std::shared_ptr<const Trace> LastCounted;
  Period Samples;
  std::map<CodeAddress, uint64_t> SamplesAt;
  std::map<CodeAddress, Count> Contenders;
  std::map<LineKey, Line> Lines;
};

} // namespace tma
