#include "profiler/collect/perf_data/Outcomes.h"

using namespace llvm;

namespace tma::perf {
namespace {

bool bit(uint64_t Value, unsigned Position) { return Value >> Position & 1; }

/// The raw data of ibs_op: the CPU's capabilities, then its registers.
struct IbsRegisters {
  support::ulittle32_t Capabilities;
  Word Control, Ip, Branch, Fill, Access, DataAddress, PhysicalAddress;

  bool isL3Miss() const {
    const bool IsZen4 = bit(Capabilities, 11);
    const uint64_t Source = (Fill & 7) | (IsZen4 ? Fill >> 3 & 0x18 : 0);
    // 0 means that no fill was asked for. Zen 4 renumbered the local cache.
    return bit(Access, 7) && Source > (IsZen4 ? 1 : 2);
  }

  SampleOutcome outcome() const {
    SampleOutcome O{.IsUnbiased = !bit(Control, 16)}; // l3missonly
    if (bit(Branch, 38))                              // The address is invalid.
      return O;
    if (bit(Branch, 37))
      O.Mispredicted = bit(Branch, 36);
    if (bit(Access, 0)) {
      O.MissedL3 = isL3Miss();
      O.Latency = Access >> 32 & 0xffff;
    }
    return O;
  }
};

/// AMD serves a precise `cycles` with IBS too.
const IbsRegisters *ibsRegistersOf(const Event &E, const SampleRecord &S) {
  const bool MayBeIbs =
      E.Role != EventRole::Other ||
      (E.Attributes.precise_ip && E.Attributes.type != PERF_TYPE_TRACEPOINT);
  return MayBeIbs ? Fields(S.Raw).array<IbsRegisters>(1).data() : nullptr;
}

/// Nothing if the source names no level. Kernels fill in a set of old flags, a
/// number, or both.
std::optional<bool> isBeyondL3(perf_mem_data_src Source) {
  const uint64_t Level = Source.mem_lvl;
  if (Level & PERF_MEM_LVL_L3)
    return (Level & PERF_MEM_LVL_MISS) != 0;
  constexpr uint64_t Far = PERF_MEM_LVL_LOC_RAM | PERF_MEM_LVL_REM_RAM1 |
                           PERF_MEM_LVL_REM_RAM2 | PERF_MEM_LVL_REM_CCE1 |
                           PERF_MEM_LVL_REM_CCE2;
  if ((Level & Far) || Source.mem_remote ||
      is_contained({PERF_MEM_LVLNUM_L4, PERF_MEM_LVLNUM_CXL,
                    PERF_MEM_LVLNUM_RAM, PERF_MEM_LVLNUM_PMEM},
                   static_cast<int>(Source.mem_lvl_num)))
    return true;
  const bool HasNumber =
      Source.mem_lvl_num != 0 && Source.mem_lvl_num != PERF_MEM_LVLNUM_NA;
  if (!(Level & PERF_MEM_LVL_MISS) && ((Level & PERF_MEM_LVL_HIT) || HasNumber))
    return false;
  return std::nullopt;
}

} // namespace

SampleOutcome outcomeOf(const Event &E, const SampleRecord &S) {
  if (const IbsRegisters *Ibs = ibsRegistersOf(E, S))
    return Ibs->outcome();

  const bool IsOperation = E.Role == EventRole::Operation;
  const bool OnlyMisses =
      IsOperation && E.IsX86 && bit(E.Attributes.config, 16);
  // SPE keeps its filters of events and of latency there.
  const bool IsFiltered =
      OnlyMisses || E.Attributes.config1 || (!E.IsX86 && E.Attributes.config2);
  SampleOutcome O{.Mispredicted = S.Mispredicted,
                  .Latency = S.Weight,
                  .IsUnbiased = IsOperation && !IsFiltered};
  const perf_mem_data_src Source{.val = S.DataSource};
  // PEBS gives the events that count misses an address but no level.
  if (E.Role == EventRole::L3Miss || (OnlyMisses && S.DataSource == 0))
    O.MissedL3 = true;
  else if (Source.mem_op & PERF_MEM_OP_LOAD)
    O.MissedL3 = isBeyondL3(Source);
  if (E.Role == EventRole::Mispredict)
    O.Mispredicted = true;
  return O;
}

std::optional<DataUse> accessOf(const Event &E, const SampleRecord &S) {
  if (const IbsRegisters *Ibs = ibsRegistersOf(E, S)) {
    const bool HasAddress = bit(Ibs->Access, 17) && !bit(Ibs->Branch, 38);
    return HasAddress
               ? std::optional<DataUse>({Ibs->DataAddress, bit(Ibs->Access, 1)})
               : std::nullopt;
  }
  const uint64_t Operation = perf_mem_data_src{.val = S.DataSource}.mem_op;
  if (S.DataAddress == 0 ||
      !(Operation & (PERF_MEM_OP_LOAD | PERF_MEM_OP_STORE)))
    return std::nullopt;
  return DataUse{S.DataAddress, (Operation & PERF_MEM_OP_STORE) != 0};
}

} // namespace tma::perf
