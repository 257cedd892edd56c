#include "profiler/diagnose/model/BranchPredictor.h"

#include "llvm/ADT/SmallVector.h"

namespace tma::model {
namespace {

constexpr uint64_t Multiplier = 0x9e3779b97f4a7c15;
constexpr uint8_t FullConfidence = 7;
/// Until then, an entry may only remember a fluke.
constexpr uint8_t Trusted = 2;

constexpr auto Powers = [] {
  std::array<uint64_t, 256> Result = {1};
  for (size_t N = 1; N < Result.size(); ++N)
    Result[N] = Result[N - 1] * Multiplier;
  return Result;
}();

uint64_t mix(uint64_t Value) {
  Value *= Multiplier;
  return (Value ^ Value >> 32) * Multiplier;
}

} // namespace

void BranchPredictor::Entry::train(uint32_t Actual) {
  if (Actual == Outcome)
    Confidence += Confidence < FullConfidence;
  else if (Confidence > 0)
    Confidence -= Confidence > Trusted ? 2 : 1;
  else
    *this = {.Outcome = Actual, .Tag = Tag};
}

BranchPredictor::Slot BranchPredictor::slotFor(uint32_t Branch, size_t Table) {
  const unsigned Length = Histories[Table];
  const uint64_t History =
      Hashes[Latest] - Hashes[uint8_t(Latest - Length)] * Powers[Length];
  const uint64_t Key = mix(History + Branch);
  return {&Entries[Table << IndexBits | Key >> (64 - IndexBits)],
          uint16_t(Key >> 32 | 1)};
}

bool BranchPredictor::predicts(uint32_t Branch, uint32_t Outcome) {
  llvm::SmallVector<Slot, Histories.size()> Slots;
  for (size_t Table = 0; Table < Histories.size(); ++Table)
    Slots.push_back(slotFor(Branch, Table));
  if (!Slots[0].matches())
    *Slots[0].Held = {.Outcome = Outcome, .Tag = Slots[0].Tag};

  size_t Longest = 0;
  Entry *Decides = Slots[0].Held;
  for (size_t Table = 1; Table < Slots.size(); ++Table) {
    if (!Slots[Table].matches())
      continue;
    Longest = Table;
    Entry &Candidate = *Slots[Table].Held;
    if (Candidate.Confidence < Trusted && Decides->Confidence >= Trusted)
      continue;
    if (Candidate.Outcome != Decides->Outcome)
      Candidate.IsUseful = Candidate.Outcome == Outcome;
    Decides = &Candidate;
  }
  const bool IsRight = Decides->Outcome == Outcome;
  for (const Slot &S : Slots)
    if (S.matches())
      S.Held->train(Outcome);
  if (IsRight)
    return true;

  // Bursts are short, so it learns faster than hardware would: two at a time.
  unsigned Claimed = 0;
  for (size_t Table = Longest + 1; Table < Slots.size() && Claimed < 2; ++Table)
    if (!std::exchange(Slots[Table].Held->IsUseful, false)) {
      *Slots[Table].Held = {.Outcome = Outcome, .Tag = Slots[Table].Tag};
      ++Claimed;
    }
  return false;
}

void BranchPredictor::noteJump(uint32_t From, uint32_t To) {
  const uint64_t Before = Hashes[Latest];
  Hashes[++Latest] = Before * Multiplier + mix(uint64_t{From} << 32 | To);
}

} // namespace tma::model
