"""What recording costs: the wall time of the whole command over that of the bare program.

A machine's speed drifts by more than that cost. So recorded and bare runs take turns, and each
recorded one is compared with its two neighbours. Two figures do not depend on that speed at all:
the ratio of the stopwatch, and the delay, which is the added time in which the program was not
running.

Run it from the top of the checkout, after scripts/build:  python3 -m bench.overhead
"""

import argparse
import os
import statistics
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

from bench import debian
from bench.timing import Command, Ratio, median_interval, wall_seconds

# Valgrind cannot read DWARF 5.
FLAGS = "-O2 -g -gdwarf-4"
# For a second after its last use the kernel opens a perf event faster than a user will see.
REST_SECONDS = 1.2

HERE = Path(__file__).resolve().parent
ADVISOR = debian.ROOT / "build/bin/tma-advise"

TOOLS: dict[str, Command] = {
    "tma-advise": [ADVISOR, "record", "-o", "profile", "--"],
    "perf": ["perf", "record", "-q", "-o", "perf.data", "--"],
    "cachegrind": ["valgrind", "-q", "--tool=cachegrind", "--cachegrind-out-file=cachegrind.out"],
}


@dataclass(frozen=True)
class Workload:
    package: str | None
    build: str
    program: str
    arguments: Command
    is_long: bool = False


LUA_SCRIPT = HERE / "mixed.lua"
LUA_BUILD = (
    "cd src; echo '#define DEB_HOST_MULTIARCH \"\"' > lua5.4-deb-multiarch.h;"
    f"gcc {FLAGS} -DLUA_USE_POSIX $(ls *.c | grep -v '^luac') -lm -o ../lua"
)

WORKLOADS = {
    "stopwatch": Workload(None, f"gcc {FLAGS} '{HERE}/stopwatch.c' -o stopwatch", "stopwatch", []),
    "sqlite": Workload(
        "sqlite3",
        "./configure --disable-tcl; make sqlite3.c;"
        f"gcc {FLAGS} -I. test/speedtest1.c sqlite3.c -lm -o speedtest1",
        "speedtest1",
        ["--memdb", "--size", "50"],
    ),
    "lua": Workload("lua5.4", LUA_BUILD, "lua", [LUA_SCRIPT, "60"]),
    "xz": Workload(
        "xz-utils",
        "head -c 4M /usr/bin/perf > input;"
        f"cmake -B out -DCMAKE_BUILD_TYPE=None -DCMAKE_C_FLAGS='{FLAGS}'; make -C out xz",
        "out/xz",
        ["-T1", "--stdout", "input"],
    ),
    "lua-long": Workload("lua5.4", LUA_BUILD, "lua", [LUA_SCRIPT, "2000"], is_long=True),
}


def prepare(workload: Workload, scratch: Path) -> Path:
    tree = debian.unpack_source(workload.package, scratch) if workload.package else scratch
    if not (tree / workload.program).exists():
        subprocess.run(
            ["sh", "-ec", workload.build], cwd=tree, stdout=subprocess.DEVNULL, check=True
        )
    return tree


@dataclass(frozen=True)
class Timing:
    wall: float
    not_running: float


def time_run(command: Command, tree: Path) -> Timing:
    log = tree / "cpu-seconds"
    # To replace a file costs a write to the disk, and by default each profile has a new name.
    for old in (log, tree / "profile"):
        old.unlink(missing_ok=True)
    wall = wall_seconds(command, tree)
    # The program exits before the tool does.
    return Timing(wall, wall - float(log.read_text().split()[0]))


def measure(bare: Command, tool: Command, tree: Path, rounds: int) -> tuple[Ratio, float]:
    """The ratio of wall times, and the median delay in seconds."""
    alone = [time_run(bare, tree)]
    ratios, delays = [], []
    for _ in range(rounds):
        time.sleep(max(0, REST_SECONDS - alone[-1].wall))
        recorded = time_run([*tool, *bare], tree)
        alone.append(time_run(bare, tree))
        ratios.append(recorded.wall / statistics.mean(run.wall for run in alone[-2:]))
        delays.append(recorded.not_running - min(run.not_running for run in alone[-2:]))
    seconds = statistics.median(run.wall for run in alone)
    ratio = Ratio(statistics.median(ratios), *median_interval(ratios), seconds)
    return ratio, statistics.median(delays)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python3 -m bench.overhead", description=__doc__)
    parser.add_argument("--workloads", nargs="+", choices=WORKLOADS, default=list(WORKLOADS))
    parser.add_argument("--tools", nargs="*", choices=TOOLS, default=["tma-advise"])
    parser.add_argument("--rounds", type=int, default=21, help="recorded runs")
    parser.add_argument("--slow-rounds", type=int, default=2, help="for Cachegrind and long runs")
    return parser.parse_args()


def main() -> None:
    arguments = parse_arguments()
    debian.install("cmake", "gcc", "linux-perf", "make", "tcl", "valgrind")
    scratch = debian.ROOT / "build/bench"
    scratch.mkdir(exist_ok=True)
    trees = {name: prepare(WORKLOADS[name], scratch) for name in arguments.workloads}
    # The first recording on a machine would measure it.
    subprocess.run([ADVISOR, "machine"], stdout=subprocess.DEVNULL, check=True)
    preload = scratch / "cpu_time.so"
    subprocess.run(["gcc", "-shared", "-fPIC", HERE / "cpu_time.c", "-o", preload], check=True)
    # LD_PRELOAD cannot hold a path with a space.
    os.environ.update(LD_PRELOAD=preload.name, LD_LIBRARY_PATH=str(scratch))

    print("| Program | Alone | Tool | Runs | Time under the tool / time alone | Delay |")
    print("|---|---|---|---|---|---|")
    for name, tree in trees.items():
        workload = WORKLOADS[name]
        bare: Command = [tree / workload.program, *workload.arguments]
        for tool in arguments.tools:
            # The stopwatch would never end under Cachegrind.
            if (workload.is_long or not workload.package) and tool != "tma-advise":
                continue
            is_slow = workload.is_long or tool == "cachegrind"
            rounds = arguments.slow_rounds if is_slow else arguments.rounds
            ratio, delay = measure(bare, TOOLS[tool], tree, rounds)
            alone, late = f"{ratio.baseline_seconds:.2f} s", f"{delay * 1000:.0f} ms"
            print(f"| {name} | {alone} | {tool} | {rounds} | {ratio} | {late} |", flush=True)


if __name__ == "__main__":
    main()
