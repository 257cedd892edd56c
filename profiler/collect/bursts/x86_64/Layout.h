// The memory that the tracer shares with a traced process:
//
//     State | indirect-branch table | log | translated code
//
// Everything in it is addressed relative to rip, so it may lie anywhere.
#pragma once

#include "profiler/collect/bursts/BurstTracer.h"

#include <atomic>
#include <cstddef>
#include <cstdint>

namespace tma::x86 {

/// A distance from the start of the shared memory.
using Offset = uint32_t;

/// General registers, as instructions number them.
enum Gpr : uint8_t {
  Rax,
  Rcx,
  Rdx,
  Rbx,
  Rsp,
  Rbp,
  Rsi,
  Rdi,
  R11 = 11,
  NoGpr = 16
};

/// A set of Gpr, one bit each.
using GprSet = uint16_t;
template <typename... Gprs> constexpr GprSet setOf(Gprs... Members) {
  return ((1U << Members) | ... | 0U);
}

/// One thread of a process bursts at a time, so one of these is enough.
struct State {
  /// Tells our memory from whatever the program may have put in its place.
  uint64_t Cookie;
  /// A thread may be running translated code.
  uint32_t InUse;
  /// Where the next log record goes, in bytes from LogLimit. Negative until the
  /// log is full.
  int64_t Cursor;
  /// The original address at which the thread goes on.
  uint64_t Next;
  /// The translation of Next.
  uint64_t NextTranslated;
  /// The program's values of the registers that translated code has borrowed.
  uint64_t Spills[NoGpr];
  /// Not 0 once a block has refused to run.
  uint32_t Declined;
  /// Sums of the time-stamp counter's low half, from whenever the thread began
  /// and ceased to run the program's blocks.
  uint32_t Began, Ceased;
  /// For the operands of an iret.
  uint64_t Frame[5];

  // The tracer polls these, so they have a cache line to themselves.
  /// The thread waits for Next to be translated, until this is 0 again.
  alignas(64) std::atomic<uint32_t> Wanted;
  /// Or until this is.
  std::atomic<uint32_t> Serving;
};

namespace layout {

constexpr Offset InUse = offsetof(State, InUse);
constexpr Offset Cursor = offsetof(State, Cursor);
constexpr Offset Next = offsetof(State, Next);
constexpr Offset NextTranslated = offsetof(State, NextTranslated);
constexpr Offset Declined = offsetof(State, Declined);
constexpr Offset Began = offsetof(State, Began);
constexpr Offset Ceased = offsetof(State, Ceased);
constexpr Offset FrameEnd = offsetof(State, Frame) + sizeof(State::Frame);
constexpr Offset Wanted = offsetof(State, Wanted);
constexpr Offset Serving = offsetof(State, Serving);
constexpr Offset spill(Gpr R) {
  return offsetof(State, Spills) + R * sizeof(uint64_t);
}

constexpr Offset Page = 4096;
/// For each value of an address's low 16 bits, the first of a chain of
/// LandingPads.
constexpr Offset Table = Page;
constexpr Offset Log = Table + (sizeof(Offset) << 16);
constexpr Offset LogLimit = Log + BurstTracer::MaxLength * sizeof(uint64_t);
/// The last record may start just short of the limit.
constexpr Offset Code = LogLimit + 2 * Page;
constexpr Offset Size = 32 << 20;

} // namespace layout

/// Lies just before each translated block.
struct [[gnu::packed]] LandingPad {
  uint64_t MinusAddress;
  Offset NextInChain;
};

} // namespace tma::x86
