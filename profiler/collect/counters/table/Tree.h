// From counts, through a CPU's formulas, to the top-down tree.
#pragma once

#include "profiler/collect/counters/table/CpuTable.h"
#include "profiler/collect/counters/table/Formula.h"
#include "profiler/profile/TopDown.h"

namespace tma::pmu {

using Numbers = std::map<std::string, double>;

/// The vendor's figure for each bucket that the counts suffice for. \p Events
/// has them under the table's names.
std::map<Bucket, Value> figuresOf(const Cpu &Core, const Numbers &Events,
                                  const Numbers &Constants);

/// Makes shares of slots that nest from the vendor's figures.
TopDown nest(const std::map<Bucket, Value> &All, Basis How);

/// How far the first level is from what it must be: no part below zero, and all
/// of them together the whole.
double misfitOf(const std::map<Bucket, Value> &All);

/// How far the counts are from an identity that holds on this CPU alone, as a
/// share of the slots. Zero if it has none, or they do not suffice.
double imbalanceOf(const Cpu &Core, const Numbers &Events);

/// 1 for the buckets at the top.
unsigned levelOf(Bucket B);

} // namespace tma::pmu
