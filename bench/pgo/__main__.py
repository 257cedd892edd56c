"""What exported profiles gain, beside what instrumentation gains, and what training costs.

Every build and profile is kept in the scratch directory; delete one to have it made again.

Run it from the top of the checkout, after scripts/build:  python3 -m bench.pgo
"""

import argparse
import os
import re
from pathlib import Path
from tempfile import TemporaryDirectory

from bench import debian
from bench.pgo.overlap import overlap
from bench.pgo.programs import PROGRAMS
from bench.pgo.variants import ADVISOR, LLVM, Variants
from bench.timing import Command, race, ratio_of

# For each build: what it is, its baseline, and the instrumented build that it stands in for.
BUILDS = {
    "pgo": ("Clang, instrumented", "base", None),
    "lines": ("Clang, ours by line", "base", "pgo"),
    "probes": ("Clang, ours by pseudo probe", "base", "pgo"),
    "bolt-counted": ("BOLT, instrumented", "base", None),
    "bolt-bursts": ("BOLT, ours", "base", "bolt-counted"),
    "bolt-timer": ("BOLT, timer samples", "base", "bolt-counted"),
    "lines-bolt": ("Clang by line, then BOLT, ours", "base", "pgo"),
    "probes-bolt": ("Clang by pseudo probe, then BOLT, ours", "base", "pgo"),
    "optimized": ("optimize --pgo", "base", "pgo"),
    "gcc-pgo": ("GCC, instrumented", "gcc", None),
    "gcc-lines": ("GCC, ours", "gcc", "gcc-pgo"),
}


def show_gains(v: Variants, wanted: list[str], rounds: int) -> None:
    names = sorted({name for build in wanted for name in (build, *BUILDS[build][1:]) if name})
    times = dict(zip(names, race([v.measured(v[name]) for name in names], v.tree, rounds)))
    print("| Build | Speed-up | Of the instrumented gain |\n|---|---|---|")
    for build in wanted:
        title, baseline, rival = BUILDS[build]
        gain, share = ratio_of(times[baseline], times[build]), ""
        if rival:
            rivals = ratio_of(times[baseline], times[rival])
            share = f"{(gain.median - 1) / (rivals.median - 1):.0%}"
        print(f"| {title} | {gain} | {share} |")


def show_costs(v: Variants, rounds: int) -> None:
    bare = v.training(v["base"])
    trainers: dict[str, Command] = {
        "tma-advise record": [ADVISOR, "record", "-o", v.folder / "spare", "--", *bare],
        "Clang, instrumented": v.training(v["counting"]),
        "BOLT, instrumented": v.training(v["base.counting"]),
    }
    alone, *times = race([bare, *trainers.values()], v.tree, rounds)
    print("| Training | Time / time alone |\n|---|---|")
    for title, took in zip(trainers, times):
        print(f"| {title} | {ratio_of(took, alone)} |")


def mismatches(v: Variants) -> str:
    """What perf2bolt says of our traces, heard through a stand-in for it."""
    with TemporaryDirectory() as folder:
        tool, log = Path(folder, "perf2bolt-22"), Path(folder, "log")
        tool.write_text(f'#!/bin/sh\nexec {LLVM}/perf2bolt "$@" > "{log}" 2>&1\n')
        tool.chmod(0o755)
        export: Command = [ADVISOR, "export", "-i", v["base.bursts"], "--to", "bolt", "-o", "-"]
        v.run(export, PATH=f"{folder}:{os.environ['PATH']}")
        return str(re.findall(r"traces mismatching.*: (.*)", log.read_text())[0])


def show_quality(v: Variants) -> None:
    print(f"Mismatching traces: {mismatches(v)}")
    alike, compared = overlap(v["base.bursts.bolt.yaml"], v["base.counts.yaml"])
    print(f"Overlap with instrumented block counts: {alike:.1%}, on {compared:.0%} of ours")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python3 -m bench.pgo", description=__doc__)
    parser.add_argument("--programs", nargs="+", choices=PROGRAMS, default=list(PROGRAMS))
    parser.add_argument("--builds", nargs="+", choices=BUILDS, default=list(BUILDS))
    parts = ["quality", "gains", "costs"]
    parser.add_argument("--show", nargs="+", choices=parts, default=parts)
    parser.add_argument("--rounds", type=int, default=31)
    parser.add_argument("--training-rounds", type=int, default=7)
    parser.add_argument("--scratch", type=Path, default=debian.ROOT / "build/bench/pgo")
    given = parser.parse_args()
    debian.install("bolt-22", "clang-22", "g++", "libbolt-22-dev", "libclang-rt-22-dev", "tcl")
    for name in given.programs:
        print(f"\n## {name}\n", flush=True)
        v = Variants(name, PROGRAMS[name], given.scratch.resolve(), os.cpu_count() or 1)
        if "quality" in given.show:
            show_quality(v)
        if "gains" in given.show:
            show_gains(v, given.builds, given.rounds)
        if "costs" in given.show:
            show_costs(v, given.training_rounds)


if __name__ == "__main__":
    main()
