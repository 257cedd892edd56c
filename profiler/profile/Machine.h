// The machine that a program ran on.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace tma {

constexpr unsigned CacheLineBytes = 64;
constexpr uint64_t PageBytes = 4096;
constexpr uint64_t HugePageBytes = uint64_t{2} << 20;

/// What one core was measured to do. Latencies are those of a dependent load.
struct MachineLimits {
  double CyclesPerSecond = 3e9;
  /// Micro-operations that it can issue in a cycle.
  double Width = 4;
  double MispredictCycles = 16;
  double L1Cycles = 4;
  double L2Cycles = 14;
  double L3Cycles = 50;
  /// With the page walk that a scattered access to small pages needs.
  double MemoryCycles = 350;
  /// The part of the last cache that one core gets to use.
  uint64_t L3Bytes = uint64_t{16} << 20;
  /// Of a sequential read.
  double L2BytesPerSecond = 80e9;
  double L3BytesPerSecond = 40e9;
  double MemoryBytesPerSecond = 12e9;
  /// In double precision, with the widest vectors.
  double PeakFlops = 48e9;
  double L1BytesPerSecond = 160e9;
  /// Where latency was seen to rise, whatever the CPU advertises.
  uint64_t L1Bytes = uint64_t{32} << 10;
  uint64_t L2Bytes = uint64_t{512} << 10;
  /// How many independent scattered loads from memory take as long as one.
  double OverlappingMisses = 10;
  /// The width of the vectors behind PeakFlops.
  uint32_t VectorBits = 256;
  /// The hardware threads that read at once to reach the bandwidth below.
  uint32_t Threads = 1;
  double AllThreadsBytesPerSecond = 12e9;
  /// The machine was too busy, or memory too short, to trust every figure.
  bool Rough = false;

  static void fields(auto &Self, auto Field) {
    Field(1, Self.CyclesPerSecond);
    Field(2, Self.Width);
    Field(3, Self.MispredictCycles);
    Field(4, Self.L1Cycles);
    Field(5, Self.L2Cycles);
    Field(6, Self.L3Cycles);
    Field(7, Self.MemoryCycles);
    Field(8, Self.L3Bytes);
    Field(9, Self.L2BytesPerSecond);
    Field(10, Self.L3BytesPerSecond);
    Field(11, Self.MemoryBytesPerSecond);
    Field(12, Self.PeakFlops);
    Field(13, Self.L1BytesPerSecond);
    Field(14, Self.L1Bytes);
    Field(15, Self.L2Bytes);
    Field(16, Self.OverlappingMisses);
    Field(17, Self.VectorBits);
    Field(18, Self.Threads);
    Field(19, Self.AllThreadsBytesPerSecond);
    Field(20, Self.Rough);
  }
};

/// When the kernel backs anonymous memory with huge pages. The values are
/// stored.
enum class HugePages : uint8_t { Unknown, Never, OnAdvice, Always };

struct Machine {
  std::string Cpu;
  uint64_t L1DataBytes = uint64_t{32} << 10;
  uint64_t L2Bytes = uint64_t{512} << 10;
  /// Absent if they were not measured, as for an imported recording.
  std::optional<MachineLimits> Limits;
  HugePages Transparent = HugePages::Unknown;
  /// The widest vectors that the CPU has: 128, 256 with AVX2, 512 with AVX-512
  /// F, BW, DQ and VL. 0 if that is not known.
  uint32_t VectorBits = 0;

  static void fields(auto &Self, auto Field) {
    Field(1, Self.Cpu);
    Field(2, Self.L1DataBytes);
    Field(3, Self.L2Bytes);
    Field(4, Self.Limits);
    Field(5, Self.Transparent);
    Field(6, Self.VectorBits);
  }
};

} // namespace tma
