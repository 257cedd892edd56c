#include "profiler/diagnose/AccessTally.h"

using namespace llvm;

namespace tma {
namespace {

using Shape = AccessPattern::Shape;
using Candidate = AccessTally::Candidate;

constexpr size_t MaxOperands = 200'000;
constexpr size_t MaxCandidates = 4;
constexpr size_t MaxCalleeAccesses = 8;

bool agree(const AccessPattern &A, const AccessPattern &B) {
  return A.Kind == B.Kind && (A.Kind != Shape::Strided || A.Stride == B.Stride);
}

/// The pattern with the most votes. Strides that differ from pass to pass, as
/// over matrices of several sizes, still all count for being strided.
Candidate winnerOf(const AccessTally::Entry &E) {
  const auto Support = [&](const Candidate &C) {
    uint64_t SameKind = 0;
    for (const Candidate &Other : E.Candidates)
      SameKind += Other.Pattern.Kind == C.Pattern.Kind ? Other.Votes : 0;
    return std::pair(SameKind, C.Votes);
  };
  Candidate Winner = *std::ranges::max_element(E.Candidates, {}, Support);
  AccessPattern &P = Winner.Pattern;
  P.Footprint = Winner.Leader->Lines.bytes();
  if (P.Kind == Shape::Sequential || P.Kind == Shape::Strided) {
    const uint64_t LinesPerStep =
        std::max<uint64_t>(1, std::abs(P.Stride) / CacheLineBytes);
    P.Footprint = std::max(P.Footprint, E.Glimpses.bytes() / LinesPerStep);
  }
  return Winner;
}

} // namespace

AccessTally::Entry *AccessTally::entryFor(Operand Op) {
  const std::tuple Key(Op.Instruction, Op.Call, Op.Number);
  Entry *Found = Index.lookup(Key);
  if (Found || Entries.size() == MaxOperands)
    return Found;
  return Index[Key] = &Entries.emplace_back(Entry{.Op = Op});
}

void AccessTally::vote(Entry &E, const AccessPattern &Pattern,
                       uint64_t Accesses, const Entry &Leader) {
  Candidate *C = find_if(E.Candidates, [&](const Candidate &C) {
    return agree(C.Pattern, Pattern);
  });
  if (C == E.Candidates.end()) {
    // The weakest makes way, and hands on its votes so that a pattern of a
    // later phase can catch up.
    C = E.Candidates.size() < MaxCandidates
            ? &E.Candidates.emplace_back()
            : std::ranges::min_element(E.Candidates, {}, &Candidate::Votes);
    C->Pattern.Span = 0;
  }
  C->Votes += Accesses;
  // The widest pass speaks for the rest, which a burst may have cut short.
  if (Pattern.Span >= C->Pattern.Span) {
    C->Pattern = Pattern;
    C->Leader = &Leader;
  }
}

void AccessTally::store(
    function_ref<Instruction &(uint32_t)> InstructionAt) const {
  std::vector<std::pair<Operand, Candidate>> Winners;
  for (const Entry &E : Entries)
    if (!E.Candidates.empty())
      if (const Candidate Winner = winnerOf(E); Winner.Votes >= MinAccesses)
        Winners.emplace_back(E.Op, Winner);
  std::ranges::sort(Winners, std::greater(),
                    [](const auto &W) { return W.second.Votes; });

  // An operand that several loops reach takes the pattern of the busiest.
  DenseSet<std::pair<uint32_t, uint8_t>> Described;
  for (const auto &[Op, Winner] : Winners) {
    if (Described.insert({Op.Instruction, Op.Number}).second)
      InstructionAt(Op.Instruction).Accesses.push_back(Winner.Pattern);
    if (Op.Call == NoIndex || Winner.Pattern.Kind == Shape::Fixed)
      continue;
    auto &InCallee = InstructionAt(Op.Call).CalleeAccesses;
    if (InCallee.size() < MaxCalleeAccesses)
      InCallee.push_back(Winner.Pattern);
  }
}

} // namespace tma
