"""What recording costs: the wall time of the whole command over that of the bare program.

Run it from the top of the checkout, after scripts/build:  python3 -m bench.overhead
"""

import argparse
import subprocess
from dataclasses import dataclass
from pathlib import Path

from bench import debian
from bench.timing import Command, compare

# Valgrind cannot read DWARF 5.
FLAGS = "-O2 -g -gdwarf-4"
# For a second after its last use the kernel opens a perf event faster than a user will see.
REST_SECONDS = 1.2

TOOLS: dict[str, Command] = {
    "tma-advise": [debian.ROOT / "build/bin/tma-advise", "record", "-o", "profile", "--"],
    "perf": ["perf", "record", "-q", "-o", "perf.data", "--"],
    "cachegrind": ["valgrind", "-q", "--tool=cachegrind", "--cachegrind-out-file=cachegrind.out"],
}


@dataclass(frozen=True)
class Workload:
    package: str
    build: str
    program: str
    arguments: Command
    is_long: bool = False


LUA_SCRIPT = Path(__file__).resolve().with_name("mixed.lua")
LUA_BUILD = (
    "cd src; echo '#define DEB_HOST_MULTIARCH \"\"' > lua5.4-deb-multiarch.h;"
    f"gcc {FLAGS} -DLUA_USE_POSIX $(ls *.c | grep -v '^luac') -lm -o ../lua"
)

WORKLOADS = {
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
    tree = debian.unpack_source(workload.package, scratch)
    if not (tree / workload.program).exists():
        subprocess.run(
            ["sh", "-ec", workload.build], cwd=tree, stdout=subprocess.DEVNULL, check=True
        )
    return tree


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python3 -m bench.overhead", description=__doc__)
    parser.add_argument("--workloads", nargs="+", choices=WORKLOADS, default=list(WORKLOADS))
    parser.add_argument("--tools", nargs="*", choices=TOOLS, default=list(TOOLS))
    parser.add_argument("--rounds", type=int, default=21, help="pairs of runs")
    parser.add_argument("--slow-rounds", type=int, default=3, help="for Cachegrind and long runs")
    return parser.parse_args()


def main() -> None:
    arguments = parse_arguments()
    debian.install("cmake", "gcc", "linux-perf", "make", "tcl", "valgrind")
    scratch = debian.ROOT / "build/bench"
    trees = {name: prepare(WORKLOADS[name], scratch) for name in arguments.workloads}

    print("| Program | Alone | Tool | Pairs | Time under the tool / time alone |")
    print("|---|---|---|---|---|")
    for name, tree in trees.items():
        workload = WORKLOADS[name]
        bare: Command = [tree / workload.program, *workload.arguments]
        for tool in arguments.tools:
            if workload.is_long and tool != "tma-advise":
                continue
            is_slow = workload.is_long or tool == "cachegrind"
            rounds = arguments.slow_rounds if is_slow else arguments.rounds
            ratio = compare(bare, [*TOOLS[tool], *bare], tree, rounds, REST_SECONDS)
            alone = f"{ratio.baseline_seconds:.2f} s"
            print(f"| {name} | {alone} | {tool} | {rounds} | {ratio} |", flush=True)


if __name__ == "__main__":
    main()
