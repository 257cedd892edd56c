#pragma once

#include <string>

namespace tma::test {

enum class Extension { Baseline, Avx2, Avx512 };

/// Assembly for a period() of Inputs/Periodic.c, made of randomly chosen
/// instruction forms on randomly chosen registers and addressing modes.
std::string randomPeriod(unsigned Seed, Extension Level);

} // namespace tma::test
