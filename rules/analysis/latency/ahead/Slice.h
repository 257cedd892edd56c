// The part of a loop's body that yields the addresses of its cache misses,
// rewritten to do so for a later iteration.
#pragma once

#include "rules/analysis/latency/ahead/Worklist.h"
#include "rules/analysis/latency/memory/MissedLines.h"

namespace tma::latency {

/// Indices of lines, which are in the order of the source.
using LineSet = std::set<unsigned>;

/// A piece of code. Its text has marks where the distance goes; see inSteps().
struct Line {
  enum LineKind {
    Statement,
    Scope,    ///< The head of an `if` or a loop around all lines that follow.
    Call,     ///< What follows is in Callee. The text leads up to its name.
    Argument, ///< For Parameter, of the last call.
    Fetch,
  };
  LineKind Kind;
  std::string Text;
  const clang::FunctionDecl *Callee = nullptr;
  const clang::ParmVarDecl *Parameter = nullptr;
};

/// An element or an object at an address that no hardware can foresee.
struct Target {
  /// Its own line, whose text is the address, and all that this needs.
  LineSet Needs;
  /// One more than the misses on the way to its address.
  unsigned Level = 1;
  /// The address is known to be that of an object.
  bool IsValid = false;
  /// The bytes of it that are used.
  std::set<uint64_t> Offsets;
  /// The first use that misses.
  const Stmt *At = nullptr;
};

struct Slice {
  std::vector<Line> Lines;
  std::vector<Target> Targets;
  /// Whether there is an iteration so far ahead.
  std::string Bound;
  /// A name for the index that a range-based loop has to be given.
  std::string Position;
  /// The queue that it looks into.
  std::optional<Worklist> Work;
  /// A miss in the loop itself that it cannot foresee, and why not.
  const Stmt *Missed = nullptr;
  std::optional<Note> Obstacle;
};

struct SliceRequest {
  const Stmt *Loop;
  /// To look past the end of the loop, into the next rows.
  std::optional<Chain> Rows;
  /// Whether to assume that all iterations within the bounds have valid data
  /// from the start, and that arrays with different names do not overlap.
  bool Trusts = false;
};

/// \p Does is about the outer loop of a chain.
Slice sliceOf(const SliceRequest &Request, Disturbance &Does, Storage &Memory,
              const MissedLines &Seen);

/// A mark that stands for `Distance * Step + More`.
std::string inSteps(int64_t Step, int64_t More = 0);
std::string withDistance(llvm::StringRef Text, unsigned Distance);

/// "size_t" or "uintptr_t" if that is declared ahead of \p Near, or else the
/// compiler's macro for it.
std::string typeAt(llvm::StringRef Name, const Stmt *Near, const Program &Code);

/// The sum of a pointer and a number of bytes, made in integers so that it is
/// defined wherever it points.
std::string addressAt(llvm::StringRef Pointer, llvm::StringRef Bytes,
                      const Stmt *Near, const Program &Code);

} // namespace tma::latency
