// The present value of a book of loans: much arithmetic, and then one sum.
#include "../support.h"

#include <vector>

struct Book {
  std::vector<double> Principal, Rate;

  __attribute__((noinline)) double presentValue(double Spread) const {
    double Total = 0;
    // Hot loop
    for (size_t I = 0; I < Principal.size(); ++I) {
      const double R = Rate[I] + Spread;
      const double Growth =
          1 + R * (1 + R * (0.5 + R * (0.16666 + R * (0.04166 + R * 0.00833))));
      Total += Principal[I] * (1 + Rate[I]) / (Growth * Growth);
    }
    return Total;
  }
};

int main(int Argc, char **Argv) {
  Book Loans;
  for (int I = 0; I < 5000 + Argc; ++I) {
    Loans.Principal.push_back(1000 + 40 * noise(0, I));
    Loans.Rate.push_back(noise(1, I) / 2000.0);
  }
  uint64_t Sum = 0;
  for (long Case = 0; Case < rounds_to_run(Argc, Argv, 24000); ++Case) {
    const double Value = Loans.presentValue(1e-6 * double(Case));
    Sum = checksum(Sum, &Value, sizeof Value);
  }
  print_checksum(Sum);
}
