#include "profiler/merge/Means.h"

#include "llvm/ADT/STLExtras.h"

using namespace llvm;

namespace tma::merge {
namespace {

class Converter {
public:
  Converter(Profile &P, bool ToTotals)
      : P(P), ToTotals(ToTotals),
        Least(1e-9 * static_cast<double>(P.Recorded.Runs)) {}

  void run() {
    convertMisses(&Instruction::L3Misses, Bucket::MemoryBound);
    convertMisses(&Instruction::Mispredicts, Bucket::BadSpeculation);
    for (auto &[Code, Rates] : P.Shared.Contenders) {
      const Instruction *I = P.instructionAt(Code);
      const double Seen = Least + (I ? double(I->Traced + I->Samples) : 0);
      convert(Rates.False, Seen);
      convert(Rates.True, Seen);
    }
    const double Cpu = P.Recorded.UserSeconds + P.Recorded.SystemSeconds;
    for (CoreCounts &Core : P.Counted.Cores) {
      const double Seconds = convert(Core.TimeShare, Least + Cpu);
      for (Figure &F : make_second_range(Core.Tree))
        convert(F.Share, Seconds);
    }
  }

private:
  /// Returns the total, whichever way it goes.
  double convert(double &Value, double Base) const {
    if (ToTotals)
      return Value *= Base;
    return std::exchange(Value, Base > 0 ? Value / Base : 0);
  }

  /// A profile does not keep how many misses its run had. The time that they
  /// cost and the samples that they caused are in proportion to that.
  void convertMisses(std::optional<Misses> Instruction::*Kind, Bucket Cost) {
    double All = Least;
    for (const Module &M : P.Modules)
      for (const Instruction &I : make_second_range(M.Instructions))
        All +=
            timeIn(I.Time, Cost) + (I.*Kind ? double((I.*Kind)->Samples) : 0);
    for (Module &M : P.Modules)
      for (Instruction &I : make_second_range(M.Instructions))
        if (std::optional<Misses> &Own = I.*Kind) {
          const double Count = convert(Own->Share, All);
          if (Own->Cycles)
            convert(*Own->Cycles, Count);
          // Executions in a run without misses lower the rate.
          if (Own->Rate)
            convert(*Own->Rate, Least + double(I.Traced + Own->Samples));
        }
  }

  Profile &P;
  const bool ToTotals;
  /// Added to each base, so that runs count alike where it would be zero.
  const double Least;
};

} // namespace

void meansToTotals(Profile &P) { Converter(P, /*ToTotals=*/true).run(); }
void totalsToMeans(Profile &P) { Converter(P, /*ToTotals=*/false).run(); }

} // namespace tma::merge
