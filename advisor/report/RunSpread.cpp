#include "advisor/report/RunSpread.h"

#include "llvm/ADT/STLExtras.h"

namespace tma {

double meanOf(llvm::ArrayRef<double> Values) {
  return llvm::sum_of(Values) / static_cast<double>(Values.size());
}

void RunSpread::add(llvm::ArrayRef<double> Seconds) {
  const double Mean = Seconds.empty() ? 0 : meanOf(Seconds);
  if (Mean <= 0)
    return;
  for (const double Each : Seconds)
    Squares += std::pow(Each / Mean - 1, 2);
  Freedom += static_cast<double>(Seconds.size() - 1);
}

double RunSpread::margin(double Runs, double OtherRuns) const {
  // The 97.5% quantile of Student's t, to within 1% from 4 degrees of freedom.
  const double Quantile = 1.96 + 2.37 / Freedom + 3.5 / (Freedom * Freedom);
  return Quantile * deviation() * std::sqrt(1 / Runs + 1 / OtherRuns);
}

} // namespace tma
