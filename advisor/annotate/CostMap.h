// What each function, line and instruction costs, with all that it calls. A
// Breakdown charges a sample to one place; here it counts once at every place
// on its stack, inlined frames included.
#pragma once

#include "profiler/profile/Diagnosis.h"
#include "profiler/profile/Slices.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/SmallVector.h"

#include <array>
#include <deque>

namespace tma {

/// The bottlenecks that a Cost tells apart. The last stands only for time that
/// nothing divides into memory and core.
constexpr std::array Bottlenecks{Bucket::Retiring,      Bucket::BadSpeculation,
                                 Bucket::FrontendBound, Bucket::MemoryBound,
                                 Bucket::CoreBound,     Bucket::BackendBound};

/// Shares of all samples.
struct Cost {
  double Share = 0;
  /// By bottleneck. What these leave of Share has no known cause.
  std::array<double, Bottlenecks.size()> In{};

  void add(const Cost &Part, double Factor = 1);
};

class CostMap {
public:
  struct Tally {
    Cost Total;
    /// The part in its own machine code, with what was inlined there.
    double Own = 0;
    /// A recursion passes a place many times, and must count once.
    const Slice *Last = nullptr;
  };

  /// Into Profile::Files, and a line. Both are unknown in Nowhere.
  using Position = std::pair<uint32_t, uint32_t>;
  static constexpr Position Nowhere{NoIndex, 0};

  struct Line : Tally {
    /// By function.
    std::map<uint32_t, Tally> Callees;
    Portion Code;
    /// The waits and the kernel's work that began here.
    std::vector<const KernelEntry *> Entries;
  };

  /// With all the copies that the compiler made of it.
  struct Function : Tally {
    /// Empty for all the code of a module that has no symbol.
    llvm::StringRef Symbol;
    /// Either may be NoIndex. Code in no file, such as JIT code, has neither.
    uint32_t File = NoIndex, Module = NoIndex;
    std::string Name;
    /// It has lines in the user's files.
    bool IsUsers = false;
    /// Some of its code was not inlined.
    bool StandsAlone = false;
    /// Of Line::Entries.
    double EntrySeconds = 0;
    std::map<Position, Line> Lines;
    std::vector<CodeAddress> Code;
  };

  struct Level {
    uint32_t Function;
    Position At;
    Line *Costs;
    /// Of the next level, within Costs; null for the innermost.
    Tally *Inlined = nullptr;
  };

  /// One instruction.
  struct Spot : Tally {
    /// Its inline stack, outermost first. Never empty.
    llvm::SmallVector<Level, 1> Levels;
    /// How its own time divides; the share is one.
    Cost Mix{.Share = 1};
  };

  explicit CostMap(const Profile &P);
  CostMap(const CostMap &) = delete;

  const Profile &profile() const { return P; }
  const std::deque<Function> &functions() const { return Functions; }
  /// Of code on a stack, in a slice or in a kernel entry.
  const Spot &spotAt(CodeAddress Code) const { return Spots.at(keyOf(Code)); }
  /// They hold all samples, also those in no module.
  llvm::ArrayRef<Slice> slices() const { return Slices; }
  double shareOf(const Slice &S) const { return S.Samples / AllSamples; }
  /// Whether any Cost was divided by the model rather than by counters.
  bool isModelled() const { return IsModelled; }

private:
  using Copy = std::pair<llvm::StringRef, CodeAddress>;

  static CodeAddress keyOf(CodeAddress Code) {
    return Code.Module == NoIndex ? CodeAddress{} : Code;
  }
  Copy copyOf(const Frame &F, uint32_t Module, uint32_t Unit) const;
  void findHomes();
  uint32_t functionOf(const Frame &F, uint32_t Module, uint32_t Unit);
  Spot &enter(CodeAddress Code);
  void findCauses();
  void countSamples();
  void countEntries();

  const Profile &P;
  const double AllSamples;
  std::vector<Slice> Slices;
  /// How often each file is named by the frames of a function in one unit.
  std::map<Copy, std::map<uint32_t, unsigned>> Homes;
  /// By symbol, file, and module if there is no file.
  std::map<std::tuple<llvm::StringRef, uint32_t, uint32_t>, uint32_t> Indices;
  std::deque<Function> Functions;
  std::map<CodeAddress, Spot> Spots;
  bool IsModelled = false;
};

} // namespace tma
