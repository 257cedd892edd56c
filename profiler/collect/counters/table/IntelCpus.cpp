// Intel's cores. The first two levels are fractions of slots. Deeper ones are
// fractions of cycles, which Tree.cpp turns into parts of their parents.
#include "profiler/collect/counters/table/CpuTable.h"

namespace tma::pmu {

constexpr llvm::StringLiteral IntelCpus = R"(
cpu Any Intel core
event cycles 3c/00 on=none sure role=time every=3000017
  also=cpu-cycles,CPU_CLK_UNHALTED.THREAD,CPU_CLK_UNHALTED.THREAD_P
event instructions c0/00 on=none sure also=INST_RETIRED.ANY,INST_RETIRED.ANY_P
event branch_misses c5/00 sure role=mispredict
  also=BR_MISP_RETIRED.ALL_BRANCHES
sample mispredicts branch_misses
sample branches BR_INST_RETIRED.NEAR_TAKEN

light_operations = retiring - heavy_operations
machine_clears = bad_speculation - branch_mispredicts
fetch_bandwidth = frontend_bound - fetch_latency
core_bound = backend_bound - memory_bound


# The hardware keeps these as 8-bit fractions of the slots, so their sum is a
# truer whole than the slots are.
cpu Perf metrics
event slots 00/04 on=none sure needs=events/slots also=TOPDOWN.SLOTS
event topdown_retiring 00/80 on=none sure needs=events/topdown-retiring
  also=PERF_METRICS.RETIRING
event topdown_bad_spec 00/81 on=none needs=events/topdown-bad-spec
  also=PERF_METRICS.BAD_SPECULATION
event topdown_fe_bound 00/82 on=none needs=events/topdown-fe-bound
  also=PERF_METRICS.FRONTEND_BOUND
event topdown_be_bound 00/83 on=none sure needs=events/topdown-be-bound
  also=PERF_METRICS.BACKEND_BOUND
metrics = topdown_retiring + topdown_bad_spec + topdown_fe_bound
  + topdown_be_bound

cpu Perf metrics of level 2
event topdown_heavy_ops 00/84 on=none needs=events/topdown-heavy-ops
  also=PERF_METRICS.HEAVY_OPERATIONS
event topdown_br_mispredict 00/85 on=none needs=events/topdown-br-mispredict
  also=PERF_METRICS.BRANCH_MISPREDICTS
event topdown_fetch_lat 00/86 on=none needs=events/topdown-fetch-lat
  also=PERF_METRICS.FETCH_LATENCY
event topdown_mem_bound 00/87 on=none needs=events/topdown-mem-bound
  also=PERF_METRICS.MEMORY_BOUND


cpu Any big core
like Any Intel core
event BR_INST_RETIRED.NEAR_TAKEN c4/20 sure branches every=1000003
event IDQ_UOPS_NOT_DELIVERED.CORE 9c/01 sure every=6000011
event CYCLE_ACTIVITY.STALLS_TOTAL a3/04 cmask=4 sure
event CYCLE_ACTIVITY.CYCLES_MEM_ANY a3/10 cmask=16
event EXE_ACTIVITY.1_PORTS_UTIL a6/02
event EXE_ACTIVITY.BOUND_ON_STORES a6/40 every=3000017
event ICACHE_TAG.STALLS 83/04 on=0-3
event MEM_LOAD_RETIRED.L1_MISS d1/08 on=0-3 sure
event MEM_LOAD_RETIRED.L3_MISS d1/20 on=0-3 sure role=l3_miss
event MEM_LOAD_RETIRED.FB_HIT d1/40 on=0-3
event MEM_LOAD_L3_HIT_RETIRED.XSNP_MISS d2/01 on=0-3
event snooped_loads d2/04 on=0-3
  also=MEM_LOAD_L3_HIT_RETIRED.XSNP_HITM,MEM_LOAD_L3_HIT_RETIRED.XSNP_FWD
event MEM_TRANS_RETIRED.LOAD_LATENCY_GT_64 cd/01 ldlat=64 role=access
sample l3_misses MEM_LOAD_RETIRED.L3_MISS
sample latencies MEM_TRANS_RETIRED.LOAD_LATENCY_GT_64

instruction_tlb = ICACHE_TAG.STALLS / cycles
l1_bound = max(load_stalls - l1_miss_stalls, 0) / cycles
l3_bound = (l2_miss_stalls - l3_miss_stalls) / cycles
store_bound = EXE_ACTIVITY.BOUND_ON_STORES / cycles
data_tlb = min(stlb_cycles * DTLB_LOAD_MISSES.STLB_HIT:c1
  + DTLB_LOAD_MISSES.WALK_ACTIVE,
  max(CYCLE_ACTIVITY.CYCLES_MEM_ANY - l1_miss_cycles, 0)) / cycles
dram_bandwidth = min(cycles, many_reads_out) / cycles
dram_latency = min(cycles, OFFCORE_REQUESTS_OUTSTANDING.CYCLES_WITH_DATA_RD)
  / cycles - dram_bandwidth
divider = dividing / cycles
ports = (no_ports + few_ports if dividing < CYCLE_ACTIVITY.STALLS_TOTAL
  - load_stalls else few_ports) / cycles

# Transfers between cores are counted, and priced at their usual latencies.
loads_per_miss = MEM_LOAD_RETIRED.FB_HIT / MEM_LOAD_RETIRED.L1_MISS
modified_among_snooped = snooped_loads * reads_of_modified
  / max(reads_of_modified + reads_of_forwarded, 1)
contested_accesses = ghz * ((modified_ns - l2_ns) * modified_loads
  + (snoop_miss_ns - l2_ns) * MEM_LOAD_L3_HIT_RETIRED.XSNP_MISS)
  * (1 + loads_per_miss / 2) / cycles
false_sharing = ghz * modified_ns * writes_of_modified / cycles


cpu Before Golden Cove
like Any big core
event branch_misses every=100003
event MACHINE_CLEARS.COUNT c3/01 cmask=1 edge every=100003
event UOPS_ISSUED.ANY 0e/01 sure also=topdown-slots-issued
event INT_MISC.RECOVERY_CYCLES 0d/01 sure
event CYCLE_ACTIVITY.STALLS_TOTAL every=3000017
event load_stalls a3/14 cmask=20 sure every=3000017
  also=CYCLE_ACTIVITY.STALLS_MEM_ANY
event l1_miss_stalls a3/0c cmask=12 on=0-3 sure every=3000017
  also=CYCLE_ACTIVITY.STALLS_L1D_MISS
event l2_miss_stalls a3/05 cmask=5 on=0-3 sure every=3000017
  also=CYCLE_ACTIVITY.STALLS_L2_MISS
event l3_miss_stalls a3/06 cmask=6 on=0-3 sure every=3000017
  also=CYCLE_ACTIVITY.STALLS_L3_MISS
event l1_miss_cycles a3/08 cmask=8 on=0-3 also=CYCLE_ACTIVITY.CYCLES_L1D_MISS
event EXE_ACTIVITY.1_PORTS_UTIL every=3000017
event EXE_ACTIVITY.2_PORTS_UTIL a6/04 every=3000017
event MEM_LOAD_RETIRED.L2_HIT d1/02 on=0-3
event DTLB_LOAD_MISSES.STLB_HIT 08/20 on=0-3 imported
event DTLB_LOAD_MISSES.STLB_HIT:c1 08/20 cmask=1 on=0-3
event DTLB_LOAD_MISSES.WALK_ACTIVE 08/10 cmask=1 on=0-3
event OFFCORE_REQUESTS_OUTSTANDING.ALL_DATA_RD 60/08 on=0-3 imported
event OFFCORE_REQUESTS_OUTSTANDING.CYCLES_WITH_DATA_RD 60/08 cmask=1 on=0-3
event many_reads_out 60/08 cmask=4 on=0-3
  also=OFFCORE_REQUESTS_OUTSTANDING.ALL_DATA_RD:c4

branch_mispredicts = bad_speculation * branch_misses
  / (branch_misses + MACHINE_CLEARS.COUNT)
few_ports = EXE_ACTIVITY.1_PORTS_UTIL + retiring * EXE_ACTIVITY.2_PORTS_UTIL
memory_bound = backend_bound * (load_stalls + EXE_ACTIVITY.BOUND_ON_STORES)
  / (CYCLE_ACTIVITY.STALLS_TOTAL + few_ports + EXE_ACTIVITY.BOUND_ON_STORES)
# Stalls for want of a fill buffer look like L2's, but are owed to memory.
l2_stalls = (l1_miss_stalls - l2_miss_stalls) / cycles
l2_hits = MEM_LOAD_RETIRED.L2_HIT * (1 + loads_per_miss)
l2_bound = l2_stalls * (l2_hits / (l2_hits + fill_buffers_full) ?? 1)
dram_bound = l3_miss_stalls / cycles + l2_stalls - l2_bound


cpu Skylake
like Before Golden Cove
ids GenuineIntel-6-(4E|5E|8E|9E|A5|A6)
counters 4
event UOPS_ISSUED.ANY every=6000011
event UOPS_RETIRED.RETIRE_SLOTS c2/02 sure every=6000011
  also=topdown-slots-retired
event UOPS_RETIRED.MACRO_FUSED c2/04
event IDQ_UOPS_NOT_DELIVERED.CORE also=topdown-fetch-bubbles
event IDQ_UOPS_NOT_DELIVERED.CYCLES_0_UOPS_DELIV.CORE 9c/01 cmask=4
  every=1500007
event INT_MISC.RECOVERY_CYCLES every=1500007
event INT_MISC.RECOVERY_CYCLES_ANY 0d/01 any
event CPU_CLK_UNHALTED.THREAD_ANY 3c/00 any imported
  also=CPU_CLK_UNHALTED.THREAD_P_ANY
event CPU_CLK_UNHALTED.REF_XCLK 3c/01 steady
event CPU_CLK_UNHALTED.ONE_THREAD_ACTIVE 3c/02 steady
event topdown_total_slots imported
event topdown_recovery_bubbles imported
event ICACHE_16B.IFDATA_STALL 80/04
event ICACHE_16B.IFDATA_STALL:c1:e1 80/04 cmask=1 edge
event L1D_PEND_MISS.FB_FULL 48/02 imported
event fill_buffers_full 48/02 cmask=1 also=L1D_PEND_MISS.FB_FULL:c1
event no_ports a6/01 also=EXE_ACTIVITY.EXE_BOUND_0_PORTS
event dividing 14/01 cmask=1 sure also=ARITH.DIVIDER_ACTIVE
event writes_of_modified b7/01 offcore_rsp=0x10001c0002
  also=OFFCORE_RESPONSE.DEMAND_RFO.L3_HIT.SNOOP_HITM
event BR_MISP_RETIRED.ALL_BRANCHES_PEBS c5/04 role=mispredict
sample mispredicts BR_MISP_RETIRED.ALL_BRANCHES_PEBS

# A thread has all of the core while its sibling idles, and else half. To count
# the sibling's recovery takes privilege; without, the thread's own stands in.
own_cycles = cycles * (1 + CPU_CLK_UNHALTED.ONE_THREAD_ACTIVE
  / CPU_CLK_UNHALTED.REF_XCLK) / 2 ?? CPU_CLK_UNHALTED.THREAD_ANY / 2
core_cycles = own_cycles if (smt ?? 1) else cycles ?? cycles
all_slots = topdown_total_slots ?? 4 * core_cycles
recovery = topdown_recovery_bubbles ?? 4 * (INT_MISC.RECOVERY_CYCLES_ANY / 2
  if (smt ?? 1) else INT_MISC.RECOVERY_CYCLES
  ?? INT_MISC.RECOVERY_CYCLES * core_cycles / cycles)
retiring = UOPS_RETIRED.RETIRE_SLOTS / all_slots
bad_speculation = (UOPS_ISSUED.ANY + recovery) / all_slots - retiring
frontend_bound = IDQ_UOPS_NOT_DELIVERED.CORE / all_slots
backend_bound = 1 - frontend_bound - bad_speculation - retiring
heavy_operations = retiring
  + (UOPS_RETIRED.MACRO_FUSED - instructions) / all_slots
fetch_latency = 4 * IDQ_UOPS_NOT_DELIVERED.CYCLES_0_UOPS_DELIV.CORE / all_slots
instruction_cache = (ICACHE_16B.IFDATA_STALL
  + 2 * ICACHE_16B.IFDATA_STALL:c1:e1) / cycles
modified_loads = snooped_loads
stlb_cycles = 9
l2_ns = 3.5
modified_ns = 22
snoop_miss_ns = 20

cpu Skylake-SP or Cascade Lake
like Skylake
ids GenuineIntel-6-55
event reads_of_modified b7/01 offcore_rsp=0x10003c0001
  also=OFFCORE_RESPONSE.DEMAND_DATA_RD.L3_HIT.HITM_OTHER_CORE
  also=OCR.DEMAND_DATA_RD.L3_HIT.HITM_OTHER_CORE
event reads_of_forwarded b7/01 offcore_rsp=0x8003c0001
  also=OFFCORE_RESPONSE.DEMAND_DATA_RD.L3_HIT.SNOOP_HIT_WITH_FWD
  also=OCR.DEMAND_DATA_RD.L3_HIT.HIT_OTHER_CORE_FWD
event writes_of_modified offcore_rsp=0x10003c0002
  also=OFFCORE_RESPONSE.DEMAND_RFO.L3_HIT.HITM_OTHER_CORE
  also=OCR.DEMAND_RFO.L3_HIT.HITM_OTHER_CORE
event prefetches_of_modified b7/01 offcore_rsp=0x10003c0020
  also=OFFCORE_RESPONSE.PF_L2_RFO.L3_HIT.HITM_OTHER_CORE
  also=OCR.PF_L2_RFO.L3_HIT.HITM_OTHER_CORE
event remote_writes b7/01 offcore_rsp=0x103fc00002
  also=OFFCORE_RESPONSE.DEMAND_RFO.L3_MISS.REMOTE_HITM
  also=OCR.DEMAND_RFO.L3_MISS.REMOTE_HITM
event remote_prefetches b7/01 offcore_rsp=0x103fc00020
  also=OFFCORE_RESPONSE.PF_L2_RFO.L3_MISS.REMOTE_HITM
  also=OCR.PF_L2_RFO.L3_MISS.REMOTE_HITM
modified_loads = modified_among_snooped
false_sharing = ghz * (110 * (remote_writes + remote_prefetches)
  + modified_ns * (writes_of_modified + prefetches_of_modified)) / cycles
modified_ns = 47.5
snoop_miss_ns = 47.5


# Perf metrics cannot be sampled, and many virtual machines lack them. General
# counters then give the same figures.
cpu Since Ice Lake
like Perf metrics
counters 8
event TOPDOWN.SLOTS_P a4/01 sure every=10000019
event TOPDOWN.BACKEND_BOUND_SLOTS a4/02 sure every=10000019
event UOPS_RETIRED.SLOTS c2/02 sure every=10000019
event ICACHE_DATA.STALLS 80/04 on=0-3
event writes_of_modified offcore_rsp=0x10003c0002 on=0-3
  also=OCR.DEMAND_RFO.L3_HIT.SNOOP_HITM

all_slots = slots ?? TOPDOWN.SLOTS_P
dropped = INT_MISC.UOP_DROPPING / all_slots ?? 0
retiring = topdown_retiring / metrics ?? UOPS_RETIRED.SLOTS / all_slots
frontend_bound = (topdown_fe_bound / metrics
  ?? IDQ_UOPS_NOT_DELIVERED.CORE / all_slots) - dropped
backend_slots = topdown_be_bound / metrics
  ?? TOPDOWN.BACKEND_BOUND_SLOTS / all_slots
bad_speculation = 1 - frontend_bound - backend_bound - retiring
instruction_cache = ICACHE_DATA.STALLS / cycles
stlb_cycles = 7


cpu Ice Lake
like Before Golden Cove
like Since Ice Lake
ids GenuineIntel-6-(7D|7E|A7)
event INT_MISC.UOP_DROPPING 0d/10
event INT_MISC.CLEARS_COUNT 0d/01 cmask=1 edge sure every=100003
event IDQ_UOPS_NOT_DELIVERED.CYCLES_0_UOPS_DELIV.CORE 9c/01 cmask=5
  every=1500007
event IDQ.MS_UOPS 79/30 on=0-3
event IDQ.MITE_UOPS 79/04 on=0-3
event UOPS_DECODED.DEC0 56/01 on=0-3
event UOPS_DECODED.DEC0:c1 56/01 cmask=1 on=0-3
event EXE_ACTIVITY.BOUND_ON_STORES cmask=2
event fill_buffers_full 48/02 cmask=1 edge on=0-3
  also=L1D_PEND_MISS.FB_FULL_PERIODS
event EXE_ACTIVITY.3_PORTS_UTIL a6/08 imported
event no_ports a6/80
  also=EXE_ACTIVITY.3_PORTS_UTIL:u0x80,EXE_ACTIVITY.EXE_BOUND_0_PORTS
event dividing 14/09 cmask=1 sure also=ARITH.DIVIDER_ACTIVE
event writes_of_modified b7/01

backend_bound = backend_slots + (5 * INT_MISC.CLEARS_COUNT / all_slots ?? 0)
heavy_operations = UOPS_RETIRED.SLOTS / UOPS_ISSUED.ANY * IDQ.MS_UOPS
  / all_slots
  + retiring * (UOPS_DECODED.DEC0 - UOPS_DECODED.DEC0:c1) / IDQ.MITE_UOPS
fetch_latency = 5 * IDQ_UOPS_NOT_DELIVERED.CYCLES_0_UOPS_DELIV.CORE / all_slots
  - dropped
modified_loads = snooped_loads
l2_ns = 3.5
modified_ns = 32.5
snoop_miss_ns = 27

cpu Tiger Lake
like Ice Lake
ids GenuineIntel-6-8[CD]
event reads_of_modified b7/01 offcore_rsp=0x10003c0001 on=0-3
  also=OCR.DEMAND_DATA_RD.L3_HIT.SNOOP_HITM
event reads_of_forwarded b7/01 offcore_rsp=0x8003c0001 on=0-3
  also=OCR.DEMAND_DATA_RD.L3_HIT.SNOOP_HIT_WITH_FWD
modified_loads = modified_among_snooped
l2_ns = 5
modified_ns = 54
snoop_miss_ns = 53

cpu Ice Lake-SP
like Tiger Lake
ids GenuineIntel-6-6[AC]
event remote_writes b7/01 offcore_rsp=0x103b800002 on=0-3
  also=OCR.DEMAND_RFO.L3_MISS:ocr_msr_val=0x103b800002
false_sharing = ghz * (120 * remote_writes + modified_ns * writes_of_modified)
  / cycles
l2_ns = 4
modified_ns = 48
snoop_miss_ns = 47.5


cpu Golden Cove
like Any big core
like Since Ice Lake
like Perf metrics of level 2
event INT_MISC.UOP_DROPPING ad/10
event TOPDOWN.BR_MISPREDICT_SLOTS a4/08 on=0 sure every=10000019
event TOPDOWN.MEMORY_BOUND_SLOTS a4/10 sure every=10000019
event UOPS_RETIRED.HEAVY c2/01 every=10000019
event IDQ_UOPS_NOT_DELIVERED.CORE also=IDQ_BUBBLES.CORE
event IDQ_UOPS_NOT_DELIVERED.CYCLES_0_UOPS_DELIV.CORE 9c/01 cmask=6
  every=1500007 also=IDQ_BUBBLES.CYCLES_0_UOPS_DELIV.CORE
event load_stalls a6/21 cmask=5 sure every=3000017
  also=EXE_ACTIVITY.BOUND_ON_LOADS
event l1_miss_stalls 47/03 cmask=3 on=0-3 sure every=3000017
  also=MEMORY_ACTIVITY.STALLS_L1D_MISS
event l2_miss_stalls 47/05 cmask=5 on=0-3 sure every=3000017
  also=MEMORY_ACTIVITY.STALLS_L2_MISS
event l3_miss_stalls 47/09 cmask=9 on=0-3 sure every=3000017
  also=MEMORY_ACTIVITY.STALLS_L3_MISS
event l1_miss_cycles 47/02 cmask=2 on=0-3 also=MEMORY_ACTIVITY.CYCLES_L1D_MISS
event EXE_ACTIVITY.BOUND_ON_STORES cmask=2
event EXE_ACTIVITY.2_3_PORTS_UTIL a6/0c
event EXE_ACTIVITY.EXE_BOUND_0_PORTS a6/80
event RS.EMPTY_RESOURCE a5/01
event RESOURCE_STALLS.SCOREBOARD a2/02
event dividing b0/09 cmask=1 sure also=ARITH.DIV_ACTIVE
event DTLB_LOAD_MISSES.STLB_HIT 12/20 on=0-3 imported
event DTLB_LOAD_MISSES.STLB_HIT:c1 12/20 cmask=1 on=0-3
event DTLB_LOAD_MISSES.WALK_ACTIVE 12/10 cmask=1 on=0-3
event OFFCORE_REQUESTS_OUTSTANDING.DATA_RD 20/08 on=0-3 imported
  also=OFFCORE_REQUESTS_OUTSTANDING.ALL_DATA_RD
event OFFCORE_REQUESTS_OUTSTANDING.CYCLES_WITH_DATA_RD 20/08 cmask=1 on=0-3
event reads_of_modified 2a/01 offcore_rsp=0x10003c0001 on=0-3
  also=OCR.DEMAND_DATA_RD.L3_HIT.SNOOP_HITM
event reads_of_forwarded 2a/01 offcore_rsp=0x8003c0001 on=0-3
  also=OCR.DEMAND_DATA_RD.L3_HIT.SNOOP_HIT_WITH_FWD
event writes_of_modified 2a/01
event MEM_TRANS_RETIRED.LOAD_LATENCY_GT_64 on=1-7

backend_bound = backend_slots
heavy_operations = topdown_heavy_ops / metrics ?? UOPS_RETIRED.HEAVY / all_slots
branch_mispredicts = topdown_br_mispredict / metrics
  ?? TOPDOWN.BR_MISPREDICT_SLOTS / all_slots
fetch_latency = (topdown_fetch_lat / metrics
  ?? 6 * IDQ_UOPS_NOT_DELIVERED.CYCLES_0_UOPS_DELIV.CORE / all_slots) - dropped
memory_bound = topdown_mem_bound / metrics
  ?? TOPDOWN.MEMORY_BOUND_SLOTS / all_slots
l2_bound = (l1_miss_stalls - l2_miss_stalls) / cycles
dram_bound = l3_miss_stalls / cycles
few_ports = EXE_ACTIVITY.1_PORTS_UTIL + retiring * EXE_ACTIVITY.2_3_PORTS_UTIL
no_ports = (EXE_ACTIVITY.EXE_BOUND_0_PORTS
  + max(RS.EMPTY_RESOURCE - RESOURCE_STALLS.SCOREBOARD, 0))
  * (CYCLE_ACTIVITY.STALLS_TOTAL - load_stalls) / cycles
modified_loads = modified_among_snooped

cpu Sapphire or Emerald Rapids
like Golden Cove
ids GenuineIntel-6-(8F|CF)
event many_reads_out 20/08 cmask=12 on=0-3
  also=OFFCORE_REQUESTS_OUTSTANDING.ALL_DATA_RD:c12
  also=OFFCORE_REQUESTS_OUTSTANDING.DATA_RD:c12
event remote_writes 2a/01 offcore_rsp=0x103b800002 on=0-3
  also=OCR.DEMAND_RFO.L3_MISS:ocr_msr_val=0x103b800002
# No formula needs these, but libpfm4 4.13 would give --event wrong encodings.
event TOPDOWN.BAD_SPEC_SLOTS a4/04 on=0 imported
event INT_MISC.UNKNOWN_BRANCH_CYCLES ad/40 frontend=7 imported
event UOPS_RETIRED.MS c2/04 frontend=8 imported
event MEM_TRANS_RETIRED.STORE_SAMPLE cd/02 on=0 imported
event ARITH.IDIV_ACTIVE b0/08 cmask=1 imported also=ARITH.INT_DIVIDER_ACTIVE
event EXE.AMX_BUSY b7/02 imported
false_sharing = ghz * (170 * remote_writes + modified_ns * writes_of_modified)
  / cycles
l2_ns = 4.4
modified_ns = 81
snoop_miss_ns = 79

cpu Granite Rapids
like Sapphire or Emerald Rapids
ids GenuineIntel-6-A[DE]
event MEM_INST_RETIRED.STLB_HIT_LOADS d0/09 on=0-3
data_tlb = (stlb_cycles * MEM_INST_RETIRED.STLB_HIT_LOADS
  + DTLB_LOAD_MISSES.WALK_ACTIVE) / cycles
no_ports = max(EXE_ACTIVITY.EXE_BOUND_0_PORTS - RESOURCE_STALLS.SCOREBOARD, 0)

cpu Alder or Raptor Lake P-core
like Golden Cove
ids GenuineIntel-6-(97|9A|B7|BA|BF)
pmu cpu_core
event many_reads_out 20/08 cmask=4 on=0-3
  also=OFFCORE_REQUESTS_OUTSTANDING.ALL_DATA_RD:c4
l2_ns = 3
modified_ns = 28
snoop_miss_ns = 27


cpu Alder or Raptor Lake E-core
like Any Intel core
ids GenuineIntel-6-(97|9A|B7|BA|BF|BE)
pmu cpu_atom
counters 6
event cycles also=CPU_CLK_UNHALTED.CORE,CPU_CLK_UNHALTED.CORE_P
event BR_INST_RETIRED.NEAR_TAKEN c4/c0 sure branches every=1000003
event TOPDOWN_RETIRING.ALL c2/00 sure every=7500013 also=topdown-retiring
event TOPDOWN_FE_BOUND.ALL 71/00 sure every=7500013 also=topdown-fe-bound
event TOPDOWN_BE_BOUND.ALL 74/00 sure every=7500013 also=topdown-be-bound
event TOPDOWN_BAD_SPECULATION.ALL 73/00 imported also=topdown-bad-spec
event TOPDOWN_BAD_SPECULATION.MISPREDICT 73/04 sure every=7500013
event TOPDOWN_FE_BOUND.FRONTEND_LATENCY 71/72 every=7500013
event TOPDOWN_FE_BOUND.ICACHE 71/20
event TOPDOWN_FE_BOUND.ITLB 71/10
event TOPDOWN_BE_BOUND.MEM_SCHEDULER 74/02
event UOPS_RETIRED.MS c2/01 every=7500013
event MEM_SCHEDULER_BLOCK.ST_BUF 04/01
event MEM_SCHEDULER_BLOCK.ALL 04/07
event LD_HEAD.ANY_AT_RET 05/ff sure every=3000017
event LD_HEAD.L1_BOUND_AT_RET 05/f4
event MEM_BOUND_STALLS.LOAD_L2_HIT 34/01
event MEM_BOUND_STALLS.LOAD_LLC_HIT 34/02
event MEM_BOUND_STALLS.LOAD_DRAM_HIT 34/04 sure
event MEM_LOAD_UOPS_RETIRED.DRAM_HIT d1/80 sure role=l3_miss
event MEM_UOPS_RETIRED.LOAD_LATENCY_GT_64 d0/05 ldlat=64 on=0-1 role=access
sample l3_misses MEM_LOAD_UOPS_RETIRED.DRAM_HIT
sample latencies MEM_UOPS_RETIRED.LOAD_LATENCY_GT_64

all_slots = 5 * cycles ?? TOPDOWN_RETIRING.ALL + TOPDOWN_FE_BOUND.ALL
  + TOPDOWN_BE_BOUND.ALL + TOPDOWN_BAD_SPECULATION.ALL
retiring = TOPDOWN_RETIRING.ALL / all_slots
frontend_bound = TOPDOWN_FE_BOUND.ALL / all_slots
backend_bound = TOPDOWN_BE_BOUND.ALL / all_slots
bad_speculation = 1 - frontend_bound - backend_bound - retiring
heavy_operations = UOPS_RETIRED.MS / all_slots
branch_mispredicts = TOPDOWN_BAD_SPECULATION.MISPREDICT / all_slots
fetch_latency = TOPDOWN_FE_BOUND.FRONTEND_LATENCY / all_slots
instruction_cache = TOPDOWN_FE_BOUND.ICACHE / all_slots
instruction_tlb = TOPDOWN_FE_BOUND.ITLB / all_slots
memory_bound = min(backend_bound,
  LD_HEAD.ANY_AT_RET / cycles + (store_bound ?? 0))
l1_bound = LD_HEAD.L1_BOUND_AT_RET / cycles
l2_bound = MEM_BOUND_STALLS.LOAD_L2_HIT / cycles
l3_bound = MEM_BOUND_STALLS.LOAD_LLC_HIT / cycles
dram_bound = MEM_BOUND_STALLS.LOAD_DRAM_HIT / cycles
store_bound = TOPDOWN_BE_BOUND.MEM_SCHEDULER / all_slots
  * MEM_SCHEDULER_BLOCK.ST_BUF / max(MEM_SCHEDULER_BLOCK.ALL, 1)
)";

} // namespace tma::pmu
