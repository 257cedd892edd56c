// AMD's and Arm's cores, and what is tried on a CPU that has no entry.
#include "profiler/collect/counters/table/CpuTable.h"

namespace tma::pmu {

constexpr llvm::StringLiteral OtherCpus = R"(
cpu Any Zen
counters 6
event cycles 76/00 sure role=time also=cpu-cycles,ls_not_halted_cyc
event instructions c0/00 sure also=ex_ret_instr
event branch_misses c3/00 sure role=mispredict also=ex_ret_brn_misp
event ex_ret_brn_tkn c4/00 sure branches every=1000003
event dram_fills 43/48 sure role=l3_miss
# IBS picks one operation in so many, and tells what befell it.
event ibs_op config=0x80000 pmu=ibs_op role=operation
event ibs_l3_misses config=0x90000 pmu=ibs_op needs=format/l3missonly
  role=access
sample l3_misses ibs_l3_misses dram_fills
sample operations ibs_op
sample mispredicts branch_misses
sample branches ex_ret_brn_tkn


cpu Since Zen 4
like Any Zen
event cycles every=3000017
event branch_misses every=100003
event ex_ret_ops c1/00 sure every=10000019
event ex_ret_ucode_ops 1c2/00 every=10000019
event de_src_op_disp.all aa/07 sure every=10000019
event de_no_dispatch_per_slot.no_ops_from_frontend 1a0/01 sure every=10000019
event de_no_dispatch_per_slot.backend_stalls 1a0/1e sure every=10000019
event de_no_dispatch_per_slot.smt_contention 1a0/60 every=10000019
event ex_no_retire.not_complete d6/02 sure every=3000017
event ex_no_retire.load_not_complete d6/a2 sure every=3000017
event empty_cycles 1a0/01 every=1500007
event restarts every=100003

all_slots = width * cycles
retiring = ex_ret_ops / all_slots
bad_speculation = de_src_op_disp.all / all_slots - retiring
frontend_bound = de_no_dispatch_per_slot.no_ops_from_frontend / all_slots
backend_bound = de_no_dispatch_per_slot.backend_stalls / all_slots
smt_contention = de_no_dispatch_per_slot.smt_contention / all_slots
heavy_operations = ex_ret_ucode_ops / all_slots
light_operations = retiring - heavy_operations
branch_mispredicts = bad_speculation * branch_misses
  / (branch_misses + restarts)
machine_clears = bad_speculation - branch_mispredicts
fetch_latency = empty_cycles / cycles
fetch_bandwidth = frontend_bound - fetch_latency
memory_bound = backend_bound * ex_no_retire.load_not_complete
  / ex_no_retire.not_complete
core_bound = backend_bound - memory_bound

cpu Zen 4
like Since Zen 4
ids AuthenticAMD-25-[136-9A-F]
event empty_cycles cmask=6
  also=de_no_dispatch_per_slot.no_ops_from_frontend:c6
event restarts 96/00 also=resyncs_or_nc_redirects
width = 6

cpu Zen 5
like Since Zen 4
ids AuthenticAMD-26-[012467]
event empty_cycles cmask=8
  also=de_no_dispatch_per_slot.no_ops_from_frontend:c8
event restarts 9f/01 also=bp_redirects.resync
width = 8

# Before Zen 4, nothing counts slots.
cpu Zen
like Any Zen
ids AuthenticAMD-(23|25|26)-


cpu Any Neoverse
counters 6
event cycles config=0x11 on=none role=time also=CPU_CYCLES
event instructions config=0x08 also=INST_RETIRED
event branch_misses config=0x22 role=mispredict also=BR_MIS_PRED_RETIRED
event LL_CACHE_MISS_RD config=0x37 role=l3_miss
event STALL_FRONTEND config=0x23 also=stalled-cycles-frontend
event STALL_BACKEND config=0x24 also=stalled-cycles-backend

# It counts the cycles in which nothing issues, not slots.
cpu Neoverse N1
like Any Neoverse
ids Arm-D0C
frontend_bound = STALL_FRONTEND / cycles
backend_bound = STALL_BACKEND / cycles

cpu Neoverse with slots
like Any Neoverse
event BR_MIS_PRED config=0x10
event OP_RETIRED config=0x3a
event OP_SPEC config=0x3b
event STALL_SLOT_BACKEND config=0x3d
event STALL_SLOT_FRONTEND config=0x3e
event STALL_SLOT config=0x3f
event STALL_BACKEND_MEM config=0x4005

# A mispredict costs four cycles that are counted as stalls. They are moved to
# bad speculation: so many from the front end, and the rest from the back.
mispredicts = BR_MIS_PRED / cycles ?? 0
issuing = 1 - (STALL_SLOT / cycles - overcount) / width
imbalance = issuing - OP_SPEC / cycles / width
retiring = issuing * OP_RETIRED / OP_SPEC
bad_speculation = issuing - retiring + 4 * mispredicts
frontend_bound = (STALL_SLOT_FRONTEND / cycles - overcount) / width
  - front_cycles * mispredicts
backend_bound = STALL_SLOT_BACKEND / cycles / width
  - (4 - front_cycles) * mispredicts
memory_bound = backend_bound * STALL_BACKEND_MEM / STALL_BACKEND
core_bound = backend_bound - memory_bound
front_cycles = 1
overcount = 0

# It counts one stalled slot too many in each cycle.
cpu Neoverse N2 before r0p3
like Neoverse with slots
ids Arm-D49-r0p[012]$
width = 5
overcount = 1

cpu Neoverse N2
like Neoverse with slots
ids Arm-D49
width = 5

cpu Neoverse V1
like Neoverse with slots
ids Arm-D40
width = 8
front_cycles = 4

cpu Neoverse V2
like Neoverse with slots
ids Arm-D4F
width = 8
)";

// The kernel's own events, and the top-down ones if it lists them.
constexpr llvm::StringLiteral GenericCpu = R"(
cpu Generic
like Perf metrics
like Perf metrics of level 2
ids .*
counters 4
event cycles type=0 config=0 sure role=time also=cpu-cycles
event instructions type=0 config=1 sure
event branch_misses type=0 config=5 sure role=mispredict
event LLC_load_misses type=3 config=0x10002 sure role=l3_miss
sample l3_misses LLC_load_misses
sample mispredicts branch_misses

retiring = topdown_retiring / metrics
bad_speculation = topdown_bad_spec / metrics
frontend_bound = topdown_fe_bound / metrics
backend_bound = topdown_be_bound / metrics
heavy_operations = topdown_heavy_ops / metrics
light_operations = retiring - heavy_operations
branch_mispredicts = topdown_br_mispredict / metrics
machine_clears = bad_speculation - branch_mispredicts
fetch_latency = topdown_fetch_lat / metrics
fetch_bandwidth = frontend_bound - fetch_latency
memory_bound = topdown_mem_bound / metrics
core_bound = backend_bound - memory_bound
)";

} // namespace tma::pmu
