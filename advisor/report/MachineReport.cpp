// The machine's limits, for people and for scripts.
#include "advisor/report/Figures.h"
#include "advisor/report/Json.h"
#include "advisor/report/Terminal.h"
#include "advisor/report/Writers.h"
#include "profiler/profile/ByteSize.h"

#include "llvm/Support/FormatVariadic.h"

#include <array>

using namespace llvm;

namespace tma {
namespace {

struct MemoryLevel {
  const char *Title;
  const char *Key;
  uint64_t Bytes;
  double Cycles;
  double BytesPerSecond;
};

/// The sizes of the first two are as advertised, where measuring bore that out.
std::array<MemoryLevel, 4> levelsOf(const Machine &Host) {
  const MachineLimits &L = *Host.Limits;
  return {{{"L1", "l1", Host.L1DataBytes, L.L1Cycles, L.L1BytesPerSecond},
           {"L2", "l2", Host.L2Bytes, L.L2Cycles, L.L2BytesPerSecond},
           {"L3", "l3", L.L3Bytes, L.L3Cycles, L.L3BytesPerSecond},
           {"memory", "memory", 0, L.MemoryCycles, L.MemoryBytesPerSecond}}};
}

} // namespace

js::Json js::jsonOfMachine(const Machine &Host) {
  Json Object = object({{"cpu", Host.Cpu}});
  if (!Host.Limits)
    return Object;
  const MachineLimits &L = *Host.Limits;
  Object.update({{"cycles_per_second", std::llround(L.CyclesPerSecond)},
                 {"issue_width", std::llround(L.Width)},
                 {"mispredict_cycles", number(L.MispredictCycles)},
                 {"peak_flops_per_second", std::llround(L.PeakFlops)},
                 {"vector_bits", L.VectorBits}});
  for (const MemoryLevel &Level : levelsOf(Host))
    Object[Level.Key] =
        object({{"bytes", unlessZero(Level.Bytes)},
                {"latency_cycles", number(Level.Cycles)},
                {"latency_ns", number(Level.Cycles / L.CyclesPerSecond * 1e9)},
                {"bytes_per_second", std::llround(Level.BytesPerSecond)}});
  Object["memory"].update({{"overlapping_misses", number(L.OverlappingMisses)},
                           {"threads", L.Threads},
                           {"all_threads_bytes_per_second",
                            std::llround(L.AllThreadsBytesPerSecond)}});
  Object["rough"] = L.Rough;
  return Object;
}

void writeMachineJson(const Machine &Host, raw_ostream &Out) {
  Out << js::dump(js::jsonOfMachine(Host));
}

void writeMachineText(const Machine &Host, raw_ostream &Out) {
  const MachineLimits &L = *Host.Limits;
  const auto Row = [&](StringRef Label, const Twine &Text) {
    Out << Styled(Style::Faint, formatv("  {0,-12}", Label)) << Text << '\n';
  };
  Out << Styled(Style::Bold, Host.Cpu) << ", as measured on one core\n\n";
  Row("clock", formatv("{0:F2} GHz", L.CyclesPerSecond / 1e9));
  Row("issue", formatv("{0:F0} operations a cycle", L.Width));
  Row("mispredict", formatv("{0:F0} cycles", L.MispredictCycles));
  Row("arithmetic",
      formatv("{0} GFLOP/s in double precision, with {1}-bit vectors",
              rounded(L.PeakFlops / 1e9), L.VectorBits));

  Out << '\n'
      << Styled(Style::Faint,
                formatv("{0,21}{1,22}{2,12}", "size", "latency", "bandwidth"))
      << '\n';
  for (const MemoryLevel &Level : levelsOf(Host))
    Row(Level.Title,
        formatv("{0,7}{1,7:F0} cycles{2,5} ns{3,7} GB/s",
                Level.Bytes ? byteSize(Level.Bytes) : "", Level.Cycles,
                rounded(Level.Cycles / L.CyclesPerSecond * 1e9),
                rounded(Level.BytesPerSecond / 1e9)));
  if (L.Threads > 1)
    Row("", formatv("{0,36} GB/s with {1} threads",
                    rounded(L.AllThreadsBytesPerSecond / 1e9), L.Threads));
  Out << formatv("\n  Up to {0:F0} loads from memory overlap.\n",
                 L.OverlappingMisses);
  if (L.Rough)
    Out << "  These are rough: the machine was busy or short of memory. They "
           "will be\n  measured again.\n";
}

} // namespace tma
