#include "profiler/profile/TopDown.h"

#include "llvm/ADT/STLExtras.h"

#include <array>

namespace tma {
namespace {

struct Description {
  llvm::StringLiteral Name;
  std::optional<Bucket> Parent;
};

using enum Bucket;

/// In the order of the enumeration.
constexpr std::array<Description, BucketCount> Buckets{{
    {"retiring"},
    {"light_operations", Retiring},
    {"heavy_operations", Retiring},
    {"bad_speculation"},
    {"branch_mispredicts", BadSpeculation},
    {"machine_clears", BadSpeculation},
    {"frontend_bound"},
    {"fetch_latency", FrontendBound},
    {"instruction_cache", FetchLatency},
    {"instruction_tlb", FetchLatency},
    {"fetch_bandwidth", FrontendBound},
    {"backend_bound"},
    {"memory_bound", BackendBound},
    {"l1_bound", MemoryBound},
    {"data_tlb", L1Bound},
    {"l2_bound", MemoryBound},
    {"l3_bound", MemoryBound},
    {"contested_accesses", L3Bound},
    {"dram_bound", MemoryBound},
    {"dram_latency", DramBound},
    {"dram_bandwidth", DramBound},
    {"store_bound", MemoryBound},
    {"false_sharing", StoreBound},
    {"core_bound", BackendBound},
    {"divider", CoreBound},
    {"ports", CoreBound},
    {"dependency_chain", CoreBound},
    {"smt_contention"},
    {"unexplained"},
}};

const Description &describe(Bucket B) {
  return Buckets[static_cast<size_t>(B)];
}

} // namespace

std::optional<Bucket> parentOf(Bucket B) { return describe(B).Parent; }

bool isPartOf(Bucket B, Bucket Outer) {
  return B == Outer || (parentOf(B) && isPartOf(*parentOf(B), Outer));
}

llvm::StringRef nameOf(Bucket B) { return describe(B).Name; }

void accumulate(TimeSplit &Sum, const TimeSplit &Part, double Factor) {
  for (const auto &[B, Time] : Part)
    Sum[B] += Time * Factor;
}

double totalOf(const TimeSplit &Time) {
  return llvm::sum_of(llvm::make_second_range(Time), 0.0);
}

double timeIn(const TimeSplit &Time, Bucket Outer) {
  double Sum = 0;
  for (const auto &[B, Amount] : Time)
    Sum += isPartOf(B, Outer) ? Amount : 0;
  return Sum;
}

TopDown treeOf(const TimeSplit &Time) {
  TopDown Tree;
  const double Total = totalOf(Time);
  if (Total <= 0)
    return Tree;
  for (const Bucket Always : {Retiring, BadSpeculation, FrontendBound,
                              BackendBound, MemoryBound, CoreBound})
    Tree[Always];
  for (const auto &[Exact, Amount] : Time)
    for (std::optional<Bucket> B = Exact; B; B = parentOf(*B))
      Tree[*B].Share += Amount / Total;
  return Tree;
}

} // namespace tma
