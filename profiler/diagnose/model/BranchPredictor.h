// A predictor of the TAGE family, as current cores have. Several tables are
// keyed by a branch and by ever longer histories of the jumps before it, and
// the longest that knows the situation decides. It predicts where a branch
// goes, so it serves conditional and indirect branches alike.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

namespace tma::model {

class BranchPredictor {
public:
  /// Learns the outcome, and says whether it had predicted it. Branches and
  /// their outcomes may be numbered in any way.
  bool predicts(uint32_t Branch, uint32_t Outcome);
  /// Adds any jump that was taken to the history.
  void noteJump(uint32_t From, uint32_t To);

private:
  struct Entry {
    uint32_t Outcome = 0;
    uint16_t Tag = 0;
    uint8_t Confidence = 0;
    /// It was right where a shorter history was wrong.
    bool IsUseful = false;

    void train(uint32_t Actual);
  };
  struct Slot {
    Entry *Held;
    uint16_t Tag;

    bool matches() const { return Held->Tag == Tag; }
  };

  static constexpr std::array<unsigned, 8> Histories = {0,  2,  4,  8,
                                                        14, 26, 50, 100};
  static constexpr unsigned IndexBits = 13;

  Slot slotFor(uint32_t Branch, size_t Table);

  std::vector<Entry> Entries =
      std::vector<Entry>(Histories.size() << IndexBits);
  /// A polynomial hash of all jumps so far, as it was after each of the latest.
  std::array<uint64_t, 256> Hashes{};
  uint8_t Latest = 0;
};

} // namespace tma::model
