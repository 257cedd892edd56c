// The cache lines that several threads fight over. Places are given as offsets
// within a line: a profile holds no address of the program's data.
#pragma once

#include "profiler/profile/CodeAddress.h"

#include <map>
#include <string>
#include <vector>

namespace tma {

/// Bit N stands for byte N of a cache line.
using ByteMask = uint64_t;

/// What one instruction did to a line, in one thread.
struct LineUse {
  CodeAddress Code;
  /// The calls that led there, innermost first, as far as they are known. Each
  /// is an address within its call instruction.
  std::vector<CodeAddress> Callers;
  /// The kernel's id. That of the main thread equals SharedLine::Process.
  uint32_t Thread = 0;
  ByteMask Read = 0;
  ByteMask Written = 0;
  /// Those that were traced or sampled while the line was fought over.
  uint64_t Accesses = 0;
  /// Of those, the ones for whose very bytes another thread contended.
  uint64_t TrueAccesses = 0;

  static void fields(auto &Self, auto Field) {
    Field(1, Self.Code);
    Field(2, Self.Callers);
    Field(3, Self.Thread);
    Field(4, Self.Read);
    Field(5, Self.Written);
    Field(6, Self.Accesses);
    Field(7, Self.TrueAccesses);
  }
};

/// A variable with static storage that overlaps a line.
struct LineVariable {
  std::string Symbol; ///< Mangled.
  /// Of its first byte from the line's, so negative if it starts earlier.
  int64_t Offset = 0;
  uint64_t Bytes = 0;

  static void fields(auto &Self, auto Field) {
    Field(1, Self.Symbol);
    Field(2, Self.Offset);
    Field(3, Self.Bytes);
  }
};

/// A line that one thread kept writing while another kept using it.
struct SharedLine {
  uint32_t Process = 0;
  /// Busiest first. Their instructions and callers have entries in the profile.
  std::vector<LineUse> Uses;
  /// Empty for a line on the heap or a stack.
  std::vector<LineVariable> Variables;

  static void fields(auto &Self, auto Field) {
    Field(2, Self.Process);
    Field(3, Self.Uses);
    Field(4, Self.Variables);
  }
};

/// The fractions of an instruction's accesses that went to a line which another
/// thread was using, with at least one of the two writing.
struct Contention {
  /// The threads used different bytes of it.
  double False = 0;
  /// They used the same bytes.
  double True = 0;

  static void fields(auto &Self, auto Field) {
    Field(1, Self.False);
    Field(2, Self.True);
  }
};

struct Sharing {
  /// The busiest few, busiest first.
  std::vector<SharedLine> Lines;
  /// Every instruction that contends for any line.
  std::map<CodeAddress, Contention> Contenders;

  static void fields(auto &Self, auto Field) {
    Field(1, Self.Lines);
    Field(2, Self.Contenders);
  }
};

} // namespace tma
