// The perf_event_open system call, and the ring through which it delivers.
#pragma once

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/ErrorOr.h"

#include <chrono>
#include <linux/perf_event.h>
#include <memory>
#include <sys/types.h>
#include <vector>

namespace tma {

class PerfEvent {
public:
  static llvm::ErrorOr<PerfEvent> open(perf_event_attr Attributes, pid_t Thread,
                                       int Cpu, int Leader = -1);
  PerfEvent(PerfEvent &&Other) noexcept
      : Descriptor(std::exchange(Other.Descriptor, -1)) {}
  ~PerfEvent();

  int descriptor() const { return Descriptor; }

private:
  explicit PerfEvent(int Descriptor) : Descriptor(Descriptor) {}
  int Descriptor;
};

class PerfRing {
public:
  static constexpr size_t MinBytes = size_t{16} << 10;

  /// Bytes is a power of two. Fails with not_enough_memory if the user may not
  /// lock so much.
  static llvm::ErrorOr<PerfRing> map(const PerfEvent &Owner, size_t Bytes);
  PerfRing(PerfRing &&Other) noexcept
      : Control(std::exchange(Other.Control, nullptr)) {}
  ~PerfRing();

  /// The oldest record, with its header; empty if there is none. It is valid
  /// until the next call of either function.
  llvm::ArrayRef<uint8_t> front();
  void pop();

private:
  explicit PerfRing(perf_event_mmap_page *Control) : Control(Control) {}
  llvm::ArrayRef<uint8_t> data() const;
  size_t frontSize() const;

  perf_event_mmap_page *Control;
  /// For a record that wraps around the end.
  std::vector<uint8_t> Joined;
};

/// A timer that counts user-mode CPU time, which needs the least privilege.
perf_event_attr userTimer(std::chrono::nanoseconds Period);

} // namespace tma
