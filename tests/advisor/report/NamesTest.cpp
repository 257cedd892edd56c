#include "advisor/report/Names.h"

#include <gtest/gtest.h>

namespace tma {
namespace {

TEST(Names, ShortNamesDropTheNoise) {
  const std::pair<const char *, const char *> Cases[] = {
      {"main", "main"},
      {"main._omp_fn.0", "main"},
      {"_Z4blurR5Image.constprop.0", "blur"},
      {"_ZN12_GLOBAL__N_14stepEi", "step"},
      {"_Z3sumIfET_RKSt6vectorIS0_SaIS0_EE", "sum"},
      {"_ZNK6MatrixIdEclEmm", "Matrix::operator()"},
      {"_ZNSt6vectorIiSaIiEEixEm", "std::vector::operator[]"},
      {"_ZlsIiER1AS1_T_", "operator<<"},
      {"_ZNK1AIiEgtERKS0_", "A::operator>"},
      {"_Znam", "operator new[]"},
      {"_Z4nameB5cxx11v", "name"},
      {"_ZNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEE6appendEPKc",
       "std::basic_string::append"},
      {"_ZZ4mainENKUliE_clEi", "main::lambda"},
      {"_ZZ4mainENK3$_0clEi", "main::lambda"},
      {"main::{lambda at line 12}", "main::lambda"},
      {"__memmove_avx_unaligned_erms", "memmove"},
      {"blur<std::vector<float> >", "blur"},
      {"_Zbroken", "_Zbroken"}};
  for (const auto &[Symbol, Name] : Cases)
    EXPECT_EQ(shortName(withoutCloneSuffix(Symbol)), Name);
}

TEST(Names, PathsAreRelativeOnlyBelowTheDirectory) {
  EXPECT_EQ(pathFrom("/a/b", "/a/b/c/d.c"), "c/d.c");
  EXPECT_EQ(pathFrom("/a/b", "/a/bc/d.c"), "/a/bc/d.c");
  EXPECT_EQ(pathFrom("/", "/d.c"), "d.c");
  EXPECT_EQ(pathFrom("", "/d.c"), "/d.c");
}

TEST(Names, ShellLinesQuoteWhatAShellWouldRead) {
  EXPECT_EQ(shellLine({"./a", "--n=1", "", "a b", "it's", "$x", "*"}),
            R"(./a --n=1 '' 'a b' 'it'\''s' '$x' '*')");
}

TEST(Names, FiguresHaveSensibleUnits) {
  EXPECT_EQ(counted(1, "sample"), "1 sample");
  EXPECT_EQ(counted(4012, "sample"), "4,012 samples");
  EXPECT_EQ(duration(0.0351), "35 ms");
  EXPECT_EQ(duration(0.9999), "1.00 s");
  EXPECT_EQ(duration(239.7), "4 min 0 s");
}

} // namespace
} // namespace tma
