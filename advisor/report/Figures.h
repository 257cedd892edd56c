// Top-down buckets, shares and rates in words. A modelled figure is marked with
// a tilde wherever it stands.
#pragma once

#include "profiler/profile/TopDown.h"

#include <string>

namespace tma {

constexpr llvm::StringLiteral ModelledMark = "~";
constexpr llvm::StringLiteral ModelledKey =
    "~ marks a modelled figure; the others are measured.";

/// "memory bound", "DRAM latency"
llvm::StringRef labelOf(Bucket B);
/// What it means for a program, as a clause: "it waits for loads and stores".
llvm::StringRef meaningOf(Bucket B);
/// "modelled", "counted"
llvm::StringRef basisName(Basis How);

/// Writes figures, and remembers whether the reader needs the mark explained.
class Marker {
public:
  std::string operator()(Basis How, const llvm::Twine &Figure);
  /// "~84%"
  std::string percent(double Share, Basis How);
  /// "~84% memory bound"
  std::string bucket(const TopDown &Tree, Bucket B);
  /// The most exact bucket that is much of the bottleneck; empty if none is.
  std::string cause(const TopDown &Tree);

  bool wasUsed() const { return Used; }

private:
  bool Used = false;
};

/// "84%", "<1%"
std::string percent(double Share);
/// Two digits or more: "0.03", "2.1", "21", "207"
std::string rounded(double Value);

} // namespace tma
