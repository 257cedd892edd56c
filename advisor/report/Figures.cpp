#include "advisor/report/Figures.h"

#include "profiler/profile/Bottleneck.h"

#include "llvm/Support/FormatVariadic.h"

#include <array>

using namespace llvm;

namespace tma {
namespace {

struct Words {
  Bucket Of;
  StringLiteral Label;
  StringLiteral Meaning;
};

using enum Bucket;

constexpr std::array<Words, BucketCount> Glossary{{
    {Retiring, "retiring", "the CPU is busy, so only less work will help"},
    {LightOperations, "light operations", "the CPU does simple instructions"},
    {HeavyOperations, "heavy operations",
     "the CPU does instructions that take many steps"},
    {BadSpeculation, "bad speculation",
     "the CPU guesses wrong, and throws work away"},
    {BranchMispredicts, "mispredicts",
     "the CPU guesses branches wrong, and throws work away"},
    {MachineClears, "machine clears", "the CPU keeps restarting its pipeline"},
    {FrontendBound, "frontend bound", "the CPU waits for instructions"},
    {FetchLatency, "fetch latency", "the CPU waits for instructions to arrive"},
    {InstructionCache, "i-cache", "the hot code does not fit in the cache"},
    {InstructionTlb, "i-TLB", "the hot code is spread over too many pages"},
    {FetchBandwidth, "fetch bandwidth",
     "the CPU cannot fetch instructions fast enough"},
    {BackendBound, "backend bound", "the CPU waits for data, or for results"},
    {MemoryBound, "memory bound", "the CPU waits for loads and stores"},
    {L1Bound, "L1", "loads stall although they hit the first cache"},
    {DataTlb, "data TLB", "the data is spread over too many pages"},
    {L2Bound, "L2", "the CPU waits for data from the second cache"},
    {L3Bound, "L3", "the CPU waits for data from the last cache"},
    {ContestedAccesses, "contention",
     "threads take the same data from each other"},
    {DramBound, "DRAM", "the CPU waits for data from main memory"},
    {DramLatency, "DRAM latency", "the CPU waits for loads from main memory"},
    {DramBandwidth, "DRAM bandwidth",
     "main memory cannot deliver data any faster"},
    {StoreBound, "stores", "the CPU waits for stores to finish"},
    {FalseSharing, "false sharing",
     "threads write to different parts of one cache line"},
    {CoreBound, "core bound", "the CPU waits for its own arithmetic"},
    {Divider, "divider", "the CPU waits for divisions and square roots"},
    {Ports, "ports", "too many instructions need the same units"},
    {DependencyChain, "dependencies",
     "each step waits for the result of the one before"},
    {SmtContention, "other thread", "another thread uses the same core"},
    {Unexplained, "unexplained",
     "the model finds no cause for most of the time"},
}};
static_assert(std::ranges::is_sorted(Glossary, {}, &Words::Of));

} // namespace

StringRef labelOf(Bucket B) { return Glossary[static_cast<size_t>(B)].Label; }

StringRef meaningOf(Bucket B) {
  return Glossary[static_cast<size_t>(B)].Meaning;
}

StringRef basisName(Basis How) {
  switch (How) {
  case Basis::Traced:
    return "traced";
  case Basis::Sampled:
    return "sampled";
  case Basis::Counted:
    return "counted";
  default:
    return "modelled";
  }
}

std::string Marker::operator()(Basis How, const Twine &Figure) {
  Used |= How == Basis::Modelled;
  return ((How == Basis::Modelled ? ModelledMark.data() : "") + Figure).str();
}

std::string Marker::percent(double Share, Basis How) {
  return (*this)(How, formatv("{0:P0}", Share));
}

std::string Marker::bucket(const TopDown &Tree, Bucket B) {
  const Figure &F = Tree.at(B);
  return percent(F.Share, F.How) + " " + labelOf(B).str();
}

std::string Marker::cause(const TopDown &Tree) {
  const std::optional<Bucket> Cause = causeOf(Tree);
  return Cause ? bucket(Tree, *Cause) : "";
}

std::string percent(double Share) {
  return Share > 0 && Share < 0.005 ? "<1%" : formatv("{0:P0}", Share).str();
}

std::string rounded(double Value) {
  return formatv(Value < 0.005   ? "{0:F0}"
                 : Value < 0.095 ? "{0:F2}"
                 : Value < 9.95  ? "{0:F1}"
                                 : "{0:F0}",
                 Value);
}

} // namespace tma
